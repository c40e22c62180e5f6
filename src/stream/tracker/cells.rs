//! A plug-in estimate from the counts of rows in frozen cells.

use super::Outlook;
use super::grid::SideGrid;
use super::support::Support;
use crate::numeric::special::LOG;
use crate::partition::{CellCounter, Comparison, Cuts, Router, Scheme};
use crate::plan::Problem;
use crate::sample::{RowOrder, Sample, Sides};
use crate::stats::autocorrelation::{autocorrelation_time, is_autocorrelated};

/// The independent rows for each cell, and the least and the most cells to aim for.
const ROWS_A_CELL: f64 = 32.0;
const LEAST_CELLS: usize = 8;
const MOST_CELLS: usize = 1 << 8;
/// Rows that drift move the value far between refreshes, so they repay more.
const MOST_DRIFTING_CELLS: usize = 1 << 10;
/// Each combination of a few numeric levels gets a cell only if there are so many rows for each.
const ROWS_A_COMBINATION: usize = 4;
/// The rows of a reference that are enough to weigh the cells.
const REFERENCE_ROWS: usize = 1 << 15;
/// The divergence of the cells' shares from what they were that calls for a refresh, beyond so many
/// standard errors.
const TOLERATED_DIVERGENCE: f64 = 0.002;
const CHANCE_ERRORS: f64 = 5.0;

#[derive(Clone)]
pub(crate) struct Cells {
    pub counter: Counter,
    /// Whether the cells are a plain estimator's own, so that their bias is to be followed too.
    pub is_plain: bool,
    /// Whether the statistic is minus the value, as it is for an entropy.
    pub is_negated: bool,
    /// The variance of a count over its mean. It is above 1 if rows resemble those before them.
    pub dispersion: f64,
    /// The cells' counts and the statistic at the refresh.
    pub fitted: Vec<u64>,
    pub base: f64,
}

#[derive(Clone)]
pub(crate) enum Counter {
    Tree(CellCounter),
    /// For the dependence of two sides.
    Grid(SideGrid),
}

impl Cells {
    /// Cells for a sample, with its rows counted.
    pub(super) fn new(sample: &Sample, cutter: Cutter) -> Self {
        let problem = cutter.problem;
        let plain = Counter::plain(problem, sample, cutter.max_cells);
        let is_plain = plain.is_some();
        let (mut counter, dispersion) = match plain {
            Some(counter) => (counter, 1.0),
            None => cutter.suited_to(sample),
        };
        counter.add(&sample.views());

        let cells = Self {
            counter,
            is_plain,
            is_negated: is_entropy(problem),
            dispersion,
            fitted: Vec::new(),
            base: 0.0,
        };
        cells.rebased()
    }

    /// The same cells, with change measured from their counts now.
    pub fn rebased(self) -> Self {
        Self {
            fitted: self.counter.counts().to_vec(),
            base: self.statistic(),
            ..self
        }
    }

    fn statistic(&self) -> f64 {
        let dispersion = if self.is_plain { 0.0 } else { self.dispersion };
        match &self.counter {
            Counter::Tree(tree) => tree.statistic(dispersion),
            Counter::Grid(grid) => grid.statistic(dispersion),
        }
    }

    pub fn change(&self) -> f64 {
        let change = self.statistic() - self.base;
        match (change.is_finite(), self.is_negated) {
            (false, _) => 0.0,
            (true, false) => change,
            (true, true) => -change,
        }
    }

    /// Whether the cells' shares have changed, now that so many rows have come or gone.
    pub fn have_shifted(&self, turnover: u64) -> bool {
        let total = |counts: &[u64]| counts.iter().map(|&count| count as f64).sum::<f64>();
        let counts = self.counter.counts();
        let now = total(counts);
        let then = total(&self.fitted);

        let mut chi_square = 0.0;
        let mut occupied = 0.0;
        for (&count, &fitted) in counts.iter().zip(&self.fitted) {
            let expected = fitted as f64 * now / then;
            let mean = (count as f64 + expected) / 2.0;
            chi_square += (count as f64 - expected).powi(2) / mean.max(1.0);
            occupied += mean.min(1.0);
        }

        // Chance adds about one for each cell and each turnover. The rest is 2n times a divergence.
        let chance = occupied * self.dispersion * turnover as f64 / now.min(then);
        let error = chance * (2.0 / occupied).sqrt();
        chi_square > chance + CHANCE_ERRORS * error + 2.0 * now * TOLERATED_DIVERGENCE
    }
}

