//! The functions of one column or of two that an expansion may take, from the simplest up.

use super::probes;
use crate::numeric::columns::{Columns, product};
use crate::numeric::lanes::{dot, sum_of};
use crate::plan::tuning::TERM_SURPRISE;
use crate::runtime::parallel;
use crate::sample::Sample;

/// Bins and splines cover the values within this of zero.
const REACH: f64 = 2.6;
/// The pieces of the splines in one column, in two at once, and in one that multiplies another.
const CURVE_PIECES: [usize; 4] = [3, 6, 12, 24];
const SURFACE_PIECES: [usize; 2] = [2, 4];
const SLOPE_PIECES: usize = 3;
/// The rows on which columns are put in order.
const ORDERING_ROWS: usize = 1 << 10;

/// One or two columns of order 1.
#[derive(Clone, Copy)]
pub(super) enum Term<'a> {
    Single(&'a [f64]),
    Pair(&'a [f64], &'a [f64]),
}

/// A sum of squares that chance would make χ² with so many degrees of freedom.
#[derive(Clone, Copy)]
pub(super) struct Score {
    pub squares: f64,
    pub freedom: f64,
}

impl Score {
    /// How far it is past the level that chance passes once in exp(`surprise`) times, at most
    /// (Laurent and Massart).
    pub fn margin(self, surprise: f64) -> f64 {
        self.squares - self.freedom - 2.0 * (self.freedom * surprise).sqrt() - 2.0 * surprise
    }
}

impl Term<'_> {
    /// The functions on one rung of the term's ladder. `None` past the top.
    pub fn functions(self, rung: usize) -> Option<Columns<'static>> {
        Some(match (self, rung) {
            (Self::Single(values), 0) => Columns::new(values.len(), [values]),
            (Self::Single(values), 1) => Columns::new(values.len(), [product(values, values)]),
            (Self::Single(values), _) => splines(values, *CURVE_PIECES.get(rung - 2)?),
            (Self::Pair(first, second), 0) => Columns::new(first.len(), [product(first, second)]),
            (Self::Pair(first, second), 1) => splines(first, SLOPE_PIECES).weighted(second),
            (Self::Pair(first, second), 2) => splines(second, SLOPE_PIECES).weighted(first),
            (Self::Pair(first, second), _) => {
                let pieces = *SURFACE_PIECES.get(rung - 3)?;
                let across = splines(first, pieces);
                let mut surface = Columns::empty(first.len());
                for spline in splines(second, pieces).iter() {
                    surface.extend(across.weighted(spline).iter());
                }
                surface
            }
        })
    }

    /// A quick score for the lowest rung.
    pub fn straight_score(self, residuals: &Columns) -> Score {
        let of_values = |values: &[f64]| {
            let squares = residuals.iter().map(|residual| {
                let terms = product(values, residual);
                let sum = sum_of(&terms, |term| term);
                sum * sum / dot(&terms, &terms).max(f64::MIN_POSITIVE)
            });
            Score {
                squares: squares.sum(),
                freedom: residuals.width() as f64,
            }
        };
        match self {
            Self::Single(values) => of_values(values),
            Self::Pair(first, second) => of_values(&product(first, second)),
        }
    }

    /// A quick score for all the others, from the mean residuals in bins. Each bin has its own
    /// variance, so a change of spread does not count.
    pub fn curved_score(self, residuals: &Columns) -> Score {
        let along = (residuals.rows().isqrt() / 4).clamp(5, 24);
        let cells = match self {
            Self::Single(values) => bins(values, along),
            Self::Pair(first, second) => cells(first, second, along.isqrt() + 2),
        };

        let mut score = Score {
            squares: 0.0,
            freedom: 0.0,
        };
        for residual in residuals.iter() {
            let mut moments = [[0.0; 2]; 256];
            for (&cell, &value) in cells.iter().zip(residual) {
                moments[usize::from(cell)][0] += value;
                moments[usize::from(cell)][1] += value * value;
            }
            for [sum, squares] in moments.into_iter().filter(|moments| moments[1] > 0.0) {
                score.squares += sum * sum / squares;
                score.freedom += 1.0;
            }
        }
        score
    }
}

/// The columns in an order that lets more of them be curves in earlier ones. A square is a function
/// of its root, but not the reverse.
pub(crate) fn causes_first(sample: &Sample) -> Vec<usize> {
    let probed = sample.select(&probes::rows(sample.len(), ORDERING_ROWS));
    let columns = Columns::new(probed.len(), &probed.columns).centered();
    let explained = parallel::map(columns.iter(), |cause| {
        let line = Columns::new(cause.len(), [cause]).orthonormal(0.0);
        let of_effect = |effect: &[f64]| {
            let mut residual = Columns::new(effect.len(), [effect]);
            residual.remove(&line);
            Term::Single(cause)
                .curved_score(&residual)
                .margin(TERM_SURPRISE)
                .max(0.0)
        };
        Vec::from_iter(columns.iter().map(of_effect))
    });

    let mut order = Vec::from_iter(0..sample.width());
    let lateness = Vec::from_iter(order.iter().map(|&axis| {
        let others = explained.iter().zip(&explained[axis]);
        others
            .map(|(by_other, of_other)| by_other[axis] - of_other)
            .sum::<f64>()
    }));
    order.sort_by(|&a, &b| lateness[a].total_cmp(&lateness[b]));
    order
}

/// Where a value lies among so many equal pieces, from 0 to just short of their number.
#[inline(always)]
fn position(value: f64, pieces: usize) -> f64 {
    ((value + REACH) * (0.5 / REACH)).clamp(0.0, 1.0 - 1e-12) * pieces as f64
}

pub(super) fn bins(values: &[f64], count: usize) -> Vec<u8> {
    let bin = |&value: &f64| position(value, count) as u8;
    values.iter().map(bin).collect()
}

fn cells(first: &[f64], second: &[f64], count: usize) -> Vec<u8> {
    let pairs = bins(first, count).into_iter().zip(bins(second, count));
    pairs.map(|(row, cell)| row * count as u8 + cell).collect()
}

/// Cubic B-splines on equal pieces.
fn splines(values: &[f64], pieces: usize) -> Columns<'static> {
    let mut splines = vec![vec![0.0; values.len()]; pieces + 3];
    for (row, &value) in values.iter().enumerate() {
        let position = position(value, pieces);
        let piece = position as usize;
        let ahead = position - piece as f64;
        let behind = 1.0 - ahead;
        let inner = |distance: f64| 2.0 / 3.0 + distance * distance * (0.5 * distance - 1.0);

        splines[piece][row] = behind.powi(3) / 6.0;
        splines[piece + 1][row] = inner(ahead);
        splines[piece + 2][row] = inner(behind);
        splines[piece + 3][row] = ahead.powi(3) / 6.0;
    }
    Columns::new(values.len(), splines)
}
