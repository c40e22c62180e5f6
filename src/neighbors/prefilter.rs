//! Neighbor searches in many dimensions, where boxes prune little and most of the time goes on
//! distances.
//!
//! The queries of a block share one walk. Each scans only the blocks that it reaches, in single
//! precision and with a margin for the rounding. The few points that pass are measured exactly, so
//! the result is exact.

use fearless_simd::f32x16;

use super::metric::{Metric, gap};
use super::search::{Search, scan};
use super::tree::{BLOCK_LEAVES, BoxTree, Pending};
use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;
use crate::numeric::select::median;

const BLOCK: usize = BLOCK_LEAVES * LANES;
/// Rough coordinates are clamped to this. Clamping lengthens no distance, so no neighbor is missed.
const LARGEST: f64 = 1e18;

/// The points of a tree in single precision.
pub(super) struct F32Prefilter {
    /// These bring typical coordinates near 1, where single precision serves best.
    origins: Vec<f64>,
    scale: f64,
    /// Block after block, a run for each axis.
    runs: Vec<Run>,
}

#[derive(Clone)]
#[repr(align(64))]
struct Run([f32; BLOCK]);

impl F32Prefilter {
    /// `points` are leaf after leaf, each `width` runs of eight values.
    pub fn new(points: &[[f64; LANES]], width: usize) -> Self {
        let leaves = points.len() / width;
        let probes = || points.chunks(width).step_by(leaves.div_ceil(32));
        let origins: Vec<f64> = (0..width)
            .map(|axis| median(&probes().map(|leaf| leaf[axis][0]).collect::<Vec<_>>()))
            .collect();
        let reach = |leaf: &[[f64; LANES]]| {
            leaf.iter()
                .zip(&origins)
                .map(|(run, origin)| (run[0] - origin).abs())
                .fold(0.0, f64::max)
        };
        let typical = median(&probes().map(reach).collect::<Vec<_>>());
        let scale = if typical > 0.0 {
            typical.clamp(1e-100, 1e100).recip()
        } else {
            1.0
        };
        let mut prefilter = Self {
            origins,
            scale,
            runs: Vec::new(),
        };
        let mut runs = vec![Run([0.0; BLOCK]); leaves.div_ceil(BLOCK_LEAVES) * width];
        for (leaf, points) in points.chunks(width).enumerate() {
            for (axis, values) in points.iter().enumerate() {
                let run = runs[leaf / BLOCK_LEAVES * width + axis].0.as_chunks_mut().0;
                run[leaf % BLOCK_LEAVES] = values.map(|value| prefilter.rough(axis, value));
            }
        }
        prefilter.runs = runs;
        prefilter
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.runs[..])
    }

    #[inline(always)]
    fn rough(&self, axis: usize, value: f64) -> f32 {
        ((value - self.origins[axis]) * self.scale).clamp(-LARGEST, LARGEST) as f32
    }

    /// The most that a rough distance can be, if the exact one is within `radius`.
    #[inline(always)]
    fn limit<S: Simd, M: Metric>(
        &self,
        simd: S,
        radius: f64x8<S>,
        rounding: f64x8<S>,
    ) -> [f32; LANES] {
        // The factor covers the arithmetic on 256 axes several times over.
        let limit = M::extend(
            f64x8::splat(simd, 0.0),
            M::length(radius) * (self.scale * 1.0001) + rounding,
        );
        limit.to_array().map(|limit| limit as f32)
    }

    /// For each of two queries, a bit for each point of a block, set if it is within the query's
    /// limit. One query alone would leave the processor waiting on its sums.
    #[inline(always)]
    fn passing<S: Simd, M: Metric>(
        &self,
        simd: S,
        block: usize,
        queries: [(&[f32], f32); 2],
    ) -> [u64; 2] {
        let [(first, _), (second, _)] = queries;
        let mut distances = [[f32x16::splat(simd, 0.0); BLOCK / 16]; 2];
        for (run, (&first, &second)) in self.runs[block * first.len()..]
            .iter()
            .zip(first.iter().zip(second))
        {
            for (part, points) in run.0.as_chunks().0.iter().enumerate() {
                let points = f32x16::load_array_ref(simd, points);
                distances[0][part] = M::extend_roughly(distances[0][part], points - first);
                distances[1][part] = M::extend_roughly(distances[1][part], points - second);
            }
        }
        let mut passing = [0; 2];
        for query in 0..2 {
            for (part, distance) in distances[query].iter().enumerate() {
                passing[query] |= distance.simd_le(queries[query].1).to_bitmask() << (16 * part);
            }
        }
        passing
    }

    /// Answers a search with up to a block of queries.
    #[inline(always)]
    pub fn search<S: Simd, M: Metric>(
        &self,
        simd: S,
        tree: &BoxTree,
        search: Search,
        nearest: &mut [[f64; LANES]],
    ) {
        let width = self.origins.len();
        let ranks = nearest.len() / (search.queries.len() / width);
        let mut pending = Pending::of((tree.root(), u64::MAX));
        // The nearest block gives every query a radius to start from.
        let mut home = tree.root();
        while home.leaves().len() > BLOCK_LEAVES {
            home = search.near_and_far(tree, home).0;
        }
        let mut packets = Vec::with_capacity(BLOCK_LEAVES);
        for (packet, nearest) in nearest.chunks_mut(ranks).enumerate() {
            let search = search.packet(packet, width);
            scan::<S, M>(
                simd,
                tree,
                home.leaves(),
                search,
                f64x8::splat(simd, f64::INFINITY),
                nearest,
            );
            packets.push(Packet::new::<M>(simd, self, search, nearest));
        }
        while let Some((node, open)) = pending.pop() {
            let mut reaching = 0;
            for (place, packet) in packets.iter().enumerate() {
                if (open >> (place * LANES)) as u8 != 0 {
                    let gap = gap::<S, M>(simd, packet.search.queries, tree.bounds(node));
                    reaching |= gap
                        .simd_lt(f64x8::load_array_ref(simd, &packet.radii))
                        .to_bitmask()
                        << (place * LANES);
                }
            }
            if reaching != 0 && node.leaves().len() > BLOCK_LEAVES {
                let (near, far) = search.near_and_far(tree, node);
                pending.push((far, reaching));
                pending.push((near, reaching));
            } else if reaching != 0 && node.index() != home.index() {
                self.visit::<S, M>(simd, tree, node.leaves().start, reaching, &mut packets);
            }
        }
        for (packet, nearest) in packets.iter().zip(nearest.chunks_mut(ranks)) {
            for (rank, distances) in nearest.iter_mut().enumerate() {
                *distances = std::array::from_fn(|lane| packet.distance(lane, rank));
            }
        }
    }

    /// Offers the block from leaf `first` to the queries whose bit is set.
    #[inline(always)]
    fn visit<S: Simd, M: Metric>(
        &self,
        simd: S,
        tree: &BoxTree,
        first: usize,
        queries: u64,
        packets: &mut [Packet<S>],
    ) {
        let (width, real) = (
            self.origins.len(),
            u64::MAX >> (BLOCK - tree.rows(first..first + BLOCK_LEAVES).len()),
        );
        // Sifting for every query first keeps that loop free of branches that cannot be predicted.
        let (mut passing, mut served) = ([0; BLOCK], 0);
        let mut waiting = set_bits(queries);
        while let Some(one) = waiting.next() {
            let pair = [one, waiting.next().unwrap_or(one)];
            let rough = [
                packets[pair[0] / LANES].rough(pair[0] % LANES, width),
                packets[pair[1] / LANES].rough(pair[1] % LANES, width),
            ];
            for (query, points) in
                pair.into_iter()
                    .zip(self.passing::<S, M>(simd, first / BLOCK_LEAVES, rough))
            {
                passing[query] = real & points;
                served |= u64::from(real & points != 0) << query;
            }
        }
        for query in set_bits(served) {
            for point in set_bits(passing[query]) {
                packets[query / LANES].offer::<M>(
                    simd,
                    tree,
                    query % LANES,
                    first + point / LANES,
                    point % LANES,
                );
            }
        }
        for (place, packet) in packets.iter_mut().enumerate() {
            if (served >> (place * LANES)) as u8 != 0 {
                packet.limits = self.limit::<S, M>(
                    simd,
                    f64x8::load_array_ref(simd, &packet.radii),
                    packet.rounding,
                );
            }
        }
    }
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// Eight queries, and what has been found for them.
struct Packet<'a, S: Simd> {
    search: Search<'a>,
    /// Query after query, its rough coordinates.
    rough: Vec<f32>,
    /// How far the rounding of coordinates can move a point near each query.
    rounding: f64x8<S>,
    radii: [f64; LANES],
    limits: [f32; LANES],
    ranks: usize,
    /// Query after query, its least distances in ascending order, in whole vectors.
    least: Runs,
}

