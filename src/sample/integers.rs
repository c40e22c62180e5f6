//! Wide integers as small whole numbers with the same discrete entropy.
//!
//! From 2^53 on every float is whole, so the values alone cannot show that a column of ids or of
//! times in nanoseconds is discrete. Only its [`Column`] knows.

use std::ops::Range;

use super::Column;

/// Floats hold every integer below this, and some fractions.
const EXACT_LIMIT: f64 = (1u64 << 53) as f64;
/// The difference of two integers below this fits an `i128`.
const SUBTRACTION_LIMIT: f64 = (1u128 << 126) as f64;

/// An integer as the nearest float and what is left, which sort as the integer does.
type Split = (f64, i16);

impl Column {
    /// Each of these rows as a number of steps above the least, if they are integers too wide for
    /// floats. The step is the greatest that divides every difference, such as a day for dates. If
    /// even the steps are too many, as between hashes, the distinct values are numbered in order.
    pub(crate) fn in_steps(&self, rows: Range<usize>) -> Option<Vec<f64>> {
        let residues = self.residues.get(rows.clone())?;
        let values = &self.values[rows];
        let is_wide = values.iter().any(|value| value.abs() >= EXACT_LIMIT);
        if !is_wide || values.iter().any(|value| value.fract() != 0.0) {
            return None;
        }

        let splits = values.iter().copied().zip(residues.iter().copied());
        let splits: Vec<Split> = splits.collect();
        Some(count_steps(&splits).unwrap_or_else(|| dense_ranks(&splits)))
    }
}

/// `None` if floats cannot hold the counts.
fn count_steps(splits: &[Split]) -> Option<Vec<f64>> {
    let join = |&(value, residue): &Split| {
        (value.abs() < SUBTRACTION_LIMIT).then(|| value as i128 + i128::from(residue))
    };
    let integers: Vec<i128> = splits.iter().map(join).collect::<Option<_>>()?;

    let least = *integers.iter().min()?;
    let offsets = || integers.iter().map(|integer| integer.abs_diff(least));
    let step = offsets().fold(0, greatest_common_divisor).max(1);

    let count = |offset: u128| Some((offset / step) as f64).filter(|&count| count < EXACT_LIMIT);
    offsets().map(count).collect()
}

fn dense_ranks(splits: &[Split]) -> Vec<f64> {
    let mut distinct = splits.to_vec();
    distinct.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    distinct.dedup();

    let rank = |split: &Split| distinct.partition_point(|other| other < split) as f64;
    splits.iter().map(rank).collect()
}

fn greatest_common_divisor(mut first: u128, mut second: u128) -> u128 {
    while second > 0 {
        (first, second) = (second, first % second);
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_steps(integers: &[i128]) -> Option<Vec<f64>> {
        Column::from_integers(integers.iter().copied().map(Some)).in_steps(0..integers.len())
    }

    #[test]
    fn dates_are_counted_in_days() {
        let nanos = [18_265, 18_262, 20_000].map(|day| day * 86_400_000_000_000);
        assert_eq!(in_steps(&nanos).unwrap(), [3.0, 0.0, 1738.0]);
    }

    #[test]
    fn ids_that_are_far_apart_keep_their_order_and_their_ties() {
        let far = 1 << 63;
        let steps = in_steps(&[far + 1, -5, far, far + 1]).unwrap();
        assert_eq!(steps, [2.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn floats_and_narrow_integers_are_left_alone() {
        assert_eq!(in_steps(&[0, 255]), None);
        assert_eq!(Column::from(vec![1e20, 3e20]).in_steps(0..2), None);
    }
}
