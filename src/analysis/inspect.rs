//! The pieces that estimates are made of: cells, graph sums and the copula.

use crate::error::{Error, Result, ensure};
use crate::estimator::{CellSize, Estimator, NeighborGraph};
use crate::methods::copula;
use crate::numeric::lanes::all_finite;
use crate::partition;
use crate::plan::Prepared;
use crate::plan::{Measure, Query, Statistic};
use crate::prepare::isotropy::unit_transform;
use crate::runtime::parallel;
use crate::sample::Batch;

/// The cells of a partition. A cell holds the rows above its lower bounds, up to and including its
/// upper ones.
#[derive(Clone, Debug)]
pub struct Partition {
    /// Cell after cell, a lower bound for each column. Outer cells reach to infinity.
    pub lower: Vec<f64>,
    /// The matching upper bounds.
    pub upper: Vec<f64>,
    /// The rows in each cell.
    pub counts: Vec<usize>,
    /// Each cell's share of the estimate, in nats.
    pub contributions: Vec<f64>,
}

impl Query {
    /// The cells that the query's estimator makes of a batch; by default those of the corrected
    /// tree.
    pub fn partition(&self, batch: Batch) -> Result<Partition> {
        let estimator = self
            .estimator
            .clone()
            .unwrap_or(Estimator::Tree(CellSize::default()));
        let Prepared { problem, table, .. } =
            self.clone().using(estimator.clone()).prepare(batch)?;
        let scheme = estimator
            .scheme(table.len(), problem.width())
            .ok_or_else(|| {
                Error::Input(format!(
                    "{} has no cells; use Tree, Gessaman or Grid",
                    estimator.name()
                ))
            })?;
        let sample = table.sample();
        let cells = parallel::run(problem.nanos(table.len()), || {
            partition::information(&sample.views(), &problem.sides, scheme)
        });
        let origins = table.origins(0..table.len(), &problem.axes);
        let open = |([low, high], origin): ([f64; 2], &f64)| {
            (
                low.next_down() + origin,
                if high == f64::MAX {
                    f64::INFINITY
                } else {
                    high + origin
                },
            )
        };
        let (lower, upper) = cells
            .cuts
            .bounds(problem.width())
            .into_iter()
            .zip(origins.iter().cycle())
            .map(open)
            .unzip();
        Ok(Partition {
            lower,
            upper,
            counts: cells.counts,
            contributions: cells.contributions,
        })
    }
}

/// The sum over a neighbor graph's edges of their lengths to a power.
#[derive(Clone, Copy, Debug)]
pub struct GraphSum {
    /// The sum, L.
    pub value: f64,
    /// The limit of L / n^(1 - p / d) for uniform rows on the unit cube.
    pub gamma: f64,
    /// The rows used.
    pub n: usize,
}

impl GraphSum {
    /// The sum for the complete rows of a batch's one argument, with an edge to each of these
    /// `neighbors`.
    pub fn new(batch: Batch, power: f64, neighbors: &[usize]) -> Result<Self> {
        let estimator = Estimator::NeighborGraph(NeighborGraph {
            neighbors: neighbors.to_vec(),
            corrected: false,
        });
        let query = Query::new(Measure::Entropy {
            alpha: 1.0,
            resolution: None,
        })
        .using(estimator);
        let Prepared { problem, table, .. } = query.prepare(batch)?;
        let (sample, width) = (table.sample(), problem.width() as f64);
        ensure!(
            (0.0..=width).contains(&power),
            "p is {power}; it must be from 0 to the number of columns, {width}"
        );
        let Some(Statistic::Graph(mut graph)) = problem.statistic() else {
            unreachable!("the estimator is a graph")
        };
        graph.alpha = 1.0 - power / width;
        let value = if graph.alpha == 1.0 {
            (sample.len() * graph.neighbors.len()) as f64
        } else {
            let (transform, log_volume) = unit_transform(&sample.views());
            let sum = parallel::run(problem.nanos(sample.len()), || {
                graph.sum(&transform.apply(&sample, problem.random()).views(), None)
            });
            (graph.log_total(&sum) + log_volume * power / width).exp()
        };
        Ok(Self {
            value,
            gamma: graph.log_gamma().exp(),
            n: sample.len(),
        })
    }
}

/// For each column of a batch's one argument, each value's rank over the number of values. Equal
/// values share their highest rank, and a missing value stays missing.
pub fn empirical_copula(batch: Batch) -> Result<Vec<Vec<f64>>> {
    let (_, table) = Query::new(Measure::Entropy {
        alpha: 1.0,
        resolution: None,
    })
    .admit(batch)?;
    let ranks = |column: &[f64]| {
        if all_finite(column) {
            return copula::ranks(column);
        }
        let present: Vec<f64> = column
            .iter()
            .copied()
            .filter(|value| !value.is_nan())
            .collect();
        let mut ranks = copula::ranks(&present).into_iter();
        column
            .iter()
            .map(|value| {
                if value.is_nan() {
                    f64::NAN
                } else {
                    ranks.next().unwrap_or(f64::NAN)
                }
            })
            .collect()
    };
    Ok(parallel::run(
        30.0 * (table.len() * table.width()) as f64,
        || parallel::map(table.sample().views(), ranks),
    ))
}
