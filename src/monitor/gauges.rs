//! Running averages of evidence, scored against their limits.

use serde::{Deserialize, Serialize};

use crate::numeric::lanes::*;

/// An alarm outlasts its cause by about this share of the window.
const RELEASE: f64 = 0.2;

/// How one gauge averages its evidence, and how far that may stray.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Limit {
    /// The mean on healthy rows.
    pub center: f64,
    /// The distances from the center that score 1. Infinite on a side that is not watched.
    pub below: f64,
    pub above: f64,
    /// The exponential average is as steady as a plain one over this many rows.
    pub span: f64,
}

impl Limit {
    pub const UNWATCHED: Self = Self {
        center: 0.0,
        below: f64::INFINITY,
        above: f64::INFINITY,
        span: 1.0,
    };

    pub fn is_watched(&self) -> bool {
        self.above.is_finite()
    }

    pub fn is_intact(&self) -> bool {
        self.center.is_finite() && self.below > 0.0 && self.above > 0.0 && self.span >= 1.0
    }

    /// The weight of the newest row.
    pub fn rate(span: f64) -> f64 {
        2.0 / (span + 1.0)
    }
}

/// Eight limits, in the form that scoring reads.
#[derive(Clone, Default)]
#[repr(align(64))]
pub(crate) struct Bank {
    center: [f64; LANES],
    rate: [f64; LANES],
    /// The score of a unit step down (so it is negative), and of one up.
    down: [f64; LANES],
    up: [f64; LANES],
    /// The highest score that the tethered average may hold.
    tether: [f64; LANES],
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Gauges {
    pub limits: Vec<Limit>,
    #[serde(skip)]
    pub banks: Vec<Bank>,
}

/// Each gauge's averages, as distances from its center, padded to a multiple of eight.
///
/// A plain average would ring for many windows after a large fault. So the alarm follows one that
/// is *tethered* just past the limit, and falls back promptly. The *free* one gives the size, and
/// rejoins it when the alarm ends.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Readings {
    pub tethered: Vec<f64>,
    pub free: Vec<f64>,
    /// On the latest row, and 0 for a gauge that had no evidence.
    pub scores: Vec<f64>,
}

impl Readings {
    pub fn new(gauges: usize) -> Self {
        let zeros = vec![0.0; gauges.next_multiple_of(LANES)];
        Self {
            tethered: zeros.clone(),
            free: zeros.clone(),
            scores: zeros,
        }
    }

    pub fn nbytes(&self) -> usize {
        3 * size_of_val(&self.scores[..])
    }

    pub fn is_intact(&self, gauges: usize) -> bool {
        [&self.tethered, &self.free, &self.scores]
            .iter()
            .all(|values| values.len() == gauges.next_multiple_of(LANES))
    }
}

impl Gauges {
    pub fn new(limits: Vec<Limit>, window: usize) -> Self {
        let mut banks = vec![Bank::default(); limits.len().div_ceil(LANES)];
        for (place, limit) in limits.iter().enumerate() {
            let (bank, lane, rate) = (
                &mut banks[place / LANES],
                place % LANES,
                Limit::rate(limit.span),
            );
            (bank.center[lane], bank.rate[lane]) = (limit.center, rate);
            (bank.down[lane], bank.up[lane]) = (-limit.below.recip(), limit.above.recip());
            bank.tether[lane] = (rate * RELEASE * window as f64).exp();
        }
        Self { limits, banks }
    }

    /// Takes one row's evidence, and returns the highest score.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, evidence: &[f64], readings: &mut Readings) -> f64 {
        let zero = f64x8::splat(simd, 0.0);
        let mut highest = zero;
        let tethered = &mut readings.tethered.as_chunks_mut::<LANES>().0[..self.banks.len()];
        let free = &mut readings.free.as_chunks_mut::<LANES>().0[..self.banks.len()];
        let scores = &mut readings.scores.as_chunks_mut::<LANES>().0[..self.banks.len()];
        for (place, bank) in self.banks.iter().enumerate() {
            let (rate, tether) = (load(simd, &bank.rate, 0.0), load(simd, &bank.tether, 0.0));
            let (down, up) = (load(simd, &bank.down, 0.0), load(simd, &bank.up, 0.0));
            let value =
                load(simd, &evidence[place * LANES..], f64::NAN) - load(simd, &bank.center, 0.0);
            let (old_near, old_far) = (
                load(simd, &tethered[place], 0.0),
                load(simd, &free[place], 0.0),
            );
            let keep = f64x8::splat(simd, 1.0) - rate;

            let near = old_near * keep + value * rate;
            let near_score = (near * up).max(near * down);
            let far = near_score
                .simd_gt(1.0)
                .select(old_far * keep + value * rate, near);
            let strains = near_score.simd_gt(tether);
            let near = if strains.any_true() {
                strains.select(near * tether / near_score, near)
            } else {
                near
            };

            let is_present = value.simd_eq(value);
            let score = is_present.select(near_score.max((far * up).max(far * down)), zero);
            tethered[place] = is_present.select(near, old_near).to_array();
            free[place] = is_present.select(far, old_far).to_array();
            scores[place] = score.to_array();
            highest = highest.max(score);
        }
        highest.reduce_max().abs()
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.limits[..]) + size_of_val(&self.banks[..])
    }
}
