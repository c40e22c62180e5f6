//! How far a series' neighbors in value are only its neighbors in time.

use super::MarginalMap;
use crate::numeric::lanes::*;
use crate::numeric::network::keep_least;
use crate::numeric::random::mix;

/// The rows on each side that count as neighbors in time, and the neighbors in value they are
/// compared with.
const TIME_NEIGHBORS: usize = 8;
const VALUE_NEIGHBORS: usize = 8;
const SPAN: usize = 2 * TIME_NEIGHBORS + 1;
/// The rows whose neighbors are examined, and the rows that stand for all the others.
const PROBES: usize = 128;
const BACKGROUND: usize = 256;

/// One row in `stride` of some columns, in the coordinates that `marginals` give.
pub(super) struct Thinned<'a> {
    pub columns: &'a [&'a [f64]],
    pub marginals: &'a [MarginalMap],
    pub stride: usize,
}

impl Thinned<'_> {
    /// The share of a row's nearest neighbors that are its neighbors in time, beyond what one side
    /// explains.
    pub fn share_due_to_time(&self, sides: &[Vec<usize>]) -> f64 {
        let (width, rows) = (self.columns.len(), self.columns[0].len() / self.stride);
        let count = rows.min(BACKGROUND);
        let background: Vec<usize> = (0..count).map(|i| i * rows / count).collect();
        let far = self.scores(
            &background
                .iter()
                .map(|row| row * self.stride)
                .collect::<Vec<_>>(),
        );
        // The background is sparser than the subsample, so its radii are scaled down to the
        // subsample's.
        let shrink = (count as f64 / rows as f64).powf(1.0 / width as f64);
        let everything: Vec<usize> = (0..width).collect();
        let sets: Vec<&[usize]> = [&everything]
            .into_iter()
            .chain(sides)
            .map(Vec::as_slice)
            .collect();
        let (mut shares, mut around) = (vec![0.0; sets.len()], Vec::with_capacity(SPAN * LANES));
        let (mut to_near, mut to_far) = (
            Differences::new(width, SPAN),
            Differences::new(width, count),
        );
        for first in (0..PROBES).step_by(LANES) {
            let starts: [usize; LANES] =
                std::array::from_fn(|lane| (first + lane) * (rows - SPAN + 1) / PROBES);
            // Each probe comes from another of the interleaved subsamples, so that few rows still
            // give many probes.
            let phases: [usize; LANES] =
                std::array::from_fn(|lane| mix((first + lane) as u64) as usize % self.stride);
            around.clear();
            for step in 0..SPAN {
                around.extend(
                    (0..LANES).map(|lane| (starts[lane] + step) * self.stride + phases[lane]),
                );
            }
            let near = self.scores(&around);
            vectorized!(simd => {
                for axis in 0..width {
                    let near = near[axis].as_chunks().0;
                    let probes = f64x8::load_array_ref(simd, &near[TIME_NEIGHBORS]);
                    for (difference, values) in to_near.axes[axis].iter_mut().zip(near) {
                        (probes - f64x8::load_array_ref(simd, values)).abs().store_array(difference);
                    }
                    for (difference, &value) in to_far.axes[axis].iter_mut().zip(&far[axis]) {
                        (probes - value).abs().store_array(difference);
                    }
                }
                for (lane, &start) in starts.iter().enumerate() {
                    let close_in_time = background.partition_point(|&row| row < start)..background.partition_point(|&row| row < start + SPAN);
                    for axis in &mut to_far.axes {
                        axis[close_in_time.clone()].iter_mut().for_each(|difference| difference[lane] = f64::MAX);
                    }
                }
                let radius = to_far.radius(simd, &everything);
                for (share, axes) in shares.iter_mut().zip(&sets) {
                    let timely = to_near.count_within(simd, axes, radius * shrink) - 1.0;
                    let others = to_far.count_within(simd, axes, radius) * shrink.powi(axes.len() as i32 - width as i32);
                    *share += (timely / (timely + others)).reduce_sum() / PROBES as f64;
                }
            });
        }
        let chance = (SPAN - 1) as f64 / (rows - 1) as f64;
        shares[0] - shares[1..].iter().copied().fold(chance, f64::max)
    }

    fn scores(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let score = |(column, marginal): (&&[f64], &MarginalMap)| {
            marginal
                .apply(&rows.iter().map(|&row| column[row]).collect::<Vec<_>>())
                .into_owned()
        };
        self.columns.iter().zip(self.marginals).map(score).collect()
    }
}

/// From eight probes to some rows: for each axis, row after row. Rows at infinity make up a
/// multiple of eight.
struct Differences {
    axes: Vec<Vec<[f64; LANES]>>,
}

impl Differences {
    fn new(width: usize, rows: usize) -> Self {
        Self {
            axes: vec![vec![[f64::INFINITY; LANES]; rows.next_multiple_of(LANES)]; width],
        }
    }

    /// To eight rows from `first`, in the max norm on some axes.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, axes: &[usize], first: usize) -> [f64x8<S>; LANES] {
        let mut distances = [f64x8::splat(simd, 0.0); LANES];
        for &axis in axes {
            for (distance, difference) in distances
                .iter_mut()
                .zip(&self.axes[axis][first..first + LANES])
            {
                *distance = distance.max(f64x8::load_array_ref(simd, difference));
            }
        }
        distances
    }

    #[inline(always)]
    fn radius<S: Simd>(&self, simd: S, axes: &[usize]) -> f64x8<S> {
        let mut nearest = [[f64::INFINITY; LANES]; VALUE_NEIGHBORS];
        for first in (0..self.axes[0].len()).step_by(LANES) {
            keep_least(simd, self.distances(simd, axes, first), &mut nearest);
        }
        f64x8::load_array(simd, nearest[VALUE_NEIGHBORS - 1])
    }

    #[inline(always)]
    fn count_within<S: Simd>(&self, simd: S, axes: &[usize], radius: f64x8<S>) -> f64x8<S> {
        let mut counts = i64x8::splat(simd, 0);
        for first in (0..self.axes[0].len()).step_by(LANES) {
            for distance in self.distances(simd, axes, first) {
                counts = tally(counts, distance.simd_le(radius));
            }
        }
        counts.to_float()
    }
}
