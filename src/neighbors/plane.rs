//! Counting the points in a rectangle in logarithmic time, by a wavelet tree over their ranks.
//!
//! A node has up to 64 children, and one vector comparison reads the digits of 64 points, so three
//! or four levels are enough.

use fearless_simd::i8x64;

use crate::numeric::lanes::*;

const BLOCK_BITS: u32 = 6;
const BLOCK: usize = 1 << BLOCK_BITS;

/// Where each of eight intervals starts among the ranks of one axis, and then where each ends.
type PacketSpans = [usize; 2 * LANES];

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
    /// The bits in the digit.
    bits: u32,
    /// The bits below it.
    shift: u32,
    digits: Vec<Digits>,
    /// For each block and each digit up to the base, how many earlier points have a lesser digit.
    lesser: Vec<u32>,
}

/// One step down from a place in a level, towards a rank.
struct Descent {
    /// How many points before the place have a lesser digit than the rank.
    lesser: usize,
    /// The matching place in the next level.
    place: usize,
}

/// The digits of a block of points.
///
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

        let base = 1 << bits;
        let mut lesser = Vec::with_capacity(digits.len() * (base + 1));
        // A count for every byte, so that indexing by a digit needs no bounds check.
        let mut counts = [0; 256];
        for block in &digits {
            let mut total = 0;
            lesser.extend(counts[..=base].iter().map(|count| {
                total += count;
                total - count
            }));
            for &digit in &block.0 {
                counts[usize::from(digit as u8)] += 1;
            }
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

    /// Follows `place` into the child that holds the rank `limit`.
    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, place: usize, limit: usize) -> Descent {
        let base = 1 << self.bits;
        let child = limit >> self.shift;
        let digit = child & (base - 1);

        let block = place / BLOCK;
        let digits = &self.digits[block];
        let before = &self.lesser[block * (base + 1) + digit..][..2];
        let lesser = before[0] as usize + digits.count_lesser(simd, digit, place % BLOCK);
        let through = before[1] as usize + digits.count_lesser(simd, digit + 1, place % BLOCK);

        // `through - lesser` points before `place` have this digit. They include a whole child
        // from each earlier node of this level, which must not be counted twice.
        let earlier_nodes = child >> self.bits;
        Descent {
            lesser,
            place: ((child - earlier_nodes) << self.shift) + through - lesser,
        }
    }
}

impl Plane {
    /// Takes each point's distinct rank on each axis.
    pub fn new(across: &[u32], up: &[u32]) -> Self {
        let mut ranks = vec![0; up.len()];
        for (&place, &rank) in across.iter().zip(up) {
            ranks[place as usize] = rank;
        }

        // A rectangle that reaches the top ends at the number of points, so that must fit too.
        let mut shift = BLOCK_BITS.max(up.len().ilog2() + 1);
        let depth = (shift - BLOCK_BITS).div_ceil(BLOCK_BITS);

        // The levels share evenly the bits that the leaves do not take.
        let mut levels = Vec::with_capacity(depth as usize);
        let mut spare = vec![0; up.len()];
        for levels_left in (1..=depth).rev() {
            let bits = (shift - BLOCK_BITS) / levels_left;
            shift -= bits;
            levels.push(Level::new(&ranks, bits, shift, &mut spare));
            std::mem::swap(&mut ranks, &mut spare);
        }

        let leaves = Digits::of(&ranks, BLOCK_BITS, 0);
        Self { levels, leaves }
    }

    /// How many points are in each of eight rectangles.
    #[inline(always)]
    pub fn count<S: Simd>(&self, simd: S, across: &PacketSpans, up: &PacketSpans) -> [u32; LANES] {
        // Two walks for each rectangle, which count the points below its bottom and below its top.
        let mut starts = [0; 2 * LANES];
        let mut ends = [0; 2 * LANES];
        for walk in 0..2 * LANES {
            starts[walk] = across[walk % LANES];
            ends[walk] = across[LANES + walk % LANES];
        }

        let mut below = [0; 2 * LANES];
        for level in &self.levels {
            for walk in 0..2 * LANES {
                let start = level.descend(simd, starts[walk], up[walk]);
                let end = level.descend(simd, ends[walk], up[walk]);
                below[walk] += end.lesser - start.lesser;
                starts[walk] = start.place;
                ends[walk] = end.place;
            }
        }

        for walk in 0..2 * LANES {
            let leaf = &self.leaves[up[walk] / BLOCK];
            let digit = up[walk] % BLOCK;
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

    /// Ends that fall between blocks, or at the last point, are the hard ones.
    fn random_spans(random: Random, len: usize) -> PacketSpans {
        let mut spans = [0; 2 * LANES];
        for lane in 0..LANES {
            let multiple = if lane % 2 == 0 { 1 } else { BLOCK };
            let draw = |place: usize| {
                let end = random.bits(place as u64) as usize % (3 * len);
                end / multiple * multiple
            };
            let first = draw(lane).min(len);
            let second = (draw(LANES + lane) / 2).min(len);
            spans[lane] = first.min(second) / 2;
            spans[LANES + lane] = first.max(second);
        }
        spans
    }

    fn holds(spans: &PacketSpans, lane: usize, rank: u32) -> bool {
        (spans[lane]..spans[LANES + lane]).contains(&(rank as usize))
    }

    #[test]
    fn counts_match_a_scan() {
        for len in [1, 63, 64, 65, 128, 4095, 4096, 4097, 1 << 18] {
            let random = Random::new(len.into());
            let across: Vec<u32> = (0..len).rev().collect();
            let mut up: Vec<u32> = (0..len).collect();
            up.sort_by_key(|&rank| random.bits(rank.into()));
            let plane = Plane::new(&across, &up);

            for trial in 0..4 {
                let x = random_spans(random.branch(2 * trial), up.len());
                let y = random_spans(random.branch(2 * trial + 1), up.len());

                let mut expected = [0; LANES];
                for (&across, &up) in across.iter().zip(&up) {
                    for (lane, count) in expected.iter_mut().enumerate() {
                        *count += u32::from(holds(&x, lane, across) && holds(&y, lane, up));
                    }
                }
                assert_eq!(vectorized!(simd => plane.count(simd, &x, &y)), expected);
            }
        }
    }
}
