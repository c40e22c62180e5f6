//! Threads and cancellation.

mod interrupt;
pub(crate) mod parallel;
mod pool;

pub(crate) use interrupt::checkpoint;
pub use interrupt::interruptible;
pub use pool::set_threads;
