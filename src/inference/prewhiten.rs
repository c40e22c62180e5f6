//! Taking out of two series what each one's own past, a trend and any conditions explain.
//!
//! What is left is close to stationary whatever the series were, so a circular shift of it is as
//! likely as the original if they are independent. Shifting or shuffling slow series themselves
//! finds dependence everywhere.

use std::borrow::Cow;
use std::ops::Range;

use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::plan::Problem;
use crate::prepare::Levels;
use crate::prepare::MarginalMap;
use crate::prepare::gaussian::{Whitening, covariance, mix};
use crate::prepare::regression::features;
use crate::sample::{Sample, views};

const MOST_LAGS: usize = 16;
/// Holds are not undone if fewer rows than this would be left.
const LEAST_ROWS: usize = 24;

/// The two sides as normal scores of their innovations, and then the conditions as normal scores.
pub(super) fn innovations(problem: &Problem, sample: &Sample) -> Sample<'static> {
    let sample = without_holds(sample, &problem.sides.ranges());
    let (given, rows) = (problem.sides.given_range(), sample.len());
    let tidy = |axis: usize| {
        tidied(
            &sample,
            axis,
            problem.labels[axis],
            problem.random().branch(axis as u64),
        )
    };
    let conditions: Vec<Vec<f64>> = given.clone().map(tidy).collect();
    let regressor =
        |(axis, condition): (usize, &Vec<f64>)| match Levels::if_tied(&sample.ascending(axis)) {
            Some(levels) if problem.labels[axis] || levels.len() <= 24 => levels
                .map(&sample.columns[axis], |code| {
                    code as f64 / levels.len() as f64
                }),
            _ => condition.clone(),
        };
    let regressors: Vec<Vec<f64>> = given.clone().zip(&conditions).map(regressor).collect();
    let (basis, lags) = (
        features(
            &views(&regressors),
            &[&tidy(0), &tidy(given.start - 1)],
            rows / 8,
        ),
        MOST_LAGS.min(rows / 16),
    );
    let innovation = |axis: usize| {
        if problem.labels[axis] {
            tidy(axis).split_off(lags)
        } else {
            innovation(&tidy(axis), &basis, lags)
        }
    };
    let sides = (0..given.start).map(|axis| scores(&innovation(axis)));
    let columns = sides.chain(conditions.iter().map(|column| scores(&column[lags..])));
    Sample::new(
        columns.map(Cow::Owned).collect(),
        sample.numbers[lags..].to_vec().into(),
    )
}

/// One row for each time that a held reading is renewed. Two sensors held on the same ticks would
/// otherwise seem to move together.
fn without_holds<'a>(sample: &'a Sample, sides: &[Range<usize>]) -> Cow<'a, Sample<'a>> {
    let changes = |axes: &Range<usize>| -> Vec<usize> {
        (1..sample.len())
            .filter(|&row| {
                sample.columns[axes.clone()]
                    .iter()
                    .any(|column| column[row] != column[row - 1])
            })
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
        renewals
            .iter()
            .zip(ends)
            .flat_map(|(&start, end)| (start..end).step_by(period))
            .collect()
    } else {
        // Choosing rows by one side alone cannot make the two dependent. A side with few states
        // would then only alternate, and states that switch together are dependence anyway.
        let slower = usize::from(changes[1].len() < changes[0].len());
        let both_repeat = 20 * changes[1 - slower].len() < 19 * sample.len();
        let has_levels = Levels::new(&sample.ascending(sides[slower].start)).len() > 4;
        if both_repeat && has_levels {
            changes[slower].clone()
        } else {
            Vec::new()
        }
    };
    if rows.len() >= LEAST_ROWS {
        Cow::Owned(sample.select(&rows))
    } else {
        Cow::Borrowed(sample)
    }
}

/// The commonest gap between changes, if nearly all the gaps are multiples of it, and otherwise 1.
fn hold_period(changes: &[usize]) -> usize {
    let mut gaps: Vec<usize> = changes.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable();
    let period = gaps
        .chunk_by(|a, b| a == b)
        .max_by_key(|run| run.len())
        .map_or(1, |run| run[0]);
    let regular = gaps.iter().filter(|&&gap| gap % period == 0).count();
    if gaps.len() >= 8 && 10 * regular >= 8 * gaps.len() {
        period
    } else {
        1
    }
}

