//! Fitting the linear model.

use std::ops::Range;

use nalgebra::{SMatrix, SVector};

use super::members::{Members, joint_model};
use super::reference::Reference;
use crate::monitor::model::{Channel, Dynamics, LAGS};
use crate::monitor::series::{mean, mean_square};
use crate::monitor::tuning::ROUNDING;
use crate::runtime::checkpoint;

type Lags = SVector<f64, LAGS>;

/// Fits to the rows outside `held_out`.
pub(super) fn fit(
    reference: &Reference,
    channels: &[Channel],
    members: &Members,
    held_out: Range<usize>,
) -> Dynamics {
    let rows = reference.outside(&held_out);
    let mut levels = reference.levels.select_columns(&rows);
    let mut innovations = levels.clone();
    let mut means = Vec::new();
    let mut innovation_sizes = Vec::new();
    let mut coefficients: [Vec<f64>; LAGS] = Default::default();

    for (j, channel) in channels.iter().enumerate() {
        checkpoint();
        let center = mean(levels.row(j).iter().copied());
        levels.row_mut(j).add_scalar_mut(-center);
        means.push(center);

        let centered = |&row: &usize| {
            let (now, past) = reference.lagged(j, row)?;
            Some((now - center, past.add_scalar(-center)))
        };
        let lagged: Vec<Option<(f64, Lags)>> = rows.iter().map(centered).collect();
        let weights = autoregression(lagged.iter().flatten().copied(), channel.wanders());
        for (coefficients, &weight) in coefficients.iter_mut().zip(&weights) {
            coefficients.push(weight);
        }

        let mut own = innovations.row_mut(j);
        for (innovation, lagged) in own.iter_mut().zip(lagged) {
            *innovation = lagged.map_or(f64::NAN, |(now, past)| now - weights.dot(&past));
        }
        let size = mean_square(own.iter().copied()).sqrt().max(ROUNDING);
        own /= size;
        innovation_sizes.push(size);
    }

    Dynamics {
        means,
        coefficients,
        innovation_sizes,
        levels: joint_model(&levels, &members.levels),
        innovations: joint_model(&innovations, &members.innovations),
    }
}

/// Least squares. A wandering channel's coefficients must sum to 1, so that its innovations do not
/// depend on its level.
fn autoregression(rows: impl Iterator<Item = (f64, Lags)>, wanders: bool) -> Lags {
    let mut gram = SMatrix::<f64, LAGS, LAGS>::identity() * ROUNDING;
    let mut moments = Lags::zeros();
    for (now, past) in rows {
        gram += past * past.transpose();
        moments += past * now;
    }
    let Some(factor) = gram.cholesky() else {
        return Lags::zeros();
    };

    let free = factor.solve(&moments);
    if !wanders {
        return free;
    }
    let toward_sum = factor.solve(&Lags::repeat(1.0));
    free + toward_sum * ((1.0 - free.sum()) / toward_sum.sum())
}
