//! A scale that evens out the size of residuals.

use crate::linalg::Columns;
use crate::numeric::lanes::sum_of;

/// The log of a scale for the residuals, as a combination of an orthonormal `basis`, and so of mean
/// 0. It is fitted to their magnitudes, which heavy tails upset less than their squares.
pub(crate) fn log_scales(residuals: &[f64], basis: &Columns) -> Vec<f64> {
    let mut logs = Columns::zeros(residuals.len(), 1);
    // Eight steps of Fisher scoring, in which no residual counts for more than six mean magnitudes.
    for _ in (0..8).filter(|_| !basis.is_empty()) {
        let scaled = rescaled(residuals, logs.column(0));
        let mean = sum_of(&scaled, f64::abs) / scaled.len() as f64 + f64::MIN_POSITIVE;
        let scores = Vec::from_iter(scaled.iter().map(|value| (value.abs() / mean).min(6.0)));

        let step = basis.cross(&Columns::single(scores));
        logs.add(1.0, basis, step.as_ref());
        if step.norm_l2() < 0.01 {
            break;
        }
    }
    logs.into_values()
}

pub(crate) fn rescaled(residuals: &[f64], log_scales: &[f64]) -> Vec<f64> {
    let pairs = residuals.iter().zip(log_scales);
    pairs.map(|(value, log)| value * (-log).exp()).collect()
}