/// A column of order 1, with no ties, and with any glitch brought in to where it cannot wreck a
/// regression.
fn tidied(sample: &Sample, axis: usize, is_label: bool, random: Random) -> Vec<f64> {
    let (column, ascending) = (&sample.columns[axis], sample.ascending(axis));
    let values = match Levels::if_tied(&ascending) {
        Some(levels) if is_label => {
            let mut codes = levels.map(column, |code| code as f64);
            crate::prepare::jitter::jitter(&mut codes, |_| 1.0, &sample.numbers, random);
            codes
        }
        Some(levels) => levels.spread(column, None, &sample.numbers, random),
        None => column.to_vec(),
    };
    let ascending = sorted(&values);
    let (low, high) = (
        ascending[values.len().div_ceil(100)],
        ascending[values.len() - 1 - values.len().div_ceil(100)],
    );
    MarginalMap::affine(low / 2.0 + high / 2.0, high / 2.0 - low / 2.0)
        .apply(&values)
        .iter()
        .map(|value| value.clamp(-2.0, 2.0))
        .collect()
}

fn scores(values: &[f64]) -> Vec<f64> {
    MarginalMap::normal_scores(&sorted(values))
        .apply(values)
        .into_owned()
}

/// What the features and the series' own past leave of it, from row `lags` on.
fn innovation(series: &[f64], features: &[Vec<f64>], lags: usize) -> Vec<f64> {
    let columns = [&views(features)[..], &[series]].concat();
    let mut weights = regression(&columns);
    // Slow errors pass for effects of the features, so the regression is repeated on filtered
    // columns, as in Cochrane and Orcutt's method.
    for _ in 0..if features.is_empty() { 0 } else { 3 } {
        let filter = Filter::fit(&mix(&columns, &weights)[0], lags);
        weights = regression(&views(
            &columns
                .iter()
                .map(|column| filter.apply(column))
                .collect::<Vec<_>>(),
        ));
    }
    let errors = mix(&columns, &weights).swap_remove(0);
    Filter::fit(&errors, lags).apply(&errors)
}

/// The weights that turn the columns into the residual of the last on the others.
fn regression(columns: &[&[f64]]) -> Vec<f64> {
    Whitening::new(&covariance(columns)).matrix(columns.len() - 1)
}

/// A regression on time and on as many lags as Schwarz's criterion allows.
struct Filter {
    lags: usize,
    time: Vec<f64>,
    weights: Vec<f64>,
}

impl Filter {
    fn fit(series: &[f64], lags: usize) -> Self {
        let rows = series.len() - lags;
        let mut filter = Self {
            lags,
            time: (0..rows).map(|row| row as f64 / rows as f64).collect(),
            weights: Vec::new(),
        };
        let (variances, penalty) = (
            Whitening::new(&covariance(&filter.columns(series, lags + 1))).unexplained(),
            (rows as f64).ln() / rows as f64,
        );
        let criterion = |used: &usize| variances[*used].ln() + penalty * *used as f64;
        let used = (0..variances.len())
            .min_by(|a, b| criterion(a).total_cmp(&criterion(b)))
            .unwrap_or(0);
        filter.weights = regression(&filter.columns(series, used));
        filter
    }

    fn apply(&self, series: &[f64]) -> Vec<f64> {
        mix(&self.columns(series, self.weights.len() - 1), &self.weights).swap_remove(0)
    }

    /// The first `used` of time, lag 1, lag 2 and so on, and then the present.
    fn columns<'a>(&'a self, series: &'a [f64], used: usize) -> Vec<&'a [f64]> {
        let lagged = |lag: usize| &series[self.lags - lag..][..self.time.len()];
        [&self.time[..]]
            .into_iter()
            .chain((1..=self.lags).map(lagged))
            .take(used)
            .chain([lagged(0)])
            .collect()
    }
}
