//! The generalized covariance measure of Shah and Peters, for several features a side.
//!
//! A and B hold orthonormal residuals, with rows aₜ and bₜ. The statistic is Q = ‖AᵀB‖². If the
//! sides are independent it is close to M χ²(ν) / ν, for a mean M and ν degrees of freedom that are
//! measured from the rows, so that neither equal variances nor normal noise is assumed.

use std::ops::Range;

use nalgebra::DMatrix;
use statrs::function::gamma::{checked_gamma_ur, ln_gamma};

use super::tuning::{
    CORRELATION_ROWS, CORRELATION_WORK, MOST_CORRELATED_PRODUCTS, SHIFTED_PRODUCTS,
};
use crate::numeric::lanes::{dot, extent};
use crate::numeric::random::mix;
use crate::prepare::least_squares::{cross, products, select};

/// What is known of the residuals that a statistic is made from.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    /// Their degrees of freedom.
    pub free: usize,
    pub rows: RowDependence,
}

/// How the rows of the residuals may be related under the null hypothesis.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowDependence {
    /// Any pairing of the two sides' rows is as likely.
    Exchangeable,
    /// They are independent, but the sides may share their spread.
    Independent,
    /// Rows that are close in time may still be alike.
    Serial,
    /// Both sides are whitened series, and may also keep a trace of one cycle.
    Whitened,
}

/// Minus the logarithm of the p-value of Q, or 0 if that is sure to be below `wanted`.
pub(super) fn surprise(a: &[Vec<f64>], b: &[Vec<f64>], noise: Noise, wanted: f64) -> f64 {
    let count = (a.len() * b.len()) as f64;
    if count == 0.0 || noise.free == 0 {
        return 0.0;
    }

    let statistic = cross(a, b).norm_squared();
    let [a_squares, b_squares] = [a, b].map(row_squares);
    let mut mean = count / noise.free as f64;

    // Over all pairings that mean is exact, and Q is χ² if no one pair of rows can move it far.
    let greatest_term = extent(&a_squares).1 * extent(&b_squares).1 * noise.free as f64;
    if noise.rows == RowDependence::Exchangeable && greatest_term <= count.sqrt() {
        return chi_squared_surprise(count * statistic / mean, count);
    }

    // Each candidate for M is too low in some case, and the greatest is safe in all of them.
    let inflation = a[0].len() as f64 / noise.free as f64;
    mean = mean.max(inflation * dot(&a_squares, &b_squares));
    if matches!(noise.rows, RowDependence::Serial | RowDependence::Whitened) {
        mean = mean.max(inflation * variance_by_blocks(a, b));
    }
    if noise.rows == RowDependence::Whitened {
        mean = mean.max(mean_over_shifts(a, b));
    }

    let ratio = statistic / mean;
    if ratio > 1.0 && chi_squared_surprise(count * ratio, count) < wanted {
        return 0.0;
    }
    let freedom = if ratio > 1.0 { freedom(a, b) } else { count };
    chi_squared_surprise(freedom * ratio, freedom)
}

/// |aₜ|² for each row.
fn row_squares(columns: &[Vec<f64>]) -> Vec<f64> {
    let mut squares = vec![0.0; columns[0].len()];
    for column in columns {
        for (sum, value) in squares.iter_mut().zip(column) {
            *sum += value * value;
        }
    }
    squares
}

/// The summed variances of the entries of AᵀB, from how they differ between blocks of √n rows.
fn variance_by_blocks(a: &[Vec<f64>], b: &[Vec<f64>]) -> f64 {
    let rows = a[0].len();
    let length = rows.isqrt();
    let blocks = rows / length;

    let mut total = DMatrix::zeros(a.len(), b.len());
    let mut squares = 0.0;
    for block in 0..blocks {
        let block = block * length..(block + 1) * length;
        let sums = cross(&slices(a, block.clone()), &slices(b, block));
        squares += sums.norm_squared();
        total += sums;
    }
    let variance = (squares - total.norm_squared() / blocks as f64) / (blocks - 1) as f64;
    variance * rows as f64 / length as f64
}

