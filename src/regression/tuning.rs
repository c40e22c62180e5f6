//! The thresholds of regressions, with their reasons.

// The basis

/// The most indicators of one column of labels. Rarer labels are pooled: time grows as the square.
pub(crate) const MOST_INDICATORS: usize = 128;
/// The highest degree of a curve in one column of numbers.
pub(super) const HIGHEST_DEGREE: usize = 32;
/// The degrees of each member in a term of one, two and three predictors, from coarse to fine. Each
/// has about twice the columns of the last, so that few tests reach any size.
pub(super) const DEGREES: [&[&[usize]]; 3] = [
    &[
        &[1],
        &[2],
        &[4],
        &[8],
        &[16],
        &[HIGHEST_DEGREE],
        &[MOST_INDICATORS],
    ],
    &[&[1, 1], &[6, 1], &[1, 6], &[4, 4], &[6, 6], &[9, 9]],
    &[&[1, 1, 1], &[2, 2, 2], &[3, 3, 3]],
];

// Forward selection

/// A column that keeps less of its sum of squares is in the span already, up to rounding.
pub(crate) const NEGLIGIBLE: f64 = 1e-10;
/// The share of the rows that a regression must leave free, for residuals to look like noise.
pub(crate) const FREE_SHARE: f64 = 1.0 / 3.0;
/// The shares of the rate of errors that go to lines, and to each other kind of term.
pub(super) const LINE_WEIGHT: f64 = 0.6;
pub(super) const TERM_WEIGHT: f64 = 0.1;
/// The -log p by which a curve must beat a line. Curves of slow series fit anything slow.
pub(super) const CURVE_PENALTY: f64 = 5.0;
/// The nats that a finer curve must add, or long tables would spend their columns on trifles.
pub(crate) const LEAST_GAIN: f64 = 0.001;

// Expansions

/// The chance that an estimate's regression takes any useless term in a round.
pub(super) const EXPANSION_RATE: f64 = 0.05;
/// It takes at most one curved function for this many rows.
pub(crate) const ROWS_PER_FUNCTION: usize = 16;
/// The most that it takes for a whole side, and for one mean or scale. Time grows as the square.
pub(crate) const SIDE_CURVES: usize = 160;
pub(crate) const MEAN_CURVES: usize = 48;
/// The times that the predictors are screened again for the same responses.
pub(crate) const ROUNDS: usize = 4;
/// The most predictors that are tried in surfaces, and that enter alone before all are tried.
pub(super) const MOST_ACTIVE: usize = 9;
/// The most variates, or linked columns, that the other side is expanded against.
pub(super) const MOST_TARGETS: usize = 4;

// Canonical pairs

/// Expansion goes on while a round adds this share to the Gaussian information of the variates.
pub(super) const SETTLED_GAIN: f64 = 0.01;
/// A variate adds nothing new if earlier ones predict this share of its variance.
pub(super) const PREDICTED_SHARE: f64 = 0.55;
/// It adds no dimension if it shares this many nats with them. A shared scale gives up to 0.7.
pub(super) const TANGLED_INFORMATION: f64 = 1.2;
/// Many conditions are replaced by at most this many functions of them.
pub(crate) const SUMMARY_COLUMNS: usize = 2;

// The views of a test

/// The waves of x and of y in each view of a curved relation, and its share of the rate of errors.
pub(crate) const WAVE_VIEWS: [(usize, usize, f64); 4] = [
    (2, 2, 0.1),   // A bend, a fan or a ring
    (5, 5, 0.05),  // A few turns
    (32, 1, 0.02), // y is a fine curve in x
    (1, 32, 0.02),
];
/// The free rows that a view needs for each of its features.
pub(crate) const ROWS_PER_WAVE: usize = 4;
