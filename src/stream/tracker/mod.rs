//! Following a value between refreshes, and noticing when its rows have changed.
//!
//! A tracker knows nothing of the method that made the value. It has two views of the rows: counts
//! in frozen `cells`, which see a relation of any shape but only coarsely, and `gaussian` fits to
//! blocks of rows, which see only a linear one but at any sharpness and in many columns. Each sees
//! a part of any change, so the greater change stands.

pub(crate) mod cells;
pub(crate) mod gaussian;
pub(crate) mod grid;
pub(crate) mod support;

use std::ops::Range;

use cells::{Cells, Cutter};
use gaussian::GaussianBlocks;
use support::Support;

use super::retained::Retained;
use crate::partition::CellCounter;
use crate::plan::Problem;
use crate::sample::Table;

/// What a tracker and a column hold besides rows and cells, generously.
pub(super) const TRACKER_BYTES: usize = 544;
pub(super) const COLUMN_BYTES: usize = 96;
/// Rows that are enough to place the cuts between cells.
const PROBE_ROWS: usize = 1 << 12;
/// More rows than this would not improve the cells.
const SETTLED_ROWS: u64 = 1 << 13;
const LEAST_ROWS: usize = 8;
/// A change of this many nats, beyond so many standard errors, calls for a refresh.
const TOLERATED_CHANGE: f64 = 0.01;
const CHANCE_ERRORS: f64 = 3.0;
/// So do this many values for each column outside what was seen, beyond one row in so many.
const TOLERATED_ESCAPES: u64 = 8;
const ROWS_AN_ESCAPE: u64 = 256;
/// A tracker may hold this many blocks for each cell that it may hold.
const BLOCKS_A_CELL: usize = 2;

/// What the rows before a refresh say of those to come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outlook {
    /// They have only grown, so the cells still suit them.
    Steady,
    /// They are changing, so it is worth counting in a tree, which resolves a small new cluster.
    Drifting,
    /// Nothing of them may matter any more.
    Forgotten,
}

#[derive(Clone)]
pub(crate) struct Tracker {
    /// What is subtracted from each column, and the values that each had at the refresh.
    pub origins: Vec<f64>,
    pub supports: Vec<Support>,
    /// The rows held at the refresh, and those that have come or gone since.
    pub rows: u64,
    pub turnover: u64,
    /// The values that have since come from outside the supports.
    pub escapes: u64,
    /// `None` for an estimator that is followed by its own sum over neighbors.
    pub cells: Option<Cells>,
    pub gaussian: Option<GaussianBlocks>,
}

impl Tracker {
    /// The most memory that goes with each cell.
    pub fn bytes_per_cell(problem: &Problem) -> usize {
        let levels = problem.width() * size_of::<f64>();
        let blocks = BLOCKS_A_CELL * size_of::<gaussian::FinishedBlock>();
        CellCounter::bytes_per_cell(problem.sides.margins().len()) + levels + blocks
    }

    /// A tracker for the retained rows, unless they are too few. It takes over the cells of an
    /// `earlier` one if more rows would not improve them.
    pub fn new(
        problem: &Problem,
        retained: &Retained,
        max_cells: usize,
        earlier: Option<Box<Tracker>>,
        past: Outlook,
    ) -> Option<Self> {
        let origins = problem.origins(&retained.table, retained.rows());
        let sample = retained
            .table
            .view(retained.rows(), &problem.axes, &origins)
            .complete();
        if sample.len() < LEAST_ROWS {
            return None;
        }

        let probes = sample.subsample(PROBE_ROWS);
        let is_counted = problem.tracked_statistic().is_none();
        let max_levels = if is_counted { max_cells } else { 0 };
        let support =
            |axis: usize| Support::new(&sample.columns[axis], &probes.columns[axis], max_levels);
        let supports: Vec<Support> = (0..sample.width()).map(support).collect();

        let earlier = earlier.filter(|earlier| {
            past == Outlook::Steady && earlier.rows >= SETTLED_ROWS && earlier.origins == origins
        });
        let cells = is_counted.then(|| match earlier.and_then(|earlier| earlier.cells) {
            Some(cells) if !cells.is_plain => cells.rebased(),
            _ => {
                let cutter = Cutter {
                    problem,
                    rows: sample.len(),
                    probes: &probes,
                    supports: &supports,
                    max_cells,
                    past,
                };
                Cells::new(&sample, cutter)
            }
        });

        // Cells leave nothing to add to a plain estimate, or to one of columns with few levels.
        let is_smooth = cells.as_ref().is_some_and(|cells| !cells.is_plain)
            && supports.iter().any(|support| support.levels().is_none());
        let max_blocks = BLOCKS_A_CELL * max_cells;
        let gaussian =
            is_smooth.then(|| GaussianBlocks::new(problem, &sample, retained, max_blocks));

        Some(Self {
            rows: sample.len() as u64,
            origins,
            supports,
            turnover: 0,
            escapes: 0,
            cells,
            gaussian: gaussian.flatten(),
        })
    }

