//! Finding rows in the index: those in reach, how many are in a ball, and the nearest.

use std::ops::Range;

use super::{Bucket, Buckets, CAPACITY, Packs, Run};
use crate::neighbors::metric::Metric;
use crate::numeric::lanes::*;
use crate::numeric::pack::store_selected;
use crate::numeric::select::by_counting;

impl<M: Metric> Buckets<M> {
    /// Calls `visit` with the id and count of each row that is nearer to the point than `radius`,
    /// or else than its own reach.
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
            self.find_buckets(simd, point, radius);
            for &bucket in &self.found {
                let (Bucket { runs, counts }, mut near) = (&mut self.buckets[bucket], 0);
                for chunk in 0..counts.len().div_ceil(LANES) {
                    let rows = &runs[chunk * (width + 2)..][..width + 2];
                    let limit = radius.map_or(f64x8::load_array_ref(simd, &rows[width]), #[inline(always)] |radius| f64x8::splat(simd, radius));
                    near |= distances::<_, M>(simd, rows, point, &excluded).simd_lt(limit).to_bitmask() << (LANES * chunk);
                }
                for place in Bits(near) {
                    visit(runs[place / LANES * (width + 2) + width + 1][place % LANES] as i64 as usize, &mut counts[place]);
                }
            }
        });
    }

    /// How many rows are nearer to the point than `radius`.
    pub fn count(&mut self, point: &[f64], radius: f64, excluded: Range<usize>) -> usize {
        vectorized!(simd => {
            self.find_buckets(simd, point, Some(radius));
            let mut counts = i64x8::splat(simd, 0);
            for &bucket in &self.found {
                for rows in Packs(&self.buckets[bucket].runs, self.width + 2) {
                    counts = tally(counts, distances::<_, M>(simd, rows, point, &excluded).simd_lt(radius));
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
        let own = self.home(id).0;
        nearest.fill(f64::INFINITY);
        vectorized!(simd => {
            // The row's own bucket gives a first radius, or failing that its whole group does.
            let mut scanned = own..own + 1;
            self.scan(simd, own, point, &excluded, nearest);
            if nearest[nearest.len() - 1] == f64::INFINITY {
                scanned = own / LANES * LANES..(own / LANES + 1) * LANES;
                for bucket in scanned.clone() {
                    if bucket != own {
                        self.scan(simd, bucket, point, &excluded, nearest);
                    }
                }
            }
            self.find_buckets(simd, point, Some(nearest[nearest.len() - 1]));
            for place in 0..self.found.len() {
                if !scanned.contains(&self.found[place]) {
                    self.scan(simd, self.found[place], point, &excluded, nearest);
                }
            }
        });
    }

    /// Merges a bucket's distances into `nearest`.
    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        bucket: usize,
        point: &[f64],
        excluded: &Range<usize>,
        nearest: &mut [f64],
    ) {
        let mut radius = nearest[nearest.len() - 1];
        if radius == f64::INFINITY && nearest.len() <= LANES {
            // The nearest row of each lane gives a radius that few others are within.
            let mut least = f64x8::splat(simd, f64::INFINITY);
            for rows in Packs(&self.buckets[bucket].runs, self.width + 2) {
                least = least.min(distances::<_, M>(simd, rows, point, excluded));
            }
            radius = by_counting(simd, &least.to_array(), nearest.len() - 1).next_up();
        }
        let (mut candidates, mut count) = ([0.0; CAPACITY + LANES], 0);
        for rows in Packs(&self.buckets[bucket].runs, self.width + 2) {
            let distances = distances::<_, M>(simd, rows, point, excluded);
            count = store_selected(distances, distances.simd_lt(radius), &mut candidates, count);
        }
        for mut distance in candidates[..count].iter().copied() {
            for rank in nearest.iter_mut() {
                let (less, greater) = (
                    if distance < *rank { distance } else { *rank },
                    if distance > *rank { distance } else { *rank },
                );
                (*rank, distance) = (less, greater);
            }
        }
    }

    /// Lists in `found` the buckets that are nearer to the point than `radius`, or else than their
    /// own reach.
    #[inline(always)]
    fn find_buckets<S: Simd>(&mut self, simd: S, point: &[f64], radius: Option<f64>) {
        #[inline(always)]
        fn near<S: Simd, M: Metric>(
            simd: S,
            pack: &[Run],
            point: &[f64],
            radius: Option<f64>,
        ) -> Bits {
            let (gap, reach) = gaps::<S, M>(simd, pack, point);
            Bits(
                if let Some(radius) = radius {
                    gap.simd_lt(radius)
                } else {
                    gap.simd_lt(reach)
                }
                .to_bitmask(),
            )
        }
        self.found.clear();
        for (pack, boxes) in Packs(&self.group_boxes.0, 2 * self.width + 1).enumerate() {
            for lane in near::<S, M>(simd, boxes, point, radius) {
                let group = pack * LANES + lane;
                for lane in near::<S, M>(
                    simd,
                    self.bucket_boxes.pack(self.width, group),
                    point,
                    radius,
                ) {
                    self.found.push(group * LANES + lane);
                }
            }
        }
    }

    /// The closest bucket of the closest group.
    pub(super) fn closest_bucket(&self, point: &[f64]) -> usize {
        vectorized!(simd => {
            let (mut least, mut group) = (f64::INFINITY, 0);
            for (pack, boxes) in Packs(&self.group_boxes.0, 2 * self.width + 1).enumerate() {
                let gaps = gaps::<_, M>(simd, boxes, point).0;
                if gaps.simd_lt(least).any_true() {
                    least = gaps.reduce_min();
                    group = pack * LANES + gaps.simd_eq(least).to_bitmask().trailing_zeros() as usize;
                }
            }
            // An annex overlaps the group that it came from, so the two are searched as one.
            let (mut least, mut bucket) = (f64::INFINITY, group * LANES);
            loop {
                let gaps = gaps::<_, M>(simd, self.bucket_boxes.pack(self.width, group), point).0;
                if gaps.simd_lt(least).any_true() {
                    least = gaps.reduce_min();
                    bucket = group * LANES + gaps.simd_eq(least).to_bitmask().trailing_zeros() as usize;
                }
                if self.annexes[group] == group {
                    break bucket;
                }
                group = self.annexes[group];
            }
        })
    }
}

/// From a point to each of eight boxes, and their reaches.
#[inline(always)]
fn gaps<S: Simd, M: Metric>(simd: S, pack: &[Run], point: &[f64]) -> (f64x8<S>, f64x8<S>) {
    let mut gap = f64x8::splat(simd, 0.0);
    for ([low, high], &value) in pack.as_chunks().0.iter().zip(point) {
        gap = M::extend(
            gap,
            f64x8::load_array_ref(simd, low)
                .max(value)
                .min(f64x8::load_array_ref(simd, high))
                - value,
        );
    }
    (gap, f64x8::load_array_ref(simd, &pack[pack.len() - 1]))
}

/// From a point to each of eight rows; infinite for the `excluded` ids.
#[inline(always)]
fn distances<S: Simd, M: Metric>(
    simd: S,
    rows: &[Run],
    point: &[f64],
    excluded: &Range<usize>,
) -> f64x8<S> {
    let mut distance = f64x8::splat(simd, 0.0);
    for (run, &value) in rows.iter().zip(point) {
        distance = M::extend(distance, f64x8::load_array_ref(simd, run) - value);
    }
    let ids = f64x8::load_array_ref(simd, &rows[rows.len() - 1]);
    let is_excluded =
        ids.simd_ge(excluded.start as i64 as f64) & ids.simd_lt(excluded.end as i64 as f64);
    is_excluded.select(f64x8::splat(simd, f64::INFINITY), distance)
}

/// The places of the set bits.
struct Bits(u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(place)
    }
}
