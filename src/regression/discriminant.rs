//! A normal density for each class of rows, and how likely each row is under each.
//!
//! A class's covariance is drawn toward the pooled one by as much as its held-out rows prefer
//! (Friedman, 1989). Holding a row out takes only a rank-one update.

use super::tuning::NEGLIGIBLE;
use crate::linalg::{Cholesky, Columns, Matrix, eigenvectors};
use crate::runtime::parallel;
use crate::stats::groups::{center_within, group_means};

/// The weights of the pooled covariance that are tried, in rows for each column.
const PRIOR_ROWS: [f64; 6] = [0.25, 1.0, 4.0, 16.0, 64.0, 1024.0];

/// One class's log density at every row, plus half of log 2π for each column.
pub(crate) struct Likelihoods {
    pub fitted: Vec<f64>,
    /// The same, but with each of the class's own rows left out of its fit.
    pub held_out: Vec<f64>,
}

/// The `classes` are numbered from 0, and the columns are centered and of order 1.
pub(crate) fn likelihoods(columns: &Columns, classes: &[u32]) -> Vec<Likelihoods> {
    let width = columns.width();
    let mut within = columns.clone();
    within
        .iter_mut()
        .for_each(|column| center_within(column, classes));
    let pooled = within.cross(&within) + Matrix::identity(width, width) * NEGLIGIBLE;
    let cholesky = Cholesky::new(&pooled);
    let white = columns.combined(cholesky.whitening().as_ref());
    let means = Vec::from_iter(white.iter().map(|column| group_means(column, classes)));

    parallel::map(0..means[0].len(), |class| {
        let offsets = white.iter().zip(&means).map(|(column, means)| {
            Vec::from_iter(column.iter().map(|value| value - means[class].mean))
        });
        let own = (0..classes.len()).filter(|&row| classes[row] as usize == class);
        let mut likelihoods = of_class(&Columns::new(white.rows(), offsets), &Vec::from_iter(own));
        let log_volume = cholesky.log_volume(0);
        for likelihood in likelihoods
            .fitted
            .iter_mut()
            .chain(&mut likelihoods.held_out)
        {
            *likelihood -= log_volume;
        }
        likelihoods
    })
}

/// `offsets` are from the mean of the `own` rows, and their pooled covariance is the identity.
fn of_class(offsets: &Columns, own: &[usize]) -> Likelihoods {
    let own_offsets = offsets.select(own);
    let (variances, axes) = eigenvectors(&own_offsets.cross(&own_offsets));
    let normal = |prior_rows: f64| {
        Normal::new(
            &variances,
            own.len() as f64,
            prior_rows * offsets.width() as f64,
        )
    };
    let own_offsets = own_offsets.combined(axes.as_ref());
    let merit = |normal: &Normal| normal.held_out(&own_offsets).iter().sum::<f64>();

    let merits = PRIOR_ROWS.map(|prior_rows| (merit(&normal(prior_rows)), prior_rows));
    let best = merits.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let normal = normal(best.map_or(1.0, |(_, prior_rows)| prior_rows));

    let fitted = normal.fitted(&offsets.combined(axes.as_ref()));
    let mut held_out = fitted.clone();
    for (&row, likelihood) in own.iter().zip(normal.held_out(&own_offsets)) {
        held_out[row] = likelihood;
    }
    Likelihoods { fitted, held_out }
}

/// A normal distribution along its own axes.
struct Normal {
    /// The sums of squares, with the prior's.
    scatters: Vec<f64>,
    rows: f64,
    prior_rows: f64,
}

impl Normal {
    fn new(variances: &[f64], rows: f64, prior_rows: f64) -> Self {
        let scatter = |variance: &f64| rows * variance.max(0.0) + prior_rows;
        Self {
            scatters: variances.iter().map(scatter).collect(),
            rows,
            prior_rows,
        }
    }

    fn fitted(&self, offsets: &Columns) -> Vec<f64> {
        let density = self.log_density(self.rows);
        self.leverages(offsets).into_iter().map(density).collect()
    }

    fn held_out(&self, own_offsets: &Columns) -> Vec<f64> {
        // A class of one row cannot be foreseen.
        if self.rows < 2.0 {
            return vec![f64::MIN; own_offsets.rows()];
        }
        let stretch = self.rows / (self.rows - 1.0);
        let density = self.log_density(self.rows - 1.0);
        let of_row = |leverage: f64| {
            let left = (1.0 - stretch * leverage).max(NEGLIGIBLE);
            density(stretch * stretch * leverage / left) - 0.5 * left.ln()
        };
        self.leverages(own_offsets)
            .into_iter()
            .map(of_row)
            .collect()
    }

    /// From a leverage, for a fit to this many `rows`. The error of the mean widens it.
    fn log_density(&self, rows: f64) -> impl Fn(f64) -> f64 {
        let weight = (rows - 1.0 + self.prior_rows) / (1.0 + 1.0 / rows);
        let log_variances = self.scatters.iter().map(|scatter| (scatter / weight).ln());
        let log_volume: f64 = log_variances.sum();
        move |leverage| -0.5 * (weight * leverage + log_volume)
    }

    fn leverages(&self, offsets: &Columns) -> Vec<f64> {
        let mut leverages = vec![0.0; offsets.rows()];
        for (column, scatter) in offsets.iter().zip(&self.scatters) {
            let precision = scatter.recip();
            for (leverage, value) in leverages.iter_mut().zip(column) {
                *leverage += precision * value * value;
            }
        }
        leverages
    }
}
