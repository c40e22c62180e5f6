//! Counting the points in boxes of any dimension, by a kd-tree over their ranks.
//!
//! Many nearby boxes share one walk. A subtree that a box covers is added whole, and a leaf is
//! scanned only for the boxes that cut it.

use fearless_simd::{SimdIntElement, mask32x16, u16x32, u32x16};

use super::spans::{RANGES, Spans};
use super::split::{extents, split};
use super::tree::{Node, Pending, left_leaves};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;

const LEAF: usize = 64;

/// Ranks of 16 bits are scanned twice as quickly, where they are enough.
pub(crate) enum Space {
    Narrow(RankTree<u16>),
    Wide(RankTree<u32>),
}

impl Space {
    /// Ranks each column among the values of its `scale`.
    pub fn new(columns: &[&[f64]], scales: &[&Sorted]) -> Self {
        match scales
            .iter()
            .all(|scale| scale.values().len() < usize::from(u16::MAX))
        {
            true => Self::Narrow(RankTree::new(columns, scales)),
            false => Self::Wide(RankTree::new(columns, scales)),
        }
    }

    /// How many points are in each of the first `count` boxes, which have these spans on the tree's
    /// axes.
    pub fn count(&self, spans: &[&Spans], count: usize) -> [u32; RANGES] {
        match self {
            Self::Narrow(tree) => vectorized!(simd => tree.count(simd, spans, count)),
            Self::Wide(tree) => vectorized!(simd => tree.count(simd, spans, count)),
        }
    }
}

pub(crate) trait Rank: SimdIntElement + Send + Sync {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    /// The low bits.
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
    runs: Vec<Run<R>>,
    /// Node after node in preorder, the least and the greatest rank on each axis.
    bounds: Vec<[u32; 2]>,
}

#[derive(Clone)]
#[repr(align(64))]
struct Run<R>([R; LEAF]);

impl<R: Rank> RankTree<R> {
    fn new(columns: &[&[f64]], scales: &[&Sorted]) -> Self {
        let (width, len) = (columns.len(), columns[0].len());
        let leaves = len.div_ceil(LEAF);
        let runs = vec![Run([R::of(u32::MAX); LEAF]); leaves * width];
        let mut tree = Self {
            len,
            runs,
            bounds: vec![[0; 2]; (2 * leaves - 1) * width],
        };
        Self::grow(
            Arena::new(columns).block(),
            scales,
            &mut tree.runs,
            &mut tree.bounds,
        );
        tree
    }

    fn grow(block: Block, scales: &[&Sorted], runs: &mut [Run<R>], bounds: &mut [[u32; 2]]) {
        let (width, large, half) = (
            scales.len(),
            block.is_large(),
            left_leaves(block.len().div_ceil(LEAF)),
        );
        let (own, bounds) = bounds.split_at_mut(width);
        if half == 0 {
            for (axis, (run, own)) in runs.iter_mut().zip(own).enumerate() {
                let (mut point, mut range) = (0, [u32::MAX, 0]);
                scales[axis].visit_places(block.column(axis), |rank| {
                    (run.0[point], range) = (
                        R::of(rank as u32),
                        [range[0].min(rank as u32), range[1].max(rank as u32)],
                    );
                    point += 1;
                });
                *own = range;
            }
            return;
        }
        let extents = extents(&block, width);
        let (_, left, right) = split(block, &extents, half * LEAF);
        let (runs, bounds) = (
            runs.split_at_mut(half * width),
            bounds.split_at_mut((2 * half - 1) * width),
        );
        parallel::join(
            large,
            || Self::grow(left, scales, runs.0, bounds.0),
            || Self::grow(right, scales, runs.1, bounds.1),
        );
        for (own, (left, right)) in own.iter_mut().zip(bounds.0.iter().zip(&*bounds.1)) {
            *own = [left[0].min(right[0]), left[1].max(right[1])];
        }
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, spans: &[&Spans], count: usize) -> [u32; RANGES] {
        let (width, mut counts) = (spans.len(), [0; RANGES]);
        // With each node go the boxes that are still open there, one bit for each.
        let mut pending = Pending::of((
            Node::root(self.len.div_ceil(LEAF)),
            u64::MAX >> (RANGES - count),
        ));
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
                counts[range] += scan(
                    simd,
                    &self.runs[leaves.start * width..][..width],
                    spans,
                    range,
                );
                cutting &= cutting - 1;
            }
        }
        counts
    }
}

/// Adds a node's points to the counts of the open boxes that cover it, and returns those that cut
/// it.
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
    let mut cutting = 0;
    for (part, counts) in counts
        .as_chunks_mut::<AT_ONCE>()
        .0
        .iter_mut()
        .enumerate()
        .take(count.div_ceil(AT_ONCE))
    {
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
fn scan<S: Simd, R: Rank>(simd: S, leaf: &[Run<R>], spans: &[&Spans], range: usize) -> u32 {
    let lanes = R::Vector::<S>::LEN;
    let mut inside = [<R::Vector<S> as SimdBase<S>>::Mask::splat(simd, true); LEAF / 16];
    for (run, spans) in leaf.iter().zip(spans) {
        let (start, len) = (
            R::of(spans.starts[range]),
            R::of(spans.ends[range] - spans.starts[range]),
        );
        let (start, len) = (R::Vector::splat(simd, start), R::Vector::splat(simd, len));
        for (inside, ranks) in inside.iter_mut().zip(run.0.chunks_exact(lanes)) {
            // A rank below the start wraps round, so one comparison tests both ends.
            *inside &= (R::Vector::from_slice(simd, ranks) - start).simd_lt(len);
        }
    }
    let mut total = 0;
    for inside in &inside[..LEAF / lanes] {
        total += inside.to_bitmask().count_ones();
    }
    total
}
