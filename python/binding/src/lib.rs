//! The native module: it converts, locks and maps errors, and the core crate does the rest.

#[cfg(target_os = "linux")]
mod allocator;
mod analysis;
mod calls;
mod clock;
mod convert;
mod errors;
mod estimate;
mod functions;
mod monitor;
mod stream;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::analysis::{
        Feature, Link, Test, choose_history, lag_scan, network, pairwise, select_features, test,
        test_pairs,
    };
    #[pymodule_export]
    use crate::clock::Clock;
    #[pymodule_export]
    use crate::errors::{InputError, SnapshotError};
    #[pymodule_export]
    use crate::estimate::Estimate;
    #[pymodule_export]
    use crate::functions::{
        check_estimator, empirical_copula, estimate, from_bytes, graph_sum, load, merge, partition,
        set_threads,
    };
    #[pymodule_export]
    use crate::monitor::Monitor;
    #[pymodule_export]
    use crate::stream::Stream;
    #[pymodule_export]
    const MAX_COLUMNS: usize = infostream::MAX_COLUMNS;
    #[pymodule_export]
    const MAX_FEATURES: usize = infostream::MAX_FEATURES;
    #[pymodule_export]
    const MAX_LAGGED_SERIES: usize = infostream::MAX_LAGGED_SERIES;
    #[pymodule_export]
    const MAX_LAGS: usize = infostream::MAX_LAGS;
    #[pymodule_export]
    const MAX_PAIRWISE_COLUMNS: usize = infostream::MAX_PAIRWISE_COLUMNS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
