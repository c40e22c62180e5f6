//! Entropy by the corrected neighbor graph.
//!
//! 1. Spread each rounded value over its step. That gives a density whose entropy is that of the
//!    steps plus log(step).
//! 2. Make the rows about as spread in every direction.
//! 3. Take the graph's estimate, less its error on simulated rows of a like shape.

use std::borrow::Cow;
use std::f64::consts::PI;
use std::sync::Arc;

use arc_swap::ArcSwapOption;

use super::simulation::{rescaled, simulate};
use super::tuning::{TAIL_RATIO, WALL_RATIO};
use super::{Computation, Fit, NeighborPlan};
use crate::estimate::{Flag, Method};
use crate::neighbors::graph::Graph;
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::numeric::special::normal_quantile;
use crate::prepare::isotropy::isotropic_transform;
use crate::prepare::{Folds, Profiled};
use crate::runtime::{is_on, parallel};
use crate::sample::Sample;
use crate::stats::gaussian::{NORMAL_ENTROPY, white_noise};
use crate::stats::jitter;
use crate::stats::moments::mean;
use crate::stats::moments::robust_moments;
use crate::stats::{Levels, MarginalMap, Width, subsample};

const REMEMBERED_BIASES: usize = 256;

/// An entropy's bias does not depend on the data, and windows and loops ask for the same ones again
/// and again. Lock-free, because a lock held during a fork is never released in the child.
static RECENT_BIASES: ArcSwapOption<Vec<(Simulation, f64)>> = ArcSwapOption::const_empty();

pub(crate) struct GraphEntropy<'a> {
    pub graph: Graph,
    pub profiled: Profiled<'a>,
    pub folds: Folds,
    /// The step that each column was rounded to, if it was. Labels have a step of 1.
    pub steps: Vec<Option<f64>>,
    /// The log of the volume that counts as 1: that of a step, in columns of whole numbers.
    pub log_unit: f64,
    pub precision: SimulationSize,
    pub seed: u64,
}

/// How many rows the bias is simulated on. Its error is shared by all calls with one seed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SimulationSize {
    /// Enough for about 0.005 nats.
    Coarse,
    /// Enough for about 0.001 nats in one column.
    Fine,
}

impl GraphEntropy<'_> {
    /// Some rows with their rounding undone.
    fn unrounded<'r>(&self, rows: &'r Sample) -> Sample<'r> {
        let unround = |axis: usize| {
            let random = Random::new(self.seed).branch(axis as u64);
            let column = self.profiled.numbers(axis, &rows.columns[axis]);
            let is_stated = self.profiled.labels[axis] || self.profiled.levels(axis).is_none();
            match (self.steps[axis], self.profiled.levels(axis)) {
                (Some(step), _) if is_stated => {
                    let mut spread = column.into_owned();
                    jitter(&mut spread, |_| step, &rows.numbers, random);
                    Cow::Owned(spread)
                }
                (Some(step), Some(levels)) => levels
                    .spread(&column, Width::Step(step), &rows.numbers, random)
                    .into(),
                // The folds may have parted every tie.
                (None, Some(_)) => match Levels::if_tied(&rows.ascending(axis)) {
                    Some(levels) => levels
                        .spread(&column, Width::TiedGaps, &rows.numbers, random)
                        .into(),
                    None => column,
                },
                (_, None) => column,
            }
        };
        Sample::new(
            parallel::map(0..rows.width(), unround),
            Cow::Borrowed(&rows.numbers),
        )
    }

    /// One column of independent rows in ascending order, which spares later steps a sort.
    fn ascending(&self) -> Option<Sample<'_>> {
        if self.profiled.sample.width() > 1 || self.folds.count() > 1 {
            return None;
        }
        let values = match self.profiled.levels(0) {
            Some(levels) => Cow::Owned(levels.ascending()),
            None => self.profiled.distinct(0),
        };
        Some(Sample::new(
            vec![values],
            Cow::Borrowed(&self.profiled.sample.numbers),
        ))
    }

    /// The error of the plain entropy on rows shaped like these. Walls bias it up, and tails down.
    fn bias(&self, isotropic: &Sample) -> f64 {
        // Four sizes to each doubling are simulated, so samples of similar size share the work.
        let rows = isotropic.len();
        let simulated = rows.next_multiple_of(if rows < 64 {
            1
        } else {
            1 << (rows.ilog2() - 2)
        });
        let on_shape = |shape| Simulation {
            graph: self.graph.clone(),
            rows: simulated,
            shape,
            precision: self.precision,
            seed: self.seed,
        };

        let walls = if is_on("walls") {
            wall_share(isotropic)
        } else {
            0.0
        };
        let shapes = [(Shape::Normal, 1.0 - walls), (Shape::Box, walls)].into_iter();
        let weighted = shapes.filter(|&(_, weight)| weight > 0.0);
        let bias = weighted
            .map(|(shape, weight)| weight * on_shape(shape).bias())
            .sum();
        rescaled(bias, simulated, rows, self.graph.width)
    }

    /// `None` if the rows lie in a plane.
    fn of_fold(&self, rows: &Sample) -> Option<f64> {
        let unrounded = self.unrounded(rows);
        let (transform, log_volume) = isotropic_transform(&unrounded)?;
        let isotropic = transform.apply(&unrounded, Random::new(self.seed));
        let (plain, bias) = parallel::join(
            true,
            || self.graph.entropy(&isotropic.views()),
            || self.bias(&isotropic),
        );
        Some(plain - bias + log_volume)
    }
}

