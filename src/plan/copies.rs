//! Rows that occur more than once because they were copied, as in a bootstrap or a file joined twice.
//!
//! A copy is its original's nearest neighbor in every column at once, which passes for a sharp relation.

use std::collections::HashMap;

use super::scale::probes;
use super::stride;
use super::ties::distinct;
use crate::sample::Sample;

/// About so many rows are examined before all of them are.
const EXAMINED_ROWS: usize = 512;

/// The rows without their copies, if they have any. Held rows are left to the stride, which weighs each reading by
/// how long it lasted, unless there are too few for any stride to get past the holds.
pub(crate) fn originals(sample: &Sample) -> Option<Sample<'static>> {
    let columns = sample.views();
    if !stride::is_held(&columns, 1) {
        // In one column alone, copies cannot be told from rounding.
        return (sample.width() > 1).then(|| without_scattered_copies(sample)).flatten();
    }
    let is_sorted = columns.iter().any(|column| stride::is_ordered(column));
    if is_sorted || !stride::rows_repeat(&columns, stride::longest(sample.len(), sample.width())) {
        return None;
    }
    let keys = sample.keys();
    let renewals: Vec<usize> = (0..keys.len()).filter(|&row| row == 0 || keys[row] != keys[row - 1]).collect();
    // States that come round again are not readings.
    (10 * firsts(&keys).0.len() >= 9 * renewals.len()).then(|| sample.select(&renewals))
}

/// The first of each set of equal rows, if there are copies that rounding or an atom does not explain.
fn without_scattered_copies(sample: &Sample) -> Option<Sample<'static>> {
    let finest = sample.columns.iter().max_by_key(|column| distinct(&probes(column, 64)))?;
    // Rows are picked by a hash of their value, so that a row's copies are picked with it.
    let limit = u64::MAX / sample.len().div_ceil(EXAMINED_ROWS) as u64;
    let is_picked = |&row: &usize| finest[row].to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) <= limit;
    let picked: Vec<usize> = (0..sample.len()).filter(is_picked).collect();
    let values = distinct(&picked.iter().map(|&row| finest[row]).collect::<Vec<_>>());
    if values < 16 || 50 * values > 49 * picked.len() {
        return None;
    }
    // Rounding would give some equal values to rows that differ elsewhere.
    let kinds = firsts(&sample.select(&picked).keys()).0.len();
    if 50 * values < 49 * kinds {
        return None;
    }
    let (firsts, commonest) = firsts(&sample.keys());
    (commonest <= 8.max(sample.len() / 200) && 8 * firsts.len() >= sample.len()).then(|| sample.select(&firsts))
}

/// Where each key first occurs, and how often the commonest does.
fn firsts(keys: &[u64]) -> (Vec<usize>, usize) {
    let mut counts = HashMap::<u64, usize>::new();
    let firsts = (0..keys.len())
        .filter(|&row| *counts.entry(keys[row]).and_modify(|count| *count += 1).or_insert(1) == 1)
        .collect();
    (firsts, counts.into_values().max().unwrap_or(0))
}
