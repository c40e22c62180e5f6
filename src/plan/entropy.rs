//! The default for entropy.
//!
//! 1. Find each column's levels and step, and split the rows into folds. Labels and whole numbers are discrete.
//! 2. An atom among continuous values gives minus infinity, unless it is one frozen reading.
//! 3. If every column has a step and enough rows have a duplicate, count them.
//! 4. For many columns or heavy-tailed ones, add their own entropies and take away their dependence.
//! 5. Otherwise use the corrected graph.

use super::folding::{Folding, Needs};
use super::tuning::{GRAPH_COLUMNS, SPARSE_SINGLETON_SHARE, most_singletons};
use super::{Measure, Plan, Problem, dependence};
use crate::estimate::{Flag, Method};
use crate::methods::{Computation, Counts, Fit, GraphEntropy, SimulationSize, Sum};
use crate::numeric::random::Random;
use crate::prepare::duplicates::{HeldReadings, Repeats, singleton_share};
use crate::prepare::isotropy::isotropic_transform;
use crate::prepare::{Folds, Profiled, Untied};
use crate::sample::{Sample, Sides, is_constant, rank_pattern};
use crate::stats::{Levels, MarginalMap, rounding};

pub(super) fn plan<'a>(problem: &Problem, sample: Sample<'a>, resolution: Option<f64>) -> Plan<'a> {
    if resolution.is_none()
        && let Some(plan) = without_constants(problem, &sample)
    {
        return plan;
    }
    let mut profiled = Profiled::new(sample, &problem.labels);
    let width = profiled.sample.width();
    for axis in (0..width).filter(|_| resolution.is_none()) {
        profiled.labels[axis] |= profiled.holds_ids(axis);
    }

    let discrete_step = |axis: usize| match resolution {
        _ if profiled.labels[axis] => Some(1.0),
        Some(_) => None,
        None => rounding::of_whole_numbers(&profiled.distinct(axis)),
    };
    let discrete_steps: Vec<Option<f64>> = (0..width).map(discrete_step).collect();
    let is_discrete = !discrete_steps.contains(&None);
    let log_unit = discrete_steps.iter().flatten().map(|step| step.ln()).sum();
    let steps = (0..width)
        .map(|axis| discrete_steps[axis].or_else(|| step_of(&profiled, axis, resolution)));
    let steps: Vec<Option<f64>> = steps.collect();

    // Whole numbers in one column are their own labels, however sparse.
    let repeats = if is_discrete && width == 1 {
        Repeats::Natural
    } else {
        Repeats::of(&profiled)
    };
    let folding = Folding::new(
        &profiled,
        &Sides::scalars(width),
        repeats,
        Needs::of(problem),
    );
    let folds = folding.folds.clone();
    let rows = folds.first(&profiled.sample);
    if let Some((axis, atom)) = atom(&profiled, &rows, &steps) {
        return without_freeze(problem, &profiled, axis, atom, resolution);
    }

    let alpha = problem.alpha();
    // A graph would count the empty steps between sparse whole numbers, which may be ids.
    let is_sparse = is_discrete && (width > 1 || !profiled.holds_codes(0));
    let most_singletons = match is_sparse && alpha == 1.0 {
        true => SPARSE_SINGLETON_SHARE,
        false => most_singletons(rows.len()),
    };
    let has_steps =
        resolution.is_none() && !steps.contains(&None) && profiled.all_levels().is_some();
    let is_chained = alpha == 1.0 && width > GRAPH_COLUMNS;
    let is_countable = (!profiled.labels.contains(&false) && !is_chained)
        || (has_steps && singleton_share(&rows) <= most_singletons);
    drop(rows);
    if is_countable {
        let log_steps: f64 = steps.iter().flatten().map(|step| step.ln()).sum();
        let counts = Counts {
            sample: profiled.sample,
            sides: problem.sides.clone(),
            log_volume: log_steps - log_unit,
            folds,
            alpha,
        };
        return Plan::new(Method::Counts, counts).folded(&folding);
    }

    let is_irregular = |axis: usize| {
        profiled.labels[axis]
            || MarginalMap::standard_if_light_tailed(&profiled.sample.columns[axis]).is_none()
    };
    if alpha == 1.0
        && resolution.is_none()
        && width > 1
        && (width > GRAPH_COLUMNS || (0..width).any(is_irregular))
    {
        return by_copula(problem, &profiled.sample, &steps).folded(&folding);
    }
    let graph = GraphEntropy {
        graph: problem.graph(),
        precision: SimulationSize::Fine,
        seed: problem.query.seed,
        profiled: without_grids(profiled, problem.random()),
        folds,
        steps,
        log_unit,
    };
    Plan::new(Method::NeighborGraph, graph).folded(&folding)
}

/// The plan of the named estimator, for which whole numbers are rounded values like any others.
pub(super) fn by_corrected_graph<'a>(
    problem: &Problem,
    sample: Sample<'a>,
    resolution: Option<f64>,
) -> Plan<'a> {
    let profiled = Profiled::new(sample, &problem.labels);
    let rows = profiled.sample.len();
    let steps: Vec<Option<f64>> = (0..problem.width())
        .map(|axis| step_of(&profiled, axis, resolution))
        .collect();
    if atom(&profiled, &profiled.sample, &steps).is_some() {
        return Plan::constant(Fit::new(f64::NEG_INFINITY, Method::Named), rows);
    }

    let graph = GraphEntropy {
        graph: problem.graph(),
        folds: Folds::none(rows),
        log_unit: 0.0,
        precision: SimulationSize::Coarse,
        seed: problem.query.seed,
        profiled,
        steps,
    };
    Plan::new(Method::Named, graph)
}

