//! Thinning a time series until rows that are close in value are no longer close in time.
//!
//! Two slow signals trace a curve. Each row's nearest neighbors are then the rows just before and
//! after it, and any local estimator takes that for dependence.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::MarginalMap;
use super::recurrence::Thinned;
use super::ties::distinct;
use crate::numeric::random::mix;
use crate::numeric::sort::sorted;
use crate::sample::Sample;

/// A subsample keeps at least this many rows, and this many for each column.
const LEAST_ROWS: (usize, usize) = (26, 6);
/// Subsamples that are next to each other are nearly the same, so no more than this many are
/// averaged.
const MOST_SUBSAMPLES: usize = 64;
/// The share of a row's neighbors that may be there only because of time. It is about the bias, in
/// nats.
pub(crate) const TOLERATED_SHARE: f64 = 0.02;

/// The rows that are examined for memory, and random bits for each.
const TRIALS: usize = 1024;
static NOISE: LazyLock<[u64; TRIALS]> =
    LazyLock::new(|| std::array::from_fn(|trial| mix(trial as u64)));

/// Whether a value is clearly nearer to, or farther from, the next one or two than to a distant
/// one.
pub(crate) fn has_memory(values: &[f64]) -> bool {
    let rows = values.len().saturating_sub(2);
    let trials = TRIALS.min(rows);
    // In units of 2^-16 rows, which spares a division for each trial.
    let step = ((rows as u64) << 16) / trials.max(1) as u64;
    let (mut nearer, mut farther) = ([0i32; 2], [0i32; 2]);
    for (trial, &bits) in NOISE[..trials].iter().enumerate() {
        let run = &values[((trial as u64 * step) >> 16) as usize..][..3];
        let distant = (values[scale_down(bits, values.len())] - run[0]).abs();
        for lag in 0..2 {
            let next = (run[lag + 1] - run[0]).abs();
            nearer[lag] += i32::from(next < distant);
            farther[lag] += i32::from(next > distant);
        }
    }
    (0..2).any(|lag| (nearer[lag] - farther[lag]).pow(2) > 16 * (nearer[lag] + farther[lag]))
}

/// The least power of two at which time no longer decides which rows are neighbors. `sides` are the
/// sets of columns whose dependence is in question, or none for an entropy.
pub(crate) fn choose(columns: &[&[f64]], sides: &[Vec<usize>]) -> usize {
    // Rows that were sorted are neighbors because of their values, and not the other way round.
    if columns.iter().any(|column| is_ordered(column)) {
        return 1;
    }
    let rows = columns[0].len();
    let marginals: Vec<MarginalMap> = columns
        .iter()
        .map(|column| MarginalMap::normal_scores(&sorted(&super::scale::probes(column, 512))))
        .collect();
    let (mut stride, longest) = (1, longest(rows, columns.len()));
    while stride < longest {
        let share = || {
            Thinned {
                columns,
                marginals: &marginals,
                stride,
            }
            .share_due_to_time(sides)
        };
        stride *= match (!is_held(columns, stride)).then(share) {
            Some(share) if share <= TOLERATED_SHARE => break,
            // One doubling seldom cures so large a share, so its trial is spared.
            Some(share) if share > 4.0 * TOLERATED_SHARE => 4,
            _ => 2,
        };
    }
    stride.min(longest)
}

/// Whether a column ascends, descends, or holds a few classes one after another.
pub(crate) fn is_ordered(column: &[f64]) -> bool {
    const CLASSES: usize = 8;
    let classes: Vec<f64> = column
        .chunk_by(|a, b| a == b)
        .take(CLASSES + 1)
        .map(|run| run[0])
        .collect();
    column.is_sorted()
        || column.iter().rev().is_sorted()
        || (classes.len() <= CLASSES && distinct(&classes) == classes.len())
}

/// The longest stride that leaves enough rows.
pub(crate) fn longest(rows: usize, width: usize) -> usize {
    1 << (rows / LEAST_ROWS.0.max(LEAST_ROWS.1 * width))
        .max(1)
        .ilog2()
}

/// Whether whole rows are often equal to the one `stride` later.
pub(crate) fn rows_repeat(columns: &[&[f64]], stride: usize) -> bool {
    repeats(columns, stride, 1.0)
}

/// Whether readings last for `stride` rows: whole rows, or any one column whose values seldom match
/// by chance.
pub(crate) fn is_held(columns: &[&[f64]], stride: usize) -> bool {
    rows_repeat(columns, stride)
        || columns
            .iter()
            .any(|column| repeats(&[column], stride, 0.025))
}

/// Whether a row equals the one `stride` later more often than it does a distant one.
fn repeats(columns: &[&[f64]], stride: usize, most_by_chance: f64) -> bool {
    let rows = columns[0].len() - stride;
    let trials = rows.min(256);
    let probes = NOISE[..trials].iter().map(|&bits| scale_down(bits, rows));
    let are_equal =
        |row: usize, other: usize| columns.iter().all(|column| column[row] == column[other]);
    let next = probes
        .clone()
        .filter(|&row| are_equal(row, row + stride))
        .count() as f64
        / trials as f64;
    next > 0.0 && {
        let distant = probes
            .filter(|&row| are_equal(row, scale_down(mix(row as u64), rows)))
            .count() as f64
            / trials as f64;
        let noise = (2.0 * distant * (1.0 - distant) / trials as f64).sqrt();
        distant <= most_by_chance && next - distant > 0.04 * (1.0 - distant) + 3.0 * noise
    }
}

/// The subsamples to average at this stride.
pub(crate) fn subsamples<'a>(sample: &'a Sample, stride: usize) -> Vec<Cow<'a, Sample<'a>>> {
    let count = stride.min(MOST_SUBSAMPLES);
    (0..count)
        .map(|i| subsample(sample, stride, i * stride / count))
        .collect()
}

pub(crate) fn subsample<'a>(
    sample: &'a Sample,
    stride: usize,
    first: usize,
) -> Cow<'a, Sample<'a>> {
    match stride {
        1 => Cow::Borrowed(sample),
        _ => {
            let columns = sample
                .columns
                .iter()
                .map(|column| column[first..].iter().step_by(stride).copied().collect());
            Cow::Owned(Sample::new(
                columns.collect(),
                sample.numbers[first..]
                    .iter()
                    .step_by(stride)
                    .copied()
                    .collect(),
            ))
        }
    }
}

/// Random bits as a row below `rows`, with no division.
fn scale_down(bits: u64, rows: usize) -> usize {
    (((bits >> 32) * rows as u64) >> 32) as usize
}
