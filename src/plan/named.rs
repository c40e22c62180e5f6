//! The plans of the named estimators, which take the rows as independent.

use super::{Measure, Plan, Problem, entropy};
use crate::estimate::Method;
use crate::estimator::{Estimator, NeighborGraph};
use crate::methods::{
    Computation, CopulaGraph, GraphDivergence, Kernel, NamedKsg, PartitionDivergence,
    PartitionInformation, PlainGraph,
};
use crate::prepare::Folds;
use crate::sample::Sample;

pub(super) fn plan<'a>(
    problem: &'a Problem,
    estimator: &Estimator,
    sample: Sample<'a>,
) -> Plan<'a> {
    let sides = problem.sides.clone();
    match *estimator {
        Estimator::Tree(_) | Estimator::Gessaman(_) | Estimator::Grid { .. } => {
            by_partition(problem, estimator, sample)
        }
        Estimator::NeighborGraph(ref options) => by_graph(problem, options, sample),
        Estimator::Ksg(options) => named(NamedKsg::new(
            options,
            sample,
            &sides,
            &problem.series_scales,
        )),
        Estimator::Kernel { bandwidth } => named(Kernel {
            sample,
            sides,
            bandwidth,
        }),
    }
}

fn named<'a>(computation: impl Computation + 'a) -> Plan<'a> {
    Plan::new(Method::Named, computation)
}

fn by_partition<'a>(problem: &'a Problem, estimator: &Estimator, sample: Sample<'a>) -> Plan<'a> {
    let reference = problem.reference();
    let partitioned = reference.as_ref().unwrap_or(&sample);
    let scheme = estimator.scheme(partitioned.len(), partitioned.width());
    let scheme = scheme.expect("these estimators make partitions");

    match reference {
        Some(reference) => named(PartitionDivergence {
            scheme,
            sample,
            reference,
        }),
        None => named(PartitionInformation {
            scheme,
            sample,
            sides: problem.sides.clone(),
        }),
    }
}

fn by_graph<'a>(problem: &'a Problem, options: &NeighborGraph, sample: Sample<'a>) -> Plan<'a> {
    let graph = problem.graph();
    let random = problem.random();

    if let Some(reference) = problem.reference() {
        return match options.corrected {
            true => named(GraphDivergence::new(graph, sample, &reference, random)),
            false => named(PlainGraph::divergence(graph, sample, reference, random)),
        };
    }
    if let Measure::Entropy { resolution, .. } = problem.query.measure {
        return match options.corrected {
            true => entropy::by_corrected_graph(problem, sample, resolution),
            false => named(PlainGraph::entropy(graph, sample, resolution, random)),
        };
    }
    named(CopulaGraph {
        folds: Folds::none(sample.len()),
        is_corrected: options.corrected,
        graph,
        sample,
        random,
    })
}
