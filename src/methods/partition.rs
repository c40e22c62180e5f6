//! Dependence and divergence from the cells of one partition (Silva and Narayanan).

use super::{Computation, Fit};
use crate::estimate::Method;
use crate::partition::{self, Router, Scheme};
use crate::sample::{Sample, Sides};

pub(crate) struct PartitionInformation<'a> {
    pub scheme: Scheme,
    pub sample: Sample<'a>,
    pub sides: Sides,
}

impl Computation for PartitionInformation<'_> {
    fn fit(&self) -> Fit {
        let rows = self.sample.len();
        let cell_rows = rows.div_ceil(self.scheme.resolution(rows, self.sample.width()));
        let cells = partition::information(&self.sample.views(), &self.sides, self.scheme);
        Fit {
            remainder: cells.remainder,
            ..Fit::new(cells.value(), Method::Tree).limited_by(rows, cell_rows)
        }
    }

    fn local(&self) -> Vec<f64> {
        let columns = self.sample.views();
        let cells = partition::information(&columns, &self.sides, self.scheme);
        let rows = self.sample.len() as f64;
        let value = |cell: usize| cells.contributions[cell] * rows / cells.counts[cell] as f64;
        Router::new(&cells.cuts)
            .cells(&columns)
            .into_iter()
            .map(value)
            .collect()
    }
}

/// The reference is partitioned, and the sample is counted in its cells.
pub(crate) struct PartitionDivergence<'a> {
    pub scheme: Scheme,
    pub sample: Sample<'a>,
    pub reference: Sample<'a>,
}

impl Computation for PartitionDivergence<'_> {
    fn fit(&self) -> Fit {
        let value =
            partition::divergence(&self.sample.views(), &self.reference.views(), self.scheme);
        Fit::new(value, Method::Tree).limited_by(self.reference.len(), 8)
    }

    fn local(&self) -> Vec<f64> {
        partition::log_ratios(&self.sample.views(), &self.reference.views(), self.scheme)
    }
}
