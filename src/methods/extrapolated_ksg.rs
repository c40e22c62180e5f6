//! Dependence as a Gaussian part in closed form, plus the excess that KSG finds at several k.
//!
//! If R is what is left of Y after a regression on X, then I(X;Y) = H(Y) - H(R) + I(X;R). With
//! everything whitened, the log of the ratio of volumes is the Gaussian part. Each remaining term
//! is zero for Gaussian rows however many columns there are, so the bias of neighbors cancels.
//!
//! Either way errs low if it errs much. So KSG is also tried without the regression where the rows
//! are far from Gaussian.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use statrs::function::gamma::digamma;

use super::extrapolation::ExcessProfile;
use super::tuning::{
    KSG_NEIGHBORS, QUIET_ROWS, REGRESSED_SCALARS, REGRESSED_VECTORS, ROWS_PER_NEIGHBOR,
    SHARP_NEIGHBORS, WEAK_STRATA,
};
use super::{Computation, Fit, curvature};
use crate::estimate::Method;
use crate::linalg::{Cholesky, Columns, Matrix, covariance, submatrix};
use crate::neighbors::ksg::{Formula, KsgIndex};
use crate::neighbors::radii::mean_log_radii;
use crate::prepare::strata::STRATUM_GAP;
use crate::prepare::{Folds, Scores};
use crate::regression::Span;
use crate::runtime::{is_on, parallel};
use crate::sample::{Sample, Sides};
use crate::stats::SIGNIFICANT;

pub(crate) struct ExtrapolatedKsg {
    pub scores: Arc<Scores>,
    pub folds: Folds,
    pub view: KsgView,
}

#[derive(Clone, Copy)]
pub(crate) enum KsgView {
    /// Every column of the sides as a number.
    Smooth,
    /// Within the sides' strata, as an excess over the smooth value if there is one.
    Strata { anchor: Option<f64> },
}

impl Computation for ExtrapolatedKsg {
    fn fit(&self) -> Fit {
        let fit = match self.view {
            KsgView::Smooth => self.smooth_fit(),
            KsgView::Strata { anchor } => self.exact_fit(anchor),
        };
        fit.unwrap_or(Fit::new(0.0, Method::Ksg))
            .bounded_by_zero(self.folds.rows_each())
    }

    fn local(&self) -> Vec<f64> {
        let layout = match (self.view, &self.scores.exact) {
            (KsgView::Strata { .. }, Some(exact)) => exact,
            _ => &self.scores.smooth,
        };
        self.folds.map_rows(&self.scores.sample, |rows| {
            let (rows, sides) = self.scores.arranged(rows, layout);
            if sides.widths.len() < 2 {
                return Vec::new();
            }
            let ks = [1, 2, SHARP_NEIGHBORS].map(|k| k.min(rows.len() / 2));
            KsgIndex::new(&Formula::new(&sides, false, 0), &rows)
                .local_within(&ks, STRATUM_GAP / 2.0)
        })
    }
}

impl ExtrapolatedKsg {
    fn smooth_fit(&self) -> Option<Fit> {
        if self.scores.smooth.sides.widths.len() < 2 {
            return None;
        }
        let ks = self.ks(self.scores.given_strata.as_slice());
        let profile = |may_regress| {
            self.average(|rows| Fold::new(&self.scores, rows, ks).profile(may_regress))
        };
        let evidence = LazyCell::new(|| self.evidence());

        let first = profile(is_on("regressed KSG"));
        let mut fit = first.fit(|| *evidence);
        // What the regression on the conditions misses makes plain KSG err high instead.
        let may_err_low = self.scores.smooth.sides.given == 0 || fit.value < -first.noise;
        let is_doubtful = first.departure() > 1.0 || (first.departure() < -1.0 && may_err_low);
        if first.is_regressed && is_doubtful && is_on("direct KSG") {
            let direct = profile(false).fit(|| *evidence).value;
            fit.value = if (fit.value - direct).abs() < SIGNIFICANT * first.noise {
                (fit.value + 2.0 * direct) / 3.0
            } else {
                fit.value.max(direct)
            };
        }
        Some(fit)
    }

