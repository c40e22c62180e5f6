//! The default for mutual information, conditional or not, and total correlation.
//!
//! 1. Find each column's levels, and thin the rows.
//! 2. If nearly every row has a twin, count them.
//! 3. For another Rényi order than 1, use the copula's graph.
//! 4. For two scalars with many rows, use the corrected tree.
//! 5. For many columns, see [`wide`].
//! 6. Otherwise use extrapolated KSG, within any strata.

use std::cmp::Reverse;
use std::ops::Range;

use super::thin::{Needs, Thinned, could_be_series};
use super::tuning::{TREE_ROWS, TREE_STRATA, most_singletons};
use super::{Plan, Problem, wide};
use crate::estimate::Method;
use crate::methods::{CopulaGraph, Counts, DefaultTree, ExtrapolatedKsg};
use crate::prepare::distinct::singleton_share;
use crate::prepare::twins::Trust;
use crate::prepare::{Leveled, Scores, strata};
use crate::sample::{Sample, Sides, is_constant, rank_pattern};

/// Among so many rows a ball of eight is about as large as one of the tree's cells.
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
    let leveled = if alpha == 1.0 && suits_tree(&sides, sample.len()) {
        needs.resolution = TREE_RESOLUTION;
        Leveled::probed(sample.to_projection(&axes), &labels)
    } else {
        Leveled::new(sample.to_projection(&axes), &labels)
    };
    let mut thinned = Thinned::new(&leveled, &sides, Trust::of(&leveled), needs);

    let rows = thinned.thinning.first(&leveled.sample);
    let strata = strata::choose(&leveled, &rows, &sides);
    let is_discrete = !labels.contains(&false) || !strata.is_exact.contains(&false);
    let is_countable = is_discrete
        || (leveled.all_levels().is_some()
            && singleton_share(&rows) <= most_singletons(rows.len()));
    drop(rows);

    let thinning = thinned.thinning.clone();
    if is_countable {
        let counts = Counts {
            sample: leveled.sample,
            log_volume: 0.0,
            sides,
            thinning,
            alpha,
        };
        return Plan::new(Method::Counts, counts).thinned(&thinned);
    }
    if alpha != 1.0 {
        let copula = CopulaGraph {
            graph: problem.graph(),
            sample: with_all_columns(sample, leveled, &axes),
            is_corrected: true,
            thinning,
            random,
        };
        return Plan::new(Method::NeighborGraph, copula).thinned(&thinned);
    }

    let has_many_strata =
        |axis: usize| strata.is_exact[axis] && leveled.distinct(axis).len() > TREE_STRATA;
    if suits_tree(&sides, thinning.rows_each()) && !(0..2).any(has_many_strata) {
        let tree = DefaultTree {
            leveled,
            thinning,
            random,
        };
        return Plan::new(Method::Tree, tree).thinned(&thinned);
    }

    let make_scores = || Scores::new(&leveled, &sides, &strata, thinning.rows_each(), random);
    let scores = (sides.given > 0).then(make_scores);
    let is_series = |axes: &Range<usize>| {
        axes.clone()
            .any(|axis| could_be_series(&leveled, axis, needs.order))
    };
    if let Some(scores) = &scores
        && scores.smooth.sides.widths.len() > 1
        && sides.ranges().iter().all(is_series)
    {
        let (coordinates, sides) = scores.arranged(&scores.sample, &scores.smooth);
        thinned.review(&coordinates, &sides, needs);
    }
    let ksg = || ExtrapolatedKsg {
        thinning: thinned.thinning.clone(),
        scores: scores.unwrap_or_else(make_scores),
    };
    if wide::suits(&sides, &strata, thinned.thinning.rows_each()) {
        let thinning = &thinned.thinning;
        return wide::plan(&leveled, &sides, &strata, thinning, random, ksg).thinned(&thinned);
    }
    Plan::new(Method::Ksg, ksg()).thinned(&thinned)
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

/// The sample in its own order, with its columns `axes` leveled, since a stream follows it so.
fn with_all_columns<'a>(sample: &Sample<'a>, leveled: Leveled<'a>, axes: &[usize]) -> Sample<'a> {
    let mut whole = Sample::new(sample.columns.clone(), sample.numbers.clone());
    for (column, &axis) in leveled.sample.columns.into_iter().zip(axes) {
        whole.columns[axis] = column;
    }
    whole
}
