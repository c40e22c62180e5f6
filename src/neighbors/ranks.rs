//! Where a row's neighbors in each of two samples rank among the rows of both.

use std::ops::Range;

use super::metric::{Metric, SquaredEuclidean, distances, gap};
use super::search::Search;
use super::spans::{RANGES, Spans};
use super::tree::{BoxTree, NodeStack};
use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;

/// For each row of the sample, the rank by distance among all the other rows of its k-th neighbor
/// in the sample, and that of its k-th neighbor in the reference.
pub(crate) fn pooled_ranks(sample: &[&[f64]], reference: &[&[f64]], k: usize) -> Vec<[usize; 2]> {
    match (sample, reference) {
        ([sample], [reference]) => on_line(sample, reference, k),
        _ => in_space(sample, reference, k),
    }
}

fn in_space(sample: &[&[f64]], reference: &[&[f64]], k: usize) -> Vec<[usize; 2]> {
    let (own, foreign) = parallel::join(true, || BoxTree::new(sample), || BoxTree::new(reference));
    let parts = own.map_leaves(|leaves| {
        let queries = own.queries(leaves.clone());
        let to_own = Search::own(&queries, leaves.start).nearest::<SquaredEuclidean>(&own, k);
        let to_foreign = Search::foreign(&queries).nearest::<SquaredEuclidean>(&foreign, k);

        let mut ranks = Vec::new();
        for (packet, queries) in queries.chunks(own.width()).enumerate() {
            let last = packet * k + k - 1;
            let foreign_nearer = count_within(&foreign, queries, &to_own[last]);
            let own_nearer = count_within(&own, queries, &to_foreign[last]);
            // The row itself is among the sample's.
            let of_lane = |lane: usize| [k + foreign_nearer[lane], k + own_nearer[lane].max(1) - 1];
            ranks.extend((0..LANES).map(of_lane));
        }
        own.rows(leaves)
            .iter()
            .copied()
            .zip(ranks)
            .collect::<Vec<_>>()
    });
    super::in_row_order(parts)
}

/// For each of eight queries, the points whose squared distance is below its radius.
fn count_within(tree: &BoxTree, queries: &[[f64; LANES]], radii: &[f64; LANES]) -> [usize; LANES] {
    vectorized!(simd => {
        let zero = f64x8::splat(simd, 0.0);
        let mut counts = i64x8::splat(simd, 0);
        // A query that has counted a whole node goes on below it with no radius.
        let mut pending = NodeStack::of((tree.root(), *radii));
        while let Some((node, radii)) = pending.pop() {
            let mut radii = f64x8::load_array(simd, radii);
            let bounds = tree.bounds(node);
            if gap::<_, SquaredEuclidean>(simd, queries, bounds).simd_lt(radii).all_false() {
                continue;
            }
            if node.leaves().len() <= 2 {
                counts += count_in_leaves(simd, tree, node.leaves(), queries, radii);
                continue;
            }

            let holds_all = reach(simd, queries, bounds).simd_lt(radii);
            counts = holds_all.select(counts + tree.rows(node.leaves()).len() as i64, counts);
            radii = holds_all.select(zero, radii);
            let (left, right) = node.children();
            pending.push((left, radii.to_array()));
            pending.push((right, radii.to_array()));
        }
        counts.to_array().map(|count| count as usize)
    })
}

#[inline(always)]
fn count_in_leaves<S: Simd>(
    simd: S,
    tree: &BoxTree,
    leaves: Range<usize>,
    queries: &[[f64; LANES]],
    radii: f64x8<S>,
) -> i64x8<S> {
    let mut counts = i64x8::splat(simd, 0);
    for leaf in leaves {
        if let Some(distances) =
            distances::<S, SquaredEuclidean>(simd, queries, tree.leaf(leaf), radii)
        {
            for distance in distances {
                counts = tally(counts, distance.simd_lt(radii));
            }
        }
    }
    counts
}

/// From each query to the farthest corner of a box.
#[inline(always)]
fn reach<S: Simd>(simd: S, queries: &[[f64; LANES]], bounds: &[[f64; 2]]) -> f64x8<S> {
    let mut reach = f64x8::splat(simd, 0.0);
    for (query, &[low, high]) in queries.iter().zip(bounds) {
        let query = f64x8::load_array_ref(simd, query);
        reach = SquaredEuclidean::extend(reach, (query - low).max(-query + high));
    }
    reach
}

