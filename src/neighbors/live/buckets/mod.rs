//! A spatial index that rows can enter and leave: buckets of nearby rows under two levels of
//! bounding boxes.
//!
//! Each row has a *reach*, an open radius, and every box knows the longest inside it. So the index
//! also answers the reverse question of which rows reach a point. Two flat levels need no
//! balancing, and a vector scan of them is quicker than a descent at the sizes that a stream holds.

mod queries;

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;

use crate::neighbors::metric::Metric;
use crate::neighbors::split::{extents, split};
use crate::numeric::block::{Arena, Block};
use crate::numeric::lanes::*;

const CAPACITY: usize = 64;
/// The most rows in a bucket at first, which leaves it room to grow.
const FILLED: usize = 56;

type Run = [f64; LANES];

/// Rows have consecutive ids, in the order of their arrival.
#[derive(Clone)]
pub(super) struct Buckets<M> {
    width: usize,
    /// Eight make a group.
    buckets: Vec<Bucket>,
    bucket_boxes: Boxes,
    group_boxes: Boxes,
    /// For each group, the one that takes its overflow, or itself.
    annexes: Vec<usize>,
    /// For each row from the oldest, its bucket times the capacity plus its place there.
    homes: VecDeque<u32>,
    first: usize,
    found: Vec<usize>,
    metric: PhantomData<M>,
}

#[derive(Clone, Default)]
struct Bucket {
    /// For each eight rows, a run for each axis, one of reaches and one of ids.
    runs: Vec<Run>,
    /// A number that the owner keeps with each row.
    counts: Vec<u32>,
}

/// For each eight boxes, the runs of least and greatest values on each axis, and then one of
/// reaches.
#[derive(Clone, Default)]
struct Boxes(Vec<Run>);

impl Boxes {
    fn pack(&self, width: usize, pack: usize) -> &[Run] {
        &self.0[pack * (2 * width + 1)..][..2 * width + 1]
    }

    fn add_pack(&mut self, width: usize) {
        self.0
            .extend((0..2 * width + 1).map(|field| [Self::nothing(width, field); LANES]));
    }

    fn is_least(width: usize, field: usize) -> bool {
        field.is_multiple_of(2) && field < 2 * width
    }

    fn nothing(width: usize, field: usize) -> f64 {
        if Self::is_least(width, field) {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        }
    }

    #[inline(always)]
    fn set(&mut self, width: usize, index: usize, field: usize, value: f64) {
        self.0[index / LANES * (2 * width + 1) + field][index % LANES] = value;
    }
}

/// Runs, so many at a time. `chunks_exact` would start with a division, which costs more than a
/// short scan.
struct Packs<'a>(&'a [Run], usize);

impl<'a> Iterator for Packs<'a> {
    type Item = &'a [Run];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [Run]> {
        self.0.split_off(..self.1)
    }
}

/// Numbered rows, halved again and again into blocks of at most `most` nearby ones.
fn halved(block: Block, most: usize) -> Vec<Block> {
    if block.len() <= most {
        return vec![block];
    }
    let (extents, half) = (extents(&block, block.width() - 1), block.len() / 2);
    let (_, left, right) = split(block, &extents, half);
    [left, right]
        .into_iter()
        .flat_map(|block| halved(block, most))
        .collect()
}

impl<M: Metric> Buckets<M> {
    /// `start` gives each row's reach and count.
    pub fn new(columns: &[&[f64]], start: impl Fn(usize) -> (f64, u32)) -> Self {
        let (mut arena, width) = (Arena::numbered(columns), columns.len());
        let mut index = Self {
            width,
            buckets: Vec::new(),
            bucket_boxes: Boxes::default(),
            group_boxes: Boxes::default(),
            annexes: Vec::new(),
            homes: vec![0; columns[0].len()].into(),
            first: 0,
            found: Vec::new(),
            metric: PhantomData,
        };
        for group in halved(arena.block(), FILLED * LANES) {
            for (bucket, block) in (index.add_group() * LANES..).zip(halved(group, FILLED)) {
                for (place, &row) in block.column(width).iter().enumerate() {
                    let (reach, count) = start(row as usize);
                    index.place(
                        bucket,
                        (0..width)
                            .map(|axis| block.column(axis)[place])
                            .chain([reach, row]),
                        count,
                    );
                }
                index.summarize(bucket, 0);
            }
        }
        index
    }

