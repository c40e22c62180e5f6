//! Closed forms for normal rows, and seeded samples of them.

use statrs::function::gamma::digamma;

use crate::linalg::{Cholesky, Columns};
use crate::numeric::lanes::dot;
use crate::numeric::random::Random;
use crate::numeric::special::normal_quantile;

/// The entropy of a standard normal value: ½ log 2πe.
pub(crate) const NORMAL_ENTROPY: f64 = 1.418_938_533_204_672_7;

/// The information of a normal pair.
pub(crate) fn information(correlation: f64) -> f64 {
    -0.5 * (1.0 - correlation * correlation).max(1e-13).ln()
}

/// The mean of [`Cholesky::log_volume`] over the `axes` of standard normal columns (Wishart).
pub(crate) fn chance_log_volume(rows: usize, axes: std::ops::Range<usize>) -> f64 {
    let log_variance = |axis: usize| {
        let freedom = rows.saturating_sub(axis + 1).max(1) as f64;
        digamma(freedom / 2.0) - (rows as f64 / 2.0).ln()
    };
    0.5 * axes.map(log_variance).sum::<f64>()
}

/// Mardia's kurtosis of orthonormal columns, in standard errors above that of normal ones.
pub(crate) fn excess_kurtosis(white: &Columns) -> f64 {
    let norms = white.squared_norms();
    let rows = norms.len() as f64;

    // For d normal columns, the mean of |x|^4 is d (d + 2) (n - 1) / (n + 1), with a variance of
    // about 8 d (d + 2) / n.
    let normal = (white.width() * (white.width() + 2)) as f64;
    let excess = dot(&norms, &norms) / rows - normal * (rows - 1.0) / (rows + 1.0);
    excess / (8.0 * normal / rows).sqrt()
}

/// A seeded normal sample whose covariance is exactly the one that was factorized.
pub(crate) fn simulate(covariance: &Cholesky, rows: usize, random: Random) -> Columns<'static> {
    let factor = covariance.factor();
    white_noise(rows, factor.nrows(), random, normal_quantile).combined(factor.transpose())
}

/// Seeded columns drawn through a quantile function, then whitened exactly.
pub(crate) fn white_noise(
    rows: usize,
    width: usize,
    random: Random,
    quantile: fn(f64) -> f64,
) -> Columns<'static> {
    let draw = |axis: usize| {
        let random = random.branch(axis as u64);
        Vec::from_iter((0..rows as u64).map(|row| quantile(random.uniform(row))))
    };
    let columns = Columns::new(rows, (0..width).map(draw)).centered();
    columns.combined(Cholesky::new(&columns.cross(&columns)).whitening().as_ref())
}
