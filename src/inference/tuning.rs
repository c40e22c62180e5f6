//! Every threshold of the tests, the networks and the selector, with its reason.
//!
//! `benches/significance.py` and `benches/networks.py` show what moving one costs. A surprise is
//! minus the natural logarithm of a p-value.

// The statistic

/// The most products of features whose correlations are measured. More count as uncorrelated.
pub(super) const MOST_CORRELATED_PRODUCTS: usize = 1024;
/// The multiplications that may go to measuring them. Past it, a sample of the rows serves.
pub(super) const CORRELATION_WORK: usize = 1 << 25;
/// The least rows in that sample.
pub(super) const CORRELATION_ROWS: usize = 256;
/// The products at distant shifts that measure a shared cycle. Their mean is good to an eighth.
pub(super) const SHIFTED_PRODUCTS: usize = 128;

// Growing a regression

/// The share of the rows that a regression must leave free, for residuals to look like noise.
pub(super) const FREE_SHARE: f64 = 1.0 / 3.0;
/// The most indicators of one column of labels. Rarer labels are pooled: time grows as the square.
pub(super) const MOST_INDICATORS: usize = 64;

// A test's conditions

/// A term enters below this p-value, over the square of the number of conditions. A needless term
/// costs only a few rows, and a missing one makes a false discovery.
pub(super) const CONDITION_PVALUE: f64 = 0.05;
/// The functions of all the conditions together, which bounds the memory for each row.
pub(super) const CONDITION_FUNCTIONS: usize = 128;
/// Terms are added until they have this many columns. Time grows as the square, and slow conditions
/// seem to explain any slow side.
pub(super) const MOST_CONDITION_COLUMNS: usize = 256;
/// The degrees offered for one condition, for products of two, and for products of three. Each has
/// about twice the columns of the last, so that few steps reach any size.
pub(super) const DEGREES: [&[usize]; 3] = [&[2, 4, 8, 16, 32], &[1, 2, 4, 6, 9], &[1, 2, 3]];
/// The most products that are screened in a step. With many conditions the degrees are lowered.
pub(super) const SCREENED_PRODUCTS: usize = 4096;
/// How many of the best terms by a rough score are then scored exactly.
pub(super) const SHORTLIST: usize = 2;
/// A term whose rough surprise is lower has no chance of entering.
pub(super) const SHORTLIST_SURPRISE: f64 = 2.0;
/// The degrees offered for a curve of the fit so far, which turns a sum into a function of a sum.
pub(super) const LINK_DEGREES: [usize; 2] = [3, 8];
/// Strata must keep this many rows on average, or their means use up the rows.
pub(super) const STRATUM_ROWS: usize = 3;
/// Numbers with no more levels than this are fitted by their functions, and need no strata.
pub(super) const SMOOTH_LEVELS: usize = 4;
/// The most indicators of a column of labels for whose strata there is no room.
pub(super) const MOST_CONDITION_INDICATORS: usize = 256;
/// The conditions are also fitted to this many waves of each side: spread and skew.
pub(super) const FITTED_WAVES: usize = 3;

// The order of a test's rows

/// A serial term enters below this p-value. About 25 are offered, and both sides must take one for
/// independent rows to pass for a series.
pub(super) const SERIAL_PVALUE: f64 = 0.001;
/// The longest lag of a side's residual. Variances over blocks cover what is slower.
pub(super) const SERIAL_LAGS: usize = 16;
/// The longest lag of its waves, which carry memory of spread and of states.
pub(super) const SERIAL_WAVE_LAGS: usize = 3;
/// The waves that are lagged, and those on which serial terms are scored.
pub(super) const LAGGED_WAVES: usize = 5;
pub(super) const SCORED_WAVES: usize = 2;
/// The degrees offered for a curve in time: a trend, a drift and a cycle.
pub(super) const TREND_DEGREES: [usize; 3] = [1, 4, 16];
/// The degree of the other side that is known meanwhile, so a relation is not taken for memory.
pub(super) const OTHER_SIDE_DEGREE: usize = 12;
/// Numbers in unbroken runs group the table if the runs have this many rows on average.
pub(super) const GROUPED_ROWS: usize = 10;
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

// A test's views

/// The p-value is the least over the views of each one's p-value over its weight. The first two are
/// nearly one test unless tails are heavy, and then the first is cautious, so they share a weight.
pub(super) const LINEAR_WEIGHT: f64 = 0.7;
/// Normal scores, for a monotone relation under heavy tails.
pub(super) const MONOTONE_WEIGHT: f64 = 0.5;
/// The waves of x and of y in each further view, and its weight.
pub(super) const WAVE_VIEWS: [(usize, usize, f64); 4] = [
    (2, 2, 0.1),   // A bend, a fan or a ring
    (5, 5, 0.05),  // A few turns
    (32, 1, 0.02), // y is a fine curve in x
    (1, 32, 0.02),
];
/// Fine structure on both sides. Only plain rows allow it: no regression is fitted to such waves.
pub(super) const PLAIN_VIEW: (usize, usize, f64) = (12, 12, 0.02);
/// A slope that changes with the conditions.
pub(super) const MODULATED_WEIGHT: f64 = 0.08;
/// It may change with products of the conditions too, if those are no more than this.
pub(super) const MODULATING_PRODUCTS: usize = 8;
/// The most waves of one side, over all its columns. Wide sides get fewer for each.
pub(super) const SIDE_FEATURES: usize = 128;
/// The free rows needed for each feature of a view.
pub(super) const ROWS_PER_FEATURE: usize = 4;

