//! Counting the points in boxes of any dimension, by a kd-tree over their ranks.
//!
//! Many nearby boxes share one walk. A subtree that a box covers is added whole, and a leaf is
//! scanned only for the boxes that cut it.

use fearless_simd::{SimdIntElement, mask32x16, u16x32, u32x16};

use super::spans::{RANGES, Spans};
use super::split::{Halves, extents, split};
use super::tree::{Node, NodeStack, left_leaves};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;

/// The points in a leaf.
const LEAF: usize = 64;

/// Ranks of 16 bits are scanned twice as quickly, where they are enough.
pub(crate) enum Space {
    Narrow(RankTree<u16>),
    Wide(RankTree<u32>),
}

impl Space {
    /// Ranks each column among the values of its `scale`.
    pub fn new(columns: &[&[f64]], scales: &[&Sorted]) -> Self {
        // The greatest rank is kept for padding.
        let is_narrow = |scale: &&Sorted| scale.values().len() < usize::from(u16::MAX);
        if scales.iter().all(is_narrow) {
            Self::Narrow(RankTree::new(columns, scales))
        } else {
            Self::Wide(RankTree::new(columns, scales))
        }
    }

    /// The points in each of the first `count` boxes, which have these spans on the tree's axes.
    pub fn count(&self, spans: &[&Spans], count: usize) -> [u32; RANGES] {
        match self {
            Self::Narrow(tree) => vectorized!(simd => tree.count(simd, spans, count)),
            Self::Wide(tree) => vectorized!(simd => tree.count(simd, spans, count)),
        }
    }
}

/// An integer that ranks are stored in.
pub(crate) trait Rank: SimdIntElement + Send + Sync {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    /// Keeps the low bits.
    fn of(rank: u32) -> Self;
}

impl Rank for u16 {
    type Vector<S: Simd> = u16x32<S>;

    fn of(rank: u32) -> Self {
        rank as u16
    }
}

impl Rank for u32 {
    type Vector<S: Simd> = u32x16<S>;

    fn of(rank: u32) -> Self {
        rank
    }
}

pub(crate) struct RankTree<R> {
    len: usize,
    /// Leaf after leaf, a run for each axis. The last leaf is padded with a rank that no box holds.
    runs: Vec<LeafRanks<R>>,
    /// Node after node in preorder, the least and the greatest rank on each axis.
    bounds: Vec<[u32; 2]>,
}

/// The ranks of a leaf's points on one axis.
#[derive(Clone)]
#[repr(align(64))]
struct LeafRanks<R>([R; LEAF]);

impl<R: Rank> RankTree<R> {
    fn new(columns: &[&[f64]], scales: &[&Sorted]) -> Self {
        let width = columns.len();
        let len = columns[0].len();
        let leaves = len.div_ceil(LEAF);
        let nodes = 2 * leaves - 1;

        let mut runs = vec![LeafRanks([R::of(u32::MAX); LEAF]); leaves * width];
        let mut bounds = vec![[0; 2]; nodes * width];
        Self::grow(Arena::new(columns).block(), scales, &mut runs, &mut bounds);
        Self { len, runs, bounds }
    }

    /// Fills in the subtree for `block`. It is split by values, and ranked only in its leaves.
    fn grow(block: Block, scales: &[&Sorted], runs: &mut [LeafRanks<R>], bounds: &mut [[u32; 2]]) {
        let width = scales.len();
        let is_large = block.is_large();
        let (own_bounds, bounds) = bounds.split_at_mut(width);
        if block.len() <= LEAF {
            return Self::fill_leaf(&block, scales, runs, own_bounds);
        }

        let leaves = left_leaves(block.len().div_ceil(LEAF));
        let extents = extents(&block, width);
        let Halves { left, right, .. } = split(block, &extents, leaves * LEAF);

        let nodes = 2 * leaves - 1;
        let (left_runs, right_runs) = runs.split_at_mut(leaves * width);
        let (left_bounds, right_bounds) = bounds.split_at_mut(nodes * width);
        parallel::join(
            is_large,
            || Self::grow(left, scales, left_runs, left_bounds),
            || Self::grow(right, scales, right_runs, right_bounds),
        );

        // Each subtree's bounds start with those of its root.
        let children = left_bounds.iter().zip(&*right_bounds);
        for (own, (left, right)) in own_bounds.iter_mut().zip(children) {
            *own = [left[0].min(right[0]), left[1].max(right[1])];
        }
    }

