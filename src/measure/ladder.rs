//! Dependence as a Gaussian part in closed form, plus the excess that KSG finds at a ladder of k.
//!
//! If R is what is left of Y after a regression on X, then I(X;Y) = H(Y) - H(R) + I(X;R). With everything whitened,
//! the log of the ratio of volumes is the Gaussian part, and each remaining term is zero for Gaussian data however
//! many columns there are, so the bias of neighbor estimates in high dimensions cancels.

use std::borrow::Cow;
use std::ops::Range;

use nalgebra::DMatrix;
use statrs::function::gamma::digamma;

use super::Fit;
use super::fit::mean;
use super::rungs::Rungs;
use crate::estimate::{Flag, Method};
use crate::neighbors::ksg::{Formula, Ksg, mean_log_radii};
use crate::numeric::random::Random;
use crate::plan::Warp;
use crate::plan::basis::features;
use crate::plan::gaussian::{Whitening, covariance, mix};
use crate::plan::stride::subsamples;
use crate::plan::ties::Levels;
use crate::runtime::parallel;
use crate::sample::{Groups, Sample, views};

const LADDER: [usize; 5] = [1, 2, 4, 8, 16];
/// The noise that breaks the ties of atoms while leaving them apart.
const TREMOR: f64 = 1e-9;
/// The distance between two labels, which is more than that between any two normal scores.
const LABEL_GAP: f64 = 16.0;
/// Regression adds noise, so it is used only from this much Gaussian dependence, which is where that starts to
/// trouble KSG: for vectors, and for two scalars.
const WEAK: f64 = 0.03;
const STRONG: f64 = 1.0;
/// The regression on the conditions takes at most one function of them for so many rows.
const ROWS_PER_FEATURE: usize = 16;

/// A sample with margins of one scale and no ties.
pub(crate) struct Scores {
    pub sample: Sample<'static>,
    pub groups: Groups,
    /// Whether each column is made of separate clumps. A linear map would smear them.
    clumped: Vec<bool>,
}

impl Scores {
    pub fn new(sample: &Sample, groups: &Groups, labels: &[bool], random: Random) -> Self {
        // Scalars gain little from regression, so their ties are best left apart. Vectors depend on it.
        let heavy = if groups.width() == 2 { f64::max(0.01, 8.0 / sample.len() as f64) } else { 0.25 };
        let columns = parallel::map(0..sample.width(), |axis| {
            let (column, ascending, random) =
                (&sample.columns[axis][..], sample.sorted(axis), random.branch(axis as u64));
            let tremble = |values: &[f64]| {
                values.iter().zip(&*sample.numbers).map(|(value, &row)| value + TREMOR * random.uniform(row)).collect()
            };
            let scores = |column: &[f64], ascending: &[f64]| Warp::normal_scores(ascending).apply(column).into_owned();
            if labels[axis] {
                let codes = Levels::all(ascending.values()).codes(column);
                return (
                    tremble(&codes.into_iter().map(|code| LABEL_GAP * code as f64).collect::<Vec<_>>()),
                    None,
                    true,
                );
            }
            match Levels::new(ascending.values()) {
                None => (scores(column, ascending.values()), Some(Cow::Borrowed(column)), false),
                Some(levels) if levels.heaviest >= heavy => (tremble(&scores(column, ascending.values())), None, true),
                Some(levels) => {
                    let spread = levels.spread(column, None, &sample.numbers, random);
                    (scores(&spread, &crate::numeric::select::sorted(&spread)), Some(Cow::Owned(spread)), false)
                }
            }
        });
        let clumped = columns.iter().map(|&(_, _, clumped)| clumped).collect();
        let linear: Option<Vec<Vec<f64>>> = columns
            .iter()
            .map(|(_, raw, _)| {
                raw.as_deref().and_then(|raw| Some(Warp::standard_if_tame(raw)?.apply(raw).into_owned()))
            })
            .collect();
        let mut columns: Vec<Vec<f64>> = columns.into_iter().map(|(scores, ..)| scores).collect();
        // Warping bends sharp edges and linear relations, so tame columns stay as they are unless it reveals more.
        let log_volume = |columns: &[Vec<f64>]| {
            let covariance = covariance(&views(columns));
            Whitening::new(&covariance).log_volume(0) - 0.5 * covariance.diagonal().map(f64::ln).sum()
        };
        if let Some(linear) = linear.filter(|linear| log_volume(linear) < log_volume(&columns) + 0.005) {
            columns = linear;
        }
        let sample = Sample::new(columns.into_iter().map(Cow::Owned).collect(), sample.numbers.to_vec().into());
        let mut scores = Self { sample, groups: groups.clone(), clumped };
        scores.tidy();
        scores
    }

