//! What is fitted to the data before an estimator runs: scales, whitening, the handling of ties,
//! and the stride.

pub(crate) mod basis;
pub(crate) mod copies;
pub(crate) mod gaussian;
mod marginal;
mod recurrence;
pub(crate) mod round;
pub(crate) mod scale;
mod scores;
pub(crate) mod stride;
pub(crate) mod ties;
mod transform;

pub(crate) use marginal::MarginalMap;
pub(crate) use scores::Scores;
pub(crate) use transform::Transform;
