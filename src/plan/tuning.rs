//! Every threshold of the default, with its unit and its reason.
//!
//! `benches/thresholds.py` sweeps an input across each one at which the method changes. Sizes that
//! only trade time for precision, such as how many rows are probed, stay beside their code.

/// Standard errors by which a statistic must pass its threshold, so that chance seldom decides.
pub(crate) const SIGNIFICANT: f64 = 3.0;

// Levels

/// Gaps below one of these shares of the span of the 48 gaps beside them may be float noise. Single
/// precision leaves the first in the difference of two readings.
pub(crate) const NOISE_GAPS: [f64; 2] = [1e-3, 2e-5];
/// They are, if they are this many times as common as between continuous values.
pub(crate) const NOISE_EXCESS: f64 = 5.0;
/// Two values this close, beside both their size and the column's spread, differ by float noise.
pub(crate) const LAST_DIGITS: f64 = 1e-9;
/// A gap is one step of rounding if it is within this factor of the least other gap nearby. That
/// lets the step drift, as it does on a logarithmic scale.
pub(crate) const STEP_DRIFT: f64 = 1.25;
/// Three gaps in a row are even if they differ by less than this share.
pub(crate) const EVEN_GAPS: f64 = 0.01;

// Twins

/// A row that makes up this share of all rows is a value in its own right, and not a copy.
pub(crate) const ATOM_SHARE: f64 = 0.01;
/// An atom also has this many rows, or any pair of twins in a small table would be one.
pub(crate) const ATOM_ROWS: usize = 8;
/// The share of rows that may keep a twin which rounding does not explain. It is about the bias in
/// nats, and equals [`ATOM_SHARE`] so that a row just short of an atom is left alone too.
pub(crate) const COPIED_SHARE: f64 = ATOM_SHARE;
/// The share that is left once they are dealt. A few more hands cost little, and a twin costs
/// several nats in many columns.
pub(crate) const LEFTOVER_SHARE: f64 = 0.002;
/// Near misses count along the finest column, and those with at most this many times fewer levels.
pub(crate) const COARSER_LEVELS: usize = 4;

// Time

/// The share of a row's neighbors that may be due only to time. It is about the bias in nats.
pub(crate) const TIMELY_SHARE: f64 = 0.02;
/// The neighbors in value that are examined, and the rows on each side that count as near in time.
pub(crate) const TIME_NEIGHBORS: usize = 8;
/// Rows scatter if they move at least this share as far in one row as in eight. A random walk moves
/// 0.35 as far.
pub(crate) const SCATTERED_MOVEMENT: f64 = 0.7;
/// They are in order of a key if, stretch by stretch, they explain this share of their places.
pub(crate) const KEYED_VARIANCE: f64 = 0.9;
/// The rows that thinning in time must leave, in all and for each column.
pub(crate) const THINNED_ROWS: usize = 26;
pub(crate) const THINNED_ROWS_PER_COLUMN: usize = 6;

// Strata

/// A column with at most this many levels has too few to show whether it is smooth.
pub(crate) const FEW_LEVELS: usize = 8;
/// The rows that a stratum should keep, for neighbors to resolve a relation within it.
pub(crate) const STRATUM_ROWS: usize = 25;
/// The rows that it must keep even for a further column whose levels are in no order.
pub(crate) const LEAST_STRATUM_ROWS: usize = 4;
/// With fewer rows than this in a stratum, the ranks of neighbors blur a divergence.
pub(crate) const RANKED_STRATUM_ROWS: usize = 100;
/// Levels are in no order if another column's means scatter about their trend by this share of its
/// variance. Blurring them would cost half as many nats.
pub(crate) const ROUGHNESS: f64 = 0.02;

// The choice of method

/// A dependence is counted while at most this share of the rows have no twin. That share is also
/// the chance of a row that has not been seen (Good and Turing).
pub(crate) const SINGLETON_SHARE: f64 = 0.03;

/// The same for so many rows. The bias of counts is up to half of that share, which matters less
/// beside the noise of few rows.
pub(crate) fn most_singletons(rows: usize) -> f64 {
    SINGLETON_SHARE + 1.0 / (rows as f64).sqrt()
}

/// The singletons that so many rows may have before their bias is measured by a shuffle. With
/// fewer, it is below a thousandth of a nat or the shuffle's own noise.
pub(crate) fn harmless_singletons(rows: usize) -> usize {
    rows / 500 + rows.isqrt().min(16)
}

/// One sample's own counts serve up to this share, where Grassberger's bias reaches 0.05 nats.
pub(crate) const SPARSE_SINGLETON_SHARE: f64 = 0.35;
/// From this many rows of two scalars, the tree is far quicker than KSG.
pub(crate) const TREE_ROWS: usize = 20_000;

/// It is as accurate while it extrapolates no more than this many nats of its value. A straight
/// relation stays near that, and one that bends within a cell goes far past it.
pub(crate) fn tolerated_remainder(value: f64) -> f64 {
    0.008 + 0.015 * value
}

/// A tree takes its axes in turn, so it would not get round to separating more strata than this.
pub(crate) const TREE_STRATA: usize = 16;
/// In more columns, a graph's entropy has more bias than the columns' entropies and their copula.
pub(crate) const GRAPH_COLUMNS: usize = 3;
/// A dependence or a divergence more than this over √n below zero is wrong, and gives way to 0.
pub(crate) const NEGATIVE_ERRORS: f64 = 2.0;

// Coordinates