/// The columns, with any even grid of values given the random gaps of a sample.
fn without_grids(profiled: Profiled, random: Random) -> Profiled {
    let regapped = |axis: usize| {
        let untied = Untied::without_ties(&profiled, axis, random.branch(axis as u64));
        untied.tied.is_some().then(|| untied.values.into_owned())
    };
    let distinct = (0..profiled.sample.width()).filter(|&axis| profiled.levels(axis).is_none());
    let grids: Vec<(usize, Vec<f64>)> = distinct
        .filter_map(|axis| Some((axis, regapped(axis)?)))
        .collect();
    if grids.is_empty() {
        return profiled;
    }

    let mut sample = profiled.sample;
    for (axis, values) in grids {
        sample.columns[axis] = values.into();
    }
    Profiled::new(sample, &profiled.labels)
}

/// The step that a column was rounded to, if it was.
fn step_of(profiled: &Profiled, axis: usize, resolution: Option<f64>) -> Option<f64> {
    if profiled.labels[axis] {
        return Some(1.0);
    }
    resolution.or_else(|| rounding::infer(profiled.levels(axis)?.values()))
}

/// A constant label or whole number adds nothing, and any other constant gives minus infinity.
/// `None` if every column varies.
fn without_constants<'a>(problem: &Problem, sample: &Sample<'a>) -> Option<Plan<'a>> {
    let (constant, varying): (Vec<usize>, Vec<usize>) =
        (0..sample.width()).partition(|&axis| is_constant(&sample.columns[axis]));
    let is_discrete =
        |&axis: &usize| problem.labels[axis] || rounding::are_whole(&sample.columns[axis][..1]);
    let trivial = |value| {
        Some(Plan::constant(
            Fit::new(value, Method::Trivial),
            sample.len(),
        ))
    };

    if constant.is_empty() {
        None
    } else if !constant.iter().all(is_discrete) {
        trivial(f64::NEG_INFINITY)
    } else if varying.is_empty() {
        trivial(0.0)
    } else {
        let rest = plan(
            &problem.of_columns(&varying),
            sample.to_projection(&varying),
            None,
        );
        Some(rest.untracked())
    }
}

/// A column with no step in which the thinned rows pile up, and the value at which they do.
fn atom(profiled: &Profiled, folding: &Sample, steps: &[Option<f64>]) -> Option<(usize, f64)> {
    let atom_in = |axis: usize| {
        let levels = profiled.levels(axis).filter(|_| steps[axis].is_none())?;
        if folding.len() == profiled.sample.len() {
            return levels.atom();
        }
        Levels::if_tied(&folding.ascending(axis))?.atom()
    };
    (0..steps.len()).find_map(|axis| Some((axis, atom_in(axis)?)))
}

/// The plan for the rows with only the first of a frozen reading. A true atom gives minus infinity.
fn without_freeze<'a>(
    problem: &Problem,
    profiled: &Profiled,
    axis: usize,
    atom: f64,
    resolution: Option<f64>,
) -> Plan<'a> {
    let sample = &profiled.sample;
    let at_atom: Vec<usize> = (0..sample.len())
        .filter(|&row| sample.columns[axis][row] == atom)
        .collect();
    let first = at_atom[0];
    let keys = sample.row_keys(&[axis]);
    let is_frozen =
        HeldReadings::new(profiled, &keys, problem.query.rows).is_one_reading(first, at_atom.len());
    if !is_frozen || sample.len() - at_atom.len() < problem.row_limits().0 {
        return Plan::constant(
            Fit::new(f64::NEG_INFINITY, Method::NeighborGraph),
            sample.len(),
        );
    }

    let is_kept = |row: &usize| !(first + 1..first + at_atom.len()).contains(row);
    let kept: Vec<usize> = (0..sample.len()).filter(is_kept).collect();
    plan(problem, sample.select(&kept), resolution).on_rows(&kept, sample.len())
}

/// H(X₁) + ... + H(X_d), less their total correlation. One column's entropy is easy however skewed
/// it is, and a dependence does not see the margins.
fn by_copula<'a>(problem: &Problem, sample: &Sample<'a>, steps: &[Option<f64>]) -> Plan<'a> {
    let continuous: Vec<usize> = (0..steps.len())
        .filter(|&axis| steps[axis].is_none())
        .collect();
    if continuous.len() > 1 && isotropic_transform(&sample.project(&continuous)).is_none() {
        let in_a_plane = Fit::new(f64::NEG_INFINITY, Method::Copula).flagged(Flag::Saturated, true);
        return Plan::constant(in_a_plane, sample.len());
    }

    // Columns with one seed share the error of one simulation, which would add up.
    let seeds = ((sample.len() * sample.width()) >> 16).clamp(1, 32) as u64;
    let margin = |axis: usize| -> (f64, Box<dyn Computation>) {
        let mut alone = problem.of_columns(&[axis]);
        alone.query.seed ^= rank_pattern(&sample.columns[axis]) % seeds;
        (
            1.0,
            Box::new(plan(&alone, sample.to_projection(&[axis]), None)),
        )
    };
    let mut together = problem.clone();
    together.query.measure = Measure::TotalCorrelation { alpha: 1.0 };
    together.sides = Sides::scalars(sample.width());

    let mut terms = Vec::from_iter((0..sample.width()).map(margin));
    terms.push((-1.0, Box::new(dependence::plan(&together, sample))));
    let method = Method::Copula;
    Plan::new(method, Sum { method, terms })
}
