//! Every column of a dependence as numbers of order 1, for regressions in many columns.

use super::distinct::DistinctRows;
use super::jitter::jitter;
use super::strata::Strata;
use super::{Leveled, Scaled};
use crate::numeric::random::Random;
use crate::plan::tuning::{LEAST_STRATUM_ROWS, MOST_INDICATORS, ROWS_PER_FEATURE};
use crate::sample::{Sample, Sides};

pub(crate) struct Inputs {
    pub sample: Sample<'static>,
    pub sides: Vec<InputPart>,
    pub given: InputPart,
}

/// The columns of [`Inputs`] that belong to one side, or to the conditions.
pub(crate) struct InputPart {
    /// One for each column that is not a stratum, and then indicators of levels in no order.
    pub numbers: Vec<usize>,
    /// How many of those are not indicators.
    pub smooth: usize,
    /// The strata, as they were given.
    pub strata: Vec<usize>,
    /// The conditions of which only the mean at each level is taken away.
    pub additive: Vec<usize>,
}

impl Inputs {
    /// Just the numbers, for columns that are all of one side.
    pub fn numbers(leveled: &Leveled, rows: usize, random: Random) -> Sample<'static> {
        let width = leveled.sample.width();
        let sides = Sides {
            widths: vec![width],
            given: 0,
        };
        let strata = Strata {
            is_exact: vec![false; width],
            additive: Vec::new(),
        };
        Self::new(leveled, &sides, &strata, rows, random).sample
    }

    /// For subsamples of so many `rows`.
    pub fn new(
        leveled: &Leveled,
        sides: &Sides,
        strata: &Strata,
        rows: usize,
        random: Random,
    ) -> Self {
        // Jitter is only noise to a regression. But a side whose residuals are taken needs it, or
        // the rows of an atom would trace the curve that was taken away.
        let mut scaled = Scaled::tied(leveled, random);
        if sides.given > 0 {
            let untied = Scaled::untied(leveled, sides, random).columns;
            for (column, untied) in scaled
                .iter_mut()
                .zip(untied)
                .take(sides.given_range().start)
            {
                *column = untied.into_owned();
            }
        }

        let mut columns = Vec::new();
        let mut part = |axes: std::ops::Range<usize>| {
            let mut push = |column: Vec<f64>| {
                columns.push(column.into());
                columns.len() - 1
            };
            let (additive, axes): (Vec<usize>, Vec<usize>) =
                axes.partition(|axis| strata.additive.contains(axis));
            let (exact, smooth): (Vec<usize>, Vec<usize>) =
                axes.iter().partition(|&&axis| strata.is_exact[axis]);
            let take = |&axis: &usize| push(std::mem::take(&mut scaled[axis]));
            let mut numbers: Vec<usize> = smooth.iter().map(take).collect();

            let is_unordered = |&axis: &usize| strata.is_exact[axis] || leveled.labels[axis];
            let unordered = Vec::from_iter(axes.into_iter().filter(is_unordered));
            let most = MOST_INDICATORS.min(rows / ROWS_PER_FEATURE) / unordered.len().max(1);
            for axis in unordered {
                let is_residual = sides.given > 0 && !sides.given_range().contains(&axis);
                let noise = is_residual.then(|| random.branch(u64::MAX - axis as u64));
                numbers
                    .extend(indicators(&leveled.sample, axis, most.max(1), noise).map(&mut push));
            }
            let mut original = |&axis: &usize| push(leveled.sample.columns[axis].to_vec());
            InputPart {
                strata: exact.iter().map(&mut original).collect(),
                additive: additive.iter().map(&mut original).collect(),
                smooth: smooth.len(),
                numbers,
            }
        };

        Self {
            sides: sides.ranges().into_iter().map(&mut part).collect(),
            given: part(sides.given_range()),
            sample: Sample::new(columns, leveled.sample.numbers.to_vec().into()),
        }
    }
}

/// For each of a column's commonest levels, whether a row has it, at unit variance. The last level
/// is implied by the rest. Any `noise` spreads each value over the step between the two.
fn indicators(
    sample: &Sample,
    axis: usize,
    most: usize,
    noise: Option<Random>,
) -> impl Iterator<Item = Vec<f64>> {
    let distinct = DistinctRows::new(&sample.row_keys(&[axis]));
    let mut levels = Vec::from_iter(0..distinct.counts.len());
    levels.sort_by_key(|&level| std::cmp::Reverse(distinct.counts[level]));
    levels.pop();
    levels.retain(|&level| distinct.counts[level] >= LEAST_STRATUM_ROWS);

    levels.into_iter().take(most).map(move |level| {
        let share = distinct.counts[level] as f64 / distinct.sets.len() as f64;
        let height = (share * (1.0 - share)).sqrt().recip();
        let value = |&set: &u32| height * f64::from(set as usize == level);
        let mut values = Vec::from_iter(distinct.sets.iter().map(value));
        if let Some(noise) = noise {
            jitter(
                &mut values,
                |_| height,
                &sample.numbers,
                noise.branch(level as u64),
            );
        }
        values
    })
}