/// Normal scores bend sharp edges, so they replace linear scales only if they show this many more
/// nats of correlation.
pub(crate) const SCORE_GAIN: f64 = 0.005;
/// The regression on the conditions takes at most one function of them for so many rows.
pub(crate) const ROWS_PER_FEATURE: usize = 16;

// Extrapolated KSG. Errors are in units of the standard error at k = 1.

/// The values of k.
pub(crate) const KSG_NEIGHBORS: [usize; 5] = [1, 2, 4, 8, 16];
/// From so many rows the last is left out. It only lessens noise, and takes a third of the time.
pub(crate) const QUIET_ROWS: usize = 1 << 13;
/// A k needs this many times as many rows in a stratum.
pub(crate) const ROWS_PER_NEIGHBOR: usize = 6;
/// Regression adds noise, so it is used only from the Gaussian dependence, in nats, that starts to
/// trouble KSG: for vectors, and for two scalars.
pub(crate) const REGRESSED_VECTORS: f64 = 0.03;
pub(crate) const REGRESSED_SCALARS: f64 = 1.0;
/// Strata are far from Gaussian, so their share of a variance anchors at most so many nats.
pub(crate) const WEAK_STRATA: f64 = 0.05;
/// An excess over the Gaussian part of fewer standard errors is shrunk away.
pub(crate) const EXCESS_ERRORS: f64 = 2.5;
/// So is a slope in k of fewer than this many, where there is an excess and where there is none.
pub(crate) const SLOPE_ERRORS: f64 = 1.0;
pub(crate) const LONE_SLOPE_ERRORS: f64 = 2.25;
/// The largest k that is extrapolated from where there is an excess, which a larger k would blur.
pub(crate) const SHARP_NEIGHBORS: usize = 8;
/// The most errors of bias that are trusted to follow a power of k.
pub(crate) const TRUSTED_BIAS: f64 = 5.0;
/// Where rows cannot resolve a relation, halving k adds log 2 nats. This much is `saturated`.
pub(crate) const SATURATED_GAIN: f64 = 0.3;
/// So is a value within this many nats of the most that cells or balls of its size can show.
pub(crate) const SATURATED_MARGIN: f64 = 1.5;

// Many columns. `benches/vectors.py` shows what moving these costs.

/// KSG alone resolves a dependence between sides of up to so many columns in all.
pub(crate) const NEIGHBOR_COLUMNS: usize = 4;
/// Up to so many it can still see what no regression finds. Past that it is slow and blind.
pub(crate) const KSG_COLUMNS: usize = 6;
/// From so many smooth conditions, a ball is too wide to hold them fixed.
pub(crate) const PROJECTED_CONDITIONS: usize = 4;
/// They are then replaced by at most so many functions of them.
pub(crate) const SUMMARY_COLUMNS: usize = 2;
/// Fewer rows than this cannot show which functions matter.
pub(crate) const PROJECTED_ROWS: usize = 50;
/// More rows than this are regressed in parts, which bounds the memory.
pub(crate) const REGRESSED_ROWS: usize = 1 << 15;
/// A term enters a regression if chance would do as well less than once in exp of this many times.
pub(crate) const TERM_SURPRISE: f64 = 3.0;
/// The most curved functions in a regression, and indicators of labels. Time grows as their square.
pub(crate) const MOST_CURVES: usize = 160;
pub(crate) const MOST_INDICATORS: usize = 128;
/// A variate adds nothing new if earlier ones predict this share of its variance.
pub(crate) const PREDICTED_SHARE: f64 = 0.55;
/// It adds no dimension if it shares this many nats with them. A shared scale gives up to 0.7.
pub(crate) const TANGLED_INFORMATION: f64 = 1.2;
/// Expansion goes on while a round adds this share to the Gaussian information of the variates.
pub(crate) const SETTLED_GAIN: f64 = 0.01;
/// The most variates that a classifier takes. Its time for each class grows as their square.
pub(crate) const CLASSIFIED_VARIATES: usize = 48;
/// Neighbors in all the columns compete for a divergence in up to so many columns.
pub(crate) const RANKED_COLUMNS: usize = 8;
/// They do too past this share of the log of the reference's rows, where a score's falls short.
pub(crate) const LARGE_DIVERGENCE: f64 = 0.4;
/// The most columns that are unmixed. With more, the rotation seldom settles.
pub(crate) const MOST_UNMIXED: usize = 64;
/// A less plain estimate must be greater by this over √n to stand.
pub(crate) const RIVAL_ERRORS: f64 = 1.0;
/// A value is `saturated` if fitting its variates gained this share of it, since weaker ones would
/// then go unseen, or if curved means gave this share of a chain's.
pub(crate) const OPTIMISM_SHARE: f64 = 0.15;
pub(crate) const CURVED_SHARE: f64 = 0.25;

// Entropy

/// Values beyond so many robust standard deviations are glitches, and are left out.
pub(crate) const GLITCH_DEVIATIONS: f64 = 1000.0;
/// If they are more than one in so many, they are a tail instead.
pub(crate) const GLITCH_RARITY: usize = 200;
/// Rows beyond so many robust standard deviations do not shape the whitening.
pub(crate) const CORE_DEVIATIONS: f64 = 10.0;
/// The outer quantiles span 0.35 of the inner ones at a wall, and 1.2 in a normal tail. Between
/// these two ratios an end is partly a wall.
pub(crate) const WALL_RATIO: f64 = 0.35;
pub(crate) const TAIL_RATIO: f64 = 0.85;
/// A column is tame if no value is this many standard deviations past a normal sample's greatest.
pub(crate) const TAME_DEVIATIONS: f64 = 1.5;
