//! Divergence in many columns, from one score for each row.
//!
//! No function of the rows has a greater divergence than they have, and the log ratio of the two
//! densities has the same. Two guesses at that ratio are measured as scalars: a logistic regression
//! on an expansion of the columns, and the ratio of two normal densities.

use nalgebra::{DMatrix, DVector};

use super::fit::shrink;
use super::{Computation, Fit, Greatest, NeighborRanks, Pooled, isotonic};
use crate::estimate::{Flag, Method};
use crate::numeric::columns::Columns;
use crate::plan::tuning::{
    LARGE_DIVERGENCE, OPTIMISM_SHARE, RANKED_COLUMNS, REGRESSED_ROWS, SIGNIFICANT,
};
use crate::prepare::canonical::Side;
use crate::prepare::discriminant::likelihoods;
use crate::prepare::probes;
use crate::runtime::parallel;
use crate::sample::Sample;

/// The times that the columns are expanded, and the Newton steps after each.
const ROUNDS: usize = 3;
const NEWTON_STEPS: usize = 6;
/// The prior precision of each coefficient, which keeps samples that are apart from diverging.
const RIDGE: f64 = 0.05;
/// A ratio of densities is resolved where the reference has about so many rows.
const RESOLVED_ROWS: usize = 8;

pub(crate) struct ProjectedDivergence {
    /// The estimate in all the columns, which also holds the comparisons to make.
    pub ranks: NeighborRanks,
    /// The pooled rows, as numbers of order 1.
    pub numbers: Sample<'static>,
}

impl Computation for ProjectedDivergence {
    fn fit(&self) -> Fit {
        let pooled = self.ranks.pooled();
        let fits = pooled.map(&self.numbers, |sample, reference| {
            PooledRows::new(sample, reference).fit()
        });
        let projected = Fit::average(&fits);

        // Neighbors in many columns are slow and noisy, but they can tell a large divergence.
        let [rows, reference_rows] = pooled.sizes();
        let is_large = projected.value > LARGE_DIVERGENCE * (reference_rows as f64).ln();
        if self.numbers.width() > RANKED_COLUMNS && !is_large {
            return projected;
        }
        let mut fits = [self.ranks.fit(), projected];
        if self.numbers.width() > RANKED_COLUMNS {
            fits.reverse();
        }
        fits[Greatest::place(&fits, rows.min(reference_rows))]
    }

    fn local(&self) -> Vec<f64> {
        self.ranks.local()
    }
}

/// Some of the sample's rows, and then some of the reference's.
struct PooledRows {
    side: Side,
    /// How many are the sample's.
    own: usize,
}

impl PooledRows {
    fn new(sample: &Sample, reference: &Sample) -> Self {
        let [sample, reference] =
            [sample, reference].map(|rows| rows.select(&probes::rows(rows.len(), REGRESSED_ROWS)));
        let pooled = Pooled::new(&sample, &reference).sample;
        Self {
            side: Side::new(Columns::new(pooled.len(), &pooled.columns)),
            own: sample.len(),
        }
    }

    fn fit(&self) -> Fit {
        if self.side.white.is_empty() {
            return Fit::new(0.0, Method::Projection);
        }
        let fits: [Fit; 2] =
            parallel::join(true, || self.by_regression(), || self.by_normals()).into();
        fits[Greatest::place(&fits, self.own.min(self.rows() - self.own))]
    }

    fn rows(&self) -> usize {
        self.side.columns.rows()
    }

    /// What fitting one parameter adds to a divergence.
    fn chance(&self) -> f64 {
        0.5 / self.own as f64 + 0.5 / (self.rows() - self.own) as f64
    }

    fn by_regression(&self) -> Fit {
        let rows = self.rows();
        let mut expansion = self.side.expansion();
        let mut logistic = Logistic::new(self.own, rows);
        for _ in 0..ROUNDS {
            let residuals = Columns::new(rows, [logistic.residuals()]);
            if !expansion.grow(&residuals, 1) {
                break;
            }
            logistic.refit(&expansion.basis);
        }
        if expansion.basis.is_empty() {
            return Fit::new(0.0, Method::Projection);
        }

        let mut fit = self.of_score(logistic.log_odds);
        let optimism = (expansion.parameters() - 1) as f64 * self.chance();
        fit.value = (fit.value - optimism).max(0.0);
        let lacks_rows = optimism > OPTIMISM_SHARE * fit.value;
        fit.flagged(Flag::Saturated, lacks_rows || expansion.is_full())
    }

    fn by_normals(&self) -> Fit {
        let classes = Vec::from_iter((0..self.rows()).map(|row| u32::from(row >= self.own)));
        let normals = likelihoods(&self.side.white, &classes);
        let of_ratio = |own: &[f64], foreign: &[f64]| {
            self.of_score(own.iter().zip(foreign).map(|(a, b)| a - b).collect())
        };

        let mut fit = of_ratio(&normals[0].held_out, &normals[1].held_out);
        let fitted = of_ratio(&normals[0].fitted, &normals[1].fitted);
        fit.value = shrink(
            fit.value.max(0.0),
            SIGNIFICANT * SIGNIFICANT * self.chance(),
            4,
        );

        // The truth is about midway between the two.
        let lacks_rows = 0.5 * (fitted.value - fit.value) > OPTIMISM_SHARE * fit.value;
        fit.flagged(Flag::Saturated, fit.value > 0.0 && lacks_rows)
    }

    fn of_score(&self, score: Vec<f64>) -> Fit {
        Fit::new(isotonic::divergence(&score, self.own), Method::Projection)
            .limited_by(self.rows() - self.own, RESOLVED_ROWS)
    }
}

/// The odds that each row is one of the first few.
struct Logistic {
    own: usize,
    log_odds: Vec<f64>,
    /// The intercept, and then one for each function.
    coefficients: DVector<f64>,
}

impl Logistic {
    fn new(own: usize, rows: usize) -> Self {
        let intercept = (own as f64 / (rows - own) as f64).ln();
        Self {
            own,
            log_odds: vec![intercept; rows],
            coefficients: DVector::from_element(1, intercept),
        }
    }

    fn chances(&self) -> impl Iterator<Item = f64> {
        self.log_odds.iter().map(|odds| 1.0 / (1.0 + (-odds).exp()))
    }

    fn residuals(&self) -> Vec<f64> {
        let residual = |(row, chance)| f64::from(row < self.own) - chance;
        self.chances().enumerate().map(residual).collect()
    }

    /// Newton's method, on a basis that starts with the last one.
    fn refit(&mut self, basis: &Columns) {
        let rows = basis.rows();
        let mut design = Columns::new(rows, [vec![1.0; rows]]);
        design.extend(basis.iter());
        let width = design.width();
        let ridge = RIDGE / rows as f64;
        self.coefficients.resize_vertically_mut(width, 0.0);

        for _ in 0..NEWTON_STEPS {
            // The floor keeps rows that are already certain from allowing a wild step.
            let weights = self
                .chances()
                .map(|chance| (chance * (1.0 - chance)).max(2e-3));
            let curvature = design.weighted(&Vec::from_iter(weights)).cross(&design)
                + DMatrix::identity(width, width) * ridge;
            let slope = design.cross(&Columns::new(rows, [self.residuals()]));
            let Some(factor) = curvature.cholesky() else {
                return;
            };

            self.coefficients += factor.solve(&(slope - &self.coefficients * ridge));
            let weights = DMatrix::from_column_slice(width, 1, self.coefficients.as_slice());
            self.log_odds = design.combined(&weights).column(0).to_vec();
        }
    }
}
