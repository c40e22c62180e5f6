//! Divergence by the corrected neighbor graph: each edge's length over the distance to the same
//! neighbor in the reference, less that formula's error on fitted normals.

use std::borrow::Cow;

use super::normals::Normals;
use super::{Computation, Fit, NeighborPlan, Pooled};
use crate::estimate::Method;
use crate::neighbors::euclidean::Points;
use crate::neighbors::graph::{Graph, IndexedReference};
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::prepare::Transform;
use crate::prepare::duplicates::{share_occurring, singleton_share};
use crate::runtime::parallel;
use crate::sample::Sample;
use crate::stats::levels::has_ties;
use crate::stats::{DistinctRows, Levels, Width};

pub(crate) struct GraphDivergence<'a> {
    graph: Graph,
    /// As given. One column is pooled in ascending order, which spares later steps a sort.
    sample: Sample<'a>,
    pooled: Pooled,
    untied: Sample<'static>,
    transform: Transform,
    random: Random,
}

impl<'a> GraphDivergence<'a> {
    pub fn new(graph: Graph, sample: Sample<'a>, reference: &Sample, random: Random) -> Self {
        let pooled = if sample.width() == 1 {
            let ascending = |rows: &Sample| Sample::numbered(vec![sorted(&rows.columns[0]).into()]);
            Pooled::new(&ascending(&sample), &ascending(reference))
        } else {
            Pooled::new(&sample, reference)
        };
        let untied = untied(&pooled, random);
        Self {
            // By the reference's spread, so that a shift does not stretch the distances.
            transform: pooled.transform(&untied, pooled.own..untied.len()),
            graph,
            sample,
            pooled,
            untied,
            random,
        }
    }
}

impl Computation for GraphDivergence<'_> {
    fn fit(&self) -> Fit {
        if self.pooled.is_copy() {
            return Fit::new(0.0, Method::NeighborGraph);
        }
        let graph = &self.graph;
        let transformed = self.transform.apply(&self.untied, self.random);
        let halves = self.pooled.halves(&transformed);
        let found = graph.divergence(&halves[0].views(), &halves[1].views(), true);

        let sizes = self.pooled.sizes();
        let mut fit =
            Fit::new(found, Method::NeighborGraph).limited_by(sizes[1], 2 * graph.farthest());
        if !fit.is_saturated() {
            let normals = Normals::new(&halves, sizes, graph.farthest());
            let estimate = |sample: &[&[f64]], reference: &[&[f64]]| {
                graph.divergence(sample, reference, false)
            };
            if let Some(trial) = normals.trial(graph.alpha, self.random, estimate) {
                fit.value -= trial.error * normals.agreement(&trial, found);
            }
        }
        fit
    }

    fn local(&self) -> Vec<f64> {
        let transform = self.pooled.followable(self.transform.clone(), self.random);
        let [_, reference] = self.pooled.halves(&self.pooled.sample);
        let reference = IndexedReference {
            points: Points::new(&transform.apply(&reference, self.random.branch(1)).views()),
            shares_rows: true,
        };
        let sample = transform.apply(&self.sample, self.random);
        self.graph.local(&sample.views(), Some(&reference))
    }

    fn tracking(&self) -> Option<NeighborPlan> {
        Some(NeighborPlan::new(
            self.pooled.followable(self.transform.clone(), self.random),
            false,
        ))
    }
}

/// The pooled rows with their ties broken. A row that is in both samples stays equal to itself.
fn untied(pooled: &Pooled, random: Random) -> Sample<'static> {
    let rows = &pooled.sample;
    let levels = parallel::map(0..rows.width(), |axis| {
        Levels::if_tied(&rows.ascending(axis))
    });
    let halves = pooled.halves(rows);
    let keys = if levels.iter().all(Option::is_some) && shares_rows(&halves[0], &halves[1]) {
        Cow::Owned(halves.each_ref().map(occurrence_keys).concat())
    } else {
        Cow::Borrowed(&*rows.numbers)
    };

    let untie = |((column, levels), axis): ((&Cow<[f64]>, &Option<Levels>), u64)| match levels {
        Some(levels) => levels
            .spread(column, Width::AllGaps, &keys, random.branch(axis))
            .into(),
        None => column.to_vec().into(),
    };
    Sample::numbered(
        rows.columns
            .iter()
            .zip(&levels)
            .zip(0..)
            .map(untie)
            .collect(),
    )
}

/// Equal rows are the same row, unless rounding makes chance matches common. Then the sample was
/// drawn from the reference if far fewer of its rows are new to it than its singletons predict.
fn shares_rows(sample: &Sample, reference: &Sample) -> bool {
    let mut columns = sample.columns.iter().chain(&reference.columns);
    if columns.any(|column| !has_ties(column)) {
        return true;
    }

    let expected = singleton_share(reference);
    let is_drawn = || {
        expected * sample.len() as f64 >= 6.0
            && share_occurring(sample, reference, 0) <= expected / 8.0
    };
    expected.min(singleton_share(sample)) > 0.99 || is_drawn()
}

/// A hash of each row and of how often it has occurred so far.
fn occurrence_keys(sample: &Sample) -> Vec<u64> {
    let keys = sample.keys();
    let occurrences = DistinctRows::new(&keys).occurrences();
    let pairs = keys.into_iter().zip(occurrences);
    pairs
        .map(|(key, earlier)| key.wrapping_add(earlier as u64))
        .collect()
}
