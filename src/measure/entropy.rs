//! Shannon and Rényi entropy.

use super::bias::{self, Shape};
use super::fit::mean;
use super::{Fit, Task, Tracking, counts};
use crate::estimate::{Flag, Method};
use crate::estimator::Estimator;
use crate::neighbors::graph::Graph;
use crate::neighbors::ksg::mean_log_radii;
use crate::numeric::random::Random;
use crate::numeric::select::sorted;
use crate::plan::gaussian::{Whitening, covariance, mix};
use crate::plan::scale::{probes, robust_moments};
use crate::plan::stride::{subsample, subsamples};
use crate::plan::ties::Levels;
use crate::plan::{Chart, Warp};
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// Rows beyond so many robust standard deviations do not shape the whitening.
const CORE: f64 = 10.0;
/// Rows beyond so many are glitches, unless they are more than one in `GLITCH_RARITY`, which makes them a tail.
const FENCE: f64 = 1000.0;
const GLITCH_RARITY: usize = 200;
/// The rows on which coordinates are tried out.
const TRIAL_ROWS: usize = 1 << 10;

pub(super) fn fit(task: &Task, graph: &Graph, sample: &Sample, resolution: Option<f64>) -> Fit {
    if let Some(Estimator::NeighborGraph(options)) = &task.query.estimator
        && !options.corrected
    {
        let (chart, log_volume) = unit_chart(&sample.views(), resolution);
        let value = graph.entropy(&chart.apply(sample, task.random()).views());
        return Fit::new(value + log_volume, Method::Named).followed_in(chart, log_volume == 0.0);
    }
    let stride = task.stride(sample, &task.groups);
    let columns = parallel::map(0..sample.width(), |axis| Rounding::of(task, sample, axis, resolution));
    let minus_infinity = Fit { tracking: Tracking::Nothing, ..Fit::new(f64::NEG_INFINITY, Method::NeighborGraph) };
    // Rows that are held tie without being atoms, so the rail must show in a subsample too.
    let thinned = subsample(sample, stride, 0);
    let has_atom = |axis| Levels::new(thinned.sorted(axis).values()).is_some_and(|levels| levels.has_atom());
    if (0..sample.width()).any(|axis| columns[axis].step.is_none() && columns[axis].dither > 0.0 && has_atom(axis)) {
        return minus_infinity;
    }
    let log_steps: Option<f64> = columns.iter().map(|column| column.step.map(f64::ln)).sum();
    let by_counts = log_steps.filter(|_| resolution.is_none()).and_then(|log_steps| {
        let fit = counts::fit(task, sample, &task.groups, stride)?;
        Some(Fit { value: log_steps - fit.value, ..fit })
    });
    let by_counts = match by_counts {
        Some(fit) if graph.alpha == 1.0 => return fit,
        other => other,
    };
    let dither = columns.iter().map(|column| column.dither).collect();
    let spread = sample.with_columns(columns.into_iter().map(|column| column.spread).collect());
    let Some((chart, log_volume)) = round_chart(&spread, stride, task.random()) else {
        return minus_infinity.flagged(Flag::Saturated, true);
    };
    let fit = match by_counts {
        Some(fit) => fit,
        None => Fit::new(
            corrected(task, graph, &chart.apply(&spread, task.random()), stride) + log_volume,
            Method::NeighborGraph,
        ),
    };
    fit.at_stride(stride).followed_in(followable(task, sample, chart, dither), false)
}

/// A column with its rounding undone.
struct Rounding {
    /// The step that it was rounded to. Labels have a step of 1.
    step: Option<f64>,
    /// About the width that its ties were spread over, or 0 if it has none.
    dither: f64,
    spread: Vec<f64>,
}

impl Rounding {
    /// Spreading each value over its step gives a density whose entropy is that of the steps plus log(step).
    fn of(task: &Task, sample: &Sample, axis: usize, resolution: Option<f64>) -> Self {
        let (column, random) = (&sample.columns[axis], task.random().branch(axis as u64));
        let noise = sample.numbers.iter().map(|&number| random.uniform(number) - 0.5);
        let over = |step: f64, values: &[f64]| {
            let spread = values.iter().zip(noise.clone()).map(|(value, noise)| value + step * noise).collect();
            Self { step: Some(step), dither: step, spread }
        };
        if task.labels[axis] {
            let levels = Levels::all(sample.sorted(axis).values());
            return over(1.0, &levels.codes(column).into_iter().map(|code| code as f64).collect::<Vec<_>>());
        }
        if let Some(step) = resolution {
            return over(step, column);
        }
        let Some(levels) = Levels::new(sample.sorted(axis).values()) else {
            return Self { step: None, dither: 0.0, spread: column.to_vec() };
        };
        let step = levels.step();
        Self {
            step,
            dither: step.unwrap_or_else(|| levels.blur()),
            spread: levels.spread(column, step, &sample.numbers, random),
        }
    }
}

/// The chart, made to apply to rows as they come: with their ties, and with labels as hashes.
fn followable(task: &Task, sample: &Sample, mut chart: Chart, dither: Vec<f64>) -> Chart {
    chart.dither = dither;
    for axis in (0..sample.width()).filter(|&axis| chart.dither[axis] > 0.0).collect::<Vec<_>>() {
        let (center, spread) = robust_moments(&probes(&sample.columns[axis], 1 << 12));
        if task.labels[axis] {
            chart.dither[axis] = Levels::all(sample.sorted(axis).values()).blur();
        }
        chart.warps[axis] = Warp::affine(center, spread.max(chart.dither[axis]));
    }
    chart
}

