//! A guess at a value's place among sorted ones, by a table over equal steps of value.

use super::lanes::LANES;

/// This share of the values at each end has no say in the steps, since it may be far out. The table
/// reaches beyond the rest by a share of their range.
const TAIL_SHARE: f64 = 0.01;
const MARGIN: f64 = 0.2;
/// Adding this leaves a small number's nearest integer in the low bits of the sum.
const ROUNDER: f64 = (1u64 << 52) as f64;

#[derive(Clone)]
pub(super) struct Guide {
    low: f64,
    buckets_a_unit: f64,
    last_bucket: f64,
    /// For each bucket, the place just before its first value. No start is past the last multiple
    /// of eight among the places.
    starts: Vec<u32>,
}

impl Guide {
    /// As many buckets as there are values.
    pub fn new(ascending: &[f64]) -> Self {
        let len = ascending.len();
        let tail = (TAIL_SHARE * len as f64) as usize;
        let inner = &ascending[tail..len - tail];
        let low = inner.first().copied().unwrap_or(0.0);
        let range = inner.last().map_or(0.0, |high| high - low);

        let mut guide = Self {
            low: low - MARGIN * range,
            buckets_a_unit: len as f64 / ((1.0 + 2.0 * MARGIN) * range),
            last_bucket: len as f64,
            starts: Vec::new(),
        };
        let last_start = (len / LANES * LANES) as u32;
        let mut starts = vec![last_start; len + 1];
        for (place, &value) in ascending.iter().enumerate().rev() {
            starts[guide.bucket(value) as usize] = place.saturating_sub(1) as u32;
        }

        // An empty bucket starts where the next does.
        let mut next = last_start;
        for start in starts.iter_mut().rev() {
            next = next.min(*start);
            *start = next;
        }
        guide.starts = starts;
        guide
    }

    /// Any value has one, even NaN.
    #[inline(always)]
    pub fn bucket(&self, value: f64) -> u32 {
        // Comparisons become one instruction each, where `clamp` and a cast would not.
        let steps = (value - self.low) * self.buckets_a_unit;
        let steps = if steps > 0.0 { steps } else { 0.0 };
        let last = self.last_bucket;
        let steps = if steps < last { steps } else { last };
        (steps + ROUNDER).to_bits() as u32
    }

    #[inline(always)]
    pub fn start(&self, bucket: u32) -> u32 {
        self.starts[bucket as usize]
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.starts[..])
    }
}
