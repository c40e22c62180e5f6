//! The outcome of one estimator on one sample.

use crate::estimate::{Estimate, Flag, Flags, Method};

pub(crate) struct Fit {
    pub value: f64,
    pub method: Method,
    pub stride: u64,
    pub flags: Flags,
}

impl Fit {
    pub fn new(value: f64, method: Method) -> Self {
        Self { value, method, stride: 1, flags: Flags::default() }
    }

    pub fn not_ready() -> Self {
        Self::new(f64::NAN, Method::Trivial).flagged(Flag::NotReady, true)
    }

    #[must_use]
    pub fn flagged(self, flag: Flag, applies: bool) -> Self {
        Self { flags: self.flags.with(flag, applies), ..self }
    }

    /// Flags a dependence that is near the most that cells or balls of `resolution` rows can show.
    #[must_use]
    pub fn limited_by(self, rows: usize, resolution: usize) -> Self {
        let saturated = self.value > f64::max(1.0, (rows as f64 / resolution as f64).ln() - 1.5);
        self.flagged(Flag::Saturated, saturated)
    }

    pub fn into_estimate(self, n: u64, dropped: u64) -> Estimate {
        Estimate { value: self.value, n, dropped, method: self.method, stride: self.stride, flags: self.flags }
    }
}
