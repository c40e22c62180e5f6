//! Divergence in many columns, from one score for each row.
//!
//! No function of the rows has a greater divergence than they have, and the log ratio of the two
//! densities has the same. Two guesses at that ratio are measured as scalars: a logistic regression
//! on an expansion of the columns, and the ratio of two normal densities.

use nalgebra::{DMatrix, DVector};

use super::fit::shrink;
use super::{Computation, Fit, Greatest, NeighborRanks, Pooled, Tracking};
use crate::estimate::{Flag, Method};
use crate::numeric::columns::Columns;
use crate::numeric::random::Random;
use crate::plan::tuning::{
    LARGE_DIVERGENCE, OPTIMISM_SHARE, RANKED_COLUMNS, REGRESSED_ROWS, SIGNIFICANT,
};
use crate::prepare::canonical::Side;
use crate::prepare::discriminant::likelihoods;
use crate::prepare::{Leveled, Untied, probes};
use crate::runtime::parallel;
use crate::sample::Sample;

/// The times that the columns are expanded, and the Newton steps after each.
const ROUNDS: usize = 3;
const NEWTON_STEPS: usize = 6;
/// The prior precision of each coefficient, which keeps samples that are apart from diverging.
const RIDGE: f64 = 0.05;
/// The most by which a fitted value may exceed a held-out one, for their mean to be trusted.
const TRUSTED_RATIO: f64 = 1.5;
/// The neighbor by which a score's divergence is measured.
const SCORE_NEIGHBOR: usize = 4;

pub(crate) struct ProjectedDivergence {
    /// The estimate in all the columns, which also holds the comparisons to make.
    pub ranks: NeighborRanks,
    /// The pooled rows, as numbers of order 1.
    pub numbers: Sample<'static>,
    pub random: Random,
}

impl Computation for ProjectedDivergence {
    fn fit(&self) -> Fit {
        let pooled = self.ranks.pooled();
        let fits = pooled.map(&self.numbers, |sample, reference| {
            Comparison::new(sample, reference, self.random).fit()
        });
        let projected = Fit::average(&fits);

        // Neighbors in many columns are slow and noisy, but they can tell a large divergence.
        if self.numbers.width() > RANKED_COLUMNS && projected.value < LARGE_DIVERGENCE {
            return projected;
        }
        let mut fits = [self.ranks.fit(), projected];
        if self.numbers.width() > RANKED_COLUMNS {
            fits.reverse();
        }
        let [rows, reference_rows] = pooled.sizes();
        fits[Greatest::place(&fits, rows.min(reference_rows))]
    }

    fn local(&self) -> Vec<f64> {
        self.ranks.local()
    }

    fn tracking(&self) -> Tracking {
        self.ranks.tracking()
    }
}

/// Some of the sample's rows, and then some of the reference's.
struct Comparison {
    side: Side,
    /// How many are the sample's.
    own: usize,
    random: Random,
}

impl Comparison {
    fn new(sample: &Sample, reference: &Sample, random: Random) -> Self {
        let [sample, reference] =
            [sample, reference].map(|rows| rows.select(&probes::rows(rows.len(), REGRESSED_ROWS)));
        let pooled = Pooled::new(&sample, &reference).sample;
        Self {
            side: Side::new(Columns::new(pooled.len(), &pooled.columns)),
            own: sample.len(),
            random,
        }
    }

    fn fit(&self) -> Fit {
        if self.side.white.is_empty() {
            return Fit::new(0.0, Method::Projection);
        }
        let fits: [Fit; 2] =
            parallel::join(true, || self.by_regression(), || self.by_normals()).into();
        Fit {
            method: Method::Projection,
            ..fits[Greatest::place(&fits, self.own.min(self.rows() - self.own))]
        }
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

    /// If fitting adds c to a divergence D, then held-out rows show D² / (D + c). So D is the
    /// geometric mean of the two, as far as the held-out value is sure.
    fn by_normals(&self) -> Fit {
        let classes = Vec::from_iter((0..self.rows()).map(|row| u32::from(row >= self.own)));
        let normals = likelihoods(&self.side.white, &classes);
        let of_ratio = |own: &[f64], foreign: &[f64]| {
            self.of_score(own.iter().zip(foreign).map(|(a, b)| a - b).collect())
        };

        let mut fit = of_ratio(&normals[0].held_out, &normals[1].held_out);
        let held_out = shrink(fit.value.max(0.0), SIGNIFICANT * self.chance().sqrt(), 4);
        let fitted = of_ratio(&normals[0].fitted, &normals[1].fitted).value;
        fit.value = (held_out * fitted.clamp(held_out, TRUSTED_RATIO * held_out)).sqrt();
        fit.flagged(
            Flag::Saturated,
            held_out > 0.0 && fitted > TRUSTED_RATIO * held_out,
        )
    }

    fn of_score(&self, score: Vec<f64>) -> Fit {
        let leveled = Leveled::new(Sample::numbered(vec![score.into()]), &[false]);
        let untied = Sample::numbered(vec![Untied::new(&leveled, 0, self.random).values]);
        let pooled = Pooled::new(
            &untied.slice(0..self.own),
            &untied.slice(self.own..self.rows()),
        );
        NeighborRanks::new(pooled, &untied, None, SCORE_NEIGHBOR, 1.0, self.random).fit()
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
