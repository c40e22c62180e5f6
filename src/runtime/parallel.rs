//! Fork-join helpers that are parallel inside [`run`] and serial outside it.
//!
//! Tasks are cut alike at any thread count and return in order, so sums are reproducible.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};

use rayon::prelude::*;

use super::interrupt::{self, POLL_INTERVAL, Token};
use super::pool::{self, Pool};

/// Shorter jobs stay on the calling thread: waking the pool would cost more than it saves.
const WORTH_WAKING_NANOS: f64 = 250_000.0;
/// While the pool is in use, shorter jobs stay too. Its threads would first finish their own job,
/// however long that is.
const WORTH_WAITING_NANOS: f64 = 1e8;
/// The values that one task takes, where each is cheap.
const PIECE: usize = 1 << 15;

/// Runs a job of about `nanos` nanoseconds on the pool, while the caller watches for an interrupt.
pub(crate) fn run<T: Send>(nanos: f64, job: impl FnOnce() -> T + Send) -> T {
    if nanos < WORTH_WAKING_NANOS || interrupt::token().is_some() {
        return job();
    }
    let is_free =
        |pool: &Arc<Pool>| nanos >= WORTH_WAITING_NANOS || pool.jobs.load(Ordering::Relaxed) == 0;
    let Some(pool) = pool::current().filter(is_free) else {
        return job();
    };

    let _under_way = UnderWay::new(pool.clone());
    let token = Token::default();
    let (sender, receiver) = channel();
    let outcome = pool.threads.in_place_scope(|scope| {
        let token = &token;
        scope.spawn(move |_| drop(sender.send(interrupt::as_task(token, job))));

        // Wait for the result, and ask now and then whether to stop.
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if interrupt::should_stop(token) => break,
                Err(RecvTimeoutError::Timeout) => {}
                finished => return finished.ok(),
            }
        }

        token.cancelled.store(true, Ordering::Relaxed);
        None
    });
    outcome.unwrap_or_else(|| interrupt::cancel())
}

/// Counts as a job on the pool for as long as it lives.
pub(super) struct UnderWay(Arc<Pool>);

impl UnderWay {
    pub fn new(pool: Arc<Pool>) -> Self {
        pool.jobs.fetch_add(1, Ordering::Relaxed);
        Self(pool)
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.jobs.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Runs two tasks, side by side if they are `large`.
pub(crate) fn join<A: Send, B: Send>(
    large: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    match large.then(interrupt::token).flatten() {
        Some(token) => rayon::join(
            || interrupt::as_task(&token, first),
            || interrupt::as_task(&token, second),
        ),
        None => (first(), second()),
    }
}

/// Applies `task` to each item.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let Some(token) = interrupt::token() else {
        return items.into_iter().map(task).collect();
    };
    let items: Vec<I> = items.into_iter().collect();
    items
        .into_par_iter()
        .with_max_len(1)
        // Once one item is cancelled, skip the rest: unwinding from each would take seconds.
        .panic_fuse()
        .map(|item| interrupt::as_task(&token, || task(item)))
        .collect()
}

/// Applies `task` to each item, side by side if they are `large`.
pub(crate) fn map_if<I: Send, T: Send>(
    large: bool,
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    if large {
        map(items, task)
    } else {
        items.into_iter().map(task).collect()
    }
}

/// Like [`map`], and counts the items as the job's progress unless an outer call does so already.
pub(crate) fn map_steps<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let items: Vec<I> = items.into_iter().collect();

    // The first call to set the job's total is the one that counts.
    let claims_total = |job: &Token| {
        let order = Ordering::Relaxed;
        job.total
            .compare_exchange(0, items.len(), order, order)
            .is_ok()
    };
    let counted = interrupt::token().filter(claims_total);

    map(items, |item| {
        let outcome = task(item);
        if let Some(job) = &counted {
            job.done.fetch_add(1, Ordering::Relaxed);
        }
        outcome
    })
}

/// The value of a cheap function at each of `0..len`.
#[inline]
pub(crate) fn tabulate<T: Send>(len: usize, value: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if len < 2 * PIECE || interrupt::token().is_none() {
        return (0..len).map(value).collect();
    }
    (0..len)
        .into_par_iter()
        .with_min_len(PIECE)
        .map(value)
        .collect()
}

/// One output for each value, from a function that fills in those of a piece of them.
pub(crate) fn map_values<T: Send + Default + Clone>(
    values: &[f64],
    fill: impl Fn(&[f64], &mut [T]) + Sync,
) -> Vec<T> {
    let mut output = vec![T::default(); values.len()];
    let is_large = values.len() > PIECE;
    let pieces = values.chunks(PIECE).zip(output.chunks_mut(PIECE));
    map_if(is_large, pieces, |(values, output)| fill(values, output));
    output
}

/// Applies `task` to consecutive ranges of at most `size` that cover `0..len`.
pub(crate) fn map_ranges<T: Send>(
    len: usize,
    size: usize,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    map((0..len).step_by(size), |start| {
        task(start..len.min(start + size))
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::runtime::{checkpoint, interruptible};

    /// A job this long goes to the pool even while other tests are using it.
    const LONG: f64 = WORTH_WAITING_NANOS;

    #[test]
    fn ranges_come_back_in_order_on_and_off_the_pool() {
        for nanos in [0.0, LONG] {
            let ranges = run(nanos, || map_ranges(10, 4, |range| range));
            assert_eq!(ranges, [0..4, 4..8, 8..10]);
        }
    }

    #[test]
    fn a_job_is_stopped_on_seeing_the_progress_of_its_outermost_steps() {
        let job = || {
            map_steps(0..3, |_| map_steps(0..5, |_| ()));

            let start = Instant::now();
            while start.elapsed() < Duration::from_secs(20) {
                checkpoint();
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        let is_through = |progress: interrupt::Progress| progress.done == 3 && progress.total == 3;
        assert!(
            interruptible(is_through, || {
                run(LONG, job);
                Ok(())
            })
            .is_none()
        );
    }
}
