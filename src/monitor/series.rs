//! Statistics of one series in time order: its memory, its trend, and what recurs in it.

use std::array::from_fn;
use std::iter::successors;
use std::ops::Range;

use super::tuning::{LEAST_CYCLES, PARTS, REBOUND, RECURRING_PARTS};
use crate::numeric::lanes::dot;
use crate::numeric::select::order_statistic;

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
    let mut sum = 0.0;
    let mut count = 0;
    for value in values.into_iter().filter(|value| !value.is_nan()) {
        sum += value;
        count += 1;
    }
    sum / f64::from(count.max(1))
}

pub(super) fn mean_square(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value))
}

/// The value that a share of some finite values lie below, or 0 if there are none.
pub(super) fn quantile(values: &[f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    let rank = (share * last as f64).round() as usize;
    order_statistic(values, rank, &mut vec![0.0; values.len()]).value
}

/// Consecutive ranges of nearly equal length that cover `0..len`.
pub(super) fn parts(len: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).map(move |part| part * len / count..(part + 1) * len / count)
}

/// The most that a series reaches in several of its parts, and at least 0. One incident, however
/// large, leaves it as it is.
pub(super) fn recurring_peak(series: &[f64]) -> f64 {
    let peak = |part: Range<usize>| series[part].iter().copied().fold(0.0, f64::max);
    let mut peaks: Vec<f64> = parts(series.len(), PARTS).map(peak).collect();
    peaks.sort_by(f64::total_cmp);
    peaks[PARTS - RECURRING_PARTS]
}

/// A series with nothing missing, less its mean.
struct Centered(Vec<f64>);

impl Centered {
    fn new(series: &[f64]) -> Self {
        let center = mean(series.iter().copied());
        Self(series.iter().map(|value| value - center).collect())
    }

    fn lagged_product(&self, lag: usize) -> f64 {
        let len = self.0.len() - lag;
        dot(&self.0[lag..], &self.0[..len])
    }
}

/// Lags that grow by a sixteenth, so that going through a slow series costs n log n.
fn lags() -> impl Iterator<Item = usize> {
    successors(Some(1), |&lag| Some(next_lag(lag)))
}

fn next_lag(lag: usize) -> usize {
    lag + 1 + lag / 16
}

pub(super) fn standard_deviation(series: &[f64]) -> f64 {
    let center = mean(series.iter().copied());
    mean_square(series.iter().map(|value| value - center)).sqrt()
}

/// The memory of a series with nothing missing.
pub(super) fn memory(series: &[f64]) -> Memory {
    let centered = Centered::new(series);
    let energy = centered.lagged_product(0);
    let mut memory = Memory {
        of_mean: 1.0,
        of_variance: 1.0,
    };

    for lag in lags().take_while(|&lag| lag < series.len() && energy > 0.0) {
        let correlation = centered.lagged_product(lag) / energy;
        if correlation <= 0.0 {
            break;
        }
        // It stands for the lags that are skipped, on both sides of zero.
        let weight = 2.0 * (next_lag(lag) - lag) as f64;
        memory.of_mean += weight * correlation;
        memory.of_variance += weight * correlation * correlation;
    }
    memory
}

/// The number of independent rows that would fix the mean as well as this series does.
pub(super) fn effective_rows(series: &[f64]) -> f64 {
    series.len() as f64 / memory(series).of_mean
}

/// The effective rows if the series were a first-order autoregression. Where that holds this is the
/// steadier figure: a slow series can look quick by chance at long lags, but not from row to row.
pub(super) fn effective_rows_by_steps(series: &[f64]) -> f64 {
    let steps = mean_square(series.windows(2).map(|pair| pair[1] - pair[0]));
    let correlation = 1.0 - steps / (2.0 * standard_deviation(series).powi(2));
    series.len() as f64 * (1.0 - correlation) / (1.0 + correlation).max(1.0)
}

/// The least-squares line through the values that are present, against their positions.
pub(super) struct Line {
    pub mean: f64,
    pub slope: f64,
    middle: f64,
}

impl Line {
    pub fn through(series: &[f64]) -> Self {
        let points = || {
            (0..)
                .map(f64::from)
                .zip(series)
                .filter(|(_, y)| !y.is_nan())
        };
        let middle = mean(points().map(|(x, _)| x));
        let center = mean(series.iter().copied());
        let covariance = mean(points().map(|(x, y)| (x - middle) * (y - center)));
        let variance = mean_square(points().map(|(x, _)| x - middle));
        Self {
            mean: center,
            slope: covariance / variance.max(f64::MIN_POSITIVE),
            middle,
        }
    }

    pub fn at(&self, position: usize) -> f64 {
        self.mean + self.slope * (position as f64 - self.middle)
    }

    /// The root mean square distance of a series from the line.
    pub fn scatter(&self, series: &[f64]) -> f64 {
        mean_square(series.iter().enumerate().map(|(x, y)| y - self.at(x))).sqrt()
    }
}

/// How steadily a series rises or falls: the spread of a line through the means of its parts, over
/// their scatter about it. Noise and quick cycles average out of those means, and so hide no small
/// trend.
pub(super) fn trend(series: &[f64]) -> f64 {
    let level = |part: Range<usize>| mean(series[part].iter().copied());
    let levels: Vec<f64> = parts(series.len(), PARTS).map(level).collect();
    let line = Line::through(&levels);
    let along: [f64; PARTS] = from_fn(|part| line.at(part));
    standard_deviation(&along) / line.scatter(&levels).max(f64::EPSILON)
}

/// Whether most of a series is one cycle. Its autocorrelation then reaches zero at a quarter of the
/// period, and is well below zero at half.
pub(super) fn cycles(series: &[f64]) -> bool {
    let centered = Centered::new(series);
    let mut quarters = lags().take_while(|lag| 4 * LEAST_CYCLES * lag <= series.len());
    let Some(quarter) = quarters.find(|&lag| centered.lagged_product(lag) <= 0.0) else {
        return false;
    };
    centered.lagged_product(2 * quarter) < -REBOUND * centered.lagged_product(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn an_autoregression_has_its_known_memory() {
        let random = Random::new(1);
        let mut value = 0.0;
        let step = |row| {
            value = 0.9 * value + random.uniform(row) - 0.5;
            value
        };
        let memory = memory(&(0..200_000).map(step).collect::<Vec<_>>());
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

    #[test]
    fn one_incident_does_not_recur() {
        let mut series: Vec<f64> = (0..1000).map(|row| f64::from(row % 7)).collect();
        series[490..510].fill(1e9);
        assert_eq!(recurring_peak(&series), 6.0);
    }

    #[test]
    fn a_line_skips_what_is_missing() {
        let line = Line::through(&[f64::NAN, 3.0, 5.0, f64::NAN, 9.0]);
        assert!((line.slope - 2.0).abs() < 1e-12 && (line.at(0) - 1.0).abs() < 1e-12);
    }
}