impl Counter {
    /// A plain estimator's own cells, if they fit.
    fn plain(problem: &Problem, sample: &Sample, max_cells: usize) -> Option<Self> {
        let reference = problem.reference();
        let parted = reference.as_ref().unwrap_or(sample);
        let scheme = problem.plain_scheme(parted.len())?;
        if 2 * scheme.resolution(parted.len(), parted.width()) > max_cells {
            return None;
        }

        let cuts = scheme.cuts(&parted.views(), &problem.sides);
        let comparison = match &reference {
            Some(reference) => Comparison::Measure(log_shares(&cuts, reference)),
            None => Comparison::Margins(&problem.sides),
        };
        (cuts.cells() <= max_cells).then(|| Self::Tree(CellCounter::new(cuts, comparison)))
    }

    pub fn add(&mut self, columns: &[&[f64]]) {
        match self {
            Self::Tree(tree) => tree.add(columns),
            Self::Grid(grid) => grid.count(columns, 1),
        }
    }

    pub fn remove(&mut self, columns: &[&[f64]]) {
        match self {
            Self::Tree(tree) => tree.remove(columns),
            Self::Grid(grid) => grid.count(columns, -1),
        }
    }

    pub fn counts(&self) -> &[u64] {
        match self {
            Self::Tree(tree) => tree.cell_counts(),
            Self::Grid(grid) => &grid.counts,
        }
    }

    pub fn nbytes(&self) -> usize {
        match self {
            Self::Tree(tree) => tree.nbytes(),
            Self::Grid(grid) => grid.nbytes(),
        }
    }
}

/// What cells are cut from.
pub(super) struct Cutter<'a> {
    pub problem: &'a Problem,
    /// How many rows the sample has, and some of them.
    pub rows: usize,
    pub probes: &'a Sample<'a>,
    pub supports: &'a [Support],
    pub max_cells: usize,
    pub past: Outlook,
}

