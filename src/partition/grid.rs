//! Bins of equal width, counted in one pass.

use super::cuts::{Cut, Cuts};
use crate::numeric::lanes::extent;
use crate::runtime::parallel;
use crate::sample::Margin;

/// The rows in each cell of a grid. Cells are numbered by their bins, with the last axis changing fastest.
pub(super) struct Histogram {
    axes: Vec<Bins>,
    /// The cells that have rows, ascending, and how many.
    filled: Vec<(usize, usize)>,
}

/// A partition in which empty cells are joined.
#[derive(Default)]
pub(super) struct Pruned {
    pub cuts: Cuts,
    pub counts: Vec<usize>,
    /// The first cell of the grid that each stands for.
    firsts: Vec<usize>,
}

struct Bins {
    /// Bin i holds the values above limit i, up to and including the next.
    limits: Vec<f64>,
    half_low: f64,
    per_half_unit: f64,
}

impl Bins {
    fn new(column: &[f64], count: usize) -> Self {
        let (low, high) = extent(column);
        let count = if low == high { 1 } else { count };
        // A bin holds its lower edge, as in numpy. Dividing first keeps the widest ranges finite.
        let edge = |bin: usize| low + (high / count as f64 - low / count as f64) * bin as f64;
        let inner = (1..count).map(|bin| edge(bin).next_down().clamp(low, high));
        let limits = [f64::NEG_INFINITY].into_iter().chain(inner).chain([f64::INFINITY]).collect();
        Self { limits, half_low: low / 2.0, per_half_unit: count as f64 / (high / 2.0 - low / 2.0) }
    }

    fn len(&self) -> usize {
        self.limits.len() - 1
    }

    #[inline(always)]
    fn find(&self, value: f64) -> usize {
        let guess = ((value / 2.0 - self.half_low) * self.per_half_unit) as u32 as usize;
        match self.limits.get(guess..guess + 2) {
            Some(&[low, high]) if low < value && value <= high => guess,
            // Rounding can put the guess on the wrong side of a limit.
            _ => self.limits.partition_point(|&limit| limit < value) - 1,
        }
    }
}

impl Histogram {
    pub fn new(columns: &[&[f64]], bins: usize) -> Self {
        const PIECE: usize = 256;
        let axes = parallel::map(columns, |column| Bins::new(column, bins));
        let cells: usize = axes.iter().map(Bins::len).product();
        let parts = parallel::map_ranges(columns[0].len(), (8 * cells).max(1 << 14), |rows| {
            let mut counts = vec![0u32; cells];
            for start in rows.clone().step_by(PIECE) {
                let (piece, mut places) = (start..rows.end.min(start + PIECE), [0; PIECE]);
                for (bins, column) in axes.iter().zip(columns) {
                    for (place, &value) in places.iter_mut().zip(&column[piece.clone()]) {
                        *place = *place * bins.len() + bins.find(value);
                    }
                }
                places[..piece.len()].iter().for_each(|&place| counts[place] += 1);
            }
            counts
        });
        let add = |mut counts: Vec<u32>, part: Vec<u32>| {
            counts.iter_mut().zip(part).for_each(|(count, more)| *count += more);
            counts
        };
        let counts = parts.into_iter().reduce(add).unwrap_or_default().into_iter().map(|count| count as usize);
        Self { axes, filled: counts.enumerate().filter(|&(_, count)| count > 0).collect() }
    }

    /// The cells in a grid of only the axes from `axis` on.
    fn cells_from(&self, axis: usize) -> usize {
        self.axes[axis..].iter().map(Bins::len).product()
    }

    pub fn pruned(&self) -> Pruned {
        let mut pruned = Pruned::default();
        self.halve(&self.filled, 0, (0, 0, self.axes[0].len()), &mut pruned);
        pruned
    }

    /// Adds the cells of a range of bins on one axis, which start at number `first`.
    fn halve(
        &self,
        filled: &[(usize, usize)],
        first: usize,
        (axis, start, end): (usize, usize, usize),
        pruned: &mut Pruned,
    ) {
        if filled.is_empty() || (end - start == 1 && axis + 1 == self.axes.len()) {
            pruned.cuts.0.push(None);
            pruned.counts.push(filled.first().map_or(0, |&(_, count)| count));
            return pruned.firsts.push(first);
        }
        if end - start == 1 {
            return self.halve(filled, first, (axis + 1, 0, self.axes[axis + 1].len()), pruned);
        }
        let middle = start.midpoint(end);
        pruned.cuts.0.push(Some(Cut { axis: axis as u16, value: self.axes[axis].limits[middle] }));
        let second = first + (middle - start) * self.cells_from(axis + 1);
        let (left, right) = filled.split_at(filled.partition_point(|&(cell, _)| cell < second));
        self.halve(left, first, (axis, start, middle), pruned);
        self.halve(right, second, (axis, middle, end), pruned);
    }

    /// For each cell that has rows, how many are in its shadow on a margin of consecutive axes.
    pub fn masses(&self, pruned: &Pruned, margin: &Margin) -> Vec<usize> {
        let (outer, inner) = (self.cells_from(margin.axes[0]), self.cells_from(margin.axes[0] + margin.axes.len()));
        let mut totals = vec![0; outer / inner];
        self.filled.iter().for_each(|&(cell, count)| totals[cell % outer / inner] += count);
        pruned.firsts.iter().map(|cell| totals[cell % outer / inner]).collect()
    }
}
