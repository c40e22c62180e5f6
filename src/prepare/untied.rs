//! One column with its ties broken.

use std::borrow::Cow;

use super::jitter::jitter;
use super::{Leveled, step};
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::sort::sort;
use crate::sample::rank_pattern;

/// Far more rows than any k, and so few that a value moves by only a few steps.
const BLOCK_ROWS: usize = 64;

pub(crate) struct Untied<'a> {
    pub values: Cow<'a, [f64]>,
    /// The same without the jitter, if it has any.
    pub tied: Option<Vec<f64>>,
}

impl<'a> Untied<'a> {
    /// Spreads each value over its step. Labels are put one step apart first.
    pub fn new(leveled: &'a Leveled, axis: usize, random: Random) -> Self {
        let column = &leveled.sample.columns[axis];
        // Columns in one order get one jitter, so that a redundant column stays redundant.
        let random = random.branch(rank_pattern(column));
        let Some(levels) = leveled.levels(axis) else {
            return Self::without_ties(leveled, axis, random);
        };

        let keys = &leveled.sample.numbers;
        if leveled.labels[axis] {
            let codes = leveled.numbers(axis, column).into_owned();
            let mut values = codes.clone();
            jitter(&mut values, |_| 1.0, keys, random);
            return Self {
                values: values.into(),
                tied: Some(codes),
            };
        }

        let origin = levels.origin();
        Self {
            values: levels
                .spread(column, step::infer(levels.values()), keys, random)
                .into(),
            tied: Some(column.iter().map(|value| value - origin).collect()),
        }
    }

    /// Ranks and grids are more evenly spaced than any sample, which misleads neighbors as ties do.
    /// So each block of them gets the random gaps of a sample, in the same order and the same span.
    pub fn without_ties(leveled: &'a Leveled, axis: usize, random: Random) -> Self {
        let column = &leveled.sample.columns[axis];
        let ascending = &*leveled.distinct(axis);
        if !step::is_even(ascending, ascending.len() / 2) {
            return Self {
                values: Cow::Borrowed(column),
                tied: None,
            };
        }

        let mut uneven = Vec::with_capacity(ascending.len());
        for start in (0..ascending.len()).step_by(BLOCK_ROWS) {
            let end = ascending.len().min(start + BLOCK_ROWS);
            let low = ascending[start];
            let span = ascending[end.min(ascending.len() - 1)] - low;
            uneven.extend((start..end).map(|place| low + span * random.uniform(place as u64)));
        }
        sort(&mut uneven);

        let values = Sorted::new(ascending).map_places(column, |place| uneven[place]);
        Self {
            values: values.into(),
            tied: Some(column.to_vec()),
        }
    }
}
