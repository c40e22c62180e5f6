//! Faults of a few rows, which a window's average would dilute.
//!
//! A spike is far from both the healthy level and the recent one. The first keeps the end of a
//! fault from counting as another, and the second lets a spike show on top of a standing change.

use super::precision::{Precision, Workspace};
use crate::monitor::gauge::{Evidence, smoothing};
use crate::monitor::tuning::*;
use crate::numeric::lanes::Simd;

#[derive(Clone)]
pub(crate) struct Spikes {
    /// The rows in each of the means whose median is the recent level.
    pub block: usize,
    /// What each channel's levels are multiplied by, or NaN to leave it out.
    pub weights: Vec<f64>,
    /// For a single row, and for a burst.
    pub detectors: [Detector; 2],
}

/// A limit on the Mahalanobis distance of the deviations.
#[derive(Clone)]
pub(crate) struct Detector {
    pub precision: Precision,
    pub limit: f64,
}

/// Where each channel has been of late, in weighted levels.
#[derive(Clone)]
pub(crate) struct Recent {
    /// The rows of the block so far, and each channel's sum and count in them.
    pub rows: usize,
    pub sums: Vec<f64>,
    pub counts: Vec<f64>,
    /// For each channel, the means of its latest blocks, newest first.
    pub means: Vec<[f64; RECENT_BLOCKS]>,
    /// Their median, or NaN if there is none.
    pub levels: Vec<f64>,
    /// For each detector, the exponential average of each channel, or NaN if it has no reading.
    pub averages: [Vec<f64>; 2],
}

impl Recent {
    pub fn new(width: usize) -> Self {
        Self {
            rows: 0,
            sums: vec![0.0; width],
            counts: vec![0.0; width],
            means: vec![[f64::NAN; RECENT_BLOCKS]; width],
            levels: vec![f64::NAN; width],
            averages: std::array::from_fn(|_| vec![f64::NAN; width]),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, levels: &[f64], weights: &[f64], block: usize) {
        if self.rows >= block {
            self.close_block();
        }
        self.rows += 1;

        let weighted = || {
            levels
                .iter()
                .zip(weights)
                .map(|(level, weight)| level * weight)
        };
        for ((sum, count), value) in self.sums.iter_mut().zip(&mut self.counts).zip(weighted()) {
            *sum += if value.is_nan() { 0.0 } else { value };
            *count += if value.is_nan() { 0.0 } else { 1.0 };
        }
        for (averages, span) in self.averages.iter_mut().zip(SPIKE_SPANS) {
            for (average, value) in averages.iter_mut().zip(weighted()) {
                let lag = (*average - value) * (1.0 - smoothing(span));
                *average = value
                    + if lag.is_nan() {
                        0.0
                    } else {
                        lag.clamp(-SPIKE_LAG, SPIKE_LAG)
                    };
            }
        }
    }

    fn close_block(&mut self) {
        for (channel, means) in self.means.iter_mut().enumerate() {
            means.copy_within(..RECENT_BLOCKS - 1, 1);
            means[0] = self.sums[channel] / self.counts[channel];
            self.levels[channel] = median(*means);
        }
        self.rows = 0;
        self.sums.fill(0.0);
        self.counts.fill(0.0);
    }

    /// Writes how far each of a detector's averages is from the recent level or from the healthy
    /// one, whichever is nearer.
    #[inline(always)]
    pub fn deviations(&self, detector: usize, deviations: &mut [f64]) {
        let pairs = self.averages[detector].iter().zip(&self.levels);
        for (deviation, (&average, level)) in deviations.iter_mut().zip(pairs) {
            let from_recent = average - level;
            *deviation = if average.abs() < from_recent.abs() {
                average
            } else {
                from_recent
            };
        }
    }

    pub fn nbytes(&self) -> usize {
        (5 + RECENT_BLOCKS) * size_of_val(&self.sums[..])
    }

    pub fn is_intact(&self, width: usize) -> bool {
        let mut vectors = self
            .averages
            .iter()
            .chain([&self.sums, &self.counts, &self.levels]);
        vectors.all(|values| values.len() == width) && self.means.len() == width
    }
}

/// Of the means that are present, or NaN if none is.
fn median(means: [f64; RECENT_BLOCKS]) -> f64 {
    let count = means.iter().filter(|mean| !mean.is_nan()).count();
    if count == 0 {
        return f64::NAN;
    }
    // Counting ranks has no branch to mispredict, and is several times quicker than a sort.
    let mut lower = f64::MIN;
    for mean in means {
        let rank = means.iter().filter(|&&other| other < mean).count();
        lower = if 2 * rank < count && mean > lower {
            mean
        } else {
            lower
        };
    }
    lower
}

impl Spikes {
    /// Takes a row and returns each detector's score. The evidence against a channel is the higher
    /// score, in proportion to how near its deviation comes to the largest.
    #[inline(always)]
    pub fn examine<S: Simd>(
        &self,
        simd: S,
        evidence: Evidence,
        recent: &mut Recent,
        work: &mut Workspace,
    ) -> [f64; 2] {
        recent.push(evidence.level, &self.weights, self.block);
        let evidence = evidence.spike;

        let mut scores = [0.0; 2];
        for (place, detector) in self.detectors.iter().enumerate() {
            recent.deviations(place, evidence);
            let squared = detector.precision.squared_distance(simd, evidence, work);
            scores[place] = squared.max(0.0).sqrt() / detector.limit;
        }

        let higher = usize::from(scores[1] > scores[0]);
        recent.deviations(higher, evidence);
        let largest = evidence
            .iter()
            .fold(f64::MIN_POSITIVE, |largest, deviation| {
                if deviation.abs() > largest {
                    deviation.abs()
                } else {
                    largest
                }
            });
        for deviation in evidence {
            *deviation = scores[higher] * (deviation.abs() / largest);
        }
        scores
    }

    pub fn nbytes(&self) -> usize {
        let matrices = self
            .detectors
            .iter()
            .map(|detector| detector.precision.nbytes());
        size_of_val(&self.weights[..]) + matrices.sum::<usize>()
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.weights.len() == width
            && self
                .detectors
                .iter()
                .all(|detector| detector.precision.is_intact(width))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_skips_missing_blocks() {
        let none = f64::NAN;
        assert_eq!(median([5.0, 1.0, 9.0, 3.0, 3.0, 7.0, 8.0]), 5.0);
        assert_eq!(median([none, 4.0, none, -1.0, 2.0, none, none]), 2.0);
        assert!(median([none; RECENT_BLOCKS]).is_nan());
    }

    #[test]
    fn a_step_deviates_for_four_blocks_and_its_end_never_does() {
        let mut recent = Recent::new(1);
        let mut deviation = |level: f64| {
            let mut found = [0.0];
            recent.push(&[level], &[1.0], 10);
            recent.deviations(0, &mut found);
            found[0]
        };
        let levels = (0..300).map(|row| if (100..200).contains(&row) { 5.0 } else { 0.0 });
        let deviating = (0..)
            .zip(levels)
            .filter(|&(_, level)| deviation(level).abs() > 1.0);
        assert!(deviating.map(|(row, _)| row).eq(100..140));
    }
}