impl<'a, S: Simd> Packet<'a, S> {
    #[inline(always)]
    fn new<M: Metric>(
        simd: S,
        prefilter: &F32Prefilter,
        search: Search<'a>,
        nearest: &[[f64; LANES]],
    ) -> Self {
        let (width, ranks, vectors) = (
            search.queries.len(),
            nearest.len(),
            nearest.len().div_ceil(LANES),
        );
        let (mut rough, mut size) = (vec![0.0; LANES * width], [0.0; LANES]);
        let mut least = Runs::filled(LANES * vectors, f64::INFINITY);
        for lane in 0..LANES {
            for (axis, values) in search.queries.iter().enumerate() {
                rough[lane * width + axis] = prefilter.rough(axis, values[lane]);
                size[lane] += f64::from(rough[lane * width + axis].abs());
            }
            for (rank, distances) in nearest.iter().enumerate() {
                least[lane * vectors + rank / LANES][rank % LANES] = distances[lane];
            }
        }
        // The floor keeps a limit's square from vanishing.
        let rounding =
            f64x8::load_array(simd, size) * (2.0 * f64::from(f32::EPSILON)) + LARGEST.recip();
        let radii = nearest[ranks - 1];
        let limits = prefilter.limit::<S, M>(simd, f64x8::load_array(simd, radii), rounding);
        Self {
            search,
            rough,
            rounding,
            radii,
            limits,
            ranks,
            least,
        }
    }

