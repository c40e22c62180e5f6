//! Counting the points in a rectangle in logarithmic time, by a wavelet tree over their ranks.
//!
//! A node has up to 64 children, and one vector comparison reads the digits of 64 points, so three
//! or four levels are enough.

use fearless_simd::i8x64;

use crate::numeric::lanes::*;

const BLOCK_BITS: u32 = 6;
const BLOCK: usize = 1 << BLOCK_BITS;

/// Where each of eight intervals starts among the ranks of one axis, and then where each ends.
type Spans = [usize; 2 * LANES];

/// Points in the order of their first axis, each known by its rank on the second.
pub(super) struct Plane {
    /// One for each digit of the ranks, from the highest.
    levels: Vec<Level>,
    /// The lowest digit, with a block for each node.
    leaves: Vec<Digits>,
}

/// One digit of each point's rank. The points are in the order of their higher digits, and then of
/// the first axis.
struct Level {
    /// The bits in the digit, and below it.
    bits: u32,
    shift: u32,
    digits: Vec<Digits>,
    /// For each block, and each digit up to the base, how many points before the block have a
    /// lesser one.
    lesser: Vec<u32>,
}

/// They are signed, since AVX2 compares only signed bytes in one instruction.
#[derive(Clone)]
#[repr(align(64))]
struct Digits([i8; BLOCK]);

impl Digits {
    fn of(ranks: &[u32], bits: u32, shift: u32) -> Vec<Self> {
        let mut blocks = vec![Self([0; BLOCK]); ranks.len() / BLOCK + 1];
        vectorized!(_ => for (block, ranks) in blocks.iter_mut().zip(ranks.chunks(BLOCK)) {
            for (digit, rank) in block.0.iter_mut().zip(ranks) {
                *digit = (rank >> shift & ((1 << bits) - 1)) as i8;
            }
        });
        blocks
    }

    /// How many of the first `count` are less than `digit`.
    #[inline(always)]
    fn count_lesser<S: Simd>(&self, simd: S, digit: usize, count: usize) -> usize {
        let lesser = i8x64::load_array_ref(simd, &self.0)
            .simd_lt(digit as i8)
            .to_bitmask();
        (lesser & !u64::MAX.unbounded_shl(count as u32)).count_ones() as usize
    }
}

impl Level {
    /// Also writes the ranks in the order of the next level.
    fn new(ranks: &[u32], bits: u32, shift: u32, next: &mut [u32]) -> Self {
        let digits = Digits::of(ranks, bits, shift);
        let (mut lesser, mut counts) = (
            Vec::with_capacity(digits.len() * ((1 << bits) + 1)),
            [0; 256],
        );
        for block in &digits {
            let mut total = 0;
            lesser.extend(counts[..=1 << bits].iter().map(|count| {
                total += count;
                total - count
            }));
            block
                .0
                .iter()
                .for_each(|&digit| counts[usize::from(digit as u8)] += 1);
        }
        // The ranks are distinct, so each child's points start at the least rank that it holds.
        let mut places: Vec<usize> = (0..=ranks.len()).step_by(1 << shift).collect();
        for &rank in ranks {
            let place = &mut places[(rank >> shift) as usize];
            next[*place] = rank;
            *place += 1;
        }
        Self {
            bits,
            shift,
            digits,
            lesser,
        }
    }

    /// How many points before `place` have a lesser digit than the rank `limit`, and where `place`
    /// is in its child.
    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, place: usize, limit: usize) -> (usize, usize) {
        let (child, base) = (limit >> self.shift, 1 << self.bits);
        let (block, digit) = (place / BLOCK, child & (base - 1));
        let (digits, before) = (
            &self.digits[block],
            &self.lesser[block * (base + 1) + digit..][..2],
        );
        let lesser = before[0] as usize + digits.count_lesser(simd, digit, place % BLOCK);
        let through = before[1] as usize + digits.count_lesser(simd, digit + 1, place % BLOCK);
        // Each earlier node of this level has a whole child of points with that digit.
        (
            lesser,
            ((child - (child >> self.bits)) << self.shift) + through - lesser,
        )
    }
}

