//! Thinning a time series until rows that are close in value are no longer close in time.
//!
//! Two slow signals trace a curve. Each row's nearest neighbors are then the rows just before and
//! after it, and any local estimator takes that for dependence. So the rows are thinned until those
//! that are near in time make up no more of a joint ball than of the same ball on one side alone. A
//! table in order of something passes at once, because one side explains its neighbors.

use super::gaussian::{Whitening, covariance, mix};
use super::regression::features;
use super::strata::STRATUM_GAP;
use super::{MarginalMap, Thinning, probes};
use crate::numeric::lanes::{count_below, vectorized};
use crate::numeric::select::order_statistic;
use crate::plan::tuning::{
    KEYED_VARIANCE, ROWS_PER_FEATURE, SCATTERED_MOVEMENT, THINNED_ROWS, THINNED_ROWS_PER_COLUMN,
    TIME_NEIGHBORS, TIMELY_SHARE,
};
use crate::runtime::parallel;
use crate::sample::{RowOrder, Sample, Sides, views};

/// The rows whose balls are examined.
const PROBES: usize = 128;
const TASKS: usize = 8;
/// The rows whose places are regressed on their values, and the stretches that they are cut into.
const KEY_ROWS: usize = 512;
const KEY_STRETCHES: usize = 16;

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
    let margins = sides
        .margins()
        .into_iter()
        .filter(|margin| margin.weight > 0);
    let margins: Vec<Vec<usize>> = margins.map(|margin| margin.axes).collect();
    let least_rows = THINNED_ROWS
        .max(THINNED_ROWS_PER_COLUMN * coordinates.width())
        .max(least_rows);
    let longest = (coordinates.len() / least_rows).max(1);

    let mut stride = 1;
    while stride < longest {
        let thinned = Thinning::none(coordinates.len()).with_stride(stride);
        let share = timely_share(&thinned.first(coordinates), &margins, resolution);
        let may_be_table = stride == 1 && order == RowOrder::Auto;
        if share <= TIMELY_SHARE || (may_be_table && follows_key(coordinates, sides)) {
            break;
        }
        // One doubling seldom cures a large share, so its trial is spared.
        let growth = if share > 4.0 * TIMELY_SHARE { 4 } else { 2 };
        stride = prime_from(growth * stride);
    }
    stride.min(longest)
}

/// Whether the rows scatter about a key that only rises, as in a table in order of their sum. No
/// stride would part such neighbors. A shared trend looks the same, and so it counts in the value.
fn follows_key(coordinates: &Sample, sides: &Sides) -> bool {
    let rows = probes::rows(coordinates.len() - TIME_NEIGHBORS, KEY_ROWS);
    let columns = &coordinates.views()[..sides.given_range().start];

    // A path moves further in several rows than in one, and a scatter does not.
    let movement = |lag: usize| {
        let mut sum = 0.0;
        for (column, &row) in columns
            .iter()
            .flat_map(|column| rows.iter().map(move |row| (column, row)))
        {
            sum += (column[row + lag] - column[row]).abs().min(1.0);
        }
        sum
    };
    if movement(1) < SCATTERED_MOVEMENT * movement(TIME_NEIGHBORS) {
        return false;
    }

    // The key is the best smooth guess of a row's place from its values.
    let standard = |values: Vec<f64>| MarginalMap::standard(&values).apply(&values).into_owned();
    let pick = |column: &&[f64]| standard(rows.iter().map(|&row| column[row]).collect());
    let columns: Vec<Vec<f64>> = columns.iter().map(pick).collect();
    let places = standard(rows.iter().map(|&row| row as f64).collect());
    let features = features(&views(&columns), &[&places], rows.len() / ROWS_PER_FEATURE);
    let all = [&views(&features)[..], &[&places]].concat();
    let weights = Whitening::new(&covariance(&all)).matrix(features.len());
    let key = mix(&views(&features), &weights[..features.len()]).swap_remove(0);

    // It may be noisy, so it is its mean over each stretch that must only rise.
    let means = |values: &[f64]| {
        let stretches = values.chunks_exact(values.len() / KEY_STRETCHES);
        stretches
            .map(|stretch| stretch.iter().sum())
            .collect::<Vec<f64>>()
    };
    let moments = covariance(&[&means(&key), &means(&places)]);
    moments[(0, 1)].powi(2) > KEYED_VARIANCE * moments[(0, 0)] * moments[(1, 1)]
}

/// A stride that divides the period of a cycle would see only some of its phases.
fn prime_from(least: usize) -> usize {
    let is_prime = |&number: &usize| (2..=number.isqrt()).all(|divisor| number % divisor != 0);
    (least..).find(is_prime).unwrap_or(least)
}

/// The share of a row's neighbors that are near it in time, beyond what one side explains.
fn timely_share(sample: &Sample, sides: &[Vec<usize>], resolution: usize) -> f64 {
    let background = sample.select(&probes::rows(sample.len(), resolution));
    let joint: Vec<usize> = (0..sample.width()).collect();
    let probes = probes::rows(sample.len(), PROBES);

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
            for (set, axes) in [&joint].into_iter().chain(sides).enumerate() {
                let timely = near_in_time
                    .iter()
                    .filter(|&&other| ball.holds(other, axes))
                    .count();
                if timely == 0 {
                    continue;
                }
                if set > 0 {
                    ball.measure(&background, axes, &mut distances);
                }
                let (_, within) = count_below(&distances, 0.0, ball.radius);
                let neighbors = (within * sample.len() / background.len()).saturating_sub(1);
                sums[set] += timely as f64 / neighbors.max(timely) as f64;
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
