//! Stored measures and options to and from working ones.

use std::sync::Arc;

use super::v1::query as v1;
use super::variants::same_variants;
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

impl From<&Query> for v1::Query {
    fn from(query: &Query) -> Self {
        Self {
            measure: query.measure.into(),
            estimator: query.estimator.clone().map(Into::into),
            missing: query.missing.into(),
            seed: query.seed,
            reference: query.reference.as_ref().map(|reference| v1::Reference {
                schema: reference.schema.clone().into(),
                table: reference.table.clone().into(),
            }),
        }
    }
}

impl From<Measure> for v1::Measure {
    fn from(measure: Measure) -> Self {
        match measure {
            Measure::MutualInformation { alpha } => Self::MutualInformation { alpha },
            Measure::TotalCorrelation { alpha } => Self::TotalCorrelation { alpha },
            Measure::Entropy { alpha, resolution } => Self::Entropy { alpha, resolution },
            Measure::Divergence { alpha } => Self::Divergence { alpha },
            Measure::TransferEntropy {
                delay,
                history,
                source_history,
            } => Self::TransferEntropy {
                delay,
                history,
                source_history,
            },
            Measure::Pairwise {} => Self::Pairwise,
        }
    }
}

impl From<Estimator> for v1::Estimator {
    fn from(estimator: Estimator) -> Self {
        match estimator {
            Estimator::Tree(size) => Self::Tree(size.into()),
            Estimator::Gessaman(size) => Self::Gessaman(size.into()),
            Estimator::NeighborGraph(graph) => Self::NeighborGraph {
                neighbors: graph.neighbors,
                corrected: graph.corrected,
            },
            Estimator::Ksg(ksg) => Self::Ksg {
                k: ksg.k,
                algorithm: ksg.algorithm,
                scale: ksg.scale.into(),
                theiler: ksg.theiler,
            },
            Estimator::Grid { bins } => Self::Grid { bins },
            Estimator::Kernel { bandwidth } => Self::Kernel { bandwidth },
        }
    }
}

impl From<CellSize> for v1::CellSize {
    fn from(size: CellSize) -> Self {
        Self {
            min_cell: size.min_cell,
            tau: size.tau,
            factor: size.factor,
            corrected: size.corrected,
        }
    }
}

same_variants!(Scale, v1::Scale: Robust, Std, None);
same_variants!(Missing, v1::Missing: Drop, Raise);
