//! The estimators of Kraskov, Stögbauer and Grassberger, with conditions (Frenzel and Pompe) and a
//! Theiler window.
//!
//! The `index` finds each row's neighborhood and counts the rows in it. The `formula` turns those
//! counts into terms, and `values` sums them.

mod formula;
mod index;
mod values;

pub(crate) use formula::Formula;
pub(crate) use index::KsgIndex;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::special::digamma;
    use crate::sample::{Sample, Sides};

    fn uniform(rows: u64, seed: u64) -> Vec<f64> {
        let random = Random::new(seed);
        (0..rows).map(|row| random.uniform(row)).collect()
    }

    /// Algorithm 1 for two scalars, by comparing all rows with all.
    fn brute_force(x: &[f64], y: &[f64], k: usize) -> f64 {
        let rows = x.len();
        let mut terms = 0.0;
        for row in 0..rows {
            let others = || (0..rows).filter(move |&other| other != row);
            let gap = |column: &[f64], other: usize| (column[other] - column[row]).abs();
            let mut distances: Vec<f64> = others()
                .map(|other| gap(x, other).max(gap(y, other)))
                .collect();
            distances.sort_by(f64::total_cmp);

            for column in [x, y] {
                let within = others().filter(|&other| gap(column, other) < distances[k - 1]);
                terms += digamma(within.count() + 1);
            }
        }
        digamma(k) + digamma(rows) - terms / rows as f64
    }

    #[test]
    fn one_scan_gives_the_estimate_at_each_k() {
        let x = uniform(301, 1);
        let y: Vec<f64> = x
            .iter()
            .zip(uniform(301, 2))
            .map(|(x, noise)| x + noise)
            .collect();
        let sample = Sample::numbered(vec![x.clone().into(), y.clone().into()]);
        let formula = Formula::new(&Sides::scalars(2), false, 0);
        let index = KsgIndex::new(&formula, &sample);

        let ks = [1, 3, 8];
        for (k, value) in ks.into_iter().zip(index.values(&ks)) {
            assert!((value - brute_force(&x, &y, k)).abs() < 1e-8);
            let mean_local = index.local(k).iter().sum::<f64>() / x.len() as f64;
            assert!((value - mean_local).abs() < 1e-8);
        }
    }
}
