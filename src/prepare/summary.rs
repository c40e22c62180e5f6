//! Many conditions as a few functions of them.
//!
//! Shifting and scaling a side by functions of the conditions leaves the dependence as it was. What
//! the conditions can still do is to change how the residuals go together. So the functions that do
//! that are kept as conditions, and then the scales and means, in case those were not the whole.

use super::canonical::{Side, distinct};
use super::expansion::{COLLINEAR, Expansion};
use super::spread::{rescaled, spread};
use crate::numeric::columns::Columns;
use crate::plan::tuning::SUMMARY_COLUMNS;

/// The times that the conditions are expanded against the same targets.
const ROUNDS: usize = 4;
/// The most targets that they are expanded against at once.
const MOST_TARGETS: usize = 6;

/// Leaves the residuals of the `sides`. Returns the functions to condition on, and how many were
/// taken away. A side that `is_exact` will be used as it was, so its mean comes first.
pub(crate) fn summarize(
    conditions: &Side,
    sides: &mut [Columns<'static>],
    is_exact: &[bool],
) -> (Columns<'static>, usize) {
    let rows = conditions.columns.rows();
    let mut means = conditions.expansion();
    means.take_linear();
    let all = Columns::new(rows, sides.iter().flat_map(Columns::iter));
    expand(&mut means, conditions, &all);

    let mut summary = Columns::empty(rows);
    for (side, _) in sides
        .iter()
        .zip(is_exact)
        .filter(|(_, is_exact)| **is_exact)
    {
        summary.extend(means.fitted(side).iter());
    }
    for side in sides.iter_mut() {
        *side = side.clone().centered();
        side.remove(&means.basis);
    }

    let mut scales = conditions.expansion();
    let spreads = sides
        .iter()
        .map(|side| spread(&side.orthonormal(COLLINEAR).squared_norms()));
    let spreads = Columns::new(rows, spreads);
    expand(&mut scales, conditions, &spreads);
    for side in sides.iter_mut() {
        *side = Columns::new(
            rows,
            side.iter().map(|column| rescaled(column, &scales.basis)),
        );
    }

    let mut slopes = conditions.expansion();
    let products = products(&sides[0], &sides[1]);
    expand(&mut slopes, conditions, &products);
    summary.extend(slopes.fitted(&products).iter());
    summary.extend(scales.fitted(&spreads).iter());
    summary.extend(means.fitted(&all).iter().take(SUMMARY_COLUMNS));
    let summary = Columns::new(rows, distinct(&summary).iter().take(SUMMARY_COLUMNS));
    (summary, means.basis.width())
}

fn expand(expansion: &mut Expansion, conditions: &Side, targets: &Columns) {
    for some in Vec::from_iter(targets.iter()).chunks(MOST_TARGETS) {
        let some = Columns::new(targets.rows(), some);
        (0..ROUNDS).all(|_| expansion.grow(&some, conditions.searched()));
    }
}

/// The products of the first few columns of two sides.
fn products(first: &Columns, second: &Columns) -> Columns<'static> {
    let second = second.first(2).orthonormal(COLLINEAR);
    let mut products = Columns::empty(first.rows());
    for column in first.first(2).orthonormal(COLLINEAR).iter() {
        products.extend(second.weighted(column).iter());
    }
    products
}
