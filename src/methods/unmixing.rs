//! Total correlation from independent components.
//!
//! For any rotation S of the whitened columns, the joint negentropy is at least Σ J(Sⱼ), with
//! equality when the Sⱼ are independent. So the total correlation is at least that of normal rows,
//! plus Σ J(Sⱼ), less Σ J(Xⱼ). FastICA (Hyvärinen, 1999) finds the rotation.

use nalgebra::DMatrix;

use super::negentropy::negentropy;
use super::{Computation, Fit};
use crate::estimate::Method;
use crate::numeric::columns::{Columns, eigenvectors};
use crate::numeric::lanes::{dot, sum_of};
use crate::numeric::random::Random;
use crate::plan::tuning::SIGNIFICANT;
use crate::prepare::expansion::COLLINEAR;
use crate::prepare::gaussian::{Whitening, chance_log_volume};
use crate::prepare::{Leveled, MarginalMap, Thinning, Untied};
use crate::runtime::parallel;
use crate::sample::Sample;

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

/// `None` if the columns are collinear, or too nearly normal to unmix.
fn total_correlation(sample: &Sample) -> Option<f64> {
    let rows = sample.len();
    let width = sample.width();
    let columns = Columns::new(rows, &sample.columns).centered();
    let white = columns.orthonormal(COLLINEAR);
    if white.width() < width || has_normal_kurtosis(&white) {
        return None;
    }

    let covariance = columns.cross(&columns);
    let apart = 0.5 * covariance.diagonal().map(f64::ln).sum()
        - width as f64 * chance_log_volume(rows, 0..1);
    let joint = Whitening::new(&covariance).log_volume(0) - chance_log_volume(rows, 0..width);
    let negentropies =
        |columns: &Columns| -> f64 { parallel::map(columns.iter(), negentropy).iter().sum() };

    // Each angle of the rotation gains half a nat over all the rows.
    let optimism = (width * (width - 1)) as f64 / (4 * rows) as f64;
    Some(apart - joint + negentropies(&components(&white)) - negentropies(&columns) - optimism)
}

/// Mardia's test.
fn has_normal_kurtosis(white: &Columns) -> bool {
    let norms = white.squared_norms();
    let rows = norms.len() as f64;
    let normal = (white.width() * (white.width() + 2)) as f64;
    let excess = dot(&norms, &norms) / rows - normal * (rows - 1.0) / (rows + 1.0);
    excess.abs() < SIGNIFICANT * (8.0 * normal / rows).sqrt()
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
