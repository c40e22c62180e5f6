//! What an estimate carries only on request.

use super::{interval, local};
use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::plan::{Prepared, Problem, Query};
use crate::runtime::parallel;
use crate::sample::{Batch, Sample};

/// What to add to an estimate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    /// The confidence level of [`Estimate::interval`], such as 0.95.
    pub interval: Option<f64>,
    /// Whether to fill [`Estimate::local`]. Only Shannon measures are means over rows.
    pub local: bool,
}

impl Details {
    pub(crate) fn validate(self, query: &Query) -> Result<()> {
        let (level, alpha) = (self.interval.unwrap_or(0.5), query.measure.alpha());
        ensure!(
            level > 0.0 && level < 1.0,
            "interval is {level}; it must be a confidence level between 0 and 1, such as 0.95"
        );
        ensure!(
            !self.local || alpha == 1.0,
            "alpha is {alpha}, and local values exist only for Shannon measures, with alpha 1"
        );
        Ok(())
    }

    /// The one-shot estimate with these details. Its rows are those of the sample, with none
    /// dropped.
    pub(crate) fn estimate(self, problem: &Problem, sample: &Sample) -> Result<Estimate> {
        parallel::run(problem.nanos(sample.len()), || {
            let plan = problem.plan(sample);
            let fit = plan.fit();
            let interval = self
                .interval
                .map(|level| interval::interval(problem, sample, &fit, level));
            Ok(Estimate {
                interval: interval.transpose()?,
                local: self
                    .local
                    .then(|| local::values(&plan, fit.value, sample.len())),
                ..fit.into_estimate(sample.len() as u64, 0)
            })
        })
    }
}

impl Query {
    /// Estimates the measure from the rows in hand. For
    /// [`Measure::Pairwise`](crate::Measure::Pairwise), see [`Query::pairwise`].
    pub fn estimate(&self, batch: Batch) -> Result<Estimate> {
        self.estimate_with(batch, Details::default())
    }

    /// The same, with an interval or each row's value.
    pub fn estimate_with(&self, batch: Batch, details: Details) -> Result<Estimate> {
        details.validate(self)?;
        parallel::run((batch.rows() * batch.width()) as f64 * 2.0, || {
            let Prepared {
                problem,
                table,
                dropped,
            } = self.prepare(batch)?;
            Ok(Estimate {
                dropped,
                ..details.estimate(&problem, &problem.sample(&table, 0..table.len()))?
            })
        })
    }
}
