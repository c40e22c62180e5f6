//! One estimate to make: a query, bound to some columns.

use std::ops::Range;
use std::sync::Arc;

use super::query::ReferenceRows;
use super::{Measure, Query};
use crate::error::{Result, ensure};
use crate::estimate::{Flag, Method};
use crate::estimator::{Estimator, MAX_ROWS};
use crate::methods::{Fit, automatic, copula, dependence, divergence, entropy};
use crate::neighbors::euclidean::Points;
use crate::neighbors::graph::{Graph, Reference};
use crate::neighbors::ksg::Formula;
use crate::neighbors::live;
use crate::numeric::random::Random;
use crate::prepare::ties::has_ties;
use crate::prepare::{MarginalMap, Transform, copies, stride};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides, Table, is_constant};

#[derive(Clone)]
pub(crate) struct Problem {
    pub query: Query,
    /// The columns of the table that it reads.
    pub axes: Vec<usize>,
    pub sides: Sides,
    /// Whether each of its columns holds labels.
    pub labels: Vec<bool>,
    /// For embedded columns, the standard scale of the whole series that each comes from, if that
    /// is at hand.
    pub series_scales: Vec<MarginalMap>,
}

/// The sum over neighbors that a problem's estimate rests on.
#[derive(Clone)]
pub(crate) enum Statistic {
    Ksg {
        formula: Formula,
        k: usize,
    },
    /// The graph's entropy or divergence. A dependence is minus the entropy of the copula.
    Graph(Graph),
}

impl Statistic {
    /// About the memory that each row takes for the sum to be repaired rather than made again.
    pub fn repair_bytes_per_row(&self) -> usize {
        match self {
            Self::Ksg { formula, .. } => {
                let margins: usize = formula
                    .margins
                    .iter()
                    .map(|margin| live::bytes_per_row(margin.axes.len()))
                    .sum();
                margins + live::bytes_per_row(formula.sides.width())
            }
            Self::Graph(graph) => live::bytes_per_row(graph.width) + 32 * graph.farthest(),
        }
    }
}

impl Problem {
    /// `labels` covers every column of the table.
    pub fn new(query: &Query, axes: Vec<usize>, sides: Sides, labels: &[bool]) -> Result<Self> {
        query
            .estimator
            .as_ref()
            .map_or(Ok(()), |estimator| estimator.validate_width(axes.len()))?;
        Ok(Self {
            query: query.clone(),
            labels: axes.iter().map(|&axis| labels[axis]).collect(),
            axes,
            sides,
            series_scales: Vec::new(),
        })
    }

    pub fn width(&self) -> usize {
        self.axes.len()
    }

    pub fn alpha(&self) -> f64 {
        self.query.measure.alpha()
    }

    pub fn random(&self) -> Random {
        Random::new(self.query.seed)
    }

    pub fn is_dependence(&self) -> bool {
        !matches!(
            self.query.measure,
            Measure::Entropy { .. } | Measure::Divergence { .. }
        )
    }

    /// Whether its estimator is a neighbor graph with no corrections.
    pub fn is_plain_graph(&self) -> bool {
        matches!(&self.query.estimator, Some(Estimator::NeighborGraph(graph)) if !graph.corrected)
    }

    /// Its neighbor statistic, unless its estimates come from partitions or are followed by them.
    pub fn statistic(&self) -> Option<Statistic> {
        let neighbors = match &self.query.estimator {
            Some(Estimator::Ksg(ksg)) => {
                return Some(Statistic::Ksg {
                    formula: ksg.formula(&self.sides),
                    k: ksg.k,
                });
            }
            Some(Estimator::NeighborGraph(graph)) => graph.ascending(),
            None if !self.is_dependence() || self.alpha() != 1.0 => {
                // A nearer neighbor would give a high order an infinite variance.
                let nearest = 2 + (2.0 * (self.alpha() - 1.0)).max(0.0) as usize;
                (nearest..nearest + 3).collect()
            }
            _ => return None,
        };
        let graph = Graph {
            neighbors,
            alpha: self.alpha(),
            width: self.width(),
        };
        Some(Statistic::Graph(graph))
    }

