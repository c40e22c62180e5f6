//! What a model needs of the rows before this one.

use std::collections::VecDeque;

use super::dynamics::LAGS;
use super::links::Link;

#[derive(Clone)]
pub(crate) struct Past {
    /// The latest levels, newest first.
    pub rows: [Vec<f64>; LAGS],
    /// Each channel's latest reading, and how many times running it has come. Missing rows do not
    /// break a run.
    pub latest: Vec<f64>,
    pub runs: Vec<f64>,
    /// For each link, the levels of its source that have yet to reach its target, oldest first.
    pub sources: Vec<VecDeque<f64>>,
}

impl Past {
    pub fn new(width: usize, links: &[Link]) -> Self {
        let unknown = |len: usize| vec![f64::NAN; len];
        Self {
            rows: std::array::from_fn(|_| unknown(width)),
            latest: unknown(width),
            runs: vec![0.0; width],
            sources: links
                .iter()
                .map(|link| unknown(link.delay).into())
                .collect(),
        }
    }

    /// Whether the channel had a level in the newest row.
    #[inline]
    pub fn has_level(&self, channel: usize) -> bool {
        !self.rows[0][channel].is_nan()
    }

    /// Forgets the levels, which say nothing of a row after a gap.
    pub fn forget_levels(&mut self) {
        let sources = self.sources.iter_mut().flatten();
        for level in self.rows.iter_mut().flatten().chain(sources) {
            *level = f64::NAN;
        }
    }

    #[inline(always)]
    pub fn push(&mut self, levels: &[f64]) {
        for lag in (1..LAGS).rev() {
            self.rows.swap(lag, lag - 1);
        }
        self.rows[0].copy_from_slice(levels);
    }

    /// Writes the length of the run that each reading ends, or NaN if it is missing.
    #[inline(always)]
    pub fn count_runs(&mut self, readings: &[f64], lengths: &mut [f64]) {
        // Each step is a loop of its own, since only such simple ones are vectorized.
        let states = self.latest.iter().zip(&self.runs);
        for ((length, reading), (latest, run)) in lengths.iter_mut().zip(readings).zip(states) {
            let earlier = run * f64::from(reading == latest);
            // Zero times a missing reading is NaN.
            *length = earlier + 1.0 + 0.0 * reading;
        }
        replace_unless_missing(&mut self.runs, lengths);
        replace_unless_missing(&mut self.latest, readings);
    }

    pub fn nbytes(&self) -> usize {
        let delayed: usize = self.sources.iter().map(VecDeque::len).sum();
        ((LAGS + 2) * self.runs.len() + delayed) * size_of::<f64>()
    }

    pub fn is_intact(&self, width: usize, links: &[Link]) -> bool {
        let mut vectors = self.rows.iter().chain([&self.latest, &self.runs]);
        let delays = links.iter().map(|link| link.delay);
        vectors.all(|values| values.len() == width)
            && self.sources.iter().map(VecDeque::len).eq(delays)
    }
}

#[inline(always)]
fn replace_unless_missing(held: &mut [f64], values: &[f64]) {
    for (held, &value) in held.iter_mut().zip(values) {
        *held = std::hint::select_unpredictable(value.is_nan(), *held, value);
    }
}
