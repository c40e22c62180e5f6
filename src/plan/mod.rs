//! What to estimate, and the choice of how.

mod measure;
mod problem;
mod query;

pub use measure::{MAX_COLUMNS, MAX_PAIRWISE_COLUMNS, Measure};
pub(crate) use problem::{Problem, Statistic};
pub use query::Query;
pub(crate) use query::{Prepared, ReferenceRows};
