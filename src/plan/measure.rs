//! The measures, their arguments and limits, and the estimators that serve each.

use serde::{Deserialize, Serialize};

use super::job::Job;
use crate::error::{Result, ensure};
use crate::estimator::{Estimator, positive};
use crate::sample::Embedding;

/// The most columns in one estimate, after any embedding.
pub const MAX_COLUMNS: usize = 256;
/// The most columns of a table whose pairs are estimated.
pub const MAX_PAIRWISE_COLUMNS: usize = 1024;
const MAX_DELAY: usize = 100_000;
const MAX_ALPHA: f64 = 16.0;

/// What to estimate. Each variant says which arguments a [`Batch`](crate::Batch) must hold.
///
/// `alpha` is the Rényi order, and 1 gives Shannon's measure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Measure {
    /// I(X;Y) for arguments X and Y, or I(X;Y|Z) with a third. Rényi orders need two scalars.
    MutualInformation {
        /// The order.
        alpha: f64,
    },
    /// The mutual information among all the columns of one table.
    TotalCorrelation {
        /// The order.
        alpha: f64,
    },
    /// The differential entropy of one argument, or the discrete entropy of labels.
    Entropy {
        /// The order.
        alpha: f64,
        /// The step that the values were rounded to; by default it is inferred.
        resolution: Option<f64>,
    },
    /// The divergence of one argument from the reference of
    /// [`Query::with_reference`](crate::Query::with_reference).
    Divergence {
        /// The order.
        alpha: f64,
    },
    /// What a source's past says of a target's present.
    ///
    /// It is conditioned on the past of the target and of any third argument.
    TransferEntropy {
        /// The newest source row used is this many rows before the target's present.
        delay: usize,
        /// The rows of the past of the target and of the conditions.
        history: usize,
        /// The rows of the source's past.
        source_history: usize,
    },
    /// The mutual information of each pair of columns of one table, in the order (0, 1), (0, 2),
    /// ..., (1, 2), ...
    Pairwise {},
}

impl Measure {
    pub(crate) fn alpha(self) -> f64 {
        match self {
            Self::MutualInformation { alpha }
            | Self::TotalCorrelation { alpha }
            | Self::Entropy { alpha, .. }
            | Self::Divergence { alpha } => alpha,
            Self::TransferEntropy { .. } | Self::Pairwise {} => 1.0,
        }
    }

    /// The names of the arguments, and how many of them are required.
    pub(crate) fn roles(self) -> (&'static [&'static str], usize) {
        match self {
            Self::MutualInformation { .. } => (&["x", "y", "given"], 2),
            Self::TransferEntropy { .. } => (&["source", "target", "given"], 2),
            Self::TotalCorrelation { .. } | Self::Pairwise {} => (&["data"], 1),
            Self::Entropy { .. } => (&["x"], 1),
            Self::Divergence { .. } => (&["sample"], 1),
        }
    }

    pub(crate) fn embedding(self, widths: &[usize]) -> Option<Embedding> {
        let Self::TransferEntropy {
            delay,
            history,
            source_history,
        } = self
        else {
            return None;
        };
        Some(Embedding::new(widths, delay, history, source_history))
    }

    pub(crate) fn validate(self) -> Result<()> {
        let alpha = self.alpha();
        ensure!(
            alpha > 0.0 && alpha <= MAX_ALPHA,
            "alpha is {alpha}; it must be above 0 and at most {MAX_ALPHA}"
        );

        if let Self::TransferEntropy {
            delay,
            history,
            source_history,
        } = self
        {
            ensure!(
                (1..=MAX_DELAY).contains(&delay),
                "delay is {delay}; it must be from 1 to {MAX_DELAY}"
            );
            for (name, rows) in [("history", history), ("source_history", source_history)] {
                ensure!(
                    (1..MAX_COLUMNS).contains(&rows),
                    "{name} is {rows}; it must be from 1 to {}",
                    MAX_COLUMNS - 1
                );
            }
        }

        if let Self::Entropy { resolution, .. } = self {
            positive("resolution", resolution)?;
        }
        Ok(())
    }

    pub(crate) fn check_widths(self, widths: &[usize]) -> Result<()> {
        let (roles, required) = self.roles();
        ensure!(
            (required..=roles.len()).contains(&widths.len()),
            "the arguments must be {}",
            roles.join(", ")
        );
        for (role, &width) in roles.iter().zip(widths) {
            ensure!(width > 0, "{role} has no columns");
        }

        let width = match self.embedding(widths) {
            Some(embedding) => embedding.sides.width(),
            None => widths.iter().sum(),
        };
        let limit = if self == (Self::Pairwise {}) {
            MAX_PAIRWISE_COLUMNS
        } else {
            MAX_COLUMNS
        };
        ensure!(
            width <= limit,
            "there are {width} columns, and the limit is {limit}; if those are the rows, \
             transpose the data"
        );

        match self {
            Self::TotalCorrelation { .. } | Self::Pairwise {} => {
                ensure!(
                    width >= 2,
                    "data has one column; it must be a table of rows by two or more columns"
                );
            }
            Self::MutualInformation { alpha } => ensure!(
                alpha == 1.0 || widths == [1, 1],
                "alpha is {alpha}, and only 1 is possible with vectors or with given; \
                 total_correlation takes other orders"
            ),
            _ => {}
        }
        Ok(())
    }

    /// Checks that an estimator suits this measure, on arguments of these widths if they are known.
    pub(crate) fn check_estimator(
        self,
        estimator: &Estimator,
        widths: Option<&[usize]>,
    ) -> Result<()> {
        let job = match (self, widths) {
            (Self::Entropy { .. }, _) => Job::Entropy,
            _ if self.alpha() != 1.0 => Job::Renyi,
            (Self::TransferEntropy { .. }, _) => Job::Transfer,
            (Self::Divergence { .. }, _) => Job::Divergence,
            (Self::TotalCorrelation { .. }, _) => Job::TotalCorrelation,
            (Self::MutualInformation { .. }, Some([_, _, _])) => Job::Conditional,
            (Self::MutualInformation { .. }, Some(&[x, y])) if x + y > 2 => Job::Vectors,
            (Self::MutualInformation { .. } | Self::Pairwise {}, _) => Job::Scalars,
        };
        job.check(estimator)
    }
}
