//! How far to trust an estimate: intervals, each row's share, and tests of independence.

mod details;
mod interval;
mod local;
mod prewhiten;
mod significance;

pub use details::Details;
pub use significance::{Significance, adjust_pvalues};
