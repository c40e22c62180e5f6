//! The cells behind a partition estimate.

use super::Query;
use crate::error::{Error, Result};
use crate::estimator::{CellSize, Estimator};
use crate::partition;
use crate::runtime::parallel;
use crate::sample::Batch;

/// The cells of a partition. A cell holds the rows above its lower bounds, up to and including its upper ones.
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
    /// The cells that the query's estimator makes of a batch; by default those of the corrected tree.
    pub fn partition(&self, batch: Batch) -> Result<Partition> {
        let estimator = self.estimator.clone().unwrap_or(Estimator::Tree(CellSize::default()));
        let (task, table, _) = Query { estimator: Some(estimator.clone()), ..self.clone() }.prepare(batch)?;
        let scheme = estimator
            .scheme(table.len(), task.width())
            .ok_or_else(|| Error::Input(format!("{} has no cells; use Tree, Gessaman or Grid", estimator.name())))?;
        let sample = table.sample();
        let cells =
            parallel::run(task.nanos(table.len()), || partition::information(&sample.views(), &task.groups, scheme));
        let origins = table.origins(0..table.len(), &task.axes);
        let open = |([low, high], origin): ([f64; 2], &f64)| {
            (low.next_down() + origin, if high == f64::MAX { f64::INFINITY } else { high + origin })
        };
        let (lower, upper) = cells.cuts.bounds(task.width()).into_iter().zip(origins.iter().cycle()).map(open).unzip();
        Ok(Partition { lower, upper, counts: cells.counts, contributions: cells.contributions })
    }
}
