//! Location and spread, without overflow or cancellation.

use crate::numeric::lanes::{count_below, extent, sum_of};
use crate::numeric::select::{median, order_statistic};

/// The standard deviation of normal values over their median absolute deviation.
const DEVIATIONS_PER_MAD: f64 = 1.4826;

/// The mean and the standard deviation (over n - 1).
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let (low, high) = extent(values);
    let middle = low / 2.0 + high / 2.0;
    let reach = high / 2.0 - low / 2.0;
    if reach == 0.0 {
        return (low, 0.0);
    }

    // In these units every value is between -1 and 1.
    let units = |value: f64| (value - middle) / reach;
    let count = values.len() as f64;
    let mean = sum_of(values, units) / count;
    let variance = sum_of(values, |value| (units(value) - mean).powi(2)) / (count - 1.0);
    (middle + reach * mean, reach * variance.sqrt())
}

/// The median, and a spread that ignores the tails. For normal values it is the standard deviation.
pub(crate) fn robust_moments(values: &[f64]) -> (f64, f64) {
    let center = median(values);
    // Halves cannot overflow when subtracted.
    let half_deviation = |value: &f64| (value / 2.0 - center / 2.0).abs();
    let halves: Vec<f64> = values.iter().map(half_deviation).collect();

    // Values at the center are left out, or a column of mostly zeros would have no spread.
    let (_, central) = count_below(&halves, 0.0, 0.0);
    let middle = (central + values.len() - 1) / 2;
    let half_mad = order_statistic(&halves, middle, &mut vec![0.0; values.len()]).value;
    (center, 2.0 * DEVIATIONS_PER_MAD * half_mad)
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    sum_of(values, |value| value) / values.len() as f64
}

/// Whether the kurtosis is past Laplace's, where least squares has half the efficiency of ranks.
pub(crate) fn is_heavy_tailed(values: &[f64]) -> bool {
    let center = mean(values);
    let squares = sum_of(values, |value| (value - center).powi(2));
    values.len() as f64 * sum_of(values, |value| (value - center).powi(4)) > 6.0 * squares * squares
}

/// The values outside which a reading is a glitch: `reach` times the range of the middle 98% of the
/// distinct values, beyond that range. Fewer than 16 of them cannot show which is one.
pub(crate) fn fences(distinct: &[f64], reach: f64) -> (f64, f64) {
    if distinct.len() < 16 {
        return (f64::MIN, f64::MAX);
    }
    let outer = distinct.len().div_ceil(100);
    let low = distinct[outer];
    let high = distinct[distinct.len() - 1 - outer];
    (low - reach * (high - low), high + reach * (high - low))
}
