//! Learning what the mode and the loads explain of each channel.

use std::collections::BTreeMap;

use super::bins::Bins;
use super::channels::carry_forward;
use crate::error::{Result, ensure};
use crate::monitor::model::{Channel, Mode, Profile};
use crate::monitor::series::{mean, mean_square, present};
use crate::monitor::tuning::*;
use crate::numeric::sort::sorted;
use crate::runtime::parallel;
use crate::sample::Column;

/// Each row looks through them all.
const MAX_MODES: usize = 256;

/// The rows of the reference, grouped by their context.
pub(super) struct Context {
    labels: Vec<usize>,
    loads: Vec<usize>,
    groups: Vec<Group>,
}

/// The rows in one mode.
struct Group {
    key: Vec<f64>,
    rows: Vec<usize>,
    /// One for each load, over these rows only.
    bins: Vec<Bins>,
}

/// One channel in one mode.
struct Explanation {
    offset: f64,
    /// For each load, the values at its knots.
    curves: Vec<Vec<f64>>,
    residuals: Vec<f64>,
}

impl Context {
    /// `explaining` holds the positions of the context columns. A missing value in one of them
    /// means that it has not changed.
    pub fn new(
        columns: &[Column],
        are_labels: &[bool],
        explaining: &[usize],
        rows: usize,
    ) -> Result<Self> {
        let read = |&column: &usize| {
            let finite = |&value: &f64| {
                if value.abs() < f64::MAX {
                    value + 0.0
                } else {
                    f64::NAN
                }
            };
            let mut series: Vec<f64> = columns[column].values[..rows].iter().map(finite).collect();
            carry_forward(&mut series, u64::MAX);
            (column, series)
        };
        let contexts = explaining.iter().map(read);
        let (labels, loads): (Vec<_>, Vec<_>) =
            contexts.partition(|(column, series)| are_labels[*column] || are_codes(series));

        let mut rows_by_key: BTreeMap<Vec<u64>, Vec<usize>> = BTreeMap::new();
        for row in (0..rows).filter(|&row| labels.iter().all(|(_, series)| !series[row].is_nan())) {
            let key = labels
                .iter()
                .map(|(_, series)| series[row].to_bits())
                .collect();
            rows_by_key.entry(key).or_default().push(row);
        }
        rows_by_key.retain(|_, rows| rows.len() >= MIN_READINGS);
        let modes = rows_by_key.len();
        ensure!(
            (1..=MAX_MODES).contains(&modes),
            "context gives {modes} modes with {MIN_READINGS} rows or more; \
             there must be from 1 to {MAX_MODES}"
        );

        let group = |(key, rows): (Vec<u64>, Vec<usize>)| Group {
            key: key.into_iter().map(f64::from_bits).collect(),
            bins: loads
                .iter()
                .map(|(_, load)| Bins::new(&pick(load, &rows), LOAD_KNOTS))
                .collect(),
            rows,
        };
        Ok(Self {
            groups: rows_by_key.into_iter().map(group).collect(),
            labels: labels.iter().map(|(column, _)| *column).collect(),
            loads: loads.iter().map(|(column, _)| *column).collect(),
        })
    }

    pub fn rows_by_mode(&self) -> impl Iterator<Item = &[usize]> {
        self.groups.iter().map(|group| &group.rows[..])
    }

