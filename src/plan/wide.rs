//! The default for a Shannon dependence in more columns than neighbors can resolve.
//!
//! Two sides, or any sides with conditions, are projected. A total correlation follows the chain
//! rule, and tries independent components too. Up to a few more columns KSG still competes.

use super::Plan;
use super::tuning::{
    KSG_COLUMNS, MOST_UNMIXED, NEIGHBOR_COLUMNS, PROJECTED_CONDITIONS, PROJECTED_ROWS,
    REGRESSED_ROWS,
};
use crate::estimate::Method;
use crate::methods::{
    Chain, Computation, ExtrapolatedKsg, Greatest, Projection, StudentCopula, Unmixing,
};
use crate::numeric::random::Random;
use crate::prepare::inputs::Inputs;
use crate::prepare::strata::Strata;
use crate::prepare::terms::causes_first;
use crate::prepare::{Leveled, Scaled, Thinning};
use crate::sample::Sides;

/// The columns of the sides, and the conditions that are not strata.
fn widths(sides: &Sides, strata: &Strata) -> (usize, usize) {
    let conditions = sides
        .given_range()
        .filter(|axis| !strata.is_exact[*axis] && !strata.additive.contains(axis));
    (sides.given_range().start, conditions.count())
}

/// Whether these columns are too many for KSG alone, with `rows` in a subsample.
pub(super) fn suits(sides: &Sides, strata: &Strata, rows: usize) -> bool {
    let (own, given) = widths(sides, strata);
    let is_wide = own > NEIGHBOR_COLUMNS || given >= PROJECTED_CONDITIONS;
    is_wide && sides.widths.len() > 1 && rows >= PROJECTED_ROWS.max(2 * sides.width())
}

pub(super) fn plan(
    leveled: &Leveled,
    sides: &Sides,
    strata: &Strata,
    thinning: &Thinning,
    random: Random,
    ksg: impl FnOnce() -> ExtrapolatedKsg,
) -> Plan<'static> {
    let rows = thinning.rows_each();
    let (own, given) = widths(sides, strata);
    let mut rivals: Vec<Box<dyn Computation>> = Vec::new();
    // With many conditions KSG errs high as well as low, so it cannot compete.
    let smooth = strata
        .is_exact
        .iter()
        .filter(|&&is_exact| !is_exact)
        .count();
    if smooth <= KSG_COLUMNS && own <= 2 * KSG_COLUMNS && given < PROJECTED_CONDITIONS {
        rivals.push(Box::new(ksg()));
    }

    let thinning = thinning.clone().with_rows_at_most(REGRESSED_ROWS);
    if sides.widths.len() == 2 || sides.given > 0 {
        rivals.push(Box::new(Projection {
            inputs: Inputs::new(leveled, sides, strata, thinning.rows_each(), random),
            thinning,
            random,
        }));
        return Plan::new(Method::Projection, Greatest { rivals, rows });
    }

    let mut sample = Scaled::untied(leveled, sides, random);
    if own == sides.widths.len() {
        sample = sample.to_projection(&causes_first(&sample));
    }
    let chain = Chain {
        sample,
        sides: sides.clone(),
        thinning: thinning.clone(),
    };
    let student = StudentCopula::beside(&chain);
    rivals.extend([Box::new(chain) as _, Box::new(student) as _]);
    if own == sides.widths.len() && own <= MOST_UNMIXED {
        rivals.push(Box::new(Unmixing::new(leveled, thinning, random)));
    }
    Plan::new(Method::Chain, Greatest { rivals, rows })
}
