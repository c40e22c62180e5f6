//! Ranks and normal scores of computed values, such as fits and residuals.

use super::{Levels, MarginalMap};
use crate::numeric::lanes::dot;
use crate::numeric::sort::sorted;

/// The values in steps of 1e-8 of their size, so that rounding error does not break their ties.
fn rounded(values: &[f64]) -> Vec<f64> {
    let size = (dot(values, values) / values.len() as f64).sqrt();
    let step = (1e-8 * size).max(f64::MIN_POSITIVE);
    values.iter().map(|value| (value / step).round()).collect()
}

/// Each row's place among the levels, and the levels.
pub(crate) fn places(values: &[f64]) -> (Vec<u32>, Levels) {
    let rounded = rounded(values);
    let levels = Levels::new(&sorted(&rounded));
    (levels.map(&rounded, |level| level as u32), levels)
}

/// Each row's rank, from 0 to 1. Ties share the middle of theirs.
pub(crate) fn shares(values: &[f64]) -> Vec<f64> {
    let (places, levels) = places(values);
    let mut below = 0.0;
    let middle = |&count: &u32| {
        below += f64::from(count);
        (below - f64::from(count) / 2.0) / values.len() as f64
    };
    let middles = Vec::from_iter(levels.counts().iter().map(middle));
    places
        .iter()
        .map(|&place| middles[place as usize])
        .collect()
}

pub(crate) fn normal_scores(values: &[f64]) -> Vec<f64> {
    let map = MarginalMap::normal_scores(&sorted(values));
    map.apply(values).into_owned()
}

/// The normal scores of the magnitudes, whose mean shows a change of spread.
pub(crate) fn spread_scores(values: &[f64]) -> Vec<f64> {
    let mut magnitudes = rounded(values);
    magnitudes.iter_mut().for_each(|value| *value = value.abs());
    normal_scores(&magnitudes)
}
