//! One estimate to make: a query, bound to some columns.

use super::{Fit, Query, dependence};
use crate::error::{Result, ensure};
use crate::estimate::{Flag, Method};
use crate::estimator::{Estimator, MAX_ROWS};
use crate::plan::ties::has_ties;
use crate::runtime::parallel;
use crate::sample::{Groups, Sample, is_constant};

#[derive(Clone)]
pub(crate) struct Task {
    pub query: Query,
    /// The columns of the table that it reads.
    pub axes: Vec<usize>,
    pub groups: Groups,
    /// Whether each of its columns holds labels.
    pub labels: Vec<bool>,
}

impl Task {
    pub fn new(query: &Query, groups: Groups, labels: Vec<bool>) -> Result<Self> {
        query.estimator.as_ref().map_or(Ok(()), |estimator| estimator.validate_width(groups.width()))?;
        Ok(Self { query: query.clone(), axes: (0..groups.width()).collect(), groups, labels })
    }

    pub fn width(&self) -> usize {
        self.axes.len()
    }

    /// The least and the most rows that it can use.
    pub fn row_limits(&self) -> (usize, usize) {
        self.query.estimator.as_ref().map_or((4 * self.width(), MAX_ROWS), |named| named.row_limits(self.width()))
    }

    pub fn check_rows(&self, rows: usize, dropped: usize) -> Result<()> {
        let (least, most) = self.row_limits();
        let after =
            if dropped > 0 { format!(" after {dropped} with missing values are dropped") } else { String::new() };
        ensure!(rows >= least, "there are {rows} usable rows{after}; this estimate needs at least {least}");
        ensure!(rows <= most, "there are {rows} rows, and this estimator takes at most {most}; pass a sample");
        Ok(())
    }

    /// Whether constant columns settle the value.
    pub fn is_trivial(&self, is_constant: impl Fn(usize) -> bool) -> bool {
        self.groups.are_trivial(is_constant)
    }

    /// Roughly how long a fit takes, to decide whether it is worth threads.
    pub fn nanos(&self, rows: usize) -> f64 {
        let rows = rows as f64;
        match self.query.estimator {
            Some(Estimator::Kernel { .. }) => 10.0 * rows * rows,
            _ => 10.0 * rows * (self.width() as f64).powf(1.5),
        }
    }

    /// The one-shot procedure, on complete rows.
    pub fn fit(&self, sample: &Sample) -> Fit {
        if sample.len() < self.row_limits().0 {
            return Fit::not_ready();
        }
        let constant: Vec<bool> = sample.columns.iter().map(|column| is_constant(column)).collect();
        if self.is_trivial(|axis| constant[axis]) {
            return Fit::new(0.0, Method::Trivial).flagged(Flag::Constant, true);
        }
        let tied = sample.columns.iter().zip(&constant).any(|(column, constant)| !constant && has_ties(column));
        let fit = parallel::run(self.nanos(sample.len()), || dependence::fit(self, sample));
        fit.flagged(Flag::Constant, constant.contains(&true)).flagged(Flag::Ties, tied)
    }
}
