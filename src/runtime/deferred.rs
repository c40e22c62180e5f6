//! Work whose result is needed later, if at all.
//!
//! It may be started aside on the pool. Otherwise whoever first needs the result does it. Nothing
//! here takes a lock, because a lock held during a fork is never released in the child.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use arc_swap::ArcSwapOption;

use super::interrupt::{self, Token};
use super::parallel::{self, UnderWay};
use super::pool;

const WAITING_STEP: Duration = Duration::from_micros(20);
/// No process has this id.
const NOBODY: u32 = 0;

/// A pure function of what it holds.
pub(crate) trait Work: Send + Sync + 'static {
    type Output: Send + Sync + 'static;

    /// About how long it takes.
    fn nanos(&self) -> f64;

    fn run(&self) -> Self::Output;
}

/// Clones share the work, and dropping the last one cancels it.
pub(crate) struct Deferred<W: Work>(Arc<Owner<W>>);

/// What the clones share. The pool holds only what is inside, so it does not keep the work alive.
struct Owner<W: Work>(Arc<SharedWork<W>>);

struct SharedWork<W: Work> {
    /// Dropped once the output is there.
    work: ArcSwapOption<W>,
    output: ArcSwapOption<W::Output>,
    /// The process in which it was queued. A forked child sees its parent's id, and starts again.
    queued_in: AtomicU32,
    /// Likewise, the process in which it is running.
    running_in: AtomicU32,
    token: Token,
}

impl<W: Work> Deferred<W> {
    pub fn new(work: W) -> Self {
        Self::of(Some(work), None)
    }

    pub fn finished(output: W::Output) -> Self {
        Self::of(None, Some(output))
    }

    fn of(work: Option<W>, output: Option<W::Output>) -> Self {
        let shared = SharedWork {
            work: ArcSwapOption::from_pointee(work),
            output: ArcSwapOption::from_pointee(output),
            queued_in: AtomicU32::new(NOBODY),
            running_in: AtomicU32::new(NOBODY),
            token: Token::default(),
        };
        Self(Arc::new(Owner(Arc::new(shared))))
    }

    fn shared(&self) -> &Arc<SharedWork<W>> {
        &self.0.0
    }

    /// The work, unless it is finished.
    pub fn unfinished(&self) -> Option<Arc<W>> {
        self.shared().work.load_full()
    }

    /// Starts it on the pool, unless that has been done.
    pub fn start(&self) {
        if self.shared().work.load().is_none() {
            return;
        }
        let process = std::process::id();
        if self.shared().queued_in.swap(process, Ordering::Relaxed) == process {
            return;
        }
        let Some(pool) = pool::current() else { return };

        let shared = self.shared().clone();
        pool.clone().threads.spawn(move || {
            let run = |work: &W| {
                let _under_way = UnderWay::new(pool);
                interrupt::as_task(&shared.token, || work.run())
            };
            // Nobody waits for cancelled work. After a panic, whoever waits runs the work again,
            // and meets the panic there.
            let _ = catch_unwind(AssertUnwindSafe(|| shared.attempt(run)));
        });
    }

    /// The output. A pool thread must not call this: the work could be beneath it on its own stack.
    pub fn wait(&self) -> Arc<W::Output> {
        let shared = self.shared();
        loop {
            if let Some(output) = shared.output.load_full() {
                return output;
            }
            if !shared.attempt(|work| parallel::run(work.nanos(), || work.run())) {
                interrupt::poll();
                std::thread::sleep(WAITING_STEP);
            }
        }
    }
}

impl<W: Work> SharedWork<W> {
    /// Does the work, or returns false if another thread of this process is at it.
    fn attempt(&self, run: impl FnOnce(&W) -> W::Output) -> bool {
        struct Release<'a>(&'a AtomicU32);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.store(NOBODY, Ordering::Release);
            }
        }

        let process = std::process::id();
        if self.running_in.swap(process, Ordering::Acquire) == process {
            return false;
        }
        let _release = Release(&self.running_in);

        if let Some(work) = self.work.load_full() {
            self.output.store(Some(Arc::new(run(&work))));
            self.work.store(None);
        }
        true
    }
}

impl<W: Work> Clone for Deferred<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W: Work> Drop for Owner<W> {
    fn drop(&mut self) {
        self.0.token.cancelled.store(true, Ordering::Relaxed);
        self.0.work.store(None);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    struct Counted(Arc<AtomicUsize>);

    impl Work for Counted {
        type Output = usize;

        fn nanos(&self) -> f64 {
            0.0
        }

        fn run(&self) -> usize {
            self.0.fetch_add(1, Ordering::Relaxed) + 1
        }
    }

    #[test]
    fn it_runs_once_whoever_asks() {
        let runs = Arc::new(AtomicUsize::new(0));
        let deferred = Deferred::new(Counted(runs.clone()));
        deferred.start();
        assert_eq!((*deferred.clone().wait(), *deferred.wait()), (1, 1));
        assert_eq!(runs.load(Ordering::Relaxed), 1);
    }

    #[test]
    fn work_left_running_in_another_process_starts_again() {
        let deferred = Deferred::new(Counted(Arc::default()));
        let parent = std::process::id() + 1;
        deferred
            .shared()
            .running_in
            .store(parent, Ordering::Relaxed);
        assert_eq!(*deferred.wait(), 1);
    }
}
