//! Shannon mutual information, conditional or not, and total correlation, by a named estimator.

use std::borrow::Cow;

use super::Fit;
use super::fit::mean;
use crate::estimate::Method;
use crate::estimator::{Estimator, Ksg, Scale};
use crate::neighbors::ksg;
use crate::numeric::search::Sorted;
use crate::partition::{self, Scheme, kernel};
use crate::plan::Problem;
use crate::prepare::{MarginalMap, Transform};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides, views};

pub(crate) fn fit(problem: &Problem, estimator: &Estimator, sample: &Sample) -> Fit {
    match (estimator, estimator.scheme(sample.len(), sample.width())) {
        (_, Some(scheme)) => by_partition(scheme, &problem.sides, sample),
        (Estimator::Ksg(options), _) => by_ksg(problem, options, sample),
        (Estimator::Kernel { bandwidth }, _) => Fit::new(
            mean(&by_kernel(*bandwidth, &problem.sides, sample)),
            Method::Named,
        ),
        _ => unreachable!("a graph estimates dependence through the copula"),
    }
}

pub(crate) fn by_partition(scheme: Scheme, sides: &Sides, sample: &Sample) -> Fit {
    let (rows, width) = (sample.len(), sample.width());
    let cells = partition::information(&sample.views(), sides, scheme);
    Fit::new(cells.value(), Method::Tree)
        .limited_by(rows, rows.div_ceil(scheme.resolution(rows, width)))
}

/// Each row's value.
pub(crate) fn by_kernel(bandwidth: Option<f64>, sides: &Sides, sample: &Sample) -> Vec<f64> {
    let (rows, width) = (sample.len() as f64, sample.width() as f64);
    let bandwidth = bandwidth.unwrap_or((4.0 / ((width + 2.0) * rows)).powf(1.0 / (width + 4.0)));
    let scaled = |column: &[f64]| {
        MarginalMap::standard(column)
            .apply(column)
            .iter()
            .map(|value| value / bandwidth)
            .collect()
    };
    let columns: Vec<Vec<f64>> = sample.views().into_iter().map(scaled).collect();
    kernel::local_information(&views(&columns), sides)
}

fn by_ksg(problem: &Problem, options: &Ksg, sample: &Sample) -> Fit {
    let formula = options.formula(&problem.sides);
    let fit_column = |axis: usize| {
        let standard = || {
            problem
                .series_scales
                .get(axis)
                .cloned()
                .unwrap_or_else(|| MarginalMap::standard(&sample.columns[axis]))
        };
        match options.scale {
            Scale::Robust => {
                // A marginal keeps the order, so the column need not be sorted again for counting.
                let ascending = sample.ascending(axis);
                let marginal = MarginalMap::normal_scores(&ascending);
                (
                    Some(Cow::Owned(Sorted::new(&marginal.apply(&ascending)))),
                    marginal,
                )
            }
            Scale::Std => (None, standard()),
            Scale::None => (
                sample
                    .presorted
                    .get(axis)
                    .copied()
                    .flatten()
                    .map(Cow::Borrowed),
                MarginalMap::Identity,
            ),
        }
    };
    let (sorted, marginals): (Vec<_>, Vec<_>) = parallel::map(0..sample.width(), fit_column)
        .into_iter()
        .unzip();
    let transform = Transform::of(marginals);
    let scaled = Sample {
        presorted: sorted.iter().map(Option::as_deref).collect(),
        ..transform.apply(sample, problem.random())
    };
    let value = ksg::Ksg::new(&formula, &scaled).values(&[options.k])[0];
    Fit::new(value, Method::Ksg)
        .limited_by(sample.len(), options.k)
        .followed_in(transform, options.scale == Scale::None)
}
