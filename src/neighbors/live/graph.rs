//! A neighbor graph's sum, kept up to date.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Joint, Live};
use crate::neighbors::graph::{Graph, LengthSum, Reference};
use crate::neighbors::metric::SquaredEuclidean;
use crate::sample::Sample;

#[derive(Clone)]
pub(crate) struct LiveGraph {
    graph: Graph,
    reference: Option<Arc<Reference>>,
    joint: Joint<SquaredEuclidean>,
    /// Row after row, its squared distances to its own neighbors and then to any in the reference.
    edges: VecDeque<f64>,
    sum: LengthSum,
}

impl LiveGraph {
    pub fn new(graph: &Graph, sample: &Sample, reference: Option<Arc<Reference>>) -> Self {
        let (columns, farthest) = (sample.views(), graph.farthest());
        let kept = farthest * (1 + usize::from(reference.is_some()));
        let parts = graph.scan(
            &columns,
            reference.as_deref(),
            |(sum, found): &mut (LengthSum, Vec<f64>), row, own, foreign| {
                graph.add_edges(sum, own, foreign, 1);
                found.extend(
                    [row as f64]
                        .iter()
                        .chain(own)
                        .chain(foreign.iter().take(farthest)),
                );
            },
        );
        let (mut edges, mut sum) = (vec![0.0; sample.len() * kept], LengthSum::default());
        for (part, found) in parts {
            found.chunks(1 + kept).for_each(|record| {
                edges[record[0] as usize * kept..][..kept].copy_from_slice(&record[1..])
            });
            sum = sum.absorb(part);
        }
        let radii: Vec<f64> = edges
            .chunks(kept)
            .map(|edges| edges[farthest - 1])
            .collect();
        Self {
            graph: graph.clone(),
            reference,
            joint: Joint::new(&columns, &sample.numbers, &radii, 0),
            edges: edges.into(),
            sum,
        }
    }

    fn kept(&self) -> usize {
        self.graph.farthest() * (1 + usize::from(self.reference.is_some()))
    }

    fn add_edges(&mut self, edges: &[f64], sign: i64) {
        let (own, foreign) = edges.split_at(self.graph.farthest());
        self.graph.add_edges(&mut self.sum, own, foreign, sign);
    }
}

impl Live for LiveGraph {
    fn insert(&mut self, point: &[f64], number: u64) {
        let farthest = self.graph.farthest();
        self.joint.insert(point, number);
        // Any lengths will do until the row is repaired.
        let mut edges = vec![1.0; farthest];
        if let Some(reference) = &self.reference {
            edges.extend(
                &reference.without_twin(&reference.points.nearest(point, farthest + 1))[..farthest],
            );
        }
        self.add_edges(&edges, 1);
        self.edges.extend(edges);
    }

    fn remove_oldest(&mut self) {
        let edges: Vec<f64> = self.edges.drain(..self.kept()).collect();
        self.add_edges(&edges, -1);
        self.joint.remove_oldest(
            &self
                .joint
                .buckets
                .point(self.joint.buckets.ids().start)
                .collect::<Vec<_>>(),
        );
    }

    fn numbers(&self) -> &VecDeque<u64> {
        &self.joint.numbers
    }

    fn value(&mut self) -> Option<f64> {
        let (kept, first, mut point, mut edges) = (
            self.kept(),
            self.joint.buckets.ids().start,
            Vec::new(),
            Vec::new(),
        );
        for id in self.joint.take_touched()? {
            let stored = (id - first) * kept..(id - first + 1) * kept;
            point.splice(.., self.joint.buckets.point(id));
            edges.splice(.., self.edges.range(stored.clone()).copied());
            self.add_edges(&edges, -1);
            self.joint
                .search(id, &point, &mut edges[..self.graph.farthest()]);
            self.add_edges(&edges, 1);
            self.edges
                .range_mut(stored)
                .zip(&edges)
                .for_each(|(stored, &edge)| *stored = edge);
        }
        Some(
            self.graph.value(
                &self.sum,
                self.joint.numbers.len(),
                self.reference
                    .as_ref()
                    .map(|reference| reference.points.len()),
            ),
        )
    }

    fn nbytes(&self) -> usize {
        self.joint.nbytes() + self.edges.capacity() * size_of::<f64>()
    }

    fn duplicate(&self) -> Box<dyn Live> {
        Box::new(self.clone())
    }
}
