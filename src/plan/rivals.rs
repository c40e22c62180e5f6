//! The choice between estimates that each err low if they err much: the greatest stands.

use crate::methods::{Computation, Fit};
use crate::prepare::Folds;
use crate::sample::Sample;

/// A method with its fit, which need not be made again.
pub(super) struct Fitted<'a> {
    pub fit: Fit,
    computation: Box<dyn Computation + 'a>,
}

impl<'a> Fitted<'a> {
    pub fn of(computation: impl Computation + 'a) -> Self {
        Self::new(computation.fit(), computation)
    }

    pub fn new(fit: Fit, computation: impl Computation + 'a) -> Self {
        let computation = Box::new(computation);
        Self { fit, computation }
    }

    /// This one, unless a less plain rival is greater by more than chance on this many `rows`.
    /// Noise would otherwise pick the value.
    #[must_use]
    pub fn or(self, rivals: impl IntoIterator<Item = Self>, rows: usize) -> Self {
        let chance = (rows as f64).sqrt().recip();
        let better = |best: Self, rival: Self| {
            if rival.fit.value > best.fit.value + chance {
                rival
            } else {
                best
            }
        };
        rivals.into_iter().fold(self, better)
    }

    /// The same among some `rivals`, from the plainest.
    pub fn greatest(rivals: impl IntoIterator<Item = Self>, rows: usize) -> Option<Self> {
        let mut rivals = rivals.into_iter();
        Some(rivals.next()?.or(rivals, rows))
    }
}

/// Local terms, shifted so that their mean is the `value`. Corrections apply to an estimate as a
/// whole, so they are shared equally. A row with no term of its own gets the value.
pub(crate) fn shifted(mut terms: Vec<f64>, value: f64) -> Vec<f64> {
    let finite = terms.iter().filter(|term| term.is_finite());
    let shift = value - finite.clone().sum::<f64>() / finite.count() as f64;
    for term in &mut terms {
        *term = if term.is_finite() {
            *term + shift
        } else {
            value
        };
    }
    terms
}

impl Computation for Fitted<'_> {
    fn fit(&self) -> Fit {
        self.fit
    }

    fn local(&self) -> Vec<f64> {
        shifted(self.computation.local(), self.fit.value)
    }
}

/// The mean over folds, in each of which the rivals compete afresh.
pub(super) struct PerFold<'a, F> {
    pub sample: Sample<'a>,
    pub folds: Folds,
    pub winner: F,
}

impl<F: Fn(&Sample) -> Fitted<'static> + Send + Sync> Computation for PerFold<'_, F> {
    fn fit(&self) -> Fit {
        Fit::average(&self.folds.map(&self.sample, |rows| (self.winner)(rows).fit))
    }

    fn local(&self) -> Vec<f64> {
        self.folds
            .map_rows(&self.sample, |rows| (self.winner)(rows).local())
    }
}
