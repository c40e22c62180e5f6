//! Range counting: whole subtrees are added without visiting their points.

use super::tree::BoxTree;
use crate::numeric::lanes::*;

/// Subtrees of this many leaves are scanned, which is quicker than testing their boxes.
const SCANNED_LEAVES: usize = 2;

/// Eight regions, each a product of intervals.
pub(crate) trait Regions {
    /// The lanes whose interval on `axis` holds `value`.
    fn hold<S: Simd>(&self, simd: S, axis: usize, value: f64) -> mask64x8<S>;
    /// The lanes whose interval on `axis` meets that from `low` to `high`.
    fn meet<S: Simd>(&self, simd: S, axis: usize, low: f64, high: f64) -> mask64x8<S>;
}

/// Closed boxes: for each axis, eight least and eight greatest values.
pub(crate) struct Boxes<'a>(pub &'a [[[f64; LANES]; 2]]);

impl Regions for Boxes<'_> {
    #[inline(always)]
    fn hold<S: Simd>(&self, simd: S, axis: usize, value: f64) -> mask64x8<S> {
        self.meet(simd, axis, value, value)
    }

    #[inline(always)]
    fn meet<S: Simd>(&self, simd: S, axis: usize, low: f64, high: f64) -> mask64x8<S> {
        let [least, greatest] = &self.0[axis];
        f64x8::load_array_ref(simd, least).simd_le(high) & f64x8::load_array_ref(simd, greatest).simd_ge(low)
    }
}

/// Open balls in the max norm, on some of the axes of their centers. They are tested by differences, as the
/// search found their radii, because a center plus a radius would be rounded.
pub(crate) struct Balls<'a> {
    pub centers: &'a [[f64; LANES]],
    pub radii: &'a [[f64; LANES]],
    pub axes: &'a [usize],
}

impl Balls<'_> {
    #[inline(always)]
    fn on<S: Simd>(&self, simd: S, axis: usize) -> (f64x8<S>, f64x8<S>) {
        let axis = self.axes[axis];
        (f64x8::load_array_ref(simd, &self.centers[axis]), f64x8::load_array_ref(simd, &self.radii[axis]))
    }
}

impl Regions for Balls<'_> {
    #[inline(always)]
    fn hold<S: Simd>(&self, simd: S, axis: usize, value: f64) -> mask64x8<S> {
        let (center, radius) = self.on(simd, axis);
        (center - value).abs().simd_lt(radius)
    }

    #[inline(always)]
    fn meet<S: Simd>(&self, simd: S, axis: usize, low: f64, high: f64) -> mask64x8<S> {
        let (center, radius) = self.on(simd, axis);
        (center - center.max(low).min(high)).abs().simd_lt(radius)
    }
}

/// How many points of the tree are in each region.
pub(crate) fn count(tree: &BoxTree, regions: &impl Regions) -> [usize; LANES] {
    vectorized!(simd => walk(simd, tree, regions)).map(|count| count as usize)
}

#[inline(always)]
fn walk<S: Simd>(simd: S, tree: &BoxTree, regions: &impl Regions) -> [i64; LANES] {
    let all = mask64x8::splat(simd, true);
    let mut counts = i64x8::splat(simd, 0);
    // A lane that has counted a whole subtree sits out until the walk has passed that subtree's last leaf.
    let mut counted_to = i64x8::splat(simd, 0);
    let mut pending = tree.walk();
    while let Some(node) = pending.pop() {
        let leaves = node.leaves();
        let mut open = counted_to.simd_le(leaves.start as i64);
        let mut covered = open;
        for (axis, &[low, high]) in tree.bounds(node).iter().enumerate() {
            open &= regions.meet(simd, axis, low, high);
            covered &= regions.hold(simd, axis, low) & regions.hold(simd, axis, high);
        }
        counts = covered.select(counts + tree.rows(leaves.clone()).len() as i64, counts);
        counted_to = covered.select(i64x8::splat(simd, leaves.end as i64), counted_to);
        open &= !covered;
        if open.all_false() {
            continue;
        }
        if leaves.len() > SCANNED_LEAVES {
            let (left, right) = node.children();
            pending.push(right);
            pending.push(left);
            continue;
        }
        let mut found = i64x8::splat(simd, 0);
        for leaf in leaves {
            let mut inside = [all; LANES];
            for (axis, run) in tree.leaf(leaf).iter().enumerate() {
                for point in 0..LANES {
                    inside[point] &= regions.hold(simd, axis, run[point]);
                }
            }
            for inside in inside {
                found = tally(found, inside);
            }
        }
        counts = open.select(counts + found, counts);
    }
    counts.to_array()
}
