//! The step that a column was rounded to, from its distinct values in ascending order.

use super::subsample;
use crate::numeric::select::order_statistic;

/// The gaps from which a step is inferred.
const EXAMINED_GAPS: usize = 1 << 12;
/// The gaps on each side among which a local step is sought.
const REACH: usize = 16;
/// Longer gaps, in steps, say too little of whether they are whole.
const MOST_STEPS: f64 = 8.5;
/// How far from whole, in steps, float noise may leave a gap.
const SLACK: f64 = 0.05;
/// A gap is one step of rounding if it is within this factor of the least other gap nearby. That
/// lets the step drift, as it does on a logarithmic scale.
const STEP_DRIFT: f64 = 1.25;
/// From here on every float is a whole number.
const WHOLE_LIMIT: f64 = (1u64 << 53) as f64;

/// The one step that nine gaps in ten are multiples of, if there is any.
pub(crate) fn infer(distinct: &[f64]) -> Option<f64> {
    let examined = subsample::rows(distinct.len() - 1, EXAMINED_GAPS).into_iter();
    let gap = |place: usize| (distinct[place + 1] - distinct[place]).min(f64::MAX);
    let gaps = Vec::from_iter(examined.map(gap));
    if gaps.is_empty() {
        return None;
    }

    // One of the smaller gaps, but not the smallest, which one stray value could decide.
    let unit = order_statistic(&gaps, gaps.len() / 5, &mut gaps.clone()).value;
    let multiples = gaps.iter().map(|gap| gap / unit);
    let short: Vec<f64> = multiples
        .filter(|&multiple| multiple < MOST_STEPS)
        .collect();
    let is_whole =
        |multiple: &&f64| **multiple > 0.5 && (*multiple - multiple.round()).abs() < SLACK;
    let whole: Vec<f64> = short.iter().filter(is_whole).copied().collect();
    if !whole.is_empty() && 10 * whole.len() >= 9 * short.len() {
        let length: f64 = whole.iter().sum();
        let steps: f64 = whole.iter().map(|multiple| multiple.round()).sum();
        return Some((unit * (length / steps)).min(f64::MAX));
    }

    // A few integers, such as the codes of states, need not include two that are adjacent.
    let are_few_integers = gaps.len() < 64 && gaps.iter().all(|gap| gap.fract() == 0.0);
    are_few_integers.then(|| gaps.into_iter().fold(0.0, common_divisor))
}

/// The step of whole numbers, or `None` for any others.
pub(crate) fn of_whole_numbers(distinct: &[f64]) -> Option<f64> {
    are_whole(distinct).then(|| {
        let gaps = distinct.windows(2).map(|pair| pair[1] - pair[0]);
        infer(distinct)
            .unwrap_or_else(|| gaps.take(EXAMINED_GAPS).fold(0.0, common_divisor).max(1.0))
    })
}

pub(crate) fn are_whole(values: &[f64]) -> bool {
    let is_whole = |&value: &f64| value.abs() < WHOLE_LIMIT && value as i64 as f64 == value;
    values.iter().all(is_whole)
}

/// Whether these are whole numbers that fill at least half of their range, as codes of labels do.
pub(crate) fn are_codes(distinct: &[f64]) -> bool {
    let range = distinct[distinct.len() - 1] - distinct[0];
    range < 2.0 * distinct.len() as f64 && are_whole(distinct)
}

/// Whether the three gaps from a place on are even to 1%, as those of ranks are.
pub(crate) fn is_even(distinct: &[f64], place: usize) -> bool {
    let Some(&[a, b, c, d]) = distinct[place..].first_chunk() else {
        return false;
    };
    let unevenness = ((b - a) - (c - b)).abs() + ((c - b) - (d - c)).abs();
    unevenness < 0.01 * (c - b)
}

/// Whether the gap above a value is one step of some rounding: it is among even gaps, or is as long
/// as the least other gap nearby. About one gap in a hundred between continuous values passes.
pub(crate) fn is_one_step(distinct: &[f64], place: usize) -> bool {
    let gap = |place: usize| distinct[place + 1] - distinct[place];
    let is_least = || {
        let nearby = place.saturating_sub(REACH)..(place + REACH + 1).min(distinct.len() - 1);
        let least = nearby
            .filter(|&other| other != place)
            .map(gap)
            .reduce(f64::min);
        least.is_none_or(|least| gap(place).max(least) <= STEP_DRIFT * gap(place).min(least))
    };
    let is_among_even = (place.saturating_sub(2)..=place).any(|first| is_even(distinct, first));
    place + 1 < distinct.len() && (is_among_even || is_least())
}

fn common_divisor(mut first: f64, mut second: f64) -> f64 {
    while second > 0.0 {
        (first, second) = (second, first % second);
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_found_across_empty_ones() {
        let distinct = [0, 1, 2, 4, 5, 8, 9, 10].map(|steps| 7.0 + 0.01 * f64::from(steps));
        assert!((infer(&distinct).unwrap() - 0.01).abs() < 1e-12);
        assert!(is_one_step(&distinct, 1) && !is_one_step(&distinct, 2));
        assert_eq!(infer(&[0.0, 0.37, 1.0, 1.81, 2.3]), None);
    }

    #[test]
    fn whole_numbers_have_their_common_divisor() {
        assert_eq!(of_whole_numbers(&[0.0, 255.0]), Some(255.0));
        assert_eq!(of_whole_numbers(&[3.0]), Some(1.0));
        assert_eq!(of_whole_numbers(&[0.0, 0.5]), None);
    }
}
