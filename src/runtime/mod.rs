//! Threads, deferred work, cancellation and memory.

mod deferred;
mod interrupt;
mod memory;
pub(crate) mod parallel;
mod pool;
mod reserve;

pub(crate) use deferred::{Deferred, Work};
pub use interrupt::{Progress, interruptible};
pub(crate) use interrupt::{checkpoint, poll};
pub use memory::ensure_memory;
pub use pool::set_threads;
pub(crate) use pool::threads;
