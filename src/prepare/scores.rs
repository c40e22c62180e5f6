//! The coordinates in which the default measures dependence. No step changes the dependence.

use std::borrow::Cow;

use super::strata::{Strata, apart};
use super::{Profiled, Scaled};
use crate::linalg::Columns;
use crate::numeric::random::Random;
use crate::regression::tuning::{MEAN_CURVES, ROWS_PER_FUNCTION};
use crate::regression::{Design, Span, conditions};
use crate::runtime::{is_on, parallel};
use crate::sample::{Sample, Sides};
use crate::stats::DistinctRows;
use crate::stats::groups::center_within_all;

/// Columns with no ties, less what the conditions explain of them, and whitened side by side.
pub(crate) struct Scores {
    pub sample: Sample<'static>,
    /// Every side as smooth columns, even one that holds strata.
    pub smooth: ScoreLayout,
    /// The same with the sides' strata kept apart, if they have any.
    pub exact: Option<ScoreLayout>,
    /// The column that holds the strata of the conditions, if they have any.
    pub given_strata: Option<usize>,
    /// The share of the degrees of freedom that the means of those strata took.
    pub absorbed: f64,
    /// The columns from this one on hold strata, far apart.
    pub first_strata: usize,
}

/// Some columns of [`Scores`], as the sides of a dependence and their smooth conditions.
pub(crate) struct ScoreLayout {
    pub axes: Vec<usize>,
    pub sides: Sides,
}

impl ScoreLayout {
    fn new(mut sides: Vec<Vec<usize>>, given: &[usize]) -> Self {
        sides.retain(|axes| !axes.is_empty());
        Self {
            axes: [&sides.concat(), given].concat(),
            sides: Sides {
                widths: sides.iter().map(Vec::len).collect(),
                given: given.len(),
            },
        }
    }
}

impl Scores {
    /// For folds of this many `rows`.
    pub fn new(
        profiled: &Profiled,
        sides: &Sides,
        strata: &Strata,
        rows: usize,
        random: Random,
    ) -> Self {
        let is_exact = |axis: &usize| strata.is_exact[*axis];
        let sets_of = |axes: &[usize]| profiled.sample.distinct_rows(axes);
        let (given_strata, given): (Vec<usize>, Vec<usize>) =
            sides.given_range().partition(is_exact);
        let mut members: Vec<Vec<usize>> = sides.ranges().into_iter().map(Vec::from_iter).collect();
        // Whitening mixes earlier columns into later ones, and a stratum's jitter is only noise.
        for axes in &mut members {
            axes.sort_by_key(is_exact);
        }

        let groupings = strata.groupings(&profiled.sample, sides);
        let absorbed: usize = groupings.iter().map(|groups| groups.counts.len() - 1).sum();
        let scaled = Scaled::new(profiled, sides, random);
        let mut whitened = conditioned(scaled, &members, &given, &groupings, rows);

        let mut columns = Vec::new();
        let mut push = |column: Vec<f64>| {
            columns.push(Cow::Owned(column));
            columns.len() - 1
        };
        let conditions = whitened.pop().unwrap_or_default();
        let given: Vec<usize> = conditions.into_iter().flatten().map(&mut push).collect();
        let mut smooth = Vec::new();
        let mut exact = Vec::new();
        for (axes, side) in members.iter().zip(whitened) {
            let places: Vec<Option<usize>> = side
                .into_iter()
                .map(|column| column.map(&mut push))
                .collect();
            let others = axes.partition_point(|axis| !is_exact(axis));
            exact.push(
                places[..others]
                    .iter()
                    .flatten()
                    .copied()
                    .collect::<Vec<_>>(),
            );
            smooth.push(places.into_iter().flatten().collect());
        }
        let smooth = ScoreLayout::new(smooth, &given);

        let mut has_strata = false;
        for (axes, exact) in members.iter().zip(&mut exact) {
            let own_strata: Vec<usize> = axes.iter().copied().filter(is_exact).collect();
            if !own_strata.is_empty() {
                exact.push(push(apart(&sets_of(&own_strata))));
                has_strata = true;
            }
        }
        let given_strata = groupings.last().filter(|_| !given_strata.is_empty());

        Self {
            first_strata: smooth.axes.len(),
            smooth,
            exact: has_strata.then(|| ScoreLayout::new(exact, &given)),
            given_strata: given_strata.map(|groups| push(apart(groups))),
            absorbed: absorbed as f64 / profiled.sample.len() as f64,
            sample: Sample::new(columns, profiled.sample.numbers.to_vec().into()),
        }
    }

    /// Some rows in a layout, with the strata of the conditions as its last condition.
    pub fn arranged<'a>(&self, rows: &'a Sample, layout: &ScoreLayout) -> (Sample<'a>, Sides) {
        let axes = [&layout.axes, self.given_strata.as_slice()].concat();
        let sides = Sides {
            widths: layout.sides.widths.clone(),
            given: layout.sides.given + usize::from(self.given_strata.is_some()),
        };
        (rows.project(&axes), sides)
    }
}

/// The `members` of each side less their regression on the conditions, and whitened; then the
/// conditions whitened. A column that the others determine is `None`.
///
/// The dependence is the same, since the conditions fix what was taken away, but a common cause no
/// longer bends the rows onto a thin curve.
fn conditioned(
    mut scaled: Scaled,
    members: &[Vec<usize>],
    given: &[usize],
    groupings: &[DistinctRows],
    fold_rows: usize,
) -> Vec<Vec<Option<Vec<f64>>>> {
    let rows = scaled.untied[0].len();
    let tied = Columns::new(rows, given.iter().map(|&axis| scaled.tied(axis)));
    let centered = |mut columns: Columns<'static>| {
        columns
            .iter_mut()
            .for_each(|column| center_within_all(column, groupings));
        columns
    };
    let mut take = |axes: &[usize]| {
        centered(Columns::new(
            rows,
            axes.iter()
                .map(|&axis| std::mem::take(&mut scaled.untied[axis])),
        ))
    };
    let sides = Vec::from_iter(members.iter().map(|axes| take(axes)));

    let mut sets = if given.is_empty() {
        parallel::map(sides, |side| whitened(side, &Span::new(rows)))
    } else {
        let design = Design::new(&tied);
        let mut span = Span::new(rows);
        if let Some(strata) = groupings.last() {
            span = span.stratified(&strata.sets);
        }
        span.extend(centered(tied));

        let responses = Columns::new(rows, sides.iter().flat_map(Columns::iter));
        let most_curves = MEAN_CURVES.min(fold_rows / ROWS_PER_FUNCTION)
            * usize::from(is_on("curves in conditions"));
        let means = conditions::means(&design, span, &responses, most_curves);
        parallel::map(sides, |side| whitened(side, means.span()))
    };
    sets.push(whitened(take(given), &Span::new(rows)));
    sets
}

/// The residuals of some columns on a span and on each other, or `None` where only rounding is left.
fn whitened(columns: Columns, span: &Span) -> Vec<Option<Vec<f64>>> {
    let mut residuals = vec![None; columns.width()];
    let (white, kept) = span.orthogonalized_above(columns, 1e-13);
    for (place, column) in kept.into_iter().zip(white.iter()) {
        residuals[place] = Some(column.to_vec());
    }
    residuals
}
