//! Data-dependent partitions (Silva and Narayanan) and the estimates from their cells' counts.

mod counter;
mod cuts;
mod divergence;
mod grid;
mod grow;
mod information;
pub(crate) mod kernel;
mod masses;
mod rules;

pub(crate) use counter::{CellCounter, Comparison};
pub(crate) use cuts::{Cut, Cuts, Router};
pub(crate) use divergence::{divergence, log_ratios};
pub(crate) use information::information;
pub(crate) use rules::{Scheme, slabs};
