//! Threads, cancellation and memory.

mod interrupt;
mod memory;
pub(crate) mod parallel;
mod pool;
mod reserve;

pub(crate) use interrupt::checkpoint;
pub use interrupt::{Progress, interruptible};
pub use memory::ensure_memory;
pub use pool::set_threads;
pub(crate) use pool::threads;