impl Plane {
    /// Takes each point's distinct rank on each axis.
    pub fn new(across: &[u32], up: &[u32]) -> Self {
        let (mut ranks, mut spare) = (vec![0; up.len()], vec![0; up.len()]);
        across
            .iter()
            .zip(up)
            .for_each(|(&place, &rank)| ranks[place as usize] = rank);
        // Enough bits to hold the number of points, which is the limit of a rectangle that reaches
        // the top.
        let mut shift = BLOCK_BITS.max(up.len().ilog2() + 1);
        let levels = (1..=(shift - BLOCK_BITS).div_ceil(BLOCK_BITS))
            .rev()
            .map(|levels_left| {
                let bits = (shift - BLOCK_BITS) / levels_left;
                shift -= bits;
                let level = Level::new(&ranks, bits, shift, &mut spare);
                std::mem::swap(&mut ranks, &mut spare);
                level
            });
        Self {
            levels: levels.collect(),
            leaves: Digits::of(&ranks, BLOCK_BITS, 0),
        }
    }

    /// How many points are in each of eight rectangles.
    #[inline(always)]
    pub fn count<S: Simd>(&self, simd: S, across: &Spans, up: &Spans) -> [u32; LANES] {
        // Two walks for each rectangle, which count the points below its bottom and below its top.
        let (mut starts, mut ends, mut below) = ([0; 2 * LANES], [0; 2 * LANES], [0; 2 * LANES]);
        for walk in 0..2 * LANES {
            (starts[walk], ends[walk]) = (across[walk % LANES], across[LANES + walk % LANES]);
        }
        for level in &self.levels {
            for walk in 0..2 * LANES {
                let (start, end) = (
                    level.descend(simd, starts[walk], up[walk]),
                    level.descend(simd, ends[walk], up[walk]),
                );
                below[walk] += end.0 - start.0;
                (starts[walk], ends[walk]) = (start.1, end.1);
            }
        }
        for walk in 0..2 * LANES {
            let (leaf, digit) = (&self.leaves[up[walk] / BLOCK], up[walk] % BLOCK);
            let first = up[walk] - digit;
            below[walk] += leaf.count_lesser(simd, digit, ends[walk] - first)
                - leaf.count_lesser(simd, digit, starts[walk] - first);
        }
        std::array::from_fn(|lane| (below[LANES + lane] - below[lane]) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn counts_match_a_scan() {
        for len in [1, 63, 64, 65, 128, 4095, 4096, 4097, 1 << 18] {
            let random = Random::new(len.into());
            let (across, mut up): (Vec<u32>, Vec<u32>) =
                ((0..len).rev().collect(), (0..len).collect());
            up.sort_by_key(|&rank| random.bits(rank.into()));
            let plane = Plane::new(&across, &up);
            let spans = |name: u64| -> Spans {
                // Ends that fall between blocks, or at the last point, are the hard ones.
                let end = |i: usize| {
                    (random.branch(name).bits(i as u64) as usize % (3 * len as usize))
                        >> (i % 2 * 6)
                        << (i % 2 * 6)
                };
                let ends = |lane: usize| {
                    [end(lane), end(LANES + lane) / 2].map(|end| end.min(len as usize))
                };
                std::array::from_fn(|i| {
                    if i < LANES {
                        ends(i)[0].min(ends(i)[1]) / 2
                    } else {
                        ends(i - LANES)[0].max(ends(i - LANES)[1])
                    }
                })
            };
            for trial in 0..4 {
                let (x, y) = (spans(2 * trial), spans(2 * trial + 1));
                let holds = |spans: &Spans, lane: usize, rank: u32| {
                    (spans[lane]..spans[LANES + lane]).contains(&(rank as usize))
                };
                let scan = |lane| {
                    across
                        .iter()
                        .zip(&up)
                        .filter(|&(&a, &u)| holds(&x, lane, a) && holds(&y, lane, u))
                        .count() as u32
                };
                assert_eq!(
                    vectorized!(simd => plane.count(simd, &x, &y)),
                    std::array::from_fn(scan)
                );
            }
        }
    }
}
