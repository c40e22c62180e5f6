//! The columns whose levels must be matched exactly, because nearby levels are not alike.
//!
//! Those are labels, columns of few levels, and numbers at which another column jumps about, as it
//! does between the codes of sites. Neighbors are then sought within each stratum.

use super::Profiled;
use super::tuning::{FEW_LEVELS, LEAST_STRATUM_ROWS, ROUGHNESS, STRATUM_ROWS};
use crate::numeric::lanes::dot;
use crate::runtime::is_on;
use crate::sample::{Sample, Sides};
use crate::stats::groups::{GroupMean, group_means};
use crate::stats::{DistinctRows, Levels, MarginalMap, SIGNIFICANT, rounding, subsample};

/// The distance between two strata, which is far more than any within one.
pub(crate) const STRATUM_GAP: f64 = 1024.0;

/// A coordinate for each row that keeps these sets of rows apart.
pub(crate) fn apart(strata: &DistinctRows) -> Vec<f64> {
    // In order of first sight, the strata next to a row's own would be those of the same sample.
    let mut places = vec![0.0; strata.counts.len()];
    for (place, set) in strata.shuffled().into_iter().enumerate() {
        places[set] = STRATUM_GAP * place as f64;
    }
    strata
        .sets
        .iter()
        .map(|&set| places[set as usize])
        .collect()
}

/// Which columns are strata.
#[derive(Clone)]
pub(crate) struct Strata {
    /// Whether each column is matched exactly.
    pub is_exact: Vec<bool>,
    /// The conditions in no order that would leave too few rows in a stratum. Only the mean at each
    /// of their levels is taken away.
    pub additive: Vec<usize>,
}

impl Strata {
    /// Whether a column is used as a number.
    pub fn is_smooth(&self, axis: usize) -> bool {
        !self.is_exact[axis] && !self.additive.contains(&axis)
    }

    /// The sets of rows within which the conditions' means are taken away. The joint strata come
    /// last, so that backfitting leaves the rows exactly centered within them.
    pub fn groupings(&self, sample: &Sample, sides: &Sides) -> Vec<DistinctRows> {
        let joint = Vec::from_iter(sides.given_range().filter(|&axis| self.is_exact[axis]));
        let sets = self.additive.chunks(1).chain([&joint[..]]);
        sets.filter(|axes| !axes.is_empty())
            .map(|axes| sample.distinct_rows(axes))
            .collect()
    }
}

/// The strata, to judge by the `thinned` rows. Conditions come first, and then the coarsest
/// columns, for as long as enough rows share each combination.
pub(crate) fn choose(profiled: &Profiled, thinned: &Sample, sides: &Sides) -> Strata {
    let mut candidates: Vec<(usize, &Levels)> = (0..profiled.sample.width())
        .filter_map(|axis| Some((axis, profiled.levels(axis)?)))
        .collect();
    let is_condition = |axis: usize| sides.given_range().contains(&axis);
    candidates
        .sort_by_key(|&(axis, levels)| (!is_condition(axis), !profiled.labels[axis], levels.len()));

    let mut exact = Vec::new();
    let mut additive = Vec::new();
    for (axis, levels) in candidates {
        let is_few = !profiled.labels[axis] && levels.len() <= FEW_LEVELS;
        if !(profiled.labels[axis]
            || is_few
            || (is_on("rough levels") && is_rough(profiled, thinned, axis, levels, sides)))
        {
            continue;
        }

        exact.push(axis);
        let has_room =
            |rows: usize| thinned.distinct_rows(&exact).counts.len() * rows <= thinned.len();
        // Levels in a false order would serve no better, however few rows each has.
        let fits = if is_few {
            has_room(STRATUM_ROWS)
        } else {
            exact.len() == 1 || has_room(LEAST_STRATUM_ROWS)
        };
        if !fits {
            exact.pop();
            additive.extend((is_condition(axis) && !is_few).then_some(axis));
        }
    }

    Strata {
        is_exact: (0..thinned.width())
            .map(|axis| exact.contains(&axis))
            .collect(),
        additive,
    }
}

/// Whether the mean or the spread of a column on another side jumps from level to level.
fn is_rough(
    profiled: &Profiled,
    thinned: &Sample,
    axis: usize,
    levels: &Levels,
    sides: &Sides,
) -> bool {
    let column = &thinned.columns[axis];
    let mut rows = subsample::rows(thinned.len(), (STRATUM_ROWS * levels.len()).max(1 << 12));
    if !sides.given_range().contains(&axis) && !profiled.is_sorted_by(axis) {
        // A slow column jumps from one held reading to the next, so a run counts once.
        rows.retain(|&row| row == 0 || column[row] != column[row - 1]);
    }
    // Continuous values beside an atom would each be alone in a stratum.
    let singletons = levels.counts().iter().filter(|&&count| count == 1).count();
    let is_continuous = 2 * singletons > levels.len() && !rounding::are_whole(levels.values());
    if is_continuous || 2 * levels.len() > rows.len() {
        return false;
    }
    let pick =
        |axis: usize| -> Vec<f64> { rows.iter().map(|&row| thinned.columns[axis][row]).collect() };
    let places = levels.map(&pick(axis), |level| level as u32);

    let jumps = |other: usize| {
        let values = pick(other);
        // Bounded, since a long tail varies more than the rest and would pass for jumps.
        let scores = MarginalMap::rough_scores(&values).apply(&values);
        let scores: Vec<f64> = scores
            .iter()
            .map(|score| score / (1.0 + 0.5 * score.abs()))
            .collect();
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

    // Rare levels between the common ones would hide how those differ.
    let common: Vec<GroupMean> = levels
        .iter()
        .filter(|level| level.rows >= STRATUM_ROWS as f64)
        .cloned()
        .collect();
    bend(&levels, within) || bend(&common, within)
}

/// The same for some levels, given the variance `within` them.
fn bend(levels: &[GroupMean], within: f64) -> bool {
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
