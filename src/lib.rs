//! Mutual information, entropy, divergence and transfer entropy from samples or streams.
//!
//! A [`Query`] says what to estimate and how. It answers once for a [`Batch`] of rows, or becomes a
//! [`Stream`] that keeps the answer up to date in bounded memory. All values are in nats.
//!
//! ```
//! use infostream::{Accumulator, Batch, Measure, Query, Retention, Stream};
//!
//! let x: Vec<f64> = (0..4000).map(|i| (f64::from(i) * 0.618_033_988_749).fract()).collect();
//! let y: Vec<f64> = x.iter().map(|x| (4.0 * x).floor()).collect();
//! let query = Query::new(Measure::MutualInformation { alpha: 1.0 });
//!
//! let once = query.estimate(Batch::scalars(&[&x, &y]))?;
//! assert!((once.value - 4f64.ln()).abs() < 0.05);
//!
//! let mut stream = Stream::new(query, Retention::default())?;
//! for (x, y) in x.chunks(100).zip(y.chunks(100)) {
//!     stream.update(Batch::scalars(&[x, y]))?;
//! }
//! assert!((stream.estimates()[0].value - once.value).abs() < 0.05);
//! # Ok::<(), infostream::Error>(())
//! ```

// Each module uses only those in the paragraphs above it.
mod error;

mod numeric;
mod runtime;

mod linalg;

mod stats;

mod sample;

mod neighbors;

mod partition;

mod regression;

mod estimate;
mod estimator;
mod prepare;

mod methods;

mod plan;

mod analysis;
mod inference;

mod stream;

pub mod monitor;

mod footprint;
mod snapshot;

pub use analysis::{GraphSum, MAX_LAGS, Partition, empirical_copula};
pub use error::{Error, Result};
pub use estimate::{Estimate, Flag, Flags, Method};
pub use estimator::{CellSize, Estimator, Ksg, NeighborGraph, Scale};
pub use inference::{
    Details, Feature, Link, MAX_FEATURES, MAX_LAGGED_SERIES, Significance, adjust_pvalues, network,
    select_features,
};
pub use plan::{MAX_COLUMNS, MAX_PAIRWISE_COLUMNS, Measure, Query};
pub use runtime::set_threads;
pub use sample::{Argument, Batch, Column, Missing, RowOrder};
pub use snapshot::Snapshot;
pub use stream::{Accumulator, Retention, Stream, Window};

/// What only the Python binding needs. It is no part of the API, and may change in any release.
#[doc(hidden)]
pub mod binding {
    pub use crate::runtime::{Progress, ensure_memory, interruptible};
    pub use crate::snapshot::read_snapshot;
    pub use crate::stream::{Clock, Reach, Tick, Workload};
}
