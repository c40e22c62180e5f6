//! Bins of equal width, counted in one pass.

use std::ops::Range;

use super::cuts::{Cut, Cuts};
use crate::numeric::lanes::*;
use crate::runtime::parallel;
use crate::sample::Margin;

/// The rows in each cell of a grid. Cells are numbered by their bins, the last axis fastest.
pub(super) struct Histogram {
    axes: Vec<AxisBins>,
    /// In ascending order of cell.
    filled: Vec<FilledCell>,
}

/// A cell of the grid that has rows.
struct FilledCell {
    cell: usize,
    count: usize,
}

/// A partition in which empty cells are joined.
#[derive(Default)]
pub(super) struct Pruned {
    pub cuts: Cuts,
    pub counts: Vec<usize>,
    /// The first cell of the grid that each stands for.
    firsts: Vec<usize>,
}

/// The bins of one axis. Values are halved before they are placed, so that no range overflows.
struct AxisBins {
    /// Bin i holds the values above limit i, up to and including the next.
    limits: Vec<f64>,
    half_low: f64,
    bins_per_half_unit: f64,
    /// How far rounding can move a value or a limit, in bins.
    tolerance: f64,
}

impl AxisBins {
    fn new(column: &[f64], count: usize) -> Self {
        let (low, high) = extent(column);
        let count = if low == high { 1 } else { count };

        // A bin holds its lower edge, as in numpy. Dividing first keeps every step finite.
        let bin_width = high / count as f64 - low / count as f64;
        let mut limits = Vec::with_capacity(count + 1);
        limits.push(f64::NEG_INFINITY);
        for bin in 1..count {
            let edge = 2.0 * (low / 2.0 + bin_width / 2.0 * bin as f64);
            limits.push(edge.next_down().clamp(low, high));
        }
        limits.push(f64::INFINITY);

        let bins_per_half_unit = count as f64 / (high / 2.0 - low / 2.0);
        let magnitude = low.abs().max(high.abs());
        let rounding = 8.0 * f64::EPSILON * magnitude.max(count as f64 * f64::MIN_POSITIVE);
        Self {
            limits,
            half_low: low / 2.0,
            bins_per_half_unit,
            tolerance: rounding * bins_per_half_unit,
        }
    }

    fn len(&self) -> usize {
        self.limits.len() - 1
    }

    /// The bin of each of eight values.
    #[inline(always)]
    fn find<S: Simd>(&self, simd: S, values: f64x8<S>) -> f64x8<S> {
        let places = (values * 0.5 - self.half_low) * self.bins_per_half_unit;
        let mut bins = places.floor().to_array();

        // Near an edge that could be one off, so such values are looked up among the limits.
        let from_edge = (places - places.round_ties_even()).abs();
        let is_sure = from_edge.simd_gt(self.tolerance);
        if !is_sure.all_true() {
            for lane in (0..LANES).filter(|&lane| !is_sure.test(lane)) {
                let limits_below = self.limits.partition_point(|&limit| limit < values[lane]);
                bins[lane] = (limits_below - 1) as f64;
            }
        }
        f64x8::load_array(simd, bins)
    }
}

impl Histogram {
    pub fn new(columns: &[&[f64]], bins: usize) -> Self {
        let axes = parallel::map(columns, |column| AxisBins::new(column, bins));
        let cells: usize = axes.iter().map(AxisBins::len).product();

        // A task must have enough rows to pay for its own table of counts.
        let rows_each = (8 * cells).max(1 << 14);
        let count = |rows| count_rows(&axes, columns, rows, cells);
        let mut parts = parallel::map_ranges(columns[0].len(), rows_each, count).into_iter();

        let mut counts = parts.next().unwrap_or_default();
        for part in parts {
            for (count, more) in counts.iter_mut().zip(part) {
                *count += more;
            }
        }

        let mut filled = Vec::new();
        for (cell, count) in counts.into_iter().enumerate() {
            if count > 0 {
                let count = count as usize;
                filled.push(FilledCell { cell, count });
            }
        }
        Self { axes, filled }
    }

