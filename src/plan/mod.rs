//! What to estimate, and the choice of how.
//!
//! A [`Problem`] says what is asked of which columns. Its [`Plan`] holds every decision: how the
//! rows are thinned, and which method runs on them. Nothing outside this folder asks which
//! estimator was named.

mod choose;
mod cost;
mod decision;
mod dependence;
mod divergence;
mod entropy;
mod job;
mod measure;
mod named;
mod problem;
mod query;
mod thin;
pub(crate) mod tuning;
mod wide;

#[cfg(test)]
mod tests;

pub(crate) use decision::Plan;
pub use measure::{MAX_COLUMNS, MAX_PAIRWISE_COLUMNS, Measure};
pub(crate) use problem::{Problem, Statistic};
pub use query::Query;
pub(crate) use query::{Prepared, ReferenceRows};
