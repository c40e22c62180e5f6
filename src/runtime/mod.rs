//! Threads and cancellation.

mod interrupt;
pub(crate) mod parallel;
mod pool;

pub(crate) use interrupt::checkpoint;
pub use interrupt::{Progress, interruptible};
pub use pool::set_threads;
