//! What an estimator returns.

use serde::{Deserialize, Serialize};

/// An estimate, with what it was made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// In nats, and never clipped at zero.
    pub value: f64,
    /// The rows that the value stands for.
    pub n: u64,
    /// The rows left out for a missing value or an unusable time.
    pub dropped: u64,
    /// What made the value.
    pub method: Method,
    /// The value is the mean over subsamples whose rows are this far apart.
    pub stride: u64,
    /// What to know before relying on the value.
    pub flags: Flags,
    /// On request, a confidence interval.
    pub interval: Option<(f64, f64)>,
    /// On request, a value for each row used, whose mean is `value`.
    pub local: Option<Vec<f64>>,
}

/// What made an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    /// The estimator that the query named.
    Named,
    /// Nothing: a column is constant, or there are too few rows.
    Trivial,
    /// The corrected tree.
    Tree,
    /// Counts of the distinct values.
    Counts,
    /// KSG at several k, with the Gaussian part in closed form.
    Ksg,
    /// The corrected neighbor graph.
    NeighborGraph,
}

/// Something to know about an estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    /// A column has one value.
    Constant,
    /// Values repeat.
    Ties,
    /// The relation is sharper than these rows can resolve, so the true value may be far higher.
    Saturated,
    /// Rows that are close in time are close in value, so there are fewer effective rows than `n`.
    Autocorrelated,
    /// The stream is full and holds a uniform sample of its rows.
    Sampled,
    /// The time window is full and holds only its newest rows.
    Truncated,
    /// There are too few rows, and the value is NaN.
    NotReady,
}

/// A set of [`Flag`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flags(u8);

impl Flags {
    /// Whether `flag` is set.
    pub fn contains(self, flag: Flag) -> bool {
        self.0 & 1 << flag as u8 != 0
    }

    /// One bit for each [`Flag`], the first in the lowest place.
    pub fn bits(self) -> u8 {
        self.0
    }

    /// These flags, and `flag` too if it `applies`.
    #[must_use]
    pub(crate) fn with(self, flag: Flag, applies: bool) -> Self {
        Self(self.0 | u8::from(applies) << flag as u8)
    }
}
