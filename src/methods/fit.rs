//! The outcome of one estimator on one sample.

use serde::{Deserialize, Serialize};

use crate::estimate::{Estimate, Flag, Flags, Method};
use crate::prepare::Transform;

pub(crate) struct Fit {
    pub value: f64,
    pub method: Method,
    pub stride: u64,
    pub flags: Flags,
    pub tracking: Tracking,
}

/// How a stream should follow the value.
pub(crate) enum Tracking {
    /// By counting rows into cells.
    Cells,
    /// By the problem's neighbor statistic.
    Neighbors(NeighborPlan),
    /// Not at all: the value is infinite.
    Nothing,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NeighborPlan {
    pub transform: Transform,
    /// Whether the statistic is the estimate itself, whatever rows the transform came from.
    pub exact: bool,
}

impl Fit {
    pub fn new(value: f64, method: Method) -> Self {
        Self {
            value,
            method,
            stride: 1,
            flags: Flags::default(),
            tracking: Tracking::Cells,
        }
    }

    pub fn not_ready() -> Self {
        Self::new(f64::NAN, Method::Trivial).flagged(Flag::NotReady, true)
    }

    #[must_use]
    pub fn flagged(self, flag: Flag, applies: bool) -> Self {
        Self {
            flags: self.flags.with(flag, applies),
            ..self
        }
    }

    #[must_use]
    pub fn at_stride(self, stride: usize) -> Self {
        Self {
            stride: stride as u64,
            ..self
        }
    }

    #[must_use]
    pub fn followed_in(self, transform: Transform, exact: bool) -> Self {
        Self {
            tracking: Tracking::Neighbors(NeighborPlan { transform, exact }),
            ..self
        }
    }

    /// Flags a dependence that is near the most that cells or balls of `resolution` rows can show.
    #[must_use]
    pub fn limited_by(self, rows: usize, resolution: usize) -> Self {
        let saturated = self.value > f64::max(1.0, (rows as f64 / resolution as f64).ln() - 1.5);
        self.flagged(Flag::Saturated, saturated)
    }

    pub fn into_estimate(self, n: u64, dropped: u64) -> Estimate {
        Estimate {
            value: self.value,
            n,
            dropped,
            method: self.method,
            stride: self.stride,
            effective_rows: n / self.stride,
            flags: self.flags,
            interval: None,
            local: None,
        }
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
