//! Taking out of two series what each one's own past, a trend and any conditions explain.
//!
//! What is left is close to stationary whatever the series were, so a circular shift of it is as likely as the
//! original if they are independent. Shifting or shuffling slow series themselves finds dependence everywhere.

use std::borrow::Cow;
use std::ops::Range;

use crate::measure::Task;
use crate::numeric::random::Random;
use crate::numeric::select::sorted;
use crate::plan::Warp;
use crate::plan::gaussian::{Whitening, covariance, mix};
use crate::plan::ties::Levels;
use crate::sample::{Sample, views};

const MOST_LAGS: usize = 16;
/// Holds are not undone if fewer rows than this would be left.
const LEAST_ROWS: usize = 24;
/// The normal scores at which the regression on a condition may bend.
const BENDS: [f64; 5] = [-1.5, -0.7, 0.0, 0.7, 1.5];
/// A condition with at most so many values gets a mean for each.
const FEW_LEVELS: usize = 24;

/// The two sides as normal scores of their innovations, and then the conditions as normal scores.
pub(super) fn innovations(task: &Task, sample: &Sample) -> Sample<'static> {
    let sample = without_holds(sample, &task.groups.ranges());
    let (given, rows) = (task.groups.given_range(), sample.len());
    let tidy = |axis: usize| tidied(&sample, axis, task.labels[axis], task.random().branch(axis as u64));
    let conditions: Vec<Vec<f64>> = given.clone().map(|axis| scores(&tidy(axis))).collect();
    let (mut basis, lags) = (features(&sample, given.clone(), &conditions), MOST_LAGS.min(rows / 16));
    basis.truncate(rows / 4);
    let innovation = |axis: usize| match task.labels[axis] {
        true => tidy(axis).split_off(lags),
        false => autoregression_residuals(&residuals(&views(&basis), &tidy(axis)), lags),
    };
    let sides = (0..given.start).map(|axis| scores(&innovation(axis)));
    let columns = sides.chain(conditions.iter().map(|column| column[lags..].to_vec()));
    Sample::new(columns.map(Cow::Owned).collect(), sample.numbers[lags..].to_vec().into())
}

/// One row for each time that a held reading is renewed. Two sensors held on the same ticks would otherwise
/// seem to move together.
fn without_holds<'a>(sample: &'a Sample, sides: &[Range<usize>]) -> Cow<'a, Sample<'a>> {
    let changes = |axes: &Range<usize>| -> Vec<usize> {
        (1..sample.len())
            .filter(|&row| sample.columns[axes.clone()].iter().any(|column| column[row] != column[row - 1]))
            .collect()
    };
    let changes: Vec<Vec<usize>> = sides.iter().map(changes).collect();
    let (period, renewals) = changes
        .iter()
        .map(|changes| (hold_period(changes), changes))
        .max_by_key(|&(period, _)| period)
        .expect("there are two sides");
    let rows: Vec<usize> = if period > 1 {
        // Each renewal restarts the count, so that a dropped row does not put it out of step.
        let ends = renewals.iter().copied().skip(1).chain([sample.len()]);
        renewals.iter().zip(ends).flat_map(|(&start, end)| (start..end).step_by(period)).collect()
    } else {
        let (fewer, more) =
            if changes[0].len() <= changes[1].len() { (&changes[0], &changes[1]) } else { (&changes[1], &changes[0]) };
        let shared = fewer.iter().filter(|row| more.binary_search(row).is_ok()).count();
        let levels = |axes: &Range<usize>| Levels::all(sample.sorted(axes.start).values()).len();
        let share_ticks = 10 * shared >= 9 * fewer.len() && 20 * more.len() < 19 * sample.len();
        // States that always switch together are dependence, and not a shared clock.
        if share_ticks && sides.iter().all(|axes| levels(axes) > 4) { fewer.clone() } else { Vec::new() }
    };
    if rows.len() >= LEAST_ROWS { Cow::Owned(sample.select(&rows)) } else { Cow::Borrowed(sample) }
}

