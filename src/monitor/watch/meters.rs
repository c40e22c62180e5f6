//! The running averages of evidence, scored against their limits and anchors.

use super::change::Anchor;
use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::{Gauge, Kind, smoothing};
use crate::monitor::tuning::RELEASE;
use crate::numeric::lanes::*;

/// Each gauge's averages, as distances from its healthy center, padded to a multiple of eight.
///
/// A plain average would ring for many windows after a large fault. So the alarm follows one that
/// is *tethered* just past the limit, and falls back promptly. The *free* one gives the size, and
/// rejoins it when the alarm ends.
#[derive(Clone)]
pub(crate) struct Averages {
    pub tethered: Vec<f64>,
    pub free: Vec<f64>,
    /// On the latest row, and 0 for a gauge that had no evidence.
    pub scores: Vec<f64>,
}

/// The limits and anchors of eight gauges, in the form that scoring reads.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Bank {
    center: [f64; LANES],
    smoothing: [f64; LANES],
    /// The averages that score 0 lie between these. Without anchors both are 0.
    low: [f64; LANES],
    high: [f64; LANES],
    /// The score of a unit step down (so it is negative), and of one up.
    down: [f64; LANES],
    up: [f64; LANES],
    /// The highest score that the tethered average may hold.
    tether: [f64; LANES],
}

#[derive(Clone)]
pub(crate) struct Meters {
    pub averages: Averages,
    banks: Vec<Bank>,
}

impl Meters {
    /// They cannot be read until they are [`set`](Self::set).
    pub fn with(averages: Averages) -> Self {
        Self {
            averages,
            banks: Vec::new(),
        }
    }

    pub fn new(baseline: &Baseline) -> Self {
        let zeros = vec![0.0; baseline.limits.len().next_multiple_of(LANES)];
        let mut meters = Self::with(Averages {
            tethered: zeros.clone(),
            free: zeros.clone(),
            scores: zeros,
        });
        meters.set(baseline, [].iter());
        meters
    }

