//! Rényi information as minus the entropy of the empirical copula (Pál, Póczos and Szepesvári).
//!
//! Balls near the faces of the cube are partly empty, which costs 1.5 nats in ten dimensions, and
//! so are balls on a ridge. The corrected form breaks ties, and subtracts the same graph's error on
//! the Gaussian copula that fits the rows.

use nalgebra::DMatrix;

use super::fit::mean;
use super::simulation::{FULLY_SIMULATED_ROWS, simulate};
use super::{Computation, Fit, NeighborPlan};
use crate::estimate::Method;
use crate::neighbors::graph::Graph;
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::special::normal_quantile;
use crate::prepare::gaussian::{Whitening, covariance};
use crate::prepare::jitter::jitter;
use crate::prepare::scale::evenly;
use crate::prepare::{Levels, MarginalMap, Thinning, Transform};
use crate::runtime::parallel;
use crate::sample::{Sample, is_constant, views};

pub(crate) struct CopulaGraph<'a> {
    pub graph: Graph,
    pub sample: Sample<'a>,
    pub thinning: Thinning,
    pub is_corrected: bool,
    pub random: Random,
}

impl CopulaGraph<'_> {
    /// The columns that enter, and the graph on them.
    fn prepared(&self) -> (Sample<'_>, Graph) {
        let sample = &self.sample;
        if !self.is_corrected {
            return (sample.slice(0..sample.len()), self.graph.clone());
        }

        let varying = (0..sample.width()).filter(|&axis| !is_constant(&sample.columns[axis]));
        let untied = parallel::map(varying.zip(0..), |(axis, place)| {
            let Some(levels) = Levels::if_tied(&sample.ascending(axis)) else {
                return sample.columns[axis].to_vec();
            };
            let mut codes = levels.map(&sample.columns[axis], |level| level as f64);
            jitter(
                &mut codes,
                |_| 1.0,
                &sample.numbers,
                self.random.branch(place),
            );
            codes
        });
        let graph = Graph {
            width: untied.len(),
            ..self.graph.clone()
        };
        (sample.with_columns(untied), graph)
    }

    /// The error of [`plain`] on the Gaussian copula that fits the rows.
    fn bias(&self, graph: &Graph, untied: &Sample) -> f64 {
        let scores = parallel::map(&untied.columns, |column| {
            let ranks = ranks(&evenly(column, 2 * FULLY_SIMULATED_ROWS));
            let half_step = 0.5 / ranks.len() as f64;
            ranks
                .iter()
                .map(|rank| normal_quantile(rank - half_step))
                .collect::<Vec<_>>()
        });
        let covariance = covariance(&views(&scores));

        // Ranks cannot show a relation sharper than their own spacing, so the copula stops there.
        let blur = (graph.farthest() as f64 / scores[0].len() as f64).powi(2);
        let correlation = covariance.map_with_location(|i, j, entry| match i == j {
            true => 1.0,
            false => (1.0 - blur) * entry / (covariance[(i, i)] * covariance[(j, j)]).sqrt(),
        });
        let Some(truth) = gaussian_information(&correlation, graph.alpha) else {
            return 0.0;
        };

        let whitening = Whitening::new(&correlation);
        let error = |rows, random| plain(graph, &views(&whitening.simulate(rows, random))) - truth;
        let total = (3 * untied.len()).min(1 << 13);
        simulate(
            self.thinning.rows_each(),
            total,
            graph.width,
            self.random,
            error,
        )
    }
}

impl Computation for CopulaGraph<'_> {
    fn fit(&self) -> Fit {
        let (sample, graph) = self.prepared();
        let (values, bias) = parallel::join(
            self.is_corrected,
            || {
                self.thinning
                    .map(&sample, |rows| plain(&graph, &rows.views()))
            },
            || {
                if self.is_corrected {
                    self.bias(&graph, &sample)
                } else {
                    0.0
                }
            },
        );

        let mut fit = Fit::new(mean(&values), Method::NeighborGraph)
            .limited_by(self.thinning.rows_each(), graph.farthest());
        fit.value -= bias;
        fit
    }

    fn local(&self) -> Vec<f64> {
        let (sample, graph) = self.prepared();
        self.thinning.map_rows(&sample, |rows| {
            let copula = parallel::map(&rows.columns, |column| ranks(column));
            let entropies = graph.local(&views(&copula), None);
            entropies.into_iter().map(|entropy| -entropy).collect()
        })
    }

    /// A map to the unit cube that a stream can freeze.
    fn tracking(&self) -> Option<NeighborPlan> {
        let probes = self.sample.probes(1 << 12);
        let width = |axis| {
            Levels::if_tied(&probes.ascending(axis)).map_or(0.0, |levels| levels.jitter_width())
        };
        let mut transform = Transform::jittering((0..probes.width()).map(width).collect());

        let jittered = transform.apply(&probes, self.random);
        let uniform = |axis| MarginalMap::uniform_scores(&jittered.ascending(axis));
        transform.marginals = (0..probes.width()).map(uniform).collect();
        Some(NeighborPlan::new(transform, false))
    }
}

/// Each value's rank over the number of values. Equal values share their highest rank.
pub(crate) fn ranks(column: &[f64]) -> Vec<f64> {
    let above = parallel::tabulate(column.len(), |row| column[row].next_up());
    Sorted::new(column).map_places(&above, |rank| rank as f64 / column.len() as f64)
}

fn plain(graph: &Graph, columns: &[&[f64]]) -> f64 {
    let copula = parallel::map(columns, |column| ranks(column));
    -graph.entropy(&views(&copula))
}

/// `None` where it is infinite, as it can be above order 1.
fn gaussian_information(correlation: &DMatrix<f64>, alpha: f64) -> Option<f64> {
    let log_determinant =
        |matrix: DMatrix<f64>| matrix.cholesky().map(|factor| factor.ln_determinant());
    let shannon = -0.5 * log_determinant(correlation.clone())?;
    if alpha == 1.0 {
        return Some(shannon);
    }

    let identity = DMatrix::identity(correlation.nrows(), correlation.nrows());
    let blend = identity * alpha + correlation * (1.0 - alpha);
    Some(shannon + 0.5 * log_determinant(blend)? / (1.0 - alpha))
}
