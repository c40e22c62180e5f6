//! Setting aside the glitches, sentinels and stops in a healthy series.
//!
//! Left in, they would widen the limits until the channel was blind. But whatever the plant does
//! by habit must stay, or it would raise an alarm each time.

use std::ops::{Range, RangeInclusive};

use crate::monitor::series::{parts, present};
use crate::monitor::tuning::*;
use crate::numeric::sort::sorted;

/// Replaces with NaN what the fit should not learn from. Returns the value, if any, that the
/// channel habitually gives in place of a reading.
pub(super) fn screen(series: &mut [f64], window: usize) -> Option<f64> {
    erase(series, |value| value.abs() >= f64::MAX);
    let mut distinct = sorted(&present(series.iter().copied()));
    distinct.dedup();
    // Of two values, neither can be called the odd one.
    if distinct.len() <= 2 {
        return None;
    }

    let far = bulk(&distinct, SENTINEL_GAP);
    let is_sentinel = |&code: &f64| {
        distinct
            .iter()
            .filter(|&&value| side(&far, value) == side(&far, code))
            .count()
            == 1
            && is_habit(series, |value| value == code)
    };
    let ends = [distinct[0], distinct[distinct.len() - 1]];
    let sentinel = ends
        .into_iter()
        .filter(|end| !far.contains(end))
        .find(is_sentinel);
    erase(series, |value| Some(value) == sentinel);

    // A few distinct values leave wide gaps by chance.
    let near = if distinct.len() < MIN_READINGS {
        far
    } else {
        bulk(&distinct, GLITCH_GAP)
    };
    for outside in [ScreenSide::Below, ScreenSide::Above] {
        let is_outlier = |value: f64| side(&near, value) == outside;
        if !is_habit(series, is_outlier) {
            erase(series, is_outlier);
        }
    }

    erase_stops(series, window);
    sentinel
}

#[derive(Clone, Copy, PartialEq)]
enum ScreenSide {
    Below,
    Within,
    Above,
}

fn side(range: &RangeInclusive<f64>, value: f64) -> ScreenSide {
    if value < *range.start() {
        ScreenSide::Below
    } else if value > *range.end() {
        ScreenSide::Above
    } else {
        ScreenSide::Within
    }
}

fn erase(series: &mut [f64], is_odd: impl Fn(f64) -> bool) {
    for value in series.iter_mut().filter(|value| is_odd(**value)) {
        *value = f64::NAN;
    }
}

/// The range that grows from the middle of the distinct values, until on each side it meets an
/// empty gap of `widths` times its own width. A sentinel counts once, however often it comes.
fn bulk(distinct: &[f64], widths: f64) -> RangeInclusive<f64> {
    let last = distinct.len() - 1;
    let half = distinct.len().div_ceil(2);
    let width = |low: usize, high: usize| distinct[high] - distinct[low];
    let narrower =
        |&a: &usize, &b: &usize| width(a, a + half - 1).total_cmp(&width(b, b + half - 1));
    let mut low = (0..=distinct.len() - half).min_by(narrower).unwrap_or(0);
    let mut high = low + half - 1;

    loop {
        let reach = widths * width(low, high);
        if low > 0 && width(low - 1, low) <= reach {
            low -= 1;
        } else if high < last && width(high, high + 1) <= reach {
            high += 1;
        } else {
            return distinct[low]..=distinct[high];
        }
    }
}

/// Whether such values come in several parts of the series, and are not rare.
fn is_habit(series: &[f64], is_such: impl Fn(f64) -> bool) -> bool {
    let count = |part: Range<usize>| series[part].iter().filter(|&&value| is_such(value)).count();
    let counts: Vec<usize> = parts(series.len(), PARTS).map(count).collect();
    let readings = series.iter().filter(|value| !value.is_nan()).count();
    counts.iter().filter(|&&count| count > 0).count() >= RECURRING_PARTS
        && counts.iter().sum::<usize>() as f64 >= GLITCH_SHARE * readings as f64
}

/// Erases the runs of equal readings that dwarf those which recur.
fn erase_stops(series: &mut [f64], window: usize) {
    let runs: Vec<f64> = series
        .chunk_by(|a, b| a == b)
        .map(|run| run.len() as f64)
        .collect();
    if runs.len() < MIN_READINGS {
        return;
    }
    let recurring = sorted(&runs)[runs.len() - RECURRING_PARTS];
    let longest = (STOP_RUNS * recurring).max(window as f64);
    for run in series
        .chunk_by_mut(|a, b| a == b)
        .filter(|run| run.len() as f64 > longest)
    {
        run.fill(f64::NAN);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    /// The rows that are erased from uniform noise after some are replaced, and the sentinel.
    fn screened(replace: impl Fn(usize, f64) -> Option<f64>) -> (Vec<usize>, Option<f64>) {
        let value = |row: usize| {
            let noise = Random::new(1).uniform(row as u64);
            replace(row, noise).unwrap_or(noise)
        };
        let mut series: Vec<f64> = (0..2000).map(value).collect();
        let sentinel = screen(&mut series, 50);
        (
            (0..2000).filter(|&row| series[row].is_nan()).collect(),
            sentinel,
        )
    }

    #[test]
    fn glitches_and_stops_go() {
        let glitches = screened(|row, _| (row % 400 == 7).then_some(row as f64));
        assert_eq!(glitches, (vec![7, 407, 807, 1207, 1607], None));

        let stop = |row: usize| (600..900).contains(&row);
        assert!(
            screened(|row, noise| stop(row).then_some(noise - 9.0))
                .0
                .into_iter()
                .eq(600..900)
        );
        assert!(
            screened(|row, _| stop(row).then_some(0.5))
                .0
                .into_iter()
                .eq(600..900)
        );
    }

    #[test]
    fn a_common_code_is_a_sentinel() {
        let (erased, sentinel) = screened(|row, _| (row % 3 == 0).then_some(-9999.0));
        assert_eq!((erased.len(), sentinel), (667, Some(-9999.0)));
    }

    #[test]
    fn modes_and_trends_stay() {
        assert_eq!(
            screened(|row, noise| (row % 400 < 80).then_some(noise + 50.0)),
            (vec![], None)
        );
        assert_eq!(
            screened(|row, noise| Some(noise + row as f64)),
            (vec![], None)
        );
    }
}