    /// Judges by the baseline's limits and these anchors from now on.
    pub fn set<'a>(&mut self, baseline: &Baseline, anchors: impl Iterator<Item = &'a Anchor>) {
        let release = RELEASE * baseline.options.window as f64;
        self.banks = vec![Bank::default(); baseline.limits.len().div_ceil(LANES)];
        for (place, limit) in baseline.limits.iter().enumerate() {
            let bank = &mut self.banks[place / LANES];
            let lane = place % LANES;
            bank.center[lane] = limit.center;
            bank.smoothing[lane] = smoothing(limit.span);
            bank.down[lane] = -limit.below.recip();
            bank.up[lane] = limit.above.recip();
            bank.tether[lane] = (smoothing(limit.span) * release).exp();
        }

        for anchor in anchors {
            let bank = &mut self.banks[anchor.place / LANES];
            let lane = anchor.place % LANES;
            bank.low[lane] = bank.low[lane].min(anchor.departure);
            bank.high[lane] = bank.high[lane].max(anchor.departure);
            bank.down[lane] = bank.down[lane].max(-anchor.width.recip());
            bank.up[lane] = bank.up[lane].min(anchor.width.recip());
        }
    }

    pub fn move_to(&mut self, place: usize, departure: f64) {
        self.averages.tethered[place] = departure;
        self.averages.free[place] = departure;
    }

    /// Takes one row's evidence, and returns the highest score.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, evidence: &[f64]) -> f64 {
        let zero = f64x8::splat(simd, 0.0);
        let mut highest = zero;
        let Averages {
            tethered,
            free,
            scores,
        } = &mut self.averages;
        let tethered = &mut tethered.as_chunks_mut::<LANES>().0[..self.banks.len()];
        let free = &mut free.as_chunks_mut::<LANES>().0[..self.banks.len()];
        let scores = &mut scores.as_chunks_mut::<LANES>().0[..self.banks.len()];

        for (place, bank) in self.banks.iter().enumerate() {
            let low = load(simd, &bank.low, 0.0);
            let high = load(simd, &bank.high, 0.0);
            let down = load(simd, &bank.down, 0.0);
            let up = load(simd, &bank.up, 0.0);
            let weight = load(simd, &bank.smoothing, 0.0);
            let keep = f64x8::splat(simd, 1.0) - weight;
            let value =
                load(simd, &evidence[place * LANES..], f64::NAN) - load(simd, &bank.center, 0.0);

            let old_near = load(simd, &tethered[place], 0.0);
            let mut near = old_near * keep + value * weight;
            let near_score = ((near - high) * up).max((near - low) * down).max(zero);

            let old_far = load(simd, &free[place], 0.0);
            let is_present = value.simd_eq(value);
            if near_score.simd_gt(1.0).all_false() {
                // With no alarm, the two averages are one.
                let score = is_present.select(near_score, zero);
                tethered[place] = is_present.select(near, old_near).to_array();
                free[place] = is_present.select(near, old_far).to_array();
                scores[place] = score.to_array();
                highest = highest.max(score);
                continue;
            }

            let far = near_score
                .simd_gt(1.0)
                .select(old_far * keep + value * weight, near);
            let far_score = ((far - high) * up).max((far - low) * down);

            let tether = load(simd, &bank.tether, 0.0);
            let strains = near_score.simd_gt(tether);
            if strains.any_true() {
                let edge = near.max(low).min(high);
                near = strains.select(edge + (near - edge) * tether / near_score, near);
            }

            let score = is_present.select(near_score.max(far_score), zero);
            tethered[place] = is_present.select(near, old_near).to_array();
            free[place] = is_present.select(far, old_far).to_array();
            scores[place] = score.to_array();
            highest = highest.max(score);
        }
        highest.reduce_max().abs()
    }

    /// The highest score on the latest row, spikes apart.
    #[inline(always)]
    pub fn highest_slow<S: Simd>(&self, simd: S, baseline: &Baseline) -> f64 {
        let spikes = baseline.model.layout().places(Kind::Spike);
        let mut highest = f64x8::splat(simd, 0.0);
        for scores in [
            &self.averages.scores[..spikes.start],
            &self.averages.scores[spikes.end..],
        ] {
            for_chunks!(simd, scores, 0.0, |chunk| {
                highest = highest.max(chunk);
            });
        }
        highest.reduce_max().abs()
    }

    /// Writes each channel's highest score on the latest row, or NaN if its level was.
    #[inline(always)]
    pub fn score_channels<S: Simd>(
        &self,
        simd: S,
        baseline: &Baseline,
        levels: &[f64],
        highest: &mut [f64],
    ) {
        let layout = baseline.model.layout();
        let scores = &self.averages.scores;
        for (chunk, highest) in highest.chunks_mut(LANES).enumerate() {
            let mut lanes = f64x8::splat(simd, 0.0);
            for &kind in layout.kinds() {
                let first = layout.place(Gauge::Channel(kind, chunk * LANES));
                lanes = lanes.max(load(simd, &scores[first..], 0.0));
            }
            match highest.first_chunk_mut() {
                Some(whole) => *whole = lanes.to_array(),
                None => highest.copy_from_slice(&lanes.as_slice()[..highest.len()]),
            }
        }

        for (place, link) in baseline.model.links.iter().enumerate() {
            let score = scores[layout.place(Gauge::Surprise(place))];
            highest[link.target] = highest[link.target].max(score);
        }
        for (highest, level) in highest.iter_mut().zip(levels) {
            *highest = if level.is_nan() && *highest <= 1.0 {
                f64::NAN
            } else {
                *highest
            };
        }
    }

    pub fn nbytes(&self) -> usize {
        3 * size_of_val(&self.averages.scores[..]) + size_of_val(&self.banks[..])
    }

    pub fn is_intact(&self, gauges: usize) -> bool {
        let Averages {
            tethered,
            free,
            scores,
        } = &self.averages;
        [tethered, free, scores]
            .iter()
            .all(|values| values.len() == gauges.next_multiple_of(LANES))
    }
}
