//! Eight queries of a prefiltered search, and what has been found for them.

use super::Search;
use crate::neighbors::metric::Metric;
use crate::neighbors::prefilter::{F32Prefilter, LARGEST, RoughQuery};
use crate::neighbors::tree::BoxTree;
use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;

pub(super) struct Packet<'a, S: Simd> {
    pub search: Search<'a>,
    /// Query after query, its rough coordinates.
    rough: Vec<f32>,
    /// How far the rounding of coordinates can move a point near each query.
    rounding: f64x8<S>,
    /// Each query's exact distance to its farthest neighbor so far.
    pub radii: [f64; LANES],
    /// The rough distances that those radii allow.
    limits: [f32; LANES],
    ranks: usize,
    /// Query after query, its least distances in ascending order, padded to whole vectors.
    least: Runs,
}

impl<'a, S: Simd> Packet<'a, S> {
    /// Starts from the distances in `nearest`, which has a run for each rank.
    #[inline(always)]
    pub fn new<M: Metric>(
        simd: S,
        prefilter: &F32Prefilter,
        search: Search<'a>,
        nearest: &[[f64; LANES]],
    ) -> Self {
        let width = search.queries.len();
        let ranks = nearest.len();
        let vectors = ranks.div_ceil(LANES);

        let mut rough = vec![0.0; LANES * width];
        let mut magnitudes = [0.0; LANES];
        let mut least = Runs::filled(LANES * vectors, f64::INFINITY);
        for lane in 0..LANES {
            for (axis, values) in search.queries.iter().enumerate() {
                let coordinate = prefilter.rough(axis, values[lane]);
                rough[lane * width + axis] = coordinate;
                magnitudes[lane] += f64::from(coordinate.abs());
            }
            for (rank, distances) in nearest.iter().enumerate() {
                least[lane * vectors + rank / LANES][rank % LANES] = distances[lane];
            }
        }

        // The floor keeps a limit's square from vanishing.
        let floor = LARGEST.recip();
        let relative_error = 2.0 * f64::from(f32::EPSILON);
        let rounding = f64x8::load_array(simd, magnitudes) * relative_error + floor;

        let radii = nearest[ranks - 1];
        Self {
            search,
            rough,
            rounding,
            radii,
            limits: prefilter.limits::<S, M>(simd, &radii, rounding),
            ranks,
            least,
        }
    }

    #[inline(always)]
    pub fn update_limits<M: Metric>(&mut self, simd: S, prefilter: &F32Prefilter) {
        self.limits = prefilter.limits::<S, M>(simd, &self.radii, self.rounding);
    }

    #[inline(always)]
    pub fn rough_query(&self, lane: usize, width: usize) -> RoughQuery<'_> {
        RoughQuery {
            coordinates: &self.rough[lane * width..][..width],
            limit: self.limits[lane],
        }
    }

    /// The exact distance from a query to its neighbor of a rank from 0.
    #[inline(always)]
    pub fn distance(&self, lane: usize, rank: usize) -> f64 {
        self.least[lane * self.ranks.div_ceil(LANES) + rank / LANES][rank % LANES]
    }

    /// Measures one point exactly from one query, and keeps the distance if it is among the least.
    #[inline(always)]
    pub fn offer<M: Metric>(
        &mut self,
        simd: S,
        tree: &BoxTree,
        lane: usize,
        leaf: usize,
        point: usize,
    ) {
        if self.search.excludes(lane, leaf, point) {
            return;
        }

        // Every lane holds the same distance.
        let mut distance = f64x8::splat(simd, 0.0);
        for (queries, run) in self.search.queries.iter().zip(tree.leaf(leaf)) {
            distance = M::extend(distance, f64x8::splat(simd, queries[lane]) - run[point]);
        }

        // A sorted insertion is least[i] = min(least[i], max(least[i - 1], distance)).
        let vectors = self.ranks.div_ceil(LANES);
        let mut before = f64x8::splat(simd, 0.0);
        for least in &mut self.least[lane * vectors..][..vectors] {
            let held = f64x8::load_array_ref(simd, least);
            let shifted = before.slide::<{ LANES - 1 }>(held);
            held.min(shifted.max(distance)).store_array(least);
            before = held;
        }
        self.radii[lane] = self.distance(lane, self.ranks - 1);
    }
}