    pub fn ids(&self) -> Range<usize> {
        self.first..self.first + self.homes.len()
    }

    pub fn nbytes(&self) -> usize {
        let bucket = |bucket: &Bucket| {
            size_of::<Bucket>()
                + bucket.runs.capacity() * size_of::<Run>()
                + 4 * bucket.counts.capacity()
        };
        let boxes = self.bucket_boxes.0.capacity() + self.group_boxes.0.capacity();
        self.buckets.iter().map(bucket).sum::<usize>()
            + boxes * size_of::<Run>()
            + 4 * self.homes.capacity()
    }

    fn home(&self, id: usize) -> (usize, usize) {
        let home = self.homes[id - self.first] as usize;
        (home / CAPACITY, home % CAPACITY)
    }

    /// A row's coordinates, reach and id.
    fn fields(&self, bucket: usize, place: usize) -> impl Iterator<Item = f64> {
        self.buckets[bucket].runs[place / LANES * (self.width + 2)..][..self.width + 2]
            .iter()
            .map(move |run| run[place % LANES])
    }

    pub fn point(&self, id: usize) -> impl Iterator<Item = f64> {
        let (bucket, place) = self.home(id);
        self.fields(bucket, place).take(self.width)
    }

    pub fn count_of(&self, id: usize) -> u32 {
        let (bucket, place) = self.home(id);
        self.buckets[bucket].counts[place]
    }

    pub fn set(&mut self, id: usize, reach: f64, count: u32) {
        let (bucket, place) = self.home(id);
        self.buckets[bucket].counts[place] = count;
        let stored = &mut self.buckets[bucket].runs[place / LANES * (self.width + 2) + self.width]
            [place % LANES];
        let longest =
            self.bucket_boxes.pack(self.width, bucket / LANES)[2 * self.width][bucket % LANES];
        if std::mem::replace(stored, reach).max(reach) >= longest {
            self.summarize(bucket, self.width);
        }
    }

    /// Adds a row with no reach, and returns its id.
    pub fn insert(&mut self, point: &[f64]) -> usize {
        let mut bucket = self.closest_bucket(point);
        if self.buckets[bucket].counts.len() == CAPACITY {
            self.split(bucket);
            bucket = Some(self.closest_bucket(point))
                .filter(|&closest| self.buckets[closest].counts.len() < CAPACITY)
                .unwrap_or(bucket);
        }
        let id = self.ids().end;
        self.homes.push_back(0);
        self.place(bucket, point.iter().copied().chain([0.0, id as f64]), 0);
        self.summarize(bucket, 0);
        id
    }

    pub fn remove_oldest(&mut self) {
        let ((index, place), fields) = (self.home(self.first), self.width + 2);
        let bucket = &mut self.buckets[index];
        let last = bucket.counts.len() - 1;
        let moved = bucket.runs[last / LANES * fields + fields - 1][last % LANES] as usize;
        for field in 0..fields {
            let from = &mut bucket.runs[last / LANES * fields + field][last % LANES];
            let value = std::mem::replace(from, Self::padding(self.width, field));
            if place != last {
                bucket.runs[place / LANES * fields + field][place % LANES] = value;
            }
        }
        bucket.counts.swap_remove(place);
        bucket.runs.truncate(last.div_ceil(LANES) * fields);
        self.homes[moved - self.first] = (index * CAPACITY + place) as u32;
        self.homes.pop_front();
        self.first += 1;
        self.summarize(index, 0);
    }

