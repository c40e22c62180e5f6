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
    /// About how many independent rows the value rests on.
    pub effective_rows: u64,
    /// What to know before relying on the value.
    pub flags: Flags,
    /// On request, a confidence interval.
    pub interval: Option<(f64, f64)>,
    /// On request, a value for each row used, whose mean is `value`.
    pub local: Option<Vec<f64>>,
    /// For each local value, the position of its row among all the rows given. Ascending.
    pub local_rows: Option<Vec<u64>>,
}

/// What made an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
    /// The ranks of each sample's neighbors among the pooled rows.
    NeighborRanks,
    /// The columns' own entropies, less their total correlation.
    Copula,
    /// A few functions of each side, or of the conditions, that were fitted to carry the answer.
    Projection,
    /// Each column's entropy given those before it.
    Chain,
    /// Independent sources, or clusters, that were found in the columns.
    Unmixing,
    /// An elliptical distribution, in which all the columns share one random scale.
    SharedScale,
}

impl Method {
    /// Its name in Python and in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Named => "Named",
            Self::Trivial => "Trivial",
            Self::Tree => "Tree",
            Self::Counts => "Counts",
            Self::Ksg => "KSG",
            Self::NeighborGraph => "NeighborGraph",
            Self::NeighborRanks => "NeighborRanks",
            Self::Copula => "Copula",
            Self::Projection => "Projection",
            Self::Chain => "Chain",
            Self::Unmixing => "Unmixing",
            Self::SharedScale => "SharedScale",
        }
    }
}

/// Something to know about an estimate.
// Each one's number is its bit in a serialized `Flags`. Bit 5 is retired.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Flag {
    /// A column has one value.
    Constant,
    /// Values repeat.
    Ties,
    /// The relation is sharper or more intricate than these rows can resolve, so the true value may
    /// be far higher, or for an entropy far lower. An interval is open at that end.
    Saturated,
    /// Rows that are close in time are close in value, so there are fewer effective rows than `n`.
    Autocorrelated,
    /// The stream is full and holds a uniform sample of its rows.
    Sampled,
    /// There are too few rows, and the value is NaN.
    NotReady = 6,
    /// The latest times are far from the stream's clock, so the value may not be current.
    Stale,
}

impl Flag {
    const ALL: [Self; 7] = [
        Self::Constant,
        Self::Ties,
        Self::Saturated,
        Self::Autocorrelated,
        Self::Sampled,
        Self::NotReady,
        Self::Stale,
    ];

    /// Its name in Python and in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Ties => "ties",
            Self::Saturated => "saturated",
            Self::Autocorrelated => "autocorrelated",
            Self::Sampled => "sampled",
            Self::NotReady => "not_ready",
            Self::Stale => "stale",
        }
    }
}

/// A set of [`Flag`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flags(u8);

impl Flags {
    /// Whether `flag` is set.
    pub fn contains(self, flag: Flag) -> bool {
        self.0 & 1 << flag as u8 != 0
    }

    /// The flags that are set.
    pub fn iter(self) -> impl Iterator<Item = Flag> {
        Flag::ALL
            .into_iter()
            .filter(move |&flag| self.contains(flag))
    }

    #[must_use]
    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// These flags, and `flag` too if it `applies`.
    #[must_use]
    pub(crate) fn with(self, flag: Flag, applies: bool) -> Self {
        Self(self.0 | u8::from(applies) << flag as u8)
    }
}
