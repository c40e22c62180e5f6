//! A tracker, to and from its stored form. Its cells count the retained rows again when it opens.

use super::v1::stream::Cut as StoredCut;
use super::v2::estimate as v2;
use crate::error::{Result, intact};
use crate::partition::{CellCounter, Comparison, Cut, Cuts};
use crate::plan::Problem;
use crate::stream::retained::Retained;
use crate::stream::tracker::Tracker;
use crate::stream::tracker::cells::{Cells, Counter, is_entropy};
use crate::stream::tracker::gaussian::{FinishedBlock, GaussianBlocks};
use crate::stream::tracker::grid::SideGrid;
use crate::stream::tracker::support::Support;

pub(super) fn store(tracker: &Tracker) -> v2::Tracker {
    let support = |support: &Support| match support.clone() {
        Support::Levels(levels) => v2::Support::Levels(levels),
        Support::Range { low, high } => v2::Support::Range { low, high },
    };
    v2::Tracker {
        origins: tracker.origins.clone(),
        supports: tracker.supports.iter().map(support).collect(),
        rows: tracker.rows,
        turnover: tracker.turnover,
        escapes: tracker.escapes,
        cells: tracker.cells.as_ref().map(store_cells),
        gaussian: tracker.gaussian.as_ref().map(store_gaussian),
    }
}

pub(super) fn restore(
    stored: v2::Tracker,
    problem: &Problem,
    retained: &Retained,
) -> Result<Tracker> {
    check_origins(&stored.origins, problem)?;
    intact(stored.supports.len() == problem.width(), "tracker")?;
    intact(stored.turnover.max(stored.escapes) < 1 << 63, "tracker")?;

    let mut cells = stored
        .cells
        .map(|cells| restore_cells(cells, problem))
        .transpose()?;
    if let Some(cells) = &mut cells {
        let rows = retained
            .table
            .view(retained.rows(), &problem.axes, &stored.origins);
        cells.counter.add(&rows.complete().views());
    }

    Ok(Tracker {
        origins: stored.origins,
        supports: stored
            .supports
            .into_iter()
            .map(restore_support)
            .collect::<Result<_>>()?,
        rows: stored.rows,
        turnover: stored.turnover,
        escapes: stored.escapes,
        cells,
        gaussian: stored.gaussian.map(restore_gaussian).transpose()?,
    })
}

pub(super) fn check_origins(origins: &[f64], problem: &Problem) -> Result<()> {
    let is_integer_sized = |origin: &f64| origin.abs() <= u64::MAX as f64;
    intact(
        origins.len() == problem.width() && origins.iter().all(is_integer_sized),
        "origins",
    )
}

fn restore_support(stored: v2::Support) -> Result<Support> {
    match stored {
        v2::Support::Levels(levels) => {
            intact(levels.is_sorted(), "levels").map(|()| Support::Levels(levels))
        }
        v2::Support::Range { low, high } => {
            intact(low <= high, "range").map(|()| Support::Range { low, high })
        }
    }
}

fn store_cells(cells: &Cells) -> v2::Cells {
    v2::Cells {
        shape: match &cells.counter {
            Counter::Tree(tree) => v2::Shape::Tree {
                cuts: store_cuts(tree.cuts()),
                log_measures: tree.log_measures().to_vec(),
            },
            Counter::Grid(grid) => v2::Shape::Grid(grid.cuts.each_ref().map(store_cuts)),
        },
        is_plain: cells.is_plain,
        dispersion: cells.dispersion,
        fitted: cells.fitted.clone(),
        base: cells.base,
    }
}

fn restore_cells(stored: v2::Cells, problem: &Problem) -> Result<Cells> {
    let cells = stored.fitted.len();
    let sides = &problem.sides;

    let counter = match stored.shape {
        v2::Shape::Tree { cuts, log_measures } => {
            let cuts = restore_cuts(cuts);
            intact(
                cuts.is_intact(problem.width()) && cuts.cells() == cells,
                "cuts",
            )?;
            intact(
                problem.is_dependence() || log_measures.len() == cells,
                "cells",
            )?;
            let comparison = match problem.is_dependence() {
                true => Comparison::Margins(sides),
                false => Comparison::Measure(log_measures),
            };
            Counter::Tree(CellCounter::new(cuts, comparison))
        }
        v2::Shape::Grid(cuts) => {
            intact(sides.widths.len() == 2, "cells")?;
            let cuts = cuts.map(restore_cuts);
            let mut parts = cuts.iter().zip(SideGrid::parts(sides));
            let product = cuts.iter().map(Cuts::cells).fold(1, usize::saturating_mul);
            intact(
                parts.all(|(cuts, axes)| cuts.is_intact(axes.len())) && product == cells,
                "cuts",
            )?;
            Counter::Grid(SideGrid::new(cuts, sides))
        }
    };

    Ok(Cells {
        counter,
        is_plain: stored.is_plain,
        is_negated: is_entropy(problem),
        dispersion: stored.dispersion,
        fitted: stored.fitted,
        base: stored.base,
    })
}

fn store_cuts(cuts: &Cuts) -> v2::Cuts {
    let store = |Cut { axis, value }| StoredCut { axis, value };
    cuts.0.iter().map(|node| node.map(store)).collect()
}

fn restore_cuts(stored: v2::Cuts) -> Cuts {
    let restore = |StoredCut { axis, value }| Cut { axis, value };
    Cuts(stored.into_iter().map(|node| node.map(restore)).collect())
}

fn store_gaussian(gaussian: &GaussianBlocks) -> v2::GaussianBlocks {
    let block = |&FinishedBlock { end, value }: &FinishedBlock| v2::Block { end, value };
    v2::GaussianBlocks {
        blocks: gaussian.blocks.iter().map(block).collect(),
        block_rows: gaussian.block_rows,
        max_blocks: gaussian.max_blocks,
        excess_variance: gaussian.excess_variance,
        base: gaussian.base,
        new_rows: gaussian.new_rows,
        change: gaussian.change,
    }
}

fn restore_gaussian(stored: v2::GaussianBlocks) -> Result<GaussianBlocks> {
    intact(
        stored.block_rows > 0 && stored.blocks.is_sorted_by_key(|block| block.end),
        "blocks",
    )?;
    let block = |v2::Block { end, value }| FinishedBlock { end, value };
    Ok(GaussianBlocks {
        blocks: stored.blocks.into_iter().map(block).collect(),
        block_rows: stored.block_rows,
        max_blocks: stored.max_blocks,
        excess_variance: stored.excess_variance,
        base: stored.base,
        new_rows: stored.new_rows,
        change: stored.change,
    })
}
