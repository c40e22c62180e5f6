//! The ways to compute an estimate.

pub(crate) mod automatic;
mod bias;
pub(crate) mod copula;
pub(crate) mod counts;
pub(crate) mod dependence;
pub(crate) mod divergence;
pub(crate) mod entropy;
mod fit;
mod ladder;
mod rungs;

pub(crate) use fit::{Fit, NeighborPlan, Tracking};
