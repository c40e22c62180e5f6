//! What is fitted to the data before an estimator runs: scales, whitening, the handling of ties,
//! and the stride.

pub(crate) mod basis;
mod chart;
pub(crate) mod copies;
pub(crate) mod gaussian;
mod recurrence;
pub(crate) mod round;
pub(crate) mod scale;
mod scores;
pub(crate) mod stride;
pub(crate) mod ties;
mod warp;

pub(crate) use chart::Chart;
pub(crate) use scores::Scores;
pub(crate) use warp::Warp;
