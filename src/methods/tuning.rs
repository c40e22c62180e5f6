//! The thresholds within the default's methods, with their reasons.

/// Counts serve while at most this share of the rows have no duplicate. That share is also the
/// chance of a row that has not been seen (Good and Turing).
pub(crate) const SINGLETON_SHARE: f64 = 0.03;

/// The singletons that this many `rows` may have before their bias is measured by a shuffle. With
/// fewer, it is below a thousandth of a nat or the shuffle's own noise.
pub(super) fn harmless_singletons(rows: usize) -> usize {
    rows / 500 + rows.isqrt().min(16)
}

/// A dependence or a divergence more than this over √n below zero is wrong, and gives way to 0.
pub(super) const NEGATIVE_ERRORS: f64 = 2.0;
/// A value is `saturated` within this many nats of the most that cells or balls of its size show.
pub(super) const SATURATED_MARGIN: f64 = 1.5;
/// So is one whose fitted functions gained this share of it, since weaker ones would go unseen.
pub(crate) const OPTIMISM_SHARE: f64 = 0.15;

// Extrapolated KSG. Errors are in units of the standard error at k = 1.

/// The values of k.
pub(super) const KSG_NEIGHBORS: [usize; 5] = [1, 2, 4, 8, 16];
/// From this many rows the last is left out. It only lessens noise, and takes a third of the time.
pub(super) const QUIET_ROWS: usize = 1 << 13;
/// A k needs this many times as many rows in a stratum.
pub(super) const ROWS_PER_NEIGHBOR: usize = 6;
/// Regression adds noise, so it is used only from the Gaussian dependence, in nats, that starts to
/// trouble KSG: for vectors, and for two scalars.
pub(super) const REGRESSED_VECTORS: f64 = 0.03;
pub(super) const REGRESSED_SCALARS: f64 = 1.0;
/// Strata are far from Gaussian, so their share of a variance anchors at most this many nats.
pub(super) const WEAK_STRATA: f64 = 0.05;
/// An excess over the Gaussian part of fewer standard errors is shrunk away, unless a test sees it.
pub(super) const EXCESS_ERRORS: f64 = 2.5;
/// So is a slope in k of fewer than this many, where there is an excess and where there is none.
pub(super) const SLOPE_ERRORS: f64 = 1.0;
pub(super) const LONE_SLOPE_ERRORS: f64 = 2.25;
/// The largest k that is extrapolated from where there is an excess, which a larger k would blur.
/// Local values use it too, since single rows are noisier than their mean.
pub(super) const SHARP_NEIGHBORS: usize = 8;
/// The most errors of bias that are trusted to follow a power of k.
pub(super) const TRUSTED_BIAS: f64 = 5.0;
/// Where rows cannot resolve a relation, halving k adds log 2 nats. This much is `saturated`.
pub(super) const SATURATED_GAIN: f64 = 0.3;

// Entropy

/// The outer quantiles span 0.35 of the inner ones at a wall, and 1.2 in a normal tail. Between
/// these two ratios an end is partly a wall.
pub(super) const WALL_RATIO: f64 = 0.35;
pub(super) const TAIL_RATIO: f64 = 0.85;
