//! Bins of equal width, counted in one pass.

use super::cuts::{Cut, Cuts};
use crate::numeric::lanes::*;
use crate::runtime::parallel;
use crate::sample::Margin;

/// The rows in each cell of a grid. Cells are numbered by their bins, with the last axis changing
/// fastest.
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
    /// How far rounding can move a value or a limit, in bins.
    doubt: f64,
}

impl Bins {
    fn new(column: &[f64], count: usize) -> Self {
        let (low, high) = extent(column);
        let count = if low == high { 1 } else { count };
        // A bin holds its lower edge, as in numpy. Dividing first keeps the widest ranges finite.
        let edge = |bin: usize| low + (high / count as f64 - low / count as f64) * bin as f64;
        let inner = (1..count).map(|bin| edge(bin).next_down().clamp(low, high));
        let limits = [f64::NEG_INFINITY]
            .into_iter()
            .chain(inner)
            .chain([f64::INFINITY])
            .collect();
        let per_half_unit = count as f64 / (high / 2.0 - low / 2.0);
        let rounding = 8.0
            * f64::EPSILON
            * low
                .abs()
                .max(high.abs())
                .max(count as f64 * f64::MIN_POSITIVE);
        Self {
            limits,
            half_low: low / 2.0,
            per_half_unit,
            doubt: rounding * per_half_unit,
        }
    }

    fn len(&self) -> usize {
        self.limits.len() - 1
    }

    #[inline(always)]
    fn find<S: Simd>(&self, simd: S, values: f64x8<S>) -> f64x8<S> {
        let places = (values * 0.5 - self.half_low) * self.per_half_unit;
        let (mut bins, is_sure) = (
            places.floor().to_array(),
            (places - places.round_ties_even())
                .abs()
                .simd_gt(self.doubt),
        );
        if !is_sure.all_true() {
            for lane in (0..LANES).filter(|&lane| !is_sure.test(lane)) {
                bins[lane] =
                    (self.limits.partition_point(|&limit| limit < values[lane]) - 1) as f64;
            }
        }
        f64x8::load_array(simd, bins)
    }
}

impl Histogram {
    pub fn new(columns: &[&[f64]], bins: usize) -> Self {
        let axes = parallel::map(columns, |column| Bins::new(column, bins));
        let cells: usize = axes.iter().map(Bins::len).product();
        let parts = parallel::map_ranges(columns[0].len(), (8 * cells).max(1 << 14), |rows| {
            let mut counts = vec![0u32; cells];
            vectorized!(simd => for start in rows.clone().step_by(LANES) {
                let mut places = f64x8::splat(simd, 0.0);
                for (bins, column) in axes.iter().zip(columns) {
                    places = places * bins.len() as f64 + bins.find(simd, load(simd, &column[start..], column[0]));
                }
                for &place in &places.to_int::<i64x8<_>>().to_array()[..LANES.min(rows.end - start)] {
                    counts[place as usize] += 1;
                }
            });
            counts
        });
        let add = |mut counts: Vec<u32>, part: Vec<u32>| {
            counts
                .iter_mut()
                .zip(part)
                .for_each(|(count, more)| *count += more);
            counts
        };
        let counts = parts
            .into_iter()
            .reduce(add)
            .unwrap_or_default()
            .into_iter()
            .map(|count| count as usize);
        Self {
            axes,
            filled: counts.enumerate().filter(|&(_, count)| count > 0).collect(),
        }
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
            pruned
                .counts
                .push(filled.first().map_or(0, |&(_, count)| count));
            return pruned.firsts.push(first);
        }
        if end - start == 1 {
            return self.halve(
                filled,
                first,
                (axis + 1, 0, self.axes[axis + 1].len()),
                pruned,
            );
        }
        let middle = start.midpoint(end);
        pruned.cuts.0.push(Some(Cut {
            axis: axis as u16,
            value: self.axes[axis].limits[middle],
        }));
        let second = first + (middle - start) * self.cells_from(axis + 1);
        let (left, right) = filled.split_at(filled.partition_point(|&(cell, _)| cell < second));
        self.halve(left, first, (axis, start, middle), pruned);
        self.halve(right, second, (axis, middle, end), pruned);
    }

    /// For each cell that has rows, how many are in its shadow on a margin of consecutive axes.
    pub fn masses(&self, pruned: &Pruned, margin: &Margin) -> Vec<usize> {
        let (outer, inner) = (
            self.cells_from(margin.axes[0]),
            self.cells_from(margin.axes[0] + margin.axes.len()),
        );
        let mut totals = vec![0; outer / inner];
        self.filled
            .iter()
            .for_each(|&(cell, count)| totals[cell % outer / inner] += count);
        pruned
            .firsts
            .iter()
            .map(|cell| totals[cell % outer / inner])
            .collect()
    }
}
