//! What the reference says of one channel by itself.

use std::ops::Range;

use crate::monitor::tuning::{SETTLED_ROWS, STEADY_TREND};
use crate::sample::Column;

/// A standard score, held where its squares and products stay finite.
#[inline(always)]
pub(crate) fn bounded(score: f64) -> f64 {
    score.clamp(-1e15, 1e15)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Nature {
    Varying,
    Constant,
    Labels,
    Empty,
    Time,
    Context,
}

#[derive(Clone)]
pub(crate) struct Channel {
    pub nature: Nature,
    pub is_muted: bool,
    /// Subtracted first, so that large integers keep their last digits.
    pub origin: f64,
    pub mean: f64,
    pub scale: f64,
    /// The value that stands for no reading, or NaN.
    pub sentinel: f64,
    /// The readings that the fit used, those that it set aside, and the distinct ones.
    pub readings: u64,
    pub set_aside: u64,
    pub distinct: u64,
    pub effective_rows: f64,
    pub trend: f64,
    /// The median and the longest run of equal readings.
    pub hold: u64,
    pub longest_run: u64,
    /// The most rows running that it usually goes without a reading.
    pub longest_silence: u64,
    /// For a slow sensor, the rows for which a reading stands in for missing ones. Otherwise 0.
    pub carry: u64,
}

impl Channel {
    pub fn varies(&self) -> bool {
        self.nature == Nature::Varying
    }

    #[inline]
    pub fn is_sensor(&self) -> bool {
        matches!(self.nature, Nature::Varying | Nature::Constant)
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        self.is_sensor() && !self.is_muted
    }

    pub fn wanders(&self) -> bool {
        self.varies() && self.effective_rows < SETTLED_ROWS
    }

    /// Whether it rose or fell throughout the reference, and so may be expected to go on.
    pub fn drifts(&self) -> bool {
        self.trend > STEADY_TREND
    }

    /// The standard score of a value less the origin. NaN if it is no reading, or is not watched.
    #[inline(always)]
    pub fn standard_score(&self, centered: f64) -> f64 {
        let score = bounded((centered - self.mean) / self.scale);
        if self.is_watched() && centered != self.sentinel {
            score
        } else {
            f64::NAN
        }
    }

    #[inline(always)]
    pub fn standardize(&self, column: &Column, rows: Range<usize>, scores: &mut [f64]) {
        for (score, &value) in scores
            .iter_mut()
            .zip(column.centered(rows, self.origin).iter())
        {
            *score = self.standard_score(value);
        }
    }

    /// A standard score in the channel's units.
    #[inline(always)]
    pub fn value(&self, score: f64) -> f64 {
        self.origin + (self.mean + self.scale * score)
    }
}