/// The commonest gap between changes, if nearly all the gaps are multiples of it, and otherwise 1.
fn hold_period(changes: &[usize]) -> usize {
    let mut gaps: Vec<usize> = changes.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable();
    let period = gaps.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(1, |run| run[0]);
    let regular = gaps.iter().filter(|&&gap| gap % period == 0).count();
    if gaps.len() >= 8 && 10 * regular >= 8 * gaps.len() { period } else { 1 }
}

/// A column of order 1, with no ties, and with any glitch brought in to where it cannot wreck a regression.
fn tidied(sample: &Sample, axis: usize, is_label: bool, random: Random) -> Vec<f64> {
    let (column, ascending) = (&sample.columns[axis], sample.sorted(axis));
    let values = match Levels::new(ascending.values()) {
        Some(levels) if is_label => levels
            .codes(column)
            .iter()
            .zip(&*sample.numbers)
            .map(|(&code, &row)| code as f64 + random.uniform(row))
            .collect(),
        Some(levels) => levels.spread(column, None, &sample.numbers, random),
        None => column.to_vec(),
    };
    let ascending = sorted(&values);
    let (low, high) = (ascending[values.len().div_ceil(100)], ascending[values.len() - 1 - values.len().div_ceil(100)]);
    Warp::affine(low / 2.0 + high / 2.0, high / 2.0 - low / 2.0)
        .apply(&values)
        .iter()
        .map(|value| value.clamp(-2.0, 2.0))
        .collect()
}

fn scores(values: &[f64]) -> Vec<f64> {
    Warp::normal_scores(&sorted(values)).apply(values).into_owned()
}

/// What the sides are regressed on: each condition, then its bends or levels, then products of the conditions.
fn features(sample: &Sample, given: Range<usize>, scores: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let map =
        |column: &[f64], function: &dyn Fn(f64) -> f64| column.iter().map(|&value| function(value)).collect::<Vec<_>>();
    let mut features: Vec<Vec<f64>> =
        given.clone().map(|axis| tidied(sample, axis, false, Random::new(axis as u64))).collect();
    for (axis, scores) in given.zip(scores) {
        match Levels::new(sample.sorted(axis).values()).filter(|levels| levels.len() <= FEW_LEVELS) {
            Some(levels) => {
                let codes = levels.codes(&sample.columns[axis]);
                features.extend(
                    (1..levels.len()).map(|level| codes.iter().map(|&code| f64::from(code == level)).collect()),
                );
            }
            None => features.extend(
                BENDS
                    .iter()
                    .map(|bend| map(scores, &|score| (score - bend).abs()))
                    .chain([map(scores, &|score| score * score)]),
            ),
        }
    }
    let first = &scores[..scores.len().min(6)];
    for (place, one) in first.iter().enumerate() {
        features.extend(first[..place].iter().map(|other| one.iter().zip(other).map(|(a, b)| a * b).collect()));
    }
    features
}

/// What a regression on the features leaves of the target, at unit variance.
fn residuals(features: &[&[f64]], target: &[f64]) -> Vec<f64> {
    let columns = [features, &[target]].concat();
    mix(&columns, &Whitening::new(&covariance(&columns)).matrix(features.len())).swap_remove(0)
}

/// The residuals, from row `lags` on, of a regression on time and on as many lags as Schwarz's criterion allows.
fn autoregression_residuals(series: &[f64], lags: usize) -> Vec<f64> {
    let rows = series.len() - lags;
    let time: Vec<f64> = (0..rows).map(|row| row as f64 / rows as f64).collect();
    let lagged = |lag: usize| &series[lags - lag..][..rows];
    let columns: Vec<&[f64]> = [&time[..]].into_iter().chain((1..=lags).chain([0]).map(lagged)).collect();
    let penalty = (rows as f64).ln() / rows as f64;
    let criteria = Whitening::new(&covariance(&columns))
        .unexplained()
        .into_iter()
        .enumerate()
        .map(|(used, variance)| (used, variance.ln() + penalty * used as f64));
    let used = criteria.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(used, _)| used);
    residuals(&columns[..used], lagged(0))
}
