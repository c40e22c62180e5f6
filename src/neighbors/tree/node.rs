//! The shape of a tree, which follows from its number of leaves, and the stack that walks it.
//!
//! Nodes are numbered in preorder, so no links are stored.

use std::ops::Range;

use crate::neighbors::prefilter::BLOCK_LEAVES;

/// A walk holds one node for each level, and 2^32 rows make fewer levels than this.
const MAX_PENDING: usize = 32;

/// A node, and the leaves below it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    index: u32,
    first_leaf: u32,
    end_leaf: u32,
}

impl Node {
    #[inline(always)]
    pub fn root(leaves: usize) -> Self {
        Self {
            index: 0,
            first_leaf: 0,
            end_leaf: leaves as u32,
        }
    }

    /// Its place in preorder.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    #[inline(always)]
    pub fn leaves(self) -> Range<usize> {
        self.first_leaf as usize..self.end_leaf as usize
    }

    /// The left child and the right.
    #[inline(always)]
    pub fn children(self) -> (Node, Node) {
        let half = left_leaves(self.leaves().len()) as u32;
        let left = Node {
            index: self.index + 1,
            end_leaf: self.first_leaf + half,
            ..self
        };
        // The left subtree has 2 half - 1 nodes.
        let right = Node {
            index: self.index + 2 * half,
            first_leaf: self.first_leaf + half,
            ..self
        };
        (left, right)
    }
}

/// The leaves in a node's left child: about half, in whole blocks if there are several.
#[inline(always)]
pub(crate) fn left_leaves(leaves: usize) -> usize {
    if leaves > BLOCK_LEAVES {
        (leaves + BLOCK_LEAVES - 1) / (2 * BLOCK_LEAVES) * BLOCK_LEAVES
    } else {
        leaves / 2
    }
}

/// The stack of nodes that a walk has yet to visit.
pub(crate) struct NodeStack<T = Node> {
    nodes: [T; MAX_PENDING],
    len: usize,
}

impl<T: Copy> NodeStack<T> {
    #[inline(always)]
    pub fn of(root: T) -> Self {
        Self {
            nodes: [root; MAX_PENDING],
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
