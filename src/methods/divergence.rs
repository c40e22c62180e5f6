//! Kullback-Leibler and Rényi divergence of a sample from a reference.

use std::borrow::Cow;

use super::counts::{Kinds, occurrence_keys};
use super::fit::mean;
use super::{Fit, bias};
use crate::estimate::{Flag, Method};
use crate::neighbors::graph::Graph;
use crate::numeric::lanes::extent;
use crate::numeric::sort::sorted;
use crate::partition;
use crate::plan::{Problem, Statistic};
use crate::prepare::gaussian::{Whitening, covariance};
use crate::prepare::round::unit_chart;
use crate::prepare::scale::probes;
use crate::prepare::stride::{subsample, subsamples};
use crate::prepare::ties::{Levels, has_ties};
use crate::prepare::{MarginalMap, Transform};
use crate::runtime::parallel;
use crate::sample::Sample;

pub(crate) fn fit(problem: &Problem, sample: &Sample) -> Fit {
    let reference = problem.reference().expect("a divergence has a reference");
    match (&problem.query.estimator, problem.statistic()) {
        (_, Some(Statistic::Graph(graph))) if problem.is_plain_graph() => {
            let (transform, _) = unit_chart(&reference.views());
            let (sample, reference) = (
                transform.apply(sample, problem.random()),
                transform.apply(&reference, problem.random()),
            );
            Fit::new(
                graph.divergence(&sample.views(), &reference.views(), false),
                Method::Named,
            )
            .followed_in(transform, true)
        }
        (_, Some(Statistic::Graph(graph))) => corrected(
            problem,
            &graph,
            sample,
            &problem.originals(&reference).unwrap_or(reference),
        ),
        (estimator, _) => {
            let scheme = estimator
                .as_ref()
                .and_then(|estimator| estimator.scheme(reference.len(), reference.width()));
            let value = partition::divergence(
                &sample.views(),
                &reference.views(),
                scheme.expect("the others make partitions"),
            );
            Fit::new(value, Method::Named).limited_by(reference.len(), 8)
        }
    }
}

fn corrected(problem: &Problem, graph: &Graph, sample: &Sample, reference: &Sample) -> Fit {
    let samples = [sample, reference];
    let strides: [usize; 2] = parallel::join(
        true,
        || problem.stride(sample, &problem.sides),
        || problem.stride(reference, &problem.sides),
    )
    .into();
    let shares_rows = may_share_rows(sample, reference);
    let in_order = parallel::map(0..2, |side| problem.in_order(samples[side], strides[side]));
    let [sample, reference] = [0, 1].map(|side| in_order[side].as_ref().unwrap_or(samples[side]));
    let (pooled, dither) = untied(problem, sample, reference, shares_rows);
    let transform = transform(problem, &pooled, sample.len());
    let is_copy = extent(&sample.columns[0]) == extent(&reference.columns[0])
        && fingerprint(sample) == fingerprint(reference);
    let may_count = problem.query.estimator.is_none() && !shares_rows;
    let fit = if is_copy {
        Fit::new(0.0, Method::NeighborGraph)
    } else if let Some(fit) = may_count
        .then(|| by_counts(graph.alpha, [sample, reference], strides))
        .flatten()
    {
        fit
    } else {
        let transformed = transform.apply(&pooled, problem.random());
        by_graph(
            problem,
            graph,
            [
                &transformed.slice(0..sample.len()),
                &transformed.slice(sample.len()..pooled.len()),
            ],
            strides,
        )
    };
    fit.at_stride(strides[0]).followed_in(
        followable(problem, sample, reference, transform, dither),
        false,
    )
}

fn by_counts(alpha: f64, samples: [&Sample; 2], strides: [usize; 2]) -> Option<Fit> {
    let few = |side: usize| Kinds::if_few(&subsample(samples[side], strides[side], 0));
    let (_, unmatched) = few(0)?.log_ratios_to(&few(1)?, alpha);
    let value = over_subsamples(samples, strides, |sample, reference| {
        let kinds = Kinds::new(sample);
        kinds.mean(&kinds.log_ratios_to(&Kinds::new(reference), alpha).0, alpha)
    });
    Some(Fit::new(value, Method::Counts).flagged(Flag::Saturated, unmatched > 0.05))
}

fn by_graph(problem: &Problem, graph: &Graph, samples: [&Sample; 2], strides: [usize; 2]) -> Fit {
    let value = over_subsamples(samples, strides, |sample, reference| {
        graph.divergence(&sample.views(), &reference.views(), true)
    });
    let mut fit = Fit::new(value, Method::NeighborGraph)
        .limited_by(samples[1].len().div_ceil(strides[1]), 2 * graph.farthest());
    if !fit.flags.contains(Flag::Saturated) {
        fit.value -= bias::of_divergence(graph, samples, strides, value, problem.query.seed);
    }
    fit
}

