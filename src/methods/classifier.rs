//! Information about labels, from how well a classifier predicts them on held-out rows.
//!
//! I(X;Y) ≥ mean of log q(y|x) / p(y), for any classifier q. This one has a normal density for each
//! class, tempered as far as that helps.

use super::{Fit, Known};
use crate::estimate::Method;
use crate::linalg::Columns;
use crate::regression::discriminant::likelihoods;
use crate::runtime::parallel;
use crate::stats::DistinctRows;
use crate::stats::moments::mean;

/// The powers of the densities that are tried.
const TEMPERS: [f64; 4] = [1.0, 0.7, 0.45, 0.25];
/// No class is given less than this share of its prior, which bounds the cost of an outlier.
const DOUBT: f64 = 1e-3;

/// The `columns` are centered and of order 1.
pub(crate) fn classify(columns: &Columns, classes: &DistinctRows) -> Known {
    let DistinctRows { sets, counts, .. } = classes;
    let normals = likelihoods(columns, sets);
    let term = |row: usize, temper: f64| {
        let own = normals[sets[row] as usize].held_out[row];
        let odds = normals
            .iter()
            .zip(counts)
            .map(|(class, &count)| count as f64 * (temper * (class.held_out[row] - own)).exp());
        ((1.0 - DOUBT) * sets.len() as f64 / odds.sum::<f64>() + DOUBT).ln()
    };

    let tempered = parallel::map(TEMPERS, |temper| {
        Vec::from_iter((0..sets.len()).map(|row| term(row, temper)))
    });
    let local = tempered
        .into_iter()
        .max_by(|a, b| mean(a).total_cmp(&mean(b)))
        .unwrap_or_default();
    let fit = Fit::new(mean(&local), Method::Projection);
    Known { fit, local }
}
