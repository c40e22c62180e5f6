//! The private thread pool. Rayon's global pool would hang in a forked child, which inherits no
//! threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arc_swap::ArcSwapOption;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Result, ensure};

const MAX_THREADS: usize = 1024;

/// Zero leaves the choice to rayon: `RAYON_NUM_THREADS`, or one thread a core.
static REQUESTED: AtomicUsize = AtomicUsize::new(0);
/// Lock-free, because a lock held during a fork is never released in the child.
static CURRENT: ArcSwapOption<Pool> = ArcSwapOption::const_empty();

pub(super) struct Pool {
    pub threads: ThreadPool,
    /// The jobs under way.
    pub jobs: AtomicUsize,
    process: u32,
    requested: usize,
}

/// Sets how many threads later calls may use. `None` restores the default of one a core.
///
/// Results do not depend on the number of threads.
pub fn set_threads(count: Option<usize>) -> Result<()> {
    if let Some(count) = count {
        ensure!(
            (1..=MAX_THREADS).contains(&count),
            "threads is {count}; it must be from 1 to {MAX_THREADS}"
        );
    }
    REQUESTED.store(count.unwrap_or(0), Ordering::Relaxed);
    Ok(())
}

/// The pool of this process, or `None` if the system will not start threads.
pub(super) fn current() -> Option<Arc<Pool>> {
    let (process, requested) = (std::process::id(), REQUESTED.load(Ordering::Relaxed));
    match CURRENT.load_full() {
        // Dropping an inherited pool would signal threads that do not exist here.
        Some(pool) if pool.process != process => std::mem::forget(pool),
        Some(pool) if pool.requested == requested => return Some(pool),
        _ => {}
    }
    let threads = ThreadPoolBuilder::new()
        .num_threads(requested)
        .thread_name(|i| format!("infostream-{i}"));
    let pool = Arc::new(Pool {
        threads: threads.build().ok()?,
        jobs: AtomicUsize::new(0),
        process,
        requested,
    });
    CURRENT.store(Some(pool.clone()));
    Some(pool)
}
