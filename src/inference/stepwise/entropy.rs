//! The entropy that a regression leaves in a target, whatever the shape of its noise.

use crate::inference::tuning::{LEAST_SPREAD, RESOLUTION};
use crate::numeric::sort::sort;
use crate::prepare::basis::Ranked;
use crate::prepare::least_squares::{ColumnList, Span};
use crate::prepare::regression::{GroupMean, group_means};

/// h(e | s) = h(e / s) + mean log s, for a residual e whose spread s is fitted to some columns.
pub(super) fn residual_entropy(mut residual: Vec<f64>, spreads: ColumnList) -> f64 {
    let rows = residual.len() as f64;
    let mut log_spread = 0.0;
    if !spreads.is_empty() {
        let sizes: Vec<f64> = residual
            .iter()
            .map(|value| value.abs() + RESOLUTION)
            .collect();
        let least = LEAST_SPREAD * sizes.iter().sum::<f64>() / rows;
        let mut span = Span::new(residual.len());
        span.extend(spreads);
        for (value, spread) in residual.iter_mut().zip(span.fit(&sizes)) {
            *value /= spread.max(least);
            log_spread += spread.max(least).ln() / rows;
        }
    }
    (spacing_entropy(residual) + log_spread).max(RESOLUTION.ln())
}

/// Vasicek's estimate: the mean log of the width that each value's neighbors in order take up.
fn spacing_entropy(mut values: Vec<f64>) -> f64 {
    sort(&mut values);
    let rows = values.len();
    let reach = rows.isqrt().div_ceil(2);
    let log_width = |place: usize| {
        let low = place.saturating_sub(reach);
        let high = (place + reach).min(rows - 1);
        let width = (values[high] - values[low]) * rows as f64 / (high - low) as f64;
        width.max(RESOLUTION).ln()
    };
    (0..rows).map(log_width).sum::<f64>() / rows as f64
}

/// The mean log loss of classes, from the indicators of all but the last and their residuals.
///
/// A linear fit is no probability, so each class's is first calibrated by a rising curve.
pub(super) fn class_entropy(indicators: &ColumnList, residuals: &ColumnList) -> f64 {
    let rows = indicators[0].len();
    let remainder = |columns: &ColumnList, total: f64| -> Vec<f64> {
        let left = |row: usize| total - columns.iter().map(|column| column[row]).sum::<f64>();
        (0..rows).map(left).collect()
    };
    let last = (&remainder(indicators, 1.0), &remainder(residuals, 0.0));

    let mut own = vec![0.0; rows];
    let mut totals = vec![0.0; rows];
    for (indicator, residual) in indicators.iter().zip(residuals).chain([last]) {
        let fit: Vec<f64> = indicator.iter().zip(residual).map(|(a, b)| a - b).collect();
        for (row, chance) in isotonic(&fit, indicator).into_iter().enumerate() {
            own[row] += chance * indicator[row];
            totals[row] += chance;
        }
    }
    let losses = own
        .iter()
        .zip(totals)
        .map(|(own, total)| (total / own).ln());
    losses.sum::<f64>() / rows as f64
}

/// The rising function of a fit that is closest to the outcomes, by pooling adjacent violators.
fn isotonic(fit: &[f64], outcomes: &[f64]) -> Vec<f64> {
    let ranked = Ranked::computed(fit);
    let mut pools: Vec<(GroupMean, usize)> = Vec::new();
    for mut pool in group_means(outcomes, ranked.places()) {
        let mut levels = 1;
        while let Some((lower, its_levels)) = pools.pop_if(|(lower, _)| lower.mean >= pool.mean) {
            let rows = lower.rows + pool.rows;
            pool.mean = (lower.rows * lower.mean + pool.rows * pool.mean) / rows;
            pool.rows = rows;
            levels += its_levels;
        }
        pools.push((pool, levels));
    }

    let chances = pools
        .iter()
        .flat_map(|(pool, levels)| std::iter::repeat_n(pool.mean, *levels));
    let chances: Vec<f64> = chances.collect();
    ranked
        .places()
        .iter()
        .map(|&level| chances[level as usize])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn a_uniform_residual_has_the_entropy_of_its_width() {
        let widths: Vec<f64> = (0..20_000).map(|row| f64::from(1 + row % 2 * 3)).collect();
        let noise = |(row, width): (u64, &f64)| width * (Random::new(1).uniform(row) - 0.5);
        let residual = (0..).zip(&widths).map(noise).collect();
        assert!((residual_entropy(residual, vec![widths]) - 2f64.ln()).abs() < 0.03);
    }

    #[test]
    fn calibration_pools_only_what_falls() {
        let chances = isotonic(&[1.0, 2.0, 3.0, 4.0], &[0.0, 1.0, 0.0, 1.0]);
        assert_eq!(chances, [0.0, 0.5, 0.5, 1.0]);
    }
}
