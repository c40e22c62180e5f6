//! Which estimator can do which job.

use crate::error::{Error, Result};
use crate::estimator::{CellSize, Estimator, Ksg, NeighborGraph};

/// A measure, as far as it decides which estimators serve.
#[derive(Clone, Copy)]
pub(super) enum Job {
    Scalars,
    Vectors,
    Conditional,
    Transfer,
    TotalCorrelation,
    Entropy,
    Divergence,
    Renyi,
}

impl Job {
    /// Fails, and names the estimators that would serve, unless this one does.
    pub fn check(self, estimator: &Estimator) -> Result<()> {
        if self.suits(estimator) {
            return Ok(());
        }

        let all = [
            Estimator::Ksg(Ksg::default()),
            Estimator::NeighborGraph(NeighborGraph::default()),
            Estimator::Tree(CellSize::default()),
            Estimator::Gessaman(CellSize::default()),
            Estimator::Grid { bins: None },
            Estimator::Kernel { bandwidth: None },
        ];
        let suitable = all.iter().filter(|other| self.suits(other));
        Err(Error::Input(format!(
            "{} does not estimate {}; use {}, or the default",
            estimator.name(),
            self.description(),
            suitable.map(Estimator::name).collect::<Vec<_>>().join(", ")
        )))
    }

    fn suits(self, estimator: &Estimator) -> bool {
        use Job::*;

        match estimator {
            Estimator::Ksg(_) => matches!(
                self,
                Scalars | Vectors | Conditional | Transfer | TotalCorrelation
            ),
            Estimator::NeighborGraph(_) => matches!(
                self,
                Scalars | TotalCorrelation | Entropy | Divergence | Renyi
            ),
            Estimator::Tree(_) | Estimator::Gessaman(_) => {
                matches!(self, Scalars | Vectors | TotalCorrelation | Divergence)
            }
            Estimator::Grid { .. } | Estimator::Kernel { .. } => matches!(self, Scalars | Vectors),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Scalars => "mutual information",
            Self::Vectors => "the mutual information of vectors",
            Self::Conditional => "conditional mutual information",
            Self::Transfer => "transfer entropy",
            Self::TotalCorrelation => "total correlation",
            Self::Entropy => "entropy",
            Self::Divergence => "divergence",
            Self::Renyi => "a Rényi order other than 1",
        }
    }
}
