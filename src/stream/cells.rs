//! Following an estimate between refreshes by counting rows into frozen cells.

use serde::{Deserialize, Serialize};

use crate::error::{Result, intact};
use crate::estimator::CellSize;
use crate::partition::{CellCounter, Comparison, Cuts, Scheme};
use crate::plan::{Measure, Problem};
use crate::sample::Sample;

/// Cells of a tree that is grown only to follow the change.
const TREE_CELLS: usize = 1 << 10;
/// Rows that are enough to place the cuts of that tree.
const TREE_ROWS: usize = 1 << 14;
/// The divergence of the cells' shares from what they were, beyond chance, that calls for a
/// refresh.
const DIVERGENCE_LIMIT: f64 = 0.005;
/// So does a change in the statistic of this many nats over the refreshes that have been earned,
/// within a range.
const CHANGE_LIMIT: (f64, f64, f64) = (0.15, 0.008, 0.05);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CellTracker {
    pub counter: CellCounter,
    /// The cell counts at the refresh.
    fitted: Vec<u64>,
    /// How many rows each retained row stood for then.
    weight: f64,
    /// Whether the cells are the estimator's own, and its formula is the plug-in one.
    pub plain: bool,
}

impl CellTracker {
    pub fn new(
        problem: &Problem,
        sample: &Sample,
        weight: f64,
        stride: u64,
        max_cells: usize,
    ) -> Self {
        let reference = problem.reference();
        let (cuts, plain) = cuts(
            problem,
            reference.as_ref().unwrap_or(sample),
            stride,
            max_cells,
        );
        let mut counter = compared(problem, |comparison| CellCounter::new(cuts, comparison));
        counter.add(&sample.views());
        counter.scale(weight);
        Self {
            fitted: counter.cell_counts().to_vec(),
            counter,
            weight,
            plain,
        }
    }

    pub fn restore(&mut self, problem: &Problem) -> Result<()> {
        compared(problem, |comparison| {
            self.counter.restore(comparison, problem.width())
        })?;
        intact(
            self.fitted.len() == self.counter.cell_counts().len(),
            "cell counts",
        )
    }

    /// The statistic, now that the rows have grown by the factor `growth` since the refresh.
    pub fn statistic(&self, growth: f64, stride: u64) -> f64 {
        // Sampled rows and rows that resemble their predecessors both make the counts noisier than
        // Poisson.
        let dispersion = (stride as f64 / 2.0).max(1.0) + (self.weight - 1.0) / growth;
        self.counter
            .statistic(if self.plain { 0.0 } else { dispersion })
    }

    pub fn has_drifted(&self, base: f64, growth: f64, stride: u64, credit: f64) -> bool {
        let total = |counts: &[u64]| counts.iter().map(|&count| count as f64).sum::<f64>();
        let counts = self.counter.cell_counts();
        let (now, then) = (total(counts), total(&self.fitted));
        let term = |(&count, &fitted): (&u64, &u64)| {
            count as f64 / now
                * (count.max(1) as f64 * then / (now * (fitted as f64).max(0.5))).ln()
        };
        let (effective_rows, cells) = (
            now.min(then) / self.weight.max(stride as f64),
            counts.len() as f64,
        );
        (self.statistic(growth, stride) - base).abs()
            > (CHANGE_LIMIT.0 / credit).clamp(CHANGE_LIMIT.1, CHANGE_LIMIT.2)
                + 4.0 / effective_rows.sqrt()
            || counts.iter().zip(&self.fitted).map(term).sum::<f64>()
                > DIVERGENCE_LIMIT + 2.0 * cells / effective_rows
    }
}

/// The cells to count in, and whether they are those of a plain estimator.
fn cuts(problem: &Problem, sample: &Sample, stride: u64, max_cells: usize) -> (Cuts, bool) {
    let (rows, width) = (sample.len(), sample.width());
    let own = problem
        .query
        .estimator
        .as_ref()
        .and_then(|estimator| estimator.scheme(rows, width));
    // A plain estimate has a bias of its own, which only its own cells can follow.
    if let Some(scheme) = own
        .filter(|scheme| !scheme.is_corrected() && 2 * scheme.resolution(rows, width) <= max_cells)
    {
        let cuts = scheme.cuts(&sample.views(), &problem.sides);
        if cuts.cells() <= max_cells {
            return (cuts, true);
        }
    }
    let cells = match problem.query.measure {
        // Only the entropy of few distinct rows is followed by cells, and each of those needs its
        // own.
        Measure::Entropy { .. } => max_cells,
        _ => {
            let effective = (rows / stride as usize).max(1);
            (effective / CellSize::default().min_cell(effective, width))
                .clamp(1, TREE_CELLS.min(max_cells))
        }
    };
    let probe = sample.probes(TREE_ROWS);
    (
        Scheme::Tree {
            min_cell: probe.len().div_ceil(cells),
            corrected: true,
        }
        .cuts(&probe.views(), &problem.sides),
        false,
    )
}

fn compared<T>(problem: &Problem, use_comparison: impl FnOnce(Comparison) -> T) -> T {
    match problem.reference() {
        Some(reference) => use_comparison(Comparison::Reference(&reference.views())),
        None => use_comparison(if problem.is_dependence() {
            Comparison::Margins(&problem.sides)
        } else {
            Comparison::Nothing
        }),
    }
}
