//! How a monitor watches.

use serde::{Deserialize, Serialize};

use super::tuning::{ENOUGH_WINDOWS, SETTLE_NANOS, SETTLE_WINDOWS};
use crate::error::{Error, Result, ensure};

const DEFAULT_RATE: f64 = 0.01;

/// How a [`Monitor`](super::Monitor) watches.
///
/// A channel is known by its name, or by its position as text if the columns have no names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MonitorOptions {
    /// The span in rows of the exponential averages of evidence.
    pub window: usize,
    /// The share of healthy rows that may be in alarm.
    pub false_alarm_rate: f64,
    /// The longest step in time that is not a gap, in nanoseconds. By default, five usual steps.
    pub max_gap: Option<u64>,
    /// The columns that explain the others and are not watched, such as a mode or a load.
    pub context: Vec<String>,
    /// Limits that hold besides the learned ones.
    pub limits: Vec<FixedLimit>,
    /// How long a steady departure stays in alarm.
    pub settle: Settle,
}

/// The readings outside which a channel is always in alarm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FixedLimit {
    /// The channel.
    pub channel: String,
    /// In the channel's units, or minus infinity.
    pub low: f64,
    /// In the channel's units, or infinity.
    pub high: f64,
}

/// How long a steady departure stays in alarm before its rows are
/// [`Changed`](super::State::Changed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Settle {
    /// Eight hours, kept within 2 to 16 windows. Without times, 16 windows.
    #[default]
    Auto,
    /// So many rows.
    Rows(u64),
    /// The rows that the reference has in so many nanoseconds.
    Nanos(u64),
    /// For as long as it lasts.
    Never,
}

impl Default for MonitorOptions {
    fn default() -> Self {
        Self {
            window: 50,
            false_alarm_rate: DEFAULT_RATE,
            max_gap: None,
            context: Vec::new(),
            limits: Vec::new(),
            settle: Settle::Auto,
        }
    }
}

impl MonitorOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        let window = self.window;
        ensure!(
            (5..=1_000_000).contains(&window),
            "window is {window}; it must be from 5 to 1000000 rows"
        );
        let rate = self.false_alarm_rate;
        ensure!(
            (1e-9..=0.5).contains(&rate),
            "false_alarm_rate is {rate}; it must be from 1e-9 to 0.5"
        );
        ensure!(
            !matches!(self.settle, Settle::Rows(0) | Settle::Nanos(0)),
            "settle is 0; it must be positive"
        );
        for FixedLimit { channel, low, high } in &self.limits {
            ensure!(
                low < high,
                "the limits of {channel:?} are {low} and {high}; the first must be the lower"
            );
        }
        Ok(())
    }

    /// Half a window: the quiet that ends an alarm, and the rows in one recent mean.
    pub(crate) fn block(&self) -> usize {
        self.window / 2
    }

    /// The factor on the least changes that raise an alarm: 1 by default, 0.5 at a rate of 0.1 and
    /// 3 at one in a million. That is how the quantiles of an exponential tail grow.
    pub(super) fn strictness(&self) -> f64 {
        self.false_alarm_rate.ln() / DEFAULT_RATE.ln()
    }

    /// A ratio above 1 whose excess grows with the strictness.
    pub(super) fn strict_ratio(&self, ratio: f64) -> f64 {
        1.0 + (ratio - 1.0) * self.strictness()
    }

    /// The factor by which limits widen when they rest on so few rows.
    pub(super) fn caution(&self, rows: usize) -> f64 {
        let shortfall = (ENOUGH_WINDOWS * self.window) as f64 / rows as f64;
        shortfall.sqrt().max(1.0)
    }

    /// `settle` in rows, if they come `step` nanoseconds apart.
    pub(crate) fn settle_rows(&self, step: Option<u64>) -> Result<Option<u64>> {
        let [least, most] = SETTLE_WINDOWS.map(|windows| (windows * self.window) as u64);
        Ok(match (self.settle, step) {
            (Settle::Auto, Some(step)) => Some((SETTLE_NANOS / step).clamp(least, most)),
            (Settle::Auto, None) => Some(most),
            (Settle::Rows(rows), _) => Some(rows),
            (Settle::Nanos(nanos), Some(step)) => Some(nanos.div_ceil(step)),
            (Settle::Nanos(_), None) => {
                return Err(Error::Input(
                    "settle is a duration, but healthy has no times that advance; \
                     pass time=, or give settle in rows"
                        .into(),
                ));
            }
            (Settle::Never, _) => None,
        })
    }
}

/// The position of a channel that the caller named in `role`.
pub(super) fn position(names: &[String], channel: &str, role: &str) -> Result<usize> {
    let found = names.iter().position(|name| name == channel);
    found.ok_or_else(|| {
        Error::Input(format!(
            "{role} names {channel:?}, but the columns are {names:?}"
        ))
    })
}
