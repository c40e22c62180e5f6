//! A running estimate and the outcome of its refresh, to and from their stored forms.

use std::sync::Arc;

use super::tracker;
use super::v1::stream::Warp;
use super::v2::estimate as v2;
use super::variants::same_variants;
use crate::error::{Result, intact};
use crate::estimate::{Flag, Method};
use crate::methods::{Fit, NeighborPlan};
use crate::plan::Problem;
use crate::prepare::Transform;
use crate::stats::MarginalMap;
use crate::stream::neighbors::NeighborSum;
use crate::stream::refresh::Outcome;
use crate::stream::retained::Retained;
use crate::stream::running::{CurrentRefresh, RunningEstimate, Started};

pub(super) fn store(estimate: &RunningEstimate) -> v2::Estimate {
    let started = |Started {
                       rows,
                       due,
                       is_trivial,
                   }| v2::Started {
        rows,
        due,
        is_trivial,
    };
    v2::Estimate {
        started: estimate.started.map(started),
        anchor: match &estimate.anchor {
            CurrentRefresh::None => None,
            CurrentRefresh::Awaited(refresh, place) => Some((&refresh.wait()[*place]).into()),
            CurrentRefresh::Ready(outcome) => Some(outcome.into()),
        },
        carried: estimate.carried,
        tracker: estimate.tracker.as_deref().map(tracker::store),
    }
}

/// Gives an estimate that has only its counts what was fitted for it.
pub(super) fn restore(
    estimate: &mut RunningEstimate,
    stored: v2::Estimate,
    problem: &Problem,
    retained: &Retained,
) -> Result<()> {
    let started = |v2::Started {
                       rows,
                       due,
                       is_trivial,
                   }| Started {
        rows,
        due,
        is_trivial,
    };
    estimate.started = stored.started.map(started);
    estimate.carried = stored.carried;
    if let Some(outcome) = stored.anchor {
        estimate.anchor = CurrentRefresh::Ready(restore_outcome(outcome, problem)?);
    }
    if let Some(stored) = stored.tracker {
        estimate.tracker = Some(Box::new(tracker::restore(stored, problem, retained)?));
    }
    Ok(())
}

pub(super) fn restore_outcome(stored: v2::Outcome, problem: &Problem) -> Result<Outcome> {
    intact(stored.stride > 0 && stored.redundancy > 0, "estimate")?;
    let mut fit = Fit::new(stored.value, stored.method.into());
    fit.stride = stored.stride;
    fit.redundancy = stored.redundancy;
    for flag in stored.flags {
        fit = fit.flagged(flag.into(), true);
    }

    let neighbors = stored
        .neighbors
        .map(|sum| restore_sum(sum, problem))
        .transpose()?;
    Ok(Outcome {
        fit,
        neighbors: neighbors.map(Arc::new),
    })
}

fn restore_sum(stored: v2::NeighborSum, problem: &Problem) -> Result<NeighborSum> {
    let transform = Transform {
        jitter: stored.jitter,
        marginals: stored.marginals.into_iter().map(Into::into).collect(),
        fence: stored.fence,
        mixing: stored.mixing,
    };
    let keeps_reference = problem.query.reference.is_none() || transform.fence.is_none();
    let is_followed = problem.tracked_statistic().is_some();
    intact(
        is_followed && keeps_reference && transform.is_intact(problem.width()),
        "plan",
    )?;
    tracker::check_origins(&stored.origins, problem)?;

    Ok(NeighborSum {
        plan: NeighborPlan {
            transform,
            exact: stored.exact,
        },
        origins: stored.origins,
        base: stored.base,
    })
}

impl From<&Outcome> for v2::Outcome {
    fn from(Outcome { fit, neighbors }: &Outcome) -> Self {
        Self {
            value: fit.value,
            method: fit.method.into(),
            stride: fit.stride,
            redundancy: fit.redundancy,
            flags: fit.flags.iter().filter_map(store_flag).collect(),
            neighbors: neighbors.as_deref().map(Into::into),
        }
    }
}

impl From<&NeighborSum> for v2::NeighborSum {
    fn from(sum: &NeighborSum) -> Self {
        let Transform {
            jitter,
            marginals,
            fence,
            mixing,
        } = sum.plan.transform.clone();
        Self {
            jitter,
            marginals: marginals.into_iter().map(Into::into).collect(),
            fence,
            mixing,
            exact: sum.plan.exact,
            origins: sum.origins.clone(),
            base: sum.base,
        }
    }
}

impl From<Warp> for MarginalMap {
    fn from(stored: Warp) -> Self {
        match stored {
            Warp::Identity => Self::Identity,
            Warp::Affine { center, scale } => Self::Affine { center, scale },
            Warp::Knots { knots, scores } => Self::Knots { knots, scores },
        }
    }
}

impl From<MarginalMap> for Warp {
    fn from(map: MarginalMap) -> Self {
        match map {
            MarginalMap::Identity => Self::Identity,
            MarginalMap::Affine { center, scale } => Self::Affine { center, scale },
            MarginalMap::Knots { knots, scores } => Self::Knots { knots, scores },
        }
    }
}

same_variants!(
    Method, v2::Method:
    Named, Trivial, Tree, Counts, Ksg, NeighborGraph, NeighborRanks, Copula, Projection, Chain,
    Unmixing, SharedScale
);

/// `None` for a flag that the stream sets at each read.
fn store_flag(flag: Flag) -> Option<v2::Flag> {
    match flag {
        Flag::Constant => Some(v2::Flag::Constant),
        Flag::Ties => Some(v2::Flag::Ties),
        Flag::Saturated => Some(v2::Flag::Saturated),
        Flag::Autocorrelated => Some(v2::Flag::Autocorrelated),
        Flag::NotReady => Some(v2::Flag::NotReady),
        Flag::Sampled | Flag::Stale => None,
    }
}

impl From<v2::Flag> for Flag {
    fn from(stored: v2::Flag) -> Self {
        match stored {
            v2::Flag::Constant => Self::Constant,
            v2::Flag::Ties => Self::Ties,
            v2::Flag::Saturated => Self::Saturated,
            v2::Flag::Autocorrelated => Self::Autocorrelated,
            v2::Flag::NotReady => Self::NotReady,
        }
    }
}
