//! Estimates and local values, as sums over a scan of the index.

use super::index::{KsgIndex, Neighborhoods};
use crate::neighbors::in_row_order;
use crate::numeric::lanes::LANES;

impl KsgIndex<'_> {
    /// The estimate for each of the ascending `ks`.
    pub fn values(&self, ks: &[usize]) -> Vec<f64> {
        let start = || vec![0i128; ks.len()];
        let parts = self.scan(ks, start, |sums, found| {
            for (margin, others) in self.formula.margins.iter().zip(found.others) {
                let mut terms = 0;
                for &others in &others[..found.rows.len()] {
                    terms += self.formula.term(margin.weight, others);
                }
                sums[found.step] += i128::from(terms);
            }
        });

        let rows = self.rows();
        let value = |(step, &k): (usize, &usize)| {
            let terms = parts.iter().map(|sums| sums[step]).sum();
            self.formula.value(k, rows, terms, rows)
        };
        ks.iter().enumerate().map(value).collect()
    }

    /// Each row's value, whose mean is the estimate.
    pub fn local(&self, k: usize) -> Vec<f64> {
        let parts = self.scan(&[k], Vec::new, |part, found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                part.push((row, self.row_value(k, &found, lane)));
            }
        });
        in_row_order(parts)
    }

    /// The same as [`KsgIndex::values`] for rows in strata, which are more than `limit` apart.
    /// A row in a small stratum keeps the largest k that fits, and one that is alone is left out.
    pub fn values_within(&self, ks: &[usize], limit: f64) -> Vec<f64> {
        #[derive(Clone, Default)]
        struct Total {
            sum: f64,
            rows: f64,
        }

        let start = || vec![Total::default(); ks.len()];
        let parts = self.scan_within(ks, limit, start, |totals, step, _, value| {
            totals[step].sum += value;
            totals[step].rows += 1.0;
        });

        let value = |step: usize| {
            let sum: f64 = parts.iter().map(|totals| totals[step].sum).sum();
            let rows: f64 = parts.iter().map(|totals| totals[step].rows).sum();
            sum / rows.max(1.0)
        };
        (0..ks.len()).map(value).collect()
    }

    /// Each row's share of the last of [`KsgIndex::values_within`], or NaN if it has none.
    pub fn local_within(&self, ks: &[usize], limit: f64) -> Vec<f64> {
        let parts = self.scan_within(ks, limit, Vec::new, |part, step, row, value| {
            if step + 1 == ks.len() {
                part.push((row, value));
            }
        });

        let mut values = vec![f64::NAN; self.rows()];
        for (row, value) in parts.into_iter().flatten() {
            values[row as usize] = value;
        }
        values
    }

    /// Visits the place of each k, with each row that has a value there, and that value.
    fn scan_within<T: Send>(
        &self,
        ks: &[usize],
        limit: f64,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, usize, u32, f64) + Sync,
    ) -> Vec<T> {
        // A leaf is visited at each k in turn, so a lane still holds its value at the last k.
        let start = || (start(), [f64::NAN; LANES]);
        let parts = self.scan(ks, start, |(state, values), found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                if found.radius[lane] < limit {
                    values[lane] = self.row_value(ks[found.step], &found, lane);
                } else if found.step == 0 {
                    values[lane] = f64::NAN;
                }
                if !values[lane].is_nan() {
                    visit(state, found.step, row, values[lane]);
                }
            }
        });
        parts.into_iter().map(|(state, _)| state).collect()
    }

    #[inline]
    fn row_value(&self, k: usize, found: &Neighborhoods, lane: usize) -> f64 {
        let margins = self.formula.margins.iter().zip(found.others);
        let terms = margins.map(|(margin, others)| self.formula.term(margin.weight, others[lane]));
        self.formula
            .value(k, self.rows(), terms.sum::<i64>().into(), 1)
    }
}
