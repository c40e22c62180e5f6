//! The private thread pool. Rayon's global pool would hang in a forked child, which has no threads.

use std::hint::black_box;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arc_swap::ArcSwapOption;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::reserve::can_reserve;
use crate::error::{Result, ensure};

const MAX_THREADS: usize = 1024;
/// The address space for a thread's stack and heap. glibc spends a page on every allocation of a
/// thread that could not get its heap.
const THREAD_BYTES: usize = 66 << 20;

/// Zero stands for [`default_threads`].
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

/// Sets how many threads later calls may use. `None` restores the default: one a core, unless
/// `RAYON_NUM_THREADS` gives a number or `OMP_NUM_THREADS` a lower one.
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

/// joblib and Dask set `OMP_NUM_THREADS` to share the cores among their workers.
fn default_threads() -> usize {
    let variable = |name| parse_threads(&std::env::var(name).ok()?);
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let share = variable("OMP_NUM_THREADS").map_or(cores, |limit| limit.min(cores));
    variable("RAYON_NUM_THREADS")
        .unwrap_or(share)
        .min(MAX_THREADS)
}

/// OpenMP allows a list, with a count for each level of nesting. The first is the outermost.
fn parse_threads(text: &str) -> Option<usize> {
    let first = text.split(',').next()?;
    first.trim().parse().ok().filter(|&count| count > 0)
}

/// Under a limit on memory, threads may take half of what is left.
fn affordable_threads(wanted: usize) -> Option<usize> {
    let mut count = wanted;
    while count > 0 && !can_reserve(count.saturating_mul(2 * THREAD_BYTES)) {
        count /= 2;
    }
    (count > 0).then_some(count)
}

/// How many tasks can run at once.
pub(crate) fn threads() -> usize {
    current().map_or(1, |pool| pool.threads.current_num_threads())
}

/// The pool of this process, or `None` if the system will not start threads.
pub(super) fn current() -> Option<Arc<Pool>> {
    let process = std::process::id();
    let requested = REQUESTED.load(Ordering::Relaxed);
    match CURRENT.load_full() {
        // Dropping an inherited pool would signal threads that do not exist here.
        Some(pool) if pool.process != process => std::mem::forget(pool),
        Some(pool) if pool.requested == requested => return Some(pool),
        _ => {}
    }

    let wanted = if requested == 0 {
        default_threads()
    } else {
        requested
    };
    let threads = ThreadPoolBuilder::new()
        .num_threads(affordable_threads(wanted)?)
        .thread_name(|i| format!("infostream-{i}"))
        .build()
        .ok()?;
    // A thread's first allocation reserves a heap for it. Let that come before any check of memory.
    threads.broadcast(|_| drop(black_box(Box::new(0u8))));

    let pool = Arc::new(Pool {
        threads,
        jobs: AtomicUsize::new(0),
        process,
        requested,
    });
    CURRENT.store(Some(pool.clone()));
    Some(pool)
}

#[cfg(test)]
mod tests {
    use super::parse_threads;

    #[test]
    fn a_thread_count_is_the_first_positive_number() {
        assert_eq!(parse_threads("3"), Some(3));
        assert_eq!(parse_threads(" 4, 2"), Some(4));
        for unusable in ["", "0", "-1", "many"] {
            assert_eq!(parse_threads(unusable), None);
        }
    }
}
