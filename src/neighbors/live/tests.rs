//! Repaired sums against brute force, and against the one-shot code.

use std::ops::Range;
use std::sync::Arc;

use statrs::function::gamma::digamma;

use super::{Live, LiveGraph, LiveKsg};
use crate::neighbors::euclidean::Points;
use crate::neighbors::graph::{Graph, IndexedReference};
use crate::neighbors::ksg::{Formula, KsgIndex};
use crate::numeric::random::Random;
use crate::sample::{Sample, Sides};

const WINDOW: usize = 200;
const STEPS: usize = 120;
const K: usize = 3;

/// Uniform columns with a shared part.
fn series(seed: u64, width: usize) -> Sample<'static> {
    let random = Random::new(seed);
    let column = |axis: u64| {
        let value = |row| random.branch(0).uniform(row) + random.branch(axis + 1).uniform(row);
        (0..(WINDOW + STEPS) as u64).map(value).collect()
    };
    Sample::numbered((0..width as u64).map(column).collect())
}

/// Slides the window along the series, and now and then hands its rows and value to `check`.
fn slide(mut live: impl Live, series: &Sample, check: impl Fn(&Sample, f64)) {
    for row in WINDOW..series.len() {
        let point = Vec::from_iter(series.columns.iter().map(|column| column[row]));
        live.insert(&point, series.numbers[row]);
        live.remove_oldest();

        // Two steps between repairs, so that some rows are touched twice.
        if row % 2 == 1 {
            let value = live.value().expect("few rows are touched");
            if row % 20 == 19 {
                check(&series.slice(row + 1 - WINDOW..row + 1), value);
            }
        }
    }
}

/// The distances from a row to all the others, ascending.
fn ascending_from(row: usize, rows: usize, distance: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut distances = Vec::from_iter((0..rows).filter(|&other| other != row).map(distance));
    distances.sort_by(f64::total_cmp);
    distances
}

/// Kraskov's first algorithm: ψ(k) + ψ(n) - mean(ψ(n_x + 1) + ψ(n_y + 1)).
fn brute_force_ksg(sample: &Sample) -> f64 {
    let rows = sample.len();
    let mut sum = 0.0;
    for row in 0..rows {
        let distances = |axes: Range<usize>| {
            ascending_from(row, rows, |other| {
                let columns = sample.columns[axes.clone()].iter();
                let differences = columns.map(|column| (column[row] - column[other]).abs());
                differences.fold(0.0, f64::max)
            })
        };
        let radius = distances(0..2)[K - 1];
        for margin in [0..1, 1..2] {
            let count = distances(margin).partition_point(|&distance| distance < radius);
            sum += digamma(count as f64 + 1.0);
        }
    }
    digamma(K as f64) + digamma(rows as f64) - sum / rows as f64
}

/// Kozachenko and Leonenko's entropy in the plane: ψ(n) - ψ(k) + mean(ln(π r²)).
fn brute_force_entropy(sample: &Sample) -> f64 {
    let rows = sample.len();
    let mut sum = 0.0;
    for row in 0..rows {
        let squares = ascending_from(row, rows, |other| {
            let columns = sample.columns.iter();
            columns
                .map(|column| (column[row] - column[other]).powi(2))
                .sum()
        });
        sum += (std::f64::consts::PI * squares[K - 1]).ln();
    }
    digamma(rows as f64) - digamma(K as f64) + sum / rows as f64
}

#[test]
fn ksg_matches_brute_force() {
    let series = series(1, 2);
    let formula = Formula::new(&Sides::scalars(2), false, 0);
    let live = LiveKsg::new(&formula, K, &series.slice(0..WINDOW));
    slide(live, &series, |window, value| {
        assert!((value - brute_force_ksg(window)).abs() < 1e-9);
    });
}

#[test]
fn every_form_of_ksg_equals_the_one_shot_value() {
    for given in [0, 1] {
        let sides = Sides {
            widths: vec![2, 1],
            given,
        };
        let series = series(2, sides.width());
        for (boxes, theiler) in [(false, 0), (false, 3), (true, 0), (true, 3)] {
            let formula = Formula::new(&sides, boxes, theiler);
            let live = LiveKsg::new(&formula, K, &series.slice(0..WINDOW));
            slide(live, &series, |window, value| {
                assert_eq!(value, KsgIndex::new(&formula, window).values(&[K])[0]);
            });
        }
    }
}

#[test]
fn graph_entropy_matches_brute_force() {
    let series = series(3, 2);
    let graph = Graph {
        neighbors: vec![K],
        alpha: 1.0,
        width: 2,
    };
    let live = LiveGraph::new(&graph, &series.slice(0..WINDOW), None);
    slide(live, &series, |window, value| {
        assert!((value - brute_force_entropy(window)).abs() < 1e-9);
    });
}

#[test]
fn renyi_divergence_equals_the_one_shot_value() {
    let other = series(5, 2);
    let series = series(4, 2);
    let graph = Graph {
        neighbors: vec![1, K],
        alpha: 0.8,
        width: 2,
    };
    let reference = IndexedReference {
        points: Points::new(&other.views()),
        shares_rows: false,
    };

    let live = LiveGraph::new(&graph, &series.slice(0..WINDOW), Some(Arc::new(reference)));
    slide(live, &series, |window, value| {
        assert_eq!(
            value,
            graph.divergence(&window.views(), &other.views(), false)
        );
    });
}
