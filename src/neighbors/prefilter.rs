//! Neighbor searches in many dimensions, where boxes prune little and distances take most time.
//!
//! The queries of a block share one walk. Each scans only the blocks that it reaches, in single
//! precision and with a margin for the rounding. The few points that pass are measured exactly, so
//! the result is exact. *Rough* means in single precision throughout.

use fearless_simd::f32x16;

use super::metric::Metric;
use crate::numeric::lanes::*;
use crate::numeric::select::median;

/// The leaves in a block, which is a subtree.
pub(super) const BLOCK_LEAVES: usize = 8;
/// The points in a block: one for each bit of a mask.
pub(super) const BLOCK: usize = BLOCK_LEAVES * LANES;
/// Rough coordinates are clamped to this. Clamping lengthens no distance, so no neighbor is missed.
pub(super) const LARGEST: f64 = 1e18;
/// The origins and the scale are medians over at most so many points.
const PROBES: usize = 32;
/// This factor on a radius covers the rounding of the arithmetic on 256 axes several times over.
const SLACK: f64 = 1.0001;

/// The points of a tree in single precision.
pub(super) struct F32Prefilter {
    /// These bring typical coordinates near 1, where single precision serves best.
    origins: Vec<f64>,
    scale: f64,
    /// Block after block, a column for each axis.
    columns: Vec<RoughColumn>,
}

/// The rough coordinates of a block's points on one axis.
#[derive(Clone)]
#[repr(align(64))]
struct RoughColumn([f32; BLOCK]);

#[derive(Clone, Copy)]
pub(super) struct RoughQuery<'a> {
    pub coordinates: &'a [f32],
    /// A point at a greater rough distance is no neighbor.
    pub limit: f32,
}

impl F32Prefilter {
    /// `points` are leaf after leaf, each `width` runs of eight values.
    pub fn new(points: &[[f64; LANES]], width: usize) -> Self {
        let leaves = points.len() / width;
        let mut prefilter = Self::scaled_for(points, width);

        let mut columns = vec![RoughColumn([0.0; BLOCK]); leaves.div_ceil(BLOCK_LEAVES) * width];
        for (leaf, points) in points.chunks(width).enumerate() {
            let block = leaf / BLOCK_LEAVES;
            for (axis, values) in points.iter().enumerate() {
                let (runs, _) = columns[block * width + axis].0.as_chunks_mut();
                runs[leaf % BLOCK_LEAVES] = values.map(|value| prefilter.rough(axis, value));
            }
        }
        prefilter.columns = columns;
        prefilter
    }

    /// An empty prefilter, with origins and a scale from the first points of a few leaves.
    fn scaled_for(points: &[[f64; LANES]], width: usize) -> Self {
        let leaves = points.len() / width;
        let probes = || points.chunks(width).step_by(leaves.div_ceil(PROBES));

        let origin = |axis: usize| {
            let values: Vec<f64> = probes().map(|leaf| leaf[axis][0]).collect();
            median(&values)
        };
        let origins: Vec<f64> = (0..width).map(origin).collect();

        let distance_from_origin = |leaf: &[[f64; LANES]]| {
            let offsets = leaf
                .iter()
                .zip(&origins)
                .map(|(run, origin)| run[0] - origin);
            offsets.map(f64::abs).fold(0.0, f64::max)
        };
        let distances: Vec<f64> = probes().map(distance_from_origin).collect();
        let typical = median(&distances);
        let scale = if typical > 0.0 {
            typical.clamp(1e-100, 1e100).recip()
        } else {
            1.0
        };

        Self {
            origins,
            scale,
            columns: Vec::new(),
        }
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.columns[..])
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.origins.len()
    }

    #[inline(always)]
    pub fn rough(&self, axis: usize, value: f64) -> f32 {
        ((value - self.origins[axis]) * self.scale).clamp(-LARGEST, LARGEST) as f32
    }

    /// The most that each rough distance can be, if the exact one is within its radius.
    #[inline(always)]
    pub fn limits<S: Simd, M: Metric>(
        &self,
        simd: S,
        radii: &[f64; LANES],
        rounding: f64x8<S>,
    ) -> [f32; LANES] {
        let lengths = M::length(f64x8::load_array_ref(simd, radii));
        let rough_lengths = lengths * (self.scale * SLACK) + rounding;
        let limits = M::extend(f64x8::splat(simd, 0.0), rough_lengths);
        limits.to_array().map(|limit| limit as f32)
    }

    /// For each of two queries, a bit for each point of a block, set if it is within the query's
    /// limit. One query alone would leave the processor waiting on its sums.
    #[inline(always)]
    pub fn passing<S: Simd, M: Metric>(
        &self,
        simd: S,
        block: usize,
        queries: [RoughQuery; 2],
    ) -> [u64; 2] {
        let width = queries[0].coordinates.len();
        let coordinates = queries[0].coordinates.iter().zip(queries[1].coordinates);

        let mut distances = [[f32x16::splat(simd, 0.0); BLOCK / 16]; 2];
        for (column, (&first, &second)) in self.columns[block * width..].iter().zip(coordinates) {
            for (part, points) in column.0.as_chunks().0.iter().enumerate() {
                let points = f32x16::load_array_ref(simd, points);
                distances[0][part] = M::extend_roughly(distances[0][part], points - first);
                distances[1][part] = M::extend_roughly(distances[1][part], points - second);
            }
        }

        let mut passing = [0; 2];
        for query in 0..2 {
            for (part, distance) in distances[query].iter().enumerate() {
                let is_within = distance.simd_le(queries[query].limit);
                passing[query] |= is_within.to_bitmask() << (16 * part);
            }
        }
        passing
    }
}
