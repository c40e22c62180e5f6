//! Estimates kept up to date as rows arrive.
//!
//! At a *refresh* a stream runs the one-shot procedure on the rows that it retains. Until the next
//! one, its estimate is that value plus the change in statistics that are cheap to update.
//!
//! A batch passes through these in turn:
//!
//! - `stream` validates it.
//! - `intake` numbers its rows, embeds their `lags`, and puts their times to the `clock`.
//! - `engine` takes them in steps, which end at the rows that the `schedule` names.
//! - `retained` holds those that the `retention` and the `budget` allow.
//! - Each `running` estimate follows the retained rows with a `tracker`, or with `neighbors`.
//! - `checks` decide when to `refresh`, which runs the one-shot procedure on a frozen copy of them.
//!
//! Every decision depends on the rows alone, never on batches, reads or the time that work took.

mod accumulator;
mod budget;
mod checks;
pub(crate) mod clock;
pub(crate) mod engine;
pub(crate) mod intake;
mod lags;
mod merge;
pub(crate) mod neighbors;
mod period;
mod problems;
mod reading;
pub(crate) mod refresh;
pub(crate) mod retained;
mod retention;
pub(crate) mod running;
pub(crate) mod schedule;
pub(crate) mod state;
#[allow(clippy::module_inception)]
mod stream;
#[cfg(test)]
mod tests;
pub(crate) mod tracker;
mod window;
mod workload;

pub use accumulator::Accumulator;
pub use clock::{Clock, Reach, Tick};
pub(crate) use period::Position;
pub use retention::Retention;
pub use stream::Stream;
pub use window::Window;
pub use workload::Workload;
