//! Running core code without the GIL, under a lock, and within reach of Ctrl-C.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use infostream::binding::{Progress, ensure_memory};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::raise;

/// Shorter calls keep the GIL, because getting it back from a busy thread takes milliseconds.
const BRIEF_NANOS: f64 = 5e4;
/// Longer calls work on a copy, so that they can be abandoned.
const LONG_NANOS: f64 = 2e8;
/// How often a thread that waits for the lock looks for a signal.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

thread_local! {
    /// What a handler or a callback raised, kept while the job unwinds.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
    static ON_PROGRESS: RefCell<Option<Py<PyAny>>> = const { RefCell::new(None) };
}

/// Runs Python's signal handlers and any progress callback, and says whether one raised.
fn handler_raised(progress: Progress) -> bool {
    let Some(Err(error)) = Python::try_attach(|py| run_handlers(py, progress)) else {
        return false;
    };
    RAISED.set(Some(error));
    true
}

fn run_handlers(py: Python, progress: Progress) -> PyResult<()> {
    py.check_signals()?;

    // The borrow must end before the call, since the callback may start a job of its own.
    let callback = ON_PROGRESS.with_borrow(|callback| Some(callback.as_ref()?.clone_ref(py)));
    if let Some(callback) = callback
        && progress.total > 0
    {
        callback.call1(py, (progress.done, progress.total))?;
    }
    Ok(())
}

fn interruption() -> PyErr {
    RAISED.take().expect("a signal handler has raised")
}

fn interruptible<R>(job: impl FnOnce() -> infostream::Result<R>) -> PyResult<R> {
    infostream::binding::interruptible(handler_raised, job)
        .ok_or_else(interruption)?
        .map_err(raise)
}

/// Runs a job that changes nothing.
pub fn detached<R: Send>(
    py: Python,
    job: impl FnOnce() -> infostream::Result<R> + Send,
) -> PyResult<R> {
    py.detach(|| interruptible(job))
}

/// The same, and calls `callback(done, total)` many times a second while the job is long.
pub fn with_progress<R: Send>(
    callback: &Bound<PyAny>,
    job: impl FnOnce() -> infostream::Result<R> + Send,
) -> PyResult<R> {
    let outer = ON_PROGRESS.replace(Some(callback.clone().unbind()));
    let outcome = detached(callback.py(), job);
    ON_PROGRESS.set(outer);
    outcome
}

/// State that Python threads share.
///
/// The lock is reentrant because a signal handler runs on the thread that holds it. A handler that
/// saves the state during a long call sees it as it was before that call.
pub struct Shared<T>(ReentrantMutex<Guarded<T>>);

struct Guarded<T> {
    state: RefCell<T>,
    in_long_call: Cell<bool>,
    /// The memory that a copy of the state takes.
    nbytes: fn(&T) -> usize,
}

impl<T: Clone> Guarded<T> {
    /// Runs an interruptible job on a copy of the state, and keeps the copy only if it succeeds.
    fn run_on_copy<R>(&self, job: impl FnOnce(&mut T) -> infostream::Result<R>) -> PyResult<R> {
        let nbytes = (self.nbytes)(&self.state.borrow());
        ensure_memory(nbytes).map_err(raise)?;
        let mut copy = self.state.borrow().clone();

        let outer = self.in_long_call.replace(true);
        let outcome = interruptible(|| job(&mut copy));
        self.in_long_call.set(outer);

        if outcome.is_ok() {
            *self.state.borrow_mut() = copy;
        }
        outcome
    }
}

impl<T: Clone + Send> Shared<T> {
    pub fn new(state: T, nbytes: fn(&T) -> usize) -> Self {
        Self(ReentrantMutex::new(Guarded {
            state: RefCell::new(state),
            in_long_call: Cell::new(false),
            nbytes,
        }))
    }

    /// Runs a job of a few nanoseconds, unless the state is in use.
    #[inline]
    pub fn try_now<R>(&self, job: impl FnOnce(&mut T) -> R) -> Option<R> {
        let guard = self.0.try_lock()?;
        if guard.in_long_call.get() {
            return None;
        }
        Some(job(&mut guard.state.borrow_mut()))
    }

    /// Runs a job that only looks.
    pub fn peek<R: Send>(&self, py: Python, job: impl FnOnce(&T) -> R + Send) -> PyResult<R> {
        self.read(py, |_| 0.0, |state| Ok(job(state)))
    }

    /// Runs a job whose changes, such as to caches, may be lost without harm. `nanos` says how long
    /// it may take.
    pub fn read<R: Send>(
        &self,
        py: Python,
        nanos: impl Fn(&T) -> f64 + Sync,
        job: impl FnOnce(&mut T) -> infostream::Result<R> + Send,
    ) -> PyResult<R> {
        if let Some(guard) = self.0.try_lock()
            && nanos(&guard.state.borrow()) < BRIEF_NANOS
        {
            return job(&mut guard.state.borrow_mut()).map_err(raise);
        }

        py.detach(|| {
            let guard = self.lock()?;
            if nanos(&guard.state.borrow()) < LONG_NANOS {
                return job(&mut guard.state.borrow_mut()).map_err(raise);
            }
            guard.run_on_copy(job)
        })
    }

    /// Runs a job that changes the state whole or not at all.
    pub fn write<R: Send>(
        &self,
        py: Python,
        nanos: impl Fn(&T) -> f64 + Sync,
        job: impl FnOnce(&mut T) -> infostream::Result<R> + Send,
    ) -> PyResult<R> {
        if self.0.is_owned_by_current_thread() {
            return Err(PyRuntimeError::new_err(
                "a signal handler may read or save during a call, but not update",
            ));
        }
        self.read(py, nanos, job)
    }

    fn lock(&self) -> PyResult<ReentrantMutexGuard<'_, Guarded<T>>> {
        loop {
            if let Some(guard) = self.0.try_lock_for(SIGNAL_PERIOD) {
                return Ok(guard);
            }
            if handler_raised(Progress { done: 0, total: 0 }) {
                return Err(interruption());
            }
        }
    }
}
