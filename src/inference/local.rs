//! Each row's share of a Shannon estimate.

use crate::plan::{Plan, shifted};

/// Their mean is the `value`.
pub(super) fn values(plan: &Plan, value: f64, rows: usize) -> Vec<f64> {
    if !value.is_finite() {
        return vec![value; rows];
    }
    shifted(plan.local(), value)
}
