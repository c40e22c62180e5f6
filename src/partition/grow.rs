//! Growing a partition by a rule, and surveying its cells on the way.

use super::cuts::{Cut, Cuts};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;
use crate::runtime::parallel;
use crate::sample::Margin;

pub(super) trait Rule: Sync {
    type State: Copy + Send + Sync;

    /// The cut of this block and the states of its two sides, or `None` if it is a cell.
    fn cut(
        &self,
        block: &mut Block,
        state: Self::State,
    ) -> Option<(Placed, Self::State, Self::State)>;
}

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
    /// Cell after cell, for each margin, how many rows would shrink the box if they alone were
    /// removed.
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
    Grower { rule, survey }.extend(Arena::new(columns).block(), start, coarse_below, &mut grown);
    grown
}

struct Grower<'a, R> {
    rule: &'a R,
    survey: Option<&'a Survey<'a>>,
}

impl<R: Rule> Grower<'_, R> {
    fn extend(
        &self,
        mut block: Block,
        state: R::State,
        mut coarse_below: usize,
        grown: &mut Grown,
    ) {
        let cut = self.rule.cut(&mut block, state);
        if block.len() < coarse_below || (cut.is_none() && coarse_below > 0) {
            grown.coarse.push(&block, self.survey);
            coarse_below = 0;
        }
        grown.cuts.0.push(cut.map(|(placed, ..)| placed.cut));
        let Some((Placed { cut, sharpness }, left_state, right_state)) = cut else {
            return grown.fine.push(&block, self.survey);
        };
        grown.fine.sharp_cuts += sharpness;
        grown.coarse.sharp_cuts += if coarse_below > 0 { sharpness } else { 0.0 };
        let large = block.is_large();
        let (left, right) = block.split(cut.axis.into(), cut.value);
        if !large {
            self.extend(left, left_state, coarse_below, grown);
            return self.extend(right, right_state, coarse_below, grown);
        }
        let mut later = Grown::default();
        parallel::join(
            true,
            || self.extend(left, left_state, coarse_below, grown),
            || self.extend(right, right_state, coarse_below, &mut later),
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
        self.bounds
            .extend((0..block.width()).map(|axis| <[f64; 2]>::from(extent(block.column(axis)))));
        for margin in survey.margins {
            let lone_ends = margin.axes.iter().flat_map(|&axis| {
                let ([low, high], column) = (self.bounds[first + axis], block.column(axis));
                let (below_high, through_low) = count_below(column, high, low);
                let ends = [
                    (through_low == 1).then_some(low),
                    (below_high + 1 == column.len()).then_some(high),
                ];
                ends.into_iter().flatten().map(move |end| (column, end))
            });
            self.pins.push(if margin.axes.len() == 1 {
                lone_ends.count().min(block.len())
            } else {
                let mut rows: Vec<_> = lone_ends
                    .map(|(column, end)| column.iter().position(|&v| v == end))
                    .collect();
                rows.sort_unstable();
                rows.dedup();
                rows.len()
            });
        }
    }

    fn append(&mut self, mut other: Hulls) {
        self.counts.append(&mut other.counts);
        self.bounds.append(&mut other.bounds);
        self.pins.append(&mut other.pins);
        self.sharp_cuts += other.sharp_cuts;
    }
}