    /// Drops the columns that others of their group, or the conditions, determine. Puts clumped groups first.
    fn tidy(&mut self) {
        let covariance = covariance(&self.sample.views());
        let free = |axes: Range<usize>, known: &[usize]| {
            let determined = whitening(&covariance, known, &axes.clone().collect::<Vec<_>>()).determined;
            axes.zip(&determined[known.len()..])
                .filter(|(_, determined)| !**determined)
                .map(|(axis, _)| axis)
                .collect::<Vec<_>>()
        };
        let given = free(self.groups.given_range(), &[]);
        let mut sides: Vec<Vec<usize>> = self.groups.ranges().into_iter().map(|axes| free(axes, &given)).collect();
        sides.retain(|axes| !axes.is_empty());
        sides.sort_by_key(|axes| !axes.iter().any(|&axis| self.clumped[axis]));
        self.groups = Groups { widths: sides.iter().map(Vec::len).collect(), given: given.len() };
        let axes: Vec<usize> = sides.into_iter().flatten().chain(given).collect();
        self.sample.columns = axes.iter().map(|&axis| std::mem::take(&mut self.sample.columns[axis])).collect();
        self.clumped = axes.iter().map(|&axis| self.clumped[axis]).collect();
    }

    fn is_clumped(&self, axes: Range<usize>) -> bool {
        self.clumped[axes].contains(&true)
    }

