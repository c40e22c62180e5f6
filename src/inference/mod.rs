//! How far to repeats an estimate, and what depends on what: intervals, each row's share, tests of
//! independence, networks of series, and the choice of features.

mod details;
mod interval;
mod local;

// Shared by all that follow.
mod discoveries;
mod tuning;

// Tests
mod conditions;
mod features;
mod prewhiten;
mod resampling;
mod residuals;
mod significance;

// Searches
mod history;
mod lagged;
mod network;
mod selection;
mod stepwise;

pub use details::Details;
pub use discoveries::adjust_pvalues;
pub use network::{Link, MAX_LAGGED_SERIES, network};
pub use selection::{Feature, MAX_FEATURES, select_features};
pub use significance::Significance;
