//! Dependence among many columns by the chain rule, as a Gaussian part plus an excess.
//!
//! H(X) = Σ h(Xⱼ | X₁ ... Xⱼ₋₁). Each term is at most the entropy of (Xⱼ - m) / s, plus the mean of
//! log s, for any mean m and scale s that depend on the earlier columns. So the negentropy J, by
//! which H falls short of a normal distribution's, needs only regressions and entropies of scalars.
//! The dependence is that of normal rows, plus J of the whole, less J of each side.

use super::negentropy::negentropy;
use super::{Computation, Fit};
use crate::estimate::{Flag, Method};
use crate::numeric::columns::Columns;
use crate::numeric::lanes::dot;
use crate::plan::tuning::CURVED_SHARE;
use crate::prepare::Thinning;
use crate::prepare::expansion::Expansion;
use crate::prepare::gaussian::{Whitening, chance_log_volume};
use crate::prepare::spread::{radii, rescaled, spread};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides};

/// The times that a mean or a scale is expanded.
const ROUNDS: usize = 2;
/// The most curved functions in either.
const LINK_CURVES: usize = 24;
/// Hidden bends are sought among at most so many earlier columns.
const SEARCHED_COLUMNS: usize = 24;

pub(crate) struct Chain {
    /// Columns of order 1 with no ties.
    pub sample: Sample<'static>,
    pub sides: Sides,
    pub thinning: Thinning,
}

impl Computation for Chain {
    fn fit(&self) -> Fit {
        let fits = self.thinning.map(&self.sample, |rows| {
            let entropies = self.terms(rows, Ordered::entropy);
            let total = |part: fn(&Entropy) -> f64| -> f64 {
                entropies.iter().map(|(sign, term)| sign * part(term)).sum()
            };
            let value = total(|term| term.value);
            let is_singular = entropies.iter().any(|(_, term)| term.is_singular);
            // Where curves explain much, finer ones would explain more.
            let is_curved = -total(|term| term.curved) > CURVED_SHARE * value.max(1.0);
            Fit::new(value, Method::Chain).flagged(Flag::Saturated, is_singular || is_curved)
        });
        Fit::average(&fits).bounded_by_zero(self.thinning.rows_each())
    }

    /// The terms of the Gaussian part.
    fn local(&self) -> Vec<f64> {
        self.thinning.map_rows(&self.sample, |rows| {
            let mut values = vec![0.0; rows.len()];
            for (sign, norms) in self.terms(rows, Ordered::squared_norms) {
                for (value, norm) in values.iter_mut().zip(norms) {
                    *value += 0.5 * sign * norm;
                }
            }
            values
        })
    }
}

impl Chain {
    /// A function of each later side given the conditions, with a sign of 1, and of them all given
    /// the first side too, with a sign of -1.
    fn terms<T: Send>(&self, rows: &Sample, of: fn(&Ordered) -> T) -> Vec<(f64, T)> {
        let given = Vec::from_iter(self.sides.given_range());
        let ranges = self.sides.ranges();
        let later = ranges[0].end..self.sides.given_range().start;
        let known = Vec::from_iter(given.iter().copied().chain(ranges[0].clone()));

        let apart = ranges.into_iter().skip(1).map(|side| (1.0, &given, side));
        parallel::map(
            apart.chain([(-1.0, &known, later)]),
            |(sign, known, axes)| {
                let order = known.iter().copied().chain(axes);
                let columns = Columns::new(rows.len(), order.map(|axis| &rows.columns[axis]));
                (sign, of(&Ordered::new(columns, known.len())))
            },
        )
    }
}

/// An entropy, less that of a standard normal value for each column.
#[derive(Default)]
struct Entropy {
    value: f64,
    /// The nats by which curved means lowered it.
    curved: f64,
    is_singular: bool,
}

/// Columns in the order of the chain, of which the first few are known.
struct Ordered {
    columns: Columns<'static>,
    /// Each column's residual on those before it, at unit variance.
    white: Columns<'static>,
    whitening: Whitening,
    known: usize,
}

impl Ordered {
    fn new(columns: Columns<'static>, known: usize) -> Self {
        let columns = columns.centered();
        let whitening = Whitening::new(&columns.cross(&columns));
        Self {
            white: columns.combined(&whitening.weights()),
            columns,
            whitening,
            known,
        }
    }

    fn squared_norms(&self) -> Vec<f64> {
        Columns::new(self.white.rows(), self.white.iter().skip(self.known)).squared_norms()
    }

    /// The entropy of the other columns given the known ones.
    fn entropy(&self) -> Entropy {
        let axes = self.known..self.columns.width();
        let chance = chance_log_volume(self.columns.rows(), axes.clone());
        let mut total = Entropy {
            value: self.whitening.log_volume(self.known) - chance,
            ..Entropy::default()
        };
        for link in parallel::map(axes, |axis| self.link(axis)) {
            total.value += link.value;
            total.curved += link.curved;
            total.is_singular |= link.is_singular;
        }
        total
    }

    /// The entropy of one whitened column, given those before it.
    fn link(&self, axis: usize) -> Entropy {
        if self.whitening.determined[axis] {
            return Entropy {
                is_singular: true,
                ..Entropy::default()
            };
        }
        let rows = self.columns.rows();
        let earlier = self.columns.first(axis);
        let white = self.white.first(axis);
        let mut residual = Columns::new(rows, [self.white.column(axis)]);

        // The linear prediction is the likeliest direction for a bend.
        let mut prediction = Columns::new(rows, [self.columns.column(axis)]);
        prediction.remove(&residual);
        let mut sources = radii(&earlier, &white);
        sources.extend(
            prediction
                .orthonormal(4.0 * axis as f64 / rows as f64 + 0.01)
                .iter(),
        );
        let expansion =
            || Expansion::new(&earlier, &white, LINK_CURVES).with_sources(sources.iter());
        let expanded = |mut expansion: Expansion, target: &Columns, searched: usize| {
            (0..ROUNDS).all(|_| expansion.grow(target, searched));
            (expansion.parameters(), expansion.basis)
        };

        let (mean_parameters, means) = expanded(
            expansion().past_linear(),
            &residual,
            usize::from(axis <= SEARCHED_COLUMNS),
        );
        residual.remove(&means);
        let curved = -log_deviation(residual.column(0));

        let target = Columns::new(rows, [spread(residual.column(0))]);
        let (scale_parameters, scales) = expanded(expansion(), &target, 0);
        let scaled = rescaled(residual.column(0), &scales);

        let optimism = 0.5 * (mean_parameters + scale_parameters) as f64 / (rows - axis) as f64;
        Entropy {
            value: log_deviation(&scaled) - negentropy(&scaled) + optimism,
            is_singular: false,
            curved,
        }
    }
}

fn log_deviation(centered: &[f64]) -> f64 {
    0.5 * (dot(centered, centered) / centered.len() as f64)
        .max(1e-13)
        .ln()
}
