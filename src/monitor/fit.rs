//! Learning the model and the limits from healthy rows.

use std::ops::Range;

use nalgebra::{DMatrix, SVector};
use serde::{Deserialize, Serialize};

use super::calibrate::Calibration;
use super::channel::Channel;
use super::clock::{Clock, time_of};
use super::dynamics::{Dynamics, LAGS};
use super::gauges::Gauges;
use super::links::Survey;
use super::members::Members;
use super::memory::present;
use super::model::{Model, Past, Scratch};
use crate::error::{Result, ensure};
use crate::numeric::lanes::vectorized;
use crate::runtime::{checkpoint, parallel};
use crate::sample::Column;

/// Consecutive blocks of the reference, each scored by a model fitted to the rest.
pub(super) const FOLDS: usize = 5;

/// How a [`Monitor`](super::Monitor) watches.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MonitorOptions {
    /// The span in rows of the exponential averages of evidence.
    pub window: usize,
    /// The share of healthy rows that may be in alarm.
    pub false_alarm_rate: f64,
    /// The longest step in time that is not a gap, in nanoseconds. By default, five times the usual
    /// step.
    pub max_gap: Option<u64>,
}

impl Default for MonitorOptions {
    fn default() -> Self {
        Self {
            window: 50,
            false_alarm_rate: 0.01,
            max_gap: None,
        }
    }
}

impl MonitorOptions {
    pub(super) fn validate(&self) -> Result<()> {
        let Self {
            window,
            false_alarm_rate: rate,
            ..
        } = *self;
        ensure!(
            (5..=1_000_000).contains(&window),
            "window is {window}; it must be from 5 to 1000000 rows"
        );
        ensure!(
            (1e-9..=0.5).contains(&rate),
            "false_alarm_rate is {rate}; it must be from 1e-9 to 0.5"
        );
        Ok(())
    }
}

/// The healthy rows as standard scores.
pub(crate) struct Reference {
    /// Channels by rows, so that a row is contiguous.
    pub scores: DMatrix<f64>,
    /// Whether each row follows a gap in time.
    gaps: Vec<bool>,
}

impl Reference {
    pub fn rows(&self) -> usize {
        self.gaps.len()
    }

    pub fn folds(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let rows = self.rows();
        (0..FOLDS).map(move |fold| fold * rows / FOLDS..(fold + 1) * rows / FOLDS)
    }

    pub fn series(&self, channel: usize) -> impl Iterator<Item = f64> {
        self.scores.as_slice()[channel..]
            .iter()
            .step_by(self.scores.nrows())
            .copied()
    }

    /// A reading and those before it, newest first, if none is missing and no gap parts them.
    pub fn lagged(&self, channel: usize, row: usize) -> Option<(f64, SVector<f64, LAGS>)> {
        if row < LAGS || self.gaps[row + 1 - LAGS..=row].contains(&true) {
            return None;
        }
        let now = self.scores[(channel, row)];
        let past = SVector::<f64, LAGS>::from_fn(|lag, _| self.scores[(channel, row - 1 - lag)]);
        (!(now + past.sum()).is_nan()).then_some((now, past))
    }

    /// The evidence of some rows, gauge by gauge.
    fn evidence(&self, model: &Model, rows: Range<usize>) -> Vec<Vec<f32>> {
        let (mut past, mut scratch) = (Past::new(model.width()), Scratch::new(model.width()));
        let mut evidence = vec![0.0; model.gauges()];
        let mut series: Vec<Vec<f32>> = (0..model.gauges())
            .map(|_| Vec::with_capacity(rows.len()))
            .collect();
        for row in rows.start.saturating_sub(LAGS)..rows.end {
            checkpoint();
            if self.gaps[row] {
                past.forget_lags();
            }
            let scores = self.scores.column(row);
            vectorized!(simd => model.examine(simd, scores.as_slice(), &mut past, &mut scratch, &mut evidence));
            if row >= rows.start {
                series
                    .iter_mut()
                    .zip(&evidence)
                    .for_each(|(series, &value)| series.push(value as f32));
            }
        }
        series
    }
}

/// All that a monitor learns. Nothing changes it after the fit.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub options: MonitorOptions,
    pub channels: Vec<Channel>,
    pub model: Model,
    pub gauges: Gauges,
}

impl Baseline {
    /// Learns from the first `rows` of validated columns. `times` may be empty.
    pub fn fit(
        options: MonitorOptions,
        columns: &[Column],
        labels: &[bool],
        times: &[i64],
        rows: usize,
    ) -> Self {
        let channels = parallel::map(columns.iter().zip(labels), |(column, &label)| {
            Channel::of(column, rows, label)
        });
        let mut scores = DMatrix::zeros(rows, columns.len());
        for ((channel, column), scores) in channels
            .iter()
            .zip(columns)
            .zip(scores.as_mut_slice().chunks_mut(rows))
        {
            channel.standardize(column, 0..rows, scores);
        }
        let mut clock = Clock::default();
        let gaps = (0..rows)
            .map(|row| time_of(times, row).is_some_and(|time| clock.is_gap(time, options.max_gap)));
        let reference = Reference {
            scores: scores.transpose(),
            gaps: gaps.collect(),
        };
        drop(scores);

        let (members, survey) = (
            Members::choose(&reference, &channels),
            Survey::new(&reference, &channels),
        );
        let without = |held_out: Range<usize>| Model {
            dynamics: Dynamics::fit(&reference, &channels, &members, held_out.clone()),
            links: survey.fit(held_out),
        };
        let model = without(0..0);
        let held_out = parallel::map(reference.folds(), |fold| {
            reference.evidence(&without(fold.clone()), fold)
        });
        let calibration = Calibration {
            options: &options,
            channels: &channels,
            model: &model,
        };
        let limits = parallel::map(0..model.gauges(), |gauge| {
            calibration.limit(
                gauge,
                &present(
                    held_out
                        .iter()
                        .flat_map(|fold| &fold[gauge])
                        .map(|&value| value.into()),
                ),
            )
        });
        Self {
            gauges: Gauges::new(limits, options.window),
            options,
            channels,
            model,
        }
    }

    pub fn nbytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.channels[..])
            + self.model.nbytes()
            + self.gauges.nbytes()
    }
}
