//! Which channels may be regressed on one another. A chance correlation raises alarms as soon as it
//! fails.

use std::ops::Range;

use nalgebra::DMatrix;

use super::channel::{Channel, MIN_READINGS, SETTLED_ROWS};
use super::fit::Reference;
use super::memory::{cycles, effective_rows, mean, mean_square, present};
use super::precision::Precision;

/// Cycles are parting if a relation learnt on the first half of the reference misses this much more
/// on the second, in mean square. It is about two standard errors for moderately slow noise.
const PARTING: f64 = 1.25;

/// The channels that each joint model covers.
pub(crate) struct Members {
    pub levels: Vec<usize>,
    pub steps: Vec<usize>,
}

impl Members {
    pub fn choose(reference: &Reference, channels: &[Channel]) -> Self {
        let rows = reference.rows();
        // A channel that is mostly missing, or still outside one fold, would swamp the held-out
        // evidence of the rest.
        let is_lively = |&channel: &usize| {
            let changes_in = |fold: Range<usize>| {
                fold.filter(|&row| {
                    reference
                        .lagged(channel, row)
                        .is_some_and(|(now, past)| now != past[0])
                })
                .count()
            };
            let changes: Vec<usize> = reference.folds().map(changes_in).collect();
            2 * channels[channel].readings as usize >= rows
                && changes
                    .iter()
                    .all(|held_out| changes.iter().sum::<usize>() - held_out >= MIN_READINGS)
        };
        let mut steps: Vec<usize> = (0..channels.len()).filter(is_lively).collect();
        if rows < 3 * steps.len() {
            steps.clear();
        }
        Self {
            levels: dependable_levels(reference, channels, &steps),
            steps,
        }
    }
}

/// A channel that wanders, drifts or cycles correlates with others of its kind by chance, so it
/// must show more.
fn dependable_levels(
    reference: &Reference,
    channels: &[Channel],
    candidates: &[usize],
) -> Vec<usize> {
    let (scores, local, half) = (
        &reference.scores,
        detrended(reference),
        reference.rows() / 2,
    );
    let [whole, nearby, early] = [scores, &local, &scores.columns(0, half).into_owned()]
        .map(|rows| Precision::fit(rows, candidates));
    // The others explain most of it, even without the trends, and they leave something that
    // settles.
    let is_anchored = |channel: usize| {
        nearby.spreads[channel].powi(2) < 0.5 * mean_square(local.row(channel).iter().copied())
            && effective_rows(&present(whole.residuals(scores, channel))) >= SETTLED_ROWS
    };
    // Any regression misses more on new rows, and the more so the more channels it has.
    let allowed = PARTING * (half + candidates.len()) as f64 / (half - candidates.len()) as f64;
    let keeps_phase = |channel: usize| {
        let misses = early.residuals(scores, channel);
        mean_square(misses[half..].iter().copied())
            < allowed * mean_square(misses[..half].iter().copied())
    };
    let is_dependable = |&channel: &usize| {
        if cycles(&present(reference.series(channel))) {
            is_anchored(channel) && keeps_phase(channel)
        } else {
            !(channels[channel].wanders() || channels[channel].drifts()) || is_anchored(channel)
        }
    };
    candidates.iter().copied().filter(is_dependable).collect()
}

/// The scores less a line through each fold, which leaves little of any trend.
fn detrended(reference: &Reference) -> DMatrix<f64> {
    let mut scores = reference.scores.clone();
    for fold in reference.folds() {
        for mut series in scores.columns_range_mut(fold).row_iter_mut() {
            let (center, middle) = (
                mean(series.iter().copied()),
                (series.len() as f64 - 1.0) / 2.0,
            );
            let times = || (0..series.len()).map(|row| row as f64 - middle);
            let slope = mean(
                series
                    .iter()
                    .zip(times())
                    .map(|(score, time)| (score - center) * time),
            ) / mean_square(times());
            series
                .iter_mut()
                .enumerate()
                .for_each(|(row, score)| *score -= center + slope * (row as f64 - middle));
        }
    }
    scores
}
