//! The distances to the nearest neighbors of queries that come in packets of eight.

mod packet;
mod sifted;

use std::ops::Range;

use super::metric::{Metric, distances, gap};
use super::prefilter::BLOCK_LEAVES;
use super::tree::{BoxTree, Node};
use crate::numeric::lanes::*;
use crate::numeric::network::keep_least;
use crate::numeric::runs::Runs;

/// Queries that are near each other, and the points that do not count as their neighbors.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    /// Packet after packet, a run of eight values for each axis.
    pub queries: &'a [[f64; LANES]],
    /// If the packets are consecutive leaves of the tree, the first. No point is its own neighbor.
    pub own_leaf: Option<usize>,
    pub theiler: Option<&'a Theiler>,
}

/// Points whose numbers are at most `window` apart are not neighbors.
pub(crate) struct Theiler {
    /// The row numbers of the tree's points, leaf by leaf.
    pub numbers: Vec<[f64; LANES]>,
    pub window: f64,
}

impl<'a> Search<'a> {
    /// For queries that are not points of the tree.
    pub fn foreign(queries: &'a [[f64; LANES]]) -> Self {
        Self {
            queries,
            own_leaf: None,
            theiler: None,
        }
    }

    /// For the [`BoxTree::queries`] from leaf `first` on.
    pub fn own(queries: &'a [[f64; LANES]], first: usize) -> Self {
        Self {
            queries,
            own_leaf: Some(first),
            theiler: None,
        }
    }

    /// The same search for only one of its packets.
    #[inline(always)]
    pub fn packet(self, packet: usize, width: usize) -> Self {
        Self {
            queries: &self.queries[packet * width..][..width],
            own_leaf: self.own_leaf.map(|leaf| leaf + packet),
            ..self
        }
    }

    /// Packet after packet, the `ranks` least distances from each query, ascending.
    pub fn nearest<M: Metric>(self, tree: &BoxTree, ranks: usize) -> Runs {
        let width = tree.width();
        let packets = self.queries.len() / width;
        let mut nearest = Runs::filled(packets * ranks, f64::INFINITY);

        if let Some(prefilter) = tree.prefilter()
            && (2..=BLOCK_LEAVES).contains(&packets)
        {
            vectorized!(simd => prefilter.search::<_, M>(simd, tree, self, &mut nearest));
            return nearest;
        }

        vectorized!(simd => for (packet, nearest) in nearest.chunks_mut(ranks).enumerate() {
            match width {
                // A constant width keeps the queries in registers, and unrolls the loops over axes.
                2 => walk::<_, M>(simd, tree, self.packet(packet, 2), nearest),
                3 => walk::<_, M>(simd, tree, self.packet(packet, 3), nearest),
                4 => walk::<_, M>(simd, tree, self.packet(packet, 4), nearest),
                _ => walk::<_, M>(simd, tree, self.packet(packet, width), nearest),
            }
        });
        nearest
    }

    /// A node's children, first the one that holds the first query or is on its side.
    #[inline(always)]
    pub(super) fn near_and_far(self, tree: &BoxTree, node: Node) -> (Node, Node) {
        let (left, right) = node.children();
        match self.own_leaf.filter(|leaf| node.leaves().contains(leaf)) {
            Some(leaf) if leaf < left.leaves().end => (left, right),
            Some(_) => (right, left),
            None => tree.near_and_far(node, self.queries),
        }
    }

    /// Makes infinite the distances from one packet to those points of a leaf that do not count.
    #[inline(always)]
    pub(super) fn exclude<S: Simd>(self, simd: S, leaf: usize, distances: &mut [f64x8<S>; LANES]) {
        let Some(own) = self.own_leaf else { return };
        let infinity = f64x8::splat(simd, f64::INFINITY);

        if let Some(Theiler { numbers, window }) = self.theiler {
            for (distance, &number) in distances.iter_mut().zip(&numbers[leaf]) {
                let apart = (f64x8::load_array_ref(simd, &numbers[own]) - number).abs();
                *distance = apart.simd_le(*window).select(infinity, *distance);
            }
        } else if own == leaf {
            for (point, distance) in distances.iter_mut().enumerate() {
                let is_itself = mask64x8::from_bitmask(simd, 1 << point);
                *distance = is_itself.select(infinity, *distance);
            }
        }
    }