    /// Each group less its regression on the conditions, and whitened. The dependence is the same, since the
    /// conditions fix what was taken away, but a common cause no longer bends the rows onto a thin curve.
    pub fn conditioned<'a>(&self, sample: &'a Sample) -> Sample<'a> {
        let features = features(&sample.views()[self.groups.given_range()], sample.len() / ROWS_PER_FEATURE);
        let mut extended = sample.slice(0..sample.len());
        extended.columns.extend(features.into_iter().map(Cow::Owned));
        let (covariance, known) =
            (covariance(&extended.views()), (sample.width()..extended.width()).collect::<Vec<_>>());
        let sets = self.groups.ranges().into_iter().map(|axes| (axes, &known[..]));
        let mut columns = Vec::new();
        for (axes, known) in sets.chain([(self.groups.given_range(), &[][..])]) {
            if self.is_clumped(axes.clone()) || axes.len() + known.len() <= 1 {
                columns.extend(axes.map(|axis| Cow::Borrowed(&*sample.columns[axis])));
            } else {
                columns.extend(
                    residuals(&extended, &covariance, known, &axes.collect::<Vec<_>>()).into_iter().map(Cow::Owned),
                );
            }
        }
        Sample::new(columns, Cow::Borrowed(&sample.numbers))
    }

    pub fn fit(&self, stride: usize) -> Fit {
        if self.groups.widths.len() < 2 {
            return Fit::new(0.0, Method::Ksg);
        }
        let rows = self.sample.len() / stride;
        let ks: Vec<usize> = LADDER.into_iter().filter(|&k| k <= 2 || 6 * k <= rows).collect();
        let ladder = |may_regress| {
            let parts = parallel::map(subsamples(&self.sample, stride), |part| self.rungs(&part, &ks, may_regress));
            let average = |of: &dyn Fn(&Rungs) -> f64| mean(&parts.iter().map(of).collect::<Vec<_>>());
            Rungs {
                gaussian: average(&|part| part.gaussian),
                excess: (0..ks.len()).map(|rung| average(&|part| part.excess[rung])).collect(),
                // Subsamples overlap in what they show, so their mean is only a little less noisy than one of them.
                noise: average(&|part| part.noise) / (parts.len().min(2) as f64).sqrt(),
                is_regressed: parts.iter().any(|part| part.is_regressed),
            }
        };
        let rungs = ladder(true);
        let mut value = rungs.value(&ks, self.groups.width());
        if rungs.is_regressed && rungs.has_excess() {
            // Far from a Gaussian the regression may add only noise. Both ways err low if they err much.
            let direct = ladder(false).value(&ks, self.groups.width());
            value = if (value - direct).abs() < 3.0 * rungs.noise {
                (value + 2.0 * direct) / 3.0
            } else {
                value.max(direct)
            };
        }
        // Where the rows cannot resolve the relation at all, each halving of k adds log 2.
        let saturated = rungs.excess[0] - rungs.excess[1] > 0.3 + 2.0 * rungs.noise;
        Fit::new(value, Method::Ksg).flagged(Flag::Saturated, saturated).at_stride(stride)
    }

    fn rungs(&self, sample: &Sample, ks: &[usize], may_regress: bool) -> Rungs {
        let (groups, conditioned) = (&self.groups, self.conditioned(sample));
        let (covariance, given) = (covariance(&conditioned.views()), groups.given_range().collect::<Vec<_>>());
        let grouped: Vec<usize> = (0..groups.width() - groups.given).collect();
        let joint = whitening(&covariance, &given, &grouped);
        let apart =
            |axes: Range<usize>| whitening(&covariance, &given, &axes.collect::<Vec<_>>()).log_volume(given.len());
        let volumes = groups.ranges().into_iter().map(apart).sum::<f64>() - joint.log_volume(given.len());
        // The expected log determinant of a Wishart matrix gives the part of that which is chance.
        let chance = |width: usize| {
            (1..=width).map(|i| 0.5 * digamma((sample.len() - given.len() - i) as f64 / 2.0)).sum::<f64>()
        };
        let gaussian = volumes - groups.widths.iter().map(|&width| chance(width)).sum::<f64>() + chance(grouped.len());
        let formula = Formula::new(groups, false, 0);
        let ksg = |sample: &Sample| Ksg::new(&formula, sample).values(ks);
        let later = groups.widths[0]..grouped.len();
        let noise = 1.0 / (sample.len() as f64).sqrt();
        let is_smearable = !self.is_clumped(if groups.width() == 2 { 0..2 } else { later.start..groups.width() });
        if !may_regress
            || joint.is_singular()
            || !is_smearable
            || gaussian < if groups.width() == 2 { STRONG } else { WEAK }
        {
            // Clumps are far from Gaussian, so their correlation is a useful anchor only while it is weak.
            let gaussian = if joint.is_singular() || (!is_smearable && gaussian > 2.0 * WEAK) { 0.0 } else { gaussian };
            let excess = ksg(&conditioned).into_iter().map(|value| value - gaussian).collect();
            return Rungs { gaussian, excess, noise, is_regressed: false };
        }
        let mut white = conditioned.project(&(0..groups.width()).collect::<Vec<_>>());
        let residuals = residuals(
            &conditioned,
            &covariance,
            &[&given[..], &grouped[..later.start]].concat(),
            &grouped[later.clone()],
        );
        white.columns.splice(later, residuals.into_iter().map(Cow::Owned));
        let entropy_change = |axes: Range<usize>| {
            let log_scale = apart(axes.clone());
            let axes: Vec<usize> = axes.chain(groups.given_range()).collect();
            let log_radii = |sample: &Sample| mean_log_radii(&sample.project(&axes).views(), ks);
            let (before, after) = parallel::join(true, || log_radii(&conditioned), || log_radii(&white));
            before
                .iter()
                .zip(after)
                .map(|(before, after)| axes.len() as f64 * (before - after) - log_scale)
                .collect::<Vec<_>>()
        };
        let (mut excess, changes) =
            parallel::join(true, || ksg(&white), || parallel::map(groups.ranges().into_iter().skip(1), entropy_change));
        for change in changes {
            excess.iter_mut().zip(change).for_each(|(excess, change)| *excess += change);
        }
        Rungs { gaussian, excess, noise: noise * (2.0 * groups.widths.len() as f64 - 1.5).sqrt(), is_regressed: true }
    }
}

fn whitening(covariance: &DMatrix<f64>, known: &[usize], axes: &[usize]) -> Whitening {
    let order = [known, axes].concat();
    Whitening::new(&covariance.select_rows(&order).select_columns(&order))
}

/// The columns `axes`, less their regression on the `known` ones, and whitened.
fn residuals(sample: &Sample, covariance: &DMatrix<f64>, known: &[usize], axes: &[usize]) -> Vec<Vec<f64>> {
    mix(&sample.project(&[known, axes].concat()).views(), &whitening(covariance, known, axes).matrix(known.len()))
}
