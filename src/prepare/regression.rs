//! Least squares on the conditions: their strata, and curves in the rest.

use super::distinct::DistinctRows;
use super::gaussian::{covariance, residuals};
use super::{Levels, probes};
use crate::numeric::lanes::dot;
use crate::numeric::sort::sorted;
use crate::plan::tuning::FEW_LEVELS;
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// The quantiles at which the cubic spline in a condition may bend.
const KNOTS: [f64; 7] = [0.04, 0.14, 0.3, 0.5, 0.7, 0.86, 0.96];
/// The most terms besides the conditions themselves. The time grows as their square.
const MOST_TERMS: usize = 64;
/// The rows on which terms are ranked.
const RANKING_ROWS: usize = 1 << 11;
/// Centering within several groupings in turn converges to the least-squares fit of them all.
const BACKFITTING_PASSES: usize = 8;

/// The rows of one group, and their mean.
#[derive(Clone, Default)]
pub(crate) struct GroupMean {
    pub rows: f64,
    pub mean: f64,
}

/// For each group up to the last that any row is in.
pub(crate) fn group_means(values: &[f64], groups: &[u32]) -> Vec<GroupMean> {
    let count = groups.iter().max().map_or(0, |&last| last as usize + 1);
    let mut means = vec![GroupMean::default(); count];
    for (value, &group) in values.iter().zip(groups) {
        means[group as usize].rows += 1.0;
        means[group as usize].mean += value;
    }

    for group in &mut means {
        group.mean /= group.rows.max(1.0);
    }
    means
}

/// Subtracts from each value the mean of its group.
pub(crate) fn center_within(values: &mut [f64], groups: &[u32]) {
    let means = group_means(values, groups);
    for (value, &group) in values.iter_mut().zip(groups) {
        *value -= means[group as usize].mean;
    }
}

/// Subtracts the sum of a mean for each grouping. The rows end up exactly centered in the last.
pub(crate) fn center_within_all(values: &mut [f64], groupings: &[DistinctRows]) {
    let passes = if groupings.len() > 1 {
        BACKFITTING_PASSES
    } else {
        1
    };
    for groups in std::iter::repeat_n(groupings, passes).flatten() {
        center_within(values, &groups.sets);
    }
}

/// A function of the conditions, which are known by their places.
#[derive(Clone, Copy)]
enum Regressor {
    Product(usize, usize),
    Cube(usize),
    Bend { condition: usize, knot: f64 },
    Indicator { condition: usize, level: f64 },
}

impl Regressor {
    fn values(self, conditions: &[&[f64]]) -> Vec<f64> {
        fn map(values: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
            values.iter().map(|&value| function(value)).collect()
        }

        match self {
            Self::Product(first, second) => {
                let pairs = conditions[first].iter().zip(conditions[second]);
                pairs.map(|(a, b)| a * b).collect()
            }
            Self::Cube(condition) => map(conditions[condition], |value| value.powi(3)),
            Self::Bend { condition, knot } => {
                map(conditions[condition], |value| (value - knot).abs().powi(3))
            }
            Self::Indicator { condition, level } => {
                map(conditions[condition], |value| f64::from(value == level))
            }
        }
    }
}

/// Each condition, and then the powers, products and splines that best explain the `targets`: at
/// most `most` in all, but every condition. All the columns must be of order 1.
pub(crate) fn features(conditions: &[&[f64]], targets: &[&[f64]], most: usize) -> Vec<Vec<f64>> {
    let mut terms: Vec<Regressor> = Vec::new();
    for (condition, values) in conditions.iter().enumerate() {
        terms.extend(curves(condition, values));
        terms.extend((0..condition).map(|other| Regressor::Product(condition, other)));
    }

    let room = most.saturating_sub(conditions.len()).min(MOST_TERMS);
    if terms.len() > room {
        terms = best_first(terms, conditions, targets);
        terms.truncate(room);
    }
    let linear = conditions.iter().map(|condition| condition.to_vec());
    linear
        .chain(terms.iter().map(|term| term.values(conditions)))
        .collect()
}

/// A cubic spline in one condition, or a mean for each of its levels if they are few.
fn curves(condition: usize, values: &[f64]) -> Vec<Regressor> {
    let ascending = sorted(&probes::values(values, 1 << 10));
    if let Some(levels) = Levels::if_tied(&ascending).filter(|levels| levels.len() <= FEW_LEVELS) {
        let indicator = |&level: &f64| Regressor::Indicator { condition, level };
        return levels.values().iter().skip(2).map(indicator).collect();
    }

    let knots = KNOTS.map(|share| ascending[(share * ascending.len() as f64) as usize]);
    let powers = [
        Regressor::Product(condition, condition),
        Regressor::Cube(condition),
    ];
    let bends = knots.map(|knot| Regressor::Bend { condition, knot });
    powers.into_iter().chain(bends).collect()
}

/// The terms in order of their correlation with what a linear fit leaves of the targets.
fn best_first(terms: Vec<Regressor>, conditions: &[&[f64]], targets: &[&[f64]]) -> Vec<Regressor> {
    let pick = |column: &&[f64]| probes::values(column, RANKING_ROWS).into();
    let probed = Sample::numbered(conditions.iter().chain(targets).map(pick).collect());
    let axes: Vec<usize> = (0..probed.width()).collect();
    let (known, unknown) = axes.split_at(conditions.len());
    let unexplained = residuals(&probed, &covariance(&probed.views()), known, unknown);

    let conditions = &views(&probed.columns)[..known.len()];
    let mut scored = parallel::map(terms, |term| {
        let values = super::gaussian::centered(&term.values(conditions));
        let explained: f64 = unexplained
            .iter()
            .map(|target| dot(&values, target).powi(2))
            .sum();
        (
            explained / dot(&values, &values).max(f64::MIN_POSITIVE),
            term,
        )
    });
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, term)| term).collect()
}
