//! Growing a partition by a rule, and surveying its cells on the way.

use super::cuts::{Cut, Cuts};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;
use crate::runtime::parallel;
use crate::sample::Margin;

/// Where a scheme cuts.
pub(super) trait Rule: Sync {
    /// What a block inherits from the cut that made it.
    type State: Copy + Send + Sync;

    /// The split of this block, or `None` if it is a cell.
    fn split(&self, block: &mut Block, state: Self::State) -> Option<Split<Self::State>>;
}

/// A cut, with the state of the rule on each side.
#[derive(Clone, Copy)]
pub(super) struct Split<State> {
    pub placed: Placed,
    pub left: State,
    pub right: State,
}

/// A cut among the rows of a block.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub cut: Cut,
    /// 1 if it passes through one row, and towards 0 for more.
    pub sharpness: f64,
}

/// What to record of the rows in each cell, for the corrected estimate.
pub(super) struct Survey<'a> {
    pub margins: &'a [Margin],
    /// Also record the coarser partition that stops at blocks of fewer rows than this; 0 for none.
    pub coarse_below: usize,
}

/// The cells of a partition, each shrunk to the bounding box of its rows.
#[derive(Default)]
pub(super) struct Hulls {
    pub counts: Vec<usize>,
    /// Cell after cell, the closed interval on each axis.
    pub bounds: Vec<[f64; 2]>,
    /// Cell after cell, for each margin, the rows that alone hold one of the box's faces in place.
    pub pins: Vec<usize>,
    /// The sum of the sharpness of the cuts between the cells.
    pub sharp_cuts: f64,
}

#[derive(Default)]
pub(super) struct Grown {
    pub cuts: Cuts,
    /// Only the counts, unless there was a survey.
    pub fine: Hulls,
    pub coarse: Hulls,
}

pub(super) fn grow<R: Rule>(
    columns: &[&[f64]],
    rule: &R,
    start: R::State,
    survey: Option<&Survey>,
) -> Grown {
    let mut grown = Grown::default();
    let coarse_below = survey.map_or(0, |survey| survey.coarse_below);
    let grower = Grower { rule, survey };
    grower.extend(Arena::new(columns).block(), start, coarse_below, &mut grown);
    grown
}

struct Grower<'a, R> {
    rule: &'a R,
    survey: Option<&'a Survey<'a>>,
}

impl<R: Rule> Grower<'_, R> {
    /// Appends a block's subtree. `coarse_below` is 0 once the block is inside a coarse cell.
    fn extend(
        &self,
        mut block: Block,
        state: R::State,
        mut coarse_below: usize,
        grown: &mut Grown,
    ) {
        let split = self.rule.split(&mut block, state);
        if block.len() < coarse_below || (split.is_none() && coarse_below > 0) {
            grown.coarse.push(&block, self.survey);
            coarse_below = 0;
        }

        let Some(split) = split else {
            grown.cuts.0.push(None);
            grown.fine.push(&block, self.survey);
            return;
        };
        let Placed { cut, sharpness } = split.placed;
        grown.cuts.0.push(Some(cut));
        grown.fine.sharp_cuts += sharpness;
        if coarse_below > 0 {
            grown.coarse.sharp_cuts += sharpness;
        }

        let is_large = block.is_large();
        let (left, right) = block.split(cut.axis.into(), cut.value);
        if !is_large {
            self.extend(left, split.left, coarse_below, grown);
            self.extend(right, split.right, coarse_below, grown);
            return;
        }

        let mut later = Grown::default();
        parallel::join(
            true,
            || self.extend(left, split.left, coarse_below, grown),
            || self.extend(right, split.right, coarse_below, &mut later),
        );
        grown.cuts.0.append(&mut later.cuts.0);
        grown.fine.append(later.fine);
        grown.coarse.append(later.coarse);
    }
}

impl Hulls {
    fn push(&mut self, block: &Block, survey: Option<&Survey>) {
        self.counts.push(block.len());
        let Some(survey) = survey else { return };

        let first = self.bounds.len();
        for axis in 0..block.width() {
            let (low, high) = extent(block.column(axis));
            self.bounds.push([low, high]);
        }

        let hull = &self.bounds[first..];
        for margin in survey.margins {
            self.pins.push(count_pins(block, hull, &margin.axes));
        }
    }

    fn append(&mut self, mut other: Hulls) {
        self.counts.append(&mut other.counts);
        self.bounds.append(&mut other.bounds);
        self.pins.append(&mut other.pins);
        self.sharp_cuts += other.sharp_cuts;
    }
}

/// How many rows would shrink a block's `hull` on some `axes` if they alone were removed.
fn count_pins(block: &Block, hull: &[[f64; 2]], axes: &[usize]) -> usize {
    if let &[axis] = axes {
        // A single row is both ends.
        return untied_ends(block.column(axis), hull[axis])
            .count()
            .min(block.len());
    }

    // One row may be an end on several axes.
    let mut rows = Vec::new();
    for &axis in axes {
        let column = block.column(axis);
        for end in untied_ends(column, hull[axis]) {
            rows.push(column.iter().position(|&value| value == end));
        }
    }
    rows.sort_unstable();
    rows.dedup();
    rows.len()
}

/// Those of a column's least and greatest values that occur only once.
#[inline]
fn untied_ends(column: &[f64], [low, high]: [f64; 2]) -> impl Iterator<Item = f64> {
    let (below_high, through_low) = count_below(column, high, low);
    let low = (through_low == 1).then_some(low);
    let high = (below_high + 1 == column.len()).then_some(high);
    low.into_iter().chain(high)
}