    fn fill_leaf(
        block: &Block,
        scales: &[&Sorted],
        runs: &mut [LeafRanks<R>],
        bounds: &mut [[u32; 2]],
    ) {
        for (axis, (run, bound)) in runs.iter_mut().zip(bounds).enumerate() {
            let mut point = 0;
            let mut least = u32::MAX;
            let mut greatest = 0;
            scales[axis].visit_places(block.column(axis), |rank| {
                let rank = rank as u32;
                run.0[point] = R::of(rank);
                least = least.min(rank);
                greatest = greatest.max(rank);
                point += 1;
            });
            *bound = [least, greatest];
        }
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, spans: &[&Spans], count: usize) -> [u32; RANGES] {
        let width = spans.len();
        let mut counts = [0; RANGES];

        // With each node go the boxes that are still open there, one bit for each.
        let root = Node::root(self.len.div_ceil(LEAF));
        let all_boxes = u64::MAX >> (RANGES - count);
        let mut pending = NodeStack::of((root, all_boxes));
        while let Some((node, open)) = pending.pop() {
            let leaves = node.leaves();
            let points = self.len.min(leaves.end * LEAF) - leaves.start * LEAF;
            let bounds = &self.bounds[node.index() * width..][..width];
            let mut cutting = sift(simd, spans, count, bounds, open, points as u32, &mut counts);

            if cutting != 0 && leaves.len() > 1 {
                let (left, right) = node.children();
                pending.push((right, cutting));
                pending.push((left, cutting));
                continue;
            }

            while cutting != 0 {
                let range = cutting.trailing_zeros() as usize % RANGES;
                let leaf = &self.runs[leaves.start * width..][..width];
                counts[range] += scan(simd, leaf, spans, range);
                cutting &= cutting - 1;
            }
        }
        counts
    }
}

/// Adds a node's points to the counts of the open boxes that cover it. Returns those that cut it.
#[inline(always)]
fn sift<S: Simd>(
    simd: S,
    spans: &[&Spans],
    count: usize,
    bounds: &[[u32; 2]],
    open: u64,
    points: u32,
    counts: &mut [u32; RANGES],
) -> u64 {
    const AT_ONCE: usize = 16;
    let (parts, _) = counts.as_chunks_mut::<AT_ONCE>();

    let mut cutting = 0;
    for (part, counts) in parts.iter_mut().enumerate().take(count.div_ceil(AT_ONCE)) {
        let mut meeting = mask32x16::from_bitmask(simd, open >> (part * AT_ONCE));
        let mut covering = meeting;
        for (spans, &[low, high]) in spans.iter().zip(bounds) {
            let starts = u32x16::load_array_ref(simd, &spans.starts.as_chunks().0[part]);
            let ends = u32x16::load_array_ref(simd, &spans.ends.as_chunks().0[part]);
            meeting &= starts.simd_le(high) & ends.simd_gt(low);
            covering &= starts.simd_le(low) & ends.simd_gt(high);
        }

        let so_far = u32x16::load_array_ref(simd, counts);
        covering.select(so_far + points, so_far).store_array(counts);
        cutting |= (meeting & !covering).to_bitmask() << (part * AT_ONCE);
    }
    cutting
}

/// How many points of a leaf are in one box.
#[inline(always)]
fn scan<S: Simd, R: Rank>(simd: S, leaf: &[LeafRanks<R>], spans: &[&Spans], range: usize) -> u32 {
    let lanes = R::Vector::<S>::LEN;
    let mut inside = [<R::Vector<S> as SimdBase<S>>::Mask::splat(simd, true); LEAF / 16];
    for (run, spans) in leaf.iter().zip(spans) {
        let start = spans.starts[range];
        let len = R::Vector::splat(simd, R::of(spans.ends[range] - start));
        let start = R::Vector::splat(simd, R::of(start));
        for (inside, ranks) in inside.iter_mut().zip(run.0.chunks_exact(lanes)) {
            // A rank below the start wraps around, so one comparison tests both ends.
            *inside &= (R::Vector::from_slice(simd, ranks) - start).simd_lt(len);
        }
    }

    let mut total = 0;
    for inside in &inside[..LEAF / lanes] {
        total += inside.to_bitmask().count_ones();
    }
    total
}
