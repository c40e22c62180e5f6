//! The distances to the nearest neighbors of eight queries at once.

use super::tree::{BoxTree, Node};
use crate::numeric::lanes::*;
use crate::numeric::network::keep_least;

/// Axes between two looks at whether a leaf is already out of reach.
const AXES_AT_ONCE: usize = 6;

/// A way to add up the differences on each axis. Every distance in this crate is made by one of these, axis by
/// axis in order, so that a stream's incremental distances equal the one-shot ones to the bit.
pub(crate) trait Metric: Copy + Send + Sync {
    fn extend<S: Simd>(distance: f64x8<S>, difference: f64x8<S>) -> f64x8<S>;
}

#[derive(Clone, Copy)]
pub(crate) struct MaxNorm;

impl Metric for MaxNorm {
    #[inline(always)]
    fn extend<S: Simd>(distance: f64x8<S>, difference: f64x8<S>) -> f64x8<S> {
        distance.max(difference.abs())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SquaredEuclidean;

impl Metric for SquaredEuclidean {
    #[inline(always)]
    fn extend<S: Simd>(distance: f64x8<S>, difference: f64x8<S>) -> f64x8<S> {
        distance + difference * difference
    }
}

/// A Theiler window: points whose number is within `window` of a query's are not its neighbors.
#[derive(Clone, Copy)]
pub(crate) struct Exclusion<'a> {
    /// The row numbers of the tree's points, leaf by leaf.
    pub points: &'a [[f64; LANES]],
    pub queries: [f64; LANES],
    pub window: f64,
}

impl Exclusion<'_> {
    /// The distances from the queries to one point, infinite where it is excluded.
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, distance: f64x8<S>, leaf: usize, point: usize) -> f64x8<S> {
        let apart = (f64x8::load_array_ref(simd, &self.queries) - self.points[leaf][point]).abs();
        apart.simd_le(self.window).select(f64x8::splat(simd, f64::INFINITY), distance)
    }
}

/// Fills `nearest` with each query's least distances, ascending.
pub(crate) fn nearest<M: Metric>(tree: &BoxTree, queries: &[[f64; LANES]], nearest: &mut [[f64; LANES]]) {
    vectorized!(simd => walk::<_, M>(simd, tree, queries, None, None, nearest));
}

/// The same from each point of a leaf to the tree's other points.
pub(crate) fn nearest_others<M: Metric>(
    tree: &BoxTree,
    leaf: usize,
    exclusion: Option<&Exclusion>,
    nearest: &mut [[f64; LANES]],
) {
    let queries = tree.queries(leaf);
    vectorized!(simd => match queries.len() {
        // With a constant width the queries stay in registers, and the loops over axes are unrolled.
        2 => walk::<_, M>(simd, tree, &queries[..2], Some(leaf), exclusion, nearest),
        3 => walk::<_, M>(simd, tree, &queries[..3], Some(leaf), exclusion, nearest),
        _ => walk::<_, M>(simd, tree, &queries, Some(leaf), exclusion, nearest),
    });
}