impl Computation for GraphEntropy<'_> {
    fn fit(&self) -> Fit {
        let ascending = self.ascending();
        let sample = ascending.as_ref().unwrap_or(&self.profiled.sample);
        let values = self.folds.map(sample, |rows| self.of_fold(rows));
        match values.into_iter().collect::<Option<Vec<f64>>>() {
            Some(values) => Fit::new(mean(&values) - self.log_unit, Method::NeighborGraph),
            None => {
                Fit::new(f64::NEG_INFINITY, Method::NeighborGraph).flagged(Flag::Saturated, true)
            }
        }
    }

    fn local(&self) -> Vec<f64> {
        self.folds.map_rows(&self.profiled.sample, |rows| {
            let unrounded = self.unrounded(rows);
            let Some((mut transform, _)) = isotropic_transform(&unrounded) else {
                return Vec::new();
            };
            transform.fence = None;
            self.graph.local(
                &transform.apply(&unrounded, Random::new(self.seed)).views(),
                None,
            )
        })
    }

    /// The transform, made to apply to rows as they come: with their ties, and labels as hashes.
    fn tracking(&self) -> Option<NeighborPlan> {
        let rows = self.folds.first(&self.profiled.sample);
        let (mut transform, _) = isotropic_transform(&self.unrounded(&rows))?;

        for (axis, column) in rows.columns.iter().enumerate() {
            let step = self.steps[axis].filter(|_| !self.profiled.labels[axis]);
            let width = step.or_else(|| self.profiled.levels(axis).map(Levels::jitter_width));
            transform.jitter.push(width.unwrap_or(0.0));
            if let Some(width) = width {
                let (center, spread) = robust_moments(&subsample::values(column, 1 << 12));
                transform.marginals[axis] = MarginalMap::affine(center, spread.max(width));
            }
        }
        Some(NeighborPlan::new(transform, false))
    }
}

/// The share of the columns' ends at which the density stops at a wall, and does not tail off.
fn wall_share(sample: &Sample) -> f64 {
    let walls = |column: &[f64]| {
        let ascending = sorted(&subsample::values(column, 1 << 12));
        let quantile = |share: f64| ascending[(share * ascending.len() as f64) as usize];
        let wall = |shares: [f64; 3]| {
            let [end, middle, inner] = shares.map(quantile);
            let ratio = (middle - end) / (inner - middle);
            if ratio < TAIL_RATIO {
                ((TAIL_RATIO - ratio) / (TAIL_RATIO - WALL_RATIO)).min(1.0)
            } else {
                0.0
            }
        };
        (wall([0.005, 0.05, 0.2]) + wall([0.995, 0.95, 0.8])) / 2.0
    };

    let found = mean(&sample.views().into_iter().map(walls).collect::<Vec<_>>());
    let chance = (2.0 / (sample.len() as f64).sqrt()).min(0.5);
    ((found - chance) / (1.0 - chance)).max(0.0)
}

/// Independent columns of unit variance.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Normal,
    Box,
}

#[derive(Clone, PartialEq)]
struct Simulation {
    graph: Graph,
    rows: usize,
    shape: Shape,
    precision: SimulationSize,
    seed: u64,
}

impl Simulation {
    fn bias(self) -> f64 {
        let recent = RECENT_BIASES.load_full().unwrap_or_default();
        if let Some(&(_, bias)) = recent.iter().find(|(known, _)| *known == self) {
            return bias;
        }

        let bias = self.run();
        RECENT_BIASES.rcu(|recent| {
            let earlier = recent
                .iter()
                .flat_map(|recent| recent.iter().take(REMEMBERED_BIASES - 1));
            Some(Arc::new(
                [&(self.clone(), bias)]
                    .into_iter()
                    .chain(earlier)
                    .cloned()
                    .collect(),
            ))
        });
        bias
    }

    fn run(&self) -> f64 {
        let Graph { alpha, width, .. } = self.graph;
        let (quantile, entropy): (fn(f64) -> f64, f64) = match self.shape {
            Shape::Normal if alpha == 1.0 => (normal_quantile, NORMAL_ENTROPY),
            Shape::Normal => (
                normal_quantile,
                0.5 * (2.0 * PI).ln() + 0.5 * alpha.ln() / (alpha - 1.0),
            ),
            Shape::Box => (|share| share, 0.5 * 12f64.ln()),
        };
        let total = match self.precision {
            SimulationSize::Coarse => 1 << 13,
            SimulationSize::Fine => ((1 << 17) / (width * width)).max(1 << 13),
        };

        simulate(
            self.rows,
            total,
            width,
            Random::new(self.seed),
            |rows, random| {
                let columns = white_noise(rows, width, random, quantile);
                self.graph.entropy(&Vec::from_iter(columns.iter())) - width as f64 * entropy
            },
        )
    }
}
