//! The ways to compute an estimate. Each sees only prepared rows, and never a query.

mod classifier;
pub(crate) mod copula;
mod counted_divergence;
mod counts;
mod curvature;
mod extrapolated_ksg;
mod extrapolation;
mod fit;
mod frequencies;
mod graph_divergence;
mod graph_entropy;
mod kernel;
mod known;
mod ksg;
mod link;
mod neighbor_ranks;
mod normals;
mod partition;
mod plain_graph;
mod pooled;
mod score_divergence;
mod shared_scale;
mod simulation;
mod sum;
mod tree;
pub(crate) mod tuning;
mod unmixing;

pub(crate) use classifier::classify;
pub(crate) use copula::CopulaGraph;
pub(crate) use counted_divergence::CountedDivergence;
pub(crate) use counts::Counts;
pub(crate) use extrapolated_ksg::{ExtrapolatedKsg, KsgView};
pub(crate) use fit::{Fit, NeighborPlan};
pub(crate) use graph_divergence::GraphDivergence;
pub(crate) use graph_entropy::{GraphEntropy, SimulationSize};
pub(crate) use kernel::Kernel;
pub(crate) use known::Known;
pub(crate) use ksg::NamedKsg;
pub(crate) use link::Link;
pub(crate) use neighbor_ranks::NeighborRanks;
pub(crate) use partition::{PartitionDivergence, PartitionInformation};
pub(crate) use plain_graph::PlainGraph;
pub(crate) use pooled::{Pair, Pooled};
pub(crate) use score_divergence::ScoreDivergence;
pub(crate) use shared_scale::shared_scale;
pub(crate) use sum::Sum;
pub(crate) use tree::DefaultTree;
pub(crate) use unmixing::Unmixing;

/// A method, bound to its rows.
pub(crate) trait Computation: Send + Sync {
    fn fit(&self) -> Fit;

    /// Each row's own term in a Shannon estimate, up to one constant for all. A row that has no
    /// term gets NaN.
    fn local(&self) -> Vec<f64>;

    /// For a named estimator that is a sum over neighbors, the coordinates for a stream to freeze.
    fn tracking(&self) -> Option<NeighborPlan> {
        None
    }
}
