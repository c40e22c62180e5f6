//! Fitting the spike detectors, and their limits from held-out rows.

use std::ops::Range;

use super::reference::Reference;
use crate::linalg::{Matrix, select_columns};
use crate::monitor::model::{Channel, Detector, Precision, Recent, Spikes, Workspace};
use crate::monitor::options::MonitorOptions;
use crate::monitor::series::{cycles, present, quantile};
use crate::monitor::tuning::*;
use crate::numeric::lanes::vectorized;
use crate::numeric::special::normal_cdf;
use crate::runtime::{checkpoint, parallel};

/// `None` if the reference has too little to set their limits by.
pub(super) fn fit(
    reference: &Reference,
    channels: &[Channel],
    dependable: &[usize],
    options: &MonitorOptions,
) -> Option<Spikes> {
    // Unrelated cycles correlate by chance over short spans too.
    let is_member = |j: &usize| {
        channels[*j].varies()
            && reference.is_mostly_present(*j)
            && (dependable.contains(j) || !cycles(&present(reference.series(*j))))
    };
    let members: Vec<usize> = (0..channels.len()).filter(is_member).collect();
    let mut weights = vec![f64::NAN; channels.len()];
    for &member in &members {
        weights[member] = scale(&present(reference.series(member))).recip();
    }

    let detector = |place: usize| {
        let deviations = deviations(reference, &weights, options.block(), place);
        let without = |held_out: &Range<usize>| {
            let rows = select_columns(&deviations, &reference.outside(held_out));
            Precision::fit(&rows, &members, SPIKE_RIDGES[place])
        };
        let held_out = parallel::map(reference.folds(), |fold| {
            distances(&without(&fold), &deviations, fold)
        });
        let distances = present(held_out.into_iter().flatten());
        let share = SPIKE_SHARES[place] * options.false_alarm_rate;
        let limit = limit(&distances, share, options)?;
        Some(Detector {
            precision: without(&(0..0)),
            limit,
        })
    };
    Some(Spikes {
        detectors: [detector(0)?, detector(1)?],
        block: options.block(),
        weights,
    })
}

/// The standard deviation, or more for a channel that spikes by habit.
fn scale(levels: &[f64]) -> f64 {
    let range = quantile(levels, 1.0 - SPIKE_TAIL) - quantile(levels, SPIKE_TAIL);
    (range / SPIKE_RANGE).max(1.0)
}

/// What one detector sees of each row.
fn deviations(reference: &Reference, weights: &[f64], block: usize, detector: usize) -> Matrix {
    let mut deviations = reference.levels.clone();
    let mut recent = Recent::new(reference.width());
    for row in 0..reference.rows() {
        if reference.gaps[row] {
            recent = Recent::new(reference.width());
        }
        recent.push(reference.row(row), weights, block);
        recent.deviations(detector, deviations.col_as_slice_mut(row));
    }
    deviations
}

fn distances(precision: &Precision, deviations: &Matrix, rows: Range<usize>) -> Vec<f64> {
    let mut work = Workspace::new(deviations.nrows());
    let distance = |row: usize| {
        checkpoint();
        let row = deviations.col_as_slice(row);
        vectorized!(simd => precision.squared_distance(simd, row, &mut work)).sqrt()
    };
    rows.map(distance).collect()
}

/// The distance that a share of healthy windows exceed.
///
/// The peaks of windows are nearly independent, where rows are not. Their tail is taken to be
/// Pareto, through two quantiles that a few faults in the reference cannot move.
fn limit(distances: &[f64], share: f64, options: &MonitorOptions) -> Option<f64> {
    let peak = |window: &[f64]| window.iter().copied().fold(0.0, f64::max);
    let peaks: Vec<f64> = distances.chunks_exact(options.window).map(peak).collect();
    if peaks.len() < FOLDS {
        return None;
    }

    let typical = quantile(&peaks, 0.5).max(LEAST_LIMIT);
    let high = quantile(&peaks, 0.9).max(typical);
    let index = (high / typical).ln() / (0.5f64 / 0.1).ln();
    let bound = typical * (0.5 / share).powf(index);

    // Where the tail is light that bound is near, and would keep clean data from ever being quiet.
    let median = quantile(distances, 0.5);
    let spread = quantile(distances, normal_cdf(1.0)) - median;
    let floor = median + SPIKE_MARGIN * options.strictness().sqrt() * spread;

    // A short reference has shown few peaks, and its covariance is poor as well.
    Some(bound.max(floor) * options.caution(distances.len()).powi(4))
}