// Resampling, for a named estimator

/// Once so many resamples seem as dependent as the original, more could not make a pair a discovery
/// (Besag and Clifford).
pub(super) const DECISIVE: usize = 12;
/// Trials are exchanged if most have this many of their length, which gives 720 orders.
pub(super) const EXCHANGED_TRIALS: usize = 6;

// Stepwise selection, for networks and features

/// The functions of a candidate that are screened: enough for a bend, a step or one cycle.
pub(super) const CURVE_DEGREE: usize = 6;
/// The functions that a chosen curve may be refined to, so that a strong link leaves no trace.
pub(super) const DETAIL_DEGREE: usize = 20;
/// The nats that this must add. Long series would otherwise spend their columns on trifles.
pub(super) const DETAIL_NATS: f64 = 0.01;
/// The functions of a candidate on which the spread may depend.
pub(super) const SPREAD_DEGREE: usize = 3;
/// Past this kurtosis, Laplace's, least squares has half the efficiency of a fit to ranks.
pub(super) const HEAVY_KURTOSIS: f64 = 6.0;
/// The most indicators of a candidate that holds labels, and those that enter products.
pub(super) const CANDIDATE_INDICATORS: usize = 32;
pub(super) const PRODUCT_INDICATORS: usize = 3;
/// Each kind of term's share of the rate of errors. A product's is divided among its partners.
pub(super) const LINE_WEIGHT: f64 = 0.6;
pub(super) const CURVE_WEIGHT: f64 = 0.2;
pub(super) const PRODUCT_WEIGHT: f64 = 0.1;
pub(super) const SPREAD_WEIGHT: f64 = 0.1;
pub(super) const CHANGE_WEIGHT: f64 = 0.05;
/// The surprise by which a curve must beat a line. Curves of slow series fit anything slow.
pub(super) const CURVE_HANDICAP: f64 = 5.0;
/// A new candidate must add to a curve of this degree in the fit so far, for so many classes.
pub(super) const BEND_DEGREE: usize = 4;
pub(super) const BENT_RESPONSES: usize = 10;
/// How many candidates of each kind are scored exactly in a step.
pub(super) const STEP_SHORTLIST: usize = 3;
/// How many products are scored again with their own variance, after a scan that assumes one.
pub(super) const RESCORED_PRODUCTS: usize = 32;
/// That scan clips values at so many standard deviations, so that no one row decides.
pub(super) const SCAN_CLIP: f64 = 3.0;
/// It covers this many columns of a target that holds labels.
pub(super) const SCANNED_RESPONSES: usize = 4;
/// Rows where a term is missing are dropped while this share of the target's is left. Past that the
/// term takes its mean there.
pub(super) const KEPT_SHARE: f64 = 0.25;
/// The least rows of a target. Fewer could not make any link significant.
pub(super) const LEAST_ROWS: usize = 10;
/// A fitted spread is at least this share of the mean one, since a line can pass through zero.
pub(super) const LEAST_SPREAD: f64 = 0.1;
/// A residual is known to this share of the target's deviation, which keeps an exact link finite.
pub(super) const RESOLUTION: f64 = 1e-6;

// Networks

/// A target's search stops at this many terms, or columns, besides its own lags. A series that
/// needs more is not a sparse function of the others, and time grows as the square.
pub(super) const MOST_TERMS: usize = 25;
pub(super) const MOST_COLUMNS: usize = 100;
/// The times that lags may be exchanged for their neighbors. Later rounds seldom change any.
pub(super) const EXCHANGE_ROUNDS: usize = 2;
/// A target's own lags enter first, at this p-value: one that is left out makes false links.
pub(super) const OWN_LAG_PVALUE: f64 = 0.1;
/// The groups get a mean each below this p-value. Needless means bias the lags of short trials.
pub(super) const GROUP_PVALUE: f64 = 0.001;
/// The longest history that is chosen. Neighbors resolve little given more columns.
pub(super) const LONGEST_HISTORY: usize = 8;
/// The chance that a history is longer than it need be.
pub(super) const HISTORY_RATE: f64 = 0.02;

// Features

/// The chance of choosing any feature that adds nothing.
pub(super) const SELECTION_RATE: f64 = 0.05;
/// A target of numbers with no more levels than this is a set of classes, if they repeat.
pub(super) const CLASS_LEVELS: usize = 32;
