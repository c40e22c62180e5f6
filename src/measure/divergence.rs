//! Kullback-Leibler and Rényi divergence of a sample from a reference.

use std::borrow::Cow;

use super::counts::{Kinds, keys, occurrence_keys};
use super::fit::mean;
use super::{Fit, Statistic, Task, bias};
use crate::estimate::{Flag, Method};
use crate::estimator::Estimator;
use crate::neighbors::graph::Graph;
use crate::numeric::select::sorted;
use crate::partition;
use crate::plan::gaussian::{Whitening, covariance};
use crate::plan::round::unit_chart;
use crate::plan::scale::probes;
use crate::plan::stride::{subsample, subsamples};
use crate::plan::ties::{Levels, has_ties};
use crate::plan::{Chart, Warp};
use crate::runtime::parallel;
use crate::sample::Sample;

pub(super) fn fit(task: &Task, sample: &Sample) -> Fit {
    let reference = task.reference().expect("a divergence has a reference");
    match (&task.query.estimator, task.statistic()) {
        (Some(Estimator::NeighborGraph(options)), Some(Statistic::Graph(graph))) if !options.corrected => {
            let (chart, _) = unit_chart(&reference.views());
            let (sample, reference) = (chart.apply(sample, task.random()), chart.apply(&reference, task.random()));
            Fit::new(graph.divergence(&sample.views(), &reference.views(), false), Method::Named)
                .followed_in(chart, true)
        }
        (_, Some(Statistic::Graph(graph))) => corrected(task, &graph, sample, &reference),
        (estimator, _) => {
            let scheme = estimator.as_ref().and_then(|estimator| estimator.scheme(reference.len(), reference.width()));
            let value =
                partition::divergence(&sample.views(), &reference.views(), scheme.expect("the others make partitions"));
            Fit::new(value, Method::Named).limited_by(reference.len(), 8)
        }
    }
}

fn corrected(task: &Task, graph: &Graph, sample: &Sample, reference: &Sample) -> Fit {
    let strides = [sample, reference].map(|rows| task.stride(rows, &task.groups));
    let over_subsamples = |sample: &Sample, reference: &Sample, value: &(dyn Fn(&Sample, &Sample) -> f64 + Sync)| {
        let (parts, references) = (subsamples(sample, strides[0]), subsamples(reference, strides[1]));
        let pairs = 0..parts.len().max(references.len()).min(4 * parts.len().min(references.len()));
        mean(&parallel::map(pairs, |i| value(&parts[i % parts.len()], &references[i % references.len()])))
    };
    let thinned = [subsample(sample, strides[0], 0), subsample(reference, strides[1], 0)];
    let is_tied = |rows: &Sample| rows.columns.iter().all(|column| has_ties(column));
    // Equal rows are the same row, unless rounding makes chance matches common.
    let shares_rows = !(is_tied(sample) && is_tied(reference)) || {
        let [kinds, known] = [sample, reference].map(Kinds::new);
        kinds.lone_share().min(known.lone_share()) > 0.99 || kinds.are_drawn_from(&known)
    };
    let (pooled, dither) = untied(task, sample, reference, shares_rows);
    let warps = parallel::map(&pooled.columns, |column| {
        let (own, foreign) = column.split_at(sample.len());
        let linear = Warp::standard_if_tame(own).and(Warp::standard_if_tame(foreign));
        linear.unwrap_or_else(|| Warp::normal_scores(&sorted(&probes(column, 1 << 14))))
    });
    let mut chart = Chart::of(warps);
    // Whitened by the reference's spread about its own mean, so that a shift does not stretch the distances.
    let scores = chart.apply(&pooled, task.random());
    let whitening =
        Whitening::new(&covariance(&scores.views().iter().map(|column| &column[sample.len()..]).collect::<Vec<_>>()));
    if !whitening.is_singular() {
        chart.mixing = whitening.matrix(0);
    }
    let fit = match thinned
        .each_ref()
        .map(|rows| Kinds::if_few(rows).filter(|_| task.query.estimator.is_none() && !shares_rows))
    {
        _ if sample.len() == reference.len() && fingerprint(sample) == fingerprint(reference) => {
            Fit::new(0.0, Method::NeighborGraph)
        }
        [Some(kinds), Some(known)] => {
            let value = over_subsamples(sample, reference, &|sample, reference| {
                let kinds = Kinds::new(sample);
                kinds.mean(&kinds.log_ratios_to(&Kinds::new(reference), graph.alpha).0, graph.alpha)
            });
            Fit::new(value, Method::Counts).flagged(Flag::Saturated, kinds.log_ratios_to(&known, 1.0).1 > 0.05)
        }
        _ => {
            let charted = chart.apply(&pooled, task.random());
            let [own, foreign] = [0..sample.len(), sample.len()..pooled.len()].map(|rows| charted.slice(rows));
            let value = over_subsamples(&own, &foreign, &|sample, reference| {
                graph.divergence(&sample.views(), &reference.views(), true)
            });
            let fit = Fit::new(value, Method::NeighborGraph).limited_by(thinned[1].len(), 2 * graph.farthest());
            let bias = if fit.flags.contains(Flag::Saturated) {
                0.0
            } else {
                bias::of_divergence(graph, [&own, &foreign], strides, value, task.query.seed)
            };
            Fit { value: value - bias, ..fit }
        }
    };
    fit.at_stride(strides[0]).followed_in(followable(task, sample, reference, chart, dither), false)
}

/// The same for the same rows in any order.
fn fingerprint(sample: &Sample) -> u64 {
    keys(sample).into_iter().fold(0, u64::wrapping_add)
}

/// The sample and then the reference, with their ties broken alike, and about how far each column's were spread.
/// If `shares_rows`, a row that is in both stays equal to itself.
fn untied(task: &Task, sample: &Sample, reference: &Sample, shares_rows: bool) -> (Sample<'static>, Vec<f64>) {
    let columns =
        sample.columns.iter().zip(&reference.columns).map(|(own, foreign)| Cow::Owned([&own[..], foreign].concat()));
    let mut pooled = Sample::new(columns.collect(), (0..(sample.len() + reference.len()) as u64).collect());
    let levels = parallel::map(0..pooled.width(), |axis| Levels::new(pooled.sorted(axis).values()));
    let keys = match shares_rows && levels.iter().any(Option::is_some) {
        true => [occurrence_keys(sample), occurrence_keys(reference)].concat(),
        false => pooled.numbers.to_vec(),
    };
    for (axis, (column, levels)) in pooled.columns.iter_mut().zip(&levels).enumerate() {
        if let Some(levels) = levels {
            *column = Cow::Owned(levels.spread(column, None, &keys, task.random().branch(axis as u64)));
        }
    }
    (pooled, levels.iter().map(|levels| levels.as_ref().map_or(0.0, Levels::blur)).collect())
}

/// The chart, made to apply to rows as they come, with their ties.
fn followable(task: &Task, sample: &Sample, reference: &Sample, mut chart: Chart, dither: Vec<f64>) -> Chart {
    let dithering = Chart { dither, ..Chart::of(vec![Warp::Identity; sample.width()]) };
    if dithering.dither.iter().any(|&width| width > 0.0) {
        let both = [sample, reference].map(|rows| dithering.apply(rows, task.random()));
        for (axis, warp) in chart.warps.iter_mut().enumerate().filter(|&(axis, _)| dithering.dither[axis] > 0.0) {
            *warp = Warp::normal_scores(&sorted(
                &both.each_ref().map(|rows| probes(&rows.columns[axis], 1 << 12)).concat(),
            ));
        }
    }
    Chart { dither: dithering.dither, ..chart }
}
