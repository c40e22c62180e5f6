//! The error that a neighbor graph makes on simulated rows whose true value is known.

use std::f64::consts::PI;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use nalgebra::{DMatrix, DVector};

use super::copula;
use super::fit::mean;
use crate::neighbors::graph::Graph;
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::numeric::special::normal_quantile;
use crate::prepare::gaussian::{Whitening, covariance, white_noise};
use crate::prepare::scale::probes;
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// Beyond so many rows, only one in eight is simulated.
const FULLY_SIMULATED_ROWS: usize = 1 << 14;
const MOST_RUNS: usize = 32;
const REMEMBERED: usize = 256;

/// Independent columns of unit variance.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Normal,
    Box,
}

type Simulation = (Graph, usize, Shape, u64);

/// An entropy's bias does not depend on the data, and windows and loops ask for the same ones again
/// and again. Lock-free, because a lock held during a fork is never released in the child.
static RECENT: ArcSwapOption<Vec<(Simulation, f64)>> = ArcSwapOption::const_empty();

/// The error of the plain entropy on rows shaped like these round ones. Walls bias it up, and tails
/// bias it down.
pub(super) fn of_entropy(graph: &Graph, round: &Sample, stride: usize, seed: u64) -> f64 {
    let walls = wall_share(round);
    let shapes = [(Shape::Normal, 1.0 - walls), (Shape::Box, walls)]
        .into_iter()
        .filter(|&(_, weight)| weight > 0.0);
    // Four sizes to each doubling are simulated, so that samples of about one size share the work.
    let rows = round.len() / stride;
    let simulated = rows.next_multiple_of(if rows < 64 {
        1
    } else {
        1 << (rows.ilog2() - 2)
    });
    let bias: f64 = shapes
        .map(|(shape, weight)| weight * on_shape(graph, simulated, shape, seed))
        .sum();
    carried(bias, simulated, rows, graph.width)
}

/// The share of the ends of the columns at which the density stops at a wall rather than tailing
/// off.
fn wall_share(sample: &Sample) -> f64 {
    let walls = |column: &[f64]| {
        let ascending = sorted(&probes(column, 1 << 12));
        let quantile = |share: f64| ascending[(share * ascending.len() as f64) as usize];
        // The outer stretch is 0.3 of the inner one at a wall, and 1.2 times it in a normal tail.
        let wall = |[end, middle, inner]: [f64; 3]| {
            let ratio = (quantile(middle) - quantile(end)) / (quantile(inner) - quantile(middle));
            if ratio < 0.85 {
                ((0.85 - ratio) / 0.5).min(1.0)
            } else {
                0.0
            }
        };
        (wall([0.005, 0.05, 0.2]) + wall([0.995, 0.95, 0.8])) / 2.0
    };
    let chance = (2.0 / (sample.len() as f64).sqrt()).min(0.5);
    ((mean(&sample.views().into_iter().map(walls).collect::<Vec<_>>()) - chance) / (1.0 - chance))
        .max(0.0)
}

fn on_shape(graph: &Graph, rows: usize, shape: Shape, seed: u64) -> f64 {
    let (simulation, alpha) = ((graph.clone(), rows, shape, seed), graph.alpha);
    let recent = RECENT.load_full().unwrap_or_default();
    if let Some(&(_, bias)) = recent.iter().find(|(known, _)| *known == simulation) {
        return bias;
    }
    let (quantile, entropy): (fn(f64) -> f64, f64) = match shape {
        Shape::Normal => (
            normal_quantile,
            0.5 * (2.0 * PI).ln()
                + if alpha == 1.0 {
                    0.5
                } else {
                    0.5 * alpha.ln() / (alpha - 1.0)
                },
        ),
        Shape::Box => (|share| share, 0.5 * 12f64.ln()),
    };
    let bias = simulate(rows, 1 << 13, graph.width, seed, |rows, random| {
        graph.entropy(&views(&white_noise(rows, graph.width, random, quantile)))
            - graph.width as f64 * entropy
    });
    RECENT.rcu(|recent| {
        let earlier = recent
            .iter()
            .flat_map(|recent| recent.iter().take(REMEMBERED - 1).cloned());
        Some(Arc::new(
            [(simulation.clone(), bias)]
                .into_iter()
                .chain(earlier)
                .collect(),
        ))
    });
    bias
}

/// The error of [`copula::plain`] on the Gaussian copula that fits the sample. Balls near the faces
/// of the cube are partly empty, which costs 1.5 nats in ten dimensions, and so are balls on a
/// ridge.
pub(super) fn of_copula(graph: &Graph, sample: &Sample, stride: usize, seed: u64) -> f64 {
    let scores = parallel::map(&sample.columns, |column| {
        let ranks = copula::ranks(&probes(column, 2 * FULLY_SIMULATED_ROWS));
        ranks
            .iter()
            .map(|rank| normal_quantile(rank - 0.5 / ranks.len() as f64))
            .collect::<Vec<_>>()
    });
    let covariance = covariance(&views(&scores));
    // Ranks cannot show a relation sharper than their own spacing, so the copula is kept short of
    // that.
    let blur = (graph.farthest() as f64 / scores[0].len() as f64).powi(2);
    let correlation = covariance.map_with_location(|i, j, entry| {
        if i == j {
            1.0
        } else {
            (1.0 - blur) * entry / (covariance[(i, i)] * covariance[(j, j)]).sqrt()
        }
    });
    let Some(truth) = gaussian_information(&correlation, graph.alpha) else {
        return 0.0;
    };
    let whitening = Whitening::new(&correlation);
    simulate(
        sample.len() / stride,
        (3 * sample.len()).min(1 << 13),
        graph.width,
        seed,
        |rows, random| copula::plain(graph, &views(&whitening.simulate(rows, random))) - truth,
    )
}

