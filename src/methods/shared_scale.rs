//! Dependence among columns that share a random scale, as returns on one market do.
//!
//! Such rows are elliptical: R A U, for a radius R of any law, a matrix A and a uniform direction U.
//! In d columns their entropy is log |A| + h(log R) + d E log R + log of the sphere's area, which
//! needs only the entropy of a scalar. Every margin has the law of R U₁. So the columns' ranks are
//! mapped to that law and the radii are measured again, until the two agree.

use statrs::function::gamma::ln_gamma;

use super::{Fit, Known};
use crate::estimate::Method;
use crate::linalg::{Cholesky, Columns, Matrix, submatrix};
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::numeric::special::normal_quantile;
use crate::regression::orthonormal;
use crate::runtime::parallel;
use crate::sample::Sides;
use crate::stats::gaussian::{NORMAL_ENTROPY, chance_log_volume, excess_kurtosis, white_noise};
use crate::stats::moments::mean;
use crate::stats::ranks::{normal_scores, shares};
use crate::stats::spacings::Spacings;
use crate::stats::{SIGNIFICANT, subsample};

/// The times that the margins are mapped. More change the value by about a thousandth.
const ROUNDS: usize = 5;

/// For `columns` with no ties. `None` unless their tails are heavy together.
pub(crate) fn shared_scale(columns: &Columns, sides: &Sides, random: Random) -> Option<Known> {
    let rows = columns.rows();
    let width = columns.width();
    let mut mapped = Columns::new(rows, parallel::map(columns.iter(), normal_scores));
    let white = orthonormal(mapped.clone());
    if white.width() < width || excess_kurtosis(&white) < SIGNIFICANT {
        return None;
    }

    // U₁, from eight entries of each of some normal rows over their length.
    let normal = white_noise(
        rows.min(1 << 10).max(2 * width),
        width,
        random,
        normal_quantile,
    );
    let lengths = Vec::from_iter(
        normal
            .squared_norms()
            .iter()
            .map(|norm| norm.sqrt().recip()),
    );
    let directions = normal.first(8).weighted(&lengths).into_values();

    let ranks = parallel::map(columns.iter(), shares);
    let mut shape = mapped.cross(&mapped);
    for _ in 0..ROUNDS {
        let radii = log_radii(&mapped, &shape).1;
        let draw = |place: usize| {
            radii[place % rows].exp()
                * directions[subsample::below(random.bits(place as u64), directions.len())]
        };
        let margin = sorted(&Vec::from_iter((0..8 * rows).map(draw)));
        for (column, ranks) in mapped.iter_mut().zip(&ranks) {
            for (value, rank) in column.iter_mut().zip(ranks) {
                *value = margin[(rank * margin.len() as f64) as usize];
            }
        }
        shape = tyler_step(&mapped, &shape);
    }
    shape = tyler_step(&mapped, &shape);

    let mut value = 0.0;
    let mut local = vec![0.0; rows];
    let margins = sides
        .margins()
        .into_iter()
        .map(|margin| (margin.weight as f64, margin.axes));
    for (weight, axes) in margins.chain([(-1.0, Vec::from_iter(0..width))]) {
        let own = Columns::new(rows, axes.iter().map(|&axis| mapped.column(axis)));
        let (entropy, log_densities) = density(&own, &submatrix(&shape, &axes));
        value += weight * entropy;
        local
            .iter_mut()
            .zip(log_densities)
            .for_each(|(term, log)| *term -= weight * log);
    }
    value.is_finite().then_some(Known {
        fit: Fit::new(value, Method::SharedScale),
        local,
    })
}

/// log |A|, and each row's log R.
fn log_radii(columns: &Columns, shape: &Matrix) -> (f64, Vec<f64>) {
    let cholesky = Cholesky::new(shape);
    let squares = columns
        .combined(cholesky.whitening().as_ref())
        .squared_norms();
    let logs = squares.iter().map(|square| 0.5 * square.max(1e-30).ln());
    (cholesky.log_volume(0), logs.collect())
}

/// The covariance of the rows' directions (Tyler, 1987), scaled to a mean variance of 1.
fn tyler_step(columns: &Columns, shape: &Matrix) -> Matrix {
    let weights = Vec::from_iter(log_radii(columns, shape).1.iter().map(|log| (-log).exp()));
    let directions = columns.weighted(&weights);
    let covariance = directions.cross(&directions);
    let variance = covariance.diagonal().column_vector().sum() / columns.width() as f64;
    covariance / variance
}

/// The entropy of elliptical rows, and their log densities up to one constant for all.
fn density(columns: &Columns, shape: &Matrix) -> (f64, Vec<f64>) {
    let width = columns.width() as f64;
    let (log_volume, radii) = log_radii(columns, shape);
    let spacings = Spacings::new(&radii);

    let log_area = 2f64.ln() + 0.5 * width * std::f64::consts::PI.ln() - ln_gamma(0.5 * width);
    let chance = chance_log_volume(columns.rows(), 0..columns.width());
    let entropy =
        log_volume - chance + spacings.entropy() + NORMAL_ENTROPY + width * mean(&radii) + log_area;
    let pairs = spacings.log_densities(&radii).into_iter().zip(&radii);
    (
        entropy,
        pairs.map(|(log, radius)| log - width * radius).collect(),
    )
}
