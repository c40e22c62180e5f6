//! Thinning a time series until rows that are close in value are no longer close in time.
//!
//! Two slow signals trace a curve. Each row's nearest neighbors are then the rows just before and after it, and
//! any local estimator takes that for dependence.

use std::borrow::Cow;

use super::Warp;
use super::ties::distinct;
use crate::numeric::lanes::count_below;
use crate::numeric::random::mix;
use crate::numeric::select::order_statistic;
use crate::numeric::sort::sorted;
use crate::sample::Sample;

/// A subsample keeps at least this many rows, and this many for each column.
const LEAST_ROWS: (usize, usize) = (26, 6);
/// Subsamples that are next to each other are nearly the same, so no more than this many are averaged.
const MOST_SUBSAMPLES: usize = 64;
/// The rows on each side that count as neighbors in time, and the neighbors in value they are compared with.
const TIME_NEIGHBORS: usize = 8;
const VALUE_NEIGHBORS: usize = 8;
/// The rows whose neighbors are examined, and the rows that stand for all the others.
const PROBES: usize = 128;
const BACKGROUND: usize = 256;
/// The share of a row's neighbors that may be there only because of time. It is about the bias, in nats.
pub(crate) const TOLERATED_SHARE: f64 = 0.02;

/// Whether a value is clearly nearer to, or farther from, the next one or two than to a distant one.
pub(crate) fn has_memory(values: &[f64]) -> bool {
    const TRIALS: usize = 1024;
    let rows = values.len().saturating_sub(2);
    let trials = TRIALS.min(rows);
    [1, 2].into_iter().any(|lag| {
        let (mut nearer, mut farther) = (0.0, 0.0);
        for trial in 0..trials {
            let row = trial * (rows / trials) + trial * (rows % trials) / trials;
            let distant = scale_down(mix(trial as u64), values.len());
            let (next, distant) = ((values[row + lag] - values[row]).abs(), (values[distant] - values[row]).abs());
            nearer += f64::from(u8::from(next < distant));
            farther += f64::from(u8::from(next > distant));
        }
        f64::abs(nearer - farther) > 4.0 * f64::sqrt(nearer + farther)
    })
}

/// The least power of two at which time no longer decides which rows are neighbors. `sides` are the sets of
/// columns whose dependence is in question, or none for an entropy.
pub(crate) fn choose(columns: &[&[f64]], sides: &[Vec<usize>]) -> usize {
    // Rows that were sorted are neighbors because of their values, and not the other way round.
    if columns.iter().any(|column| is_ordered(column)) {
        return 1;
    }
    let rows = columns[0].len();
    let warps: Vec<Warp> =
        columns.iter().map(|column| Warp::normal_scores(&sorted(&super::scale::probes(column, 512)))).collect();
    let (mut stride, longest) = (1, longest(rows, columns.len()));
    while stride < longest {
        let share = || Thinned { columns, warps: &warps, stride, rows: rows / stride }.share_due_to_time(sides);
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
    let classes: Vec<f64> = column.chunk_by(|a, b| a == b).take(CLASSES + 1).map(|run| run[0]).collect();
    column.is_sorted()
        || column.iter().rev().is_sorted()
        || (classes.len() <= CLASSES && distinct(&classes) == classes.len())
}

/// The longest stride that leaves enough rows.
pub(crate) fn longest(rows: usize, width: usize) -> usize {
    1 << (rows / LEAST_ROWS.0.max(LEAST_ROWS.1 * width)).max(1).ilog2()
}

/// Whether whole rows are often equal to the one `stride` later.
pub(crate) fn rows_repeat(columns: &[&[f64]], stride: usize) -> bool {
    repeats(columns, stride, 1.0)
}

/// Whether readings last for `stride` rows: whole rows, or any one column whose values seldom match by chance.
pub(crate) fn is_held(columns: &[&[f64]], stride: usize) -> bool {
    rows_repeat(columns, stride) || columns.iter().any(|column| repeats(&[column], stride, 0.025))
}

/// Whether a row equals the one `stride` later more often than it does a distant one.
fn repeats(columns: &[&[f64]], stride: usize, most_by_chance: f64) -> bool {
    let rows = columns[0].len() - stride;
    let trials = rows.min(256);
    let share = |other: &dyn Fn(usize) -> usize| {
        let probes = (0..trials).map(|trial| scale_down(mix(trial as u64), rows));
        probes.filter(|&row| columns.iter().all(|column| column[row] == column[other(row)])).count() as f64
            / trials as f64
    };
    let next = share(&|row| row + stride);
    next > 0.0 && {
        let distant = share(&|row| scale_down(mix(row as u64), rows));
        let noise = (2.0 * distant * (1.0 - distant) / trials as f64).sqrt();
        distant <= most_by_chance && next - distant > 0.04 * (1.0 - distant) + 3.0 * noise
    }
}

/// The subsamples to average at this stride.
pub(crate) fn subsamples<'a>(sample: &'a Sample, stride: usize) -> Vec<Cow<'a, Sample<'a>>> {
    let count = stride.min(MOST_SUBSAMPLES);
    (0..count).map(|i| subsample(sample, stride, i * stride / count)).collect()
}

