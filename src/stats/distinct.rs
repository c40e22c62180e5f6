//! The distinct rows of a sample, known by their hashes.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::numeric::random::mix;
use crate::runtime::parallel;

/// The keys are hashes already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are integers");
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}

/// A map from the hashes of rows.
type ByKey<T> = HashMap<u64, T, BuildHasherDefault<Unhashed>>;

/// Sets of equal rows, numbered in order of first sight.
pub(crate) struct DistinctRows {
    /// The set of each row.
    pub sets: Vec<u32>,
    /// The first row of each set.
    pub firsts: Vec<usize>,
    /// The rows in each set.
    pub counts: Vec<usize>,
}

impl DistinctRows {
    pub fn new(keys: &[u64]) -> Self {
        let mut known = ByKey::default();
        let mut sets = Vec::with_capacity(keys.len());
        let mut firsts = Vec::new();
        let mut counts = Vec::new();
        for (row, &key) in keys.iter().enumerate() {
            let set = *known.entry(key).or_insert(counts.len() as u32);
            if set as usize == counts.len() {
                firsts.push(row);
                counts.push(0);
            }
            counts[set as usize] += 1;
            sets.push(set);
        }

        Self {
            sets,
            firsts,
            counts,
        }
    }

    /// The same for codes that are not hashes.
    pub fn of_codes(codes: impl IntoIterator<Item = u64>) -> Self {
        Self::new(&Vec::from_iter(codes.into_iter().map(mix)))
    }

    /// The sets in an order that owes nothing to that of the rows.
    pub fn shuffled(&self) -> Vec<usize> {
        let mut sets = Vec::from_iter(0..self.counts.len());
        sets.sort_by_cached_key(|&set| mix(set as u64 + 1));
        sets
    }

    /// The rows of each set.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.counts.len()];
        for (row, &set) in self.sets.iter().enumerate() {
            members[set as usize].push(row);
        }
        members
    }

    /// For each row, how many of its duplicates come before it.
    pub fn occurrences(&self) -> Vec<usize> {
        let mut seen = vec![0; self.counts.len()];
        let next = |&set: &u32| {
            seen[set as usize] += 1;
            seen[set as usize] - 1
        };
        self.sets.iter().map(next).collect()
    }
}

/// How often each of a few `wanted` keys occurs among many.
pub(crate) fn count_matches(keys: &[u64], wanted: &[u64]) -> Vec<usize> {
    let places: ByKey<usize> = wanted.iter().copied().zip(0..).collect();
    let parts = parallel::map(keys.chunks(1 << 17), |keys| {
        let mut counts = vec![0; wanted.len()];
        for &place in keys.iter().filter_map(|key| places.get(key)) {
            counts[place] += 1;
        }
        counts
    });

    let total = |key: &u64| parts.iter().map(|counts| counts[places[key]]).sum();
    wanted.iter().map(total).collect()
}
