//! What is fitted to the data before an estimator runs.

pub(crate) mod scale;
pub(crate) mod ties;
