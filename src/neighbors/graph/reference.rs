//! The second sample of a divergence.

use crate::neighbors::euclidean::Points;
use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;

/// A second sample. Each edge's length is then divided by the distance to the same neighbor in it.
pub(crate) struct IndexedReference {
    pub points: Points,
    /// Take a reference row that equals a sample row to be that same row, and so no neighbor of it.
    pub shares_rows: bool,
}

impl IndexedReference {
    pub fn rows(&self) -> usize {
        self.points.len()
    }

    /// Packet after packet, the squared distances to each query's nearest `ranks` neighbors.
    pub(super) fn nearest(&self, queries: &[[f64; LANES]], ranks: usize) -> Runs {
        if !self.shares_rows {
            return self.points.nearest_to_packets(queries, ranks);
        }

        // Find one more, and skip the first wherever it is the query itself.
        let found = self.points.nearest_to_packets(queries, ranks + 1);
        let packets = found.len() / (ranks + 1);
        let mut kept = Runs::filled(packets * ranks, 0.0);
        vectorized!(simd => {
            for (kept, found) in kept.chunks_mut(ranks).zip(found.chunks(ranks + 1)) {
                let is_twin = f64x8::load_array_ref(simd, &found[0]).simd_eq(0.0);
                for (rank, kept) in kept.iter_mut().enumerate() {
                    let this = f64x8::load_array_ref(simd, &found[rank]);
                    let next = f64x8::load_array_ref(simd, &found[rank + 1]);
                    is_twin.select(next, this).store_array(kept);
                }
            }
        });
        kept
    }

    /// One query's ascending distances, less the first if that is to the query itself.
    #[inline]
    pub fn without_twin<'a>(&self, distances: &'a [f64]) -> &'a [f64] {
        let has_twin = self.shares_rows && distances[0] == 0.0;
        &distances[usize::from(has_twin)..]
    }
}
