//! A refresh: the one-shot procedure, as a pure function of a frozen copy of the rows.

use std::sync::Arc;

use super::neighbors::NeighborSum;
use super::problems::Problems;
use crate::methods::Fit;
use crate::runtime::{Deferred, Work, parallel};
use crate::sample::Table;

/// A snapshot waits for a refresh that is shorter than this, which is smaller than its rows.
const BRIEF_NANOS: f64 = 2e8;

pub(crate) struct Refresh {
    pub problems: Arc<Problems>,
    /// Which of them to estimate.
    pub members: Vec<usize>,
    pub table: Table,
}

/// What a refresh found for one estimate.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub fit: Fit,
    /// For an estimator that is followed by its own sum over neighbors.
    pub neighbors: Option<Arc<NeighborSum>>,
}

/// A refresh that has started, and has yet to take effect.
#[derive(Clone)]
pub(crate) struct Pending {
    /// The rows seen when it does.
    pub due: u64,
    pub members: Vec<usize>,
    pub refresh: Deferred<Refresh>,
}

impl Pending {
    /// The rows to start again from, unless the outcomes are at hand or soon will be.
    pub fn long_unfinished(&self) -> Option<Arc<Refresh>> {
        self.refresh
            .unfinished()
            .filter(|refresh| refresh.nanos() > BRIEF_NANOS)
    }
}

impl Refresh {
    fn outcome(&self, index: usize) -> Outcome {
        let problem = self.problems.get(index);
        let rows = 0..self.table.len();
        let sample = problem.sample_to_fit(&self.table, rows.clone());
        let plan = problem.plan(&sample);

        let neighbors = problem.tracked_statistic().and_then(|_| {
            let origins = problem.origins(&self.table, rows);
            NeighborSum::new(&problem, plan.tracking()?, origins, &sample)
        });
        Outcome {
            fit: plan.fit(),
            neighbors: neighbors.map(Arc::new),
        }
    }
}

impl Work for Refresh {
    type Output = Vec<Outcome>;

    fn nanos(&self) -> f64 {
        self.problems.typical.nanos(self.table.len()) * self.members.len() as f64
    }

    fn run(&self) -> Vec<Outcome> {
        parallel::map(&self.members, |&index| self.outcome(index))
    }
}
