//! The coordinates that a neighbor estimate is made in. A stream freezes them between refreshes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::MarginalMap;
use super::gaussian::mix;
use crate::numeric::lanes::vectorized;
use crate::numeric::random::Random;
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// Each row is dithered, warped column by column, and mixed, in that order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Transform {
    /// The width of the uniform noise that breaks each column's ties, or empty.
    pub dither: Vec<f64>,
    pub marginals: Vec<MarginalMap>,
    /// Rows with a warped value beyond this are glitches, and are left out.
    pub fence: Option<f64>,
    /// A square matrix, row after row, or empty.
    pub mixing: Vec<f64>,
}

impl Transform {
    pub fn of(marginals: Vec<MarginalMap>) -> Self {
        Self {
            dither: Vec::new(),
            marginals,
            fence: None,
            mixing: Vec::new(),
        }
    }

    /// A row's coordinates depend only on its values, its number and the seed.
    pub fn apply<'a>(&self, sample: &'a Sample, random: Random) -> Sample<'a> {
        let map = |(axis, column): (usize, &'a Cow<[f64]>)| match self.dither.get(axis) {
            Some(&width) if width > 0.0 => {
                let (random, mut dithered) = (random.branch(axis as u64), column.to_vec());
                vectorized!(_ => for (value, &number) in dithered.iter_mut().zip(&*sample.numbers) {
                    *value = (*value + width * (random.uniform(number) - 0.5)).clamp(f64::MIN, f64::MAX);
                });
                Cow::Owned(self.marginals[axis].apply(&dithered).into_owned())
            }
            _ => self.marginals[axis].apply(column),
        };
        let mut mapped = Sample::new(
            parallel::map_if(
                sample.len() >= 1 << 12,
                sample.columns.iter().enumerate(),
                map,
            ),
            Cow::Borrowed(&sample.numbers),
        );
        if let Some(fence) = self.fence {
            mapped = mapped.within(fence);
        }
        if !self.mixing.is_empty() {
            mapped.columns = mix(&views(&mapped.columns), &self.mixing)
                .into_iter()
                .map(Cow::Owned)
                .collect();
        }
        mapped
    }

    /// The most that [`Transform::nbytes`] can be.
    pub fn most_bytes(width: usize) -> usize {
        width
            * (size_of::<MarginalMap>()
                + (1 + width + 2 * MarginalMap::MOST_KNOTS) * size_of::<f64>())
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.dither[..])
            + size_of_val(&self.mixing[..])
            + self
                .marginals
                .iter()
                .map(MarginalMap::nbytes)
                .sum::<usize>()
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.marginals.len() == width
            && self.marginals.iter().all(MarginalMap::is_intact)
            && [0, width].contains(&self.dither.len())
            && self.dither.iter().all(|width| width.is_finite())
            && [0, width * width].contains(&self.mixing.len())
            && self.mixing.iter().all(|weight| weight.abs() <= 1e100)
    }
}
