//! The greatest of some estimates that each err low if they err much.

use super::{Computation, Fit};
use crate::plan::tuning::RIVAL_ERRORS;
use crate::runtime::parallel;

/// Whether a value is greater than a `plainer` one by more than chance on so many rows.
pub(super) fn beats(value: f64, plainer: f64, rows: usize) -> bool {
    value > plainer + RIVAL_ERRORS / (rows as f64).sqrt()
}

pub(crate) struct Greatest<'a> {
    /// From the plainest. A later one must win by more than chance, or noise would pick the value.
    pub rivals: Vec<Box<dyn Computation + 'a>>,
    /// The rows that each estimate rests on.
    pub rows: usize,
}

impl<'a> Greatest<'a> {
    /// The winner, whose fit need not be made again.
    pub(super) fn settled(mut self) -> Box<dyn Computation + 'a> {
        let (place, fit) = self.winner();
        Box::new(Settled {
            computation: self.rivals.swap_remove(place),
            fit,
        })
    }

    fn winner(&self) -> (usize, Fit) {
        let fits = parallel::map(&self.rivals, |rival| rival.fit());
        let winner = Self::place(&fits, self.rows);
        (winner, fits[winner])
    }

    /// The place of the fit that stands.
    pub(super) fn place(fits: &[Fit], rows: usize) -> usize {
        let mut winner = 0;
        for (place, fit) in fits.iter().enumerate() {
            if beats(fit.value, fits[winner].value, rows) {
                winner = place;
            }
        }
        winner
    }
}

impl Computation for Greatest<'_> {
    fn fit(&self) -> Fit {
        self.winner().1
    }

    fn local(&self) -> Vec<f64> {
        self.rivals[self.winner().0].local()
    }
}

struct Settled<'a> {
    computation: Box<dyn Computation + 'a>,
    fit: Fit,
}

impl Computation for Settled<'_> {
    fn fit(&self) -> Fit {
        self.fit
    }

    fn local(&self) -> Vec<f64> {
        self.computation.local()
    }
}