    fn exact_fit(&self, smooth: Option<f64>) -> Option<Fit> {
        let scores = &*self.scores;
        let layout = scores
            .exact
            .as_ref()
            .filter(|layout| layout.sides.widths.len() > 1)?;
        let (strata, others): (Vec<usize>, Vec<usize>) = layout
            .axes
            .iter()
            .partition(|&&axis| axis >= scores.first_strata);
        let strata = [&strata, scores.given_strata.as_slice()].concat();
        let ks = self.ks(&strata);
        let &first = others.first()?;

        let profile = self.average(|rows| {
            let anchor = smooth.unwrap_or_else(|| scores_explained(scores, rows, &strata, first));
            let (rows, sides) = scores.arranged(rows, layout);
            let values = KsgIndex::new(&Formula::new(&sides, false, 0), &rows)
                .values_within(ks, STRATUM_GAP / 2.0);
            ExcessProfile {
                anchor,
                excess: values.into_iter().map(|value| value - anchor).collect(),
                noise: 1.0 / (rows.len() as f64).sqrt(),
                width: others.len(),
                is_regressed: false,
            }
        });
        Some(profile.fit(|| self.evidence()))
    }

    fn average(&self, of_fold: impl Fn(&Sample) -> ExcessProfile + Sync) -> ExcessProfile {
        ExcessProfile::average(
            &self.folds.map(&self.scores.sample, of_fold),
            self.folds.stride(),
        )
    }

    /// The -log p of a curve. Past [`QUIET_ROWS`], what is shrunk is under a hundredth of a nat.
    fn evidence(&self) -> f64 {
        let fold = self.folds.first(&self.scores.sample);
        let few = fold.subsample(QUIET_ROWS);
        curvature::evidence(
            &self.scores.arranged(&few, &self.scores.smooth).0,
            &self.scores.smooth.sides,
        )
    }

    /// The values of k that a row's stratum usually has room for.
    fn ks(&self, strata: &[usize]) -> &'static [usize] {
        let mut rows = self.folds.rows_each();
        if !strata.is_empty() {
            let distinct = self.folds.first(&self.scores.sample).distinct_rows(strata);
            rows = distinct
                .counts
                .iter()
                .map(|count| count * count)
                .sum::<usize>()
                / distinct.sets.len();
        }
        let fitting = KSG_NEIGHBORS.partition_point(|&k| ROWS_PER_NEIGHBOR * k <= rows);
        &KSG_NEIGHBORS[..fitting.max(2) - usize::from(rows >= QUIET_ROWS)]
    }
}

/// The Gaussian information of some strata about one column: half the log of its variance within
/// those of the conditions, over its variance within them all. It holds only while it is weak.
fn scores_explained(scores: &Scores, rows: &Sample, strata: &[usize], axis: usize) -> f64 {
    let variance = |strata: &[usize]| {
        let span = Span::new(rows.len()).stratified(&rows.distinct_rows(strata).sets);
        span.variance_within(&rows.columns[axis]) / span.free() as f64
    };
    let information = 0.5 * (variance(scores.given_strata.as_slice()) / variance(strata)).ln();
    if information.is_finite() {
        information.min(WEAK_STRATA)
    } else {
        0.0
    }
}

/// One fold in the smooth layout.
struct Fold<'a> {
    /// The sides, the smooth conditions, and then any strata of the conditions.
    rows: Sample<'a>,
    formula: Formula,
    /// The sides and the smooth conditions.
    smooth: &'a Sides,
    covariance: Matrix,
    /// The rows, less one for each condition and stratum.
    freedom: f64,
    ks: &'a [usize],
}

impl<'a> Fold<'a> {
    fn new(scores: &'a Scores, rows: &'a Sample, ks: &'a [usize]) -> Self {
        let smooth = &scores.smooth.sides;
        let (rows, sides) = scores.arranged(rows, &scores.smooth);
        Self {
            formula: Formula::new(&sides, false, 0),
            covariance: covariance(rows.len(), &rows.columns[..smooth.width()]),
            freedom: rows.len() as f64 * (1.0 - scores.absorbed) - smooth.given as f64,
            rows,
            smooth,
            ks,
        }
    }

