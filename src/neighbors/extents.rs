//! The boxes that hold eight queries' neighbors, for KSG's second algorithm.

use super::metric::{MaxNorm, distances, gap};
use super::search::Search;
use super::tree::BoxTree;
use crate::numeric::lanes::*;

/// Fills `extents` with, for each axis, the greatest difference from a query to a point within its
/// `radius`.
pub(super) fn extents(
    tree: &BoxTree,
    search: Search,
    radius: &[f64; LANES],
    extents: &mut [[f64; LANES]],
) {
    let queries = search.queries;
    extents.fill([0.0; LANES]);
    vectorized!(simd => {
        let radius = f64x8::load_array_ref(simd, radius);
        let mut pending = tree.walk();
        while let Some(node) = pending.pop() {
            // Only a box that could add to an extent is opened, so duplicates do not take quadratic
            // time.
            let mut could_add = mask64x8::splat(simd, false);
            for ((query, extent), &[low, high]) in queries.iter().zip(&*extents).zip(tree.bounds(node)) {
                let query = f64x8::load_array_ref(simd, query);
                let farthest = (query - low).abs().max((query - high).abs());
                could_add |= farthest.min(radius).simd_gt(f64x8::load_array_ref(simd, extent));
            }
            if (could_add & gap::<_, MaxNorm>(simd, queries, tree.bounds(node)).simd_le(radius)).all_false() {
                continue;
            }
            if node.leaves().len() > 1 {
                let (near, far) = tree.near_and_far(node, queries);
                pending.push(far);
                pending.push(near);
                continue;
            }
            let (leaf, anywhere) = (node.leaves().start, f64x8::splat(simd, f64::INFINITY));
            let Some(mut distances) = distances::<_, MaxNorm>(simd, queries, tree.leaf(leaf), anywhere) else { continue };
            search.exclude(simd, leaf, &mut distances);
            for (point, distance) in distances.into_iter().enumerate() {
                for ((query, run), extent) in queries.iter().zip(tree.leaf(leaf)).zip(extents.iter_mut()) {
                    let (so_far, difference) = (f64x8::load_array_ref(simd, extent), f64x8::load_array_ref(simd, query) - run[point]);
                    distance.simd_le(radius).select(so_far.max(difference.abs()), so_far).store_array(extent);
                }
            }
        }
    });
}
