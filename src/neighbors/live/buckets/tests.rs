//! The index against a plain list of the same rows.

use std::ops::Range;

use super::{Buckets, Entry};
use crate::neighbors::metric::{MaxNorm, Metric, SquaredEuclidean};
use crate::numeric::random::Random;

type Point = [f64; 2];

const FIRST_ROWS: usize = 400;
const ALL_ROWS: usize = 2000;

/// Points on a lattice, so that distances tie. They drift, so that buckets both fill and empty.
fn point_of(id: usize) -> Point {
    let random = Random::new(1).branch(id as u64);
    let coordinate = |axis| (24.0 * random.uniform(axis)).floor();
    [coordinate(0) + (id / 100) as f64, coordinate(1)]
}

fn entry_of(id: usize) -> Entry {
    Entry {
        reach: (Random::new(2).bits(id as u64) % 6) as f64,
        count: 3 * id as u32,
    }
}

/// Moves a growing window along the points, and checks every query now and then.
fn check_while_sliding<M: Metric>(distance: fn(Point, Point) -> f64) {
    let column = |axis: usize| Vec::from_iter((0..FIRST_ROWS).map(|id| point_of(id)[axis]));
    let mut index = Buckets::<M>::new(&[&column(0), &column(1)], entry_of);

    let mut held = 0..FIRST_ROWS;
    for id in FIRST_ROWS..ALL_ROWS {
        assert_eq!(index.insert(&point_of(id)), id);
        index.set(id, entry_of(id));
        held.end += 1;
        if id % 2 == 0 {
            index.remove_oldest();
            held.start += 1;
        }

        if id % 25 == 0 {
            let probe = held.start + Random::new(3).bits(id as u64) as usize % held.len();
            check_queries(&mut index, held.clone(), probe, distance);
        }
    }
    assert!(index.overflows.len() > 1, "no group overflowed");
}

fn check_queries<M: Metric>(
    index: &mut Buckets<M>,
    held: Range<usize>,
    id: usize,
    distance: fn(Point, Point) -> f64,
) {
    let point = point_of(id);
    assert_eq!(index.ids(), held);
    assert_eq!(Vec::from_iter(index.point(id)), point);
    assert_eq!(index.count_of(id), entry_of(id).count);

    let excluded = id.saturating_sub(2)..id + 3;
    let others = || held.clone().filter(|other| !excluded.contains(other));
    let distance_to = |other: usize| distance(point, point_of(other));

    for radius in [None, Some(0.0), Some(4.0)] {
        let limit = |other: usize| radius.unwrap_or(entry_of(other).reach);
        let expected = Vec::from_iter(others().filter(|&other| distance_to(other) < limit(other)));

        let mut visited = Vec::new();
        index.visit(&point, radius, excluded.clone(), |other, count| {
            assert_eq!(*count, entry_of(other).count);
            visited.push(other);
        });
        visited.sort_unstable();
        assert_eq!(visited, expected);

        if let Some(radius) = radius {
            assert_eq!(
                index.count(&point, radius, excluded.clone()),
                expected.len()
            );
        }
    }

    // 70 neighbors are more than one bucket holds.
    let mut ascending = Vec::from_iter(others().map(distance_to));
    ascending.sort_by(f64::total_cmp);
    for k in [1, 8, 70] {
        let mut nearest = vec![0.0; k];
        index.nearest(id, &point, excluded.clone(), &mut nearest);
        assert_eq!(nearest, ascending[..k]);
    }
}

#[test]
fn max_norm_queries_match_brute_force() {
    check_while_sliding::<MaxNorm>(|a, b| (a[0] - b[0]).abs().max((a[1] - b[1]).abs()));
}

#[test]
fn euclidean_queries_match_brute_force() {
    check_while_sliding::<SquaredEuclidean>(|a, b| (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2));
}

#[test]
fn an_emptied_index_takes_new_rows() {
    let mut index = Buckets::<MaxNorm>::new(&[&[1.0, 2.0]], entry_of);
    index.remove_oldest();
    index.remove_oldest();
    assert_eq!(index.count(&[1.0], f64::INFINITY, 0..0), 0);

    // More copies of one point than a bucket holds.
    for _ in 0..200 {
        index.insert(&[7.0]);
    }
    assert_eq!(index.count(&[7.5], 1.0, 0..0), 200);
    assert_eq!(index.count(&[8.0], 1.0, 0..0), 0);
}
