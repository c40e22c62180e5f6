//! Links of any shape between two channels, on a grid of equal-mass cells.
//!
//! A row's evidence is its conditional surprise, -log Q(y|x) - H(Y|x). That has mean zero wherever
//! x lingers, which the mutual information of a window does not.

use crate::monitor::tuning::LONGEST_DELAY;
use crate::numeric::lanes::*;

/// The most cells along a channel.
pub(crate) const CELLS: usize = 2 * LANES;

/// By the source's cell, and then by the target's.
pub(crate) type Grid<T> = [[T; CELLS]; CELLS];

/// A channel's cells.
#[derive(Clone)]
pub(crate) struct Edges {
    /// Padded with infinity.
    pub cuts: [[f64; LANES]; 2],
    /// Beyond these the reference has too few rows to say what the channel predicts.
    pub known: [f64; 2],
}

impl Edges {
    #[inline(always)]
    pub fn cell<S: Simd>(&self, simd: S, level: f64) -> Option<u8> {
        let mut below = 0;
        for cuts in &self.cuts {
            below += f64x8::load_array_ref(simd, cuts)
                .simd_lt(level)
                .to_bitmask()
                .count_ones();
        }
        (!level.is_nan() && below < CELLS as u32).then_some(below as u8)
    }
}

#[derive(Clone)]
pub(crate) struct Link {
    pub source: usize,
    pub target: usize,
    /// The rows by which the target follows the source.
    pub delay: usize,
    /// What the source tells about the target on held-out rows, in nats.
    pub gain: f64,
    /// The mean evidence if the two were independent.
    pub broken: f64,
    pub surprise: Grid<f32>,
    /// The target's mean in each of the source's cells.
    pub expected: [f64; CELLS],
}

impl Link {
    /// The surprise of a pair of levels, and the target's expected level. Each is NaN if unknown.
    #[inline(always)]
    pub fn predict<S: Simd>(
        &self,
        simd: S,
        edges: &[Edges],
        source: f64,
        target: f64,
    ) -> (f64, f64) {
        let Some(x) = edges[self.source].cell(simd, source).map(usize::from) else {
            return (f64::NAN, f64::NAN);
        };
        let y = edges[self.target].cell(simd, target).map(usize::from);
        let [low, high] = edges[self.source].known;
        if !(low..=high).contains(&source) {
            // Nothing is predicted there, so nothing is a surprise.
            return (y.map_or(f64::NAN, |_| 0.0), f64::NAN);
        }
        (
            y.map_or(f64::NAN, |y| self.surprise[x][y].into()),
            self.expected[x],
        )
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.source.max(self.target) < width && self.delay <= LONGEST_DELAY
    }
}
