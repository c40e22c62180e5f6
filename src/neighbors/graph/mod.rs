//! Entropy and divergence from generalized nearest-neighbor graphs (Pál, Póczos and Szepesvári).
//!
//! This file finds the edges, `lengths` sums them, and `formulas` turns a sum into an estimate.

mod formulas;
mod lengths;
mod reference;

pub(crate) use lengths::LengthSum;
pub(crate) use reference::IndexedReference;

use super::euclidean::Points;
use super::line;
use super::metric::SquaredEuclidean;
use super::search::Search;
use super::tree::BoxTree;
use crate::numeric::lanes::LANES;
use crate::numeric::runs::Runs;
use crate::numeric::sort::ascending;
use crate::runtime::parallel;

/// The points in one task, where there is a single axis.
const LINE_TASK_ROWS: usize = 1 << 10;

/// A graph with an edge from each point to its i-th nearest neighbor, for each i in `neighbors`.
#[derive(Clone, PartialEq)]
pub(crate) struct Graph {
    /// Ascending, and counted from 1.
    pub neighbors: Vec<usize>,
    /// The Rényi order, which is 1 for Shannon's measures.
    pub alpha: f64,
    pub width: usize,
}

/// For each packet of eight points, rank after rank, the squared distances to their neighbors.
struct NeighborSquares {
    /// In the sample.
    own: Runs,
    /// In the reference, if there is one.
    foreign: Option<Runs>,
}

impl Graph {
    pub fn farthest(&self) -> usize {
        self.neighbors[self.neighbors.len() - 1]
    }

    pub fn entropy(&self, columns: &[&[f64]]) -> f64 {
        self.value(&self.sum(columns, None), columns[0].len(), None)
    }

    pub fn divergence(&self, sample: &[&[f64]], reference: &[&[f64]], shares_rows: bool) -> f64 {
        let indexed = IndexedReference {
            points: Points::new(reference),
            shares_rows,
        };
        let sum = self.sum(sample, Some(&indexed));
        self.value(&sum, sample[0].len(), Some(reference[0].len()))
    }

    /// Each row's share of the Shannon [`Graph::value`], whose mean is that value.
    pub fn local(&self, columns: &[&[f64]], reference: Option<&IndexedReference>) -> Vec<f64> {
        let rows = columns[0].len();
        let reference_rows = reference.map(IndexedReference::rows);

        let record = |part: &mut Vec<_>, row: usize, own: &[f64], foreign: &[f64]| {
            let mut sum = LengthSum::default();
            self.add_edges(&mut sum, own, foreign, 1);
            let value = self.value_of_some(&sum, 1, rows, reference_rows);
            part.push((row as u32, value));
        };
        super::in_row_order(self.scan(columns, reference, record))
    }

    /// The sum over all the edges.
    pub fn sum(&self, columns: &[&[f64]], reference: Option<&IndexedReference>) -> LengthSum {
        let parts = match columns {
            [column] => self.sums_on_line(&ascending(column), reference),
            _ => self.search(columns, reference, |rows, squares| {
                self.sum_of(squares, rows.len())
            }),
        };
        parts
            .into_iter()
            .fold(LengthSum::default(), LengthSum::absorb)
    }

    /// Visits each point's row and its squared distances as [`Graph::add_edges`] takes them.
    /// Returns the state of each task.
    pub fn scan<T: Send + Default>(
        &self,
        columns: &[&[f64]],
        reference: Option<&IndexedReference>,
        visit: impl Fn(&mut T, usize, &[f64], &[f64]) + Sync,
    ) -> Vec<T> {
        let ranks = self.farthest();
        self.search(columns, reference, |rows, squares| {
            let mut state = T::default();
            let mut distances = Vec::new();
            for (point, &row) in rows.iter().enumerate() {
                distances.clear();
                distances.extend(of_point(&squares.own, point, ranks));
                if let Some(foreign) = &squares.foreign {
                    distances.extend(of_point(foreign, point, ranks));
                }

                let (own, foreign) = distances.split_at(ranks);
                visit(&mut state, row as usize, own, foreign);
            }
            state
        })
    }

    /// Finds every row's neighbors, and visits the rows one task at a time.
    fn search<T: Send>(
        &self,
        columns: &[&[f64]],
        reference: Option<&IndexedReference>,
        visit: impl Fn(&[u32], &NeighborSquares) -> T + Sync,
    ) -> Vec<T> {
        let tree = BoxTree::new(columns);
        let ranks = self.farthest();

        tree.map_leaves(|leaves| {
            let queries = tree.queries(leaves.clone());
            let own = Search::own(&queries, leaves.start).nearest::<SquaredEuclidean>(&tree, ranks);
            let foreign = reference.map(|reference| reference.nearest(&queries, ranks));
            visit(tree.rows(leaves), &NeighborSquares { own, foreign })
        })
    }

    /// Each task's sum, on a single axis. Sorted order takes the place of a tree.
    fn sums_on_line(
        &self,
        ascending: &[f64],
        reference: Option<&IndexedReference>,
    ) -> Vec<LengthSum> {
        let ranks = self.farthest();
        parallel::map_ranges(ascending.len(), LINE_TASK_ROWS, |places| {
            let count = places.len();
            let foreign = reference.map(|reference| {
                let mut queries = vec![[0.0; LANES]; count.div_ceil(LANES)];
                queries.as_flattened_mut()[..count].copy_from_slice(&ascending[places.clone()]);
                reference.nearest(&queries, ranks)
            });
            let own = line::nearest_others(ascending, places, ranks);
            self.sum_of(&NeighborSquares { own, foreign }, count)
        })
    }
}

/// One point's distances, from packets that each have so many `ranks`.
#[inline]
fn of_point(packets: &Runs, point: usize, ranks: usize) -> impl Iterator<Item = f64> {
    let packet = packets.iter().skip(point / LANES * ranks).take(ranks);
    packet.map(move |rank| rank[point % LANES])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::uniform_column;

    #[test]
    fn a_uniform_box_has_the_log_of_its_volume_at_every_order() {
        let x: Vec<f64> = uniform_column(5000, 1)
            .iter()
            .map(|value| 2.0 * value)
            .collect();
        let y = uniform_column(5000, 2);
        let columns: [&[f64]; 2] = [&x, &y];

        for width in [1, 2] {
            for alpha in [0.7, 1.0] {
                let graph = Graph {
                    neighbors: vec![1, 2, 3],
                    alpha,
                    width,
                };
                let entropy = graph.entropy(&columns[..width]);
                assert!((entropy - 2f64.ln()).abs() < 0.06, "{entropy}");
            }
        }
    }
}
