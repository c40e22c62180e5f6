//! Counts in the product of three trees: one for each of two sides, and one for the conditions.
//!
//! Every margin is then a sum of cells, however many columns it has.

use std::ops::Range;

use crate::numeric::lanes::*;
use crate::numeric::special::LOG;
use crate::partition::{Cuts, Router};
use crate::sample::Sides;

/// With no more cells in one column, comparing with every cut is quicker than a descent.
const SCANNED_CELLS: usize = 32;

#[derive(Clone)]
pub(crate) struct SideGrid {
    /// For the conditions, X and Y. Each numbers its axes from 0.
    pub cuts: [Cuts; 3],
    axes: [Range<usize>; 3],
    routers: [Router; 3],
    /// By the cell of the conditions, then that of X, and then that of Y.
    pub counts: Vec<u64>,
}

impl SideGrid {
    /// The columns of the conditions, of X and of Y.
    pub fn parts(sides: &Sides) -> [Range<usize>; 3] {
        let given = sides.given_range();
        [
            given.clone(),
            0..sides.widths[0],
            sides.widths[0]..given.start,
        ]
    }

    pub fn new(cuts: [Cuts; 3], sides: &Sides) -> Self {
        Self {
            axes: Self::parts(sides),
            routers: cuts.each_ref().map(Router::new),
            counts: vec![0; cuts.iter().map(Cuts::cells).product()],
            cuts,
        }
    }

    /// The cell of each row.
    pub fn cells(&self, columns: &[&[f64]]) -> Vec<usize> {
        let mut cells = vec![0; columns[0].len()];
        for part in (0..3).filter(|&part| !self.axes[part].is_empty()) {
            let size = self.cuts[part].cells();
            if self.axes[part].len() == 1 && size <= SCANNED_CELLS {
                refine(&mut cells, columns[self.axes[part].start], &self.cuts[part]);
                continue;
            }

            let mut row = 0;
            self.routers[part].route(&columns[self.axes[part].clone()], |cell| {
                cells[row] = cells[row] * size + cell;
                row += 1;
            });
        }
        cells
    }

    /// Adds `step` to the count of each row's cell.
    pub fn count(&mut self, columns: &[&[f64]], step: i64) {
        for cell in self.cells(columns) {
            self.counts[cell] = self.counts[cell].wrapping_add_signed(step);
        }
    }

    /// The plug-in information less its first-order bias, for counts whose variance is `dispersion`
    /// times their mean.
    pub fn statistic(&self, dispersion: f64) -> f64 {
        let log = &*LOG;
        let term = |count: u64| match count {
            0 => 0.0,
            _ => count as f64 * log.at(count as usize) - 0.5 * dispersion,
        };
        let [_, x_cells, y_cells] = self.cuts.each_ref().map(Cuts::cells);

        // n I = Σ c log c over (x, y, z) and over z, less that over (x, z) and over (y, z).
        let mut sum = 0.0;
        let mut total = 0;
        let mut y_counts = vec![0; y_cells];
        for stratum in self.counts.chunks(x_cells * y_cells) {
            y_counts.fill(0);
            for line in stratum.chunks(y_cells) {
                for (y_count, &count) in y_counts.iter_mut().zip(line) {
                    *y_count += count;
                    sum += term(count);
                }
                sum -= term(line.iter().sum());
            }
            let rows = y_counts.iter().sum();
            sum += term(rows) - y_counts.iter().map(|&count| term(count)).sum::<f64>();
            total += rows;
        }
        sum / total.max(1) as f64
    }

    pub fn nbytes(&self) -> usize {
        let trees: usize = self.cuts.iter().map(Cuts::cells).sum();
        2 * size_of_val(&self.counts[..]) + 2 * trees * Router::BYTES_PER_CELL
    }
}

/// Parts each row's cell by the cuts of one more column, whose cells are in ascending order.
fn refine(cells: &mut [usize], values: &[f64], cuts: &Cuts) {
    let limits: Vec<f64> = cuts.0.iter().flatten().map(|cut| cut.value).collect();
    let size = limits.len() + 1;

    vectorized!(simd => for (cells, values) in cells.chunks_mut(LANES).zip(values.chunks(LANES)) {
        let chunk = load(simd, values, 0.0);
        let mut passed = i64x8::splat(simd, 0);
        for &limit in &limits {
            passed = tally(passed, chunk.simd_gt(limit));
        }
        for (lane, cell) in cells.iter_mut().enumerate() {
            *cell = *cell * size + passed[lane] as usize;
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::Cut;

    #[test]
    fn two_bits_share_one_given_their_parity() {
        let halves = || {
            Cuts(vec![
                Some(Cut {
                    axis: 0,
                    value: 0.5,
                }),
                None,
                None,
            ])
        };
        let sides = Sides {
            widths: vec![1, 1],
            given: 1,
        };
        let mut grid = SideGrid::new([halves(), halves(), halves()], &sides);

        grid.count(
            &[
                &[0.0, 0.0, 1.0, 1.0],
                &[0.0, 1.0, 0.0, 1.0],
                &[0.0, 1.0, 1.0, 0.0],
            ],
            1,
        );
        assert!((grid.statistic(0.0) - 2f64.ln()).abs() < 1e-12);
    }
}
