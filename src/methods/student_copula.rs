//! Dependence among columns that share a random scale, as returns on one market do.
//!
//! The columns are mapped to Student's t distribution, and a multivariate one is fitted by EM. Its
//! margins are closed forms, so each row has a log ratio of the joint density to the sides'.

use nalgebra::DMatrix;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::gamma::ln_gamma;

use super::fit::mean;
use super::{Chain, Computation, Fit};
use crate::estimate::Method;
use crate::numeric::columns::Columns;
use crate::numeric::special::normal_cdf;
use crate::plan::tuning::SIGNIFICANT;
use crate::prepare::expansion::COLLINEAR;
use crate::prepare::gaussian::{Whitening, chance_log_volume, excess_kurtosis, whitening};
use crate::prepare::spread::normal_scores;
use crate::prepare::{MarginalMap, Thinning, probes};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides};

/// The degrees of freedom that are tried, from the lightest tails.
const FREEDOMS: [f64; 10] = [24.0, 14.0, 9.0, 6.0, 4.0, 3.0, 2.0, 1.4, 1.0, 0.7];
/// The rows on which they are compared.
const PROBES: usize = 1 << 11;
const EM_STEPS: usize = 5;

pub(crate) struct StudentCopula {
    /// Columns with no ties.
    sample: Sample<'static>,
    sides: Sides,
    thinning: Thinning,
}

impl Computation for StudentCopula {
    fn fit(&self) -> Fit {
        let fit = |rows: &Sample| Fit::new(mean(&self.terms(rows)), Method::StudentCopula);
        Fit::average(&self.thinning.map(&self.sample, fit))
    }

    fn local(&self) -> Vec<f64> {
        self.thinning
            .map_rows(&self.sample, |rows| self.terms(rows))
    }
}

impl StudentCopula {
    /// For the rows of a chain, which finds only a part of a shared scale.
    pub fn beside(chain: &Chain) -> Self {
        Self {
            sample: chain.sample.clone(),
            sides: chain.sides.clone(),
            thinning: chain.thinning.clone(),
        }
    }

    /// Zeros, unless the rows have heavy tails together.
    fn terms(&self, sample: &Sample) -> Vec<f64> {
        let rows = sample.len();
        let scores = Columns::new(rows, parallel::map(sample.views(), normal_scores)).centered();
        let white = scores.orthonormal(COLLINEAR);
        let mut terms = vec![0.0; rows];
        if white.width() < scores.width() || excess_kurtosis(&white) < SIGNIFICANT {
            return terms;
        }

        let probed = scores.select(&probes::rows(rows, PROBES.max(16 * scores.width())));
        let student = Student::new(&scores, likeliest_freedom(&probed));
        let margins = self.sides.margins().into_iter();
        let margins = margins.map(|margin| (-margin.weight as f64, margin.axes));
        for (weight, axes) in margins.chain([(1.0, Vec::from_iter(0..scores.width()))]) {
            let chance = chance_log_volume(rows, 0..axes.len());
            for (term, density) in terms.iter_mut().zip(student.log_densities(&axes)) {
                *term += weight * (density + chance);
            }
        }
        terms
    }
}

/// The likelihood has one peak, so the search stops once it falls.
fn likeliest_freedom(scores: &Columns) -> f64 {
    let axes = Vec::from_iter(0..scores.width());
    let mut best = (f64::MIN, FREEDOMS[0]);
    for freedom in FREEDOMS {
        let student = Student::new(scores, freedom);
        let likelihood = |axes: &[usize]| mean(&student.log_densities(axes));
        let likelihood = likelihood(&axes) - axes.chunks(1).map(likelihood).sum::<f64>();
        if likelihood < best.0 {
            break;
        }
        best = (likelihood, freedom);
    }
    best.1
}

struct Student {
    columns: Columns<'static>,
    freedom: f64,
    correlations: DMatrix<f64>,
}

impl Student {
    fn new(scores: &Columns, freedom: f64) -> Self {
        // The inverse hyperbolic sine of a quantile is nearly straight, even in the tails.
        let distribution = StudentsT::new(0.0, 1.0, freedom).expect("the freedom is positive");
        let knots = Vec::from_iter((-24..=24).map(|step| f64::from(step) / 5.0));
        let quantile = |&score: &f64| distribution.inverse_cdf(normal_cdf(score)).asinh();
        let map = MarginalMap::Knots {
            scores: knots.iter().map(quantile).collect(),
            knots,
        };
        let sinh = |value: &f64| {
            let exponential = value.exp();
            0.5 * (exponential - exponential.recip())
        };
        let columns = parallel::map(scores.iter(), |column| {
            Vec::from_iter(map.apply(column).iter().map(sinh))
        });

        let mut student = Self {
            columns: Columns::new(scores.rows(), columns),
            correlations: correlations(scores),
            freedom,
        };
        for _ in 0..EM_STEPS {
            let distances = distances(&student.columns, &Whitening::new(&student.correlations));
            let root_weight = |distance: &f64| (freedom + distance).sqrt().recip();
            let weights = Vec::from_iter(distances.iter().map(root_weight));
            student.correlations = correlations(&student.columns.weighted(&weights));
        }
        student
    }

    /// Each row's log density in some of the columns.
    fn log_densities(&self, axes: &[usize]) -> Vec<f64> {
        let columns = axes.iter().map(|&axis| self.columns.column(axis));
        let columns = Columns::new(self.columns.rows(), columns);
        let whitening = whitening(&self.correlations, &[], axes);

        let power = 0.5 * (self.freedom + axes.len() as f64);
        let constant = ln_gamma(power)
            - ln_gamma(0.5 * self.freedom)
            - 0.5 * axes.len() as f64 * (self.freedom * std::f64::consts::PI).ln()
            - whitening.log_volume(0);
        let density = |distance: &f64| constant - power * (distance / self.freedom).ln_1p();
        distances(&columns, &whitening)
            .iter()
            .map(density)
            .collect()
    }
}

/// Each row's squared Mahalanobis distance.
fn distances(columns: &Columns, whitening: &Whitening) -> Vec<f64> {
    columns.combined(&whitening.weights()).squared_norms()
}

fn correlations(columns: &Columns) -> DMatrix<f64> {
    let products = columns.cross(columns);
    let scales = DMatrix::from_diagonal(&products.diagonal().map(|square| square.sqrt().recip()));
    &scales * products * &scales
}
