//! The error that an estimator makes on seeded rows whose true value is known.

use crate::numeric::random::Random;
use crate::runtime::parallel;
use crate::stats::moments::mean;

/// Beyond so many rows, only one in eight is simulated.
pub(super) const FULLY_SIMULATED_ROWS: usize = 1 << 14;
/// Small samples are drawn at most once for so many of the rows that are asked for in all.
const ROWS_PER_RUN: usize = 256;
const RUNS: usize = 32;

/// The mean of `error` over enough samples of so many rows to make `total` in all.
pub(super) fn simulate(
    rows: usize,
    total: usize,
    width: usize,
    random: Random,
    error: impl Fn(usize, Random) -> f64 + Sync,
) -> f64 {
    let simulated = rows.min(FULLY_SIMULATED_ROWS.max(rows / 8));
    let runs = (total / simulated).clamp(1, RUNS.max(total / ROWS_PER_RUN)) as u64;
    let errors = parallel::map(0..runs, |run| {
        error(simulated, random.branch(u64::MAX - run))
    });
    rescaled(mean(&errors), simulated, rows, width)
}

/// A bias found on another number of rows. It falls as the distance between neighbors does.
pub(super) fn rescaled(bias: f64, simulated: usize, rows: usize, width: usize) -> f64 {
    bias * (simulated as f64 / rows as f64).powf(1.0 / width as f64)
}
