//! Finding rows in the index: those in reach, how many are in a ball, and the nearest.
//!
//! Every radius is open, and the rows whose ids are `excluded` count as infinitely far away.

use std::ops::Range;

use super::layout::{CAPACITY, Lanes};
use super::{Buckets, buckets_of};
use crate::neighbors::metric::Metric;
use crate::numeric::lanes::*;
use crate::numeric::pack::store_selected;
use crate::numeric::select::by_counting;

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
        let width = self.width;
        vectorized!(simd => {
            self.find_nearby(simd, point, radius);
            for &bucket in &self.nearby {
                let bucket = &mut self.buckets[bucket];

                let mut within = 0;
                for pack in 0..bucket.len().div_ceil(LANES) {
                    let rows = bucket.pack(width, pack);
                    let reaches = f64x8::load_array_ref(simd, &rows[width]);
                    let limits = match radius {
                        Some(radius) => f64x8::splat(simd, radius),
                        None => reaches,
                    };
                    let distances = distances::<_, M>(simd, rows, point, &excluded);
                    within |= distances.simd_lt(limits).to_bitmask() << (LANES * pack);
                }

                for place in SetBits(within) {
                    visit(bucket.id(width, place), &mut bucket.counts[place]);
                }
            }
        });
    }

    /// How many rows are nearer to the point than `radius`.
    pub fn count(&mut self, point: &[f64], radius: f64, excluded: Range<usize>) -> usize {
        vectorized!(simd => {
            self.find_nearby(simd, point, Some(radius));

            let mut counts = i64x8::splat(simd, 0);
            for &bucket in &self.nearby {
                for rows in self.buckets[bucket].packs(self.width) {
                    let distances = distances::<_, M>(simd, rows, point, &excluded);
                    counts = tally(counts, distances.simd_lt(radius));
                }
            }
            counts.reduce_sum() as usize
        })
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

        vectorized!(simd => {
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
            for &bucket in &self.nearby {
                if !scanned.contains(&bucket) {
                    self.scan(simd, bucket, point, &excluded, nearest);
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
        let bucket = &self.buckets[bucket];
        let mut radius = nearest[nearest.len() - 1];
        if radius == f64::INFINITY && nearest.len() <= LANES {
            // The nearest row of each lane gives a radius that few others are within.
            let mut least = f64x8::splat(simd, f64::INFINITY);
            for rows in bucket.packs(self.width) {
                least = least.min(distances::<_, M>(simd, rows, point, excluded));
            }
            radius = by_counting(simd, &least.to_array(), nearest.len() - 1).next_up();
        }

        let mut candidates = [0.0; CAPACITY + LANES];
        let mut count = 0;
        for rows in bucket.packs(self.width) {
            let distances = distances::<_, M>(simd, rows, point, excluded);
            count = store_selected(distances, distances.simd_lt(radius), &mut candidates, count);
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

    /// Lists in `nearby` the buckets that are nearer to the point than `radius`, or with no radius
    /// than their own longest reach.
    #[inline(always)]
    fn find_nearby<S: Simd>(&mut self, simd: S, point: &[f64], radius: Option<f64>) {
        self.nearby.clear();
        for (pack, groups) in self.group_boxes.packs(self.width).enumerate() {
            for lane in boxes_within::<S, M>(simd, groups, point, radius) {
                let group = pack * LANES + lane;
                let buckets = self.bucket_boxes.pack(self.width, group);
                for lane in boxes_within::<S, M>(simd, buckets, point, radius) {
                    self.nearby.push(group * LANES + lane);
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

/// Which of eight boxes are nearer to a point than `radius`, or with no radius than their own
/// longest reach.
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

/// The distance from a point to each of eight rows.
#[inline(always)]
fn distances<S: Simd, M: Metric>(
    simd: S,
    rows: &[Lanes],
    point: &[f64],
    excluded: &Range<usize>,
) -> f64x8<S> {
    let mut distances = f64x8::splat(simd, 0.0);
    for (coordinates, &value) in rows.iter().zip(point) {
        distances = M::extend(distances, f64x8::load_array_ref(simd, coordinates) - value);
    }

    let ids = f64x8::load_array_ref(simd, &rows[rows.len() - 1]);
    let start = excluded.start as i64 as f64;
    let end = excluded.end as i64 as f64;
    let is_excluded = ids.simd_ge(start) & ids.simd_lt(end);
    is_excluded.select(f64x8::splat(simd, f64::INFINITY), distances)
}

#[inline(always)]
fn first_lane_of<S: Simd>(values: f64x8<S>, value: f64) -> usize {
    values.simd_eq(value).to_bitmask().trailing_zeros() as usize
}

/// The places of the set bits, lowest first.
struct SetBits(u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(place)
    }
}