    /// Subtracts from each channel's readings what the context explains, where that is worth it.
    pub fn explain(&self, channels: &[Channel], series: &mut [Vec<f64>]) -> Profile {
        let has_context = self.labels.len() + self.loads.len() > 0;
        let explained = parallel::map(channels.iter().zip(series), |(channel, series)| {
            (has_context && channel.varies()).then(|| self.explain_channel(series))?
        });

        let mode = |(place, group): (usize, &Group)| {
            let own = explained
                .iter()
                .map(|modes| modes.as_ref().map(|modes| &modes[place]));
            let curve = |(load, bins): (usize, &Bins)| {
                bins.curve(own.clone().map(|own| own.map(|own| &own.curves[load])))
            };
            Mode {
                key: group.key.clone(),
                // An offset of zero marks a channel that the context leaves alone.
                offsets: own
                    .clone()
                    .map(|own| own.map_or(0.0, |own| own.offset + f64::MIN_POSITIVE))
                    .collect(),
                spreads: vec![1.0; channels.len()],
                curves: group.bins.iter().enumerate().map(curve).collect(),
            }
        };
        Profile {
            labels: self.labels.clone(),
            loads: self.loads.clone(),
            modes: self.groups.iter().enumerate().map(mode).collect(),
            ..Profile::plain(channels.len())
        }
    }

    fn explain_channel(&self, series: &mut [f64]) -> Option<Vec<Explanation>> {
        let modes: Vec<_> = self
            .groups
            .iter()
            .map(|group| group.explain(series))
            .collect();

        // The geometric mean of the spreads also credits modes that differ only in their noise.
        let log_spreads = modes.iter().flat_map(|mode| {
            let spread = spread(&mode.residuals);
            mode.residuals
                .iter()
                .filter(|value| !value.is_nan())
                .map(move |_| spread.ln())
        });
        if mean(log_spreads).exp() >= WORTH_EXPLAINING {
            return None;
        }

        series.fill(f64::NAN);
        for (group, mode) in self.groups.iter().zip(&modes) {
            group
                .rows
                .iter()
                .zip(&mode.residuals)
                .for_each(|(&row, &value)| series[row] = value);
        }
        Some(modes)
    }

    /// Gives what the profile leaves of each channel a spread of 1, in each mode that it follows.
    pub fn rescale(&self, channels: &[Channel], profile: &mut Profile, series: &mut [Vec<f64>]) {
        for (channel, series) in series.iter_mut().enumerate().take(channels.len()) {
            if profile.follows_context(channel) {
                for (group, mode) in self.groups.iter().zip(&mut profile.modes) {
                    mode.spreads[channel] = spread(&pick(series, &group.rows));
                    group
                        .rows
                        .iter()
                        .for_each(|&row| series[row] /= mode.spreads[channel]);
                }
            } else if profile.follows_time(channel) {
                let spread = spread(series);
                profile
                    .modes
                    .iter_mut()
                    .for_each(|mode| mode.spreads[channel] = spread);
                series.iter_mut().for_each(|value| *value /= spread);
            }
        }
    }
}

impl Group {
    /// Fits an additive model by backfitting: each curve in turn takes up what the rest leave.
    fn explain(&self, series: &[f64]) -> Explanation {
        let mut residuals = pick(series, &self.rows);
        let mut curves: Vec<_> = self
            .bins
            .iter()
            .map(|bins| vec![0.0; bins.knots.len()])
            .collect();
        for _ in 0..ROUNDS {
            for (bins, curve) in self.bins.iter().zip(&mut curves) {
                let medians = bins.medians(&residuals, &(0..0));
                bins.subtract(&medians, &mut residuals, 0..self.rows.len());
                curve
                    .iter_mut()
                    .zip(medians)
                    .for_each(|(value, median)| *value += median);
            }
        }

        let offset = mean(residuals.iter().copied());
        residuals
            .iter_mut()
            .for_each(|residual| *residual -= offset);
        Explanation {
            offset,
            curves,
            residuals,
        }
    }
}

fn pick(series: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| series[row]).collect()
}

fn spread(residuals: &[f64]) -> f64 {
    mean_square(residuals.iter().copied()).sqrt().max(ROUNDING)
}

/// Whether a column of numbers has so few whole values that each is a mode.
fn are_codes(series: &[f64]) -> bool {
    let mut distinct = sorted(&present(series.iter().copied()));
    distinct.dedup();
    distinct.len() <= MOST_CODES && distinct.iter().all(|value| value.fract() == 0.0)
}
