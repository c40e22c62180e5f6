//! Which rows a stream answers for, and how it shares out its memory.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::partition::CellCounter;
use crate::plan::Problem;
use crate::prepare::Transform;

const MAX_WINDOW_ROWS: u64 = 100_000_000;
const MIN_BYTES: u64 = 1 << 14;
/// More cells would slow every read and add little: they follow only the change since the last
/// refresh.
const MAX_CELLS: usize = 1 << 12;
/// What all the pairs of a row window may hold for repairs. Beyond it, a read starts again.
const PAIRWISE_REPAIR_BYTES: usize = 1 << 28;
/// What a stream and each of its tracks hold besides rows and cells, generously.
pub(super) const STREAM_BYTES: usize = 1 << 10;
pub(super) const TRACK_BYTES: usize = 768;
pub(super) const COLUMN_BYTES: usize = 96;
/// The most that rows given one at a time may take while they wait to be counted together.
pub(super) const WAITING_BYTES: usize = 1 << 12;

/// The most recent rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Window {
    /// The last so many rows given, dropped ones included.
    Rows(u64),
    /// The rows less than so many nanoseconds older than the newest.
    Nanos(i64),
}

/// Which rows a stream answers for, and the memory it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    /// `None` answers for every row so far.
    pub window: Option<Window>,
    /// When full, a stream with no window keeps a uniform sample, and a time window its newest
    /// rows. A row window holds its rows whatever this is.
    pub max_bytes: Option<u64>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            window: None,
            max_bytes: Some(16 << 20),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    /// The most rows to retain.
    pub rows: usize,
    /// The most rows to make room for. A window needs some slack, or it would move all its rows for
    /// each new one.
    pub room: usize,
    /// The most cells for each track.
    pub cells: usize,
    /// The memory that each track may hold for repairing a neighbor sum.
    pub repairs: usize,
}

impl Retention {
    pub(super) fn validate(&self) -> Result<()> {
        match self.window {
            Some(Window::Rows(rows)) => {
                ensure!(
                    (2..=MAX_WINDOW_ROWS).contains(&rows),
                    "window is {rows}; it must be from 2 to {MAX_WINDOW_ROWS} rows"
                );
            }
            Some(Window::Nanos(nanos)) => ensure!(
                nanos > 0,
                "window is {nanos} ns; it must be a positive duration"
            ),
            None => {}
        }
        let bytes = self.max_bytes.unwrap_or(MIN_BYTES);
        ensure!(
            bytes >= MIN_BYTES,
            "max_bytes is {bytes}; it must be at least {MIN_BYTES}, or None for no bound"
        );
        Ok(())
    }

    pub(super) fn is_timed(&self) -> bool {
        matches!(self.window, Some(Window::Nanos(_)))
    }

    /// `width` counts the columns of a retained row, which reaches `span` rows back.
    pub(super) fn budget(&self, problems: &[Problem], width: usize, span: usize) -> Result<Budget> {
        let (problem, (least, most)) = (&problems[0], problems[0].row_limits());
        if let Some(Window::Rows(window)) = self.window {
            let rows = (window as usize).saturating_sub(span);
            ensure!(
                (least..=most).contains(&rows),
                "window is {window}; this estimate needs from {} to {most} rows",
                least + span
            );
            let repairs = if problems.len() == 1 {
                usize::MAX
            } else {
                PAIRWISE_REPAIR_BYTES / problems.len()
            };
            return Ok(Budget {
                rows,
                room: rows + rows / 4,
                cells: MAX_CELLS,
                repairs,
            });
        }
        let bytes = self.max_bytes.map_or(usize::MAX, |bytes| {
            usize::try_from(bytes).unwrap_or(usize::MAX)
        });
        let margins = problem.sides.margins();
        let cell_bytes = problems.len() * CellCounter::bytes_per_cell(margins.len());
        let cells = (bytes / 4 / cell_bytes).clamp(4, MAX_CELLS);
        // A float and an integer's residue for each column, a row number, and perhaps a time.
        let row_bytes = 10 * width + if self.is_timed() { 16 } else { 8 };
        let (plan_bytes, repair_bytes) = match problem.statistic() {
            None => (0, 0),
            Some(statistic) => (
                Transform::most_bytes(problem.width()),
                statistic.repair_bytes_per_row(),
            ),
        };
        let track_bytes = TRACK_BYTES + problem.width() * COLUMN_BYTES + plan_bytes;
        let fixed = STREAM_BYTES
            + WAITING_BYTES
            + width * COLUMN_BYTES
            + 3 * span * row_bytes
            + problems.len() * track_bytes
            + cells * cell_bytes;
        let (room, least) = (
            bytes.saturating_sub(fixed) / (row_bytes + repair_bytes),
            (2 * least).max(32),
        );
        ensure!(
            room >= least,
            "max_bytes is too small for these columns; make it at least {}",
            2 * (fixed + least * (row_bytes + repair_bytes))
        );
        let rows = if self.is_timed() {
            room - room / 8
        } else {
            room
        };
        Ok(Budget {
            rows: rows.min(most),
            room,
            cells,
            repairs: room * repair_bytes / problems.len(),
        })
    }
}
