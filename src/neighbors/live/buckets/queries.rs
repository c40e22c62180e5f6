//! Finding rows in the index: those in reach, how many are in a ball, and the nearest.
//!
//! Every radius is open, and the rows whose ids are `excluded` count as infinitely far away.

use std::ops::Range;

use super::layout::{Bucket, CAPACITY, Lanes};
use super::{Buckets, Found, buckets_of};
use crate::neighbors::metric::Metric;
use crate::numeric::lanes::*;
use crate::numeric::pack::store_marked;
use crate::numeric::select::by_counting;

/// Evaluates an expression with vector instructions, and for one or two axes with a `point` of
/// constant length, so that the loops over axes are unrolled.
macro_rules! unrolled {
    ($simd:ident, $point:ident => $body:expr) => {
        vectorized!($simd => match *$point {
            [x] => {
                let $point = &[x][..];
                $body
            }
            [x, y] => {
                let $point = &[x, y][..];
                $body
            }
            _ => $body,
        })
    };
}

impl<M: Metric> Buckets<M> {
    /// Calls `visit` with the id and count of each row that is nearer to the point than `radius`.
    /// With no radius, each row's own reach takes its place.
    #[inline]
    pub fn visit(
        &mut self,
        point: &[f64],
        radius: Option<f64>,
        excluded: Range<usize>,
        mut visit: impl FnMut(usize, &mut u32),
    ) {
        self.find_rows(point, radius, &excluded);
        for &Found { bucket, rows } in &self.found {
            let bucket = &mut self.buckets[bucket];
            for place in SetBits(rows) {
                visit(bucket.id(self.width, place), &mut bucket.counts[place]);
            }
        }
    }

    /// Adds `step` to the count of each row that reaches the point, and returns the sum of a
    /// function of their counts before.
    #[inline]
    pub fn recount(
        &mut self,
        point: &[f64],
        excluded: Range<usize>,
        step: i32,
        term: impl Fn(usize) -> i64,
    ) -> i64 {
        self.find_rows(point, None, &excluded);
        vectorized!(_ => {
            let mut sum = 0;
            for &Found { bucket, rows } in &self.found {
                let counts = &mut self.buckets[bucket].counts[..];
                for place in SetBits(rows) {
                    let count = counts[place];
                    counts[place] = count.wrapping_add_signed(step);
                    sum += term(count as usize);
                }
            }
            sum
        })
    }

    /// How many rows are nearer to the point than `radius`.
    pub fn count(&mut self, point: &[f64], radius: f64, excluded: Range<usize>) -> usize {
        self.find_rows(point, Some(radius), &excluded);
        let count = |found: &Found| found.rows.count_ones() as usize;
        vectorized!(_ => self.found.iter().map(count).sum())
    }

    /// Lists in `found` the rows that [`Buckets::visit`] is to visit.
    fn find_rows(&mut self, point: &[f64], radius: Option<f64>, excluded: &Range<usize>) {
        unrolled!(simd, point => {
            self.find_nearby(simd, point, radius);
            let mut found = std::mem::take(&mut self.found);
            for Found { bucket, rows } in &mut found {
                if *rows == 0 {
                    *rows = rows_within::<_, M>(simd, &self.buckets[*bucket], point, radius);
                }
                *rows &= !self.rows_among(simd, *bucket, excluded);
            }
            self.found = found;
        });
    }

    /// The rows of a bucket that have one of these ids, as bits.
    #[inline(always)]
    fn rows_among<S: Simd>(&self, simd: S, bucket: usize, ids: &Range<usize>) -> u64 {
        if ids.len() == 1 {
            let slot = self.slots.get(ids.start - self.oldest);
            return slot.map_or(0, |slot| u64::from(slot.bucket() == bucket) << slot.place());
        }

        let mut among = 0;
        for (pack, rows) in self.buckets[bucket].packs(self.width).enumerate() {
            let own = f64x8::load_array_ref(simd, &rows[rows.len() - 1]);
            let is_among =
                own.simd_ge(ids.start as i64 as f64) & own.simd_lt(ids.end as i64 as f64);
            among |= is_among.to_bitmask() << (LANES * pack);
        }
        among
    }

