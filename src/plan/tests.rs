//! Which plan each kind of rows gets.

use super::{Measure, Query};
use crate::estimate::Method;
use crate::estimator::{Estimator, Ksg};
use crate::numeric::random::Random;
use crate::numeric::special::normal_quantile;
use crate::sample::{Argument, Batch, RowOrder};

const INFORMATION: Measure = Measure::MutualInformation { alpha: 1.0 };
const ENTROPY: Measure = Measure::Entropy {
    alpha: 1.0,
    resolution: None,
};

#[derive(Debug, PartialEq)]
struct Choice {
    method: Method,
    parts: usize,
    stride: usize,
}

fn unthinned(method: Method) -> Choice {
    Choice {
        method,
        parts: 1,
        stride: 1,
    }
}

fn choice(query: &Query, batch: Batch) -> Choice {
    let prepared = query.prepare(batch).unwrap();
    let sample = prepared.table.sample();
    let plan = prepared.problem.plan(&sample);
    Choice {
        method: plan.method,
        parts: plan.parts,
        stride: plan.stride,
    }
}

fn of_pair(x: &[f64], y: &[f64]) -> Choice {
    choice(&Query::new(INFORMATION), Batch::scalars(&[x, y]))
}

fn normal(seed: u64, rows: u64) -> Vec<f64> {
    let random = Random::new(seed);
    (0..rows)
        .map(|row| normal_quantile(random.uniform(row)))
        .collect()
}

fn rounded(values: &[f64], step: f64) -> Vec<f64> {
    values
        .iter()
        .map(|value| (value / step).round() * step)
        .collect()
}

fn held(values: &[f64], rows: usize) -> Vec<f64> {
    values.iter().flat_map(|&value| vec![value; rows]).collect()
}

fn slow(seed: u64, rows: u64) -> Vec<f64> {
    let mut values = normal(seed, rows);
    for row in 1..values.len() {
        values[row] += 0.99 * values[row - 1];
    }
    values
}

#[test]
fn clean_rows_are_not_thinned() {
    assert_eq!(
        of_pair(&normal(1, 2000), &normal(2, 2000)),
        unthinned(Method::Ksg)
    );
    assert_eq!(
        of_pair(&normal(1, 20_000), &normal(2, 20_000)),
        unthinned(Method::Tree)
    );
}

#[test]
fn duplicates_of_rounding_are_kept() {
    let [x, y] = [1, 2].map(|seed| normal(seed, 5000));
    assert_eq!(
        of_pair(&rounded(&x, 0.05), &rounded(&y, 0.05)),
        unthinned(Method::Ksg)
    );
    assert_eq!(
        of_pair(&rounded(&x, 0.5), &rounded(&y, 0.5)),
        unthinned(Method::Counts)
    );
}

#[test]
fn holds_and_copies_are_split_apart() {
    let [x, y] = [1, 2].map(|seed| normal(seed, 500));
    let apart = Choice {
        parts: 9,
        ..unthinned(Method::Ksg)
    };
    assert_eq!(of_pair(&held(&x, 9), &held(&y, 9)), apart);
    assert_eq!(of_pair(&x.repeat(9), &y.repeat(9)), apart);
}

#[test]
fn slow_signals_get_a_stride_unless_the_order_means_nothing() {
    let [x, y] = [1, 2].map(|seed| slow(seed, 10_000));
    assert!(of_pair(&x, &y).stride > 10);
    assert_eq!(of_pair(&x, &normal(3, 10_000)).stride, 1);

    let mut query = Query::new(INFORMATION);
    query.rows = RowOrder::Independent;
    assert_eq!(choice(&query, Batch::scalars(&[&x, &y])).stride, 1);
}

#[test]
fn a_rising_column_is_a_series_only_on_request() {
    let rising: Vec<f64> = (0..5000).map(|row| f64::from(row).sqrt()).collect();
    let signal = slow(1, 5000);
    assert_eq!(of_pair(&rising, &signal).stride, 1);

    let mut query = Query::new(INFORMATION);
    query.rows = RowOrder::Series;
    assert!(choice(&query, Batch::scalars(&[&rising, &signal])).stride > 10);
}

#[test]
fn entropy_is_counted_where_it_can_be() {
    let method = |columns: &[&[f64]]| choice(&Query::new(ENTROPY), Batch::table(columns)).method;
    let x = normal(1, 2000);
    let skewed: Vec<f64> = normal(2, 2000).iter().map(|value| value.exp()).collect();

    assert_eq!(method(&[&x]), Method::NeighborGraph);
    assert_eq!(method(&[&rounded(&x, 0.1)]), Method::Counts);
    assert_eq!(method(&[&x, &skewed]), Method::Copula);
    assert_eq!(method(&[&[0.5; 100]]), Method::Trivial);
}

#[test]
fn divergence_is_counted_where_it_can_be() {
    let method = |step: f64| {
        let reference = Argument::from_iter([rounded(&normal(1, 3000), step)]);
        let query = Query::new(Measure::Divergence { alpha: 1.0 });
        let sample = rounded(&normal(2, 1000), step);
        choice(
            &query.with_reference(reference).unwrap(),
            Batch::scalars(&[&sample]),
        )
        .method
    };
    assert_eq!(method(1e-9), Method::NeighborRanks);
    assert_eq!(method(0.5), Method::Counts);
}

#[test]
fn a_named_estimator_takes_the_rows_as_they_are() {
    let [x, y] = [1, 2].map(|seed| held(&normal(seed, 200), 9));
    let query = Query::new(INFORMATION).using(Estimator::Ksg(Ksg::default()));
    assert_eq!(
        choice(&query, Batch::scalars(&[&x, &y])),
        unthinned(Method::Named)
    );
}
