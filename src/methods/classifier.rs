//! Information about labels, from how well a classifier predicts them on held-out rows.
//!
//! I(X;Y) ≥ mean of log q(y|x) / p(y), for any classifier q. This one has a normal density for each
//! class, tempered as far as that helps.

use super::fit::mean;
use super::{Computation, Fit};
use crate::estimate::Method;
use crate::numeric::columns::Columns;
use crate::prepare::discriminant::likelihoods;
use crate::prepare::distinct::DistinctRows;
use crate::runtime::parallel;

/// The powers of the densities that are tried.
const TEMPERS: [f64; 4] = [1.0, 0.7, 0.45, 0.25];
/// No class is given less than this share of its prior, which bounds the cost of a wild row.
const DOUBT: f64 = 1e-3;

pub(super) struct Classifier {
    /// Centered and of order 1.
    pub columns: Columns<'static>,
    pub classes: DistinctRows,
}

impl Computation for Classifier {
    fn fit(&self) -> Fit {
        Fit::new(mean(&self.local()), Method::Projection)
    }

    fn local(&self) -> Vec<f64> {
        let DistinctRows { sets, counts, .. } = &self.classes;
        let classes = likelihoods(&self.columns, sets);
        let term = |row: usize, temper: f64| {
            let own = classes[sets[row] as usize].held_out[row];
            let odds = classes
                .iter()
                .zip(counts)
                .map(|(class, &count)| count as f64 * (temper * (class.held_out[row] - own)).exp());
            ((1.0 - DOUBT) * sets.len() as f64 / odds.sum::<f64>() + DOUBT).ln()
        };

        let tempered = parallel::map(TEMPERS, |temper| {
            Vec::from_iter((0..sets.len()).map(|row| term(row, temper)))
        });
        let best = tempered
            .into_iter()
            .max_by(|a, b| mean(a).total_cmp(&mean(b)));
        best.unwrap_or_default()
    }
}
