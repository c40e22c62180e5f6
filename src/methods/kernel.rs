//! The plug-in dependence of Gaussian kernel densities, in standard deviations of each column.

use super::{Computation, Fit};
use crate::estimate::Method;
use crate::partition::kernel::local_information;
use crate::sample::{Sample, Sides, views};
use crate::stats::MarginalMap;
use crate::stats::moments::mean;

pub(crate) struct Kernel<'a> {
    pub sample: Sample<'a>,
    pub sides: Sides,
    /// By default, Silverman's rule.
    pub bandwidth: Option<f64>,
}

impl Computation for Kernel<'_> {
    fn fit(&self) -> Fit {
        Fit::new(mean(&self.local()), Method::Named)
    }

    fn local(&self) -> Vec<f64> {
        let rows = self.sample.len() as f64;
        let width = self.sample.width() as f64;
        let silverman = (4.0 / ((width + 2.0) * rows)).powf(1.0 / (width + 4.0));
        let bandwidth = self.bandwidth.unwrap_or(silverman);

        let scaled = |column: &[f64]| {
            let standard = MarginalMap::standard(column).apply(column);
            standard.iter().map(|value| value / bandwidth).collect()
        };
        let columns: Vec<Vec<f64>> = self.sample.views().into_iter().map(scaled).collect();
        local_information(&views(&columns), &self.sides)
    }
}
