//! Location and spread, without overflow or cancellation.

use crate::numeric::lanes::extent;

/// The mean and the standard deviation (over n - 1).
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let (low, high) = extent(values);
    let (middle, reach) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
    if reach == 0.0 {
        return (low, 0.0);
    }
    let (count, unit) = (values.len() as f64, values.iter().map(|value| (value - middle) / reach));
    let mean = unit.clone().sum::<f64>() / count;
    let variance = unit.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (middle + reach * mean, reach * variance.sqrt())
}
