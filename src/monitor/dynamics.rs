//! The linear model: each channel from its own past, and from the other channels.

use std::ops::Range;

use nalgebra::{DMatrix, SMatrix, SVector};
use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::fit::Reference;
use super::members::Members;
use super::memory::{mean, mean_square};
use super::precision::Precision;
use crate::runtime::checkpoint;

/// The earlier rows that predict a reading.
pub(super) const LAGS: usize = 3;
/// What is left of a noiseless channel is rounding error, which must not be magnified into
/// evidence.
const LEAST_STEP: f64 = 1e-6;

/// All in standard scores. A *step* is the part of a reading that the channel's past does not
/// predict.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Dynamics {
    pub means: Vec<f64>,
    /// For each lag, each channel's coefficient.
    pub coefficients: [Vec<f64>; LAGS],
    pub step_sizes: Vec<f64>,
    pub levels: Precision,
    pub steps: Precision,
}

impl Dynamics {
    /// Fits to the rows outside `held_out`.
    pub fn fit(
        reference: &Reference,
        channels: &[Channel],
        members: &Members,
        held_out: Range<usize>,
    ) -> Self {
        let rows: Vec<usize> = (0..held_out.start)
            .chain(held_out.end..reference.rows())
            .collect();
        let mut levels = reference.scores.select_columns(&rows);
        let mut steps = levels.clone();
        let (mut means, mut step_sizes) = (Vec::new(), Vec::new());
        let mut coefficients: [Vec<f64>; LAGS] = Default::default();
        for (j, channel) in channels.iter().enumerate() {
            checkpoint();
            let center = mean(levels.row(j).iter().copied());
            let centered = |&row: &usize| {
                reference
                    .lagged(j, row)
                    .map(|(now, past)| (now - center, past.add_scalar(-center)))
            };
            let weights = autoregression(rows.iter().filter_map(centered), channel.wanders());
            let step = |row| centered(row).map_or(f64::NAN, |(now, past)| now - weights.dot(&past));
            let own = DMatrix::from_iterator(1, rows.len(), rows.iter().map(step));
            let size = mean_square(own.iter().copied()).sqrt().max(LEAST_STEP);
            steps.row_mut(j).copy_from(&(own / size));
            levels.row_mut(j).add_scalar_mut(-center);
            means.push(center);
            step_sizes.push(size);
            coefficients
                .iter_mut()
                .zip(&weights)
                .for_each(|(lag, &weight)| lag.push(weight));
        }
        let (levels, steps) = (
            Precision::fit(&levels, &members.levels),
            Precision::fit(&steps, &members.steps),
        );
        Self {
            means,
            coefficients,
            step_sizes,
            levels,
            steps,
        }
    }

    /// Writes a row's centered levels and its steps. `past` is the rows before it, newest first.
    #[inline(always)]
    pub fn predict(
        &self,
        row: &[f64],
        past: &[Vec<f64>; LAGS],
        levels: &mut [f64],
        steps: &mut [f64],
    ) {
        let width = row.len();
        let (means, sizes) = (&self.means[..width], &self.step_sizes[..width]);
        let (levels, steps) = (&mut levels[..width], &mut steps[..width]);
        for j in 0..width {
            levels[j] = row[j] - means[j];
        }
        steps.copy_from_slice(levels);
        for (weights, past) in self.coefficients.iter().zip(past) {
            let (weights, past) = (&weights[..width], &past[..width]);
            for j in 0..width {
                steps[j] -= weights[j] * (past[j] - means[j]);
            }
        }
        for j in 0..width {
            steps[j] /= sizes[j];
        }
    }

    pub fn nbytes(&self) -> usize {
        (2 + LAGS) * size_of_val(&self.means[..]) + self.levels.nbytes() + self.steps.nbytes()
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.coefficients
            .iter()
            .chain([&self.means, &self.step_sizes])
            .all(|values| values.len() == width)
            && self.levels.is_intact(width)
            && self.steps.is_intact(width)
    }
}

/// Least squares. A wandering channel's coefficients must sum to 1, so that its steps do not depend
/// on its level.
fn autoregression(
    rows: impl Iterator<Item = (f64, SVector<f64, LAGS>)>,
    wanders: bool,
) -> SVector<f64, LAGS> {
    let (mut gram, mut moments) = (
        SMatrix::<f64, LAGS, LAGS>::identity() * 1e-6,
        SVector::zeros(),
    );
    for (now, past) in rows {
        gram += past * past.transpose();
        moments += past * now;
    }
    let Some(factor) = gram.cholesky() else {
        return SVector::zeros();
    };
    let (free, toward_sum) = (
        factor.solve(&moments),
        factor.solve(&SVector::<f64, LAGS>::repeat(1.0)),
    );
    if wanders {
        free + toward_sum * ((1.0 - free.sum()) / toward_sum.sum())
    } else {
        free
    }
}
