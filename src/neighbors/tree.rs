//! A kd-tree that keeps the bounding box of every node and answers eight queries at a time.
//!
//! Eight nearby queries visit nearly the same nodes, so they share one walk and fill a vector
//! register.

use std::borrow::Cow;
use std::ops::Range;

use super::prefilter::F32Prefilter;
use super::split::split;
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;
use crate::runtime::parallel;

/// The leaves in a block of a prefilter. Each block is a subtree.
pub(super) const BLOCK_LEAVES: usize = 8;
/// The axes and the points from which a prefilter is quicker.
const PREFILTERED: (usize, usize) = (4, 512);

pub(crate) struct BoxTree {
    width: usize,
    /// Leaf after leaf, each `width` runs of eight values. The last leaf is padded with infinity.
    points: Runs,
    /// The input row of each point.
    rows: Vec<u32>,
    /// Node after node in preorder, each `width` pairs of least and greatest value.
    boxes: Vec<[f64; 2]>,
    /// The axis that each node was split on.
    axes: Vec<u16>,
    prefilter: Option<F32Prefilter>,
}

/// A node, and the leaves below it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    index: u32,
    first: u32,
    end: u32,
}

impl Node {
    #[inline(always)]
    pub fn root(leaves: usize) -> Self {
        Self {
            index: 0,
            first: 0,
            end: leaves as u32,
        }
    }

    /// Its place in preorder.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    #[inline(always)]
    pub fn leaves(self) -> Range<usize> {
        self.first as usize..self.end as usize
    }

    #[inline(always)]
    pub fn children(self) -> (Node, Node) {
        let half = left_leaves(self.leaves().len()) as u32;
        (
            Node {
                index: self.index + 1,
                end: self.first + half,
                ..self
            },
            Node {
                index: self.index + 2 * half,
                first: self.first + half,
                ..self
            },
        )
    }
}

/// How many of a node's leaves are in its left child: about half, in whole blocks if there are
/// several.
#[inline(always)]
pub(super) fn left_leaves(leaves: usize) -> usize {
    if leaves > BLOCK_LEAVES {
        (leaves + BLOCK_LEAVES - 1) / (2 * BLOCK_LEAVES) * BLOCK_LEAVES
    } else {
        leaves / 2
    }
}

/// The nodes that a walk has yet to visit.
pub(crate) struct Pending<T = Node> {
    nodes: [T; 32],
    len: usize,
}

impl<T: Copy> Pending<T> {
    #[inline(always)]
    pub fn of(root: T) -> Self {
        Self {
            nodes: [root; 32],
            len: 1,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, node: T) {
        self.nodes[self.len] = node;
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.nodes[self.len])
    }
}

impl BoxTree {
    pub fn new(columns: &[&[f64]]) -> Self {
        let (width, len) = (columns.len(), columns[0].len());
        let leaves = len.div_ceil(LANES);
        let mut tree = Self {
            width,
            points: Runs::filled(leaves * width, 0.0),
            rows: vec![0; len],
            boxes: vec![[0.0; 2]; (2 * leaves - 1) * width],
            axes: vec![0; 2 * leaves - 1],
            prefilter: None,
        };
        grow(
            Arena::numbered(columns).block(),
            &mut tree.points,
            &mut tree.rows,
            &mut tree.boxes,
            &mut tree.axes,
        );
        tree.prefilter = (width >= PREFILTERED.0 && len >= PREFILTERED.1)
            .then(|| F32Prefilter::new(&tree.points, width));
        tree
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub(super) fn prefilter(&self) -> Option<&F32Prefilter> {
        self.prefilter.as_ref()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&*self.points)
            + size_of_val(&*self.rows)
            + size_of_val(&*self.boxes)
            + size_of_val(&*self.axes)
            + self.prefilter().map_or(0, F32Prefilter::nbytes)
    }

    pub fn leaves(&self) -> usize {
        self.len().div_ceil(LANES)
    }