    /// The least and the most rows that it can use.
    pub fn row_limits(&self) -> (usize, usize) {
        match (&self.query.estimator, self.statistic()) {
            (Some(estimator), _) => estimator.row_limits(self.width()),
            (None, Some(Statistic::Graph(graph))) => {
                ((2 * graph.farthest()).max(2 * self.width()), MAX_ROWS)
            }
            (None, _) => (8.max(2 * self.width()), MAX_ROWS),
        }
    }

    pub fn check_rows(&self, rows: usize, dropped: usize) -> Result<()> {
        let (least, most) = self.row_limits();
        let after = if dropped > 0 {
            format!(" after {dropped} with missing values are dropped")
        } else {
            String::new()
        };
        ensure!(
            rows >= least,
            "there are {rows} usable rows{after}; this estimate needs at least {least}"
        );
        ensure!(
            rows <= most,
            "there are {rows} rows, and this estimator takes at most {most}; pass a sample"
        );
        Ok(())
    }

    /// What to subtract from each column. A divergence takes the same from its sample as from its
    /// reference.
    pub fn origins(&self, table: &Table, rows: Range<usize>) -> Vec<f64> {
        match &self.query.reference {
            Some(reference) => reference
                .table
                .origins(0..reference.table.len(), &self.axes),
            None => table.origins(rows, &self.axes),
        }
    }

