//! Each measure once, for functions and streams alike.

mod automatic;
mod bias;
pub(crate) mod copula;
pub(crate) mod counts;
pub(crate) mod dependence;
mod divergence;
mod entropy;
mod fit;
mod inspect;
mod kind;
mod ladder;
mod query;
mod rungs;
mod scans;
mod task;

pub(crate) use fit::{Fit, NeighborPlan, Tracking};
pub use inspect::{GraphSum, Partition, empirical_copula};
pub use kind::{MAX_COLUMNS, MAX_PAIRWISE_COLUMNS, Measure};
pub use query::Query;
pub(crate) use query::{Prepared, ReferenceRows};
pub use scans::MAX_LAGS;
pub(crate) use task::{Statistic, Task};
