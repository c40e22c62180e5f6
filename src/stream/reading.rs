//! The estimates of an engine's rows.

use super::engine::Engine;
use super::running::RunningEstimate;
use crate::error::Result;
use crate::estimate::{Estimate, Flag};
use crate::inference::Details;
use crate::methods::Fit;
use crate::runtime::parallel;

impl Engine {
    /// The running values.
    pub(super) fn fits(&mut self) -> Vec<Fit> {
        self.settle();
        // One estimate turns to the pool by itself, if it needs to.
        let nanos = if self.estimates.len() > 1 {
            self.read_nanos(0)
        } else {
            0.0
        };

        let read = |(index, estimate): (usize, &mut RunningEstimate)| {
            estimate.read(&self.problems.get(index), &self.retained, self.budget)
        };
        let estimates = self.estimates.iter_mut().enumerate();
        parallel::run(nanos, || parallel::map(estimates, read))
    }

    pub(super) fn read(&mut self) -> Vec<Estimate> {
        let fits = self.fits().into_iter().zip(&self.estimates);
        // Only the retained rows inform the value.
        let estimates = fits.map(|(fit, running)| fit.into_estimate(running.counts.held, 0));
        self.report(estimates.collect())
    }

    /// Runs the one-shot procedure on the retained rows.
    pub(super) fn recompute(&self, details: Details) -> Result<Vec<Estimate>> {
        let estimate = |index| {
            let problem = self.problems.get(index);
            details.estimate(
                &problem,
                &problem.sample_to_fit(&self.retained.table, self.retained.rows()),
            )
        };
        let all = 0..self.estimates.len();
        let estimates = parallel::run(self.one_shot_nanos(0), || parallel::map(all, estimate));
        Ok(self.report(estimates.into_iter().collect::<Result<_>>()?))
    }

    /// Makes estimates of the retained rows stand for the stream's.
    fn report(&self, mut estimates: Vec<Estimate>) -> Vec<Estimate> {
        let rows = self.standing_for();
        let is_sampled = self.retained.least_rate() < 1.0;

        for (estimate, running) in estimates.iter_mut().zip(&self.estimates) {
            estimate.n = rows(&running.counts);
            estimate.dropped = running.counts.dropped;
            estimate.flags = estimate.flags.with(Flag::Sampled, is_sampled);
        }
        estimates
    }
}