    #[inline(always)]
    pub fn leaf(&self, leaf: usize) -> &[[f64; LANES]] {
        &self.points[leaf * self.width..][..self.width]
    }

    /// The points of some leaves as queries. A short leaf repeats its last point.
    pub fn queries(&self, leaves: Range<usize>) -> Cow<'_, [[f64; LANES]]> {
        let mut queries =
            Cow::Borrowed(&self.points[leaves.start * self.width..leaves.end * self.width]);
        let used = self.rows(leaves.end - 1..leaves.end).len();
        if used < LANES {
            for run in queries.to_mut().iter_mut().rev().take(self.width) {
                *run = std::array::from_fn(|lane| run[lane.min(used - 1)]);
            }
        }
        queries
    }

    /// The input row of one of [`BoxTree::queries`].
    pub fn row(&self, leaf: usize, lane: usize) -> usize {
        self.rows[(leaf * LANES + lane).min(self.len() - 1)] as usize
    }

    /// Shares out the leaves among tasks, each short enough to notice an interrupt.
    pub fn map_leaves<T: Send>(&self, task: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        parallel::map_ranges(
            self.leaves(),
            if self.prefilter.is_some() {
                BLOCK_LEAVES
            } else {
                32
            },
            task,
        )
    }

    /// The input rows of the points in some leaves.
    #[inline(always)]
    pub fn rows(&self, leaves: Range<usize>) -> &[u32] {
        &self.rows[leaves.start * LANES..self.len().min(leaves.end * LANES)]
    }

    #[inline(always)]
    pub fn bounds(&self, node: Node) -> &[[f64; 2]] {
        &self.boxes[node.index as usize * self.width..][..self.width]
    }

    /// A node's children, first the one on the side of the first query.
    #[inline(always)]
    pub fn near_and_far(&self, node: Node, queries: &[[f64; LANES]]) -> (Node, Node) {
        let ((left, right), axis) = (node.children(), usize::from(self.axes[node.index as usize]));
        let is_left = queries[axis][0] <= self.bounds(left)[axis][1];
        std::hint::select_unpredictable(is_left, (left, right), (right, left))
    }

    #[inline(always)]
    pub fn root(&self) -> Node {
        Node::root(self.leaves())
    }

    /// A walk that starts at the root.
    #[inline(always)]
    pub fn walk(&self) -> Pending {
        Pending::of(self.root())
    }
}

/// Fills in the subtree for `block`, whose last column holds the input rows.
fn grow(
    block: Block,
    points: &mut [[f64; LANES]],
    rows: &mut [u32],
    boxes: &mut [[f64; 2]],
    axes: &mut [u16],
) {
    let (width, len, large) = (block.width() - 1, block.len(), block.is_large());
    let (bounds, boxes) = boxes.split_at_mut(width);
    vectorized!(simd => for (axis, bound) in bounds.iter_mut().enumerate() {
        *bound = extent_with(simd, block.column(axis)).into();
    });
    if len <= LANES {
        for (axis, run) in points.iter_mut().enumerate() {
            *run = std::array::from_fn(|lane| {
                block
                    .column(axis)
                    .get(lane)
                    .copied()
                    .unwrap_or(f64::INFINITY)
            });
        }
        rows.iter_mut()
            .zip(block.column(width))
            .for_each(|(row, &value)| *row = value as u32);
        return;
    }
    let half = left_leaves(len.div_ceil(LANES));
    let (axis, left, right) = split(block, bounds, half * LANES);
    axes[0] = axis as u16;
    let (points, rows) = (
        points.split_at_mut(half * width),
        rows.split_at_mut(half * LANES),
    );
    let (boxes, axes) = (
        boxes.split_at_mut((2 * half - 1) * width),
        axes[1..].split_at_mut(2 * half - 1),
    );
    parallel::join(
        large,
        || grow(left, points.0, rows.0, boxes.0, axes.0),
        || grow(right, points.1, rows.1, boxes.1, axes.1),
    );
}