impl Cutter<'_> {
    /// As many cells as the sample's independent rows can fill, and the dispersion of their counts.
    fn suited_to(&self, sample: &Sample) -> (Counter, f64) {
        let most_cells = match self.past {
            Outlook::Drifting => MOST_DRIFTING_CELLS,
            Outlook::Steady | Outlook::Forgotten => MOST_CELLS,
        };
        let dispersion = match self.problem.query.rows {
            RowOrder::Independent => 1.0,
            RowOrder::Auto | RowOrder::Series => dispersion(sample),
        };
        let cells = (sample.len() as f64 / (ROWS_A_CELL * dispersion)) as usize;
        let counter = self.counter(cells.clamp(LEAST_CELLS, most_cells).min(self.max_cells));

        // A correction for the counts' bias holds only while it is small beside them.
        let most = sample.len() as f64 / (4 * counter.counts().len()) as f64;
        (counter, dispersion.min(most).max(1.0))
    }

    fn counter(&self, cells: usize) -> Counter {
        let problem = self.problem;
        let axes = Vec::from_iter(0..problem.width());

        if let Some(reference) = problem.reference() {
            // Both samples place the cuts, so that values which the reference lacks get cells too.
            let foreign = reference.subsample(self.probes.len());
            let pairs = self.probes.columns.iter().zip(&foreign.columns);
            let pooled = pairs.map(|(own, foreign)| [&own[..], foreign].concat().into());
            let cuts = self.cuts(
                &Sample::numbered(pooled.collect()),
                &axes,
                cells,
                self.max_cells,
            );
            let shares = log_shares(&cuts, &reference.subsample(REFERENCE_ROWS));
            return Counter::Tree(CellCounter::new(cuts, Comparison::Measure(shares)));
        }
        // A grid is quicker than a tree, and far quicker unless both sides are scalars.
        let is_worth_tree = self.past == Outlook::Drifting && problem.width() == 2;
        if problem.sides.widths.len() == 2 && !is_worth_tree {
            return self.grid(cells);
        }

        let cuts = self.cuts(self.probes, &axes, cells, self.max_cells);
        let comparison = match is_entropy(problem) {
            true => Comparison::Measure(self.log_volumes(&cuts)),
            false => Comparison::Margins(&problem.sides),
        };
        Counter::Tree(CellCounter::new(cuts, comparison))
    }

    fn grid(&self, cells: usize) -> Counter {
        let sides = &self.problem.sides;
        let parts = if sides.given == 0 { 2.0 } else { 3.0 };
        let each = (cells as f64).powf(1.0 / parts).round() as usize;
        let most_cells = match self.problem.labels.contains(&true) {
            true => self.max_cells,
            false => self
                .max_cells
                .min(self.rows / ROWS_A_COMBINATION)
                .max(cells),
        };
        let most = (most_cells as f64).powf(1.0 / parts).round() as usize;

        let cuts = SideGrid::parts(sides).map(|axes| {
            let axes = Vec::from_iter(axes);
            match axes.is_empty() {
                true => Cuts(vec![None]),
                false => self.cuts(&self.probes.project(&axes), &axes, each, most),
            }
        });
        Counter::Grid(SideGrid::new(cuts, sides))
    }

    /// A tree of about so many `cells` for some rows of the columns `axes`. If those have few
    /// levels, each distinct row gets a cell, up to the `most`.
    fn cuts(&self, rows: &Sample, axes: &[usize], cells: usize, most: usize) -> Cuts {
        let tree = |min_cell| {
            let scheme = Scheme::Tree {
                min_cell,
                corrected: true,
            };
            scheme.cuts(&rows.views(), &Sides::scalars(axes.len()))
        };
        let mut levels = axes.iter().map(|&axis| self.supports[axis].levels());
        let distinct =
            levels.try_fold(1usize, |product, levels| product.checked_mul(levels?.len()));

        let exact = distinct
            .filter(|&distinct| distinct <= most)
            .map(|_| tree(1));
        // Halving stops short of twice the least rows, so this rounds the cells to a power of two.
        let min_cell = (2 * rows.len()).div_ceil((3 * cells).min(2 * most));
        exact
            .filter(|cuts| cuts.cells() <= most)
            .unwrap_or_else(|| tree(min_cell))
    }

    fn log_volumes(&self, cuts: &Cuts) -> Vec<f64> {
        let log_volume = |cell: &[[f64; 2]]| {
            let sides = self.supports.iter().zip(cell);
            sides
                .map(|(support, &side)| support.log_size_within(side))
                .sum()
        };
        let width = self.supports.len();
        cuts.bounds(width).chunks(width).map(log_volume).collect()
    }
}

/// The variance of a count over its mean: the autocorrelation time of the quickest column. That is
/// taken in the middle one of five stretches, since a change of regime would pass for a long one.
fn dispersion(sample: &Sample) -> f64 {
    let mut least = usize::MAX;
    for column in &sample.columns {
        if !is_autocorrelated(column) {
            return 1.0;
        }
        let mut times = Vec::from_iter(
            column
                .chunks(column.len().div_ceil(5))
                .map(autocorrelation_time),
        );
        times.sort_unstable();
        least = least.min(times[times.len() / 2]);
    }
    least as f64
}

pub(crate) fn is_entropy(problem: &Problem) -> bool {
    !problem.is_dependence() && problem.query.reference.is_none()
}

/// The log of each cell's share of some rows. An empty cell counts as holding one.
fn log_shares(cuts: &Cuts, rows: &Sample) -> Vec<f64> {
    let mut counts = vec![0; cuts.cells()];
    Router::new(cuts).route(&rows.views(), |cell| counts[cell] += 1);
    counts
        .iter()
        .map(|&count| LOG.at(count) - LOG.at(rows.len()))
        .collect()
}
