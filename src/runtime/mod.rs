//! Threads, deferred work, cancellation and memory.

mod ablation;
mod deferred;
mod interrupt;
mod memory;
pub(crate) mod parallel;
mod pool;
mod reserve;

pub(crate) use ablation::is_on;
pub(crate) use deferred::{Deferred, Work};
pub use interrupt::{Progress, interruptible};
pub(crate) use interrupt::{checkpoint, poll};
pub(crate) use memory::claim_memory;
pub use memory::ensure_memory;
pub use pool::set_threads;
pub(crate) use pool::threads;
