//! Rényi mutual information as minus the entropy of the empirical copula (Pál, Póczos and
//! Szepesvári).

use super::fit::mean;
use super::{Fit, bias, counts};
use crate::estimate::Method;
use crate::neighbors::graph::Graph;
use crate::numeric::search::Sorted;
use crate::plan::Problem;
use crate::prepare::stride::subsamples;
use crate::prepare::ties::Levels;
use crate::prepare::{MarginalMap, Transform};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides, is_constant, views};

pub(crate) fn fit(problem: &Problem, graph: &Graph, sample: &Sample) -> Fit {
    let transform = transform(problem, sample);
    if problem.is_plain_graph() {
        return Fit::new(plain(graph, &sample.views()), Method::Named)
            .limited_by(sample.len(), graph.farthest())
            .followed_in(transform, false);
    }
    let varying: Vec<usize> = (0..sample.width())
        .filter(|&axis| !is_constant(&sample.columns[axis]))
        .collect();
    let (sample, sides) = (sample.project(&varying), Sides::scalars(varying.len()));
    let (graph, stride) = (
        Graph {
            width: varying.len(),
            ..graph.clone()
        },
        problem.stride(&sample, &sides),
    );
    if let Some(fit) = counts::fit(problem, &sample, &sides, stride) {
        return fit.followed_in(transform, false);
    }
    let untied = parallel::map(0..sample.width(), |axis| {
        match Levels::new(&sample.ascending(axis)) {
            Some(levels) => levels.untied_codes(
                &sample.columns[axis],
                &sample.numbers,
                problem.random().branch(axis as u64),
            ),
            None => sample.columns[axis].to_vec(),
        }
    });
    let untied = sample.with_columns(untied);
    let (values, bias) = parallel::join(
        true,
        || {
            parallel::map(subsamples(&untied, stride), |part| {
                plain(&graph, &part.views())
            })
        },
        || bias::of_copula(&graph, &untied, stride, problem.query.seed),
    );
    let saturated = Fit::new(mean(&values), Method::NeighborGraph)
        .limited_by(sample.len() / stride, graph.farthest());
    Fit {
        value: mean(&values) - bias,
        ..saturated
    }
    .at_stride(stride)
    .followed_in(transform, false)
}

/// Each value's rank over the number of values. Equal values share their highest rank.
pub(crate) fn ranks(column: &[f64]) -> Vec<f64> {
    let above = parallel::tabulate(column.len(), |row| column[row].next_up());
    Sorted::new(column).map_places(&above, |rank| rank as f64 / column.len() as f64)
}

pub(crate) fn plain(graph: &Graph, columns: &[&[f64]]) -> f64 {
    let copula = parallel::map(columns, |column| ranks(column));
    -graph.entropy(&views(&copula))
}

/// A map to the unit cube that a stream can freeze.
fn transform(problem: &Problem, sample: &Sample) -> Transform {
    let probes = sample.probes(1 << 12);
    let gap = |axis| Levels::new(&probes.ascending(axis)).map_or(0.0, |levels| levels.blur());
    let dither = Transform {
        dither: (0..sample.width()).map(gap).collect(),
        ..Transform::of(vec![MarginalMap::Identity; sample.width()])
    };
    let dithered = dither.apply(&probes, problem.random());
    Transform {
        marginals: (0..sample.width())
            .map(|axis| MarginalMap::uniform_scores(&dithered.ascending(axis)))
            .collect(),
        ..dither
    }
}
