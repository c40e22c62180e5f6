//! How long a series remembers its past, and so how many of its rows count.

use std::array::from_fn;
use std::iter::successors;

use nalgebra::DVector;

/// A trend is judged on the means of this many parts of a series.
const TREND_PARTS: usize = 10;
/// A swing that comes fewer times than this may be chance.
const LEAST_CYCLES: usize = 4;
/// A cycle's autocorrelation falls below minus this. A control loop that rings does not reach it.
const REBOUND: f64 = 0.65;

/// Sums over the autocorrelations of a series, up to the first that is not positive. Each is 1 for
/// independent rows.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    /// The rows that tell as much about the mean as one independent row.
    pub of_mean: f64,
    /// The same for the variance.
    pub of_variance: f64,
}

pub(super) fn present(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    values.into_iter().filter(|value| !value.is_nan()).collect()
}

/// The mean of the values that are present, or 0 if none is.
pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .filter(|value| !value.is_nan())
        .fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}

pub(super) fn mean_square(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value))
}

fn deviations(series: &[f64]) -> DVector<f64> {
    let center = mean(series.iter().copied());
    DVector::from_iterator(series.len(), series.iter().map(|value| value - center))
}

/// The standard deviation and the memory of a series with nothing missing.
pub(super) fn variation(series: &[f64]) -> (f64, Memory) {
    let (len, deviations) = (series.len(), deviations(series));
    let (energy, mut lag) = (deviations.norm_squared(), 1);
    let mut memory = Memory {
        of_mean: 1.0,
        of_variance: 1.0,
    };
    while lag < len && energy > 0.0 {
        let correlation = deviations
            .rows(lag, len - lag)
            .dot(&deviations.rows(0, len - lag))
            / energy;
        if correlation <= 0.0 {
            break;
        }
        // Distant lags stand for their neighbors, so that a slow series costs n log n.
        let step = 1 + lag / 16;
        memory.of_mean += 2.0 * step as f64 * correlation;
        memory.of_variance += 2.0 * step as f64 * correlation * correlation;
        lag += step;
    }
    ((energy / len.max(1) as f64).sqrt(), memory)
}

/// The number of independent rows that would fix the mean as well as this series does.
pub(super) fn effective_rows(series: &[f64]) -> f64 {
    series.len() as f64 / variation(series).1.of_mean
}

/// The effective rows if the series were a first-order autoregression. Where that holds this is the
/// steadier figure: a slow series can look quick by chance at long lags, but not from one row to
/// the next.
pub(super) fn effective_rows_by_steps(series: &[f64]) -> f64 {
    let steps = mean(series.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)));
    let correlation = 1.0 - steps / (2.0 * variation(series).0.powi(2));
    series.len() as f64 * (1.0 - correlation) / (1.0 + correlation).max(1.0)
}

/// How steadily a series rises or falls: the spread of a line through the means of its parts, over
/// their spread about that line. Noise and quick cycles average out of those means, so they do not
/// hide a small trend.
pub(super) fn trend(series: &[f64]) -> f64 {
    let bound = |part: usize| part * series.len() / TREND_PARTS;
    let levels: [f64; TREND_PARTS] =
        from_fn(|part| mean(series[bound(part)..bound(part + 1)].iter().copied()));
    let (levels, times) = (
        deviations(&levels),
        deviations(&from_fn::<_, TREND_PARTS, _>(|part| part as f64)),
    );
    let line = &times * (times.dot(&levels) / times.norm_squared());
    line.norm() / (levels - line).norm().max(f64::EPSILON)
}

/// Whether most of a series is one cycle. Its autocorrelation then reaches zero at a quarter of the
/// period, and is well below zero at half.
pub(super) fn cycles(series: &[f64]) -> bool {
    let (len, deviations) = (series.len(), deviations(series));
    let covariance = |lag: usize| {
        deviations
            .rows(lag, len - lag)
            .dot(&deviations.rows(0, len - lag))
    };
    let mut lags = successors(Some(1), |lag| Some(lag + 1 + lag / 16))
        .take_while(|lag| 4 * LEAST_CYCLES * lag <= len);
    lags.find(|&lag| covariance(lag) <= 0.0)
        .is_some_and(|quarter| covariance(2 * quarter) < -REBOUND * covariance(0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn an_autoregression_has_its_known_memory() {
        let (random, mut value) = (Random::new(1), 0.0);
        let step = |row| {
            value = 0.9 * value + random.uniform(row) - 0.5;
            value
        };
        let (_, memory) = variation(&(0..200_000).map(step).collect::<Vec<_>>());
        assert!((memory.of_mean - 1.9 / 0.1).abs() < 2.0);
        assert!((memory.of_variance - 1.81 / 0.19).abs() < 1.0);
    }

    #[test]
    fn a_cycle_and_a_trend_are_told_apart() {
        let wave = |slope: f64| {
            (0..2000)
                .map(|row| (row as f64 / 7.0).sin() + slope * row as f64)
                .collect::<Vec<_>>()
        };
        assert!(cycles(&wave(0.0)) && trend(&wave(0.0)) < 1.0);
        assert!(trend(&wave(0.0005)) > 2.0);
        assert!(!cycles(&wave(0.01)));
    }
}
