//! A sample and its reference as one table, so that both get the same levels and coordinates.

use std::ops::Range;

use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::prepare::Transform;
use crate::runtime::parallel;
use crate::sample::Sample;
use crate::stats::{Levels, MarginalMap, subsample};

/// The sample's rows, and then the reference's.
#[derive(Clone)]
pub(crate) struct Pooled {
    pub sample: Sample<'static>,
    /// How many of the rows are the sample's, and how many the reference's.
    pub own: usize,
    foreign: usize,
    /// The subsamples to compare, or none to compare the whole of each.
    pub pairs: Vec<Pair>,
}

/// Some rows of the sample, and some of the reference.
#[derive(Clone)]
pub(crate) struct Pair {
    pub sample: Vec<usize>,
    pub reference: Vec<usize>,
}

impl Pooled {
    pub fn new(sample: &Sample, reference: &Sample) -> Self {
        let pairs = sample.columns.iter().zip(&reference.columns);
        let columns = parallel::map(pairs, |(own, foreign)| [&own[..], foreign].concat().into());
        Self {
            sample: Sample::numbered(columns),
            own: sample.len(),
            foreign: reference.len(),
            pairs: Vec::new(),
        }
    }

    /// The sample and the reference, in some coordinates of the pooled rows.
    pub fn halves<'a>(&self, pooled: &'a Sample) -> [Sample<'a>; 2] {
        [0..self.own, self.own..pooled.len()].map(|rows| pooled.slice(rows))
    }

    /// The rows of the sample and of the reference that one comparison has.
    pub fn sizes(&self) -> [usize; 2] {
        match self.pairs.first() {
            Some(pair) => [pair.sample.len(), pair.reference.len()],
            None => [self.own, self.foreign],
        }
    }

    /// A function of each pair of subsamples, in some coordinates of the pooled rows.
    pub fn map<T: Send>(
        &self,
        pooled: &Sample,
        map: impl Fn(&Sample, &Sample) -> T + Sync,
    ) -> Vec<T> {
        if self.pairs.is_empty() {
            let [sample, reference] = self.halves(pooled);
            return vec![map(&sample, &reference)];
        }
        parallel::map(&self.pairs, |pair| {
            map(
                &pooled.select(&pair.sample),
                &pooled.select(&pair.reference),
            )
        })
    }

    /// A value for each of the sample's rows that is in a pair, and NaN for the others.
    pub fn map_rows(
        &self,
        pooled: &Sample,
        map: impl Fn(&Sample, &Sample) -> Vec<f64> + Sync,
    ) -> Vec<f64> {
        let mut parts = self.map(pooled, map);
        if self.pairs.is_empty() {
            return parts.swap_remove(0);
        }

        let mut values = vec![f64::NAN; self.own];
        for (pair, part) in self.pairs.iter().zip(parts) {
            for (&row, value) in pair.sample.iter().zip(part) {
                values[row] = value;
            }
        }
        values
    }

    /// Whether the sample is the reference, in any order.
    pub fn is_copy(&self) -> bool {
        let fingerprint = |rows: Sample| rows.keys().into_iter().fold(0, u64::wrapping_add);
        self.own == self.foreign && {
            let [sample, reference] = self.halves(&self.sample);
            fingerprint(sample) == fingerprint(reference)
        }
    }

    /// Coordinates for the pooled rows once they are `untied`: normal scores for any heavy-tailed column,
    /// and then whitened by the spread of the `shaping` rows.
    pub fn transform(&self, untied: &Sample, shaping: Range<usize>) -> Transform {
        let mut transform = Transform::of(parallel::map(&untied.columns, |column| {
            let (own, foreign) = column.split_at(self.own);
            let linear = MarginalMap::standard_if_light_tailed(own)
                .and(MarginalMap::standard_if_light_tailed(foreign));
            linear.unwrap_or_else(|| {
                MarginalMap::normal_scores(&sorted(&subsample::values(column, 1 << 14)))
            })
        }));
        if untied.width() == 1 {
            return transform;
        }

        let shaping = untied.slice(shaping);
        let mixing = Transform::whitening(&transform.apply(&shaping, Random::new(0)));
        transform.mixing = mixing.unwrap_or_default();
        transform
    }

    /// A transform of untied rows, made to apply to rows as they come, with their ties.
    pub fn followable(&self, mut transform: Transform, random: Random) -> Transform {
        let width = |axis| {
            Levels::if_tied(&self.sample.ascending(axis))
                .map_or(0.0, |levels| levels.jitter_width())
        };
        let jittering = Transform::jittering((0..self.sample.width()).map(width).collect());
        let halves = self.halves(&self.sample);
        let halves = halves.each_ref().map(|rows| jittering.apply(rows, random));

        for (axis, marginal) in transform.marginals.iter_mut().enumerate() {
            if jittering.jitter[axis] > 0.0 {
                let probes = halves
                    .each_ref()
                    .map(|rows| subsample::values(&rows.columns[axis], 1 << 12));
                *marginal = MarginalMap::normal_scores(&sorted(&probes.concat()));
            }
        }
        Transform {
            jitter: jittering.jitter,
            ..transform
        }
    }
}
