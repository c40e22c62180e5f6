//! Dependence as a Gaussian part in closed form, plus the excess that KSG finds at a ladder of k.
//!
//! If R is what is left of Y after a regression on X, then I(X;Y) = H(Y) - H(R) + I(X;R). With
//! everything whitened, the log of the ratio of volumes is the Gaussian part, and each remaining
//! term is zero for Gaussian data however many columns there are, so the bias of neighbor estimates
//! in high dimensions cancels.

use std::borrow::Cow;
use std::ops::Range;

use statrs::function::gamma::digamma;

use super::Fit;
use super::fit::mean;
use super::rungs::Rungs;
use crate::estimate::{Flag, Method};
use crate::neighbors::ksg::{Formula, Ksg, mean_log_radii};
use crate::prepare::Scores;
use crate::prepare::gaussian::{covariance, residuals, whitening};
use crate::prepare::stride::subsamples;
use crate::runtime::parallel;
use crate::sample::Sample;

const LADDER: [usize; 5] = [1, 2, 4, 8, 16];
/// Regression adds noise, so it is used only from this much Gaussian dependence, which is where
/// that starts to trouble KSG: for vectors, and for two scalars.
const WEAK: f64 = 0.03;
const STRONG: f64 = 1.0;

pub(super) fn fit(scores: &Scores, stride: usize) -> Fit {
    if scores.sides.widths.len() < 2 {
        return Fit::new(0.0, Method::Ksg);
    }
    let rows = scores.sample.len() / stride;
    let ks: Vec<usize> = LADDER
        .into_iter()
        .filter(|&k| k <= 2 || 6 * k <= rows)
        .collect();
    let ladder = |may_regress| {
        let parts = parallel::map(subsamples(&scores.sample, stride), |part| {
            rungs(scores, &part, &ks, may_regress)
        });
        let average = |of: &dyn Fn(&Rungs) -> f64| mean(&parts.iter().map(of).collect::<Vec<_>>());
        Rungs {
            gaussian: average(&|part| part.gaussian),
            excess: (0..ks.len())
                .map(|rung| average(&|part| part.excess[rung]))
                .collect(),
            // Subsamples overlap in what they show, so their mean is only a little less noisy than
            // one of them.
            noise: average(&|part| part.noise) / (parts.len().min(2) as f64).sqrt(),
            is_regressed: parts.iter().any(|part| part.is_regressed),
        }
    };
    let first = ladder(true);
    let mut value = first.value(&ks, scores.sides.width());
    if first.is_regressed && first.has_excess() {
        // Far from a Gaussian the regression may add only noise. Both ways err low if they err
        // much.
        let direct = ladder(false).value(&ks, scores.sides.width());
        value = if (value - direct).abs() < 3.0 * first.noise {
            (value + 2.0 * direct) / 3.0
        } else {
            value.max(direct)
        };
    }
    // Where the rows cannot resolve the relation at all, each halving of k adds log 2.
    let saturated = first.excess[0] - first.excess[1] > 0.3 + 2.0 * first.noise;
    Fit::new(value, Method::Ksg)
        .flagged(Flag::Saturated, saturated)
        .at_stride(stride)
}

/// The Gaussian part of one subsample, and its excess at each k.
fn rungs(scores: &Scores, sample: &Sample, ks: &[usize], may_regress: bool) -> Rungs {
    let (sides, conditioned) = (&scores.sides, scores.conditioned(sample));
    let (covariance, given) = (
        covariance(&conditioned.views()),
        sides.given_range().collect::<Vec<_>>(),
    );
    let grouped: Vec<usize> = (0..sides.width() - sides.given).collect();
    let joint = whitening(&covariance, &given, &grouped);
    let apart = |axes: Range<usize>| {
        whitening(&covariance, &given, &axes.collect::<Vec<_>>()).log_volume(given.len())
    };
    let volumes =
        sides.ranges().into_iter().map(apart).sum::<f64>() - joint.log_volume(given.len());
    // The expected log determinant of a Wishart matrix gives the part of that which is chance.
    let chance = |width: usize| {
        (1..=width)
            .map(|i| 0.5 * digamma((sample.len() - given.len() - i) as f64 / 2.0))
            .sum::<f64>()
    };
    let gaussian = volumes - sides.widths.iter().map(|&width| chance(width)).sum::<f64>()
        + chance(grouped.len());
    let formula = Formula::new(sides, false, 0);
    let ksg = |sample: &Sample| Ksg::new(&formula, sample).values(ks);
    let later = sides.widths[0]..grouped.len();
    let noise = 1.0 / (sample.len() as f64).sqrt();
    let is_smearable = !scores.is_clumped(if sides.width() == 2 {
        0..2
    } else {
        later.start..sides.width()
    });
    if !may_regress
        || joint.is_singular()
        || !is_smearable
        || gaussian < if sides.width() == 2 { STRONG } else { WEAK }
    {
        // Clumps are far from Gaussian, so their correlation is a useful anchor only while it is
        // weak.
        let gaussian = if joint.is_singular() || (!is_smearable && gaussian > 2.0 * WEAK) {
            0.0
        } else {
            gaussian
        };
        let excess = ksg(&conditioned)
            .into_iter()
            .map(|value| value - gaussian)
            .collect();
        return Rungs {
            gaussian,
            excess,
            noise,
            is_regressed: false,
        };
    }
    let mut white = conditioned.project(&(0..sides.width()).collect::<Vec<_>>());
    let residuals = residuals(
        &conditioned,
        &covariance,
        &[&given[..], &grouped[..later.start]].concat(),
        &grouped[later.clone()],
    );
    white
        .columns
        .splice(later, residuals.into_iter().map(Cow::Owned));
    let entropy_change = |axes: Range<usize>| {
        let log_scale = apart(axes.clone());
        let axes: Vec<usize> = axes.chain(sides.given_range()).collect();
        let log_radii = |sample: &Sample| mean_log_radii(&sample.project(&axes).views(), ks);
        let (before, after) =
            parallel::join(true, || log_radii(&conditioned), || log_radii(&white));
        before
            .iter()
            .zip(after)
            .map(|(before, after)| axes.len() as f64 * (before - after) - log_scale)
            .collect::<Vec<_>>()
    };
    let (mut excess, changes) = parallel::join(
        true,
        || ksg(&white),
        || parallel::map(sides.ranges().into_iter().skip(1), entropy_change),
    );
    for change in changes {
        excess
            .iter_mut()
            .zip(change)
            .for_each(|(excess, change)| *excess += change);
    }
    Rungs {
        gaussian,
        excess,
        noise: noise * (2.0 * sides.widths.len() as f64 - 1.5).sqrt(),
        is_regressed: true,
    }
}
