//! The native module: it converts, locks and maps errors, and the core crate does the rest.

#[cfg(target_os = "linux")]
mod allocator;
mod calls;
mod convert;
mod errors;
mod estimate;
mod functions;
mod monitor;
mod stream;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::errors::{InputError, SnapshotError};
    #[pymodule_export]
    use crate::estimate::Estimate;
    #[pymodule_export]
    use crate::functions::{
        check_estimator, empirical_copula, estimate, from_bytes, graph_sum, lag_scan, load, merge,
        pairwise, partition, set_threads, test, test_pairs,
    };
    #[pymodule_export]
    use crate::monitor::Monitor;
    #[pymodule_export]
    use crate::stream::Stream;
    #[pymodule_export]
    const MAX_COLUMNS: usize = infostream::MAX_COLUMNS;
    #[pymodule_export]
    const MAX_LAGS: usize = infostream::MAX_LAGS;
    #[pymodule_export]
    const MAX_PAIRWISE_COLUMNS: usize = infostream::MAX_PAIRWISE_COLUMNS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
