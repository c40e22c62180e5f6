//! The walk that up to 64 queries share. A set of queries is a mask, with a byte for each packet.

use super::packet::Packet;
use super::{Search, scan};
use crate::neighbors::metric::{Metric, gap};
use crate::neighbors::prefilter::{BLOCK, BLOCK_LEAVES, F32Prefilter};
use crate::neighbors::tree::{BoxTree, NodeStack};
use crate::numeric::lanes::*;

impl F32Prefilter {
    /// Answers a search with up to a block of queries.
    #[inline(always)]
    pub fn search<S: Simd, M: Metric>(
        &self,
        simd: S,
        tree: &BoxTree,
        search: Search,
        nearest: &mut [[f64; LANES]],
    ) {
        let width = self.width();
        let ranks = nearest.len() / (search.queries.len() / width);

        // An exact scan of the nearest block gives every query a radius to start from.
        let mut home = tree.root();
        while home.leaves().len() > BLOCK_LEAVES {
            (home, _) = search.near_and_far(tree, home);
        }
        let unlimited = f64x8::splat(simd, f64::INFINITY);
        let mut packets = Vec::with_capacity(BLOCK_LEAVES);
        for (packet, nearest) in nearest.chunks_mut(ranks).enumerate() {
            let search = search.packet(packet, width);
            scan::<S, M>(simd, tree, home.leaves(), search, unlimited, nearest);
            packets.push(Packet::new::<M>(simd, self, search, nearest));
        }

        // With each node go the queries that reached its parent.
        let mut pending = NodeStack::of((tree.root(), u64::MAX));
        while let Some((node, open)) = pending.pop() {
            let mut reaching = 0;
            for (place, packet) in packets.iter().enumerate() {
                if has_any_of_packet(open, place) {
                    let gap = gap::<S, M>(simd, packet.search.queries, tree.bounds(node));
                    let radii = f64x8::load_array_ref(simd, &packet.radii);
                    reaching |= gap.simd_lt(radii).to_bitmask() << (place * LANES);
                }
            }
            if reaching == 0 {
                continue;
            }

            if node.leaves().len() > BLOCK_LEAVES {
                let (near, far) = search.near_and_far(tree, node);
                pending.push((far, reaching));
                pending.push((near, reaching));
            } else if node.index() != home.index() {
                self.visit::<S, M>(simd, tree, node.leaves().start, reaching, &mut packets);
            }
        }

        for (packet, nearest) in packets.iter().zip(nearest.chunks_mut(ranks)) {
            for (rank, distances) in nearest.iter_mut().enumerate() {
                *distances = std::array::from_fn(|lane| packet.distance(lane, rank));
            }
        }
    }

    /// Offers the block that starts at `first_leaf` to some queries.
    #[inline(always)]
    fn visit<S: Simd, M: Metric>(
        &self,
        simd: S,
        tree: &BoxTree,
        first_leaf: usize,
        queries: u64,
        packets: &mut [Packet<S>],
    ) {
        let width = self.width();
        let block = first_leaf / BLOCK_LEAVES;
        let points = tree.rows(first_leaf..first_leaf + BLOCK_LEAVES).len();
        let not_padding = u64::MAX >> (BLOCK - points);

        // Sifting for every query first keeps that loop free of branches that cannot be predicted.
        let mut candidates = [0; BLOCK];
        let mut with_candidates = 0;
        let mut waiting = set_bits(queries);
        while let Some(first) = waiting.next() {
            let second = waiting.next().unwrap_or(first);
            let pair = [
                packets[first / LANES].rough_query(first % LANES, width),
                packets[second / LANES].rough_query(second % LANES, width),
            ];
            let passing = self.passing::<S, M>(simd, block, pair);
            for (query, passing) in [first, second].into_iter().zip(passing) {
                let passing = not_padding & passing;
                candidates[query] = passing;
                with_candidates |= u64::from(passing != 0) << query;
            }
        }

        for query in set_bits(with_candidates) {
            for point in set_bits(candidates[query]) {
                let leaf = first_leaf + point / LANES;
                packets[query / LANES].offer::<M>(simd, tree, query % LANES, leaf, point % LANES);
            }
        }

        // Those queries' radii may have shrunk.
        for (place, packet) in packets.iter_mut().enumerate() {
            if has_any_of_packet(with_candidates, place) {
                packet.update_limits::<M>(simd, self);
            }
        }
    }
}

#[inline(always)]
fn has_any_of_packet(queries: u64, packet: usize) -> bool {
    (queries >> (packet * LANES)) as u8 != 0
}

/// The places of the set bits, lowest first.
#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
