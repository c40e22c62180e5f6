//! A kd-tree that keeps the bounding box of every node and answers eight queries at a time.
//!
//! Eight nearby queries visit nearly the same nodes, so they share a walk and a vector register.

mod node;

use std::borrow::Cow;
use std::ops::Range;

pub(super) use node::left_leaves;
pub(crate) use node::{Node, NodeStack};

use super::prefilter::{BLOCK_LEAVES, F32Prefilter};
use super::split::{Halves, split};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;
use crate::runtime::parallel;

/// A prefilter is quicker from so many axes, and so many points.
const PREFILTER_MIN_AXES: usize = 4;
const PREFILTER_MIN_POINTS: usize = 512;
/// The leaves in one task, where there is no prefilter.
const TASK_LEAVES: usize = 32;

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

impl BoxTree {
    pub fn new(columns: &[&[f64]]) -> Self {
        let width = columns.len();
        let len = columns[0].len();
        let leaves = len.div_ceil(LANES);
        let nodes = 2 * leaves - 1;
        let mut tree = Self {
            width,
            points: Runs::filled(leaves * width, 0.0),
            rows: vec![0; len],
            boxes: vec![[0.0; 2]; nodes * width],
            axes: vec![0; nodes],
            prefilter: None,
        };

        grow(
            Arena::numbered(columns).block(),
            &mut tree.points,
            &mut tree.rows,
            &mut tree.boxes,
            &mut tree.axes,
        );

        if width >= PREFILTER_MIN_AXES && len >= PREFILTER_MIN_POINTS {
            tree.prefilter = Some(F32Prefilter::new(&tree.points, width));
        }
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

    /// A leaf's points, as a run of eight values for each axis.
    #[inline(always)]
    pub fn leaf(&self, leaf: usize) -> &[[f64; LANES]] {
        &self.points[leaf * self.width..][..self.width]
    }

    /// The points of some leaves as queries. A short leaf repeats its last point.
    pub fn queries(&self, leaves: Range<usize>) -> Cow<'_, [[f64; LANES]]> {
        let points = &self.points[leaves.start * self.width..leaves.end * self.width];
        let mut queries = Cow::Borrowed(points);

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
        let leaves_each = match self.prefilter {
            Some(_) => BLOCK_LEAVES,
            None => TASK_LEAVES,
        };
        parallel::map_ranges(self.leaves(), leaves_each, task)
    }

    /// The input rows of the points in some leaves.
    #[inline(always)]
    pub fn rows(&self, leaves: Range<usize>) -> &[u32] {
        &self.rows[leaves.start * LANES..self.len().min(leaves.end * LANES)]
    }

    /// The least and the greatest value of a node's points on each axis.
    #[inline(always)]
    pub fn bounds(&self, node: Node) -> &[[f64; 2]] {
        &self.boxes[node.index() * self.width..][..self.width]
    }

    /// A node's children, first the one on the side of the first query.
    #[inline(always)]
    pub fn near_and_far(&self, node: Node, queries: &[[f64; LANES]]) -> (Node, Node) {
        let (left, right) = node.children();
        let axis = usize::from(self.axes[node.index()]);
        let is_left = queries[axis][0] <= self.bounds(left)[axis][1];
        std::hint::select_unpredictable(is_left, (left, right), (right, left))
    }

    #[inline(always)]
    pub fn root(&self) -> Node {
        Node::root(self.leaves())
    }

    /// A walk that starts at the root.
    #[inline(always)]
    pub fn walk(&self) -> NodeStack {
        NodeStack::of(self.root())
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
    let width = block.width() - 1;
    let len = block.len();
    let is_large = block.is_large();

    let (bounds, boxes) = boxes.split_at_mut(width);
    vectorized!(simd => for (axis, bound) in bounds.iter_mut().enumerate() {
        *bound = extent_with(simd, block.column(axis)).into();
    });
    if len <= LANES {
        return fill_leaf(&block, points, rows);
    }

    let leaves = left_leaves(len.div_ceil(LANES));
    let Halves { axis, left, right } = split(block, bounds, leaves * LANES);
    axes[0] = axis as u16;

    // In preorder the left subtree takes the front of each array, and the right one the rest.
    let nodes = 2 * leaves - 1;
    let (left_points, right_points) = points.split_at_mut(leaves * width);
    let (left_rows, right_rows) = rows.split_at_mut(leaves * LANES);
    let (left_boxes, right_boxes) = boxes.split_at_mut(nodes * width);
    let (left_axes, right_axes) = axes[1..].split_at_mut(nodes);
    parallel::join(
        is_large,
        || grow(left, left_points, left_rows, left_boxes, left_axes),
        || grow(right, right_points, right_rows, right_boxes, right_axes),
    );
}

#[inline(always)]
fn fill_leaf(block: &Block, points: &mut [[f64; LANES]], rows: &mut [u32]) {
    for (axis, run) in points.iter_mut().enumerate() {
        let column = block.column(axis);
        *run = std::array::from_fn(|lane| column.get(lane).copied().unwrap_or(f64::INFINITY));
    }

    for (row, &input_row) in rows.iter_mut().zip(block.column(block.width() - 1)) {
        *row = input_row as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::uniform_column;

    #[test]
    fn the_leaves_hold_each_row_once_with_its_values() {
        for rows in [1, 8, 9, 1001] {
            let x = uniform_column(rows, 1);
            let y = uniform_column(rows, 2);
            let tree = BoxTree::new(&[&x, &y]);

            let mut order = tree.rows(0..tree.leaves()).to_vec();
            for (place, &row) in order.iter().enumerate() {
                let leaf = tree.leaf(place / LANES);
                assert_eq!(leaf[0][place % LANES], x[row as usize]);
                assert_eq!(leaf[1][place % LANES], y[row as usize]);
            }
            order.sort_unstable();
            assert_eq!(order, Vec::from_iter(0..rows as u32));
        }
    }
}
