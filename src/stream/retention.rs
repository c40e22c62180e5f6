//! Which rows a stream answers for.

use serde::{Deserialize, Serialize};

use super::clock::Reach;
use super::period::Period;
use super::window::Window;
use crate::error::{Result, ensure};

const MIN_BYTES: u64 = 1 << 14;
/// Rows fade in this many steps for each half-life.
const FADING_STEPS: u64 = 8;
/// A row that is this many half-lives old on arrival is too old to count.
const FADED_HALF_LIVES: u64 = 8;
/// A row window of this length is dear to refresh, and steady enough to go longer without.
const LONG_WINDOW_ROWS: u64 = 1 << 12;

/// Which rows a stream answers for, and the memory it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    /// Only the rows younger than this count. `None` sets no limit.
    pub window: Option<Window>,
    /// In place of a window: a row of this age counts half as much as a new one.
    pub half_life: Option<Window>,
    /// When full, a stream keeps a uniform sample. A row window holds its rows whatever this is.
    pub max_bytes: Option<u64>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            window: None,
            half_life: None,
            max_bytes: Some(16 << 20),
        }
    }
}

impl Retention {
    pub(super) fn validate(&self) -> Result<()> {
        match (self.window, self.half_life) {
            (Some(_), Some(_)) => ensure!(false, "window and half_life are both set; choose one"),
            (Some(window), None) => window.validate("window")?,
            (None, Some(half_life)) => half_life.validate("half_life")?,
            (None, None) => {}
        }

        let bytes = self.max_bytes.unwrap_or(MIN_BYTES);
        ensure!(
            bytes >= MIN_BYTES,
            "max_bytes is {bytes}; it must be at least {MIN_BYTES}, or None for no bound"
        );
        Ok(())
    }

    /// The window or the half-life, if old rows are forgotten at all.
    pub(super) fn memory(&self) -> Option<Window> {
        self.window.or(self.half_life)
    }

    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.memory(), Some(Window::Nanos(_)))
    }

    /// How far from the clock a time is trusted.
    pub(super) fn reach(&self) -> Reach {
        let length = self.memory().map_or(0, Window::length);
        let mut reach = Reach::of_window(length);
        if self.half_life.is_some() {
            reach.behind = length.saturating_mul(FADED_HALF_LIVES);
        }
        reach
    }

    /// Each of these starts with a refresh, so that nothing fitted to a row outlives it for long.
    pub(super) fn refresh_period(&self) -> Option<Period> {
        let Some(window) = self.window else {
            return self
                .half_life
                .map(|half_life| Period::share(half_life, 1, 1));
        };
        Some(match window {
            Window::Rows(LONG_WINDOW_ROWS..) => Period::share(window, 3, 4),
            Window::Rows(_) | Window::Nanos(_) => Period::share(window, 1, 2),
        })
    }

    /// Rows fade at the start of each of these.
    pub(super) fn fading_period(&self) -> Option<Period> {
        Some(Period::share(self.half_life?, 1, FADING_STEPS))
    }

    /// The share of the rows that outlast so many fading periods.
    pub(super) fn share_left(&self, periods: u64) -> f64 {
        let (Some(half_life), Some(period)) = (self.half_life, self.fading_period()) else {
            return 1.0;
        };
        (-(periods as f64) * period.length() as f64 / half_life.length() as f64).exp2()
    }
}
