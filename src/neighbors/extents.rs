//! The boxes that hold eight queries' neighbors, for KSG's second algorithm.

use super::metric::{MaxNorm, distances, gap};
use super::search::Search;
use super::tree::BoxTree;
use crate::numeric::lanes::*;

/// Finds, on each axis, the greatest difference from a query to a point within its `radius`.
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
            // Opening only boxes that could widen an extent saves quadratic time on duplicates.
            let bounds = tree.bounds(node);
            let could_widen = could_widen(simd, queries, bounds, radius, extents);
            let is_in_reach = gap::<_, MaxNorm>(simd, queries, bounds).simd_le(radius);
            if (could_widen & is_in_reach).all_false() {
                continue;
            }

            if node.leaves().len() > 1 {
                let (near, far) = tree.near_and_far(node, queries);
                pending.push(far);
                pending.push(near);
            } else {
                widen_to_leaf(simd, tree, search, node.leaves().start, radius, extents);
            }
        }
    });
}

/// The queries for which a box reaches, within `radius`, beyond the extent so far on some axis.
#[inline(always)]
fn could_widen<S: Simd>(
    simd: S,
    queries: &[[f64; LANES]],
    bounds: &[[f64; 2]],
    radius: f64x8<S>,
    extents: &[[f64; LANES]],
) -> mask64x8<S> {
    let mut could_widen = mask64x8::splat(simd, false);
    for ((query, extent), &[low, high]) in queries.iter().zip(extents).zip(bounds) {
        let query = f64x8::load_array_ref(simd, query);
        let extent = f64x8::load_array_ref(simd, extent);
        let farthest = (query - low).abs().max((query - high).abs());
        could_widen |= farthest.min(radius).simd_gt(extent);
    }
    could_widen
}

/// Widens each query's extents to the points of a leaf that are within its `radius`.
#[inline(always)]
fn widen_to_leaf<S: Simd>(
    simd: S,
    tree: &BoxTree,
    search: Search,
    leaf: usize,
    radius: f64x8<S>,
    extents: &mut [[f64; LANES]],
) {
    let queries = search.queries;
    let points = tree.leaf(leaf);
    let unlimited = f64x8::splat(simd, f64::INFINITY);
    let Some(mut distances) = distances::<_, MaxNorm>(simd, queries, points, unlimited) else {
        return;
    };
    search.exclude(simd, leaf, &mut distances);

    for (point, distance) in distances.into_iter().enumerate() {
        let is_neighbor = distance.simd_le(radius);
        for ((query, run), extent) in queries.iter().zip(points).zip(extents.iter_mut()) {
            let so_far = f64x8::load_array_ref(simd, extent);
            let difference = f64x8::load_array_ref(simd, query) - run[point];
            let widened = so_far.max(difference.abs());
            is_neighbor.select(widened, so_far).store_array(extent);
        }
    }
}
