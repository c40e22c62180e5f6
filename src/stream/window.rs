//! A length of the recent past, in rows or in time.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};

const MAX_WINDOW_ROWS: u64 = 100_000_000;

/// A length of the recent past.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Window {
    /// So many rows given, dropped ones included.
    Rows(u64),
    /// So many nanoseconds.
    Nanos(i64),
}

impl Window {
    /// In rows or in nanoseconds.
    pub(super) fn length(self) -> u64 {
        match self {
            Self::Rows(rows) => rows,
            Self::Nanos(nanos) => nanos.unsigned_abs(),
        }
    }

    pub(super) fn validate(self, name: &str) -> Result<()> {
        match self {
            Self::Rows(rows) => ensure!(
                (2..=MAX_WINDOW_ROWS).contains(&rows),
                "{name} is {rows}; it must be from 2 to {MAX_WINDOW_ROWS} rows"
            ),
            Self::Nanos(nanos) => {
                ensure!(
                    nanos > 0,
                    "{name} is {nanos} ns; it must be a positive duration"
                );
            }
        }
        Ok(())
    }
}
