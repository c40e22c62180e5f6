//! Charts for entropy: linear maps, so that the change of volume is known.

use super::gaussian::{Whitening, covariance, mix};
use super::scale::{probes, robust_moments};
use super::stride::subsample;
use super::{MarginalMap, Transform};
use crate::neighbors::ksg::mean_log_radii;
use crate::numeric::lanes::count_below;
use crate::numeric::random::Random;
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// Rows beyond so many robust standard deviations do not shape the whitening.
const CORE: f64 = 10.0;
/// Values beyond so many are glitches, unless they are more than one in `GLITCH_RARITY`, which
/// makes them a tail.
const FENCE: f64 = 1000.0;
const GLITCH_RARITY: usize = 200;
/// The rows that the scales and the whitening are fitted to, and those on which coordinates are
/// tried out.
const FITTED_ROWS: usize = 1 << 14;
const TRIAL_ROWS: usize = 1 << 9;

/// A transform that changes nothing, unless squared distances would overflow or vanish, and the log of
/// the volume of its unit cube.
pub(crate) fn unit_chart(columns: &[&[f64]]) -> (Transform, f64) {
    let spread = columns
        .iter()
        .map(|column| robust_moments(&probes(column, 64)).1)
        .fold(0.0, f64::max);
    let unit = if spread == 0.0 || (1e-60..1e60).contains(&spread) {
        1.0
    } else {
        spread.min(f64::MAX / 4.0).log2().round().exp2()
    };
    (
        Transform::of(vec![MarginalMap::affine(0.0, unit); columns.len()]),
        columns.len() as f64 * unit.ln(),
    )
}

/// A transform in which the rows are about as spread in every direction, and the log of the volume of
/// its unit cube. `None` if the rows lie in a plane.
pub(crate) fn round_chart(sample: &Sample, stride: usize) -> Option<(Transform, f64)> {
    // One column's scale changes nothing but which values are glitches.
    let fitted = sample.probes(if sample.width() == 1 {
        TRIAL_ROWS
    } else {
        FITTED_ROWS
    });
    let moments = parallel::map(&fitted.columns, |column| robust_moments(column));
    let log_scales: Vec<f64> = moments
        .iter()
        .map(|&(_, spread)| spread.clamp(f64::MIN_POSITIVE, f64::MAX).ln())
        .collect();
    let mut transform = Transform::of(
        moments
            .iter()
            .map(|&(center, spread)| MarginalMap::affine(center, spread))
            .collect(),
    );
    let scaled = transform.apply(&fitted, Random::new(0));
    if sample.width() > 1 {
        transform.mixing = roundest_mixing(
            &scaled,
            &log_scales,
            (stride * fitted.len()).div_ceil(sample.len()),
        )?;
    }
    let outside = |(column, &(center, spread)): (&&[f64], &(f64, f64))| {
        let (below, through) =
            count_below(column, center - FENCE * spread, center + FENCE * spread);
        below + column.len() - through
    };
    let glitches = sample
        .views()
        .iter()
        .zip(&moments)
        .map(outside)
        .max()
        .unwrap_or(0);
    // Enough rows must be left for any estimate, however the glitches fall among them.
    let spared = sample.len().saturating_sub(glitches * sample.width());
    if glitches <= sample.len().div_ceil(GLITCH_RARITY) && spared >= 64.max(sample.len() * 3 / 4) {
        transform.fence = Some(FENCE);
    }
    let log_volume = log_scales.iter().sum::<f64>() + log_volume(&transform.mixing, sample.width());
    Some((transform, log_volume))
}

/// Whitening, unless it flattens clusters that lie far apart. Whatever is flat inflates the
/// estimate, so the least of a few trial estimates shows which coordinates are roundest.
fn roundest_mixing(scaled: &Sample, log_scales: &[f64], stride: usize) -> Option<Vec<f64>> {
    let (width, core) = (scaled.width(), scaled.slice(0..scaled.len()).within(CORE));
    let core = if 2 * core.len() > scaled.len() {
        &core
    } else {
        scaled
    };
    let whitening = Some(Whitening::new(&covariance(&core.views())))
        .filter(|whitening| !whitening.is_singular())?;
    let trial = subsample(core, stride.max(core.len().div_ceil(TRIAL_ROWS)), 0);
    let diagonal = |log_entry: &dyn Fn(usize) -> f64| {
        let entry = |i: usize| {
            if i.is_multiple_of(width + 1) {
                log_entry(i / width).clamp(-100.0, 100.0).exp()
            } else {
                0.0
            }
        };
        (0..width * width).map(entry).collect::<Vec<_>>()
    };
    let (doubt, mean_log_scale) = (
        2.0 * (width as f64 / trial.len() as f64).sqrt(),
        log_scales.iter().sum::<f64>() / width as f64,
    );
    let whitened = (whitening.matrix(0), 0.0);
    let (scaled_apart, as_given) = (
        (diagonal(&|_| 0.0), doubt),
        (diagonal(&|axis| log_scales[axis] - mean_log_scale), doubt),
    );
    let scores = parallel::map([whitened, scaled_apart, as_given], |(mixing, doubt)| {
        let log_radius = mean_log_radii(&views(&mix(&trial.views(), &mixing)), &[2])[0];
        (
            width as f64 * log_radius + log_volume(&mixing, width) + doubt,
            mixing,
        )
    });
    scores
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, mixing)| mixing)
}

/// For a triangular matrix, or none.
fn log_volume(mixing: &[f64], width: usize) -> f64 {
    -mixing
        .iter()
        .step_by(width + 1)
        .map(|entry| entry.ln())
        .sum::<f64>()
}
