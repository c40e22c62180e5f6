//! From a problem and its rows to a plan.

use super::{Measure, Plan, Problem, dependence, divergence, entropy, named};
use crate::estimate::{Flag, Method};
use crate::methods::Fit;
use crate::runtime::parallel;
use crate::sample::{RowOrder, Sample, is_constant};
use crate::stats::autocorrelation::is_autocorrelated;
use crate::stats::levels::has_ties;

impl Problem {
    /// The one-shot procedure, on complete rows.
    pub fn fit(&self, sample: &Sample) -> Fit {
        parallel::run(self.nanos(sample.len()), || self.plan(sample).fit())
    }

    /// Decides how to estimate from these complete rows.
    pub fn plan<'a>(&'a self, sample: &'a Sample) -> Plan<'a> {
        if sample.len() < self.row_limits().0 {
            return Plan::constant(Fit::not_ready(), sample.len());
        }
        let (constant, varying): (Vec<usize>, Vec<usize>) =
            (0..sample.width()).partition(|&axis| is_constant(&sample.columns[axis]));

        let mut plan = parallel::run(self.nanos(sample.len()), || {
            self.choose(
                sample.view(),
                self.trivial_value(|axis| constant.contains(&axis)),
            )
        });
        plan.flags = plan.flags.with(Flag::Constant, !constant.is_empty());
        if plan.method != Method::Trivial {
            let any =
                |test: fn(&[f64]) -> bool| varying.iter().any(|&axis| test(&sample.columns[axis]));
            let may_be_series = self.query.rows != RowOrder::Independent;
            plan.flags = plan.flags.with(Flag::Ties, any(has_ties));
            plan.flags = plan.flags.with(
                Flag::Autocorrelated,
                may_be_series && any(is_autocorrelated),
            );
        }
        plan
    }

    /// `trivial` is the value that constant columns give, if they settle it.
    fn choose<'a>(&'a self, sample: Sample<'a>, trivial: Option<f64>) -> Plan<'a> {
        match (self.query.measure, &self.query.estimator, trivial) {
            // Its rule for constants differs, since whole numbers are discrete.
            (Measure::Entropy { resolution, .. }, None, _) => {
                entropy::plan(self, sample, resolution)
            }
            (_, _, Some(value)) => Plan::constant(Fit::new(value, Method::Trivial), sample.len()),
            (_, Some(estimator), None) => named::plan(self, estimator, sample),
            (Measure::Divergence { .. }, None, None) => divergence::plan(self, &sample),
            (
                Measure::MutualInformation { .. }
                | Measure::TotalCorrelation { .. }
                | Measure::TransferEntropy { .. }
                | Measure::Pairwise {},
                None,
                None,
            ) => dependence::plan(self, &sample),
        }
    }
}
