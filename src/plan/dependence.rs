//! The default for mutual information, conditional or not, and total correlation.
//!
//! 1. Profile each column, and split the rows into folds.
//! 2. If nearly every row has a duplicate, count them.
//! 3. For another Rényi order than 1, use the copula's graph.
//! 4. For two scalars with many rows, use the corrected tree.
//! 5. Otherwise use extrapolated KSG, and in more than two columns its [`wide`] rivals.

use std::cmp::Reverse;
use std::ops::Range;

use super::folding::{Folding, Needs, could_be_series};
use super::rivals::{Fitted, PerFold};
use super::tuning::{TREE_ROWS, TREE_STRATA, most_singletons, tolerated_remainder};
use super::{Plan, Problem, neighbors, wide};
use crate::estimate::Method;
use crate::methods::{Computation, CopulaGraph, Counts, DefaultTree};
use crate::numeric::random::Random;
use crate::prepare::duplicates::{Repeats, singleton_share};
use crate::prepare::{Folds, Profiled, Scores, strata};
use crate::runtime::is_on;
use crate::sample::{Sample, Sides, is_constant, rank_pattern};

/// Among this many rows a ball of eight is about as large as one of the tree's cells.
const TREE_RESOLUTION: usize = 1 << 12;

pub(super) fn suits_tree(sides: &Sides, rows: usize) -> bool {
    sides.width() == 2 && rows >= TREE_ROWS
}

pub(super) fn plan<'a>(problem: &Problem, sample: &Sample<'a>) -> Plan<'a> {
    let (axes, sides) = arrange(&problem.sides, sample);
    let labels: Vec<bool> = axes.iter().map(|&axis| problem.labels[axis]).collect();
    let alpha = problem.alpha();
    let random = problem.random();

    let mut needs = Needs::of(problem);
    let profiled = if alpha == 1.0 && suits_tree(&sides, sample.len()) {
        needs.resolution = TREE_RESOLUTION;
        Profiled::probed(sample.to_projection(&axes), &labels)
    } else {
        Profiled::new(sample.to_projection(&axes), &labels)
    };
    let mut folding = Folding::new(&profiled, &sides, Repeats::of(&profiled), needs);

    let rows = folding.folds.first(&profiled.sample);
    let strata = strata::choose(&profiled, &rows, &sides);
    let is_discrete = !labels.contains(&false) || !strata.is_exact.contains(&false);
    let is_dense =
        profiled.all_levels().is_some() && singleton_share(&rows) <= most_singletons(rows.len());
    drop(rows);

    let folds = folding.folds.clone();
    if is_dense || (is_discrete && alpha != 1.0) {
        let counts = Counts::of_dependence(profiled.sample, sides, folds, alpha);
        return Plan::new(Method::Counts, counts).folded(&folding);
    }
    if alpha != 1.0 {
        let copula = CopulaGraph {
            graph: problem.graph(),
            sample: with_all_columns(sample, profiled, &axes),
            is_corrected: true,
            folds,
            random,
        };
        return Plan::new(Method::NeighborGraph, copula).folded(&folding);
    }

    let has_many_strata =
        |axis: usize| strata.is_exact[axis] && profiled.distinct(axis).len() > TREE_STRATA;
    if suits_tree(&sides, folds.rows_each()) && !is_discrete && !(0..2).any(has_many_strata) {
        return Plan::of(by_tree(profiled, folds, random)).folded(&folding);
    }

    let make_scores = || Scores::new(&profiled, &sides, &strata, folds.rows_each(), random);
    let scores = (sides.given > 0 && !is_discrete).then(make_scores);
    let is_series = |axes: &Range<usize>| {
        axes.clone()
            .any(|axis| could_be_series(&profiled, axis, needs.order))
    };
    if let Some(scores) = &scores
        && scores.smooth.sides.widths.len() > 1
        && is_on("stride given conditions")
        && sides.ranges().iter().all(is_series)
    {
        let (coordinates, sides) = scores.arranged(&scores.sample, &scores.smooth);
        folding.review(&coordinates, &sides, needs);
    }

    let folds = &folding.folds;
    let plain = match is_discrete {
        true => Some(Fitted::of(Counts::of_dependence(
            profiled.sample.clone(),
            sides.clone(),
            folds.clone(),
            alpha,
        ))),
        false => wide::suits_neighbors(&sides, &strata, folds)
            .then(|| neighbors::by_ksg(scores.unwrap_or_else(make_scores), folds)),
    };
    let fitted = |has_rival| wide::fitted(&profiled, &sides, &strata, folds, has_rival, random);
    let winner = match plain {
        Some(plain) => {
            let is_worthwhile = wide::may_beat(plain.fit, &profiled, &sides, &strata, folds);
            plain.or(is_worthwhile.then(|| fitted(true)), folds.rows_each())
        }
        None => fitted(false),
    };
    Plan::of(winner).folded(&folding)
}

/// The tree errs low where the relation bends within a cell. So if halving the cells still gains
/// much, KSG is its rival, on a sixteenth of the rows but no fewer than it had before the tree.
fn by_tree(profiled: Profiled, folds: Folds, random: Random) -> Fitted {
    let Profiled { sample, labels, .. } = profiled;
    let tree = DefaultTree { sample, folds };
    let fit = tree.fit();

    let is_coarse = fit.is_saturated() || fit.remainder > tolerated_remainder(fit.value);
    let rows = TREE_ROWS.max(tree.folds.rows_each() / 16);
    let ksg = (is_coarse && is_on("KSG beside the tree")).then(|| {
        Fitted::of(PerFold {
            sample: tree.sample.clone(),
            folds: tree.folds.clone().with_one_of_at_least(rows),
            winner: move |rows: &Sample| {
                neighbors::of_rows(
                    rows.clone().into_owned(),
                    &labels,
                    Sides::scalars(2),
                    random,
                )
            },
        })
    });
    Fitted::new(fit, tree).or(ksg, rows)
}

/// The columns that vary, in an order that depends on their content alone. So neither swapping the
/// sides nor reordering their columns changes anything.
fn arrange(sides: &Sides, sample: &Sample) -> (Vec<usize>, Sides) {
    let content = |&axis: &usize| {
        let column = &sample.columns[axis];
        let first_bits: Vec<u64> = column
            .iter()
            .take(64)
            .map(|value| value.to_bits())
            .collect();
        (rank_pattern(column), first_bits)
    };
    let varying = |axes: Range<usize>| {
        let mut axes: Vec<usize> = axes
            .filter(|&axis| !is_constant(&sample.columns[axis]))
            .collect();
        if axes.len() > 1 {
            axes.sort_by_cached_key(content);
        }
        axes
    };

    let mut members: Vec<Vec<usize>> = sides.ranges().into_iter().map(varying).collect();
    members.retain(|axes| !axes.is_empty());
    members.sort_by_cached_key(|axes| (Reverse(axes.len()), content(&axes[0])));
    let given = varying(sides.given_range());

    let sides = Sides {
        widths: members.iter().map(Vec::len).collect(),
        given: given.len(),
    };
    ([members.concat(), given].concat(), sides)
}

/// The sample in its own order, with its columns `axes` profiled, since a stream follows it so.
fn with_all_columns<'a>(sample: &Sample<'a>, profiled: Profiled<'a>, axes: &[usize]) -> Sample<'a> {
    let mut whole = Sample::new(sample.columns.clone(), sample.numbers.clone());
    for (column, &axis) in profiled.sample.columns.into_iter().zip(axes) {
        whole.columns[axis] = column;
    }
    whole
}
