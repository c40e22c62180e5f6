//! The thresholds at which the default changes its method, with their reasons.
//!
//! `benches/thresholds.py` sweeps an input across each one, and `benches/ablation.py` shows what
//! each rival earns.

use crate::methods::tuning::SINGLETON_SHARE;

/// The share of singletons up to which this many `rows` are counted. The bias of counts is up to
/// half of that share, which matters less beside the noise of few rows.
pub(super) fn most_singletons(rows: usize) -> f64 {
    SINGLETON_SHARE + 1.0 / (rows as f64).sqrt()
}

/// One sample's own counts serve up to this share, where Grassberger's bias reaches 0.05 nats.
pub(super) const SPARSE_SINGLETON_SHARE: f64 = 0.35;
/// From this many rows of two scalars, the tree is far quicker than KSG.
pub(super) const TREE_ROWS: usize = 20_000;

/// It is as accurate while it extrapolates no more than this many nats of its value. A straight
/// relation stays near that, and one that bends within a cell goes far past it.
pub(super) fn tolerated_remainder(value: f64) -> f64 {
    0.008 + 0.015 * value
}

/// KSG in three or four columns is as accurate as any projection while k changes it by no more.
pub(super) fn tolerated_blur(value: f64) -> f64 {
    0.03 + 0.1 * value
}

/// A tree takes its axes in turn, so it would not get round to separating more strata than this.
pub(super) const TREE_STRATA: usize = 16;
/// In more columns, a graph's entropy has more bias than the columns' entropies and their copula.
pub(super) const GRAPH_COLUMNS: usize = 3;
/// With fewer rows than this in a stratum, the ranks of neighbors blur a divergence.
pub(super) const RANKED_STRATUM_ROWS: usize = 100;

// Many columns

/// Neighbors resolve a smooth relation in up to this many columns.
pub(super) const NEIGHBOR_COLUMNS: usize = 4;
/// Up to this many they can still see what no regression finds, such as three squares at once.
pub(super) const KSG_COLUMNS: usize = 6;
/// Against labels alone they serve for up to this many variates.
pub(super) const LABELED_VARIATES: usize = 6;
/// From this many smooth conditions, a ball is too wide to hold them fixed.
pub(super) const PROJECTED_CONDITIONS: usize = 4;
/// Fewer rows than this cannot show which functions matter.
pub(super) const PROJECTED_ROWS: usize = 50;
/// More rows than this are regressed in folds, which bounds the memory.
pub(crate) const REGRESSED_ROWS: usize = 1 << 14;
/// The most variates that a classifier takes. Its time for each class grows as their square.
pub(super) const CLASSIFIED_VARIATES: usize = 48;
/// Neighbors in all the columns compete for a divergence in up to this many columns.
pub(super) const RANKED_COLUMNS: usize = 8;
/// They do too past this share of the log of the reference's rows, where a score's falls short.
pub(super) const LARGE_DIVERGENCE: f64 = 0.4;
/// The most columns that are unmixed. With more, the rotation seldom settles.
pub(super) const MOST_UNMIXED: usize = 64;
