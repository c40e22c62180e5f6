//! Rényi mutual information as minus the entropy of the empirical copula (Pál, Póczos and
//! Szepesvári).

use super::fit::mean;
use super::{Fit, Task, bias, counts};
use crate::estimate::Method;
use crate::neighbors::graph::Graph;
use crate::numeric::search::Sorted;
use crate::plan::stride::subsamples;
use crate::plan::ties::Levels;
use crate::plan::{Chart, Warp};
use crate::runtime::parallel;
use crate::sample::{Groups, Sample, is_constant, views};

pub(super) fn fit(task: &Task, graph: &Graph, sample: &Sample) -> Fit {
    let chart = chart(task, sample);
    if task.is_plain_graph() {
        return Fit::new(plain(graph, &sample.views()), Method::Named)
            .limited_by(sample.len(), graph.farthest())
            .followed_in(chart, false);
    }
    let varying: Vec<usize> = (0..sample.width())
        .filter(|&axis| !is_constant(&sample.columns[axis]))
        .collect();
    let (sample, groups) = (sample.project(&varying), Groups::scalars(varying.len()));
    let (graph, stride) = (
        Graph {
            width: varying.len(),
            ..graph.clone()
        },
        task.stride(&sample, &groups),
    );
    if let Some(fit) = counts::fit(task, &sample, &groups, stride) {
        return fit.followed_in(chart, false);
    }
    let untied = parallel::map(0..sample.width(), |axis| {
        match Levels::new(&sample.ascending(axis)) {
            Some(levels) => levels.untied_codes(
                &sample.columns[axis],
                &sample.numbers,
                task.random().branch(axis as u64),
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
        || bias::of_copula(&graph, &untied, stride, task.query.seed),
    );
    let saturated = Fit::new(mean(&values), Method::NeighborGraph)
        .limited_by(sample.len() / stride, graph.farthest());
    Fit {
        value: mean(&values) - bias,
        ..saturated
    }
    .at_stride(stride)
    .followed_in(chart, false)
}

/// Each value's rank over the number of values. Equal values share their highest rank.
pub(crate) fn ranks(column: &[f64]) -> Vec<f64> {
    let above = parallel::tabulate(column.len(), |row| column[row].next_up());
    Sorted::new(column).map_places(&above, |rank| rank as f64 / column.len() as f64)
}

pub(super) fn plain(graph: &Graph, columns: &[&[f64]]) -> f64 {
    let copula = parallel::map(columns, |column| ranks(column));
    -graph.entropy(&views(&copula))
}

/// A map to the unit cube that a stream can freeze.
fn chart(task: &Task, sample: &Sample) -> Chart {
    let probes = sample.probes(1 << 12);
    let gap = |axis| Levels::new(&probes.ascending(axis)).map_or(0.0, |levels| levels.blur());
    let dither = Chart {
        dither: (0..sample.width()).map(gap).collect(),
        ..Chart::of(vec![Warp::Identity; sample.width()])
    };
    let dithered = dither.apply(&probes, task.random());
    Chart {
        warps: (0..sample.width())
            .map(|axis| Warp::uniform_scores(&dithered.ascending(axis)))
            .collect(),
        ..dither
    }
}
