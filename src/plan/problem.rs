//! One estimate to make: a query, bound to some columns.

use std::ops::Range;
use std::sync::Arc;

use super::query::ReferenceRows;
use super::{Measure, Query};
use crate::error::{Result, ensure};
use crate::estimator::{Estimator, MAX_ROWS};
use crate::neighbors::euclidean::Points;
use crate::neighbors::graph::{Graph, IndexedReference};
use crate::neighbors::ksg::Formula;
use crate::neighbors::live;
use crate::numeric::random::Random;
use crate::partition::Scheme;
use crate::prepare::Transform;
use crate::sample::{Sample, Sides, Table};
use crate::stats::MarginalMap;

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
        match &self.query.estimator {
            Some(Estimator::Ksg(ksg)) => Some(Statistic::Ksg {
                formula: ksg.formula(&self.sides),
                k: ksg.k,
            }),
            Some(Estimator::NeighborGraph(_)) => Some(Statistic::Graph(self.graph())),
            None if !self.is_dependence() || self.alpha() != 1.0 => {
                Some(Statistic::Graph(self.graph()))
            }
            None | Some(_) => None,
        }
    }

    /// The sum over neighbors by which a stream follows its estimator, if it has one of its own.
    pub fn tracked_statistic(&self) -> Option<Statistic> {
        self.query.estimator.as_ref().and_then(|_| self.statistic())
    }

    /// Its partition of this many rows, if its estimator is the plug-in one on those cells.
    pub fn plain_scheme(&self, rows: usize) -> Option<Scheme> {
        let scheme = self.query.estimator.as_ref()?.scheme(rows, self.width())?;
        (!scheme.is_corrected()).then_some(scheme)
    }

    /// The neighbor graph that was named, or else the default one.
    pub fn graph(&self) -> Graph {
        let neighbors = if let Some(Estimator::NeighborGraph(graph)) = &self.query.estimator {
            graph.ascending()
        } else {
            // A nearer neighbor would give a high order an infinite variance.
            let nearest = 2 + (2.0 * (self.alpha() - 1.0)).max(0.0) as usize;
            (nearest..nearest + 3).collect()
        };
        Graph {
            neighbors,
            alpha: self.alpha(),
            width: self.width(),
        }
    }

    /// The same question about only some of its columns, as one side.
    pub(super) fn of_columns(&self, columns: &[usize]) -> Self {
        Self {
            query: self.query.clone(),
            axes: columns.iter().map(|&column| self.axes[column]).collect(),
            sides: Sides {
                widths: vec![columns.len()],
                given: 0,
            },
            labels: columns.iter().map(|&column| self.labels[column]).collect(),
            series_scales: Vec::new(),
        }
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

    /// What to subtract from each column. A divergence's sample and reference lose the same.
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
    pub fn indexed_reference(&self, transform: &Transform) -> Option<IndexedReference> {
        let shares_rows = !self.is_plain_graph();
        Some(IndexedReference {
            points: Points::new(
                &transform
                    .apply(&self.reference()?, self.random().branch(1))
                    .views(),
            ),
            shares_rows,
        })
    }

    /// The problem with only some ascending rows of any reference.
    pub fn with_reference_rows(&self, rows: &[usize]) -> Problem {
        let mut problem = self.clone();
        problem.query.reference = self.query.reference.as_ref().map(|whole| {
            Arc::new(ReferenceRows {
                schema: whole.schema.clone(),
                table: whole.table.select(rows.iter().copied()),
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
}