/// `None` where it is infinite, as it can be above order 1.
fn gaussian_information(correlation: &DMatrix<f64>, alpha: f64) -> Option<f64> {
    let log_determinant =
        |matrix: DMatrix<f64>| matrix.cholesky().map(|factor| factor.ln_determinant());
    let shannon = -0.5 * log_determinant(correlation.clone())?;
    if alpha == 1.0 {
        return Some(shannon);
    }
    let blend = DMatrix::identity(correlation.nrows(), correlation.nrows()) * alpha
        + correlation * (1.0 - alpha);
    Some(shannon + 0.5 * log_determinant(blend)? / (1.0 - alpha))
}

/// The error of a divergence on the two normal distributions that fit the samples, whose own
/// estimate is `found`. Neighbors fall short wherever the reference is thin. The error counts only
/// as far as the normals explain `found`.
pub(super) fn of_divergence(
    graph: &Graph,
    samples: [&Sample; 2],
    strides: [usize; 2],
    found: f64,
    seed: u64,
) -> f64 {
    let fitted = samples.map(|sample| sample.probes(FULLY_SIMULATED_ROWS));
    let [own, foreign] = fitted.each_ref().map(|sample| covariance(&sample.views()));
    let shift = DVector::from_fn(graph.width, |axis, _| {
        mean(&fitted[0].columns[axis]) - mean(&fitted[1].columns[axis])
    });
    let (rows, reference_rows) = (samples[0].len() / strides[0], samples[1].len() / strides[1]);
    let noise = 2.0 / (rows.min(reference_rows) as f64).sqrt();
    // In few columns a small divergence has less bias than the simulation has noise.
    let is_biased = |truth: &f64| graph.width > 3 || *truth > 2.0 * noise;
    let Some(truth) = gaussian_divergence(&own, &foreign, &shift, graph.alpha).filter(is_biased)
    else {
        return 0.0;
    };
    let (own, foreign) = (Whitening::new(&own), Whitening::new(&foreign));
    if own.is_singular()
        || foreign.is_singular()
        || rows.min(reference_rows) < 4 * graph.width.max(graph.farthest())
    {
        return 0.0;
    }
    // The bias depends on the size of the reference, and only a little on that of the sample.
    let error = simulate(
        reference_rows,
        (3 * reference_rows).min(1 << 13),
        graph.width,
        seed,
        |count, random| {
            let own_rows = (rows * count / reference_rows)
                .clamp(4 * graph.width.max(graph.farthest()), 8 * count);
            let mut sample = own.simulate(own_rows, random.branch(u64::MAX));
            sample
                .iter_mut()
                .zip(&shift)
                .for_each(|(column, shift)| column.iter_mut().for_each(|value| *value += shift));
            graph.divergence(
                &views(&sample),
                &views(&foreign.simulate(count, random)),
                false,
            ) - truth
        },
    );
    let misfit = (found - truth - error) / (2.0 * noise + 0.1 * found.abs());
    if misfit.is_finite() {
        error / (1.0 + misfit.powi(4))
    } else {
        0.0
    }
}

/// For normals with these covariances, whose means are `shift` apart. `None` where it is infinite.
fn gaussian_divergence(
    own: &DMatrix<f64>,
    foreign: &DMatrix<f64>,
    shift: &DVector<f64>,
    alpha: f64,
) -> Option<f64> {
    let (blend, foreign) = (
        (foreign * alpha + own * (1.0 - alpha)).cholesky()?,
        foreign.clone().cholesky()?,
    );
    let log_ratio = foreign.ln_determinant() - own.clone().cholesky()?.ln_determinant();
    let spread = match alpha == 1.0 {
        true => foreign.solve(own).trace() - own.nrows() as f64,
        false => (blend.ln_determinant() - foreign.ln_determinant()) / (1.0 - alpha),
    };
    Some(0.5 * (alpha * shift.dot(&blend.solve(shift)) + spread + log_ratio))
}

/// The mean of `error` over enough seeded samples of so many rows to make `total` in all.
fn simulate(
    rows: usize,
    total: usize,
    width: usize,
    seed: u64,
    error: impl Fn(usize, Random) -> f64 + Sync,
) -> f64 {
    let simulated = rows.min(FULLY_SIMULATED_ROWS.max(rows / 8));
    let runs = (total / simulated).clamp(1, MOST_RUNS) as u64;
    let errors = parallel::map(0..runs, |run| {
        error(simulated, Random::new(seed).branch(u64::MAX - run))
    });
    carried(mean(&errors), simulated, rows, width)
}

/// A bias that was found on another number of rows. It falls as the distance between neighbors
/// does.
fn carried(bias: f64, simulated: usize, rows: usize, width: usize) -> f64 {
    bias * (simulated as f64 / rows as f64).powf(1.0 / width as f64)
}
