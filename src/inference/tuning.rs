//! The thresholds of the tests, the networks and the selector, with their reasons.
//!
//! `benches/significance.py` and `benches/networks.py` show what moving one costs.

// A test's conditions

/// The chance that any needless term enters. It costs only a few rows, and a missing one makes a
/// false discovery.
pub(super) const CONDITION_RATE: f64 = 0.25;
/// Terms are added until they have this many columns. Time grows as the square, and slow conditions
/// seem to explain any slow side.
pub(super) const CONDITION_CURVES: usize = 256;
/// Strata must keep this many rows on average, or their means use up the rows.
pub(super) const ROWS_PER_MEAN: usize = 3;
/// The conditions are also fitted to this many waves of each side: spread and skew.
pub(super) const FITTED_WAVES: usize = 3;

// The order of a test's rows

/// A serial term, or a mean for each group, enters below this p-value. About 25 are offered, and
/// both sides must take one for independent rows to pass for a series.
pub(super) const SERIAL_PVALUE: f64 = 0.001;
/// The longest lag of a side's residual. Variances over blocks cover what is slower.
pub(super) const SERIAL_LAGS: usize = 16;
/// The longest lag of its waves, which carry the past of its spread and of its states.
pub(super) const SERIAL_WAVE_LAGS: usize = 3;
/// The waves that are lagged, and those on which serial terms are scored.
pub(super) const LAGGED_WAVES: usize = 5;
pub(super) const SCORED_WAVES: usize = 2;
/// The degrees offered for a curve in time: a trend, a drift and a cycle.
pub(super) const TREND_DEGREES: [usize; 3] = [1, 4, 16];
/// The degree of the other side that is known meanwhile, so that a relation is not taken for a past.
pub(super) const OTHER_SIDE_DEGREE: usize = 12;
/// Beside a sorted column, a side whose past leaves less than this share of its variance wanders
/// like a random walk, and seems to differ between any two periods. It means a correlation of 0.9.
pub(super) const WANDERING_SHARE: f64 = 0.2;
/// The conditions at each lag up to this one join the same lag of a side.
pub(super) const CONDITION_LAGS: usize = 2;
/// A condition wanders if what is new in its rows adds up to fewer variances than this. A random
/// walk has about 10.
pub(super) const WANDERING_ROWS: f64 = 60.0;
/// Given such a condition, a slow side is measured from its mean over this share of the rows.
pub(super) const RECENT_SHARE: f64 = 0.025;

// A test's views, besides the curved ones

/// The p-value is the least over the views of each one's p-value over its weight. The first two are
/// nearly one test unless tails are heavy, and then the first is cautious, so they share a weight.
pub(super) const LINEAR_WEIGHT: f64 = 0.7;
/// Normal scores, for a monotone relation under heavy tails.
pub(super) const MONOTONE_WEIGHT: f64 = 0.5;
/// Fine structure on both sides. Only plain rows allow it: no regression is fitted to such waves.
pub(super) const PLAIN_VIEW: (usize, usize, f64) = (12, 12, 0.02);
/// A slope that changes with the conditions.
pub(super) const MODULATED_WEIGHT: f64 = 0.08;
/// It may change with products of the conditions too, if those are no more than this.
pub(super) const MODULATING_PRODUCTS: usize = 8;
/// The most waves of one side, over all its columns. Wide sides get fewer for each.
pub(super) const SIDE_FEATURES: usize = 128;

// Resampling, for a named estimator

/// Once this many resamples seem as dependent as the original, more could not make a pair a
/// discovery (Besag and Clifford).
pub(super) const DECISIVE: usize = 12;
/// Trials are exchanged if most have this many of their length, which gives 720 orders.
pub(super) const EXCHANGED_TRIALS: usize = 6;

// Stepwise selection, for networks and features

/// How many terms of each kind are tested in a step.
pub(super) const SHORTLIST: usize = 3;
/// The further -log p that an effect on the spread forfeits, so that it has a tenth of the errors.
pub(super) const SPREAD_PENALTY: f64 = 2.0;
/// A new predictor must add to a curve of this degree in the fit so far, for this many classes.
pub(super) const BEND_DEGREE: usize = 4;
pub(super) const BENT_RESPONSES: usize = 10;
/// Rows where a term is missing are dropped while this share of the target's is left. Past that the
/// term takes its mean there.
pub(super) const KEPT_SHARE: f64 = 0.25;
/// The least rows of a target. Fewer could not make any link significant.
pub(super) const LEAST_ROWS: usize = 10;

// Networks

/// A target's search stops at this many terms, or columns, besides its own lags. A series that
/// needs more is not a sparse function of the others, and time grows as the square.
pub(super) const MOST_TERMS: usize = 25;
pub(super) const MOST_COLUMNS: usize = 100;
/// A target's own lags enter first, at this p-value: one that is left out makes false links.
pub(super) const OWN_LAG_PVALUE: f64 = 0.1;
/// The longest history that is chosen. Neighbors resolve little given more columns.
pub(super) const LONGEST_HISTORY: usize = 8;
/// The chance that a history is longer than it need be.
pub(super) const HISTORY_RATE: f64 = 0.02;

// Features

/// The chance of choosing any feature that adds nothing.
pub(super) const SELECTION_RATE: f64 = 0.05;
/// A target of numbers with no more levels than this is a set of classes, if they repeat.
pub(super) const CLASS_LEVELS: usize = 32;