    /// Whether one point of a leaf does not count for the query in `lane`.
    #[inline(always)]
    pub(super) fn excludes(self, lane: usize, leaf: usize, point: usize) -> bool {
        self.own_leaf.is_some_and(|own| match self.theiler {
            Some(Theiler { numbers, window }) => {
                (numbers[own][lane] - numbers[leaf][point]).abs() <= *window
            }
            None => own == leaf && lane == point,
        })
    }
}

/// The eight queries of a packet share one walk.
#[inline(always)]
fn walk<S: Simd, M: Metric>(simd: S, tree: &BoxTree, search: Search, nearest: &mut [[f64; LANES]]) {
    let width = search.queries.len();
    // Boxes prune less as the dimension grows, so more of the tree is scanned without testing them.
    let scanned_leaves = 1 << (width / 2).min(4);
    let mut pending = tree.walk();

    // Nothing can be pruned yet, so go straight to the queries' own neighborhood.
    while let Some(node) = pending.pop() {
        if node.leaves().len() <= scanned_leaves {
            pending.push(node);
            break;
        }
        let (near, far) = search.near_and_far(tree, node);
        pending.push(far);
        pending.push(near);
    }

    let mut radius = f64x8::splat(simd, f64::INFINITY);
    while let Some(node) = pending.pop() {
        let gap = gap::<S, M>(simd, search.queries, &tree.bounds(node)[..width]);
        if gap.simd_lt(radius).all_false() {
            continue;
        }

        if node.leaves().len() > scanned_leaves {
            let (near, far) = tree.near_and_far(node, search.queries);
            pending.push(far);
            pending.push(near);
        } else {
            radius = scan::<S, M>(simd, tree, node.leaves(), search, radius, nearest);
        }
    }
}

/// Offers every point of some leaves to one packet, whose farthest neighbors are at `radius`.
/// Returns the new radius.
#[inline(always)]
pub(super) fn scan<S: Simd, M: Metric>(
    simd: S,
    tree: &BoxTree,
    leaves: Range<usize>,
    search: Search,
    mut radius: f64x8<S>,
    nearest: &mut [[f64; LANES]],
) -> f64x8<S> {
    for leaf in leaves {
        let points = &tree.leaf(leaf)[..search.queries.len()];
        if let Some(mut distances) = distances::<S, M>(simd, search.queries, points, radius) {
            search.exclude(simd, leaf, &mut distances);
            radius = keep_least(simd, distances, nearest);
        }
    }
    radius
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbors::metric::MaxNorm;
    use crate::numeric::random::Random;
    use crate::sample::views;

    fn uniform(rows: u64, seed: u64) -> Vec<f64> {
        let random = Random::new(seed);
        (0..rows).map(|row| random.uniform(row)).collect()
    }

    /// The max-norm distances from a row to all the others, ascending.
    fn distances_from(row: usize, columns: &[Vec<f64>]) -> Vec<f64> {
        let mut distances = vec![0.0; columns[0].len()];
        for column in columns {
            for (distance, value) in distances.iter_mut().zip(column) {
                *distance = (value - column[row]).abs().max(*distance);
            }
        }
        distances.swap_remove(row);
        distances.sort_by(f64::total_cmp);
        distances
    }

    #[test]
    fn the_nearest_distances_match_a_scan() {
        const RANKS: usize = 4;
        for width in [1, 2, 3, 9] {
            let columns = Vec::from_iter((0..width).map(|axis| uniform(203, axis)));
            let tree = BoxTree::new(&views(&columns));

            tree.map_leaves(|leaves| {
                let queries = tree.queries(leaves.clone());
                let nearest = Search::own(&queries, leaves.start).nearest::<MaxNorm>(&tree, RANKS);
                for (place, &row) in tree.rows(leaves).iter().enumerate() {
                    let packet = &nearest[place / LANES * RANKS..][..RANKS];
                    let found = Vec::from_iter(packet.iter().map(|rank| rank[place % LANES]));
                    assert_eq!(found, distances_from(row as usize, &columns)[..RANKS]);
                }
            });
        }
    }
}
