//! Intervals of ranks: the form in which ranges are counted.
//!
//! A value's rank is how many of an axis's sorted values are below it. Ranks are exact, and narrower than floats.

use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;

/// The ranges that are counted at once, in packets of eight.
pub(crate) const PACKETS: usize = 8;
pub(crate) const RANGES: usize = PACKETS * LANES;

/// For each range, the ranks that it holds on one axis: from its start, and short of its end.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Spans {
    pub starts: [u32; RANGES],
    pub ends: [u32; RANGES],
}

impl Default for Spans {
    fn default() -> Self {
        Self { starts: [0; RANGES], ends: [0; RANGES] }
    }
}

impl Spans {
    /// Makes one packet the open intervals around eight centers. They are tested by differences, as a search finds
    /// its radii, because a center plus a radius would be rounded.
    #[inline(always)]
    pub fn set_around<S: Simd>(
        &mut self,
        simd: S,
        packet: usize,
        sorted: &Sorted,
        centers: &[f64; LANES],
        radii: &[f64; LANES],
    ) {
        // A start is past the values that are a whole radius below. With no radius, it is where the end is.
        let just_short: f64x8<S> = (f64x8::load_array_ref(simd, radii).bitcast::<i64x8<S>>() - 1).max(0).bitcast();
        let limits = [(-just_short).to_array(), *radii];
        let places: [usize; 2 * LANES] = sorted.partition_points(
            simd,
            #[inline(always)]
            |search, values| (values - centers[search % LANES]).simd_lt(limits.as_flattened()[search]),
        );
        for lane in 0..LANES {
            self.starts[packet * LANES + lane] = places[lane] as u32;
            self.ends[packet * LANES + lane] = places[LANES + lane] as u32;
        }
    }

    /// The starts of one packet, and then its ends.
    #[inline(always)]
    pub fn packet(&self, packet: usize) -> [usize; 2 * LANES] {
        let (starts, ends) = (&self.starts.as_chunks::<LANES>().0[packet], &self.ends.as_chunks::<LANES>().0[packet]);
        std::array::from_fn(|i| if i < LANES { starts[i] } else { ends[i - LANES] } as usize)
    }
}
