//! The thresholds by which rows are prepared, with their reasons.

use crate::stats::levels::ATOM_SHARE;

// Duplicates

/// The share of rows that may keep a duplicate which rounding does not explain. It is about the
/// bias in nats, and equals [`ATOM_SHARE`] so that a row just short of an atom is left alone too.
pub(super) const COPIED_SHARE: f64 = ATOM_SHARE;
/// The share that is left once they are split. A few more folds cost little, and a duplicate costs
/// several nats in many columns.
pub(super) const LEFTOVER_SHARE: f64 = 0.002;

// Time

/// The share of a row's neighbors that may be due only to time. It is about the bias in nats.
pub(crate) const TIMELY_SHARE: f64 = 0.02;
/// The neighbors in value that are examined, and the rows on each side that count as near in time.
pub(super) const TIME_NEIGHBORS: usize = 8;
/// The rows of a sorted table stray at least this share as far from their trend over a few rows as
/// over many. A slow series strays much less.
pub(super) const SCATTERED_SHARE: f64 = 0.75;
/// The rows that thinning in time must leave, in all and for each column.
pub(super) const THINNED_ROWS: [usize; 2] = [26, 6];

// Strata

/// A column with at most this many levels has too few to show whether it is smooth.
pub(super) const FEW_LEVELS: usize = 8;
/// The rows that a stratum should keep, for neighbors to resolve a relation within it.
pub(super) const STRATUM_ROWS: usize = 25;
/// The rows that it must keep on average for its mean to leave anything to measure.
pub(crate) const LEAST_STRATUM_ROWS: usize = 4;
/// Levels are in no order if another column's means scatter about their trend by this share of its
/// variance. Blurring them would cost half as many nats.
pub(super) const ROUGHNESS: f64 = 0.02;

// Coordinates

/// Normal scores bend sharp edges, so they replace linear scales only if they show this many more
/// nats of correlation.
pub(super) const SCORE_GAIN: f64 = 0.005;
/// An entropy leaves out glitches, unless more than one row in this many has one. They are a tail.
pub(super) const GLITCH_RARITY: usize = 200;
/// Rows beyond this many robust standard deviations do not shape the whitening.
pub(super) const CORE_DEVIATIONS: f64 = 10.0;
