//! Watching a long call, and cancelling it.
//!
//! A cancelled job unwinds from its next [`checkpoint`], so estimators need no error path for it.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Shared by all the tasks of one job on the pool.
pub(super) type Token = Arc<JobState>;

#[derive(Default)]
pub(super) struct JobState {
    pub cancelled: AtomicBool,
    /// The two counts of a [`Progress`].
    pub done: AtomicUsize,
    pub total: AtomicUsize,
}

/// How far a call has got, in steps such as pairs, lags or resamples.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The steps finished.
    pub done: usize,
    /// All the steps, or 0 for a call that has none.
    pub total: usize,
}

/// Says whether to stop.
type Poll = fn(Progress) -> bool;

/// What a cancelled job unwinds with.
struct Cancelled;

thread_local! {
    static POLL: Cell<Option<Poll>> = const { Cell::new(None) };
    static LAST_POLL: Cell<Option<Instant>> = const { Cell::new(None) };
    static TOKEN: RefCell<Option<Token>> = const { RefCell::new(None) };
}

/// Runs `job`, asking `should_stop` on this thread many times a second during long work.
///
/// Returns `None` if the job was stopped. Whatever it was changing is then part-way through, so let
/// it work on a clone of anything that must survive.
pub fn interruptible<T>(
    should_stop: fn(Progress) -> bool,
    job: impl FnOnce() -> Result<T>,
) -> Option<Result<T>> {
    let outer = POLL.replace(Some(should_stop));
    let outcome = catch_unwind(AssertUnwindSafe(job));
    POLL.set(outer);

    match outcome {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Cancelled>() => None,
        Err(cause) => match cause.downcast::<Error>() {
            Ok(error) => Some(Err(*error)),
            Err(cause) => resume_unwind(cause),
        },
    }
}

/// Unwinds if the current job has been cancelled.
pub(crate) fn checkpoint() {
    let is_cancelled = TOKEN.with_borrow(|token| match token {
        Some(token) => token.cancelled.load(Ordering::Relaxed),
        None => false,
    });
    if is_cancelled {
        cancel();
    }
}

/// The same for long work on the thread that called [`interruptible`], which must ask for itself.
pub(crate) fn poll() {
    let is_recent = |last: Instant| last.elapsed() < POLL_INTERVAL;
    if POLL.get().is_none() || LAST_POLL.get().is_some_and(is_recent) {
        return;
    }

    LAST_POLL.set(Some(Instant::now()));
    if should_stop(&JobState::default()) {
        cancel();
    }
}

pub(super) fn cancel() -> ! {
    resume_unwind(Box::new(Cancelled))
}

/// Asks the function that was given to [`interruptible`] on this thread, if there is one.
pub(super) fn should_stop(job: &JobState) -> bool {
    // It is taken out while it runs. It may call back into this crate, and must not stop that call.
    let Some(poll) = POLL.take() else {
        return false;
    };
    let stop = poll(Progress {
        done: job.done.load(Ordering::Relaxed),
        total: job.total.load(Ordering::Relaxed),
    });
    POLL.set(Some(poll));
    stop
}

/// The token of the job that this thread is working on, if it is a pool thread.
pub(super) fn token() -> Option<Token> {
    TOKEN.with_borrow(Clone::clone)
}

/// Runs one task of the job that `token` belongs to.
pub(super) fn as_task<T>(token: &Token, task: impl FnOnce() -> T) -> T {
    struct Restore(Option<Token>);
    impl Drop for Restore {
        fn drop(&mut self) {
            TOKEN.set(self.0.take());
        }
    }

    let _restore = Restore(TOKEN.replace(Some(token.clone())));
    checkpoint();
    task()
}
