//! The test of a named estimator: its value on the residuals, against that with one side moved.

use std::collections::BTreeMap;
use std::ops::Range;

use super::prewhiten::Order;
use super::residuals::Residualized;
use super::tuning::{DECISIVE, EXCHANGED_TRIALS, ROWS_PER_MEAN};
use crate::numeric::random::Random;
use crate::numeric::shuffle::Shuffler;
use crate::plan::Problem;
use crate::prepare::Profiled;
use crate::runtime::parallel;
use crate::sample::Sample;
use crate::stats::ranks::{normal_scores, places, shares};

/// How many resamples to draw.
#[derive(Clone, Copy)]
pub(super) struct Resamples {
    pub most: usize,
    /// Whether to stop once the outcome is clearly no discovery.
    pub may_stop_early: bool,
}

/// A way to move one side's rows that changes nothing if the sides are independent.
enum Null {
    /// Independent rows are shuffled within each stratum of the conditions.
    Shuffle(Vec<Vec<usize>>),
    /// A series is shifted round within each stratum and group.
    Shift(Vec<Vec<usize>>),
    /// Whole trials change places with others of their length.
    Exchange(Vec<Vec<Range<usize>>>),
}

/// The p-value, and the resamples that it rests on.
pub(super) fn test(
    problem: &Problem,
    profiled: &Profiled,
    groups: &[u32],
    residuals: &Residualized,
    resamples: Resamples,
) -> (f64, usize) {
    let rows = residuals.rows();
    let null = Null::new(residuals, profiled, problem.sides.given_range(), groups);
    let scores = (0..problem.width()).map(|axis| scores(problem, profiled, residuals, axis).into());
    let scores = Sample::new(scores.collect(), (0..rows.len() as u64).collect());
    let sorted = parallel::map(0..scores.width(), |axis| scores.sorted(axis));

    let statistic = |resample: usize| {
        let mut moved = scores.slice(0..scores.len());
        moved.presorted = sorted.iter().map(|sorted| Some(&**sorted)).collect();
        if resample > 0 {
            let order = null.order(rows.len(), problem.random().branch(resample as u64));
            for column in &mut moved.columns[..problem.sides.widths[0]] {
                *column = order.iter().map(|&row| column[row]).collect();
            }
        }
        problem.fit(&moved).value
    };

    let mut values: Vec<f64> = Vec::new();
    loop {
        let mut count = resamples.most + 1;
        if resamples.may_stop_early {
            count = count.min((3 * values.len()).max(2 * DECISIVE));
        }
        values.extend(parallel::map_steps(values.len()..count, statistic));

        let less_extreme = values.iter().filter(|&&value| value < values[0]).count();
        let as_extreme = count - less_extreme;
        if as_extreme >= DECISIVE || count > resamples.most {
            return (as_extreme as f64 / count as f64, count - 1);
        }
    }
}

/// The normal scores of a condition, of labels or of a side's residual, with ties broken at random.
fn scores(
    problem: &Problem,
    profiled: &Profiled,
    residuals: &Residualized,
    axis: usize,
) -> Vec<f64> {
    let side = problem
        .sides
        .ranges()
        .iter()
        .position(|axes| axes.contains(&axis));
    let places: Vec<u32> = match side.filter(|_| !profiled.labels[axis]) {
        Some(side) => {
            let residual = residuals.of(side, axis - side * problem.sides.widths[0]);
            let residual = residual.unwrap_or_else(|| vec![0.0; residuals.rows().len()]);
            places(&residual).0
        }
        None => {
            let places = profiled.places(axis);
            residuals.rows().iter().map(|&row| places[row]).collect()
        }
    };

    let random = problem.random().branch(0).branch(axis as u64);
    let untie = |(row, place): (u64, u32)| f64::from(place) + random.uniform(row);
    normal_scores(&shares(&Vec::from_iter((0..).zip(places).map(untie))))
}

impl Null {
    fn new(
        residuals: &Residualized,
        profiled: &Profiled,
        given: Range<usize>,
        groups: &[u32],
    ) -> Self {
        // The coarsest conditions divide the rows, for as long as the strata keep enough.
        let rows = residuals.rows();
        let mut discrete = Vec::from_iter(given);
        discrete.sort_by_key(|&axis| profiled.level_count(axis));
        let has_room = |count: &usize| {
            profiled
                .sample
                .distinct_rows(&discrete[..*count])
                .counts
                .len()
                * ROWS_PER_MEAN
                <= rows.len()
        };
        let count = (1..=discrete.len()).take_while(has_room).count();
        let strata = profiled.sample.distinct_rows(&discrete[..count]).sets;

        if residuals.order() == Order::Independent {
            return Self::Shuffle(gather(rows.iter().map(|&row| strata[row]).zip(0..)));
        }

        let mut trials = Vec::new();
        let mut start = 0;
        for trial in rows.chunk_by(|&a, &b| groups[a] == groups[b]) {
            trials.push((trial.len(), start..start + trial.len()));
            start += trial.len();
        }
        let by_length = gather(trials.into_iter());
        let exchanged = by_length
            .iter()
            .filter(|trials| trials.len() >= EXCHANGED_TRIALS);
        let exchanged_rows: usize = exchanged.flatten().map(Range::len).sum();
        if count == 0 && 2 * exchanged_rows > rows.len() {
            return Self::Exchange(by_length);
        }
        Self::Shift(gather(
            rows.iter().map(|&row| (groups[row], strata[row])).zip(0..),
        ))
    }

    /// For each of the `rows`, the row that takes its place.
    fn order(&self, rows: usize, random: Random) -> Vec<usize> {
        let mut order = vec![0; rows];
        let mut shuffler = Shuffler::new(random);
        let mut assign = |places: &[usize], moved: &[usize]| {
            for (&place, &row) in places.iter().zip(moved) {
                order[place] = row;
            }
        };

        match self {
            Self::Shuffle(cells) => return shuffler.within(cells, rows),
            Self::Shift(cells) => {
                for cell in cells {
                    let (early, late) = cell.split_at(shuffler.below(cell.len()));
                    assign(cell, &[late, early].concat());
                }
            }
            Self::Exchange(by_length) => {
                for trials in by_length {
                    let rows =
                        |trials: Vec<Range<usize>>| Vec::from_iter(trials.into_iter().flatten());
                    assign(&rows(trials.clone()), &rows(shuffler.shuffled(trials)));
                }
            }
        }
        order
    }
}

/// The items of each key.
fn gather<K: Ord, T>(keyed: impl Iterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut gathered: BTreeMap<K, Vec<T>> = BTreeMap::new();
    for (key, item) in keyed {
        gathered.entry(key).or_default().push(item);
    }
    gathered.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_null_moves_rows_only_where_they_belong() {
        let cells = vec![vec![0, 2, 4, 6], vec![1, 3, 5, 7]];
        let trials = vec![vec![0..2, 2..4, 4..6, 6..8]];
        for null in [
            Null::Shuffle(cells.clone()),
            Null::Shift(cells),
            Null::Exchange(trials),
        ] {
            let orders = (0..20).map(|seed| null.order(8, Random::new(seed)));
            assert!(orders.clone().any(|order| !order.is_sorted()));
            for mut order in orders {
                assert!((0..8).all(|row| order[row] % 2 == row % 2));
                order.sort_unstable();
                assert_eq!(order, Vec::from_iter(0..8));
            }
        }
    }
}