/// A chart that changes nothing, unless squared distances would overflow or vanish. With the log of its scale.
pub(crate) fn unit_chart(columns: &[&[f64]], resolution: Option<f64>) -> (Chart, f64) {
    let spread = columns.iter().map(|column| robust_moments(&probes(column, 64)).1).fold(0.0, f64::max);
    let unit = if spread == 0.0 || (1e-60..1e60).contains(&spread) {
        1.0
    } else {
        spread.min(f64::MAX / 4.0).log2().round().exp2()
    };
    let dither = resolution.map_or(Vec::new(), |step| vec![step; columns.len()]);
    (Chart { dither, ..Chart::of(vec![Warp::affine(0.0, unit); columns.len()]) }, columns.len() as f64 * unit.ln())
}

/// A chart in which the rows are about as spread in every direction, and the log of the volume of its unit cube.
/// `None` if the rows lie in a plane.
fn round_chart(sample: &Sample, stride: usize, random: Random) -> Option<(Chart, f64)> {
    let moments = parallel::map(&sample.columns, |column| robust_moments(&probes(column, 1 << 14)));
    let log_scales: Vec<f64> =
        moments.iter().map(|&(_, spread)| spread.clamp(f64::MIN_POSITIVE, f64::MAX).ln()).collect();
    let mut chart = Chart::of(moments.iter().map(|&(center, spread)| Warp::affine(center, spread)).collect());
    let scaled = chart.apply(sample, random);
    let inside = scaled.clone().filter(|value| value.abs() <= FENCE);
    if sample.len() - inside.len() <= sample.len().div_ceil(GLITCH_RARITY) && inside.len() >= 64 * stride {
        chart.fence = Some(FENCE);
    }
    let log_scale: f64 = log_scales.iter().sum();
    if sample.width() == 1 {
        return Some((chart, log_scale));
    }
    let core = inside.filter(|value| value.abs() <= CORE);
    let core = if 2 * core.len() > sample.len() { &core } else { &scaled };
    let whitening = Some(Whitening::new(&covariance(&core.views()))).filter(|whitening| !whitening.is_singular())?;
    // Whitening flattens clusters that lie far apart. Whatever is flat inflates the estimate, so the least of a
    // few trial estimates shows which coordinates are roundest, with the benefit of the doubt to whitening.
    let (width, trial) = (sample.width(), subsample(core, stride.max(core.len().div_ceil(TRIAL_ROWS)), 0));
    let diagonal = |log_entry: &dyn Fn(usize) -> f64| {
        (0..width * width)
            .map(|i| if i % (width + 1) == 0 { log_entry(i / width).clamp(-100.0, 100.0).exp() } else { 0.0 })
            .collect()
    };
    let doubt = 2.0 * (width as f64 / trial.len() as f64).sqrt();
    let candidates: [(Vec<f64>, f64); 3] = [
        (whitening.matrix(0), 0.0),
        (diagonal(&|_| 0.0), doubt),
        (diagonal(&|axis| log_scales[axis] - log_scale / width as f64), doubt),
    ];
    let log_volume = |mixing: &[f64]| -mixing.iter().step_by(width + 1).map(|entry| entry.ln()).sum::<f64>();
    let scores = parallel::map(candidates, |(mixing, doubt)| {
        let log_radius = mean_log_radii(&views(&mix(&trial.views(), &mixing)), &[2])[0];
        (width as f64 * log_radius + log_volume(&mixing) + doubt, mixing)
    });
    chart.mixing = scores.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?.1;
    let log_volume = log_scale + log_volume(&chart.mixing);
    Some((chart, log_volume))
}

/// The share of the ends of the columns at which the density stops at a wall rather than tailing off.
fn wall_share(sample: &Sample) -> f64 {
    let walls = |column: &[f64]| {
        let ascending = sorted(&probes(column, 1 << 12));
        let quantile = |share: f64| ascending[(share * ascending.len() as f64) as usize];
        // The outer stretch is 0.3 of the inner one at a wall, and 1.2 times it in a normal tail.
        let wall = |[end, middle, inner]: [f64; 3]| {
            let ratio = (quantile(middle) - quantile(end)) / (quantile(inner) - quantile(middle));
            if ratio < 0.85 { ((0.85 - ratio) / 0.5).min(1.0) } else { 0.0 }
        };
        (wall([0.005, 0.05, 0.2]) + wall([0.995, 0.95, 0.8])) / 2.0
    };
    let chance = (2.0 / (sample.len() as f64).sqrt()).min(0.5);
    ((mean(&sample.views().into_iter().map(walls).collect::<Vec<_>>()) - chance) / (1.0 - chance)).max(0.0)
}

/// The plain estimate on round rows, less its error on simulated rows of a like shape.
fn corrected(task: &Task, graph: &Graph, round: &Sample, stride: usize) -> f64 {
    // Walls bias the estimate up, and tails bias it down.
    let (rows, walls) = (round.len() / stride, wall_share(round));
    let bias = |shape, weight: f64| {
        if weight > 0.0 { weight * bias::of_entropy(graph, rows, shape, task.query.seed) } else { 0.0 }
    };
    let (values, bias) = parallel::join(
        true,
        || parallel::map(subsamples(round, stride), |part| graph.entropy(&part.views())),
        || bias(Shape::Normal, 1.0 - walls) + bias(Shape::Box, walls),
    );
    mean(&values) - bias
}
