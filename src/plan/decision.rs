//! A plan: every decision about one estimate, ready to run.

use super::folding::Folding;
use super::rivals::Fitted;
use crate::estimate::{Flag, Flags, Method};
use crate::methods::{Computation, Fit, Known, NeighborPlan};

/// A method bound to its prepared rows. Values, local values, intervals and streams all use it.
pub(crate) struct Plan<'a> {
    pub method: Method,
    /// The parts that duplicates are split into, and the stride in time within each.
    pub parts: usize,
    pub stride: usize,
    /// This many rows are worth about one independent row.
    pub redundancy: usize,
    /// What the rows showed before any method ran.
    pub flags: Flags,
    /// Which of the rows the method has, unless it has them all.
    kept: Option<Vec<bool>>,
    is_tracked: bool,
    computation: Box<dyn Computation + 'a>,
}

impl<'a> Plan<'a> {
    /// For independent rows.
    pub(super) fn new(method: Method, computation: impl Computation + 'a) -> Self {
        Self {
            method,
            parts: 1,
            stride: 1,
            redundancy: 1,
            flags: Flags::default(),
            kept: None,
            is_tracked: true,
            computation: Box::new(computation),
        }
    }

    /// For the winner among some rivals.
    pub(super) fn of(winner: Fitted<'a>) -> Self {
        Self::new(winner.fit.method, winner)
    }

    /// For a value that is known already.
    pub(super) fn constant(fit: Fit, rows: usize) -> Self {
        Self::new(fit.method, Known::constant(fit, rows))
    }

    #[must_use]
    pub(super) fn folded(self, folding: &Folding) -> Self {
        Self {
            parts: folding.folds.parts(),
            stride: folding.folds.stride(),
            redundancy: folding.redundancy(),
            ..self
        }
    }

    /// The plan for this many `rows`, of which this one was made for those that are `kept`.
    #[must_use]
    pub(super) fn on_rows(mut self, kept: &[usize], rows: usize) -> Self {
        let mut is_kept = vec![false; rows];
        for (place, &row) in kept.iter().enumerate() {
            is_kept[row] = self.kept.as_ref().is_none_or(|inner| inner[place]);
        }
        self.kept = Some(is_kept);
        self
    }

    /// The plan for more columns than its method has, which a stream therefore cannot follow.
    #[must_use]
    pub(super) fn untracked(self) -> Self {
        Self {
            is_tracked: false,
            ..self
        }
    }

    pub fn fit(&self) -> Fit {
        let fit = self.computation.fit();
        let is_unbounded = fit.method != Method::Trivial && !fit.value.is_finite();
        Fit {
            method: if self.method == Method::Named {
                Method::Named
            } else {
                fit.method
            },
            stride: (self.parts * self.stride) as u64,
            redundancy: self.redundancy as u64,
            flags: fit.flags.union(self.flags).with(Flag::Ties, is_unbounded),
            ..fit
        }
    }

    /// Each row's own term, up to one constant for all. A row that has none gets NaN.
    pub fn local(&self) -> Vec<f64> {
        let values = self.computation.local();
        let Some(kept) = &self.kept else {
            return values;
        };

        let mut values = values.into_iter();
        let next = |&is_kept: &bool| is_kept.then(|| values.next()).flatten().unwrap_or(f64::NAN);
        kept.iter().map(next).collect()
    }

    /// The coordinates for a stream to freeze, if its method is a sum over neighbors.
    pub fn tracking(&self) -> Option<NeighborPlan> {
        self.is_tracked.then(|| self.computation.tracking())?
    }
}

/// One plan can be a part of another.
impl Computation for Plan<'_> {
    fn fit(&self) -> Fit {
        self.fit()
    }

    fn local(&self) -> Vec<f64> {
        self.local()
    }
}
