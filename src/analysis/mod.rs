//! Many estimates of one table, and the pieces that an estimate is made of.

mod inspect;
mod scans;

pub use inspect::{GraphSum, Partition, empirical_copula};
pub use scans::MAX_LAGS;