pub(crate) fn subsample<'a>(sample: &'a Sample, stride: usize, first: usize) -> Cow<'a, Sample<'a>> {
    match stride {
        1 => Cow::Borrowed(sample),
        _ => Cow::Owned(sample.select(&(first..sample.len()).step_by(stride).collect::<Vec<_>>())),
    }
}

/// Random bits as a row below `rows`, with no division.
fn scale_down(bits: u64, rows: usize) -> usize {
    (((bits >> 32) * rows as u64) >> 32) as usize
}

struct Thinned<'a> {
    columns: &'a [&'a [f64]],
    warps: &'a [Warp],
    stride: usize,
    rows: usize,
}

impl Thinned<'_> {
    /// The share of a row's nearest neighbors that are its neighbors in time, beyond what one side explains.
    fn share_due_to_time(&self, sides: &[Vec<usize>]) -> f64 {
        const SPAN: usize = 2 * TIME_NEIGHBORS + 1;
        let (width, count) = (self.columns.len(), self.rows.min(BACKGROUND));
        let background: Vec<usize> = (0..count).map(|i| i * self.rows / count).collect();
        let centers: Vec<usize> = (0..PROBES).map(|i| TIME_NEIGHBORS + i * (self.rows - SPAN + 1) / PROBES).collect();
        // Each probe comes from another of the interleaved subsamples, so that few rows still give many probes.
        let around = |(i, center): (usize, &usize)| {
            let first = (center - TIME_NEIGHBORS) * self.stride + mix(i as u64) as usize % self.stride;
            (0..SPAN).map(move |step| first + step * self.stride)
        };
        let far = self.scores(background.iter().map(|row| row * self.stride));
        let near = self.scores(centers.iter().enumerate().flat_map(around));
        // The background is sparser than the subsample, so its radii are scaled down to the subsample's.
        let shrink = (count as f64 / self.rows as f64).powf(1.0 / width as f64);
        let everything: Vec<usize> = (0..width).collect();
        let (mut joint, mut marginal, mut scratch) = (0.0, vec![0.0; sides.len()], vec![0.0; count]);
        for (probe, center) in centers.iter().enumerate() {
            let distances = |points: &[Vec<f64>], rows: std::ops::Range<usize>, axes: &[usize]| {
                let mut distances = vec![0.0; rows.len()];
                for &axis in axes {
                    let origin = near[axis][probe * SPAN + TIME_NEIGHBORS];
                    let pairs = distances.iter_mut().zip(&points[axis][rows.clone()]);
                    pairs.for_each(|(distance, value)| {
                        *distance = if (value - origin).abs() > *distance { (value - origin).abs() } else { *distance }
                    });
                }
                distances
            };
            let close_in_time = background.partition_point(|row| row + TIME_NEIGHBORS < *center)
                ..background.partition_point(|&row| row <= center + TIME_NEIGHBORS);
            let to_background = |axes: &[usize]| {
                let mut distances = distances(&far, 0..count, axes);
                distances[close_in_time.clone()].fill(f64::MAX);
                distances
            };
            let radius = order_statistic(&to_background(&everything), VALUE_NEIGHBORS - 1, &mut scratch).value;
            let share = |axes: &[usize]| {
                let within = |distances: &[f64], radius: f64| count_below(distances, 0.0, radius).1 as f64;
                let timely = within(&distances(&near, probe * SPAN..(probe + 1) * SPAN, axes), radius * shrink) - 1.0;
                let others = within(&to_background(axes), radius) * shrink.powi(axes.len() as i32 - width as i32);
                timely / (timely + others)
            };
            joint += share(&everything);
            marginal.iter_mut().zip(sides).for_each(|(total, axes)| *total += share(axes));
        }
        let chance = (SPAN - 1) as f64 / (self.rows - 1) as f64;
        joint / PROBES as f64 - marginal.iter().map(|total| total / PROBES as f64).fold(chance, f64::max)
    }

    fn scores(&self, rows: impl Iterator<Item = usize> + Clone) -> Vec<Vec<f64>> {
        let score = |(column, warp): (&&[f64], &Warp)| {
            warp.apply(&rows.clone().map(|row| column[row]).collect::<Vec<_>>()).into_owned()
        };
        self.columns.iter().zip(self.warps).map(score).collect()
    }
}
