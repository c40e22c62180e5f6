//! Counting the points in a rectangle in logarithmic time, by a wavelet matrix over their ranks.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;

/// Points in the order of their first axis, each known by its rank on the second.
pub(crate) struct Plane<'a> {
    pub axes: [Cow<'a, Sorted>; 2],
    /// One for each bit of the ranks, from the highest.
    levels: Vec<Level>,
}

/// One bit of each point's rank. The next level has the points with a 0 first, in the same order.
struct Level {
    /// Sixty-four bits, and how many were set before them.
    words: Vec<(u64, u32)>,
    zeros: u32,
}

impl Level {
    #[inline(always)]
    fn ones_before(&self, place: u32) -> u32 {
        let (bits, before) = self.words[place as usize / 64];
        before + (bits & !(u64::MAX << (place % 64))).count_ones()
    }
}

impl<'a> Plane<'a> {
    pub fn new(columns: [&[f64]; 2], axes: [Cow<'a, Sorted>; 2]) -> Self {
        let len = columns[0].len();
        let (places, ranks) =
            parallel::join(true, || distinct_ranks(columns[0], &axes[0]), || distinct_ranks(columns[1], &axes[1]));
        let mut ordered = vec![0; len];
        places.iter().zip(&ranks).for_each(|(&place, &rank)| ordered[place as usize] = rank);
        // Enough bits to hold `len` itself, which is the limit of a rectangle that reaches the top.
        let (mut spare, bits) = (places, len.ilog2() + 1);
        let levels = (0..bits).rev().map(|bit| {
            let level = vectorized!(_ => split_by_bit(&ordered, bit, &mut spare));
            std::mem::swap(&mut ordered, &mut spare);
            level
        });
        Self { levels: levels.collect(), axes }
    }

    /// How many points are in each of eight rectangles, given as the starts and ends of their ranks on each axis.
    #[inline(always)]
    pub fn count(&self, across: [[usize; LANES]; 2], up: [[usize; LANES]; 2]) -> [usize; LANES] {
        // Two walks for each rectangle, which count the points below its bottom and below its top.
        let walks =
            |ends: [usize; LANES]| -> [u32; 2 * LANES] { std::array::from_fn(|walk| ends[walk % LANES] as u32) };
        let (mut starts, mut ends, mut below) = (walks(across[0]), walks(across[1]), [0u32; 2 * LANES]);
        let limits = up.as_flattened();
        for (level, bit) in self.levels.iter().zip((0..self.levels.len()).rev()) {
            let (mut start_ones, mut end_ones) = ([0; 2 * LANES], [0; 2 * LANES]);
            for walk in 0..2 * LANES {
                (start_ones[walk], end_ones[walk]) = (level.ones_before(starts[walk]), level.ones_before(ends[walk]));
            }
            for walk in 0..2 * LANES {
                let (start_zeros, end_zeros) = (starts[walk] - start_ones[walk], ends[walk] - end_ones[walk]);
                let is_set = limits[walk] >> bit & 1 == 1;
                below[walk] += select_unpredictable(is_set, end_zeros.saturating_sub(start_zeros), 0);
                starts[walk] = select_unpredictable(is_set, level.zeros + start_ones[walk], start_zeros);
                ends[walk] = select_unpredictable(is_set, level.zeros + end_ones[walk], end_zeros);
            }
        }
        std::array::from_fn(|lane| below[LANES + lane].saturating_sub(below[lane]) as usize)
    }
}

/// Each value's place in ascending order, with equal values in the order of their rows.
fn distinct_ranks(values: &[f64], sorted: &Sorted) -> Vec<u32> {
    let (mut ranks, mut taken) = (Vec::with_capacity(values.len()), vec![0u32; values.len()]);
    sorted.visit_places(values, |place| ranks.push(place as u32));
    for rank in &mut ranks {
        let earlier = &mut taken[*rank as usize];
        *rank += std::mem::replace(earlier, *earlier + 1);
    }
    ranks
}

#[inline(always)]
fn split_by_bit(ranks: &[u32], bit: u32, output: &mut [u32]) -> Level {
    let (mut words, mut ones) = (Vec::with_capacity(ranks.len() / 64 + 1), 0);
    for start in (0..=ranks.len()).step_by(64) {
        let mut bits = 0u64;
        for (place, rank) in ranks[start..ranks.len().min(start + 64)].iter().enumerate() {
            bits |= u64::from(rank >> bit & 1) << place;
        }
        words.push((bits, ones));
        ones += bits.count_ones();
    }
    let zeros = ranks.len() as u32 - ones;
    let (mut low, mut high) = (0, zeros as usize);
    for &rank in ranks {
        let is_set = rank >> bit & 1 == 1;
        output[select_unpredictable(is_set, high, low)] = rank;
        (low, high) = (low + usize::from(!is_set), high + usize::from(is_set));
    }
    Level { words, zeros }
}