/// The mean of Q with one side shifted by one to three sixteenths of the rows. A shift that wrapped
/// round would break a cycle's phase.
fn mean_over_shifts(a: &[Vec<f64>], b: &[Vec<f64>]) -> f64 {
    let rows = a[0].len();
    let shifts = SHIFTED_PRODUCTS.div_ceil(a.len() * b.len());
    let statistic = |draw: usize| {
        let shift = 1 + rows / 16 + (mix(draw as u64) % (1 + rows as u64 / 8)) as usize;
        let sums = cross(&slices(a, shift..rows), &slices(b, 0..rows - shift));
        sums.norm_squared() * rows as f64 / (rows - shift) as f64
    };
    (0..shifts).map(statistic).sum::<f64>() / shifts as f64
}

fn slices(columns: &[Vec<f64>], rows: Range<usize>) -> Vec<&[f64]> {
    columns.iter().map(|column| &column[rows.clone()]).collect()
}

/// ν = Σ wₛwₜ / Σ (aₛ·aₜ)²(bₛ·bₜ)² over s ≠ t, where wₜ = |aₜ|²|bₜ|². This is Satterthwaite's rule.
fn freedom(a: &[Vec<f64>], b: &[Vec<f64>]) -> f64 {
    let count = a.len() * b.len();
    if count == 1 || count > MOST_CORRELATED_PRODUCTS {
        return count as f64;
    }

    let rows = a[0].len();
    let sampled = (CORRELATION_WORK / (count * count)).max(CORRELATION_ROWS);
    let rows: Vec<usize> = (0..rows).step_by(rows.div_ceil(sampled)).collect();
    let products = products(&select(a, &rows), &select(b, &rows));

    let weights = row_squares(&products);
    let same_row = dot(&weights, &weights);
    let pairs = weights.iter().sum::<f64>().powi(2) - same_row;
    let overlap = cross(&products, &products).norm_squared() - same_row;
    (pairs / overlap.max(f64::MIN_POSITIVE)).clamp(1.0, count as f64)
}

/// Minus the logarithm of the chance that χ² is above a value. It does not underflow.
pub(super) fn chi_squared_surprise(value: f64, freedom: f64) -> f64 {
    let shape = freedom / 2.0;
    let point = value / 2.0;
    match checked_gamma_ur(shape, point) {
        Ok(tail) if tail > 1e-280 => -tail.min(1.0).ln(),
        // Far out, the tail is the density over its rate of decay.
        Ok(tail) if !tail.is_nan() => {
            point - (shape - 1.0) * point.ln() + ln_gamma(shape) + (-(shape - 1.0) / point).ln_1p()
        }
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::prepare::least_squares::Span;

    #[test]
    fn the_tail_matches_tables_and_a_closed_form() {
        assert!((chi_squared_surprise(3.841_458_82, 1.0) - 20f64.ln()).abs() < 1e-6);
        assert_eq!(chi_squared_surprise(0.0, 3.0), 0.0);
        for value in [10.0, 1200.0, 1400.0, 1e6] {
            // With four degrees of freedom the tail is exp(-x / 2) (1 + x / 2).
            let expected = value / 2.0 - f64::ln_1p(value / 2.0);
            assert!((chi_squared_surprise(value, 4.0) - expected).abs() < 1e-4);
        }
    }

    #[test]
    fn the_level_holds_when_both_sides_share_their_spread() {
        let span = Span::new(300);
        let noise = Noise {
            free: 299,
            rows: RowDependence::Independent,
        };
        let side = |seed: u64| {
            let column = |axis: u64| {
                let random = Random::new(seed).branch(axis);
                let value = |row: u64| (random.uniform(row) - 0.5) * (row as f64).powi(2);
                (0..300).map(value).collect()
            };
            span.novel((0..3).map(column).collect())
        };
        let rejects = |&trial: &u64| {
            surprise(&side(2 * trial), &side(2 * trial + 1), noise, 0.0) > 20f64.ln()
        };
        assert!((25..=70).contains(&(0..1000).filter(rejects).count()));
    }
}