fn on_line(sample: &[f64], reference: &[f64], k: usize) -> Vec<[usize; 2]> {
    let (own, foreign) = parallel::join(true, || Sorted::new(sample), || Sorted::new(reference));

    // The rows are taken in ascending order, so that what they look at stays in the cache.
    let parts = parallel::map_ranges(sample.len(), 1 << 12, |places| {
        let mut ranks = Vec::with_capacity(places.len());
        for start in places.clone().step_by(RANGES) {
            let batch = start..places.end.min(start + RANGES);
            vectorized!(simd => rank_batch(simd, &own, &foreign, batch, k, &mut ranks));
        }
        ranks
    });
    let ranks = parts.concat();
    own.map_places(sample, |place| ranks[place])
}

/// Appends the ranks of up to [`RANGES`] rows, given their places in the sorted sample.
#[inline(always)]
fn rank_batch<S: Simd>(
    simd: S,
    own: &Sorted,
    foreign: &Sorted,
    places: Range<usize>,
    k: usize,
    ranks: &mut Vec<[usize; 2]>,
) {
    let values = &own.values()[places.clone()];
    let foreign_places = foreign.places_of::<_, RANGES>(simd, values);

    let mut own_balls = [[0.0; 2]; RANGES];
    let mut foreign_balls = [[0.0; 2]; RANGES];
    for (row, &value) in values.iter().enumerate() {
        // The row itself is the nearest of its own sample.
        let place = places.start + row;
        own_balls[row] = [value, kth_distance(own.values(), place, value, k + 1)];
        let place = foreign_places[row] as usize;
        foreign_balls[row] = [value, kth_distance(foreign.values(), place, value, k)];
    }

    let mut foreign_nearer = Spans::default();
    let mut own_nearer = Spans::default();
    foreign_nearer.set_around(simd, foreign, &own_balls[..values.len()]);
    own_nearer.set_around(simd, own, &foreign_balls[..values.len()]);
    for row in 0..values.len() {
        let count = |spans: &Spans| (spans.ends[row] - spans.starts[row]) as usize;
        ranks.push([
            k + count(&foreign_nearer),
            k + count(&own_nearer).max(1) - 1,
        ]);
    }
}

/// The distance from a value to the k-th nearest of some ascending ones, given its place among
/// them. The k nearest are a run, so it is the least reach of any run of k around that place.
#[inline(always)]
fn kth_distance(ascending: &[f64], place: usize, value: f64, k: usize) -> f64 {
    let around = &ascending[place.saturating_sub(k)..ascending.len().min(place + k)];
    let mut least = f64::INFINITY;
    for run in around.windows(k) {
        let down = value - run[0];
        let up = run[k - 1] - value;
        let reach = if down > up { down } else { up };
        least = if reach < least { reach } else { least };
    }
    least
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::sort::sorted;
    use crate::sample::views;

    fn draw(seed: u64, rows: u64, width: u64, scale: f64) -> Vec<Vec<f64>> {
        let column = |axis| {
            (0..rows)
                .map(|row| scale * Random::new(seed).branch(axis).uniform(row))
                .collect()
        };
        (0..width).map(column).collect()
    }

    #[test]
    fn ranks_match_brute_force() {
        for width in [1, 2, 5] {
            let sample = draw(1, 203, width, 2.0);
            let reference = draw(2, 610, width, 1.0);
            let found = pooled_ranks(&views(&sample), &views(&reference), 3);

            for (row, ranks) in found.into_iter().enumerate() {
                let distances = |others: &[Vec<f64>]| {
                    let square = |other: usize| {
                        sample
                            .iter()
                            .zip(others)
                            .map(|(a, b)| (a[row] - b[other]).powi(2))
                            .sum()
                    };
                    sorted(&(0..others[0].len()).map(square).collect::<Vec<f64>>())
                };
                let own = &distances(&sample)[1..];
                let foreign = distances(&reference);
                let rank = |radius: f64| {
                    own.iter()
                        .chain(&foreign)
                        .filter(|&&other| other <= radius)
                        .count()
                };
                assert_eq!(ranks, [rank(own[2]), rank(foreign[2])]);
            }
        }
    }
}
