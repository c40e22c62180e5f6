//! Statistics of plain columns of numbers.

pub(crate) mod autocorrelation;
pub(crate) mod chi_squared;
mod distinct;
pub(crate) mod gaussian;
pub(crate) mod groups;
pub(crate) mod isotonic;
mod jitter;
pub(crate) mod levels;
mod marginal;
pub(crate) mod moments;
pub(crate) mod ranks;
pub(crate) mod rounding;
pub(crate) mod spacings;
pub(crate) mod subsample;

pub(crate) use distinct::{DistinctRows, count_matches};
pub(crate) use jitter::jitter;
pub(crate) use levels::{Levels, Width};
pub(crate) use marginal::MarginalMap;

/// Standard errors by which a statistic must pass its threshold, so that chance seldom decides.
pub(crate) const SIGNIFICANT: f64 = 3.0;

/// 0 up to a threshold, and nearly the value itself well past it.
pub(crate) fn shrink(value: f64, threshold: f64, sharpness: i32) -> f64 {
    value * (1.0 - (threshold / value).powi(sharpness)).max(0.0)
}

/// The items of positive score, the highest first. Of equals, the earlier comes first.
pub(crate) fn best_first<T>(scored: impl IntoIterator<Item = (f64, T)>) -> Vec<T> {
    let mut scored = Vec::from_iter(scored.into_iter().filter(|(score, _)| *score > 0.0));
    // Single precision, so that rounding does not decide between copies.
    scored.sort_by(|a, b| (b.0 as f32).total_cmp(&(a.0 as f32)));
    scored.into_iter().map(|(_, item)| item).collect()
}
