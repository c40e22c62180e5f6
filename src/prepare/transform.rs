//! The coordinates that a neighbor estimate is made in. A stream freezes them between refreshes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::linalg::Cholesky;
use crate::numeric::lanes::vectorized;
use crate::numeric::random::Random;
use crate::runtime::parallel;
use crate::sample::Sample;
use crate::stats::{MarginalMap, jitter};

/// Each row is jittered, mapped column by column, and mixed, in that order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Transform {
    /// The width of the uniform noise that breaks each column's ties, or empty.
    pub jitter: Vec<f64>,
    pub marginals: Vec<MarginalMap>,
    /// Rows with a mapped value beyond this are glitches, and are left out.
    pub fence: Option<f64>,
    /// A square matrix, row after row, or empty.
    pub mixing: Vec<f64>,
}

impl Transform {
    pub fn of(marginals: Vec<MarginalMap>) -> Self {
        Self {
            jitter: Vec::new(),
            marginals,
            fence: None,
            mixing: Vec::new(),
        }
    }

    /// One that only breaks ties, by noise of these widths.
    pub fn jittering(widths: Vec<f64>) -> Self {
        let mut transform = Self::of(vec![MarginalMap::Identity; widths.len()]);
        transform.jitter = widths;
        transform
    }

    /// A row's coordinates depend only on its values, its number and the seed.
    pub fn apply<'a>(&self, sample: &'a Sample, random: Random) -> Sample<'a> {
        let map = |(axis, column): (usize, &'a Cow<[f64]>)| match self.jitter.get(axis) {
            Some(&width) if width > 0.0 => {
                let mut untied = column.to_vec();
                jitter(
                    &mut untied,
                    |_| width,
                    &sample.numbers,
                    random.branch(axis as u64),
                );
                Cow::Owned(self.marginals[axis].apply(&untied).into_owned())
            }
            _ => self.marginals[axis].apply(column),
        };
        let is_large = sample.len() >= 1 << 12;
        let columns = parallel::map_if(is_large, sample.columns.iter().enumerate(), map);
        let mut mapped = Sample::new(columns, Cow::Borrowed(&sample.numbers));

        if let Some(fence) = self.fence {
            mapped = mapped.within(fence);
        }
        if !self.mixing.is_empty() {
            // Not a matrix product, whose last digits would depend on the other rows of the batch.
            let mix = |weights: &[f64]| {
                let mut mixed = vec![0.0; mapped.len()];
                let terms = weights
                    .iter()
                    .zip(&mapped.columns)
                    .filter(|(weight, _)| **weight != 0.0);
                vectorized!(_ => for (&weight, column) in terms {
                    for (sum, value) in mixed.iter_mut().zip(&**column) {
                        *sum += weight * value;
                    }
                });
                Cow::Owned(mixed)
            };
            mapped.columns = parallel::map_if(is_large, self.mixing.chunks(mapped.width()), mix);
        }
        mapped
    }

    /// The mixing that whitens some rows. `None` if they lie in a plane.
    pub fn whitening(sample: &Sample) -> Option<Vec<f64>> {
        let centered = sample.centered();
        let weights = Cholesky::of_definite(&centered.cross(&centered))?.whitening();
        Some(
            weights
                .col_iter()
                .flat_map(|column| column.iter().copied())
                .collect(),
        )
    }

    /// The most that [`Transform::nbytes`] can be.
    pub fn most_bytes(width: usize) -> usize {
        width
            * (size_of::<MarginalMap>()
                + (1 + width + 2 * MarginalMap::MOST_KNOTS) * size_of::<f64>())
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.jitter[..])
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
            && [0, width].contains(&self.jitter.len())
            && self.jitter.iter().all(|width| width.is_finite())
            && [0, width * width].contains(&self.mixing.len())
            && self.mixing.iter().all(|weight| weight.abs() <= 1e100)
    }
}
