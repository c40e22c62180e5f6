//! Divergence in many columns, from one score for each row.
//!
//! No function of the rows has a greater divergence than they have, and the log ratio of the two
//! densities has the same. Two guesses at that ratio are measured as scalars: a logistic regression
//! on an expansion of the columns, and the ratio of two normal densities.

use super::tuning::OPTIMISM_SHARE;
use super::{Fit, Known};
use crate::estimate::{Flag, Method};
use crate::numeric::special::digamma;
use crate::regression::Design;
use crate::regression::discriminant::likelihoods;
use crate::regression::logistic::Logistic;
use crate::regression::tuning::{ROUNDS, SIDE_CURVES};
use crate::stats::isotonic::isotonic;
use crate::stats::moments::mean;
use crate::stats::{SIGNIFICANT, shrink};

/// The sample's rows, and then the reference's.
pub(crate) struct ScoreDivergence {
    pub design: Design,
    /// How many are the sample's.
    pub own: usize,
}

impl ScoreDivergence {
    pub fn by_regression(&self) -> Known {
        let mut expansion = self.design.expansion(SIDE_CURVES);
        let mut logistic = Logistic::new(self.own, self.design.rows());
        for _ in 0..ROUNDS {
            if !expansion.grow(&logistic.residuals()) {
                break;
            }
            logistic.refit(expansion.basis());
        }

        let mut found = along(&logistic.log_odds, self.own);
        let optimism = expansion.parameters().saturating_sub(1) as f64 * self.chance();
        found.fit.value = (found.fit.value - optimism).max(0.0);
        let lacks_rows = optimism > OPTIMISM_SHARE * found.fit.value;
        found.fit = found
            .fit
            .flagged(Flag::Saturated, lacks_rows || expansion.selection.is_full());
        found
    }

    pub fn by_normals(&self) -> Known {
        let classes = Vec::from_iter((0..self.design.rows()).map(|row| u32::from(row >= self.own)));
        let normals = likelihoods(&self.design.white, &classes);
        let of_ratio = |own: &[f64], foreign: &[f64]| {
            along(
                &Vec::from_iter(own.iter().zip(foreign).map(|(a, b)| a - b)),
                self.own,
            )
        };

        let mut found = of_ratio(&normals[0].held_out, &normals[1].held_out);
        let fitted = of_ratio(&normals[0].fitted, &normals[1].fitted).fit.value;
        let value = shrink(
            found.fit.value.max(0.0),
            SIGNIFICANT.powi(2) * self.chance(),
            4,
        );

        // The truth is about midway between the two.
        let lacks_rows = 0.5 * (fitted - value) > OPTIMISM_SHARE * value;
        found.fit = Fit { value, ..found.fit }.flagged(Flag::Saturated, value > 0.0 && lacks_rows);
        found
    }

    /// What fitting one parameter adds to a divergence.
    fn chance(&self) -> f64 {
        0.5 / self.own as f64 + 0.5 / (self.design.rows() - self.own) as f64
    }
}

/// The divergence along a score that should rise with the sample's share of the rows, which are the
/// first `own`. It is counted in stretches within which that share does not rise, so a score that
/// falls with the share shows nothing, as a held-out one does among duplicates.
fn along(scores: &[f64], own: usize) -> Known {
    let is_own = Vec::from_iter((0..scores.len()).map(|row| f64::from(row < own)));
    let (steps, stretches) = isotonic(scores, &is_own);

    // For Poisson counts a and b, the mean of a (ψ(a) - ψ(b + 1)) is nearly that without the noise.
    let log_ratio = |ours: usize, all: usize| digamma(ours) - digamma(all - ours + 1);
    let term = |&step: &u32| {
        let stretch = &stretches[step as usize];
        let ours = (stretch.rows * stretch.mean).round() as usize;
        log_ratio(ours, stretch.rows as usize) - log_ratio(own, scores.len())
    };
    let local = Vec::from_iter(steps[..own].iter().map(term));

    // A ratio of densities is resolved where the reference has about eight rows.
    let fit = Fit::new(mean(&local), Method::Projection).limited_by(scores.len() - own, 8);
    Known { fit, local }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::special::normal_quantile;

    #[test]
    fn only_a_shift_upward_counts() {
        let of = |shift: f64| {
            let draw = |row| normal_quantile(Random::new(3).uniform(row));
            let score = |row| draw(row) + shift * f64::from(row < 10_000);
            along(&Vec::from_iter((0..30_000).map(score)), 10_000)
                .fit
                .value
        };
        assert!((of(1.0) - 0.5).abs() < 0.03);
        assert!(of(0.0).abs() < 0.002 && of(-1.0).abs() < 0.002);
    }
}