    /// A query's rough coordinates, and its limit.
    #[inline(always)]
    fn rough(&self, lane: usize, width: usize) -> (&[f32], f32) {
        (&self.rough[lane * width..][..width], self.limits[lane])
    }

    #[inline(always)]
    fn distance(&self, lane: usize, rank: usize) -> f64 {
        self.least[lane * self.ranks.div_ceil(LANES) + rank / LANES][rank % LANES]
    }

    /// Measures one point exactly from one query, and keeps the distance if it is among the least.
    #[inline(always)]
    fn offer<M: Metric>(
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
        let mut distance = f64x8::splat(simd, 0.0);
        for (queries, run) in self.search.queries.iter().zip(tree.leaf(leaf)) {
            distance = M::extend(distance, f64x8::splat(simd, queries[lane]) - run[point]);
        }
        // Each rank keeps its own distance, takes the new one, or takes that of the rank before.
        let (vectors, mut before) = (self.ranks.div_ceil(LANES), f64x8::splat(simd, 0.0));
        for least in &mut self.least[lane * vectors..][..vectors] {
            let held = f64x8::load_array_ref(simd, least);
            held.min(before.slide::<{ LANES - 1 }>(held).max(distance))
                .store_array(least);
            before = held;
        }
        self.radii[lane] = self.distance(lane, self.ranks - 1);
    }
}
