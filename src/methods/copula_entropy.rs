//! Shannon entropy in many columns, as H(X₁) + ... + H(X_d) less their total correlation.
//!
//! One column's entropy is easy however skewed it is, and a dependence does not see the margins.

use super::{Computation, Fit};
use crate::estimate::{Flag, Method};
use crate::runtime::parallel;

pub(crate) struct CopulaEntropy<'a> {
    pub margins: Vec<Box<dyn Computation + 'a>>,
    pub dependence: Box<dyn Computation + 'a>,
}

impl Computation for CopulaEntropy<'_> {
    fn fit(&self) -> Fit {
        let entropies = parallel::map(&self.margins, |margin| margin.fit().value);
        let dependence = self.dependence.fit();
        let value = entropies.iter().sum::<f64>() - dependence.value;
        Fit::new(value, Method::Copula).flagged(Flag::Saturated, dependence.is_saturated())
    }

    fn local(&self) -> Vec<f64> {
        let mut values: Vec<f64> = self.dependence.local().iter().map(|value| -value).collect();
        for margin in &self.margins {
            for (value, entropy) in values.iter_mut().zip(margin.local()) {
                *value += entropy;
            }
        }
        values
    }
}
