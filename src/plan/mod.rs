//! What to estimate, and the choice of how.
//!
//! A [`Problem`] says what is asked of which columns. Its [`Plan`] holds every decision: how the
//! rows are split into folds, and which method stands. Nothing outside this folder asks which
//! estimator was named.

mod chain;
mod choose;
mod cost;
mod decision;
mod dependence;
mod divergence;
mod entropy;
mod folding;
mod job;
mod measure;
mod named;
mod neighbors;
mod problem;
mod projection;
mod query;
mod rivals;
pub(crate) mod tuning;
mod wide;

#[cfg(test)]
mod tests;

pub(crate) use decision::Plan;
pub use measure::{MAX_COLUMNS, MAX_PAIRWISE_COLUMNS, Measure};
pub(crate) use problem::{Problem, Statistic};
pub use query::Query;
pub(crate) use query::{Prepared, ReferenceRows};
pub(crate) use rivals::shifted;
