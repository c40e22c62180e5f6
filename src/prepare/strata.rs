//! The columns whose levels must be matched exactly, because nearby levels are not alike.
//!
//! Those are labels, columns of few levels, and numbers at which another column jumps about, as it
//! does between the codes of sites. Neighbors are then sought within each stratum.

use super::distinct::DistinctRows;
use super::regression::group_means;
use super::{Leveled, Levels, MarginalMap, probes};
use crate::numeric::lanes::dot;
use crate::plan::tuning::{FEW_LEVELS, LEAST_STRATUM_ROWS, ROUGHNESS, SIGNIFICANT, STRATUM_ROWS};
use crate::sample::{Sample, Sides};

/// The distance between two strata, which is far more than any within one.
pub(crate) const STRATUM_GAP: f64 = 1024.0;

/// A coordinate for each row that keeps these sets of rows apart.
pub(crate) fn apart(strata: &DistinctRows) -> Vec<f64> {
    strata
        .sets
        .iter()
        .map(|&set| STRATUM_GAP * f64::from(set))
        .collect()
}

/// Whether each column is a stratum, to judge by the `thinned` rows. Conditions come first, and
/// then the coarsest columns, for as long as enough rows share each combination.
pub(crate) fn choose(leveled: &Leveled, thinned: &Sample, sides: &Sides) -> Vec<bool> {
    let mut candidates: Vec<(usize, &Levels)> = (0..leveled.sample.width())
        .filter_map(|axis| Some((axis, leveled.levels(axis)?)))
        .collect();
    let is_condition = |axis: usize| sides.given_range().contains(&axis);
    candidates
        .sort_by_key(|&(axis, levels)| (!is_condition(axis), !leveled.labels[axis], levels.len()));

    let mut chosen = Vec::new();
    for (axis, levels) in candidates {
        let least_rows = if leveled.labels[axis] {
            LEAST_STRATUM_ROWS
        } else if levels.len() <= FEW_LEVELS {
            STRATUM_ROWS
        } else if is_rough(leveled, thinned, axis, sides) {
            LEAST_STRATUM_ROWS
        } else {
            continue;
        };

        chosen.push(axis);
        let combinations = match chosen.len() {
            // Labels in a false order would serve no better, however few rows each has.
            1 if leveled.labels[axis] => 0,
            1 => levels.len(),
            _ => DistinctRows::new(&thinned.row_keys(&chosen)).counts.len(),
        };
        if combinations * least_rows > thinned.len() {
            chosen.pop();
        }
    }
    (0..thinned.width())
        .map(|axis| chosen.contains(&axis))
        .collect()
}

/// Whether the mean or the spread of a column on another side jumps from level to level.
fn is_rough(leveled: &Leveled, thinned: &Sample, axis: usize, sides: &Sides) -> bool {
    let Some(levels) = leveled.levels(axis) else {
        return false;
    };
    if levels.len() * LEAST_STRATUM_ROWS > thinned.len() {
        return false;
    }
    let rows = probes::rows(thinned.len(), (STRATUM_ROWS * levels.len()).max(1 << 12));
    let pick =
        |axis: usize| -> Vec<f64> { rows.iter().map(|&row| thinned.columns[axis][row]).collect() };
    let places = levels.map(&pick(axis), |level| level as u32);

    let jumps = |other: usize| {
        let values = pick(other);
        let scores = MarginalMap::rough_scores(&values).apply(&values);
        let sizes: Vec<f64> = scores.iter().map(|score| score.abs()).collect();
        scatters(&scores, &places) || scatters(&sizes, &places)
    };
    let other_sides = sides
        .ranges()
        .into_iter()
        .filter(|side| !side.contains(&axis));
    other_sides.flatten().any(jumps)
}

/// Whether the means at successive levels scatter about their trend by more than chance allows.
fn scatters(values: &[f64], places: &[u32]) -> bool {
    let mut levels = group_means(values, places);
    levels.retain(|level| level.rows > 0.0);
    let explained: f64 = levels
        .iter()
        .map(|level| level.rows * level.mean.powi(2))
        .sum();
    let within = (dot(values, values) - explained) / (values.len() - levels.len()).max(1) as f64;

    // A second difference cancels any trend. By chance its variance is within × Σ weight² / rows.
    let mut squares = 0.0;
    let mut weights = 0.0;
    for around in levels.windows(3) {
        let bend = around[0].mean - 2.0 * around[1].mean + around[2].mean;
        let weight = 1.0 / (1.0 / around[0].rows + 4.0 / around[1].rows + 1.0 / around[2].rows);
        squares += weight * bend * bend;
        weights += weight;
    }

    let bends = levels.len().saturating_sub(2) as f64;
    // Overlapping second differences have twice the variance that separate ones would.
    let chance = bends + SIGNIFICANT * 2.0 * bends.sqrt();
    // Means that scatter with variance v add 6 v to a squared bend.
    squares > within.max(0.0) * (chance + 6.0 * ROUGHNESS * weights)
}
