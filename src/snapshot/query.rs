//! Stored measures and options as working ones.

use std::sync::Arc;

use super::v1::query as v1;
use crate::estimator::{CellSize, Estimator, Ksg, NeighborGraph, Scale};
use crate::plan::{Measure, Query, ReferenceRows};
use crate::sample::Missing;

impl From<v1::Query> for Query {
    fn from(stored: v1::Query) -> Self {
        // An option that format 1 lacks keeps its default.
        let mut query = Self::new(stored.measure.into());
        query.estimator = stored.estimator.map(Into::into);
        query.missing = stored.missing.into();
        query.seed = stored.seed;
        query.reference = stored.reference.map(|reference| {
            Arc::new(ReferenceRows {
                schema: reference.schema.into(),
                table: reference.table.into(),
            })
        });
        query
    }
}

impl From<v1::Measure> for Measure {
    fn from(stored: v1::Measure) -> Self {
        match stored {
            v1::Measure::MutualInformation { alpha } => Self::MutualInformation { alpha },
            v1::Measure::TotalCorrelation { alpha } => Self::TotalCorrelation { alpha },
            v1::Measure::Entropy { alpha, resolution } => Self::Entropy { alpha, resolution },
            v1::Measure::Divergence { alpha } => Self::Divergence { alpha },
            v1::Measure::TransferEntropy {
                delay,
                history,
                source_history,
            } => Self::TransferEntropy {
                delay,
                history,
                source_history,
            },
            v1::Measure::Pairwise => Self::Pairwise {},
        }
    }
}

impl From<v1::Estimator> for Estimator {
    fn from(stored: v1::Estimator) -> Self {
        match stored {
            v1::Estimator::Tree(size) => Self::Tree(size.into()),
            v1::Estimator::Gessaman(size) => Self::Gessaman(size.into()),
            v1::Estimator::NeighborGraph {
                neighbors,
                corrected,
            } => Self::NeighborGraph(NeighborGraph {
                neighbors,
                corrected,
            }),
            v1::Estimator::Ksg {
                k,
                algorithm,
                scale,
                theiler,
            } => Self::Ksg(Ksg {
                k,
                algorithm,
                scale: scale.into(),
                theiler,
            }),
            v1::Estimator::Grid { bins } => Self::Grid { bins },
            v1::Estimator::Kernel { bandwidth } => Self::Kernel { bandwidth },
        }
    }
}

impl From<v1::CellSize> for CellSize {
    fn from(stored: v1::CellSize) -> Self {
        Self {
            min_cell: stored.min_cell,
            tau: stored.tau,
            factor: stored.factor,
            corrected: stored.corrected,
        }
    }
}

impl From<v1::Scale> for Scale {
    fn from(stored: v1::Scale) -> Self {
        match stored {
            v1::Scale::Robust => Self::Robust,
            v1::Scale::Std => Self::Std,
            v1::Scale::None => Self::None,
        }
    }
}

impl From<v1::Missing> for Missing {
    fn from(stored: v1::Missing) -> Self {
        match stored {
            v1::Missing::Drop => Self::Drop,
            v1::Missing::Raise => Self::Raise,
        }
    }
}
