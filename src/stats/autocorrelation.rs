//! Whether a column's rows resemble those just before them, and for how long.

use super::subsample;
use crate::numeric::random::mix;

/// The pairs of rows that are compared.
const TRIALS: usize = 1024;
/// The closeness of two normal values whose correlation is 1 / e.
const FADED: f64 = 0.15;

/// Whether a value is clearly nearer to, or farther from, the next one or two than to a far one.
pub(crate) fn is_autocorrelated(values: &[f64]) -> bool {
    is_alike_at(values, 1) || is_alike_at(values, 2)
}

/// The same for the value one `lag` later. This is a sign test, at four standard errors.
pub(crate) fn is_alike_at(values: &[f64], lag: usize) -> bool {
    let (nearer, farther) = compare(values, lag);
    (nearer - farther).pow(2) > 16 * (nearer + farther)
}

/// About how many rows are worth one independent row: twice the lag at which the likeness fades.
pub(crate) fn autocorrelation_time(values: &[f64]) -> usize {
    let mut lag = 1;
    while 4 * lag < values.len() {
        let (nearer, farther) = compare(values, lag);
        if f64::from(nearer - farther) <= FADED * f64::from(nearer + farther) {
            break;
        }
        lag += lag.div_ceil(2);
    }
    2 * lag - 1
}

/// How often the row `lag` later is nearer in value than a random row is, and how often farther.
fn compare(values: &[f64], lag: usize) -> (i32, i32) {
    let rows = values.len().saturating_sub(lag);
    let trials = TRIALS.min(rows);
    // In units of 2^-16 rows, which spares a division for each trial.
    let step = ((rows as u64) << 16) / trials.max(1) as u64;

    let mut nearer = 0;
    let mut farther = 0;
    for trial in 0..trials as u64 {
        let row = ((trial * step) >> 16) as usize;
        let to_later = (values[row + lag] - values[row]).abs();
        let to_random = (values[subsample::below(mix(trial), values.len())] - values[row]).abs();
        nearer += i32::from(to_later < to_random);
        farther += i32::from(to_later > to_random);
    }
    (nearer, farther)
}