    /// Moves the upper half of a bucket, along its widest axis, to an empty one nearby.
    fn split(&mut self, bucket: usize) {
        let bounds = self.bucket_boxes.pack(self.width, bucket / LANES);
        let spread =
            |axis: &usize| bounds[2 * axis + 1][bucket % LANES] - bounds[2 * axis][bucket % LANES];
        let axis = (0..self.width)
            .max_by(|a, b| spread(a).total_cmp(&spread(b)))
            .unwrap_or(0);
        let row = |place| {
            (
                self.fields(bucket, place).collect::<Vec<_>>(),
                self.buckets[bucket].counts[place],
            )
        };
        let mut rows: Vec<_> = (0..CAPACITY).map(row).collect();
        rows.sort_unstable_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
        let halves = [bucket, self.empty_bucket(bucket / LANES)];
        self.buckets[bucket] = Bucket::default();
        for (half, rows) in halves.into_iter().zip(rows.chunks(CAPACITY / 2)) {
            rows.iter()
                .for_each(|(fields, count)| self.place(half, fields.iter().copied(), *count));
            self.summarize(half, 0);
        }
    }

    fn empty_bucket(&mut self, mut group: usize) -> usize {
        loop {
            if let Some(empty) = (group * LANES..(group + 1) * LANES)
                .find(|&bucket| self.buckets[bucket].counts.is_empty())
            {
                return empty;
            }
            if self.annexes[group] == group {
                self.annexes[group] = self.add_group();
            }
            group = self.annexes[group];
        }
    }

    fn add_group(&mut self) -> usize {
        let group = self.annexes.len();
        self.annexes.push(group);
        self.buckets.resize((group + 1) * LANES, Bucket::default());
        self.bucket_boxes.add_pack(self.width);
        if group.is_multiple_of(LANES) {
            self.group_boxes.add_pack(self.width);
        }
        group
    }

    /// What stands in the lanes of a bucket that hold no row: infinitely far, with no reach and no
    /// id.
    fn padding(width: usize, field: usize) -> f64 {
        if field < width {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        }
    }

    /// Appends a row, given as its coordinates, reach and id.
    fn place(&mut self, index: usize, fields: impl Iterator<Item = f64>, count: u32) {
        let (bucket, width) = (&mut self.buckets[index], self.width);
        let place = bucket.counts.len();
        if place % LANES == 0 {
            bucket.runs.reserve_exact(width + 2);
            bucket.counts.reserve_exact(LANES);
            bucket
                .runs
                .extend((0..width + 2).map(|field| [Self::padding(width, field); LANES]));
        }
        let runs = &mut bucket.runs[place / LANES * (width + 2)..];
        runs.iter_mut()
            .zip(fields)
            .for_each(|(run, value)| run[place % LANES] = value);
        bucket.counts.push(count);
        self.homes[runs[width + 1][place % LANES] as usize - self.first] =
            (index * CAPACITY + place) as u32;
    }

    /// Brings the boxes of a bucket and of its group up to date, on the axes from `first` and in
    /// their reach.
    fn summarize(&mut self, bucket: usize, first: usize) {
        let (width, group) = (self.width, bucket / LANES);
        vectorized!(simd => for field in 2 * first..2 * width + 1 {
            let is_least = Boxes::is_least(width, field);
            let mut bound = f64x8::splat(simd, Boxes::nothing(width, field));
            for rows in Packs(&self.buckets[bucket].runs, width + 2) {
                let values = f64x8::load_array_ref(simd, &rows[field / 2]);
                let is_row = f64x8::load_array_ref(simd, &rows[width + 1]).simd_ge(0.0);
                bound = is_row.select(if is_least { bound.min(values) } else { bound.max(values) }, bound);
            }
            self.bucket_boxes.set(width, bucket, field, if is_least { bound.reduce_min() } else { bound.reduce_max() });
            let bounds = f64x8::load_array_ref(simd, &self.bucket_boxes.pack(width, group)[field]);
            self.group_boxes.set(width, group, field, if is_least { bounds.reduce_min() } else { bounds.reduce_max() });
        });
    }
}
