//! Shannon and Rényi entropy.

use std::borrow::Cow;

use super::fit::mean;
use super::{Fit, Tracking, bias, counts};
use crate::estimate::{Flag, Method};
use crate::neighbors::graph::Graph;
use crate::plan::Problem;
use crate::prepare::round::{round_chart, unit_chart};
use crate::prepare::scale::{probes, robust_moments};
use crate::prepare::stride::{subsample, subsamples};
use crate::prepare::ties::{ATOM_SHARE, Levels};
use crate::prepare::{MarginalMap, Transform};
use crate::runtime::parallel;
use crate::sample::Sample;

pub(crate) fn fit(
    problem: &Problem,
    graph: &Graph,
    sample: &Sample,
    resolution: Option<f64>,
) -> Fit {
    if problem.is_plain_graph() {
        let (mut transform, log_volume) = unit_chart(&sample.views());
        transform.dither = resolution.map_or(Vec::new(), |step| vec![step; sample.width()]);
        let value = graph.entropy(&transform.apply(sample, problem.random()).views());
        return Fit::new(value + log_volume, Method::Named)
            .followed_in(transform, log_volume == 0.0);
    }
    let stride = problem.stride(sample, &problem.sides);
    let in_order = problem.in_order(sample, stride);
    let sample = in_order.as_ref().unwrap_or(sample);
    let columns = parallel::map(0..sample.width(), |axis| {
        Rounding::of(problem, sample, axis, resolution)
    });
    let minus_infinity = Fit {
        tracking: Tracking::Nothing,
        ..Fit::new(f64::NEG_INFINITY, Method::NeighborGraph)
    };
    // Rows that are held tie without being atoms, so the rail must show in a subsample too.
    let thinned = subsample(sample, stride, 0);
    let has_atom =
        |axis| Levels::new(&thinned.ascending(axis)).is_some_and(|levels| levels.has_atom());
    if (0..sample.width()).any(|axis| columns[axis].may_have_atom && has_atom(axis)) {
        return minus_infinity;
    }
    let log_steps: Option<f64> = columns.iter().map(|column| column.step.map(f64::ln)).sum();
    let by_counts = log_steps
        .filter(|_| resolution.is_none())
        .and_then(|log_steps| {
            let fit = counts::fit(problem, sample, &problem.sides, stride)?;
            Some(Fit {
                value: log_steps - fit.value,
                ..fit
            })
        });
    let by_counts = match by_counts {
        Some(fit) if graph.alpha == 1.0 => return fit,
        other => other,
    };
    let dither = columns.iter().map(|column| column.dither).collect();
    let spread = Sample::new(
        columns.into_iter().map(|column| column.spread).collect(),
        Cow::Borrowed(&sample.numbers),
    );
    let Some((transform, log_volume)) = round_chart(&spread, stride) else {
        return minus_infinity.flagged(Flag::Saturated, true);
    };
    let fit = match by_counts {
        Some(fit) => fit,
        None => Fit::new(
            corrected(
                problem,
                graph,
                &transform.apply(&spread, problem.random()),
                stride,
            ) + log_volume,
            Method::NeighborGraph,
        ),
    };
    fit.at_stride(stride)
        .followed_in(followable(problem, sample, transform, dither), false)
}

/// A column with its rounding undone.
struct Rounding<'a> {
    /// The step that it was rounded to. Labels have a step of 1.
    step: Option<f64>,
    /// About the width that its ties were spread over, or 0 if it has none.
    dither: f64,
    /// Whether it is not rounded, and yet has a value so common that it could be an atom.
    may_have_atom: bool,
    spread: Cow<'a, [f64]>,
}

impl<'a> Rounding<'a> {
    /// Spreading each value over its step gives a density whose entropy is that of the steps plus
    /// log(step).
    fn of(problem: &Problem, sample: &'a Sample, axis: usize, resolution: Option<f64>) -> Self {
        let (column, random) = (&sample.columns[axis], problem.random().branch(axis as u64));
        let noise = sample
            .numbers
            .iter()
            .map(|&number| random.uniform(number) - 0.5);
        let over = |step: f64, values: &[f64]| {
            let spread = values
                .iter()
                .zip(noise.clone())
                .map(|(value, noise)| value + step * noise)
                .collect();
            Self {
                step: Some(step),
                dither: step,
                may_have_atom: false,
                spread,
            }
        };
        if problem.labels[axis] {
            let levels = Levels::all(&sample.ascending(axis));
            return over(1.0, &levels.codes(column));
        }
        if let Some(step) = resolution {
            return over(step, column);
        }
        let Some(levels) = Levels::new(&sample.ascending(axis)) else {
            return Self {
                step: None,
                dither: 0.0,
                may_have_atom: false,
                spread: Cow::Borrowed(column),
            };
        };
        let step = levels.step();
        Self {
            step,
            dither: step.unwrap_or_else(|| levels.blur()),
            may_have_atom: step.is_none() && levels.heaviest() >= ATOM_SHARE / 4.0,
            spread: levels.spread(column, step, &sample.numbers, random).into(),
        }
    }
}

/// The transform, made to apply to rows as they come: with their ties, and with labels as hashes.
fn followable(
    problem: &Problem,
    sample: &Sample,
    mut transform: Transform,
    dither: Vec<f64>,
) -> Transform {
    transform.dither = dither;
    for axis in 0..sample.width() {
        if transform.dither[axis] == 0.0 {
            continue;
        }
        let (center, spread) = robust_moments(&probes(&sample.columns[axis], 1 << 12));
        if problem.labels[axis] {
            transform.dither[axis] = Levels::all(&sample.ascending(axis)).blur();
        }
        transform.marginals[axis] = MarginalMap::affine(center, spread.max(transform.dither[axis]));
    }
    transform
}

/// The plain estimate on round rows, less its error on simulated rows of a like shape.
fn corrected(problem: &Problem, graph: &Graph, round: &Sample, stride: usize) -> f64 {
    let (values, bias) = parallel::join(
        true,
        || {
            parallel::map(subsamples(round, stride), |part| {
                graph.entropy(&part.views())
            })
        },
        || bias::of_entropy(graph, round, stride, problem.query.seed),
    );
    mean(&values) - bias
}
