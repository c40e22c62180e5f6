//! What the reference says of one channel by itself.

use serde::{Deserialize, Serialize};

use super::memory::{effective_rows, mean, present, trend};
use crate::numeric::select::median;
use crate::numeric::sort::sorted;
use crate::prepare::Levels;
use crate::sample::Column;

/// A channel with fewer readings than this is not watched.
pub(super) const MIN_READINGS: usize = 20;
/// With fewer effective rows than this, the reference has not shown where a channel's level
/// settles. The figure is high because a short reference flatters a slow channel: even a straight
/// line has three.
pub(super) const SETTLED_ROWS: f64 = 40.0;
/// Chance gives a steadier trend than this to under one settled channel in a thousand.
const STEADY_TREND: f64 = 2.0;
/// Standard scores stop here, so that their squares and products stay finite.
const FARTHEST: f64 = 1e15;
/// The least change in a constant channel that counts, as a share of its value.
const CONSTANT_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Nature {
    Varying,
    Constant,
    Labels,
    Empty,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Channel {
    pub nature: Nature,
    /// Taken off first, so that large integers keep their last digits.
    pub origin: f64,
    pub mean: f64,
    pub scale: f64,
    pub readings: u64,
    pub distinct: u64,
    pub effective_rows: f64,
    pub trend: f64,
    /// The median and the longest run of equal readings.
    pub hold: u64,
    pub longest_run: u64,
}

impl Channel {
    /// Describes the first `rows` of a column.
    pub fn of(column: &Column, rows: usize, is_label: bool) -> Self {
        let origin = column.origin(0..rows);
        let values = present(column.centered(0..rows, origin).iter().copied());
        let runs: Vec<f64> = values
            .chunk_by(|a, b| a == b)
            .map(|run| run.len() as f64)
            .collect();
        // In units of the largest reading, no sum can overflow.
        let unit = values
            .iter()
            .fold(f64::MIN_POSITIVE, |unit, value| value.abs().max(unit));
        let shrunk: Vec<f64> = values.iter().map(|value| value / unit).collect();
        let center = mean(shrunk.iter().copied());
        let spread = unit
            * mean(shrunk.iter().map(|value| (value - center).powi(2)))
                .sqrt()
                .min(1.0);
        let (nature, mean, scale) = match values[..] {
            _ if is_label => (Nature::Labels, 0.0, 1.0),
            _ if values.len() < MIN_READINGS => (Nature::Empty, 0.0, 1.0),
            [first, ..] if runs.len() == 1 || spread == 0.0 => (
                Nature::Constant,
                first,
                CONSTANT_TOLERANCE * if first.is_normal() { first.abs() } else { 1.0 },
            ),
            _ => (Nature::Varying, center * unit, spread),
        };
        Self {
            nature,
            origin,
            mean,
            scale,
            readings: values.len() as u64,
            distinct: Levels::new(&sorted(&values)).len() as u64,
            effective_rows: if nature == Nature::Varying {
                effective_rows(&shrunk)
            } else {
                0.0
            },
            trend: if nature == Nature::Varying {
                trend(&shrunk)
            } else {
                0.0
            },
            hold: if runs.is_empty() {
                0
            } else {
                median(&runs) as u64
            },
            longest_run: runs.iter().copied().fold(0.0, f64::max) as u64,
        }
    }

    pub fn varies(&self) -> bool {
        self.nature == Nature::Varying
    }

    pub fn is_watched(&self) -> bool {
        matches!(self.nature, Nature::Varying | Nature::Constant)
    }

    pub fn wanders(&self) -> bool {
        self.varies() && self.effective_rows < SETTLED_ROWS
    }

    /// Whether it rose or fell throughout the reference, and so may be expected to go on.
    pub fn drifts(&self) -> bool {
        self.trend > STEADY_TREND
    }

    /// The standard scores of some rows: NaN where a reading is missing, or the channel is not
    /// watched.
    pub fn standardize(&self, column: &Column, rows: std::ops::Range<usize>, scores: &mut [f64]) {
        let scale = if self.is_watched() {
            self.scale
        } else {
            f64::NAN
        };
        for (score, value) in scores
            .iter_mut()
            .zip(column.centered(rows, self.origin).iter())
        {
            *score = ((value - self.mean) / scale).clamp(-FARTHEST, FARTHEST);
        }
    }
}
