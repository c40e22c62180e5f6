//! The ways to compute an estimate. Each sees only prepared rows, and never a query.

mod chain;
mod classifier;
mod constant;
pub(crate) mod copula;
mod copula_entropy;
mod counted_divergence;
mod counts;
mod extrapolated_ksg;
mod extrapolation;
mod fit;
mod frequencies;
mod graph_divergence;
mod graph_entropy;
mod greatest;
mod isotonic;
mod kernel;
mod ksg;
mod negentropy;
mod neighbor_ranks;
mod normals;
mod partition;
mod plain_graph;
mod pooled;
mod projected_divergence;
mod projection;
mod simulation;
mod student_copula;
mod tree;
mod unmixing;

pub(crate) use chain::Chain;
pub(crate) use constant::Constant;
pub(crate) use copula::CopulaGraph;
pub(crate) use copula_entropy::CopulaEntropy;
pub(crate) use counted_divergence::CountedDivergence;
pub(crate) use counts::Counts;
pub(crate) use extrapolated_ksg::ExtrapolatedKsg;
pub(crate) use fit::{Fit, NeighborPlan};
pub(crate) use graph_divergence::GraphDivergence;
pub(crate) use graph_entropy::{GraphEntropy, SimulationSize};
pub(crate) use greatest::Greatest;
pub(crate) use kernel::Kernel;
pub(crate) use ksg::NamedKsg;
pub(crate) use neighbor_ranks::NeighborRanks;
pub(crate) use partition::{PartitionDivergence, PartitionInformation};
pub(crate) use plain_graph::PlainGraph;
pub(crate) use pooled::{Pair, Pooled};
pub(crate) use projected_divergence::ProjectedDivergence;
pub(crate) use projection::Projection;
pub(crate) use student_copula::StudentCopula;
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