    /// Fills `nearest` with the least distances from row `id`, which is at `point`, ascending.
    pub fn nearest(
        &mut self,
        id: usize,
        point: &[f64],
        excluded: Range<usize>,
        nearest: &mut [f64],
    ) {
        let own = self.slot(id).bucket();
        nearest.fill(f64::INFINITY);

        unrolled!(simd, point => {
            // The row's own bucket gives a first radius, or failing that its whole group does.
            let mut scanned = own..own + 1;
            self.scan(simd, own, point, &excluded, nearest);
            if nearest[nearest.len() - 1] == f64::INFINITY {
                scanned = buckets_of(own / LANES);
                for bucket in scanned.clone() {
                    if bucket != own {
                        self.scan(simd, bucket, point, &excluded, nearest);
                    }
                }
            }

            // Any nearer row is in a bucket within that radius.
            self.find_nearby(simd, point, Some(nearest[nearest.len() - 1]));
            for found in &self.found {
                if !scanned.contains(&found.bucket) {
                    self.scan(simd, found.bucket, point, &excluded, nearest);
                }
            }
        });
    }

    /// Merges a bucket's distances into `nearest`.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        bucket: usize,
        point: &[f64],
        excluded: &Range<usize>,
        nearest: &mut [f64],
    ) {
        let excluded = self.rows_among(simd, bucket, excluded);
        let bucket = &self.buckets[bucket];

        let mut radius = nearest[nearest.len() - 1];
        let enough = nearest.len() + excluded.count_ones() as usize;
        if radius == f64::INFINITY && enough <= LANES {
            // The nearest row of each lane gives a radius that few others are within.
            let mut least = f64x8::splat(simd, f64::INFINITY);
            for rows in bucket.packs(point.len()) {
                least = least.min(distances::<_, M>(simd, rows, point));
            }
            radius = by_counting(simd, &least.to_array(), enough - 1).next_up();
        }

        let mut candidates = [0.0; CAPACITY + LANES];
        let mut count = 0;
        for (pack, rows) in bucket.packs(point.len()).enumerate() {
            let distances = distances::<_, M>(simd, rows, point);
            let marks = distances.simd_lt(radius).to_bitmask() & !(excluded >> (LANES * pack));
            count = store_marked(distances, marks as u8, &mut candidates, count);
        }

        // An insertion with no branch: each rank keeps the lesser, and passes the greater on.
        for mut distance in candidates[..count].iter().copied() {
            for rank in nearest.iter_mut() {
                let held = *rank;
                *rank = if distance < held { distance } else { held };
                distance = if distance > held { distance } else { held };
            }
        }
    }

    /// Lists in `found` the buckets that are nearer to the point than `radius`, or with no radius
    /// than their own longest reach. Only a bucket that is wholly within a radius has its rows set.
    #[inline(always)]
    fn find_nearby<S: Simd>(&mut self, simd: S, point: &[f64], radius: Option<f64>) {
        self.found.clear();
        for (pack, groups) in self.group_boxes.packs(point.len()).enumerate() {
            for lane in boxes_within::<S, M>(simd, groups, point, radius) {
                let group = pack * LANES + lane;
                let boxes = self.bucket_boxes.pack(point.len(), group);
                let spans = spans::<S, M>(simd, boxes, point);
                let whole = spans.simd_lt(radius.unwrap_or(0.0)).to_bitmask();

                for lane in boxes_within::<S, M>(simd, boxes, point, radius) {
                    let bucket = group * LANES + lane;
                    let all = !u64::MAX.unbounded_shl(self.buckets[bucket].len() as u32);
                    let rows = all * (whole >> lane & 1);
                    self.found.push(Found { bucket, rows });
                }
            }
        }
    }

    /// The closest bucket of the closest group.
    pub(super) fn closest_bucket(&self, point: &[f64]) -> usize {
        vectorized!(simd => {
            let mut least = f64::INFINITY;
            let mut group = 0;
            for (pack, groups) in self.group_boxes.packs(self.width).enumerate() {
                let gaps = gaps::<_, M>(simd, groups, point);
                if gaps.simd_lt(least).any_true() {
                    least = gaps.reduce_min();
                    group = pack * LANES + first_lane_of(gaps, least);
                }
            }

            // A group overlaps those that take its overflow, so they are searched as one.
            let mut least = f64::INFINITY;
            let mut bucket = group * LANES;
            loop {
                let gaps = gaps::<_, M>(simd, self.bucket_boxes.pack(self.width, group), point);
                if gaps.simd_lt(least).any_true() {
                    least = gaps.reduce_min();
                    bucket = group * LANES + first_lane_of(gaps, least);
                }
                if self.overflows[group] == group {
                    break bucket;
                }
                group = self.overflows[group];
            }
        })
    }
}

