//! The error of a divergence on the two normal distributions that fit the samples.
//!
//! Neighbors fall short wherever the reference is thin. The error on normal rows tells by how much,
//! as far as normal rows would have given the estimate that was found.

use super::simulation::{FULLY_SIMULATED_ROWS, simulate};
use crate::linalg::{Cholesky, Matrix, covariance};
use crate::numeric::random::Random;
use crate::sample::Sample;
use crate::stats::gaussian;
use crate::stats::moments::mean;

pub(super) struct Normals {
    own: Matrix,
    foreign: Matrix,
    /// The sample's mean less the reference's.
    shift: Matrix,
    /// The rows of the sample and of the reference that an estimate has.
    sizes: [usize; 2],
    /// The fewest rows that can be simulated.
    least_rows: usize,
}

/// An estimator's outcome on the normals.
pub(super) struct Trial {
    pub truth: f64,
    pub error: f64,
    /// About the standard error of `error`.
    pub noise: f64,
}

impl Normals {
    /// For an estimator that reaches to the `farthest` neighbor, on subsamples of these `sizes`.
    pub fn new(samples: &[Sample; 2], sizes: [usize; 2], farthest: usize) -> Self {
        let [own, foreign] = samples
            .each_ref()
            .map(|sample| sample.subsample(FULLY_SIMULATED_ROWS));
        let shift = |axis: usize, _| mean(&own.columns[axis]) - mean(&foreign.columns[axis]);
        Self {
            shift: Matrix::from_fn(own.width(), 1, shift),
            own: covariance(own.len(), &own.columns),
            foreign: covariance(foreign.len(), &foreign.columns),
            sizes,
            least_rows: 4 * own.width().max(farthest),
        }
    }

    /// Moves the sample's normal towards the reference's, by the share of their divergence that
    /// chance explains (James and Stein). In many columns that is most of it.
    #[must_use]
    pub fn shrunk(mut self) -> Self {
        let width = self.shift.nrows() as f64;
        let per_parameter = 0.5 / self.sizes[0] as f64 + 0.5 / self.sizes[1] as f64;
        let kept = |divergence: Option<f64>, parameters: f64| {
            divergence.map_or(1.0, |divergence| {
                (1.0 - parameters * per_parameter / divergence)
                    .max(0.0)
                    .sqrt()
            })
        };

        let whole = self.divergence(1.0);
        let shift = std::mem::replace(&mut self.shift, Matrix::zeros(width as usize, 1));
        let of_spread = self.divergence(1.0);
        let of_shift = whole.zip(of_spread).map(|(whole, spread)| whole - spread);

        self.shift = shift * kept(of_shift, width);
        self.own = &self.foreign
            + (&self.own - &self.foreign) * kept(of_spread, width * (width + 1.0) / 2.0);
        self
    }

    /// About the standard error of an estimate.
    pub fn noise(&self) -> f64 {
        2.0 / (self.sizes[0].min(self.sizes[1]) as f64).sqrt()
    }

    /// `None` where there is no error to speak of, or it cannot be simulated.
    pub fn trial(
        &self,
        alpha: f64,
        random: Random,
        estimate: impl Fn(&[&[f64]], &[&[f64]]) -> f64 + Sync,
    ) -> Option<Trial> {
        let width = self.shift.nrows();
        let [rows, reference_rows] = self.sizes;
        // In few columns a small divergence has less bias than the simulation has noise.
        let truth = self
            .divergence(alpha)
            .filter(|&truth| width > 3 || truth > 2.0 * self.noise())?;
        let own = Cholesky::of_definite(&self.own)?;
        let foreign = Cholesky::of_definite(&self.foreign)?;
        if rows.min(reference_rows) < self.least_rows {
            return None;
        }

        // The bias depends on the size of the reference, and only a little on that of the sample.
        let error = |count: usize, random: Random| {
            let own_rows = (rows * count / reference_rows).clamp(self.least_rows, 8 * count);
            let mut sample = gaussian::simulate(&own, own_rows, random.branch(u64::MAX));
            for (column, shift) in sample.iter_mut().zip(self.shift.col_as_slice(0)) {
                column.iter_mut().for_each(|value| *value += shift);
            }
            let reference = gaussian::simulate(&foreign, count, random);
            estimate(
                &Vec::from_iter(sample.iter()),
                &Vec::from_iter(reference.iter()),
            ) - truth
        };
        let total = (3 * reference_rows).min(1 << 13);
        let error = simulate(reference_rows, total, width, random, error);
        let own_total =
            total.max(reference_rows) as f64 * (rows as f64 / reference_rows as f64).min(1.0);
        let noise = 1.0 / own_total.sqrt();
        Some(Trial {
            truth,
            error,
            noise,
        })
    }

    /// From 1 where the normals gave the estimate that was `found`, to 0 where they were far off.
    pub fn agreement(&self, trial: &Trial, found: f64) -> f64 {
        let misfit = (found - trial.truth - trial.error) / (2.0 * self.noise() + 0.1 * found.abs());
        if misfit.is_finite() {
            1.0 / (1.0 + misfit.powi(4))
        } else {
            0.0
        }
    }

    /// In closed form. `None` where it is infinite.
    fn divergence(&self, alpha: f64) -> Option<f64> {
        let blend = Cholesky::of_definite(&(&self.foreign * alpha + &self.own * (1.0 - alpha)))?;
        let foreign = Cholesky::of_definite(&self.foreign)?;
        let own = Cholesky::of_definite(&self.own)?;

        let spread = if alpha == 1.0 {
            let relative = foreign.whitening().transpose() * own.factor();
            0.5 * (relative.squared_norm_l2() - self.own.nrows() as f64)
        } else {
            (blend.log_volume(0) - foreign.log_volume(0)) / (1.0 - alpha)
        };
        let shift = 0.5 * alpha * (blend.whitening().transpose() * &self.shift).squared_norm_l2();
        Some(shift + spread + foreign.log_volume(0) - own.log_volume(0))
    }
}