    fn profile(&self, may_regress: bool) -> ExcessProfile {
        let gaussian = self.gaussian();
        let width = self.smooth.width();
        let strong = if self.rows.width() == 2 {
            REGRESSED_SCALARS
        } else {
            REGRESSED_VECTORS
        };
        let is_regressed = may_regress && gaussian.is_some_and(|gaussian| gaussian >= strong);
        let anchor = gaussian.unwrap_or(0.0);

        let mut noise = 1.0 / (self.rows.len() as f64).sqrt();
        let excess = if is_regressed {
            noise *= (2.0 * self.smooth.widths.len() as f64 - 1.5).sqrt();
            self.excess_of_residuals()
        } else {
            self.ksg(&self.rows)
                .into_iter()
                .map(|value| value - anchor)
                .collect()
        };
        ExcessProfile {
            anchor,
            excess,
            noise,
            width,
            is_regressed,
        }
    }

    /// The log of the volume that some columns span, given the conditions. `None` if it is zero.
    fn log_volume(&self, axes: Range<usize>) -> Option<f64> {
        let order = Vec::from_iter(self.smooth.given_range().chain(axes));
        Some(
            Cholesky::of_definite(&submatrix(&self.covariance, &order))?
                .log_volume(self.smooth.given),
        )
    }

    /// The dependence of normal rows with this covariance. `None` if it is infinite.
    fn gaussian(&self) -> Option<f64> {
        // The expected log determinant of a Wishart matrix gives the part that is chance.
        let entropy = |axes: Range<usize>| {
            let freedoms = (1..=axes.len()).map(|column| self.freedom - column as f64);
            let chance: f64 = freedoms
                .map(|freedom| 0.5 * digamma(freedom.max(1.0) / 2.0))
                .sum();
            Some(self.log_volume(axes)? - chance)
        };
        let apart: Option<f64> = self.smooth.ranges().into_iter().map(entropy).sum();
        Some(apart? - entropy(0..self.smooth.given_range().start)?)
    }

    fn ksg(&self, rows: &Sample) -> Vec<f64> {
        let index = KsgIndex::new(&self.formula, rows);
        if rows.width() > self.smooth.width() {
            index.values_within(self.ks, STRATUM_GAP / 2.0)
        } else {
            index.values(self.ks)
        }
    }

    /// I(X;R) + H(Y) - H(R), with Y and R whitened, for X the first side and Y each later one.
    fn excess_of_residuals(&self) -> Vec<f64> {
        let given = self.smooth.given_range();
        let later = self.smooth.widths[0]..given.start;
        let order = Vec::from_iter(given.clone().chain(0..later.end));
        let weights = Cholesky::new(&submatrix(&self.covariance, &order)).whitening();
        let ordered = Columns::new(
            self.rows.len(),
            order.iter().map(|&axis| &self.rows.columns[axis]),
        );
        let residuals = ordered.combined(weights.subcols(order.len() - later.len(), later.len()));
        drop(ordered);

        let mut white = self.rows.slice(0..self.rows.len());
        white
            .columns
            .splice(later, residuals.iter().map(Cow::Borrowed));

        let entropy_change = |side: Range<usize>| {
            let dimensions = (side.len() + given.len()) as f64;
            let log_scale = self.log_volume(side.clone()).unwrap_or(0.0);
            let axes = Vec::from_iter(side.chain(given.start..self.rows.width()));
            let log_radii = |rows: &Sample| mean_log_radii(&rows.project(&axes).views(), self.ks);
            let (before, after) =
                parallel::join(true, || log_radii(&self.rows), || log_radii(&white));

            let changes = before.into_iter().zip(after);
            changes
                .map(|(before, after)| dimensions * (before - after) - log_scale)
                .collect::<Vec<_>>()
        };
        let later_sides = self.smooth.ranges().into_iter().skip(1);
        let (mut excess, changes) = parallel::join(
            true,
            || self.ksg(&white),
            || parallel::map(later_sides, entropy_change),
        );

        for change in changes {
            for (excess, change) in excess.iter_mut().zip(change) {
                *excess += change;
            }
        }
        excess
    }
}
