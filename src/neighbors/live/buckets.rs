//! A spatial index that rows can enter and leave: buckets of nearby rows under two levels of bounding boxes.
//!
//! Each row has a *reach*, an open radius, and every box knows the longest inside it. So the index also answers
//! the reverse question of which rows reach a point. Two flat levels need no balancing, and a vector scan of
//! them is quicker than a descent at the sizes that a stream holds.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;

use crate::neighbors::search::Metric;
use crate::neighbors::tree::BoxTree;
use crate::numeric::lanes::*;
use crate::numeric::select::by_counting;

const CAPACITY: usize = 64;
/// The most leaves of a [`BoxTree`] that make one bucket at first, which leaves it room to grow.
const FILLED_LEAVES: usize = 7;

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

/// For each eight boxes, the runs of least and greatest values on each axis, and then one of reaches.
#[derive(Clone, Default)]
struct Boxes(Vec<Run>);

impl Boxes {
    fn pack(&self, width: usize, pack: usize) -> &[Run] {
        &self.0[pack * (2 * width + 1)..][..2 * width + 1]
    }

    fn add_pack(&mut self, width: usize) {
        self.0.extend((0..2 * width + 1).map(|field| [Self::nothing(width, field); LANES]));
    }

    fn is_least(width: usize, field: usize) -> bool {
        field.is_multiple_of(2) && field < 2 * width
    }

    fn nothing(width: usize, field: usize) -> f64 {
        if Self::is_least(width, field) { f64::INFINITY } else { f64::NEG_INFINITY }
    }

    #[inline(always)]
    fn set(&mut self, width: usize, index: usize, field: usize, value: f64) {
        self.0[index / LANES * (2 * width + 1) + field][index % LANES] = value;
    }
}

/// From a point to each of eight boxes, and their reaches.
#[inline(always)]
fn gaps<S: Simd, M: Metric>(simd: S, pack: &[Run], point: &[f64]) -> (f64x8<S>, f64x8<S>) {
    let mut gap = f64x8::splat(simd, 0.0);
    for ([low, high], &value) in pack.as_chunks().0.iter().zip(point) {
        gap =
            M::extend(gap, f64x8::load_array_ref(simd, low).max(value).min(f64x8::load_array_ref(simd, high)) - value);
    }
    (gap, f64x8::load_array_ref(simd, &pack[pack.len() - 1]))
}

/// From a point to each of eight rows; infinite for the `excluded` ids.
#[inline(always)]
fn distances<S: Simd, M: Metric>(simd: S, rows: &[Run], point: &[f64], excluded: &Range<usize>) -> f64x8<S> {
    let mut distance = f64x8::splat(simd, 0.0);
    for (run, &value) in rows.iter().zip(point) {
        distance = M::extend(distance, f64x8::load_array_ref(simd, run) - value);
    }
    let ids = f64x8::load_array_ref(simd, &rows[rows.len() - 1]);
    let is_excluded = ids.simd_ge(excluded.start as i64 as f64) & ids.simd_lt(excluded.end as i64 as f64);
    is_excluded.select(f64x8::splat(simd, f64::INFINITY), distance)
}

/// Runs, so many at a time. `chunks_exact` would start with a division, which costs more than a short scan.
struct Packs<'a>(&'a [Run], usize);

impl<'a> Iterator for Packs<'a> {
    type Item = &'a [Run];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [Run]> {
        self.0.split_off(..self.1)
    }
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

