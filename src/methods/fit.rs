//! The outcome of one method on one sample.

use super::tuning::{NEGATIVE_ERRORS, SATURATED_MARGIN};
use crate::estimate::{Estimate, Flag, Flags, Method};
use crate::prepare::Transform;
use crate::stats::moments::mean;

#[derive(Clone, Copy)]
pub(crate) struct Fit {
    pub value: f64,
    /// What was taken from the value because chance could explain it. An interval allows for it.
    pub shrunk: f64,
    /// The standard error of any excess that neighbors found. Fewer rows might not find it.
    pub error: f64,
    /// How much more the smallest cells or balls show than the largest, beyond chance.
    pub remainder: f64,
    pub method: Method,
    /// The value is a mean over folds that each hold one row in this many.
    pub stride: u64,
    /// This many rows are worth about one independent row.
    pub redundancy: u64,
    pub flags: Flags,
}

/// The coordinates in which a stream follows a sum over neighbors.
#[derive(Clone)]
pub(crate) struct NeighborPlan {
    pub transform: Transform,
    /// Whether the statistic is the estimate itself, whatever rows the transform came from.
    pub exact: bool,
}

impl NeighborPlan {
    pub fn new(transform: Transform, exact: bool) -> Self {
        Self { transform, exact }
    }
}

impl Fit {
    pub fn new(value: f64, method: Method) -> Self {
        Self {
            value,
            shrunk: 0.0,
            error: 0.0,
            remainder: 0.0,
            method,
            stride: 1,
            redundancy: 1,
            flags: Flags::default(),
        }
    }

    /// The mean over folds. It has the method that most of them have, and is saturated if most are.
    pub fn average(fits: &[Self]) -> Self {
        let mean_of = |part: fn(&Self) -> f64| mean(&Vec::from_iter(fits.iter().map(part)));
        let uses = |method: &Method| fits.iter().filter(|fit| fit.method == *method).count();
        let method = fits
            .iter()
            .map(|fit| fit.method)
            .max_by_key(uses)
            .unwrap_or(Method::Trivial);
        Self {
            shrunk: mean_of(|fit| fit.shrunk),
            error: mean_of(|fit| fit.error),
            remainder: mean_of(|fit| fit.remainder),
            ..Self::new(mean_of(|fit| fit.value), method)
        }
        .flagged(
            Flag::Saturated,
            mean_of(|fit| fit.is_saturated().into()) > 0.5,
        )
    }

    pub fn not_ready() -> Self {
        Self::new(f64::NAN, Method::Trivial).flagged(Flag::NotReady, true)
    }

    #[must_use]
    pub fn flagged(self, flag: Flag, applies: bool) -> Self {
        Self {
            flags: self.flags.with(flag, applies),
            ..self
        }
    }

    pub fn is_saturated(&self) -> bool {
        self.flags.contains(Flag::Saturated)
    }

    /// Flags a value that is near the most that cells or balls of `resolution` rows can show.
    #[must_use]
    pub fn limited_by(self, rows: usize, resolution: usize) -> Self {
        let most = (rows as f64 / resolution as f64).ln();
        self.flagged(
            Flag::Saturated,
            self.value > f64::max(1.0, most - SATURATED_MARGIN),
        )
    }

    /// No dependence or divergence is negative. A value that is further below zero than chance
    /// would take it on this many `rows` is wrong, as when samples share rows, and the bound stands.
    #[must_use]
    pub fn bounded_by_zero(mut self, rows: usize) -> Self {
        if self.value < -NEGATIVE_ERRORS / (rows as f64).sqrt() {
            self.value = 0.0;
        }
        self
    }

    pub fn into_estimate(self, n: u64, dropped: u64) -> Estimate {
        Estimate {
            value: self.value,
            n,
            dropped,
            method: self.method,
            stride: self.stride,
            effective_rows: n.div_ceil(self.redundancy),
            flags: self.flags,
            interval: None,
            local: None,
            local_rows: None,
        }
    }
}

/// The Rényi mean of some logarithms with these weights: log(Σ w exp((α - 1) v) / Σ w) / (α - 1).
/// At order 1 it is their plain mean.
pub(super) fn renyi_mean(values: &[f64], weight: impl Fn(usize) -> f64, alpha: f64) -> f64 {
    let total: f64 = (0..values.len()).map(&weight).sum();
    let average = |term: &dyn Fn(f64) -> f64| {
        let terms = values.iter().enumerate();
        terms
            .map(|(place, &value)| weight(place) * term(value))
            .sum::<f64>()
            / total
    };
    if alpha == 1.0 {
        return average(&|value| value);
    }

    let order = alpha - 1.0;
    let peak = values
        .iter()
        .map(|value| order * value)
        .fold(f64::MIN, f64::max);
    (peak + average(&|value| (order * value - peak).exp()).ln()) / order
}
