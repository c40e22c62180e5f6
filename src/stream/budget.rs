//! How a stream shares out its memory.

use super::intake::DOUBTED_ROWS;
use super::problems::Problems;
use super::retention::Retention;
use super::tracker::{COLUMN_BYTES, TRACKER_BYTES, Tracker};
use super::window::Window;
use crate::error::{Result, ensure};
use crate::prepare::Transform;

/// What these hold besides rows and cells, generously.
pub(super) const STREAM_BYTES: usize = 1 << 10;
pub(super) const ESTIMATE_BYTES: usize = 224;
/// The most that rows given one at a time may take while they wait to be counted together.
pub(super) const WAITING_BYTES: usize = 1 << 12;

/// More cells would slow every read and add little: they follow only the change since a refresh.
pub(super) const MAX_CELLS: usize = 1 << 12;
const MIN_CELLS: usize = 4;
/// What all the pairs of a row window may hold for repairs. Beyond it, a read starts again.
const PAIRWISE_REPAIR_BYTES: usize = 1 << 28;
/// The engine may always take this many rows in one step.
pub(super) const STEP_ROWS: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// The most rows to retain.
    pub rows: usize,
    /// The most rows to make room for. A window needs some slack, or it would move all its rows for
    /// each new one.
    pub room: usize,
    /// The most cells for each tracker. `None` if the estimates are too many to have trackers.
    pub cells: Option<usize>,
    /// The memory that each estimate may hold for repairing a neighbor sum.
    pub repairs: usize,
}

impl Budget {
    pub fn new(retention: Retention, problems: &Problems) -> Result<Self> {
        match retention.window {
            Some(Window::Rows(window)) => Self::of_row_window(window as usize, problems),
            Some(Window::Nanos(_)) | None => Self::within_bytes(retention, problems),
        }
    }

    fn of_row_window(window: usize, problems: &Problems) -> Result<Self> {
        let (least, most) = problems.typical.row_limits();
        let rows = window.saturating_sub(problems.span);
        ensure!(
            (least..=most).contains(&rows),
            "window is {window}; this estimate needs from {} to {most} rows",
            least + problems.span
        );

        Ok(Self {
            rows,
            room: rows + STEP_ROWS.max(rows / 4),
            cells: Some(MAX_CELLS),
            repairs: match problems.len() {
                1 => usize::MAX,
                pairs => PAIRWISE_REPAIR_BYTES / pairs,
            },
        })
    }

    fn within_bytes(retention: Retention, problems: &Problems) -> Result<Self> {
        let problem = &problems.typical;
        let count = problems.len();
        let bytes = retention
            .max_bytes
            .and_then(|bytes| usize::try_from(bytes).ok());
        let bytes = bytes.unwrap_or(usize::MAX);

        // Cells take a quarter, and the trackers of many pairs at most half.
        let statistic = problem.tracked_statistic();
        let cell_bytes = Tracker::bytes_per_cell(problem);
        let cells = (bytes / 4 / count / cell_bytes).clamp(MIN_CELLS, MAX_CELLS);
        let fitted_bytes = match statistic {
            Some(_) => Transform::most_bytes(problem.width()),
            None => cells * cell_bytes,
        };
        let tracker_bytes = TRACKER_BYTES + problem.width() * COLUMN_BYTES + fitted_bytes;
        let has_trackers = count == 1 || statistic.is_some() || count * tracker_bytes <= bytes / 2;

        // A float and an integer's residue for each column, a row number, and perhaps a time.
        let is_timed = retention.is_timed();
        let row_bytes = 10 * problems.width + if is_timed { 16 } else { 8 };
        let intake_rows = 3 * problems.span + if is_timed { DOUBTED_ROWS } else { 0 };
        let fixed = STREAM_BYTES
            + WAITING_BYTES
            + problems.width * COLUMN_BYTES
            + intake_rows * row_bytes
            + count * (ESTIMATE_BYTES + if has_trackers { tracker_bytes } else { 0 });

        let repair_bytes = statistic.map_or(0, |statistic| statistic.repair_bytes_per_row());
        let room = bytes.saturating_sub(fixed) / (row_bytes + repair_bytes);
        let (least, most) = problem.row_limits();
        let least = (2 * least).max(32);
        ensure!(
            room >= least,
            "max_bytes is too small for these columns; make it at least {}",
            2 * (fixed + least * (row_bytes + repair_bytes))
        );

        let rows = if is_timed { room - room / 8 } else { room };
        Ok(Self {
            rows: rows.min(most),
            room,
            cells: has_trackers.then_some(cells),
            repairs: room * repair_bytes / count,
        })
    }
}
