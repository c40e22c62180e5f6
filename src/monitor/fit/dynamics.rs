//! Fitting the linear model.

use std::ops::Range;

use super::members::{Members, joint_model};
use super::reference::Reference;
use crate::linalg::{Cholesky, Matrix, select_columns};
use crate::monitor::model::{Channel, Dynamics, LAGS};
use crate::monitor::series::{mean, mean_square};
use crate::monitor::tuning::ROUNDING;
use crate::runtime::checkpoint;

type Lags = [f64; LAGS];

/// Fits to the rows outside `held_out`.
pub(super) fn fit(
    reference: &Reference,
    channels: &[Channel],
    members: &Members,
    held_out: Range<usize>,
) -> Dynamics {
    let rows = reference.outside(&held_out);
    let mut levels = select_columns(&reference.levels, &rows);
    let mut innovations = levels.clone();
    let mut means = Vec::new();
    let mut innovation_sizes = Vec::new();
    let mut coefficients: [Vec<f64>; LAGS] = Default::default();

    for (j, channel) in channels.iter().enumerate() {
        checkpoint();
        let center = mean(levels.row(j).iter().copied());
        levels
            .row_mut(j)
            .iter_mut()
            .for_each(|level| *level -= center);
        means.push(center);

        let centered = |&row: &usize| {
            let (now, past) = reference.lagged(j, row)?;
            Some((now - center, past.map(|level| level - center)))
        };
        let lagged: Vec<Option<(f64, Lags)>> = rows.iter().map(centered).collect();
        let weights = autoregression(lagged.iter().flatten().copied(), channel.wanders());
        for (coefficients, &weight) in coefficients.iter_mut().zip(&weights) {
            coefficients.push(weight);
        }

        let mut own = innovations.row_mut(j);
        for (innovation, lagged) in own.as_mut().iter_mut().zip(lagged) {
            *innovation = lagged.map_or(f64::NAN, |(now, past)| {
                now - weights.iter().zip(past).map(|(a, b)| a * b).sum::<f64>()
            });
        }
        let size = mean_square(own.as_ref().iter().copied())
            .sqrt()
            .max(ROUNDING);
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
    let mut gram = [[0.0; LAGS]; LAGS];
    let mut moments = [0.0; LAGS];
    for (now, past) in rows {
        for i in 0..LAGS {
            gram[i] = std::array::from_fn(|j| gram[i][j] + past[i] * past[j]);
            moments[i] += past[i] * now;
        }
    }

    let gram = Matrix::from_fn(LAGS, LAGS, |i, j| gram[i][j] + ROUNDING * f64::from(i == j));
    let sides = Matrix::from_fn(LAGS, 2, |i, side| if side == 0 { moments[i] } else { 1.0 });
    let solved = Cholesky::new(&gram).solve(sides.as_ref());
    let (free, toward_sum) = (solved.col(0), solved.col(1));
    let shortfall = if wanders {
        (1.0 - free.sum()) / toward_sum.sum()
    } else {
        0.0
    };
    std::array::from_fn(|lag| free[lag] + shortfall * toward_sum[lag])
}
