//! Total correlation of columns that are a mixture, either of independent sources or of clusters.
//!
//! It is the sum of the columns' entropies less their joint one, which is at most the log loss of
//! any density q. So each model gives a lower bound.

use super::{Fit, Known};
use crate::estimate::Method;
use crate::linalg::{Cholesky, Columns, Matrix, eigenvectors, unit_columns};
use crate::numeric::lanes::sum_of;
use crate::regression::clusters::split;
use crate::regression::discriminant::likelihoods;
use crate::runtime::parallel;
use crate::stats::SIGNIFICANT;
use crate::stats::gaussian::{chance_log_volume, excess_kurtosis};
use crate::stats::moments::mean;
use crate::stats::spacings::Spacings;

/// The times that clusters are doubled, and the steps of FastICA.
const MOST_DOUBLINGS: usize = 5;
const MOST_STEPS: usize = 40;

pub(crate) struct Unmixing {
    columns: Columns<'static>,
    white: Columns<'static>,
    /// The entropy of normal rows like these. All entropies are less that of standard normal rows.
    normal_entropy: f64,
    apart: Density,
}

struct Density {
    entropy: f64,
    /// At each row, up to one constant for all.
    logs: Vec<f64>,
}

impl Unmixing {
    /// For columns of order 1 with no ties. `None` if they are collinear.
    pub fn new(columns: Columns<'static>) -> Option<Self> {
        let columns = columns.centered();
        let cholesky = Cholesky::of_definite(&columns.cross(&columns))?;
        let chance = chance_log_volume(columns.rows(), 0..columns.width());
        Some(Self {
            white: columns.combined(cholesky.whitening().as_ref()),
            normal_entropy: cholesky.log_volume(0) - chance,
            apart: independent(&columns),
            columns,
        })
    }

    /// q has independent columns after a rotation, which FastICA finds (Hyvärinen, 1999).
    pub fn by_sources(&self) -> Option<Known> {
        if excess_kurtosis(&self.white).abs() < SIGNIFICANT {
            return None;
        }
        let mut joint = independent(&components(&self.white));

        // Each angle of the rotation gains half a nat over all the rows.
        let width = self.white.width();
        joint.entropy +=
            self.normal_entropy + (width * (width - 1)) as f64 / (4 * self.white.rows()) as f64;
        Some(self.against(joint))
    }

    /// q is a mixture of normal clusters, which are doubled while held-out rows gain by it.
    pub fn by_clusters(&self) -> Option<Known> {
        let rows = self.columns.rows();
        let mut sets = vec![0; rows];
        let mut best: Option<Density> = None;
        for _ in 0..MOST_DOUBLINGS {
            let clusters = split(&self.columns, &sets);
            let normals = likelihoods(&self.columns, &clusters.sets);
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

            let logs = Vec::from_iter((0..rows).map(log_density));
            let entropy = -mean(&logs) - 0.5 * self.columns.width() as f64;
            if best.as_ref().is_some_and(|best| entropy >= best.entropy) {
                break;
            }
            best = Some(Density { entropy, logs });
            sets = clusters.sets;
        }
        best.map(|joint| self.against(joint))
    }

    fn against(&self, joint: Density) -> Known {
        let pairs = joint.logs.iter().zip(&self.apart.logs);
        Known {
            fit: Fit::new(self.apart.entropy - joint.entropy, Method::Unmixing),
            local: pairs.map(|(joint, apart)| joint - apart).collect(),
        }
    }
}

/// The product of the columns' own densities.
fn independent(columns: &Columns) -> Density {
    let each = parallel::map(columns.iter(), |column| {
        let spacings = Spacings::new(column);
        (spacings.entropy(), spacings.log_densities(column))
    });
    Density {
        entropy: each.iter().map(|(entropy, _)| entropy).sum(),
        logs: (0..columns.rows())
            .map(|row| each.iter().map(|(_, logs)| logs[row]).sum())
            .collect(),
    }
}

/// Symmetric FastICA, with the contrast √(1 + s²).
fn components(white: &Columns) -> Columns<'static> {
    let width = white.width();
    let mut rotation = Matrix::identity(width, width);
    for _ in 0..MOST_STEPS {
        let mut steps = white.combined(rotation.as_ref());
        parallel::map(steps.iter_mut(), |component| {
            let roots = Vec::from_iter(component.iter().map(|s| (1.0 + s * s).sqrt().recip()));
            let curvature = sum_of(&roots, |root| root.powi(3)) / roots.len() as f64;
            for (value, root) in component.iter_mut().zip(roots) {
                *value *= root - curvature;
            }
        });

        // The nearest rotation to a matrix M is U Vᵀ, for its singular vectors.
        let moved = white.cross(&steps);
        let (squares, axes) = eigenvectors(&(moved.transpose() * &moved));
        if squares[width - 1] <= 1e-9 * squares[0] {
            break;
        }
        let next = unit_columns(moved * &axes) * axes.transpose();

        // It has settled when no component turns by more than a thousandth of a radian.
        let cosines = next.transpose() * &rotation;
        rotation = next;
        if (0..width).all(|axis| 2.0 * (1.0 - cosines[(axis, axis)].abs()) < 1e-6) {
            break;
        }
    }
    white.combined(rotation.as_ref())
}