    /// Its columns of those of these rows that are complete.
    pub fn sample<'a>(&self, table: &'a Table, rows: Range<usize>) -> Sample<'a> {
        table
            .view(rows.clone(), &self.axes, &self.origins(table, rows))
            .complete()
    }

    pub fn reference(&self) -> Option<Sample<'_>> {
        self.query
            .reference
            .as_ref()
            .map(|reference| reference.table.sample())
    }

    /// The reference in a transform's coordinates, ready for searches.
    pub fn indexed_reference(&self, transform: &Transform) -> Option<Reference> {
        let shares_rows = !self.is_plain_graph();
        Some(Reference {
            points: Points::new(
                &transform
                    .apply(&self.reference()?, self.random().branch(1))
                    .views(),
            ),
            shares_rows,
        })
    }

    /// The problem with only one of `count` consecutive parts of any reference.
    pub fn with_reference_part(&self, part: usize, count: usize) -> Problem {
        let mut problem = self.clone();
        problem.query.reference = self.query.reference.as_ref().map(|whole| {
            let rows = part * whole.table.len() / count..(part + 1) * whole.table.len() / count;
            Arc::new(ReferenceRows {
                schema: whole.schema.clone(),
                table: whole.table.select(rows),
            })
        });
        problem
    }

    /// The value, if constant columns settle it.
    pub fn trivial_value(&self, is_constant: impl Fn(usize) -> bool) -> Option<f64> {
        match self.query.measure {
            Measure::Divergence { .. }
            | Measure::Entropy {
                resolution: Some(_),
                ..
            } => None,
            Measure::Entropy { .. } => (0..self.width())
                .any(|axis| !self.labels[axis] && is_constant(axis))
                .then_some(f64::NEG_INFINITY),
            _ => self.sides.are_trivial(is_constant).then_some(0.0),
        }
    }

    /// Roughly how long a fit takes, to decide whether it is worth threads and whether it may be
    /// interrupted.
    pub fn nanos(&self, rows: usize) -> f64 {
        let (rows, width) = (
            (rows + self.query.reference.as_ref().map_or(0, |r| r.table.len())) as f64,
            self.width() as f64,
        );
        let by_neighbors = |k: usize| {
            rows * (30.0 + 10.0 * k as f64) * width.exp2().min(rows * width / 200.0).max(4.0) / 2.0
        };
        match (&self.query.estimator, self.statistic()) {
            (_, Some(Statistic::Ksg { k, .. })) => by_neighbors(k),
            (_, Some(Statistic::Graph(graph))) if width == 1.0 => {
                rows * (8.0 + graph.farthest() as f64)
            }
            // The bias is simulated on up to three times the rows.
            (_, Some(Statistic::Graph(graph)))
                if self.is_dependence() && !self.is_plain_graph() =>
            {
                2.0 * by_neighbors(graph.farthest())
            }
            (_, Some(Statistic::Graph(graph))) => by_neighbors(graph.farthest()),
            (Some(Estimator::Kernel { .. }), _) => 1.5 * rows * rows,
            (Some(Estimator::Grid { .. }), _) => 2.0 * rows * width,
            (None, _) if !automatic::suits_tree(&self.sides, rows as usize) => by_neighbors(24),
            _ => 15.0 * rows * width.powf(1.5),
        }
    }

    /// The one-shot procedure, on complete rows.
    pub fn fit(&self, sample: &Sample) -> Fit {
        if sample.len() < self.row_limits().0 {
            return Fit::not_ready();
        }
        let constant: Vec<bool> = sample
            .columns
            .iter()
            .map(|column| is_constant(column))
            .collect();
        if let Some(value) = self.trivial_value(|axis| constant[axis]) {
            return Fit::new(value, Method::Trivial).flagged(Flag::Constant, true);
        }
        let varying = || {
            sample
                .columns
                .iter()
                .zip(&constant)
                .filter(|(_, constant)| !**constant)
                .map(|(column, _)| column)
        };
        let mut fit = parallel::run(self.nanos(sample.len()), || {
            self.dispatch(self.originals(sample).as_ref().unwrap_or(sample))
        });
        if self.query.estimator.is_some() {
            fit.method = Method::Named;
        }
        let unbounded = !fit.value.is_finite();
        fit.flagged(Flag::Constant, constant.contains(&true))
            .flagged(
                Flag::Ties,
                unbounded || varying().any(|column| has_ties(column)),
            )
            .flagged(
                Flag::Autocorrelated,
                varying().any(|column| stride::has_memory(column)),
            )
    }

    fn dispatch(&self, sample: &Sample) -> Fit {
        match (self.query.measure, self.statistic(), &self.query.estimator) {
            (Measure::Divergence { .. }, ..) => divergence::fit(self, sample),
            (Measure::Entropy { resolution, .. }, Some(Statistic::Graph(graph)), _) => {
                entropy::fit(self, &graph, sample, resolution)
            }
            (_, Some(Statistic::Graph(graph)), _) => copula::fit(self, &graph, sample),
            (.., Some(estimator)) => dependence::fit(self, estimator, sample),
            (.., None) => automatic::fit(self, sample),
        }
    }

    /// For the default estimator, the rows without their copies, if they have any.
    pub fn originals(&self, sample: &Sample) -> Option<Sample<'static>> {
        let originals = self
            .query
            .estimator
            .is_none()
            .then(|| copies::originals(sample))?;
        originals.filter(|rows| rows.len() >= self.row_limits().0)
    }

    /// The rows in order, if they are one column and their order says nothing. The default leaves
    /// out copies.
    pub fn in_order<'a>(&self, sample: &'a Sample, stride: usize) -> Option<Sample<'a>> {
        let is_rounded = self.labels[0]
            || matches!(
                self.query.measure,
                Measure::Entropy {
                    resolution: Some(_),
                    ..
                }
            );
        let needed = if self.query.estimator.is_some() || is_rounded {
            usize::MAX
        } else {
            self.row_limits().0
        };
        (sample.width() == 1 && stride == 1).then(|| copies::in_order(sample, needed))
    }

    /// The stride for the default estimator, which alone does not assume independent rows.
    pub fn stride(&self, sample: &Sample, sides: &Sides) -> usize {
        let remembers = |axes: &Range<usize>| {
            sample.columns[axes.clone()]
                .iter()
                .any(|column| stride::has_memory(column))
        };
        // One side with no memory breaks up the other's runs, unless whole rows are sent again.
        let is_series = || {
            sides.ranges().iter().filter(|axes| remembers(axes)).count()
                >= sides.widths.len().min(2)
                || stride::rows_repeat(&sample.views(), 1)
        };
        if self.query.estimator.is_some() || !is_series() {
            return 1;
        }
        let sides = sides
            .margins()
            .into_iter()
            .filter(|margin| margin.weight > 0 && sides.widths.len() > 1);
        let mut stride = stride::choose(
            &sample.views(),
            &sides.map(|margin| margin.axes).collect::<Vec<_>>(),
        );
        while stride > 1 && sample.len() / stride < 2 * self.row_limits().0 {
            stride /= 2;
        }
        stride
    }
}
