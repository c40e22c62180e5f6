//! Location and spread, without overflow or cancellation.

use crate::numeric::lanes::{count_below, extent, sum_of};
use crate::numeric::select::{median, order_statistic};

/// The mean and the standard deviation (over n - 1).
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let (low, high) = extent(values);
    let (middle, reach) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
    if reach == 0.0 {
        return (low, 0.0);
    }
    let (count, units) = (values.len() as f64, |value: f64| (value - middle) / reach);
    let mean = sum_of(values, units) / count;
    let variance = sum_of(values, |value| (units(value) - mean).powi(2)) / (count - 1.0);
    (middle + reach * mean, reach * variance.sqrt())
}

/// The median, and a spread that equals the standard deviation for normal values but ignores the
/// tails.
pub(crate) fn robust_moments(values: &[f64]) -> (f64, f64) {
    let center = median(values);
    let (deviations, mut scratch): (Vec<f64>, _) = (
        values
            .iter()
            .map(|value| (value / 2.0 - center / 2.0).abs())
            .collect(),
        vec![0.0; values.len()],
    );
    // Values at the center are left out, or a column of mostly zeros would have no spread.
    let (_, central) = count_below(&deviations, 0.0, 0.0);
    (
        center,
        2.0 * 1.4826
            * order_statistic(&deviations, (central + values.len() - 1) / 2, &mut scratch).value,
    )
}

/// Up to `count` of the values, evenly spaced.
pub(crate) fn evenly(values: &[f64], count: usize) -> Vec<f64> {
    let step = values.len().div_ceil(count).max(1);
    (0..values.len().div_ceil(step))
        .map(|probe| values[probe * step])
        .collect()
}
