//! Estimates kept up to date as rows arrive.
//!
//! At a *refresh* a stream runs the one-shot procedure on the rows that it retains. Until the next
//! one, its estimate is that value plus the change in a statistic that is cheap to update.

mod accumulator;
mod carry;
mod cells;
#[allow(dead_code)]
pub(crate) mod clock;
mod engine;
mod front;
mod merge;
mod neighbors;
mod resume;
mod retained;
mod retention;
mod running;
mod track;
mod workload;

pub use accumulator::Accumulator;
pub use front::Stream;
pub(crate) use resume::{Contents, RowCounts};
pub use retention::{Retention, Window};
pub use workload::Workload;
