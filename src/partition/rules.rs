//! Where each partition scheme cuts.

use super::cuts::{Cut, Cuts};
use super::grid::{Histogram, Pruned};
use super::grow::{Grown, Hulls, Placed, Rule, Split, Survey, grow};
use crate::numeric::block::Block;
use crate::sample::Sides;

/// A partition scheme with its size settled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scheme {
    /// Median cuts, while both sides keep `min_cell` rows (section V-B).
    Tree { min_cell: usize, corrected: bool },
    /// Nested slabs of equal mass (section V-A).
    Gessaman { min_cell: usize, corrected: bool },
    /// Bins of equal width over each column's range.
    Grid { bins: usize },
}

impl Scheme {
    pub fn is_corrected(self) -> bool {
        match self {
            Self::Tree { corrected, .. } | Self::Gessaman { corrected, .. } => corrected,
            Self::Grid { .. } => false,
        }
    }

    pub fn cuts(self, columns: &[&[f64]], sides: &Sides) -> Cuts {
        self.grow(columns, sides, None).cuts
    }

    /// A number that changes with `rows` when the shape of the partition does.
    pub fn resolution(self, rows: usize, width: usize) -> usize {
        match self {
            Self::Tree { min_cell, .. } => 1 << (rows / min_cell).max(1).ilog2(),
            Self::Gessaman { min_cell, .. } => slabs(rows / min_cell, width).pow(width as u32),
            Self::Grid { bins } => bins.pow(width as u32),
        }
    }

    /// For a corrected scheme, one whose cells have about twice the side, and that ratio.
    pub(super) fn coarser(self, rows: usize, width: usize) -> Option<(Scheme, f64)> {
        match self {
            Self::Tree {
                min_cell,
                corrected,
            } if corrected => {
                let min_cell = (min_cell << width.min(30)).min(rows);
                let coarser = Self::Tree {
                    min_cell,
                    corrected,
                };
                Some((coarser, 2.0))
            }
            Self::Gessaman {
                min_cell,
                corrected,
            } if corrected => {
                let fine_slabs = slabs(rows / min_cell, width);
                let coarse_slabs = fine_slabs.div_ceil(2);
                let side_ratio = (fine_slabs as f64 / coarse_slabs as f64).max(1.5);
                let coarser = Self::Gessaman {
                    min_cell: rows / coarse_slabs.pow(width as u32),
                    corrected,
                };
                Some((coarser, side_ratio))
            }
            _ => None,
        }
    }

    pub(super) fn grow(self, columns: &[&[f64]], sides: &Sides, survey: Option<&Survey>) -> Grown {
        match self {
            Self::Tree {
                min_cell,
                corrected,
            } => {
                // The paper cuts X's axes first, so a shallow tree on wide vectors never cuts Y's.
                let order = if corrected {
                    sides.interleaved()
                } else {
                    (0..columns.len()).collect()
                };
                grow(columns, &Medians { min_cell, order }, 0, survey)
            }
            Self::Gessaman { min_cell, .. } => {
                let rule = Slabs {
                    min_cell,
                    count: slabs(columns[0].len() / min_cell, columns.len()),
                };
                grow(columns, &rule, rule.start(0, columns[0].len()), survey)
            }
            Self::Grid { bins } => {
                let Pruned { cuts, counts, .. } = Histogram::new(columns, bins).pruned();
                let fine = Hulls {
                    counts,
                    ..Hulls::default()
                };
                Grown {
                    cuts,
                    fine,
                    coarse: Hulls::default(),
                }
            }
        }
    }
}

/// The integer `width`-th root of `cells`, and at least 1.
pub(crate) fn slabs(cells: usize, width: usize) -> usize {
    let near = (cells as f64).powf(1.0 / width as f64).round() as usize;
    let fits = near
        .checked_pow(width as u32)
        .is_some_and(|power| power <= cells);
    (near - usize::from(!fits)).max(1)
}

/// A cut that leaves about `wanted` rows on its left and `min_cell` on either side, with how many
/// go left. Equal values stay together: they go left as in the paper, or else right.
fn cut_near(
    block: &mut Block,
    axis: usize,
    wanted: usize,
    min_cell: usize,
) -> Option<(Placed, usize)> {
    let pivot = block.order_statistic(axis, wanted - 1);
    let allowed = min_cell..=block.len().checked_sub(min_cell)?;
    let pivot = if allowed.contains(&pivot.through) {
        pivot
    } else if allowed.contains(&pivot.below) {
        block.order_statistic(axis, pivot.below - 1)
    } else {
        return None;
    };

    let cut = Cut {
        axis: axis as u16,
        value: pivot.value,
    };
    // ties^-1.5. That power makes the bias on independent rounded columns least.
    let ties = (pivot.through - pivot.below) as f64;
    let sharpness = 1.0 / (ties * ties.sqrt());
    Some((Placed { cut, sharpness }, pivot.through))
}

/// Halves each block, on the axes of `order` in turn.
struct Medians {
    min_cell: usize,
    order: Vec<usize>,
}

impl Rule for Medians {
    /// Whose turn it is in `order`.
    type State = usize;

    fn split(&self, block: &mut Block, turn: usize) -> Option<Split<usize>> {
        if block.len() / 2 < self.min_cell {
            return None;
        }

        // An axis with too many ties loses its turn.
        let half = block.len().div_ceil(2);
        for turn in turn..turn + self.order.len() {
            let axis = self.order[turn % self.order.len()];
            if let Some((placed, _)) = cut_near(block, axis, half, self.min_cell) {
                return Some(Split {
                    placed,
                    left: turn + 1,
                    right: turn + 1,
                });
            }
        }
        None
    }
}

/// Cuts the first axis into `count` slabs, then each of those along the next axis, and so on.
struct Slabs {
    min_cell: usize,
    count: usize,
}

/// A run of slabs along one axis that is yet to be cut apart.
#[derive(Clone, Copy)]
struct SlabRun {
    axis: usize,
    slabs: usize,
    rows_each: usize,
}

impl Slabs {
    fn start(&self, axis: usize, rows: usize) -> SlabRun {
        let slabs = self.count.min(rows / self.min_cell).max(1);
        SlabRun {
            axis,
            slabs,
            rows_each: rows / slabs,
        }
    }
}

impl Rule for Slabs {
    type State = SlabRun;

    fn split(&self, block: &mut Block, mut run: SlabRun) -> Option<Split<SlabRun>> {
        while run.axis < block.width() {
            let wanted = (run.slabs / 2 * run.rows_each).min(block.len() - 1);
            if wanted > 0
                && let Some((placed, left_rows)) = cut_near(block, run.axis, wanted, self.min_cell)
            {
                // Slabs are shared out in proportion to the rows. Without ties, each side has half.
                let share = (left_rows + run.rows_each / 2) / run.rows_each;
                let slabs = share.clamp(1, run.slabs - 1);
                let left = SlabRun { slabs, ..run };
                let right = SlabRun {
                    slabs: run.slabs - slabs,
                    ..run
                };
                return Some(Split {
                    placed,
                    left,
                    right,
                });
            }
            run = self.start(run.axis + 1, block.len());
        }
        None
    }
}
