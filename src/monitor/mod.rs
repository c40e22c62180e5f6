//! Alarms on a table of sensors, with thresholds learnt from healthy rows. `docs/monitoring.md`
//! gives the method.
//!
//! A frozen model turns each row into *evidence*, such as how far a channel is from its prediction.
//! A *gauge* averages one kind of evidence and scores it against its limits. The row's score is
//! that of its highest gauge.

mod calibrate;
pub(crate) mod channel;
pub(crate) mod clock;
pub(crate) mod dynamics;
pub(crate) mod events;
pub(crate) mod fit;
mod front;
pub(crate) mod gauges;
pub(crate) mod intake;
pub(crate) mod links;
mod members;
mod memory;
pub(crate) mod model;
pub(crate) mod precision;
mod report;
pub(crate) mod watch;

pub use events::{Event, Finding, Symptom};
pub use fit::MonitorOptions;
pub use front::Monitor;
pub use report::{ChannelReport, FitReport, LinkReport};
pub use watch::{Scan, State, Status};
