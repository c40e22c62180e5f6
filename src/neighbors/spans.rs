//! Intervals of ranks: the form in which ranges are counted.
//!
//! A value's rank is how many of an axis's sorted values are below it. Ranks are exact, and
//! narrower than floats.

use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;

/// The ranges that are counted at once, in packets of eight.
pub(crate) const PACKETS: usize = 8;
pub(crate) const RANGES: usize = PACKETS * LANES;

/// For each range, the ranks `start..end` that it holds on one axis.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Spans {
    pub starts: [u32; RANGES],
    pub ends: [u32; RANGES],
}

impl Default for Spans {
    fn default() -> Self {
        Self {
            starts: [0; RANGES],
            ends: [0; RANGES],
        }
    }
}

impl Spans {
    /// Makes the first ranges the open intervals with these centers and radii. They are tested by
    /// differences, as a search finds its radii, because a center plus a radius would be rounded.
    #[inline(always)]
    pub fn set_around<S: Simd>(&mut self, simd: S, sorted: &Sorted, intervals: &[[f64; 2]]) {
        self.starts[intervals.len()..].fill(0);
        self.ends[intervals.len()..].fill(0);

        sorted.partition_points(
            simd,
            intervals,
            &mut self.ends,
            |&[center, radius]| center + radius,
            #[inline(always)]
            |&[center, radius], values| (values - center).simd_lt(radius),
        );
        sorted.partition_points(
            simd,
            intervals,
            &mut self.starts,
            |&[center, radius]| center - radius,
            #[inline(always)]
            |&[center, radius], values| (f64x8::splat(simd, center) - values).simd_ge(radius),
        );

        // An interval of no radius is empty.
        for (start, &end) in self.starts.iter_mut().zip(&self.ends) {
            *start = end.min(*start);
        }
    }

    /// The starts of one packet, and then its ends.
    #[inline(always)]
    pub fn packet(&self, packet: usize) -> [usize; 2 * LANES] {
        let starts = &self.starts.as_chunks::<LANES>().0[packet];
        let ends = &self.ends.as_chunks::<LANES>().0[packet];
        std::array::from_fn(|i| if i < LANES { starts[i] } else { ends[i - LANES] } as usize)
    }
}
