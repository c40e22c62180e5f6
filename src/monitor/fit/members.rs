//! Which channels may be regressed on one another. A chance correlation alarms when it fails.

use std::ops::Range;

use super::reference::Reference;
use crate::linalg::Matrix;
use crate::monitor::model::{Channel, Precision};
use crate::monitor::series::{Line, cycles, effective_rows, mean_square, present};
use crate::monitor::tuning::{MIN_READINGS, PARTING, ROWS_PER_MEMBER, SETTLED_ROWS, UNEXPLAINED};

/// Keeps the covariance of duplicated channels invertible, and is far below any sensor's noise.
const RIDGE: f64 = 1e-9;

/// The channels that each joint model covers.
pub(super) struct Members {
    pub levels: Vec<usize>,
    pub innovations: Vec<usize>,
}

impl Members {
    pub fn choose(reference: &Reference, channels: &[Channel]) -> Self {
        let mut lively: Vec<usize> = (0..channels.len())
            .filter(|&channel| is_lively(reference, channel))
            .collect();
        if reference.rows() < ROWS_PER_MEMBER * lively.len() {
            lively.clear();
        }
        Self {
            levels: dependable_levels(reference, channels, &lively),
            innovations: lively,
        }
    }
}

/// The model of some centered rows. One channel alone has nothing to be checked against.
pub(super) fn joint_model(rows: &Matrix, members: &[usize]) -> Precision {
    Precision::fit(rows, if members.len() > 1 { members } else { &[] }, RIDGE)
}

/// A channel that is mostly missing, or still outside one fold, would swamp the held-out evidence
/// of the rest.
fn is_lively(reference: &Reference, channel: usize) -> bool {
    let changes_in = |fold: Range<usize>| {
        let lagged = fold.filter_map(|row| reference.lagged(channel, row));
        lagged.filter(|(now, past)| *now != past[0]).count()
    };
    let changes: Vec<usize> = reference.folds().map(changes_in).collect();
    let total: usize = changes.iter().sum();
    reference.is_mostly_present(channel)
        && changes
            .iter()
            .all(|held_out| total - held_out >= MIN_READINGS)
}

/// A channel that wanders, drifts or cycles correlates with others of its kind by chance, so it
/// must show more.
fn dependable_levels(
    reference: &Reference,
    channels: &[Channel],
    candidates: &[usize],
) -> Vec<usize> {
    let levels = &reference.levels;
    let detrended = detrended(reference);
    let half = reference.rows() / 2;
    let whole = joint_model(levels, candidates);
    let local = joint_model(&detrended, candidates);
    let early = joint_model(&levels.subcols(0, half).to_owned(), candidates);

    // The others explain most of it, even without the trends, and leave something that settles.
    let is_explained = |channel: usize| {
        let variance = mean_square(detrended.row(channel).iter().copied());
        local.spreads[channel].powi(2) < UNEXPLAINED * variance
            && effective_rows(&present(whole.signed_residuals(levels, channel))) >= SETTLED_ROWS
    };

    // Any regression does worse on new rows, and the more so the more channels it has.
    let allowed = PARTING * (half + candidates.len()) as f64 / (half - candidates.len()) as f64;
    let keeps_phase = |channel: usize| {
        let residuals = early.signed_residuals(levels, channel);
        let (seen, new) = residuals.split_at(half);
        mean_square(new.iter().copied()) < allowed * mean_square(seen.iter().copied())
    };

    let is_dependable = |&channel: &usize| {
        if cycles(&present(reference.series(channel))) {
            is_explained(channel) && keeps_phase(channel)
        } else if channels[channel].wanders() || channels[channel].drifts() {
            is_explained(channel)
        } else {
            true
        }
    };
    candidates.iter().copied().filter(is_dependable).collect()
}

/// The levels less a line through each fold, which leaves little of any trend.
fn detrended(reference: &Reference) -> Matrix {
    let mut levels = reference.levels.clone();
    for fold in reference.folds() {
        for series in levels.get_mut(.., fold).row_iter_mut() {
            let line = Line::through(&series.as_ref().iter().copied().collect::<Vec<_>>());
            for (row, level) in series.iter_mut().enumerate() {
                *level -= line.at(row);
            }
        }
    }
    levels
}
