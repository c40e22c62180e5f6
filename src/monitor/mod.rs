//! Alarms on a table of sensors, with thresholds learnt from healthy rows. `docs/monitoring.md`
//! gives the method.
//!
//! A frozen model turns each row into *evidence*, such as how far a channel is from its prediction.
//! A *gauge* averages one kind of evidence and scores it against its limits. The row's score is
//! that of its highest gauge.

mod calibrate;
mod channel;
mod clock;
mod dynamics;
mod events;
mod fit;
mod front;
mod gauges;
mod intake;
mod links;
mod members;
mod memory;
mod model;
mod precision;
mod report;
mod watch;

pub use events::{Event, Finding, Symptom};
pub use fit::MonitorOptions;
pub use front::Monitor;
pub use report::{ChannelReport, FitReport, LinkReport};
pub use watch::{Scan, State, Status};
