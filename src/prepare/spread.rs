//! How far out rows are, and the scale that evens that out.

use super::MarginalMap;
use crate::numeric::columns::Columns;
use crate::numeric::lanes::sum_of;
use crate::numeric::sort::sorted;

/// The steps of Fisher scoring that fit a scale.
const SCALE_STEPS: usize = 8;
/// In that fit, no residual counts for more than so many mean magnitudes.
const MOST_MAGNITUDES: f64 = 6.0;

pub(crate) fn normal_scores(values: &[f64]) -> Vec<f64> {
    let map = MarginalMap::normal_scores(&sorted(values));
    map.apply(values).into_owned()
}

/// The normal scores of the magnitudes, whose mean shows a change of spread.
pub(crate) fn spread(values: &[f64]) -> Vec<f64> {
    let magnitudes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
    normal_scores(&magnitudes)
}

/// Two measures of how far out each row is, as normal scores: its distance once whitened, and one
/// that its largest values decide, as suits heavy tails.
pub(crate) fn radii(columns: &Columns, white: &Columns) -> Columns<'static> {
    if white.width() < 2 {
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

/// The residuals over a scale whose log is a combination of the `basis`, and so has mean 0. It is
/// fitted to their magnitudes, which heavy tails upset less than their squares.
pub(crate) fn rescaled(residuals: &[f64], basis: &Columns) -> Vec<f64> {
    let mut scaled = residuals.to_vec();
    if basis.is_empty() {
        return scaled;
    }

    for _ in 0..SCALE_STEPS {
        let mean = sum_of(&scaled, f64::abs) / scaled.len() as f64 + f64::MIN_POSITIVE;
        let scores = scaled
            .iter()
            .map(|value| (value.abs() / mean).min(MOST_MAGNITUDES));
        let scores = Columns::new(scaled.len(), [Vec::from_iter(scores)]);

        let step = basis.combined(&basis.cross(&scores));
        for (value, step) in scaled.iter_mut().zip(step.column(0)) {
            *value *= (-step).exp();
        }
    }
    scaled
}
