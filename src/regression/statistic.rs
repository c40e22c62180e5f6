//! The generalized covariance measure of Shah and Peters, for several features a side.
//!
//! A and B hold orthonormal residuals, with rows aₜ and bₜ. The statistic is Q = ‖AᵀB / n‖². If the
//! sides are independent it is close to M χ²(ν) / ν, for a mean M and ν degrees of freedom that are
//! measured from the rows, so that neither equal variances nor normal noise is assumed.

use crate::linalg::{Columns, Matrix};
use crate::numeric::lanes::{dot, extent};
use crate::numeric::random::mix;
use crate::stats::{chi_squared, subsample};

/// The most products of features whose correlations are measured. More count as uncorrelated.
const MOST_CORRELATED_PRODUCTS: usize = 1024;
/// The products at distant shifts that measure a shared cycle. Their mean is good to an eighth.
const SHIFTED_PRODUCTS: usize = 128;

/// What is known of the residuals that a statistic is made from.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    /// Their degrees of freedom.
    pub free: usize,
    pub rows: RowDependence,
}

/// How the rows of the residuals may be related under the null hypothesis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowDependence {
    /// Any pairing of the two sides' rows is as likely.
    Exchangeable,
    /// They are independent, but the sides may share their spread.
    Independent,
    /// Rows that are close in time may still be alike.
    Serial,
    /// Both sides are whitened series, and may also keep a trace of one cycle.
    Whitened,
}

/// The -log p of Q, or 0 if that is sure to be below `wanted`.
pub(crate) fn neg_log_p(a: &Columns, b: &Columns, noise: Noise, wanted: f64) -> f64 {
    let count = (a.width() * b.width()) as f64;
    if count == 0.0 || noise.free == 0 {
        return 0.0;
    }

    let rows = a.rows() as f64;
    let free = noise.free as f64;
    let statistic = a.cross(b).squared_norm_l2();
    let a_squares = a.squared_norms();
    let b_squares = b.squared_norms();
    let mut mean = count / free;

    // Over all pairings that mean is exact, and Q is χ² if no one pair of rows can move it far.
    let greatest_term = extent(&a_squares).1 * extent(&b_squares).1 * free / (rows * rows);
    if noise.rows == RowDependence::Exchangeable && greatest_term <= count.sqrt() {
        return chi_squared::neg_log_p(count * statistic / mean, count);
    }

    // Each candidate for M is too low in some case, and the greatest is safe in all of them.
    mean = mean.max(dot(&a_squares, &b_squares) / (rows * free));
    if matches!(noise.rows, RowDependence::Serial | RowDependence::Whitened) {
        mean = mean.max(variance_by_blocks(a, b) / (rows * free));
    }
    if noise.rows == RowDependence::Whitened {
        mean = mean.max(mean_over_shifts(a, b));
    }

    let ratio = statistic / mean;
    if ratio > 1.0 && chi_squared::neg_log_p(count * ratio, count) < wanted {
        return 0.0;
    }
    let freedom = if ratio > 1.0 { freedom(a, b) } else { count };
    chi_squared::neg_log_p(freedom * ratio, freedom)
}

/// The summed variances of the entries of AᵀB, from how they differ between blocks of √n rows.
fn variance_by_blocks(a: &Columns, b: &Columns) -> f64 {
    let length = a.rows().isqrt();
    let blocks = a.rows() / length;

    let mut total = Matrix::zeros(a.width(), b.width());
    let mut squares = 0.0;
    for start in (0..blocks).map(|block| block * length) {
        let sums = a.cross_rows(start..start + length, b, start);
        squares += sums.squared_norm_l2();
        total += sums;
    }
    let variance = (squares - total.squared_norm_l2() / blocks as f64) / (blocks - 1) as f64;
    variance * a.rows() as f64 / length as f64
}

/// The mean of Q with one side shifted by one to three sixteenths of the rows. A shift that wrapped
/// round would break a cycle's phase.
fn mean_over_shifts(a: &Columns, b: &Columns) -> f64 {
    let rows = a.rows();
    let shifts = SHIFTED_PRODUCTS.div_ceil(a.width() * b.width());
    let statistic = |draw: usize| {
        let shift = 1 + rows / 16 + (mix(draw as u64) % (1 + rows as u64 / 8)) as usize;
        a.cross_rows(shift..rows, b, 0).squared_norm_l2() / (rows * (rows - shift)) as f64
    };
    (0..shifts).map(statistic).sum::<f64>() / shifts as f64
}

/// ν = Σ wₛwₜ / Σ (aₛ·aₜ)²(bₛ·bₜ)² over s ≠ t, where wₜ = |aₜ|²|bₜ|². This is Satterthwaite's rule.
fn freedom(a: &Columns, b: &Columns) -> f64 {
    let count = a.width() * b.width();
    if count == 1 || count > MOST_CORRELATED_PRODUCTS {
        return count as f64;
    }

    // As many rows as a millisecond allows.
    let sampled = ((1 << 25) / (count * count)).clamp(1 << 8, 1 << 11);
    let rows = subsample::rows(a.rows(), sampled);
    let products = a.select(&rows).products(&b.select(&rows));

    let weights = products.squared_norms();
    let same_row = dot(&weights, &weights);
    let pairs = weights.iter().sum::<f64>().powi(2) - same_row;
    let overlap = products
        .cross_rows(0..rows.len(), &products, 0)
        .squared_norm_l2()
        - same_row;
    (pairs / overlap.max(f64::MIN_POSITIVE)).clamp(1.0, count as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::regression::orthonormal;

    #[test]
    fn the_level_holds_when_both_sides_share_their_spread() {
        let noise = Noise {
            free: 299,
            rows: RowDependence::Independent,
        };
        let side = |seed: u64| {
            let column = |axis: u64| {
                let random = Random::new(seed).branch(axis);
                let value = |row: u64| (random.uniform(row) - 0.5) * (row as f64).powi(2);
                Vec::from_iter((0..300).map(value))
            };
            orthonormal(Columns::new(300, (0..3).map(column)))
        };
        let rejects = |&trial: &u64| {
            neg_log_p(&side(2 * trial), &side(2 * trial + 1), noise, 0.0) > 20f64.ln()
        };
        assert!((25..=70).contains(&(0..1000).filter(rejects).count()));
    }
}
