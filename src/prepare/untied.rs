//! One column with its ties broken.

use std::borrow::Cow;

use super::Profiled;
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::sort::sort;
use crate::runtime::is_on;
use crate::sample::rank_pattern;
use crate::stats::{Width, jitter, rounding};

/// Far more rows than any k, and so few that a value moves by only a few steps.
const BLOCK_ROWS: usize = 64;

pub(crate) struct Untied<'a> {
    pub values: Cow<'a, [f64]>,
    /// The same without the jitter, if it has any.
    pub tied: Option<Vec<f64>>,
}

impl<'a> Untied<'a> {
    /// Spreads each value over its step, or else each tied one over its gap.
    pub fn new(profiled: &'a Profiled, axis: usize, random: Random) -> Self {
        Self::spread(profiled, axis, Width::TiedGaps, random)
    }

    /// The same with another `width` for a column that has no step. Labels are put one step apart.
    pub fn spread(profiled: &'a Profiled, axis: usize, width: Width, random: Random) -> Self {
        let column = &profiled.sample.columns[axis];
        // Columns in one order get one jitter, so that a redundant column stays redundant.
        let random = random.branch(rank_pattern(column));
        let Some(levels) = profiled.levels(axis) else {
            return Self::without_ties(profiled, axis, random);
        };

        let keys = &profiled.sample.numbers;
        if profiled.labels[axis] {
            let codes = profiled.numbers(axis, column).into_owned();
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
                .spread(
                    column,
                    rounding::infer(levels.values()).map_or(width, Width::Step),
                    keys,
                    random,
                )
                .into(),
            tied: Some(column.iter().map(|value| value - origin).collect()),
        }
    }

    /// Ranks and grids are more evenly spaced than any sample, which misleads neighbors as ties do.
    /// So each block of them gets the random gaps of a sample, in the same order and of the same law.
    pub fn without_ties(profiled: &'a Profiled, axis: usize, random: Random) -> Self {
        let column = &profiled.sample.columns[axis];
        let ascending = &*profiled.distinct(axis);
        if !rounding::is_even(ascending, ascending.len() / 2) || !is_on("random gaps") {
            return Self {
                values: Cow::Borrowed(column),
                tied: None,
            };
        }

        let mut uneven = Vec::with_capacity(ascending.len());
        for start in (0..ascending.len()).step_by(BLOCK_ROWS) {
            let rows = BLOCK_ROWS.min(ascending.len() - start);
            let gaps = rows.min(ascending.len() - 1 - start) as f64;
            uneven.extend((start..start + rows).map(|place| {
                // The quantile function, straight between the values, at a random rank.
                let offset = gaps * random.uniform(place as u64);
                let below = start + offset as usize;
                let above = ascending[(below + 1).min(ascending.len() - 1)];
                ascending[below] + offset.fract() * (above - ascending[below])
            }));
        }
        sort(&mut uneven);

        let values = Sorted::new(ascending).map_places(column, |place| uneven[place]);
        Self {
            values: values.into(),
            tied: Some(column.to_vec()),
        }
    }
}
