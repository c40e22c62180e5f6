//! Confidence intervals from the scatter of the estimates on consecutive stretches of the rows.
//!
//! A bootstrap would repeat rows, which neighbor estimates take for structure. Stretches repeat
//! none, keep any autocorrelation, and together cost about as much as the estimate itself.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::{Result, ensure};
use crate::estimate::{Flag, Method};
use crate::methods::Fit;
use crate::plan::{Measure, Problem};
use crate::prepare::tuning::TIMELY_SHARE;
use crate::runtime::parallel;
use crate::sample::Sample;
use crate::stats::moments::moments;

const LEAST_STRETCHES: usize = 3;
const MOST_STRETCHES: usize = 8;
/// A stretch should hold this many thinned rows, if the least number of stretches allows.
const STRETCH_ROWS: usize = 32;

/// The ends of an interval around the `fit`, at a confidence `level`.
pub(super) fn interval(
    problem: &Problem,
    sample: &Sample,
    fit: &Fit,
    level: f64,
) -> Result<(f64, f64)> {
    if fit.method == Method::Trivial || !fit.value.is_finite() {
        return Ok((fit.value, fit.value));
    }

    let reference = problem.reference();
    let reference_rows = reference.as_ref().map_or(usize::MAX, Sample::len);
    let rows = sample.len().min(reference_rows);
    let (least, _) = problem.row_limits();
    let thinned_rows = rows / fit.stride as usize;
    let wanted = (thinned_rows / STRETCH_ROWS).clamp(LEAST_STRETCHES + 1, MOST_STRETCHES);
    let count = wanted.min(rows / least);
    ensure!(
        count >= LEAST_STRETCHES,
        "there are {rows} usable rows, and an interval needs at least {}",
        LEAST_STRETCHES * least
    );

    let own = stretches(problem, sample, count);
    let foreign = reference.map(|reference| stretches(problem, &reference, count));
    let values = parallel::map(0..count, |place| {
        let stretch = sample.select(&own[place]);
        match &foreign {
            Some(foreign) => {
                let problem = problem.with_reference_rows(&foreign[place]);
                problem.fit(&stretch).value
            }
            None => problem.fit(&stretch).value,
        }
    });
    if !values.iter().all(|value| value.is_finite()) {
        return Ok((f64::NEG_INFINITY, f64::INFINITY));
    }

    let (mean, deviation) = moments(&values);
    let reach = half_width(fit, rows, count, deviation, level);

    // If the bias falls as 1 / sqrt(n), a stretch has sqrt(count) times that of the whole. The
    // interval is widened by the correction that this implies.
    let bias = (fit.value - mean) / ((count as f64).sqrt() - 1.0);

    // What was shrunk away may be real, and the stretches would not show it: they shrink more.
    let low = fit.value - reach + bias.min(fit.shrunk).min(0.0);
    let high = fit.value + reach + bias.max(fit.shrunk).max(0.0);

    // Structure that the rows cannot resolve would lower an entropy, and raise anything else.
    let is_entropy = matches!(problem.query.measure, Measure::Entropy { .. });
    Ok(match (fit.is_saturated(), is_entropy) {
        (false, _) => (low, high),
        (true, false) => (low, f64::INFINITY),
        (true, true) => (f64::NEG_INFINITY, high),
    })
}

/// Half the width of the interval before bias, from the `deviation` among `count` stretches.
fn half_width(fit: &Fit, rows: usize, count: usize, deviation: f64, level: f64) -> f64 {
    let freedom = (count - 1) as f64;
    let students = StudentsT::new(0.0, 1.0, freedom).expect("there are several stretches");
    let quantile = students.inverse_cdf(0.5 + level / 2.0);

    // Stretches in which nothing is found agree too well. So the error is at least that of normal
    // rows with this information, ρ / √n, and of any excess; or that of a projection's search.
    let correlation = (1.0 - (-2.0 * (fit.value + fit.shrunk).max(0.0)).exp()).sqrt();
    let least_error = match fit.method {
        Method::Ksg => fit.error.hypot(correlation / (rows as f64).sqrt()),
        Method::Projection => fit
            .error
            .hypot(0.25 * (fit.redundancy as f64 / rows as f64).sqrt()),
        _ => 0.0,
    };
    let error = least_error.max(deviation / (count as f64).sqrt());

    // Thinning leaves a little bias from autocorrelation. The stretches share it, and so hide it.
    let left_by_stride = if fit.flags.contains(Flag::Autocorrelated) {
        TIMELY_SHARE / 2.0
    } else {
        0.0
    };
    quantile * error + left_by_stride
}

/// The rows of each of `count` stretches, ascending.
fn stretches(problem: &Problem, sample: &Sample, count: usize) -> Vec<Vec<usize>> {
    let order = problem
        .exchangeable_order(sample)
        .unwrap_or_else(|| (0..sample.len()).collect());
    let stretch = |place: usize| {
        let start = place * order.len() / count;
        let end = (place + 1) * order.len() / count;
        let mut rows = order[start..end].to_vec();
        rows.sort_unstable();
        rows
    };
    (0..count).map(stretch).collect()
}
