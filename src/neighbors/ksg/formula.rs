//! From the counts in the margins to an estimate.

use std::sync::LazyLock;

use crate::numeric::exact::{from_fixed, to_fixed};
use crate::numeric::special::{CountTable, DIGAMMA, TABULATED, digamma};
use crate::sample::{Margin, Sides};

/// A constant, less the mean over the rows of a term for the row's count in each margin.
///
/// For two sides and algorithm 1 it is ψ(k) + ψ(n) - mean(ψ(n_x + 1) + ψ(n_y + 1)). Algorithm 2
/// gives ψ(k) - 1 / k + ψ(n) - mean(ψ(n_x) + ψ(n_y)).
#[derive(Clone)]
pub(crate) struct Formula {
    pub sides: Sides,
    pub margins: Vec<Margin>,
    /// Algorithm 2, whose neighborhoods are boxes with a radius for each group.
    pub boxes: bool,
    pub theiler: u64,
    digamma: &'static CountTable,
}

impl Formula {
    pub fn new(sides: &Sides, boxes: bool, theiler: u64) -> Self {
        Self {
            sides: sides.clone(),
            margins: sides.margins(),
            boxes,
            theiler,
            digamma: &DIGAMMA,
        }
    }

    /// What a row with so many `others` in a margin of this weight subtracts, in fixed point.
    #[inline(always)]
    pub fn term(&self, weight: i64, others: usize) -> i64 {
        let inverse = if self.boxes && self.sides.given > 0 && weight > 0 {
            1.0 / others.max(1) as f64
        } else {
            0.0
        };
        weight * (self.log_count(others) - to_fixed(inverse))
    }

    /// The part of [`Formula::term`] that every form has.
    #[inline(always)]
    pub fn log_count(&self, others: usize) -> i64 {
        to_fixed(self.digamma.at(others + usize::from(!self.boxes)))
    }

    /// How much [`Formula::log_count`] rises with one more row, for each of the first counts.
    pub fn log_count_rises(&self) -> &'static [i64] {
        static RISES: LazyLock<Vec<i64>> = LazyLock::new(|| {
            let rise = |count| to_fixed(digamma(count + 1)) - to_fixed(digamma(count));
            (0..TABULATED).map(rise).collect()
        });
        &RISES[usize::from(!self.boxes)..]
    }

    /// The estimate from `rows` rows, given the sum of the terms of `summed` of them.
    pub fn value(&self, k: usize, rows: usize, terms: i128, summed: usize) -> f64 {
        let faces = if self.boxes {
            self.sides.widths.len() - usize::from(self.sides.given == 0)
        } else {
            0
        };
        let joint = digamma(k) - faces as f64 / k as f64;
        let mean_term = from_fixed(terms) / summed as f64;
        joint + self.sides.total_weight() * digamma(rows) - mean_term
    }

    /// Turns each axis's extent into the least open radius that holds its whole side's extent.
    pub fn widen_to_sides<const N: usize>(&self, extents: &mut [[f64; N]]) {
        let mut rest = extents;
        for &width in self.sides.widths.iter().chain([&self.sides.given]) {
            let group = rest
                .split_off_mut(..width)
                .expect("there is an extent for each axis");
            let radius = |lane: usize| {
                let widest = group.iter().map(|axis| axis[lane]).fold(0.0, f64::max);
                widest.next_up()
            };
            let radii = std::array::from_fn(radius);
            group.fill(radii);
        }
    }
}
