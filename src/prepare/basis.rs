//! Functions of one column, from coarse to fine, for least squares to combine.

use std::cmp::Reverse;
use std::f64::consts::PI;

use super::least_squares::{ColumnList, Span, scale};
use super::{Levels, MarginalMap};
use crate::numeric::lanes::{dot, extent};
use crate::numeric::sort::sorted;
use crate::numeric::special::normal_quantile;

/// A value is drawn in to this many times the range of the middle 98% of the levels, beyond that
/// range. One glitch would otherwise be all that a regression sees.
const GLITCH_RANGES: f64 = 4.0;
/// Fewer levels than this cannot show which of them is a glitch.
const GLITCH_LEVELS: usize = 16;
/// The result of a regression is rounded to this share of its size, so that ties stay ties.
const ROUNDING: f64 = 1e-8;

/// A complete column, as its levels and each row's place among them.
pub(crate) struct Ranked {
    levels: Levels,
    places: Vec<u32>,
    is_label: bool,
}

impl Ranked {
    pub fn new(values: &[f64], is_label: bool) -> Self {
        let levels = Levels::new(&sorted(values));
        Self {
            places: levels.map(values, |level| level as u32),
            levels,
            is_label,
        }
    }

    /// The same for a fit or a residual.
    pub fn computed(values: &[f64]) -> Self {
        let size = (dot(values, values) / values.len() as f64).sqrt();
        let step = (ROUNDING * size).max(f64::MIN_POSITIVE);
        let rounded: Vec<f64> = values.iter().map(|value| (value / step).round()).collect();
        Self::new(&rounded, false)
    }

    pub fn is_label(&self) -> bool {
        self.is_label
    }

    /// The number of levels.
    pub fn levels(&self) -> usize {
        self.levels.len()
    }

    /// Each row's level.
    pub fn places(&self) -> &[u32] {
        &self.places
    }

    fn by_row(&self, by_level: &[f64]) -> Vec<f64> {
        let value = |&place: &u32| by_level[place as usize];
        self.places.iter().map(value).collect()
    }

    /// Each row's rank, from 0 to 1. Ties share the middle of theirs.
    pub fn shares(&self) -> Vec<f64> {
        let mut below = 0.0;
        let middle = |&count: &u32| {
            below += f64::from(count);
            (below - f64::from(count) / 2.0) / self.places.len() as f64
        };
        self.by_row(&self.levels.counts().iter().map(middle).collect::<Vec<_>>())
    }

    /// The normal quantile of each row's rank.
    pub fn scores(&self) -> Vec<f64> {
        self.shares().into_iter().map(normal_quantile).collect()
    }

    /// The values in standard deviations from their mean, with any glitch drawn in.
    pub fn line(&self) -> Vec<f64> {
        let mut levels = self.levels.values().to_vec();
        if levels.len() == 1 {
            return vec![0.0; self.places.len()];
        }

        if levels.len() >= GLITCH_LEVELS {
            let outer = levels.len().div_ceil(100);
            let low = levels[outer];
            let high = levels[levels.len() - 1 - outer];
            let reach = GLITCH_RANGES * (high - low);
            for level in &mut levels {
                *level = level.clamp(low - reach, high + reach);
            }
        }
        let values = self.by_row(&levels);
        MarginalMap::standard(&values).apply(&values).into_owned()
    }

    /// An indicator for each of up to `most` levels, commonest first. The last level needs none.
    pub fn indicators(&self, most: usize) -> ColumnList {
        // Levels of one size are in order of first sight, since the codes of labels mean nothing.
        let mut firsts = vec![0; self.levels()];
        for (row, &place) in self.places.iter().enumerate().rev() {
            firsts[place as usize] = row;
        }
        let mut order: Vec<usize> = (0..self.levels()).collect();
        order.sort_by_key(|&level| (Reverse(self.levels.counts()[level]), firsts[level]));
        order.truncate(most.min(self.levels() - 1));

        let indicator = |level: usize| {
            let is_at = |&place: &u32| f64::from(place as usize == level);
            self.places.iter().map(is_at).collect()
        };
        order.into_iter().map(indicator).collect()
    }

    /// Up to `count` uncorrelated functions of mean 0 and variance 1. For labels they span
    /// indicators. For numbers v they span v, v², cos 3πu, cos 4πu and so on, in that order.
    ///
    /// u is the mean of a value's rank and of its position in the range, so that the functions are
    /// fine both where rows are dense and in the tails.
    pub fn functions(&self, count: usize) -> ColumnList {
        let count = count.min(self.levels() - 1);
        let raw = if self.is_label {
            self.indicators(count)
        } else {
            self.curves(count)
        };

        let rows = self.places.len();
        let mut functions = Span::new(rows).novel(raw);
        for function in &mut functions {
            scale(function, (rows as f64).sqrt());
        }
        functions
    }

    fn curves(&self, count: usize) -> ColumnList {
        let line = self.line();
        let square = line.iter().map(|value| value * value).collect();
        let mut waves = ColumnList::new();
        if count > 2 {
            let (low, high) = extent(&line);
            let blend = |(share, value): (f64, &f64)| share.midpoint((value - low) / (high - low));
            let positions: Vec<f64> = self.shares().into_iter().zip(&line).map(blend).collect();
            waves = cosines(&positions, count).split_off(2);
        }
        [line, square]
            .into_iter()
            .chain(waves)
            .take(count)
            .collect()
    }
}

/// cos πu, cos 2πu and so on, `count` in all, for positions u from 0 to 1.
pub(crate) fn cosines(positions: &[f64], count: usize) -> ColumnList {
    let first = positions.iter().map(|position| (PI * position).cos());
    let mut waves = vec![vec![1.0; positions.len()], first.collect()];
    for order in 2..=count {
        // cos kθ = 2 cos θ cos (k - 1)θ - cos (k - 2)θ
        let terms = waves[1]
            .iter()
            .zip(&waves[order - 1])
            .zip(&waves[order - 2]);
        let next = terms.map(|((first, last), before)| 2.0 * first * last - before);
        waves.push(next.collect());
    }
    waves.into_iter().skip(1).take(count).collect()
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::super::least_squares::cross;
    use super::*;

    #[test]
    fn functions_are_uncorrelated_and_as_many_as_the_levels_allow() {
        for (levels, is_label, expected) in [(500, false, 8), (4, false, 3), (5, true, 4)] {
            let values: Vec<f64> = (0..500)
                .map(|row| f64::from(row % levels).powi(2))
                .collect();
            let functions = Ranked::new(&values, is_label).functions(8);
            let identity = DMatrix::identity(expected, expected);
            assert!((cross(&functions, &functions) / 500.0 - identity).amax() < 1e-9);
        }
        assert!(Ranked::new(&[3.0; 20], false).functions(8).is_empty());
    }

    #[test]
    fn the_recurrence_gives_cosines() {
        for (order, wave) in (1..).zip(cosines(&[0.37], 32)) {
            assert!((wave[0] - (f64::from(order) * PI * 0.37).cos()).abs() < 1e-12);
        }
    }

    #[test]
    fn a_glitch_does_not_flatten_the_line() {
        let values: Vec<f64> = (0..1000).map(f64::from).chain([1e300]).collect();
        let line = Ranked::new(&values, false).line();
        assert!(line[999] - line[0] > 3.0);
    }
}
