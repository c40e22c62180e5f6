//! Total correlation of columns that are a mixture, either of independent sources or of clusters.
//!
//! It is that of normal rows, plus the joint negentropy J, less each column's. For any rotation S
//! of the whitened columns J ≥ Σ J(Sⱼ), and FastICA (Hyvärinen, 1999) finds the best. J is also at
//! least the gain in held-out likelihood of a mixture of normal distributions over one.

use nalgebra::DMatrix;

use super::negentropy::negentropy;
use super::{Computation, Fit};
use crate::estimate::Method;
use crate::numeric::columns::{Columns, eigenvectors};
use crate::numeric::lanes::sum_of;
use crate::numeric::random::Random;
use crate::plan::tuning::SIGNIFICANT;
use crate::prepare::clusters::split;
use crate::prepare::discriminant::likelihoods;
use crate::prepare::expansion::COLLINEAR;
use crate::prepare::gaussian::{Whitening, chance_log_volume, excess_kurtosis};
use crate::prepare::{Leveled, MarginalMap, Thinning, Untied};
use crate::runtime::parallel;
use crate::sample::Sample;

/// The times that clusters are doubled, and the steps of FastICA.
const MOST_DOUBLINGS: usize = 5;
const MOST_STEPS: usize = 40;
/// The rotation has settled when no component turns by more than this, in squared radians.
const SETTLED: f64 = 1e-6;

pub(crate) struct Unmixing {
    /// Columns of unit variance with no ties.
    sample: Sample<'static>,
    thinning: Thinning,
}

impl Unmixing {
    pub fn new(leveled: &Leveled, thinning: Thinning, random: Random) -> Self {
        let columns = parallel::map(0..leveled.sample.width(), |axis| {
            let values = Untied::new(leveled, axis, random.branch(axis as u64)).values;
            MarginalMap::standard(&values)
                .apply(&values)
                .into_owned()
                .into()
        });
        Self {
            sample: Sample::new(columns, leveled.sample.numbers.to_vec().into()),
            thinning,
        }
    }
}

impl Computation for Unmixing {
    fn fit(&self) -> Fit {
        let value = |rows: &Sample| total_correlation(rows).unwrap_or(0.0);
        let fit = |rows: &Sample| Fit::new(value(rows), Method::Unmixing);
        Fit::average(&self.thinning.map(&self.sample, fit))
    }

    /// The terms of the Gaussian part.
    fn local(&self) -> Vec<f64> {
        self.thinning.map_rows(&self.sample, |rows| {
            let columns = Columns::new(rows.len(), &rows.columns).centered();
            let joint = columns.orthonormal(COLLINEAR).squared_norms();
            let norms = columns.squared_norms().into_iter().zip(joint);
            norms.map(|(apart, joint)| 0.5 * (apart - joint)).collect()
        })
    }
}

/// `None` if the columns are collinear.
fn total_correlation(sample: &Sample) -> Option<f64> {
    let rows = sample.len();
    let width = sample.width();
    let columns = Columns::new(rows, &sample.columns).centered();
    let white = columns.orthonormal(COLLINEAR);
    if white.width() < width {
        return None;
    }

    let covariance = columns.cross(&columns);
    let apart = 0.5 * covariance.diagonal().map(f64::ln).sum()
        - width as f64 * chance_log_volume(rows, 0..1);
    let joint = Whitening::new(&covariance).log_volume(0) - chance_log_volume(rows, 0..width);
    let (of_sources, of_clusters) =
        parallel::join(true, || of_sources(&white), || of_clusters(&columns, joint));
    Some(apart - joint + of_sources.max(of_clusters) - negentropies(&columns))
}

fn negentropies(columns: &Columns) -> f64 {
    parallel::map(columns.iter(), negentropy).iter().sum()
}

fn of_sources(white: &Columns) -> f64 {
    if excess_kurtosis(white).abs() < SIGNIFICANT {
        return 0.0;
    }
    // Each angle of the rotation gains half a nat over all the rows.
    let optimism = (white.width() * (white.width() - 1)) as f64 / (4 * white.rows()) as f64;
    negentropies(&components(white)) - optimism
}

/// The clusters are doubled while that gains. The columns span this `log_volume`.
fn of_clusters(columns: &Columns, log_volume: f64) -> f64 {
    let rows = columns.rows();
    let normal = -log_volume - 0.5 * columns.width() as f64;
    let mut sets = vec![0; rows];
    let mut best = f64::MIN;
    for _ in 0..MOST_DOUBLINGS {
        let clusters = split(columns, &sets);
        let normals = likelihoods(columns, &clusters.sets);
        let log_density = |row: usize| {
            let peak = normals
                .iter()
                .map(|normal| normal.held_out[row])
                .fold(f64::MIN, f64::max);
            let terms = normals
                .iter()
                .zip(&clusters.counts)
                .map(|(normal, &count)| {
                    count as f64 / rows as f64 * (normal.held_out[row] - peak).exp()
                });
            peak + terms.sum::<f64>().ln()
        };

        let gain = (0..rows).map(log_density).sum::<f64>() / rows as f64 - normal;
        if gain <= best {
            break;
        }
        best = gain;
        sets = clusters.sets;
    }
    best
}

/// Symmetric FastICA, with the contrast √(1 + s²).
fn components(white: &Columns) -> Columns<'static> {
    let rows = white.rows();
    let mut rotation = DMatrix::identity(white.width(), white.width());
    for _ in 0..MOST_STEPS {
        let components = white.combined(&rotation);
        let steps = parallel::map(components.iter(), |component| {
            let roots = Vec::from_iter(component.iter().map(|s| (1.0 + s * s).sqrt().recip()));
            let curvature = sum_of(&roots, |root| root.powi(3)) / rows as f64;
            let pairs = component.iter().zip(roots);
            Vec::from_iter(pairs.map(|(value, root)| value * (root - curvature)))
        });

        // The nearest rotation to a matrix M is M (MᵀM)^(-1/2).
        let moved = white.cross(&Columns::new(rows, steps));
        let (squares, axes) = eigenvectors(moved.transpose() * &moved);
        if squares[squares.len() - 1] <= COLLINEAR * squares[0] {
            break;
        }
        let scales = nalgebra::DVector::from_vec(squares).map(|square| square.sqrt().recip());
        let next = moved * &axes * DMatrix::from_diagonal(&scales) * axes.transpose();

        let least_cosine = next.tr_mul(&rotation).diagonal().abs().min();
        rotation = next;
        if 2.0 * (1.0 - least_cosine) < SETTLED {
            break;
        }
    }
    white.combined(&rotation)
}
