//! A neighbor graph's sum, kept up to date.
//!
//! Each row keeps the lengths of its edges, so that a repair can take them out of the sum before it
//! puts the new ones in. The reference never changes, so it is searched only once for each row.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Live;
use super::joint::JointSpace;
use crate::neighbors::graph::{Graph, IndexedReference, LengthSum};
use crate::neighbors::metric::SquaredEuclidean;
use crate::sample::Sample;

#[derive(Clone)]
pub(crate) struct LiveGraph {
    graph: Graph,
    reference: Option<Arc<IndexedReference>>,
    joint: JointSpace<SquaredEuclidean>,
    /// Row after row, its squared distances to its own neighbors and then to any in the reference.
    edges: VecDeque<f64>,
    sum: LengthSum,
}

/// What one task of the first search finds.
#[derive(Default)]
struct Searched {
    sum: LengthSum,
    /// Row after row, its place in the sample and then its edges.
    packed: Vec<f64>,
}

impl LiveGraph {
    pub fn new(graph: &Graph, sample: &Sample, reference: Option<Arc<IndexedReference>>) -> Self {
        let columns = sample.views();
        let farthest = graph.farthest();
        let stride = edges_per_row(graph, reference.is_some());

        let record = |part: &mut Searched, row: usize, own: &[f64], foreign: &[f64]| {
            graph.add_edges(&mut part.sum, own, foreign, 1);
            part.packed.push(row as f64);
            part.packed.extend(own);
            part.packed.extend(foreign.iter().take(farthest));
        };
        let parts = graph.scan(&columns, reference.as_deref(), record);

        let mut edges = vec![0.0; sample.len() * stride];
        let mut sum = LengthSum::default();
        for part in parts {
            for fields in part.packed.chunks(1 + stride) {
                let row = fields[0] as usize;
                edges[row * stride..][..stride].copy_from_slice(&fields[1..]);
            }
            sum = sum.absorb(part.sum);
        }

        let radii: Vec<f64> = edges.chunks(stride).map(|row| row[farthest - 1]).collect();
        Self {
            graph: graph.clone(),
            reference,
            joint: JointSpace::new(&columns, &sample.numbers, &radii, 0),
            edges: edges.into(),
            sum,
        }
    }

    fn stride(&self) -> usize {
        edges_per_row(&self.graph, self.reference.is_some())
    }

    /// Adds `sign` times one row's edges to the sum.
    fn add_edges(&mut self, edges: &[f64], sign: i64) {
        let (own, foreign) = edges.split_at(self.graph.farthest());
        self.graph.add_edges(&mut self.sum, own, foreign, sign);
    }
}

impl Live for LiveGraph {
    fn insert(&mut self, point: &[f64], number: u64) {
        let farthest = self.graph.farthest();
        self.joint.insert(point, number);

        // Any lengths will do for its own edges until the row is repaired.
        let mut edges = vec![1.0; farthest];
        if let Some(reference) = &self.reference {
            let nearest = reference.points.nearest(point, farthest + 1);
            edges.extend(&reference.without_twin(&nearest)[..farthest]);
        }

        self.add_edges(&edges, 1);
        self.edges.extend(edges);
    }

    fn remove_oldest(&mut self) {
        let edges: Vec<f64> = self.edges.drain(..self.stride()).collect();
        self.add_edges(&edges, -1);

        let point: Vec<f64> = self.joint.buckets.point(self.joint.oldest()).collect();
        self.joint.remove_oldest(&point);
    }

    fn numbers(&self) -> &VecDeque<u64> {
        &self.joint.numbers
    }

    fn value(&mut self) -> Option<f64> {
        let stride = self.stride();
        let farthest = self.graph.farthest();
        let oldest = self.joint.oldest();

        let mut point = Vec::new();
        let mut edges = Vec::new();
        for id in self.joint.take_touched()? {
            let start = (id - oldest) * stride;
            point.clear();
            point.extend(self.joint.buckets.point(id));
            edges.clear();
            edges.extend(self.edges.range(start..start + stride));

            self.add_edges(&edges, -1);
            self.joint.search(id, &point, &mut edges[..farthest]);
            self.add_edges(&edges, 1);

            for (stored, &edge) in self.edges.range_mut(start..start + stride).zip(&edges) {
                *stored = edge;
            }
        }

        let rows = self.joint.numbers.len();
        let reference_rows = self.reference.as_deref().map(IndexedReference::rows);
        Some(self.graph.value(&self.sum, rows, reference_rows))
    }

    fn nbytes(&self) -> usize {
        self.joint.nbytes() + self.edges.capacity() * size_of::<f64>()
    }

    fn duplicate(&self) -> Box<dyn Live> {
        Box::new(self.clone())
    }
}

/// A row keeps a distance for every rank up to the farthest, and as many again to a reference.
fn edges_per_row(graph: &Graph, has_reference: bool) -> usize {
    graph.farthest() * (1 + usize::from(has_reference))
}
