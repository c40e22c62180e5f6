//! Each row's share of a Shannon estimate.

use crate::plan::Plan;

/// Corrections apply to the estimate as a whole, so they are shared equally among the rows. A row
/// with no term of its own gets the `value`.
pub(super) fn values(plan: &Plan, value: f64, rows: usize) -> Vec<f64> {
    if !value.is_finite() {
        return vec![value; rows];
    }
    let terms = plan.local();
    let finite = terms.iter().filter(|term| term.is_finite());
    let shift = value - finite.clone().sum::<f64>() / finite.count() as f64;

    let shifted = |term: &f64| {
        if term.is_finite() {
            term + shift
        } else {
            value
        }
    };
    terms.iter().map(shifted).collect()
}
