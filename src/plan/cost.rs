//! About how long an estimate takes, to decide whether it is worth threads and may be interrupted.
//! No value depends on it.

use super::tuning::NEIGHBOR_COLUMNS;
use super::{Problem, Statistic, dependence};
use crate::estimator::Estimator;

/// The one k that costs as much as all those of extrapolated KSG.
const EXTRAPOLATED_K: usize = 24;
/// What fitting functions of many columns costs for each row: the least, and otherwise this much for
/// each product of two columns. A divergence fits far fewer.
const FITTED_NANOS: [f64; 2] = [2e4, 10.0];
const FITTED_DIVERGENCE_NANOS: [f64; 2] = [2e3, 4.0];

impl Problem {
    /// The nanoseconds for a fit to this many rows.
    pub fn nanos(&self, rows: usize) -> f64 {
        let reference = self.query.reference.as_ref();
        let all_rows = (rows + reference.map_or(0, |reference| reference.table.len())) as f64;
        let width = self.width() as f64;
        // A search slows with each column, until it is a scan of all the rows.
        let visits = width.exp2().min(all_rows * width / 200.0).max(4.0);
        let by_neighbors = |k: usize| (15.0 + 5.0 * k as f64) * visits;
        let by_tree = 15.0 * width.powf(1.5);
        let by_fitting = |[least, each]: [f64; 2]| least.max(each * width * width);
        let is_shannon_default = self.query.estimator.is_none() && self.alpha() == 1.0;
        let is_fitted = is_shannon_default && self.width() > NEIGHBOR_COLUMNS;

        let per_row = match self.statistic() {
            _ if is_fitted && reference.is_some() => by_fitting(FITTED_DIVERGENCE_NANOS),
            _ if is_fitted => by_fitting(FITTED_NANOS),
            Some(Statistic::Ksg { k, .. }) => by_neighbors(k),
            Some(Statistic::Graph(graph)) if width == 1.0 => 8.0 + graph.farthest() as f64,
            Some(Statistic::Graph(graph)) if self.is_plain_graph() => {
                by_neighbors(graph.farthest())
            }
            // The bias is simulated on up to three times the rows.
            Some(Statistic::Graph(graph)) => 2.0 * by_neighbors(graph.farthest()),
            None => match self.query.estimator {
                Some(Estimator::Kernel { .. }) => 1.5 * all_rows,
                Some(Estimator::Grid { .. }) => 2.0 * width,
                None if !dependence::suits_tree(&self.sides, rows) => by_neighbors(EXTRAPOLATED_K),
                None | Some(_) => by_tree,
            },
        };
        all_rows * per_row
    }

    /// Whether a fit to this many rows may sort each column, which is work that many fits can share.
    pub fn sorts_columns(&self, rows: usize) -> bool {
        match self.query.estimator {
            None => !dependence::suits_tree(&self.sides, rows),
            Some(_) => self.statistic().is_some(),
        }
    }
}
