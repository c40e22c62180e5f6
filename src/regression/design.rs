//! Many columns of numbers, ready to be expanded.

use super::{Expansion, Predictor, Rule, orthonormal};
use crate::linalg::Columns;
use crate::runtime::{is_on, parallel};
use crate::stats::ranks::normal_scores;

/// The columns of one side, or of the conditions.
pub(crate) struct Design {
    pub predictors: Vec<Predictor<'static>>,
    /// The span of the columns, orthonormal.
    pub white: Columns<'static>,
    pub radii: Columns<'static>,
}

impl Design {
    /// The columns must be of order 1.
    pub fn new(columns: &Columns) -> Self {
        let white = orthonormal(columns.clone());
        Self {
            predictors: parallel::map(columns.iter(), |column| Predictor::new(column, false)),
            radii: radii(&columns.clone().centered(), &white),
            white,
        }
    }

    pub fn rows(&self) -> usize {
        self.white.rows()
    }

    pub fn expansion(&self, most_curves: usize) -> Expansion<'_> {
        let rule = Rule::for_estimate(self.predictors.len(), self.rows(), most_curves);
        Expansion::new(&self.predictors, self.white.first(usize::MAX), rule)
            .with_sources(&self.radii)
    }
}

/// Two measures of how far out each row is, as normal scores: its distance once whitened, and one
/// that its largest values decide, as suits heavy tails.
pub(crate) fn radii(columns: &Columns, white: &Columns) -> Columns<'static> {
    if white.width() < 2 || !is_on("radii") {
        return Columns::empty(columns.rows());
    }

    // The high power makes the sum a smooth maximum over the columns.
    let mut peaks = vec![0.0; columns.rows()];
    for column in columns.iter() {
        for (peak, value) in peaks.iter_mut().zip(column) {
            *peak += (1.0 + value * value / 8.0).powi(6);
        }
    }

    let radii = [white.squared_norms(), peaks];
    Columns::new(columns.rows(), radii.map(|radius| normal_scores(&radius)))
}
