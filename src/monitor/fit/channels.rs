//! Describing one column of the reference, and turning its values into readings.

use super::context::Context;
use super::screen::screen;
use crate::monitor::model::{Channel, Nature};
use crate::monitor::series::{mean, present, quantile, recurring_peak};
use crate::monitor::tuning::{CARRY_SILENCES, DATES, MIN_READINGS, ODD_STEPS, ROUNDING};
use crate::numeric::sort::sorted;
use crate::sample::Column;
use crate::stats::moments::moments;

/// The nature of a column, where its values have no say in that.
pub(super) fn role(is_context: bool, is_label: bool) -> Option<Nature> {
    is_context
        .then_some(Nature::Context)
        .or(is_label.then_some(Nature::Labels))
}

/// The channel, and its readings in the first `rows`.
pub(super) fn describe(
    column: &Column,
    rows: usize,
    role: Option<Nature>,
    context: &Context,
    window: usize,
) -> (Channel, Vec<f64>) {
    let origin = column.origin(0..rows);
    let mut series = column.centered(0..rows, origin).into_owned();
    let given = present(series.iter().copied());
    let role = role
        .or((given.len() < MIN_READINGS).then_some(Nature::Empty))
        .or_else(|| is_time(&given, origin).then_some(Nature::Time));

    let mut sentinel = None;
    if role.is_none() {
        // What is far out among all rows may be usual in one mode.
        for rows in context.rows_by_mode() {
            let mut values: Vec<f64> = rows.iter().map(|&row| series[row]).collect();
            sentinel = sentinel.or(screen(&mut values, window));
            rows.iter()
                .zip(values)
                .for_each(|(&row, value)| series[row] = value);
        }
    }
    let mut distinct = sorted(&present(
        series.iter().copied().filter(|v| v.abs() < f64::MAX),
    ));
    let readings = distinct.len();
    distinct.dedup();

    let silences = silences(&series);
    let longest_silence = recurring_peak(&silences);
    let is_slow = quantile(&silences, 0.5) > 0.0;
    let carry = if is_slow {
        (CARRY_SILENCES * longest_silence).ceil() as u64
    } else {
        0
    };
    carry_forward(&mut series, carry);

    let values = present(series.iter().copied());
    let runs: Vec<f64> = values
        .chunk_by(|a, b| a == b)
        .map(|run| run.len() as f64)
        .collect();
    let (nature, mean, scale) = match role {
        Some(nature) => (nature, 0.0, 1.0),
        None if readings < MIN_READINGS => (Nature::Empty, 0.0, 1.0),
        None => locate(&values),
    };

    let channel = Channel {
        nature,
        is_muted: false,
        origin,
        mean,
        scale,
        sentinel: sentinel.unwrap_or(f64::NAN),
        readings: readings as u64,
        set_aside: (given.len() - readings) as u64,
        distinct: distinct.len() as u64,
        effective_rows: 0.0,
        trend: 0.0,
        hold: quantile(&runs, 0.5) as u64,
        longest_run: quantile(&runs, 1.0) as u64,
        longest_silence: longest_silence as u64,
        carry,
    };
    for value in &mut series {
        *value = channel.standard_score(*value);
    }
    (channel, series)
}

/// The nature, the mean and the scale of a sensor.
fn locate(values: &[f64]) -> (Nature, f64, f64) {
    let (center, spread) = moments(values);
    if spread > 0.0 {
        return (Nature::Varying, center, spread.min(f64::MAX));
    }
    let size = if center.is_normal() {
        center.abs()
    } else {
        1.0
    };
    (Nature::Constant, center, ROUNDING * size)
}

/// Whether values rise by one fixed step, as a row number does, or rise through plausible dates in
/// seconds or a finer unit.
fn is_time(values: &[f64], origin: f64) -> bool {
    let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let moves: Vec<f64> = steps
        .into_iter()
        .filter(|&step| step != 0.0 && step.is_finite())
        .collect();
    let nearly_all = |holds: &dyn Fn(f64) -> bool| {
        mean(moves.iter().map(|&step| f64::from(holds(step)))) > 1.0 - ODD_STEPS
    };
    if moves.len() < MIN_READINGS || !nearly_all(&|step| step > 0.0) {
        return false;
    }

    let usual = quantile(&moves, 0.5);
    let middle = origin + values[values.len() / 2];
    [1.0, 1e3, 1e6, 1e9]
        .iter()
        .any(|unit| DATES.contains(&(middle / unit)))
        || nearly_all(&|step| (step - usual).abs() <= ROUNDING * usual)
}

/// The missing rows between each reading and the next.
fn silences(series: &[f64]) -> Vec<f64> {
    let rows: Vec<usize> = (0..series.len())
        .filter(|&row| !series[row].is_nan())
        .collect();
    rows.windows(2)
        .map(|pair| (pair[1] - pair[0] - 1) as f64)
        .collect()
}

/// Lets each value stand in for up to `carry` missing ones after it.
pub(super) fn carry_forward(series: &mut [f64], carry: u64) {
    for run in series.chunk_by_mut(|_, next| next.is_nan()) {
        let reach = run.len().min((carry as usize).saturating_add(1));
        let first = run[0];
        run[..reach].fill(first);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_told_from_meters() {
        let series = |value: fn(f64) -> f64| (0..100).map(f64::from).map(value).collect::<Vec<_>>();
        assert!(is_time(&series(|row| 0.1 * row), 0.0));
        assert!(is_time(
            &series(|row| 1.7e12 + 1e3 * row + 400.0 * row.sin()),
            0.0
        ));
        assert!(!is_time(&series(|row| 5e4 + row + 0.4 * row.sin()), 0.0));
        assert!(!is_time(&series(|row| 1.7e9 + row.sin()), 0.0));
    }

    #[test]
    fn a_reading_is_carried_only_so_far() {
        let none = f64::NAN;
        let mut series = [none, 1.0, none, none, none, 2.0, none];
        carry_forward(&mut series, 2);
        assert_eq!(present(series), [1.0, 1.0, 1.0, 2.0, 2.0]);
        assert!(series[0].is_nan() && series[4].is_nan());
    }
}
