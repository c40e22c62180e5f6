//! A spatial index that rows can enter and leave: buckets under two levels of bounding boxes.
//!
//! Each row has a *reach*, an open radius, and every box knows the longest inside it. So the index
//! also answers the reverse question of which rows reach a point. Two flat levels need no
//! balancing, and a vector scan of them is quicker than a descent at the sizes that a stream holds.

mod layout;
mod queries;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;

use layout::{Boxes, Bucket, CAPACITY};

use crate::neighbors::metric::Metric;
use crate::neighbors::split::{extents, split};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;

/// The most rows in a bucket at first, which leaves it room to grow.
const INITIAL_ROWS: usize = 56;

/// Rows have consecutive ids, in the order of their arrival.
#[derive(Clone)]
pub(super) struct Buckets<M> {
    width: usize,
    /// Each eight make a group.
    buckets: Vec<Bucket>,
    bucket_boxes: Boxes,
    group_boxes: Boxes,
    /// For each group, the one that takes its overflow, or itself if there is none.
    overflows: Vec<usize>,
    /// Where each row is, oldest first.
    slots: VecDeque<Slot>,
    /// The id of the oldest row.
    oldest: usize,
    /// A buffer for what a query finds.
    found: Vec<Found>,
    metric: PhantomData<M>,
}

/// What is kept with each row.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub reach: f64,
    /// The index only stores this.
    pub count: u32,
}

/// Some rows of a bucket, with a bit for each place.
#[derive(Clone, Copy)]
struct Found {
    bucket: usize,
    rows: u64,
}

/// A bucket and a place in it.
#[derive(Clone, Copy, Default)]
struct Slot(u32);

impl Slot {
    fn new(bucket: usize, place: usize) -> Self {
        Self((bucket * CAPACITY + place) as u32)
    }

    fn bucket(self) -> usize {
        self.0 as usize / CAPACITY
    }

    fn place(self) -> usize {
        self.0 as usize % CAPACITY
    }
}

impl<M: Metric> Buckets<M> {
    /// Indexes some rows, whose ids are then their places in `columns`.
    pub fn new(columns: &[&[f64]], entry_of: impl Fn(usize) -> Entry) -> Self {
        let width = columns.len();
        let mut index = Self {
            width,
            buckets: Vec::new(),
            bucket_boxes: Boxes::default(),
            group_boxes: Boxes::default(),
            overflows: Vec::new(),
            slots: vec![Slot::default(); columns[0].len()].into(),
            oldest: 0,
            found: Vec::new(),
            metric: PhantomData,
        };

        let mut arena = Arena::numbered(columns);
        for group in subdivide(arena.block(), INITIAL_ROWS * LANES) {
            let first_bucket = index.add_group() * LANES;
            for (bucket, block) in (first_bucket..).zip(subdivide(group, INITIAL_ROWS)) {
                for (place, &id) in block.column(width).iter().enumerate() {
                    let Entry { reach, count } = entry_of(id as usize);
                    let point = (0..width).map(|axis| block.column(axis)[place]);
                    index.push(bucket, point.chain([reach, id]), count);
                }
                index.refit_boxes(bucket);
            }
        }
        index
    }

    pub fn ids(&self) -> Range<usize> {
        self.oldest..self.oldest + self.slots.len()
    }

    pub fn nbytes(&self) -> usize {
        let buckets: usize = self.buckets.iter().map(Bucket::nbytes).sum();
        let boxes = self.bucket_boxes.nbytes() + self.group_boxes.nbytes();
        buckets + boxes + self.slots.capacity() * size_of::<Slot>()
    }

    fn slot(&self, id: usize) -> Slot {
        self.slots[id - self.oldest]
    }

    /// A row's coordinates.
    pub fn point(&self, id: usize) -> impl Iterator<Item = f64> {
        let slot = self.slot(id);
        let fields = self.buckets[slot.bucket()].row(self.width, slot.place());
        fields.take(self.width)
    }

    pub fn count_of(&self, id: usize) -> u32 {
        let slot = self.slot(id);
        self.buckets[slot.bucket()].counts[slot.place()]
    }

    pub fn set(&mut self, id: usize, Entry { reach, count }: Entry) {
        let width = self.width;
        let reach_field = width;
        let slot = self.slot(id);

        let bucket = &mut self.buckets[slot.bucket()];
        bucket.counts[slot.place()] = count;
        let before = std::mem::replace(bucket.field_mut(width, slot.place(), reach_field), reach);

        // The boxes change only if this row had the longest reach, or has it now.
        if before.max(reach) >= self.bucket_boxes.longest_reach(width, slot.bucket()) {
            self.refit_boxes_from(slot.bucket(), reach_field);
        }
    }

    /// Adds a row with no reach and a count of 0, and returns its id.
    pub fn insert(&mut self, point: &[f64]) -> usize {
        let mut bucket = self.closest_bucket(point);
        if self.buckets[bucket].len() == CAPACITY {
            self.split_bucket(bucket);
            let closest = self.closest_bucket(point);
            if self.buckets[closest].len() < CAPACITY {
                bucket = closest;
            }
        }

        let id = self.ids().end;
        self.slots.push_back(Slot::default());
        self.push(bucket, point.iter().copied().chain([0.0, id as f64]), 0);
        self.refit_boxes(bucket);
        id
    }

