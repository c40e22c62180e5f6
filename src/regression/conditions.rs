//! Many conditions as a few functions of them.
//!
//! Shifting and scaling a side by functions of the conditions leaves the dependence as it was. What
//! the conditions can still do is to change how the residuals go together. So the functions that do
//! that are kept as conditions, and then the scales and means, in case those were not the whole.

use super::canonical::distinct;
use super::spread::{log_scales, rescaled};
use super::tuning::{MOST_TARGETS, NEGLIGIBLE, ROUNDS, SIDE_CURVES, SUMMARY_COLUMNS};
use super::{Design, Expansion, Span, orthonormal};
use crate::linalg::Columns;
use crate::numeric::lanes::dot;
use crate::stats::ranks::spread_scores;

/// A regression on the conditions that leaves nothing of them in the means of some responses. It
/// starts from a span that holds their `linear` functions.
pub(crate) fn means<'a>(
    conditions: &'a Design,
    linear: Span<'a>,
    responses: &Columns,
    most_curves: usize,
) -> Expansion<'a> {
    let mut means = conditions.expansion(most_curves).with_span(linear);
    for some in batches(responses) {
        means.fit_finely(&some, ROUNDS);
    }
    means
}

/// Leaves the residuals of the `sides`. Returns the functions to condition on, and how many were
/// taken away. A side that `is_exact` will be used as it was, so its mean comes first.
pub(crate) fn summarize(
    conditions: &Design,
    sides: &mut [Columns<'static>],
    is_exact: &[bool],
) -> (Columns<'static>, usize) {
    let rows = conditions.rows();
    let all = Columns::new(rows, sides.iter().flat_map(Columns::iter));
    let means = means(
        conditions,
        Span::of(conditions.white.clone()),
        &all,
        SIDE_CURVES,
    );

    let mut summary = Columns::empty(rows);
    for (side, &is_exact) in sides.iter_mut().zip(is_exact) {
        if is_exact {
            summary.extend(means.fitted(side).iter());
        }
        // What is left of a column that the conditions determine is only rounding error.
        *side = means.span().residuals(side.clone());
        for column in side
            .iter_mut()
            .filter(|column| dot(column, column) < NEGLIGIBLE * rows as f64)
        {
            column.fill(0.0);
        }
    }

    let fitted = |responses: &Columns| {
        let mut expansion = conditions.expansion(SIDE_CURVES);
        batches(responses).for_each(|some| expansion.fit(&some, ROUNDS));
        expansion
    };
    let spread = |side: &Columns| spread_scores(&orthonormal(side.clone()).squared_norms());
    let spreads = Columns::new(rows, sides.iter().map(spread));
    let scales = fitted(&spreads);
    for column in sides.iter_mut().flat_map(Columns::iter_mut) {
        column.copy_from_slice(&rescaled(column, &log_scales(column, scales.basis())));
    }

    let [first, second] = [0, 1].map(|side| orthonormal(sides[side].first(2)));
    let products = first.products(&second);
    summary.extend(fitted(&products).fitted(&products).iter());
    summary.extend(scales.fitted(&spreads).iter());
    summary.extend(means.fitted(&all).iter().take(SUMMARY_COLUMNS));
    (
        distinct(summary).first(SUMMARY_COLUMNS).copied(),
        means.basis().width(),
    )
}

/// A few responses at a time, since a test of many would miss what only one of them shows.
fn batches<'a>(responses: &'a Columns) -> impl Iterator<Item = Columns<'a>> {
    let firsts = (0..responses.width()).step_by(MOST_TARGETS);
    firsts.map(|first| responses.slice(first..first + MOST_TARGETS))
}