    /// The cells in a grid of only the axes from `axis` on.
    fn cells_from(&self, axis: usize) -> usize {
        self.axes[axis..].iter().map(AxisBins::len).product()
    }

    /// The grid as a tree of cuts, which stops at any region with no rows.
    pub fn pruned(&self) -> Pruned {
        let mut pruned = Pruned::default();
        self.halve(&self.filled, 0, 0, 0..self.axes[0].len(), &mut pruned);
        pruned
    }

    /// Adds a region of the grid to `pruned`. It has one bin on each axis before `axis`, `bins` on
    /// that one, and all on the rest. Its cells start at `first`, and `filled` are those with rows.
    fn halve(
        &self,
        filled: &[FilledCell],
        first: usize,
        axis: usize,
        bins: Range<usize>,
        pruned: &mut Pruned,
    ) {
        let is_one_cell = bins.len() == 1 && axis + 1 == self.axes.len();
        if filled.is_empty() || is_one_cell {
            let count = filled.first().map_or(0, |only| only.count);
            pruned.cuts.0.push(None);
            pruned.counts.push(count);
            pruned.firsts.push(first);
            return;
        }
        if bins.len() == 1 {
            let next_bins = 0..self.axes[axis + 1].len();
            return self.halve(filled, first, axis + 1, next_bins, pruned);
        }

        let middle = bins.start.midpoint(bins.end);
        pruned.cuts.0.push(Some(Cut {
            axis: axis as u16,
            value: self.axes[axis].limits[middle],
        }));

        let first_right = first + (middle - bins.start) * self.cells_from(axis + 1);
        let filled_left = filled.partition_point(|filled| filled.cell < first_right);
        let (left, right) = filled.split_at(filled_left);
        self.halve(left, first, axis, bins.start..middle, pruned);
        self.halve(right, first_right, axis, middle..bins.end, pruned);
    }

    /// For each cell that has rows, how many are in its shadow on a margin of consecutive axes.
    pub fn masses(&self, pruned: &Pruned, margin: &Margin) -> Vec<usize> {
        // A cell's number has a digit for each axis. These keep the margin's digits.
        let outer = self.cells_from(margin.axes[0]);
        let inner = self.cells_from(margin.axes[0] + margin.axes.len());
        let shadow_of = |cell: usize| cell % outer / inner;

        let mut totals = vec![0; outer / inner];
        for filled in &self.filled {
            totals[shadow_of(filled.cell)] += filled.count;
        }
        let mass = |&cell: &usize| totals[shadow_of(cell)];
        pruned.firsts.iter().map(mass).collect()
    }
}

/// How many of some rows are in each of a grid's `cells`.
fn count_rows(axes: &[AxisBins], columns: &[&[f64]], rows: Range<usize>, cells: usize) -> Vec<u32> {
    let mut counts = vec![0; cells];
    vectorized!(simd => for start in rows.clone().step_by(LANES) {
        let mut numbers = f64x8::splat(simd, 0.0);
        for (bins, column) in axes.iter().zip(columns) {
            let values = load(simd, &column[start..], column[0]);
            numbers = numbers * bins.len() as f64 + bins.find(simd, values);
        }

        let numbers = numbers.to_int::<i64x8<_>>().to_array();
        for &cell in &numbers[..LANES.min(rows.end - start)] {
            counts[cell as usize] += 1;
        }
    });
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bin_holds_its_lower_edge_and_the_last_holds_both() {
        let column = [
            0.0,
            1f64.next_down(),
            1.0,
            1.5,
            2f64.next_down(),
            2.0,
            3.0,
            3.5,
            4.0,
        ];
        let pruned = Histogram::new(&[&column], 4).pruned();
        assert_eq!(pruned.counts, [2, 3, 1, 3]);
    }

    #[test]
    fn a_range_as_wide_as_the_largest_float_is_binned() {
        let column = [f64::MIN / 2.0, -1e300, 1e300, 2e300, f64::MAX / 2.0];
        let pruned = Histogram::new(&[&column], 4).pruned();
        assert_eq!(pruned.counts, [1, 1, 2, 1]);
    }
}