/// Which of eight boxes are nearer to a point than `radius`, or else than their longest reach.
#[inline(always)]
fn boxes_within<S: Simd, M: Metric>(
    simd: S,
    boxes: &[Lanes],
    point: &[f64],
    radius: Option<f64>,
) -> SetBits {
    let gaps = gaps::<S, M>(simd, boxes, point);
    let reaches = f64x8::load_array_ref(simd, &boxes[boxes.len() - 1]);
    let is_within = match radius {
        Some(radius) => gaps.simd_lt(radius),
        None => gaps.simd_lt(reaches),
    };
    SetBits(is_within.to_bitmask())
}

/// The distance from a point to each of eight boxes.
#[inline(always)]
fn gaps<S: Simd, M: Metric>(simd: S, boxes: &[Lanes], point: &[f64]) -> f64x8<S> {
    let mut gaps = f64x8::splat(simd, 0.0);
    for ([low, high], &value) in boxes.as_chunks().0.iter().zip(point) {
        let low = f64x8::load_array_ref(simd, low);
        let high = f64x8::load_array_ref(simd, high);
        let closest = low.max(value).min(high);
        gaps = M::extend(gaps, closest - value);
    }
    gaps
}

/// The distance from a point to the farthest corner of each of eight boxes.
#[inline(always)]
fn spans<S: Simd, M: Metric>(simd: S, boxes: &[Lanes], point: &[f64]) -> f64x8<S> {
    let mut spans = f64x8::splat(simd, 0.0);
    for ([low, high], &value) in boxes.as_chunks().0.iter().zip(point) {
        let down = f64x8::splat(simd, value) - f64x8::load_array_ref(simd, low);
        let up = f64x8::load_array_ref(simd, high) - value;
        spans = M::extend(spans, down.max(up));
    }
    spans
}

/// The rows of a bucket that are nearer to a point than `radius`, or than their own reach, as bits.
#[inline(always)]
fn rows_within<S: Simd, M: Metric>(
    simd: S,
    bucket: &Bucket,
    point: &[f64],
    radius: Option<f64>,
) -> u64 {
    let mut within = 0;
    for (pack, rows) in bucket.packs(point.len()).enumerate() {
        let limits = match radius {
            Some(radius) => f64x8::splat(simd, radius),
            None => f64x8::load_array_ref(simd, &rows[point.len()]),
        };
        let is_within = distances::<_, M>(simd, rows, point).simd_lt(limits);
        within |= is_within.to_bitmask() << (LANES * pack);
    }
    within
}

/// The distance from a point to each of eight rows.
#[inline(always)]
fn distances<S: Simd, M: Metric>(simd: S, rows: &[Lanes], point: &[f64]) -> f64x8<S> {
    let mut distances = f64x8::splat(simd, 0.0);
    for (coordinates, &value) in rows.iter().zip(point) {
        distances = M::extend(distances, f64x8::load_array_ref(simd, coordinates) - value);
    }
    distances
}

#[inline(always)]
fn first_lane_of<S: Simd>(values: f64x8<S>, value: f64) -> usize {
    values.simd_eq(value).to_bitmask().trailing_zeros() as usize
}
