//! Where each partition scheme cuts.

use super::cuts::{Cut, Cuts};
use super::grid::{Histogram, Pruned};
use super::grow::{Grown, Hulls, Placed, Rule, Survey, grow};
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
        matches!(
            self,
            Self::Tree {
                corrected: true,
                ..
            } | Self::Gessaman {
                corrected: true,
                ..
            }
        )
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

    /// For a corrected scheme, one whose cells have about twice the side, and the ratio of the
    /// sides.
    pub(super) fn coarser(self, rows: usize, width: usize) -> Option<(Scheme, f64)> {
        match self {
            Self::Tree {
                min_cell,
                corrected: true,
            } => Some((
                Self::Tree {
                    min_cell: (min_cell << width.min(30)).min(rows),
                    corrected: true,
                },
                2.0,
            )),
            Self::Gessaman {
                min_cell,
                corrected: true,
            } => {
                let (fine, coarse) = (
                    slabs(rows / min_cell, width),
                    slabs(rows / min_cell, width).div_ceil(2),
                );
                let min_cell = rows / coarse.pow(width as u32);
                Some((
                    Self::Gessaman {
                        min_cell,
                        corrected: true,
                    },
                    f64::max(fine as f64 / coarse as f64, 1.5),
                ))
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
                // The paper takes X's axes and then Y's, so a shallow tree on wide vectors never
                // reaches Y.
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
                Grown {
                    cuts,
                    fine: Hulls {
                        counts,
                        ..Hulls::default()
                    },
                    ..Grown::default()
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
    let pivot = match allowed.contains(&pivot.through) {
        true => pivot,
        false if allowed.contains(&pivot.below) => block.order_statistic(axis, pivot.below - 1),
        false => return None,
    };
    let cut = Cut {
        axis: axis as u16,
        value: pivot.value,
    };
    // The power makes the bias on independent rounded columns least.
    let ties = (pivot.through - pivot.below) as f64;
    Some((
        Placed {
            cut,
            sharpness: 1.0 / (ties * ties.sqrt()),
        },
        pivot.through,
    ))
}

struct Medians {
    min_cell: usize,
    order: Vec<usize>,
}

impl Rule for Medians {
    /// Whose turn it is in `order`.
    type State = usize;

    fn cut(&self, block: &mut Block, turn: usize) -> Option<(Placed, usize, usize)> {
        if block.len() / 2 < self.min_cell {
            return None;
        }
        (turn..turn + self.order.len()).find_map(|turn| {
            let (cut, _) = cut_near(
                block,
                self.order[turn % self.order.len()],
                block.len().div_ceil(2),
                self.min_cell,
            )?;
            Some((cut, turn + 1, turn + 1))
        })
    }
}

struct Slabs {
    min_cell: usize,
    count: usize,
}

/// A run of slabs along one axis that is yet to be cut apart.
#[derive(Clone, Copy)]
struct Run {
    axis: usize,
    slabs: usize,
    rows_each: usize,
}

impl Slabs {
    fn start(&self, axis: usize, rows: usize) -> Run {
        let slabs = self.count.min(rows / self.min_cell).max(1);
        Run {
            axis,
            slabs,
            rows_each: rows / slabs,
        }
    }
}

impl Rule for Slabs {
    type State = Run;

    fn cut(&self, block: &mut Block, mut run: Run) -> Option<(Placed, Run, Run)> {
        while run.axis < block.width() {
            let wanted = (run.slabs / 2 * run.rows_each).min(block.len() - 1);
            if wanted > 0
                && let Some((cut, left)) = cut_near(block, run.axis, wanted, self.min_cell)
            {
                // Without ties this is half the slabs; with them, the share that the left rows have
                // earned.
                let slabs = ((left + run.rows_each / 2) / run.rows_each).clamp(1, run.slabs - 1);
                return Some((
                    cut,
                    Run { slabs, ..run },
                    Run {
                        slabs: run.slabs - slabs,
                        ..run
                    },
                ));
            }
            run = self.start(run.axis + 1, block.len());
        }
        None
    }
}
