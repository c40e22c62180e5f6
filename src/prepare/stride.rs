//! Folds a time series until rows that are close in value are no longer close in time.
//!
//! Two slow signals trace a curve. Each row's nearest neighbors are then the rows just before and
//! after it, and any local estimator takes that for dependence. So the rows are thinned until those
//! that are near in time make up no more of a joint ball than of the same ball on one side alone. A
//! table in order of something passes at once, because one side explains its neighbors.

use super::Folds;
use super::strata::STRATUM_GAP;
use super::tuning::{SCATTERED_SHARE, THINNED_ROWS, TIME_NEIGHBORS, TIMELY_SHARE};
use crate::numeric::lanes::{count_below, vectorized};
use crate::numeric::random::mix;
use crate::numeric::select::order_statistic;
use crate::runtime::{is_on, parallel};
use crate::sample::{RowOrder, Sample, Sides, is_monotone};
use crate::stats::autocorrelation::is_alike_at;
use crate::stats::subsample;

/// The rows whose balls are examined.
const PROBES: usize = 128;
const TASKS: usize = 8;

/// The least stride at which time no longer decides which rows are neighbors.
///
/// `coordinates` are of order 1, or strata. Balls are measured among at most `resolution` of the
/// rows, so a method with large cells can ask for large balls.
pub(crate) fn choose(
    coordinates: &Sample,
    sides: &Sides,
    order: RowOrder,
    least_rows: usize,
    resolution: usize,
) -> usize {
    // In a series, a column that only rises is a trend, and its neighbors are all near in time.
    let is_trend =
        |&axis: &usize| order == RowOrder::Series && is_monotone(&coordinates.columns[axis]);
    let margins = sides.margins().into_iter();
    let margins = margins.filter(|margin| margin.weight > 0 && !margin.axes.iter().any(is_trend));
    let margins: Vec<Vec<usize>> = margins.map(|margin| margin.axes).collect();
    let [in_all, for_each_column] = THINNED_ROWS;
    let least_rows = least_rows
        .max(in_all)
        .max(for_each_column * coordinates.width());
    let longest = (coordinates.len() / least_rows).max(1);

    let mut stride = 1;
    while stride < longest {
        let thinned = Folds::none(coordinates.len()).with_stride(stride);
        let share = timely_share(&thinned.first(coordinates), &margins, resolution);
        let may_be_table =
            stride == 1 && order == RowOrder::Auto && is_on("tables in order of a key");
        if share <= TIMELY_SHARE || (may_be_table && scatters_about_trend(coordinates, sides)) {
            break;
        }
        // One doubling seldom cures a large share, so its trial is spared.
        let growth = if share > 4.0 * TIMELY_SHARE { 4 } else { 2 };
        stride = prime_from(growth * stride);
    }
    stride.min(longest)
}

/// Whether the rows scatter about a smooth trend or a few steps, as in a table in order of their sum
/// or of a class. No stride would part such neighbors. A shared trend looks the same, and so it
/// counts in the value.
fn scatters_about_trend(coordinates: &Sample, sides: &Sides) -> bool {
    let far = (coordinates.len() / 32).max(TIME_NEIGHBORS);
    let rows = subsample::rows(coordinates.len().saturating_sub(4 * far), 4 * PROBES);
    let columns = &coordinates.views()[..sides.given_range().start];

    // A second difference cancels the trend, and its bound keeps a step from counting for much.
    let straying = |lag_of: &dyn Fn(usize) -> usize| {
        let mut sum = 0.0;
        for &row in &rows {
            let lag = lag_of(row);
            for column in columns {
                let bend = column[row] - 2.0 * column[row + lag] + column[row + 2 * lag];
                sum += bend.abs().min(1.0);
            }
        }
        sum
    };

    // The far lags are random, so that none keeps step with a cycle.
    let over_many = straying(&|row| far + subsample::below(mix(row as u64), far));
    let has_trend = columns.iter().any(|column| is_alike_at(column, far));
    has_trend && (1..=TIME_NEIGHBORS).all(|lag| straying(&|_| lag) > SCATTERED_SHARE * over_many)
}

/// A stride that divides the period of a cycle would see only some of its phases.
fn prime_from(least: usize) -> usize {
    let is_prime = |&number: &usize| (2..=number.isqrt()).all(|divisor| number % divisor != 0);
    (least..).find(is_prime).unwrap_or(least)
}

