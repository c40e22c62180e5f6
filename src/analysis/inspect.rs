//! The pieces that estimates are made of: cells, graph sums and the copula.

use crate::error::{Error, Result, ensure};
use crate::estimator::{CellSize, Estimator, NeighborGraph};
use crate::methods::copula;
use crate::numeric::lanes::all_finite;
use crate::partition;
use crate::plan::{Measure, Prepared, Query, Statistic};
use crate::prepare::isotropy::unit_transform;
use crate::runtime::parallel;
use crate::sample::Batch;

/// The measure under which a batch of one argument is validated.
const ENTROPY: Measure = Measure::Entropy {
    alpha: 1.0,
    resolution: None,
};
/// About how long it takes to rank one value.
const RANK_NANOS: f64 = 30.0;

/// The cells of a partition. A cell's lower bounds are open, and its upper ones are closed.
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
    /// The cells that the query's estimator makes of a batch; by default the corrected tree's.
    pub fn partition(&self, batch: Batch) -> Result<Partition> {
        let default = Estimator::Tree(CellSize::default());
        let estimator = self.estimator.clone().unwrap_or(default);
        let query = self.clone().using(estimator.clone());
        let Prepared { problem, table, .. } = query.prepare(batch)?;
        let Some(scheme) = estimator.scheme(table.len(), problem.width()) else {
            let name = estimator.name();
            return Err(Error::Input(format!(
                "{name} has no cells; use Tree, Gessaman or Grid"
            )));
        };

        let sample = table.sample();
        let cells = parallel::run(problem.nanos(table.len()), || {
            partition::information(&sample.views(), &problem.sides, scheme)
        });

        // The cells' bounds are closed, finite, and measured from each column's origin.
        let bounds = cells.cuts.bounds(problem.width());
        let origins = table.origins(0..table.len(), &problem.axes);
        let mut lower = Vec::with_capacity(bounds.len());
        let mut upper = Vec::with_capacity(bounds.len());
        for (&[low, high], origin) in bounds.iter().zip(origins.iter().cycle()) {
            let high = if high == f64::MAX {
                f64::INFINITY
            } else {
                high
            };
            lower.push(low.next_down() + origin);
            upper.push(high + origin);
        }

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
    /// The sum for the complete rows of a batch's one argument, with edges to these `neighbors`.
    pub fn new(batch: Batch, power: f64, neighbors: &[usize]) -> Result<Self> {
        let estimator = Estimator::NeighborGraph(NeighborGraph {
            neighbors: neighbors.to_vec(),
            corrected: false,
        });
        let query = Query::new(ENTROPY).using(estimator);
        let Prepared { problem, table, .. } = query.prepare(batch)?;
        let sample = table.sample();
        let width = problem.width() as f64;
        ensure!(
            (0.0..=width).contains(&power),
            "p is {power}; it must be from 0 to the number of columns, {width}"
        );

        let Some(Statistic::Graph(mut graph)) = problem.statistic() else {
            unreachable!("the estimator is a graph")
        };
        graph.alpha = 1.0 - power / width;

        let value = if graph.alpha == 1.0 {
            // To the power 0, every edge adds 1.
            (sample.len() * graph.neighbors.len()) as f64
        } else {
            // Extreme columns are scaled for the search, and the sum is scaled back.
            let (transform, log_volume) = unit_transform(&sample.views());
            let sum = parallel::run(problem.nanos(sample.len()), || {
                let scaled = transform.apply(&sample, problem.random());
                graph.sum(&scaled.views(), None)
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
    let (_, table) = Query::new(ENTROPY).admit(batch)?;
    let nanos = RANK_NANOS * (table.len() * table.width()) as f64;
    Ok(parallel::run(nanos, || {
        parallel::map(table.sample().views(), ranks_of_present)
    }))
}

/// Ranks the values that are not missing among themselves.
fn ranks_of_present(column: &[f64]) -> Vec<f64> {
    if all_finite(column) {
        return copula::ranks(column);
    }

    let mut present = column.to_vec();
    present.retain(|value| !value.is_nan());

    let mut ranks = vec![f64::NAN; column.len()];
    let present_rows = (0..column.len()).filter(|&row| !column[row].is_nan());
    for (row, rank) in present_rows.zip(copula::ranks(&present)) {
        ranks[row] = rank;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    fn uniform(seed: u64, rows: u64) -> Vec<f64> {
        (0..rows)
            .map(|row| Random::new(seed).uniform(row))
            .collect()
    }

    #[test]
    fn each_cell_counts_the_rows_within_its_bounds() {
        // The first column is rounded, so that rows lie on the cuts.
        let x = Vec::from_iter(uniform(0, 600).iter().map(|x| (20.0 * x).floor()));
        let y = uniform(1, 600);
        let query = Query::new(Measure::MutualInformation { alpha: 1.0 });
        let cells = query.partition(Batch::scalars(&[&x, &y])).unwrap();

        assert!(cells.counts.len() > 8);
        assert_eq!(cells.counts.iter().sum::<usize>(), 600);
        for (cell, &count) in cells.counts.iter().enumerate() {
            let holds = |axis: usize, value: f64| {
                cells.lower[2 * cell + axis] < value && value <= cells.upper[2 * cell + axis]
            };
            let inside = (0..600).filter(|&row| holds(0, x[row]) && holds(1, y[row]));
            assert_eq!(inside.count(), count);
        }
    }

    #[test]
    fn a_graph_sum_matches_brute_force() {
        let x = uniform(2, 150);
        let y = uniform(3, 150);

        let mut expected = 0.0;
        for row in 0..150 {
            let distance = |other: usize| (x[row] - x[other]).hypot(y[row] - y[other]);
            let mut distances = Vec::from_iter((0..150).map(distance));
            distances.sort_by(f64::total_cmp);
            expected += distances[1].powf(1.5) + distances[3].powf(1.5);
        }

        let sum = GraphSum::new(Batch::table(&[&x, &y]), 1.5, &[1, 3]).unwrap();
        assert!((sum.value / expected - 1.0).abs() < 1e-6);
    }

    #[test]
    fn the_copula_skips_missing_values_and_gives_ties_their_highest_rank() {
        let column = [7.0, f64::NAN, -1.0, 7.0, 2.0];
        let mut ranks = empirical_copula(Batch::table(&[&column]))
            .unwrap()
            .remove(0);
        assert!(ranks.remove(1).is_nan());
        assert_eq!(ranks, [1.0, 0.25, 1.0, 0.5]);
    }
}