#[inline(always)]
fn walk<S: Simd, M: Metric>(
    simd: S,
    tree: &BoxTree,
    queries: &[[f64; LANES]],
    own_leaf: Option<usize>,
    exclusion: Option<&Exclusion>,
    nearest: &mut [[f64; LANES]],
) {
    nearest.fill([f64::INFINITY; LANES]);
    let (width, infinity) = (queries.len(), f64x8::splat(simd, f64::INFINITY));
    // Boxes prune less as the dimension grows, so more of the tree is scanned without testing them.
    let scanned_leaves = 1 << (width / 2).min(4);
    let (mut radius, mut pending) = (infinity, tree.walk());
    // Nothing can be pruned yet, so go straight to the queries' own neighborhood.
    while let Some(node) = pending.pop() {
        if node.leaves().len() <= scanned_leaves {
            pending.push(node);
            break;
        }
        let (near, far) = own_leaf.map_or_else(|| tree.near_and_far(node, queries), |leaf| toward(node, leaf));
        pending.push(far);
        pending.push(near);
    }
    while let Some(node) = pending.pop() {
        if gap::<S, M>(simd, queries, &tree.bounds(node)[..width]).simd_lt(radius).all_false() {
            continue;
        }
        if node.leaves().len() > scanned_leaves {
            let (near, far) = tree.near_and_far(node, queries);
            pending.push(far);
            pending.push(near);
            continue;
        }
        for leaf in node.leaves() {
            let Some(mut distances) = distances::<S, M>(simd, queries, &tree.leaf(leaf)[..width], radius) else {
                continue;
            };
            if let Some(exclusion) = exclusion {
                for (point, distance) in distances.iter_mut().enumerate() {
                    *distance = exclusion.apply(simd, *distance, leaf, point);
                }
            } else if own_leaf == Some(leaf) {
                for (point, distance) in distances.iter_mut().enumerate() {
                    *distance = mask64x8::from_bitmask(simd, 1 << point).select(infinity, *distance);
                }
            }
            radius = keep_least(simd, distances, nearest);
        }
    }
}

/// A node's children, first the one that holds a leaf.
#[inline(always)]
fn toward(node: Node, leaf: usize) -> (Node, Node) {
    let (left, right) = node.children();
    if leaf < left.leaves().end { (left, right) } else { (right, left) }
}

/// From each query to the nearest corner of a box.
#[inline(always)]
fn gap<S: Simd, M: Metric>(simd: S, queries: &[[f64; LANES]], bounds: &[[f64; 2]]) -> f64x8<S> {
    let mut gap = f64x8::splat(simd, 0.0);
    for (query, &[low, high]) in queries.iter().zip(bounds) {
        let query = f64x8::load_array_ref(simd, query);
        gap = M::extend(gap, query - query.max(low).min(high));
    }
    gap
}

/// From the queries to each point of a leaf, unless all are at `radius` or beyond.
#[inline(always)]
fn distances<S: Simd, M: Metric>(
    simd: S,
    queries: &[[f64; LANES]],
    leaf: &[[f64; LANES]],
    radius: f64x8<S>,
) -> Option<[f64x8<S>; LANES]> {
    let mut distances = [f64x8::splat(simd, 0.0); LANES];
    for (axis, (query, run)) in queries.iter().zip(leaf).enumerate() {
        let query = f64x8::load_array_ref(simd, query);
        for point in 0..LANES {
            distances[point] = M::extend(distances[point], query - run[point]);
        }
        if axis + 1 == queries.len() || axis % AXES_AT_ONCE == AXES_AT_ONCE - 1 {
            let [a, b, c, d, e, f, g, h] = distances;
            if a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h))).simd_lt(radius).all_false() {
                return None;
            }
        }
    }
    Some(distances)
}

/// Fills `extents` with, for each axis, the greatest difference from a query to a point within its `radius`.
pub(crate) fn extents(
    tree: &BoxTree,
    queries: &[[f64; LANES]],
    radius: &[f64; LANES],
    exclusion: Option<&Exclusion>,
    extents: &mut [[f64; LANES]],
) {
    extents.fill([0.0; LANES]);
    vectorized!(simd => {
        let radius = f64x8::load_array_ref(simd, radius);
        let mut pending = tree.walk();
        while let Some(node) = pending.pop() {
            // Only a box that could add to an extent is opened, so duplicates do not take quadratic time.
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
            let Some(distances) = distances::<_, MaxNorm>(simd, queries, tree.leaf(leaf), anywhere) else { continue };
            for (point, mut distance) in distances.into_iter().enumerate() {
                if let Some(exclusion) = exclusion {
                    distance = exclusion.apply(simd, distance, leaf, point);
                }
                for ((query, run), extent) in queries.iter().zip(tree.leaf(leaf)).zip(extents.iter_mut()) {
                    let (so_far, difference) = (f64x8::load_array_ref(simd, extent), f64x8::load_array_ref(simd, query) - run[point]);
                    distance.simd_le(radius).select(so_far.max(difference.abs()), so_far).store_array(extent);
                }
            }
        }
    });
}
