//! Each measure once, for functions and streams alike.

mod dependence;
mod fit;
mod inspect;
mod query;
mod task;

pub(crate) use fit::Fit;
pub use inspect::Partition;
pub use query::{Measure, Query};
pub(crate) use task::Task;