/// The share of a row's neighbors that are near it in time, beyond what one side explains.
fn timely_share(sample: &Sample, sides: &[Vec<usize>], resolution: usize) -> f64 {
    let background = sample.select(&subsample::rows(sample.len(), resolution));
    let joint: Vec<usize> = (0..sample.width()).collect();
    let probes = subsample::rows(sample.len(), PROBES);

    // For the joint ball and then each side, the sum of the shares of some probes.
    let sum_shares = |rows: Vec<usize>| {
        let mut sums = vec![0.0; 1 + sides.len()];
        let mut distances = vec![0.0; background.len()];
        let mut scratch = distances.clone();
        for row in rows {
            let mut ball = Ball {
                sample,
                row,
                radius: 0.0,
            };
            ball.measure(&background, &joint, &mut distances);
            let farthest = order_statistic(&distances, TIME_NEIGHBORS, &mut scratch);
            ball.radius = farthest.value.min(STRATUM_GAP / 2.0);

            let near_in_time = ball.near_in_time(&joint);
            let mut share_on = |axes: &[usize]| {
                let timely = near_in_time
                    .iter()
                    .filter(|&&other| ball.holds(other, axes))
                    .count();
                if timely == 0 {
                    return 0.0;
                }
                // The distances in all the columns are at hand.
                if axes.len() < joint.len() {
                    ball.measure(&background, axes, &mut distances);
                }
                let (_, within) = count_below(&distances, 0.0, ball.radius);
                let neighbors = (within * sample.len() / background.len()).saturating_sub(1);
                timely as f64 / neighbors.max(timely) as f64
            };

            sums[0] += share_on(&joint);
            for (sum, axes) in sums[1..].iter_mut().zip(sides) {
                // A ball in several columns may hold little but one stretch of time, such as a held
                // reading with noise. That explains nothing, unless one column alone does the same.
                let mut share = share_on(axes);
                if share > 0.5 && axes.len() > 1 && is_on("held sides") {
                    share = axes
                        .chunks(1)
                        .map(&mut share_on)
                        .fold(1.0 - share, f64::max);
                }
                *sum += share;
            }
        }
        sums
    };

    // The probes come in rounds, and a share that is far from the limit needs only the first.
    let mut parts = Vec::new();
    let mut examined = 0;
    let mut excess = 0.0;
    for round in [0..2, 2..TASKS] {
        let tasks: Vec<Vec<usize>> = round
            .map(|task| probes.iter().copied().skip(task).step_by(TASKS).collect())
            .collect();
        examined += tasks.iter().map(Vec::len).sum::<usize>();
        parts.extend(parallel::map(tasks, sum_shares));

        let share = |set: usize| parts.iter().map(|sums| sums[set]).sum::<f64>() / examined as f64;
        excess = share(0) - (1..=sides.len()).map(share).fold(0.0, f64::max);
        if share(0) == 0.0 || excess > 4.0 * TIMELY_SHARE {
            break;
        }
    }
    excess
}

/// A closed ball in the max norm around one row, which therefore holds all of its ties.
struct Ball<'a> {
    sample: &'a Sample<'a>,
    row: usize,
    radius: f64,
}

impl Ball<'_> {
    /// Fills in the distance on some axes from the center to each of some rows.
    fn measure(&self, rows: &Sample, axes: &[usize], distances: &mut [f64]) {
        distances.fill(0.0);
        vectorized!(_ => for &axis in axes {
            let center = self.sample.columns[axis][self.row];
            for (distance, value) in distances.iter_mut().zip(&*rows.columns[axis]) {
                let difference = (value - center).abs();
                *distance = if difference > *distance { difference } else { *distance };
            }
        });
    }

    fn holds(&self, other: usize, axes: &[usize]) -> bool {
        let columns = &self.sample.columns;
        let is_near =
            |&axis: &usize| (columns[axis][other] - columns[axis][self.row]).abs() <= self.radius;
        axes.iter().all(is_near)
    }

    /// The rows before and after the center, until the series has been outside for a while.
    fn near_in_time(&self, axes: &[usize]) -> Vec<usize> {
        let mut rows = Vec::new();
        for direction in [-1, 1] {
            let mut other = self.row.wrapping_add_signed(direction);
            let mut rows_outside = 0;
            while other < self.sample.len() && rows_outside < TIME_NEIGHBORS {
                rows.push(other);
                rows_outside = if self.holds(other, axes) {
                    0
                } else {
                    rows_outside + 1
                };
                other = other.wrapping_add_signed(direction);
            }
        }
        rows
    }
}
