//! Many conditions as a few functions of them.
//!
//! Taking a function of the conditions from a side leaves the dependence as it was. What the
//! conditions can still do is to change the spread of the residuals, or how they go together. So
//! the functions that do that are kept as conditions, and then those that were taken away.

use super::canonical::{Side, distinct};
use super::expansion::{COLLINEAR, Expansion, spread};
use crate::numeric::columns::{Columns, product};
use crate::plan::tuning::SUMMARY_COLUMNS;

/// The times that the conditions are expanded against the same targets.
const ROUNDS: usize = 4;
/// The most targets that they are expanded against at once.
const MOST_TARGETS: usize = 6;

/// Leaves the residuals of the `sides`, and returns the functions to condition on. A side that
/// `is_exact` will be used as it was, so its mean comes first.
pub(crate) fn summarize(
    conditions: &Side,
    sides: &mut [Columns<'static>],
    is_exact: &[bool],
) -> Columns<'static> {
    let rows = conditions.columns.rows();
    let mut means = conditions.expansion();
    means.take_linear();
    let all = Columns::new(rows, sides.iter().flat_map(Columns::iter));
    for targets in Vec::from_iter(all.iter()).chunks(MOST_TARGETS) {
        expand(&mut means, conditions, &Columns::new(rows, targets));
    }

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

    let mut shapes = conditions.expansion();
    let targets = shape_targets(sides);
    expand(&mut shapes, conditions, &targets);
    summary.extend(shapes.fitted(&targets).iter());
    summary.extend(means.fitted(&all).iter().take(SUMMARY_COLUMNS));
    Columns::new(rows, distinct(&summary).iter().take(SUMMARY_COLUMNS))
}

fn expand(expansion: &mut Expansion, conditions: &Side, targets: &Columns) {
    for _ in 0..ROUNDS {
        if !expansion.grow(targets, conditions.searched()) {
            break;
        }
    }
}

/// The spread of each side's residuals, and the products of the first few across two sides.
fn shape_targets(sides: &[Columns<'static>]) -> Columns<'static> {
    let sides = Vec::from_iter(sides.iter().map(|side| side.orthonormal(COLLINEAR)));
    let spreads = sides
        .iter()
        .take(MOST_TARGETS)
        .map(|side| spread(&side.squared_norms()));
    let mut targets = Columns::new(sides[0].rows(), spreads);
    for first in sides[0].iter().take(2) {
        targets.extend(sides[1].iter().take(2).map(|second| product(first, second)));
    }
    targets
}
