//! Upper estimates of the memory that a call works in, for [`ensure_memory`](crate::ensure_memory).
//!
//! The constants are measured peaks with a margin, and `tests/test_memory.py` holds them to it.

use crate::monitor::Monitor;
use crate::plan::{MAX_COLUMNS, Measure, Query};
use crate::runtime::threads;
use crate::sample::Batch;
use crate::stream::{Accumulator, Stream, Window};

/// For each value of a table: a sorted or a retained copy, with room to grow.
const TABLE_BYTES: usize = 24;
/// For each estimate of a function: its options and its result.
const ESTIMATE_BYTES: usize = 1 << 10;
/// For each estimate of a stream, which has cells too.
const TRACK_BYTES: usize = 8 << 10;
/// For each value that a trace returns, with room to grow.
const TRACE_BYTES: usize = 24;
/// For each value of a monitor's reference, and for each pair of its channels.
const REFERENCE_BYTES: usize = 160;
const COVARIANCE_BYTES: usize = 256;

/// For each value in one estimate of so many columns. Each column adds margins to index.
fn fit_bytes(width: usize) -> usize {
    (64 + 16 * width).min(224)
}

impl Query {
    /// The most memory for answering once for a batch, besides the batch itself. `repeats` counts
    /// the lags or resamples, and is otherwise 1.
    #[doc(hidden)]
    pub fn working_bytes(&self, batch: &Batch, repeats: usize) -> usize {
        let estimates = self.estimates(batch.width());
        self.bytes_for(batch.rows(), batch.width(), repeats) + estimates * ESTIMATE_BYTES
    }

    fn estimates(&self, width: usize) -> usize {
        match self.measure {
            Measure::Pairwise {} => width * width.saturating_sub(1) / 2,
            Measure::MutualInformation { .. }
            | Measure::TotalCorrelation { .. }
            | Measure::Entropy { .. }
            | Measure::Divergence { .. }
            | Measure::TransferEntropy { .. } => 1,
        }
    }

    /// The most columns in one estimate.
    fn fit_width(&self, width: usize) -> usize {
        match self.measure {
            Measure::Pairwise {} => 2,
            Measure::TransferEntropy {
                history,
                source_history,
                ..
            } => {
                let lags = history.max(source_history).min(MAX_COLUMNS);
                (width * (lags + 1)).min(MAX_COLUMNS)
            }
            Measure::MutualInformation { .. }
            | Measure::TotalCorrelation { .. }
            | Measure::Entropy { .. }
            | Measure::Divergence { .. } => width.min(MAX_COLUMNS),
        }
    }

    /// A copy of the table, and one fit on each thread that has one to make.
    fn bytes_for(&self, rows: usize, width: usize, repeats: usize) -> usize {
        let rows = rows
            + self
                .reference
                .as_ref()
                .map_or(0, |reference| reference.table.len());
        let fits = self.estimates(width).saturating_mul(repeats);
        let at_once = if fits > 1 { fits.min(threads()) } else { 1 };
        let fit_width = self.fit_width(width);
        rows * (width * TABLE_BYTES + at_once * fit_width * fit_bytes(fit_width))
    }
}

impl Stream {
    /// The most memory for taking any batch, refreshing, and returning so many `reads`.
    #[doc(hidden)]
    pub fn working_bytes(&self, batch: Option<&Batch>, reads: usize) -> usize {
        let query = self.query();
        let retention = self.retention();
        let arriving = batch.map_or(0, Batch::rows);
        let width = batch.map_or(self.width(), Batch::width).max(1);

        let row_bytes = (width + 1) * size_of::<f64>();
        let most_rows = match (retention.window, retention.max_bytes) {
            (Some(Window::Rows(rows)), _) => rows,
            (Some(Window::Nanos(_)) | None, Some(bytes)) => bytes / row_bytes as u64,
            (Some(Window::Nanos(_)) | None, None) => u64::MAX,
        };
        let held = self.seen().min((self.nbytes() / row_bytes) as u64);
        let rows = (held + arriving as u64).min(most_rows) as usize;

        // Arriving rows are numbered, timed and embedded before any is let go.
        let arrivals = arriving * width.max(query.fit_width(width)) * TABLE_BYTES;
        let tracks = query.estimates(width) * (TRACK_BYTES + reads * TRACE_BYTES);
        arrivals + tracks + query.bytes_for(rows, width, 1)
    }
}

impl Monitor {
    /// The most memory for a fit to these rows, besides the rows themselves.
    #[doc(hidden)]
    pub fn fit_bytes(healthy: &Batch) -> usize {
        let width = healthy.width();
        width * (healthy.rows() * REFERENCE_BYTES + width * COVARIANCE_BYTES)
    }
}
