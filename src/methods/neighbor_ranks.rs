//! Divergence from whose the neighbors are, and not from how far they are.
//!
//! Order all the pooled rows by their distance from a row of the sample. Let the k-th row of the
//! sample have rank a there, and the k-th row of the reference rank b. If the sample has the share
//! s of the rows nearby, then a is negative binomial, and ψ(a) - ψ(k) is unbiased for -log s. So
//!
//! D = log(m / (n - 1)) + mean of ψ(b) - ψ(a),
//!
//! for n rows against m. No dimension enters, so like samples give 0 whatever their sizes, atoms or
//! redundant columns. A large divergence is blurred, and [`Normals`] tells by how much.

use statrs::function::gamma::ln_gamma;

use super::fit::renyi_mean;
use super::normals::Normals;
use super::{Computation, Fit, Pooled};
use crate::estimate::Method;
use crate::neighbors::ranks::pooled_ranks;
use crate::numeric::random::Random;
use crate::numeric::special::digamma;
use crate::prepare::strata::apart;
use crate::runtime::is_on;
use crate::sample::Sample;
use crate::stats::moments::mean;
use crate::stats::{DistinctRows, shrink};

pub(crate) struct NeighborRanks {
    pooled: Pooled,
    /// The pooled rows with no ties, and then any strata.
    coordinates: Sample<'static>,
    /// How many of the coordinates are not strata.
    smooth: usize,
    formula: RankFormula,
    random: Random,
}

#[derive(Clone, Copy)]
struct RankFormula {
    k: usize,
    alpha: f64,
}

impl NeighborRanks {
    /// `untied` holds every column of the pooled rows, and `strata` any sets of them to keep apart.
    pub fn new(
        pooled: Pooled,
        untied: &Sample,
        strata: Option<&DistinctRows>,
        k: usize,
        alpha: f64,
        random: Random,
    ) -> Self {
        // Coordinates that were fitted to one sample alone would favor its rows.
        let transform = pooled.transform(untied, 0..untied.len());
        let mut coordinates = transform.apply(untied, random).into_owned();
        coordinates
            .columns
            .extend(strata.iter().map(|strata| apart(strata).into()));

        Self {
            pooled,
            coordinates,
            smooth: untied.width(),
            formula: RankFormula { k, alpha },
            random,
        }
    }

    fn smooth(&self) -> Sample<'_> {
        self.coordinates.project(&Vec::from_iter(0..self.smooth))
    }

    /// The factor by which a value that was `found` falls short. Like samples thus stay at 0.
    fn blur(&self, found: f64) -> Option<f64> {
        let formula = self.formula;
        let smooth = self.smooth();
        let normals =
            Normals::new(&self.pooled.halves(&smooth), self.pooled.sizes(), formula.k).shrunk();
        if found < normals.noise() {
            return None;
        }

        let estimate = |sample: &[&[f64]], reference: &[&[f64]]| formula.value(sample, reference);
        let trial = normals.trial(formula.alpha, self.random, estimate)?;
        let shortfall = -shrink(trial.error, 2.0 * trial.noise, 2);
        let share = shortfall.max(0.0) / (trial.truth - shortfall).max(normals.noise());
        // A value that chance nearly explains must not be multiplied into a large one.
        Some((1.0 + share * normals.agreement(&trial, found)).min(found / normals.noise()))
    }
}

impl RankFormula {
    /// For each row, the log of the ratio of the two densities. At other orders than 1 it is scaled
    /// so that its Rényi mean is unbiased.
    fn log_ratios(self, sample: &[&[f64]], reference: &[&[f64]]) -> Vec<f64> {
        let log_sizes = (reference[0].len() as f64 / (sample[0].len() - 1) as f64).ln();
        let ranks = pooled_ranks(sample, reference, self.k).into_iter();
        if self.alpha == 1.0 {
            return ranks
                .map(|[own, foreign]| log_sizes + digamma(foreign) - digamma(own))
                .collect();
        }

        // The pooled mass out to a rank is a gamma variable, and the ratio of two is a beta one.
        let power = self.alpha - 1.0;
        let log_moment =
            |rank: usize, power: f64| ln_gamma(rank as f64 + power) - ln_gamma(rank as f64);
        let log_beta_moment =
            |nearer, farther, power| log_moment(nearer, power) - log_moment(farther, power);
        let expected = log_moment(self.k, power) + log_moment(self.k, -power);
        let log_ratio = |[own, foreign]: [usize; 2]| {
            let moment = if own < foreign {
                log_beta_moment(own, foreign, -power)
            } else {
                log_beta_moment(foreign, own, power)
            };
            log_sizes + (moment - expected) / power
        };
        ranks.map(log_ratio).collect()
    }

    fn value(self, sample: &[&[f64]], reference: &[&[f64]]) -> f64 {
        renyi_mean(&self.log_ratios(sample, reference), |_| 1.0, self.alpha)
    }
}

impl Computation for NeighborRanks {
    fn fit(&self) -> Fit {
        let found = mean(&self.pooled.map(&self.coordinates, |sample, reference| {
            self.formula.value(&sample.views(), &reference.views())
        }));
        let sizes = self.pooled.sizes();
        let mut fit =
            Fit::new(found, Method::NeighborRanks).limited_by(sizes[1], 2 * self.formula.k);

        if !fit.is_saturated() && is_on("blur") {
            fit.value *= self.blur(found).unwrap_or(1.0);
        }
        fit.bounded_by_zero(sizes[0].min(sizes[1]))
    }

    fn local(&self) -> Vec<f64> {
        self.pooled
            .map_rows(&self.coordinates, |sample, reference| {
                self.formula.log_ratios(&sample.views(), &reference.views())
            })
    }
}