impl<M: Metric> Buckets<M> {
    /// `start` gives each row's reach and count.
    pub fn new(columns: &[&[f64]], start: impl Fn(usize) -> (f64, u32)) -> Self {
        let (tree, width) = (BoxTree::new(columns), columns.len());
        let mut index = Self {
            width,
            buckets: Vec::new(),
            bucket_boxes: Boxes::default(),
            group_boxes: Boxes::default(),
            annexes: Vec::new(),
            homes: vec![0; tree.len()].into(),
            first: 0,
            found: Vec::new(),
            metric: PhantomData,
        };
        for group in tree.root().cover(FILLED_LEAVES * LANES) {
            for (bucket, node) in (index.add_group() * LANES..).zip(group.cover(FILLED_LEAVES)) {
                for leaf in node.leaves() {
                    for (lane, &row) in tree.rows(leaf..leaf + 1).iter().enumerate() {
                        let (reach, count) = start(row as usize);
                        index.place(
                            bucket,
                            tree.leaf(leaf).iter().map(|run| run[lane]).chain([reach, row.into()]),
                            count,
                        );
                    }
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
            size_of::<Bucket>() + bucket.runs.capacity() * size_of::<Run>() + 4 * bucket.counts.capacity()
        };
        let boxes = self.bucket_boxes.0.capacity() + self.group_boxes.0.capacity();
        self.buckets.iter().map(bucket).sum::<usize>() + boxes * size_of::<Run>() + 4 * self.homes.capacity()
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
        let stored = &mut self.buckets[bucket].runs[place / LANES * (self.width + 2) + self.width][place % LANES];
        let longest = self.bucket_boxes.pack(self.width, bucket / LANES)[2 * self.width][bucket % LANES];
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

    /// Calls `visit` with the id and count of each row that is nearer to the point than `radius`, or else than its
    /// own reach.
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
    pub fn nearest(&mut self, id: usize, point: &[f64], excluded: Range<usize>, nearest: &mut [f64]) {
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
    fn scan<S: Simd>(&mut self, simd: S, bucket: usize, point: &[f64], excluded: &Range<usize>, nearest: &mut [f64]) {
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
                let (less, greater) =
                    (if distance < *rank { distance } else { *rank }, if distance > *rank { distance } else { *rank });
                (*rank, distance) = (less, greater);
            }
        }
    }

    /// Lists in `found` the buckets that are nearer to the point than `radius`, or else than their own reach.
    #[inline(always)]
    fn find_buckets<S: Simd>(&mut self, simd: S, point: &[f64], radius: Option<f64>) {
        #[inline(always)]
        fn near<S: Simd, M: Metric>(simd: S, pack: &[Run], point: &[f64], radius: Option<f64>) -> Bits {
            let (gap, reach) = gaps::<S, M>(simd, pack, point);
            Bits(if let Some(radius) = radius { gap.simd_lt(radius) } else { gap.simd_lt(reach) }.to_bitmask())
        }
        self.found.clear();
        for (pack, boxes) in Packs(&self.group_boxes.0, 2 * self.width + 1).enumerate() {
            for lane in near::<S, M>(simd, boxes, point, radius) {
                let group = pack * LANES + lane;
                for lane in near::<S, M>(simd, self.bucket_boxes.pack(self.width, group), point, radius) {
                    self.found.push(group * LANES + lane);
                }
            }
        }
    }

    /// The closest bucket of the closest group.
    fn closest_bucket(&self, point: &[f64]) -> usize {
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

    /// Moves the upper half of a bucket, along its widest axis, to an empty one nearby.
    fn split(&mut self, bucket: usize) {
        let bounds = self.bucket_boxes.pack(self.width, bucket / LANES);
        let spread = |axis: &usize| bounds[2 * axis + 1][bucket % LANES] - bounds[2 * axis][bucket % LANES];
        let axis = (0..self.width).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
        let row = |place| (self.fields(bucket, place).collect::<Vec<_>>(), self.buckets[bucket].counts[place]);
        let mut rows: Vec<_> = (0..CAPACITY).map(row).collect();
        rows.sort_unstable_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
        let halves = [bucket, self.empty_bucket(bucket / LANES)];
        self.buckets[bucket] = Bucket::default();
        for (half, rows) in halves.into_iter().zip(rows.chunks(CAPACITY / 2)) {
            rows.iter().for_each(|(fields, count)| self.place(half, fields.iter().copied(), *count));
            self.summarize(half, 0);
        }
    }

    fn empty_bucket(&mut self, mut group: usize) -> usize {
        loop {
            if let Some(empty) =
                (group * LANES..(group + 1) * LANES).find(|&bucket| self.buckets[bucket].counts.is_empty())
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

    /// What stands in the lanes of a bucket that hold no row: infinitely far, with no reach and no id.
    fn padding(width: usize, field: usize) -> f64 {
        if field < width { f64::INFINITY } else { f64::NEG_INFINITY }
    }

    /// Appends a row, given as its coordinates, reach and id.
    fn place(&mut self, index: usize, fields: impl Iterator<Item = f64>, count: u32) {
        let (bucket, width) = (&mut self.buckets[index], self.width);
        let place = bucket.counts.len();
        if place % LANES == 0 {
            bucket.runs.reserve_exact(width + 2);
            bucket.counts.reserve_exact(LANES);
            bucket.runs.extend((0..width + 2).map(|field| [Self::padding(width, field); LANES]));
        }
        let runs = &mut bucket.runs[place / LANES * (width + 2)..];
        runs.iter_mut().zip(fields).for_each(|(run, value)| run[place % LANES] = value);
        bucket.counts.push(count);
        self.homes[runs[width + 1][place % LANES] as usize - self.first] = (index * CAPACITY + place) as u32;
    }

    /// Brings the boxes of a bucket and of its group up to date, on the axes from `first` and in their reach.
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
