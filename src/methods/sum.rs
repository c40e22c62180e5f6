//! A weighted sum of estimates on the same rows, such as the links of a chain.

use super::{Computation, Fit};
use crate::estimate::{Flag, Method};
use crate::runtime::parallel;

pub(crate) struct Sum<'a> {
    pub method: Method,
    pub terms: Vec<(f64, Box<dyn Computation + 'a>)>,
}

impl Computation for Sum<'_> {
    fn fit(&self) -> Fit {
        let mut sum = Fit::new(0.0, self.method);
        for (weight, fit) in parallel::map(&self.terms, |(weight, term)| (weight, term.fit())) {
            sum.value += weight * fit.value;
            sum.shrunk += weight * fit.shrunk;
            sum.error = sum.error.hypot(fit.error);
            sum = sum.flagged(Flag::Saturated, fit.is_saturated());
        }
        sum
    }

    fn local(&self) -> Vec<f64> {
        let mut sums = Vec::new();
        for (weight, term) in &self.terms {
            let values = term.local();
            sums.resize(values.len().max(sums.len()), 0.0);
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += weight * value;
            }
        }
        sums
    }
}
