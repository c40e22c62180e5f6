//! Learning what the time of day and of the week explain of each channel.

use super::bins::Bins;
use crate::monitor::model::{Channel, Season};
use crate::monitor::series::{mean, parts, present, quantile};
use crate::monitor::tuning::*;
use crate::runtime::parallel;

const DAY: i64 = 24 * 3600 * 1_000_000_000;

/// Subtracts the seasons that help on held-out rows.
///
/// Each fold is left less the curve of the other folds, as new rows will be. Its own curve would
/// take up some of its noise, and the limits would come out too tight.
pub(super) fn explain(
    times: &[Option<i64>],
    channels: &[Channel],
    series: &mut [Vec<f64>],
) -> Vec<Season> {
    let mut seasons = Vec::new();
    for period in [DAY, 7 * DAY]
        .into_iter()
        .filter(|&period| covers(times, period))
    {
        let phases: Vec<f64> = times
            .iter()
            .map(|&time| Season::phase(period, time))
            .collect();
        let bins = Bins::new(&phases, SEASON_KNOTS);
        let curves = parallel::map(channels.iter().zip(&mut *series), |(channel, series)| {
            channel
                .varies()
                .then(|| subtract_if_helpful(&bins, series))?
        });
        if curves.iter().any(Option::is_some) {
            seasons.push(Season {
                period,
                curve: bins.curve(curves.iter().map(Option::as_ref)),
            });
        }
    }
    seasons
}

/// Whether the times fall in enough different periods to show a cycle.
fn covers(times: &[Option<i64>], period: i64) -> bool {
    let mut periods: Vec<i64> = times
        .iter()
        .flatten()
        .map(|time| time.div_euclid(period))
        .collect();
    periods.dedup();
    periods.sort_unstable();
    periods.dedup();
    periods.len() >= LEAST_CYCLES
}

/// Returns the values at the knots, if they were subtracted.
fn subtract_if_helpful(bins: &Bins, series: &mut Vec<f64>) -> Option<Vec<f64>> {
    let mut residuals = series.clone();
    for fold in parts(series.len(), FOLDS) {
        bins.subtract(&bins.medians(series, &fold), &mut residuals, fold);
    }

    let median = quantile(&present(series.iter().copied()), 0.5);
    let before = mean(series.iter().map(|value| (value - median).abs()));
    let after = mean(residuals.iter().map(|residual| residual.abs()));
    if after >= WORTH_EXPLAINING * before {
        return None;
    }

    // A median is off the mean of a skewed channel, and levels must have a mean of zero.
    let offset = mean(residuals.iter().copied());
    let values = bins
        .medians(series, &(0..0))
        .iter()
        .map(|median| median + offset)
        .collect();
    *series = residuals.iter().map(|residual| residual - offset).collect();
    Some(values)
}
