//! Rényi information as minus the entropy of the empirical copula (Pál, Póczos and Szepesvári).
//!
//! Balls near the faces of the cube are partly empty, which costs 1.5 nats in ten dimensions, and
//! so are balls on a ridge. The corrected form breaks ties, and subtracts the same graph's error on
//! the Gaussian copula that fits the rows.

use super::simulation::{FULLY_SIMULATED_ROWS, simulate};
use super::{Computation, Fit, NeighborPlan};
use crate::estimate::Method;
use crate::linalg::{Cholesky, Matrix, covariance};
use crate::neighbors::graph::Graph;
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::special::normal_quantile;
use crate::prepare::{Folds, Transform};
use crate::runtime::parallel;
use crate::sample::{Sample, is_constant, views};
use crate::stats::moments::mean;
use crate::stats::ranks::shares;
use crate::stats::{Levels, MarginalMap, gaussian, jitter};

pub(crate) struct CopulaGraph<'a> {
    pub graph: Graph,
    pub sample: Sample<'a>,
    pub folds: Folds,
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
        let few = untied.subsample(2 * FULLY_SIMULATED_ROWS);
        let covariance = covariance(
            few.len(),
            parallel::map(few.views(), |column| {
                Vec::from_iter(shares(column).into_iter().map(normal_quantile))
            }),
        );

        // Ranks cannot show a relation sharper than their own spacing, so the copula stops there.
        let blur = (graph.farthest() as f64 / few.len() as f64).powi(2);
        let correlation = Matrix::from_fn(graph.width, graph.width, |i, j| match i == j {
            true => 1.0,
            false => {
                (1.0 - blur) * covariance[(i, j)] / (covariance[(i, i)] * covariance[(j, j)]).sqrt()
            }
        });
        let Some(truth) = gaussian_information(&correlation, graph.alpha) else {
            return 0.0;
        };

        let cholesky = Cholesky::new(&correlation);
        let error = |rows, random| {
            plain(
                graph,
                &Vec::from_iter(gaussian::simulate(&cholesky, rows, random).iter()),
            ) - truth
        };
        let total = (3 * untied.len()).min(1 << 13);
        simulate(
            self.folds.rows_each(),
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
            || self.folds.map(&sample, |rows| plain(&graph, &rows.views())),
            || {
                if self.is_corrected {
                    self.bias(&graph, &sample)
                } else {
                    0.0
                }
            },
        );

        let mut fit = Fit::new(mean(&values), Method::NeighborGraph)
            .limited_by(self.folds.rows_each(), graph.farthest());
        fit.value -= bias;
        fit
    }

    fn local(&self) -> Vec<f64> {
        let (sample, graph) = self.prepared();
        self.folds.map_rows(&sample, |rows| {
            let copula = parallel::map(&rows.columns, |column| ranks(column));
            let entropies = graph.local(&views(&copula), None);
            entropies.into_iter().map(|entropy| -entropy).collect()
        })
    }

    /// A map to the unit cube that a stream can freeze.
    fn tracking(&self) -> Option<NeighborPlan> {
        let probes = self.sample.subsample(1 << 12);
        let width = |axis| {
            Levels::if_tied(&probes.ascending(axis)).map_or(0.0, |levels| levels.jitter_width())
        };
        let mut transform = Transform::jittering((0..probes.width()).map(width).collect());

        let jittered = transform.apply(&probes, self.random);
        let uniform = |axis| {
            MarginalMap::uniform_scores(&jittered.ascending(axis), MarginalMap::MOST_KNOTS - 1)
        };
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
fn gaussian_information(correlation: &Matrix, alpha: f64) -> Option<f64> {
    let log_volume = |matrix: &Matrix| Some(Cholesky::of_definite(matrix)?.log_volume(0));
    let shannon = -log_volume(correlation)?;
    if alpha == 1.0 {
        return Some(shannon);
    }

    let identity = Matrix::identity(correlation.nrows(), correlation.nrows());
    Some(shannon + log_volume(&(identity * alpha + correlation * (1.0 - alpha)))? / (1.0 - alpha))
}
