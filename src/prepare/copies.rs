//! Rows that occur more than once because they were copied, as in a bootstrap or a file joined
//! twice.
//!
//! A copy is its original's nearest neighbor in every column at once, which passes for a sharp
//! relation.

use std::collections::HashMap;

use super::scale::probes;
use super::stride;
use super::ties::{Levels, distinct};
use crate::numeric::sort::sorted;
use crate::sample::Sample;

/// About so many rows are examined before all of them are.
const EXAMINED_ROWS: usize = 512;

/// The rows without their copies, if they have any. Held rows are left to the stride, which weighs
/// each reading by how long it lasted, unless there are too few for any stride to get past the
/// holds.
pub(crate) fn originals(sample: &Sample) -> Option<Sample<'static>> {
    let columns = sample.views();
    if !stride::is_held(&columns, 1) {
        // One column alone is left to `in_order`.
        return (sample.width() > 1)
            .then(|| without_scattered_copies(sample))
            .flatten();
    }
    let is_sorted = columns.iter().any(|column| stride::is_ordered(column));
    if is_sorted || !stride::rows_repeat(&columns, stride::longest(sample.len(), sample.width())) {
        return None;
    }
    let keys = sample.keys();
    let renewals: Vec<usize> = (0..keys.len())
        .filter(|&row| row == 0 || keys[row] != keys[row - 1])
        .collect();
    // States that come round again are not readings.
    (10 * firsts(&keys).0.len() >= 9 * renewals.len()).then(|| sample.select(&renewals))
}

/// The first of each set of equal rows, if there are copies that rounding or an atom does not
/// explain.
fn without_scattered_copies(sample: &Sample) -> Option<Sample<'static>> {
    let finest = sample
        .columns
        .iter()
        .max_by_key(|column| distinct(&probes(column, 64)))?;
    // Rows are picked by a hash of their value, so that a row's copies are picked with it.
    let limit = u64::MAX / sample.len().div_ceil(EXAMINED_ROWS) as u64;
    let is_picked =
        |&row: &usize| finest[row].to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) <= limit;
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
    are_few(sample.len(), firsts.len(), commonest).then(|| sample.select(&firsts))
}

/// One column of independent rows in ascending order, which spares later steps a sort. Any copies
/// are left out, if that leaves the rows that are `needed`.
pub(crate) fn in_order<'a>(sample: &'a Sample, needed: usize) -> Sample<'a> {
    let ascending = sorted(&sample.columns[0]);
    let are_copies = |levels: &Levels| {
        levels.len() >= needed
            && are_few(sample.len(), levels.len(), levels.most_rows())
            && levels.are_copies()
    };
    let values = Levels::new(&ascending)
        .filter(are_copies)
        .map_or(ascending, Levels::into_values);
    let numbers = &sample.numbers[..values.len()];
    Sample::new(vec![values.into()], numbers.into())
}

/// Whether the repeats are few enough to be copies, rather than atoms or states.
fn are_few(rows: usize, kinds: usize, commonest: usize) -> bool {
    commonest <= 8.max(rows / 200) && 8 * kinds >= rows
}

/// Where each key first occurs, and how often the commonest does.
fn firsts(keys: &[u64]) -> (Vec<usize>, usize) {
    let mut counts = HashMap::<u64, usize>::new();
    let firsts = (0..keys.len())
        .filter(|&row| {
            *counts
                .entry(keys[row])
                .and_modify(|count| *count += 1)
                .or_insert(1)
                == 1
        })
        .collect();
    (firsts, counts.into_values().max().unwrap_or(0))
}