fn over_subsamples(
    samples: [&Sample; 2],
    strides: [usize; 2],
    value: impl Fn(&Sample, &Sample) -> f64 + Sync,
) -> f64 {
    let (parts, references) = (
        subsamples(samples[0], strides[0]),
        subsamples(samples[1], strides[1]),
    );
    let pairs = 0..parts
        .len()
        .max(references.len())
        .min(4 * parts.len().min(references.len()));
    mean(&parallel::map(pairs, |i| {
        value(&parts[i % parts.len()], &references[i % references.len()])
    }))
}

/// Equal rows are the same row, unless rounding makes chance matches common.
fn may_share_rows(sample: &Sample, reference: &Sample) -> bool {
    [sample, reference]
        .iter()
        .flat_map(|rows| &rows.columns)
        .any(|column| !has_ties(column))
        || {
            let [kinds, known] = [sample, reference].map(Kinds::new);
            kinds.lone_share().min(known.lone_share()) > 0.99 || kinds.are_drawn_from(&known)
        }
}

/// Coordinates for the pooled rows, of which the first `own` are the sample's.
fn transform(problem: &Problem, pooled: &Sample, own: usize) -> Transform {
    let mut transform = Transform::of(parallel::map(&pooled.columns, |column| {
        let linear = MarginalMap::standard_if_tame(&column[..own])
            .and(MarginalMap::standard_if_tame(&column[own..]));
        linear.unwrap_or_else(|| MarginalMap::normal_scores(&sorted(&probes(column, 1 << 14))))
    }));
    if pooled.width() == 1 {
        return transform;
    }
    // Whitened by the reference's spread about its own mean, so that a shift does not stretch the
    // distances.
    let reference = pooled.slice(own..pooled.len());
    let whitening = Whitening::new(&covariance(
        &transform.apply(&reference, problem.random()).views(),
    ));
    if !whitening.is_singular() {
        transform.mixing = whitening.matrix(0);
    }
    transform
}

/// The same for the same rows in any order.
fn fingerprint(sample: &Sample) -> u64 {
    sample.keys().into_iter().fold(0, u64::wrapping_add)
}

/// The sample and then the reference, with their ties broken alike, and about how far each column's
/// were spread. If `shares_rows`, a row that is in both stays equal to itself.
fn untied(
    problem: &Problem,
    sample: &Sample,
    reference: &Sample,
    shares_rows: bool,
) -> (Sample<'static>, Vec<f64>) {
    let columns = parallel::map(
        sample.columns.iter().zip(&reference.columns),
        |(own, foreign)| Cow::Owned([&own[..], foreign].concat()),
    );
    let mut pooled = Sample::new(
        columns,
        parallel::tabulate(sample.len() + reference.len(), |row| row as u64).into(),
    );
    let levels = parallel::map(0..pooled.width(), |axis| {
        Levels::new(&pooled.ascending(axis))
    });
    // Equal rows are tied in every column.
    let keys = match levels[0]
        .as_ref()
        .filter(|_| shares_rows && levels.iter().all(Option::is_some))
    {
        Some(first) => {
            let keys = parallel::map([sample, reference], |rows| {
                let rooms = first.rooms(&rows.columns[0]);
                occurrence_keys(rows, |row| rooms[row] > 0.0)
            });
            Cow::Owned(keys.concat())
        }
        None => Cow::Borrowed(&*pooled.numbers),
    };
    for (axis, (column, levels)) in pooled.columns.iter_mut().zip(&levels).enumerate() {
        if let Some(levels) = levels {
            *column = Cow::Owned(levels.spread(
                column,
                None,
                &keys,
                problem.random().branch(axis as u64),
            ));
        }
    }
    (
        pooled,
        levels
            .iter()
            .map(|levels| levels.as_ref().map_or(0.0, Levels::blur))
            .collect(),
    )
}

/// The transform, made to apply to rows as they come, with their ties.
fn followable(
    problem: &Problem,
    sample: &Sample,
    reference: &Sample,
    mut transform: Transform,
    dither: Vec<f64>,
) -> Transform {
    let dithering = Transform {
        dither,
        ..Transform::of(vec![MarginalMap::Identity; sample.width()])
    };
    if dithering.dither.iter().any(|&width| width > 0.0) {
        let both = [sample, reference].map(|rows| dithering.apply(rows, problem.random()));
        for (axis, marginal) in transform
            .marginals
            .iter_mut()
            .enumerate()
            .filter(|&(axis, _)| dithering.dither[axis] > 0.0)
        {
            *marginal = MarginalMap::normal_scores(&sorted(
                &both
                    .each_ref()
                    .map(|rows| probes(&rows.columns[axis], 1 << 12))
                    .concat(),
            ));
        }
    }
    Transform {
        dither: dithering.dither,
        ..transform
    }
}
