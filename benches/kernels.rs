//! Each hand-written kernel beside the library that could replace it, on one thread.
//!
//! Run it with `cargo bench`. A kernel stays only while it is half as quick again.

// The kernels are private, so their modules are compiled into this program.
#![allow(unused, missing_docs)]

#[path = "../src/error.rs"]
mod error;
#[path = "../src/linalg/mod.rs"]
mod linalg;
#[path = "../src/neighbors/mod.rs"]
mod neighbors;
#[path = "../src/numeric/mod.rs"]
mod numeric;
#[path = "../src/runtime/mod.rs"]
mod runtime;
#[path = "../src/sample/mod.rs"]
mod sample;
#[path = "../src/stats/mod.rs"]
mod stats;

use std::hint::black_box;
use std::num::NonZero;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use kiddo::ImmutableKdTree;

use error::Error;
use neighbors::metric::SquaredEuclidean;
use neighbors::search::Search;
use neighbors::tree::BoxTree;
use numeric::lanes::*;
use numeric::random::Random;
use numeric::special::normal_quantile;

const ROWS: usize = 100_000;
const NEIGHBORS: usize = 4;

fn normal_column(seed: usize, rows: usize) -> Vec<f64> {
    let random = Random::new(seed as u64);
    let draw = |row| normal_quantile(random.uniform(row as u64));
    (0..rows).map(draw).collect()
}

fn compare<A, B>(
    criterion: &mut Criterion,
    name: &str,
    mut ours: impl FnMut() -> A,
    mut library: impl FnMut() -> B,
) {
    let mut group = criterion.benchmark_group(name);
    group.bench_function("ours", |bencher| bencher.iter(&mut ours));
    group.bench_function("library", |bencher| bencher.iter(&mut library));
    group.finish();
}

fn sorting(criterion: &mut Criterion) {
    let values = normal_column(0, ROWS);
    let by_library = || {
        let mut copy = values.clone();
        copy.sort_unstable_by(f64::total_cmp);
        copy
    };
    compare(
        criterion,
        "sort",
        || numeric::sort::sorted(&values),
        by_library,
    );
}

fn selection(criterion: &mut Criterion) {
    let values = normal_column(0, ROWS);
    let by_library = || {
        *values
            .clone()
            .select_nth_unstable_by(ROWS / 2, f64::total_cmp)
            .1
    };
    compare(
        criterion,
        "median",
        || numeric::select::median(&values),
        by_library,
    );
}

fn logarithm(criterion: &mut Criterion) {
    let values = Vec::from_iter(normal_column(0, ROWS).into_iter().map(f64::exp));
    let by_lanes = || {
        vectorized!(simd => {
            let mut sums = f64x8::splat(simd, 0.0);
            for_chunks!(simd, black_box(&values), 1.0, |chunk| {
                sums += numeric::powers::log2(simd, chunk);
            });
            sums.reduce_sum()
        })
    };
    let by_library = || {
        black_box(&values)
            .iter()
            .map(|value| value.log2())
            .sum::<f64>()
    };
    compare(criterion, "logarithm", by_lanes, by_library);
}

/// Building an index and finding every point's neighbors, and then a thousand lone queries.
fn searches<const WIDTH: usize>(criterion: &mut Criterion) {
    let rows = ROWS / WIDTH;
    let columns = Vec::from_iter((0..WIDTH).map(|axis| normal_column(axis, rows)));
    let point = |row: usize| std::array::from_fn(|axis| columns[axis][row]);
    let points: Vec<[f64; WIDTH]> = (0..rows).map(point).collect();

    let build_ours = || BoxTree::new(&sample::views(&columns));
    let build_kiddo = || ImmutableKdTree::<f64, WIDTH>::new_from_slice(&points).unwrap();
    // A point is its own nearest.
    let count = NonZero::new(NEIGHBORS + 1).unwrap();
    let ask_kiddo = |tree: &ImmutableKdTree<f64, WIDTH>, points: &[[f64; WIDTH]]| {
        for point in points {
            let query = tree
                .query(point)
                .nearest_n::<kiddo::SquaredEuclidean<f64>>(count);
            black_box(query.execute());
        }
    };

    let all_by_ours = || {
        let tree = build_ours();
        tree.map_leaves(|leaves| {
            let queries = tree.queries(leaves.clone());
            let search = Search::own(&queries, leaves.start);
            black_box(search.nearest::<SquaredEuclidean>(&tree, NEIGHBORS));
        })
    };
    let all_by_kiddo = || ask_kiddo(&build_kiddo(), &points);
    compare(
        criterion,
        &format!("all neighbors, {WIDTH} axes"),
        all_by_ours,
        all_by_kiddo,
    );

    let ours = build_ours();
    let kiddo = build_kiddo();
    let lone_by_ours = || {
        for point in &points[..1000] {
            let packet = point.map(|value| [value; LANES]);
            black_box(Search::foreign(&packet).nearest::<SquaredEuclidean>(&ours, count.get()));
        }
    };
    let lone_by_kiddo = || ask_kiddo(&kiddo, &points[..1000]);
    compare(
        criterion,
        &format!("lone queries, {WIDTH} axes"),
        lone_by_ours,
        lone_by_kiddo,
    );
}

fn brief() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
}

criterion_group! {
    name = kernels;
    config = brief();
    targets = sorting, selection, logarithm, searches::<2>, searches::<4>, searches::<8>
}
criterion_main!(kernels);
