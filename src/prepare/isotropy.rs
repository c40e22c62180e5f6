//! Coordinates for entropy. They are linear, so that the change of volume is known.

use super::Transform;
use super::tuning::{CORE_DEVIATIONS, GLITCH_RARITY};
use crate::neighbors::radii::mean_log_radii;
use crate::numeric::lanes::count_below;
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::runtime::{is_on, parallel};
use crate::sample::Sample;
use crate::stats::moments::{fences, robust_moments};
use crate::stats::{MarginalMap, subsample};

/// The rows that the scales and the whitening are fitted to.
const FITTED_ROWS: usize = 1 << 14;
/// The rows on which coordinates are tried out.
const TRIAL_ROWS: usize = 1 << 9;

/// A transform that changes nothing, unless squared distances would overflow or vanish, and the log
/// of the volume of its unit cube.
pub(crate) fn unit_transform(columns: &[&[f64]]) -> (Transform, f64) {
    let spreads = columns
        .iter()
        .map(|column| robust_moments(&subsample::values(column, 64)).1);
    let spread = spreads.fold(0.0, f64::max);
    let unit = if spread == 0.0 || (1e-60..1e60).contains(&spread) {
        1.0
    } else {
        spread.min(f64::MAX / 4.0).log2().round().exp2()
    };

    let transform = Transform::of(vec![MarginalMap::affine(0.0, unit); columns.len()]);
    (transform, columns.len() as f64 * unit.ln())
}

/// A transform after which the rows are about as spread in every direction, and the log of the
/// volume of its unit cube. `None` if the rows lie in a plane.
pub(crate) fn isotropic_transform(sample: &Sample) -> Option<(Transform, f64)> {
    let width = sample.width();
    // One column's scale changes nothing but which values are glitches.
    let fitted = sample.subsample(if width == 1 { TRIAL_ROWS } else { FITTED_ROWS });
    let mut moments = parallel::map(&fitted.columns, |column| robust_moments(column));
    if let [(center, spread)] = &mut moments[..]
        && center.abs() <= *spread
    {
        // Values that crowd towards zero would lose their digits to any other center.
        *center = 0.0;
    }
    let log_scale = |&(_, spread): &(f64, f64)| spread.clamp(f64::MIN_POSITIVE, f64::MAX).ln();
    let log_scales: Vec<f64> = moments.iter().map(log_scale).collect();

    let marginals = moments
        .iter()
        .map(|&(center, spread)| MarginalMap::affine(center, spread));
    let mut transform = Transform::of(marginals.collect());
    if width > 1 {
        transform.mixing = roundest_mixing(&transform.apply(&fitted, Random::new(0)), &log_scales)?;
    }
    transform.fence = fence(sample, &moments);

    let log_volume = log_scales.iter().sum::<f64>() + log_volume(&transform.mixing, width);
    Some((transform, log_volume))
}

/// The robust standard deviations past which values are glitches, if those are too few to be a tail.
fn fence(sample: &Sample, moments: &[(f64, f64)]) -> Option<f64> {
    // A tail counts in an entropy however far out it is, so the fences stand far off.
    let deviations = |(column, &(center, spread)): (&[f64], &(f64, f64))| {
        let mut distinct = sorted(&subsample::values(column, TRIAL_ROWS));
        distinct.dedup();
        let (low, high) = fences(&distinct, 200.0);
        f64::max(center - low, high - center) / spread
    };
    let fence = sample
        .views()
        .into_iter()
        .zip(moments)
        .map(deviations)
        .fold(0.0, f64::max);

    let outside = |(column, &(center, spread)): (&[f64], &(f64, f64))| {
        let reach = fence * spread;
        let (below, through) = count_below(column, center - reach, center + reach);
        below + column.len() - through
    };
    let glitches = sample
        .views()
        .into_iter()
        .zip(moments)
        .map(outside)
        .max()
        .unwrap_or(0);

    // Enough rows must be left for any estimate, however the glitches fall among them.
    let spared = sample.len().saturating_sub(glitches * sample.width());
    let are_rare = glitches <= sample.len().div_ceil(GLITCH_RARITY);
    (fence.is_finite() && are_rare && spared >= 64.max(sample.len() * 3 / 4)).then_some(fence)
}

/// Whitening, unless it flattens clusters that lie far apart. Whatever is flat inflates the
/// estimate, so the least of a few trial estimates shows which coordinates are roundest.
fn roundest_mixing(scaled: &Sample, log_scales: &[f64]) -> Option<Vec<f64>> {
    let width = scaled.width();
    let core = scaled.view().within(CORE_DEVIATIONS);
    let core = if 2 * core.len() > scaled.len() {
        &core
    } else {
        scaled
    };
    let whitening = Transform::whitening(core)?;
    if !is_on("unwhitened entropy") {
        return Some(whitening);
    }

    let diagonal = |log_entry: &dyn Fn(usize) -> f64| {
        let mut matrix = vec![0.0; width * width];
        for axis in 0..width {
            matrix[axis * (width + 1)] = log_entry(axis).clamp(-100.0, 100.0).exp();
        }
        matrix
    };
    let mean_log_scale = log_scales.iter().sum::<f64>() / width as f64;
    let scaled_apart = diagonal(&|_| 0.0);
    let as_given = diagonal(&|axis| log_scales[axis] - mean_log_scale);

    // The others must win by two standard errors.
    let trial = core.subsample(TRIAL_ROWS);
    let penalty = 2.0 * (width as f64 / trial.len() as f64).sqrt();
    let candidates = [
        (whitening, 0.0),
        (scaled_apart, penalty),
        (as_given, penalty),
    ];
    let entropies = parallel::map(candidates, |(mixing, penalty)| {
        let mut transform = Transform::of(vec![MarginalMap::Identity; width]);
        transform.mixing.clone_from(&mixing);
        let log_radius = mean_log_radii(&transform.apply(&trial, Random::new(0)).views(), &[2])[0];
        (
            width as f64 * log_radius + log_volume(&mixing, width) + penalty,
            mixing,
        )
    });
    let least = entropies.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    least.map(|(_, mixing)| mixing)
}

/// For a triangular matrix, or none.
fn log_volume(mixing: &[f64], width: usize) -> f64 {
    -mixing
        .iter()
        .step_by(width + 1)
        .map(|entry| entry.ln())
        .sum::<f64>()
}
