//! Alarms on a table of sensors, with limits learned from healthy rows. See `docs/monitoring.md`.
//!
//! A frozen *model* turns each row into *evidence*, such as how far a channel is from its
//! prediction. A *gauge* averages one kind of evidence and scores it against its limits. Gauges in
//! alarm make up *events*. A departure that holds steady is *anchored*: its gauges are then judged
//! from where they came to rest.
//!
//! | Part | Job |
//! |---|---|
//! | `tuning` | Every threshold |
//! | `gauge` | Which gauges there are |
//! | `model` | From a row to its evidence |
//! | `fit` | From healthy rows to a model and its limits |
//! | `watch` | From evidence to scores, states and events |
//!
//! Each part uses only those above it.

pub(crate) mod baseline;

mod fit;
pub(crate) mod gauge;
pub(crate) mod model;
#[allow(clippy::module_inception)]
mod monitor;
mod options;
mod report;
mod results;
mod series;
#[cfg(test)]
mod tests;
pub(crate) mod timeline;
mod tuning;
pub(crate) mod watch;

pub use monitor::Monitor;
pub use options::{FixedLimit, MonitorOptions, Settle};
pub use report::{ChannelReport, FitReport, LinkReport, Trait};
pub use results::{Event, Finding, Scan, State, Status, Symptom};
