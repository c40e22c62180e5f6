//! Each row's share of a Shannon estimate.

use crate::estimate::Method;
use crate::estimator::Estimator;
use crate::methods::counts::Kinds;
use crate::methods::{Fit, Tracking, copula, dependence};
use crate::neighbors::ksg::{Formula, Ksg};
use crate::partition::{self, Router};
use crate::plan::{Measure, Problem, Statistic};
use crate::prepare::stride::subsample;
use crate::prepare::{Scores, Transform};
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// The neighbor that places a row, for the default dependence. Single rows are noisier than their
/// mean.
const K: usize = 8;

/// Corrections apply to the estimate as a whole, so they are shared equally among the rows.
pub(super) fn values(problem: &Problem, sample: &Sample, fit: &Fit) -> Vec<f64> {
    let stride = fit.stride as usize;
    let mut values = vec![0.0; sample.len()];
    if fit.method != Method::Trivial && fit.value.is_finite() {
        let parts = parallel::map(0..stride, |first| {
            uncorrected(problem, &subsample(sample, stride, first), fit)
        });
        for (first, part) in parts.into_iter().enumerate() {
            values[first..]
                .iter_mut()
                .step_by(stride)
                .zip(part)
                .for_each(|(value, local)| {
                    *value = if local.is_finite() { local } else { fit.value }
                });
        }
    }
    let shift = fit.value - values.iter().sum::<f64>() / values.len() as f64;
    values.into_iter().map(|value| value + shift).collect()
}

fn uncorrected(problem: &Problem, sample: &Sample, fit: &Fit) -> Vec<f64> {
    let (reference, estimator) = (problem.reference(), problem.query.estimator.as_ref());
    let sign = if matches!(problem.query.measure, Measure::Entropy { .. }) {
        -1.0
    } else {
        1.0
    };
    if fit.method == Method::Counts {
        let kinds = Kinds::new(sample);
        let ratios = match &reference {
            Some(reference) => kinds.log_ratios_to(&Kinds::new(reference), 1.0).0,
            None => kinds.log_ratios(&problem.sides, 1.0),
        };
        return kinds
            .by_row(sample, &ratios)
            .into_iter()
            .map(|ratio| sign * ratio)
            .collect();
    }
    let scheme = estimator.and_then(|estimator| {
        estimator.scheme(reference.as_ref().unwrap_or(sample).len(), sample.width())
    });
    match (problem.statistic(), &fit.tracking, scheme, estimator) {
        (Some(statistic), Tracking::Neighbors(plan), ..) => {
            by_neighbors(problem, sample, statistic, &plan.transform)
        }
        (_, _, Some(scheme), _) => {
            if let Some(reference) = reference {
                return partition::log_ratios(&sample.views(), &reference.views(), scheme);
            }
            let cells = partition::information(&sample.views(), &problem.sides, scheme);
            let value = |cell: usize| {
                cells.contributions[cell] * sample.len() as f64 / cells.counts[cell] as f64
            };
            Router::new(&cells.cuts)
                .cells(&sample.views())
                .into_iter()
                .map(value)
                .collect()
        }
        (.., Some(Estimator::Kernel { bandwidth })) => {
            dependence::by_kernel(*bandwidth, &problem.sides, sample)
        }
        _ => {
            let scores = Scores::new(sample, &problem.sides, &problem.labels, problem.random());
            if scores.sides.widths.len() < 2 {
                return vec![0.0; sample.len()];
            }
            by_ksg(
                &Formula::new(&scores.sides, false, 0),
                K.min(sample.len() / 2),
                &scores.conditioned(&scores.sample),
            )
        }
    }
}

fn by_ksg(formula: &Formula, k: usize, sample: &Sample) -> Vec<f64> {
    Ksg::new(formula, sample).local(k)
}

fn by_neighbors(
    problem: &Problem,
    sample: &Sample,
    statistic: Statistic,
    transform: &Transform,
) -> Vec<f64> {
    let transformed = Transform {
        fence: None,
        ..transform.clone()
    }
    .apply(sample, problem.random());
    match statistic {
        Statistic::Ksg { formula, k } => by_ksg(&formula, k, &transformed),
        Statistic::Graph(graph) if problem.is_dependence() => {
            let copula: Vec<Vec<f64>> = transformed
                .columns
                .iter()
                .map(|column| copula::ranks(column))
                .collect();
            graph
                .local(&views(&copula), None)
                .into_iter()
                .map(|entropy| -entropy)
                .collect()
        }
        Statistic::Graph(graph) => graph.local(
            &transformed.views(),
            problem.indexed_reference(transform).as_ref(),
        ),
    }
}
