//! Entropy and divergence by the neighbor graph as Pál, Póczos and Szepesvári state it.

use super::{Computation, Fit, NeighborPlan};
use crate::estimate::Method;
use crate::neighbors::euclidean::Points;
use crate::neighbors::graph::{Graph, IndexedReference};
use crate::numeric::random::Random;
use crate::prepare::Transform;
use crate::prepare::isotropy::unit_transform;
use crate::sample::Sample;

pub(crate) struct PlainGraph<'a> {
    graph: Graph,
    sample: Sample<'a>,
    reference: Option<Sample<'a>>,
    transform: Transform,
    /// What the transform takes from the value.
    log_volume: f64,
    random: Random,
}

impl<'a> PlainGraph<'a> {
    /// The values are spread over any `resolution` first.
    pub fn entropy(
        graph: Graph,
        sample: Sample<'a>,
        resolution: Option<f64>,
        random: Random,
    ) -> Self {
        let (mut transform, log_volume) = unit_transform(&sample.views());
        transform.jitter = resolution.map_or(Vec::new(), |step| vec![step; sample.width()]);
        Self {
            graph,
            sample,
            reference: None,
            transform,
            log_volume,
            random,
        }
    }

    pub fn divergence(
        graph: Graph,
        sample: Sample<'a>,
        reference: Sample<'a>,
        random: Random,
    ) -> Self {
        Self {
            transform: unit_transform(&reference.views()).0,
            graph,
            sample,
            reference: Some(reference),
            log_volume: 0.0,
            random,
        }
    }

    fn indexed_reference(&self) -> Option<IndexedReference> {
        let reference = self.transform.apply(self.reference.as_ref()?, self.random);
        Some(IndexedReference {
            points: Points::new(&reference.views()),
            shares_rows: false,
        })
    }
}

impl Computation for PlainGraph<'_> {
    fn fit(&self) -> Fit {
        let sample = self.transform.apply(&self.sample, self.random);
        let sum = self
            .graph
            .sum(&sample.views(), self.indexed_reference().as_ref());
        let value = self
            .graph
            .value(&sum, sample.len(), self.reference.as_ref().map(Sample::len));
        Fit::new(value + self.log_volume, Method::NeighborGraph)
    }

    fn local(&self) -> Vec<f64> {
        let sample = self.transform.apply(&self.sample, self.random);
        self.graph
            .local(&sample.views(), self.indexed_reference().as_ref())
    }

    fn tracking(&self) -> Option<NeighborPlan> {
        Some(NeighborPlan::new(
            self.transform.clone(),
            self.log_volume == 0.0,
        ))
    }
}
