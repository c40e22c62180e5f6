//! What an estimate carries only on request.

use super::{interval, local};
use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::plan::{Measure, Prepared, Problem, Query};
use crate::runtime::parallel;
use crate::sample::{Batch, Gathering, Sample};

/// About how long it takes to prepare one value of a batch.
const PREPARE_NANOS: f64 = 2.0;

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
        if let Some(level) = self.interval {
            ensure!(
                level > 0.0 && level < 1.0,
                "interval is {level}; it must be a confidence level between 0 and 1, such as 0.95"
            );
        }

        let alpha = query.measure.alpha();
        ensure!(
            !self.local || alpha == 1.0,
            "alpha is {alpha}, and local values exist only for Shannon measures, with alpha 1"
        );
        Ok(())
    }

    /// The one-shot estimate with these details. It counts all the sample's rows as used.
    pub(crate) fn estimate(self, problem: &Problem, sample: &Sample) -> Result<Estimate> {
        parallel::run(problem.nanos(sample.len()), || {
            let plan = problem.plan(sample);
            let fit = plan.fit();

            let interval = match self.interval {
                Some(level) => Some(interval::interval(problem, sample, &fit, level)?),
                None => None,
            };
            let local_values = || local::values(&plan, fit.value, sample.len());
            let local = self.local.then(local_values);
            Ok(Estimate {
                interval,
                local,
                local_rows: self.local.then(|| sample.numbers.to_vec()),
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

        let nanos = (batch.rows() * batch.width()) as f64 * PREPARE_NANOS;
        parallel::run(nanos, || {
            let gathering = match self.measure {
                Measure::TransferEntropy { .. } => Gathering::default(),
                _ => batch.gathering()?,
            };
            let Prepared {
                problem,
                table,
                dropped,
            } = self.prepare_gathered(batch, &gathering)?;

            let sample = problem.sample_to_fit(&table, 0..table.len());
            let mut estimate = details.estimate(&problem, &sample)?;
            if let (Some(rows), Some(values)) = (&mut estimate.local_rows, &mut estimate.local) {
                gathering.restore(rows, values);
            }
            Ok(Estimate {
                dropped,
                ..estimate
            })
        })
    }
}