    /// Counts those of some rows that are complete, and says how many they are.
    pub fn add(&mut self, problem: &Problem, table: &Table, rows: Range<usize>) -> usize {
        let sample = table.view(rows, &problem.axes, &self.origins).complete();
        self.turnover += sample.len() as u64;
        for (support, column) in self.supports.iter().zip(&sample.columns) {
            self.escapes += support.count_outside(column) as u64;
        }
        if let Some(cells) = &mut self.cells {
            cells.counter.add(&sample.views());
        }
        sample.len()
    }

    /// The reverse, for rows that were counted.
    pub fn remove(&mut self, problem: &Problem, gone: &Table) -> usize {
        let sample = gone
            .view(0..gone.len(), &problem.axes, &self.origins)
            .complete();
        self.turnover += sample.len() as u64;
        if let Some(cells) = &mut self.cells {
            cells.counter.remove(&sample.views());
        }
        sample.len()
    }

    /// Fits the blocks that new rows have completed. Only checks may do so.
    pub fn catch_up(&mut self, problem: &Problem, retained: &Retained) {
        if let Some(gaussian) = &mut self.gaussian {
            let first = retained.rows().start + retained.count_before(gaussian.end());
            let rows = first..retained.rows().end;
            let sample = retained
                .table
                .view(rows, &problem.axes, &self.origins)
                .complete();
            gaussian.extend(problem, &sample, retained);
        }
    }

    /// How far the value has moved since the refresh.
    pub fn change(&self) -> f64 {
        let by_cells = self.cells.as_ref().map_or(0.0, Cells::change);
        let by_blocks = self
            .gaussian
            .as_ref()
            .map_or(0.0, |gaussian| gaussian.change);
        if by_blocks.abs() > by_cells.abs() {
            by_blocks
        } else {
            by_cells
        }
    }

    /// Whether the `held` rows differ from the refresh's by more than chance, and enough to matter.
    pub fn has_drifted(&self, problem: &Problem, held: u64) -> bool {
        let width = problem.width() as u64;
        // By chance, two values a column fall outside each time as many rows come again.
        let turnovers = (self.turnover / self.rows.max(1)).max(1);
        if self.escapes > TOLERATED_ESCAPES * width * turnovers + held / ROWS_AN_ESCAPE {
            return true;
        }
        let Some(cells) = &self.cells else {
            return false;
        };

        // Each row that comes or goes moves a mean by about its own deviation over the rows.
        let variance = cells.dispersion * (width as f64 / 2.0).max(1.0);
        let error = (variance * self.turnover as f64 / (self.rows as f64 * held as f64)).sqrt();
        self.change().abs() > TOLERATED_CHANGE + CHANCE_ERRORS * error
            || cells.have_shifted(self.turnover)
    }

    /// Whether it has no room to follow more rows.
    pub fn is_full(&self) -> bool {
        self.gaussian.as_ref().is_some_and(GaussianBlocks::is_full)
    }

    pub fn nbytes(&self) -> usize {
        let support = |support: &Support| COLUMN_BYTES + support.levels().map_or(0, size_of_val);
        TRACKER_BYTES
            + self.supports.iter().map(support).sum::<usize>()
            + self
                .cells
                .as_ref()
                .map_or(0, |cells| cells.counter.nbytes())
            + self
                .gaussian
                .as_ref()
                .map_or(0, |gaussian| size_of_val(&gaussian.blocks[..]))
    }
}
