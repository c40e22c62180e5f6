//! Confidence intervals from the scatter of the estimates on consecutive stretches of the rows.
//!
//! A bootstrap would repeat rows, which neighbor estimates take for structure. Stretches repeat
//! none, keep any autocorrelation, and together cost about as much as the estimate itself.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::{Result, ensure};
use crate::estimate::{Flag, Method};
use crate::methods::Fit;
use crate::plan::Problem;
use crate::prepare::scale::moments;
use crate::prepare::stride::TOLERATED_SHARE;
use crate::runtime::parallel;
use crate::sample::Sample;

const STRETCHES: (usize, usize) = (3, 8);
/// A stretch should hold this many effective rows, if the least number of stretches allows.
const EFFECTIVE_ROWS: usize = 32;

pub(super) fn interval(
    problem: &Problem,
    sample: &Sample,
    fit: &Fit,
    level: f64,
) -> Result<(f64, f64)> {
    if fit.method == Method::Trivial || !fit.value.is_finite() {
        return Ok((fit.value, fit.value));
    }
    let rows = sample.len().min(
        problem
            .reference()
            .map_or(usize::MAX, |reference| reference.len()),
    );
    let least = problem.row_limits().0;
    let count = (rows / fit.stride as usize / EFFECTIVE_ROWS)
        .max(STRETCHES.0 + 1)
        .min(STRETCHES.1)
        .min(rows / least);
    ensure!(
        count >= STRETCHES.0,
        "there are {rows} usable rows, and an interval needs at least {}",
        STRETCHES.0 * least
    );
    let values = parallel::map(0..count, |i| {
        problem
            .with_reference_part(i, count)
            .fit(&sample.slice(i * sample.len() / count..(i + 1) * sample.len() / count))
            .value
    });
    if !values.iter().all(|value| value.is_finite()) {
        return Ok((f64::NEG_INFINITY, f64::INFINITY));
    }
    let (mean, deviation) = moments(&values);
    let students =
        StudentsT::new(0.0, 1.0, (count - 1) as f64).expect("there are several stretches");
    let noise = students.inverse_cdf(0.5 + level / 2.0) * deviation / (count as f64).sqrt();
    // If the bias falls as the root of the rows, this much of it is left, on the side away from the
    // stretches.
    let bias = (fit.value - mean) / ((count as f64).sqrt() - 1.0);
    // The stride leaves a little of the bias that time causes, and leaves as much in the stretches.
    let left_by_stride = if fit.flags.contains(Flag::Autocorrelated) {
        TOLERATED_SHARE / 2.0
    } else {
        0.0
    };
    Ok((
        fit.value - noise - left_by_stride + bias.min(0.0),
        fit.value + noise + left_by_stride + bias.max(0.0),
    ))
}