    pub fn remove_oldest(&mut self) {
        let slot = self.slot(self.oldest);
        let bucket = &mut self.buckets[slot.bucket()];
        let moved = bucket.id(self.width, bucket.len() - 1);
        bucket.swap_remove(self.width, slot.place());
        self.slots[moved - self.oldest] = slot;

        self.slots.pop_front();
        self.oldest += 1;
        self.refit_boxes(slot.bucket());
    }

    /// Moves the upper half of a full bucket, along its widest axis, to an empty one nearby.
    fn split_bucket(&mut self, bucket: usize) {
        struct Moved {
            fields: Vec<f64>,
            count: u32,
        }

        let side = |axis: &usize| self.bucket_boxes.side(self.width, bucket, *axis);
        let widest = (0..self.width)
            .max_by(|a, b| side(a).total_cmp(&side(b)))
            .unwrap_or(0);

        let full = &self.buckets[bucket];
        let row = |place| Moved {
            fields: full.row(self.width, place).collect(),
            count: full.counts[place],
        };
        let mut rows: Vec<Moved> = (0..CAPACITY).map(row).collect();
        rows.sort_unstable_by(|a, b| a.fields[widest].total_cmp(&b.fields[widest]));

        let halves = [bucket, self.empty_bucket(bucket / LANES)];
        self.buckets[bucket] = Bucket::default();
        for (half, rows) in halves.into_iter().zip(rows.chunks(CAPACITY / 2)) {
            for row in rows {
                self.push(half, row.fields.iter().copied(), row.count);
            }
            self.refit_boxes(half);
        }
    }

    /// An empty bucket in this group or in those that take its overflow, which may be a new one.
    fn empty_bucket(&mut self, mut group: usize) -> usize {
        loop {
            for bucket in buckets_of(group) {
                if self.buckets[bucket].len() == 0 {
                    return bucket;
                }
            }

            if self.overflows[group] == group {
                self.overflows[group] = self.add_group();
            }
            group = self.overflows[group];
        }
    }

    /// Appends a group of empty buckets, and returns its number.
    fn add_group(&mut self) -> usize {
        let group = self.overflows.len();
        self.overflows.push(group);
        self.buckets.resize((group + 1) * LANES, Bucket::default());

        self.bucket_boxes.add_pack(self.width);
        if group.is_multiple_of(LANES) {
            self.group_boxes.add_pack(self.width);
        }
        group
    }

    /// Appends a row to a bucket, given its coordinates, reach and id. The boxes are left stale.
    fn push(&mut self, bucket: usize, fields: impl Iterator<Item = f64>, count: u32) {
        let rows = &mut self.buckets[bucket];
        let place = rows.push(self.width, fields, count);
        let id = rows.id(self.width, place);
        self.slots[id - self.oldest] = Slot::new(bucket, place);
    }

    /// Brings the boxes of a bucket and of its group up to date.
    fn refit_boxes(&mut self, bucket: usize) {
        self.refit_boxes_from(bucket, 0);
    }

    /// The same when only the rows' fields from `first_field` on have changed.
    fn refit_boxes_from(&mut self, bucket: usize, first_field: usize) {
        let width = self.width;
        let group = bucket / LANES;

        vectorized!(simd => for field in 2 * first_field..2 * width + 1 {
            let is_lower = Boxes::is_lower_bound(width, field);

            // The bucket's box bounds its rows.
            let mut bounds = f64x8::splat(simd, Boxes::empty_bound(width, field));
            for rows in self.buckets[bucket].packs(width) {
                let values = f64x8::load_array_ref(simd, &rows[field / 2]);
                let ids = f64x8::load_array_ref(simd, &rows[width + 1]);
                let widened = if is_lower { bounds.min(values) } else { bounds.max(values) };
                bounds = ids.simd_ge(0.0).select(widened, bounds);
            }
            let bound = if is_lower { bounds.reduce_min() } else { bounds.reduce_max() };
            self.bucket_boxes.set(width, bucket, field, bound);

            // The group's box bounds those of its buckets.
            let bounds = f64x8::load_array_ref(simd, &self.bucket_boxes.pack(width, group)[field]);
            let bound = if is_lower { bounds.reduce_min() } else { bounds.reduce_max() };
            self.group_boxes.set(width, group, field, bound);
        });
    }
}

#[inline(always)]
fn buckets_of(group: usize) -> Range<usize> {
    group * LANES..(group + 1) * LANES
}

/// Halves a block into blocks of at most `most` nearby rows. Its last column holds the ids.
fn subdivide(block: Block, most: usize) -> Vec<Block> {
    if block.len() <= most {
        return vec![block];
    }

    let extents = extents(&block, block.width() - 1);
    let half = block.len() / 2;
    let halves = split(block, &extents, half);

    let mut blocks = subdivide(halves.left, most);
    blocks.extend(subdivide(halves.right, most));
    blocks
}
