//! One value from KSG's estimates at several k.
//!
//! The excess e(k) of KSG over an anchor falls short of its limit by about b k^p, where p is 3 over
//! the number of columns, kept from 1/2 to 1. So the value is
//!
//! anchor + shrink(e(k) + shrink(b) k^p),
//!
//! at the largest k whose bias is small enough to repeats. Shrinking removes a slope or an excess
//! that chance explains, so Gaussian rows get the accuracy of the anchor's closed form. A test sees
//! far weaker curves than neighbors do, and an excess that it sees is not shrunk.

use super::Fit;
use super::tuning::{
    EXCESS_ERRORS, KSG_NEIGHBORS, LONE_SLOPE_ERRORS, SATURATED_GAIN, SHARP_NEIGHBORS, SLOPE_ERRORS,
    TRUSTED_BIAS,
};
use crate::estimate::{Flag, Method};
use crate::runtime::is_on;
use crate::stats::moments::mean;
use crate::stats::shrink;

/// An anchor, and the excess over it at the first few of [`KSG_NEIGHBORS`].
pub(super) struct ExcessProfile {
    pub anchor: f64,
    pub excess: Vec<f64>,
    /// The standard error of the excess at k is about this over the root of k.
    pub noise: f64,
    /// The columns in which neighbors were sought.
    pub width: usize,
    /// Whether the excess was measured on the residuals of a regression.
    pub is_regressed: bool,
}

impl ExcessProfile {
    /// The mean over folds, whose rows are a `stride` apart in time.
    pub fn average(parts: &[ExcessProfile], stride: usize) -> Self {
        let average =
            |of: &dyn Fn(&ExcessProfile) -> f64| mean(&parts.iter().map(of).collect::<Vec<_>>());
        let steps = 0..parts[0].excess.len();
        Self {
            anchor: average(&|part| part.anchor),
            excess: steps
                .map(|step| average(&|part| part.excess[step]))
                .collect(),
            // Folds overlap in what they show, so their mean is only a little less noisy.
            noise: average(&|part| part.noise) / (stride.min(2) as f64).sqrt(),
            width: parts[0].width,
            is_regressed: parts.iter().any(|part| part.is_regressed),
        }
    }

    /// The excess at the largest k, in units of the noise.
    pub fn departure(&self) -> f64 {
        self.excess[self.excess.len() - 1] / self.noise
    }

    /// Whether the rows cannot resolve the relation at all.
    fn is_saturated(&self) -> bool {
        self.excess[0] - self.excess[1] > SATURATED_GAIN + 2.0 * self.noise
    }

    /// `evidence` gives the -log p with which a test sees a curve, and is asked only if that matters.
    pub fn fit(&self, evidence: impl FnOnce() -> f64) -> Fit {
        let exponent = (3.0 / self.width as f64).clamp(0.5, 1.0);
        let k = |step: usize| KSG_NEIGHBORS[step] as f64;
        let (largest, slope_errors) = if self.departure() > 1.0 {
            (SHARP_NEIGHBORS, SLOPE_ERRORS)
        } else {
            (usize::MAX, LONE_SLOPE_ERRORS)
        };

        // The falls from one k to the next are nearly independent, with variances of noise² / k, so
        // the slope b is their weighted least-squares fit.
        let mut moment = 0.0;
        let mut weight = 0.0;
        let mut excess = 0.0;
        let mut error = 0.0;
        for step in (1..self.excess.len()).filter(|&step| KSG_NEIGHBORS[step] <= largest) {
            let rise = k(step).powf(exponent) - k(step - 1).powf(exponent);
            moment += k(step - 1) * rise * (self.excess[step - 1] - self.excess[step]);
            weight += k(step - 1) * rise * rise;

            let slope = shrink(
                moment / weight,
                slope_errors * self.noise / weight.sqrt(),
                2,
            );
            let bias =
                slope.max(0.0) * k(step).powf(exponent) * f64::from(is_on("extrapolation in k"));
            if step == 1 || bias < TRUSTED_BIAS * self.noise {
                excess = self.excess[step] + bias;
                error = self.noise / k(step).sqrt();
            }
        }

        let mut threshold = EXCESS_ERRORS * error * f64::from(is_on("shrinkage"));
        if (0.5 * error..2.0 * threshold).contains(&excess) && is_on("test of curves") {
            // It fades out by p = 0.05, so that no value jumps.
            threshold *= (2.0 - evidence() / 1.5).clamp(0.0, 1.0);
        }
        let kept = shrink(excess, threshold, 4);
        Fit {
            shrunk: excess - kept,
            remainder: self.excess[0] - self.excess[self.excess.len() - 1] - self.noise,
            error: if kept == 0.0 { 0.0 } else { error },
            ..Fit::new(self.anchor + kept, Method::Ksg)
                .flagged(Flag::Saturated, self.is_saturated())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(excess: impl Fn(f64) -> f64, noise: f64, evidence: f64) -> f64 {
        let profile = ExcessProfile {
            anchor: 1.0,
            excess: KSG_NEIGHBORS.map(|k| excess(k as f64)).to_vec(),
            noise,
            width: 2,
            is_regressed: false,
        };
        profile.fit(|| evidence).value
    }

    #[test]
    fn a_linear_bias_is_removed() {
        assert!((value(|k| 0.5 - 0.01 * k, 1e-4, 0.0) - 1.5).abs() < 1e-4);
    }

    #[test]
    fn an_excess_within_chance_is_none_unless_a_test_sees_it() {
        assert_eq!(value(|_| 0.01, 0.05, 0.0), 1.0);
        assert_eq!(value(|_| 0.01, 0.05, 3.0), 1.01);
    }
}
