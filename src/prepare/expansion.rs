//! The functions of many columns that explain some targets, found a few at a time.
//!
//! A source is a column, a radius, or a direction in which the residuals bend. Each step scores
//! every source, and the products of those that look promising, against the residuals. The best
//! then climb a ladder from a straight line to a fine spline, for as long as a test shows a gain.

use std::borrow::Cow;
use std::collections::BTreeSet;

use nalgebra::DMatrix;

use super::spread::normal_scores;
use super::terms::{Score, Term};
use crate::numeric::columns::{Columns, eigenvectors, product, singular_vectors};
use crate::numeric::lanes::dot;
use crate::plan::tuning::{ROWS_PER_FEATURE, SIGNIFICANT, TERM_SURPRISE};

/// Columns of order 1 are collinear in a direction of less variance than this.
pub(crate) const COLLINEAR: f64 = 1e-9;
/// The most sources that are tried in pairs.
const MOST_ACTIVE: usize = 9;
/// The most columns that enter alone, before all are tried together.
const MOST_SINGLES: usize = 8;
/// The most products of two columns that one step tries.
const MOST_PRODUCTS: usize = 24;

pub(crate) struct Expansion<'a> {
    /// The orthonormal functions that have been taken.
    pub basis: Columns<'static>,
    /// The parameters that were fitted to find directions, which the basis does not count.
    pub hidden: usize,
    /// How many of the functions are curved, and may be.
    curves: usize,
    most_curves: usize,
    columns: &'a Columns<'a>,
    /// The span of the columns, orthonormal.
    white: &'a Columns<'a>,
    /// Whether the targets are residuals of a regression on all the columns already.
    is_past_linear: bool,
    /// The columns, and then radii and directions.
    sources: Vec<Cow<'a, [f64]>>,
    /// The sources that are tried in pairs.
    active: Vec<usize>,
    /// How many of those were offered at the start.
    offered: usize,
    taken: BTreeSet<(TermSources, usize)>,
}

/// A source, or two.
type TermSources = (usize, Option<usize>);

impl<'a> Expansion<'a> {
    /// The `columns` are centered and of order 1, and `white` is their span.
    pub fn new(columns: &'a Columns<'a>, white: &'a Columns<'a>, most_curves: usize) -> Self {
        Self {
            most_curves: most_curves.min(columns.rows() / ROWS_PER_FEATURE),
            curves: 0,
            basis: Columns::empty(columns.rows()),
            hidden: 0,
            columns,
            white,
            is_past_linear: false,
            sources: columns.iter().map(Cow::Borrowed).collect(),
            active: Vec::new(),
            offered: 0,
            taken: BTreeSet::new(),
        }
    }

    /// For targets from which a regression on all the columns has been taken away.
    #[must_use]
    pub fn past_linear(mut self) -> Self {
        self.is_past_linear = true;
        self
    }

    /// With some more functions of the columns to try, alone and in pairs.
    #[must_use]
    pub fn with_sources(mut self, sources: impl IntoIterator<Item = &'a [f64]>) -> Self {
        for source in sources {
            self.active.push(self.sources.len());
            self.sources.push(source.into());
            self.offered += 1;
        }
        self
    }

    /// The columns and directions that the functions are mostly of.
    pub fn arguments(&self) -> Columns<'static> {
        let found = self.active.iter().skip(self.offered);
        Columns::new(
            self.basis.rows(),
            found.map(|&source| &self.sources[source]),
        )
    }

    pub fn parameters(&self) -> usize {
        self.basis.width() + self.hidden
    }

    /// Whether there is no room for another curve.
    pub fn is_full(&self) -> bool {
        self.curves >= self.most_curves
    }

    /// Takes every linear function, with no test.
    pub fn take_linear(&mut self) {
        self.basis.extend(self.novel(self.white.clone()).iter());
    }

    /// One step, which says whether it took anything. Bends that no column shows alone are sought
    /// for the first `searched` targets, at a cost that grows as the square of the columns.
    pub fn grow(&mut self, targets: &Columns, searched: usize) -> bool {
        let before = self.basis.width();
        let mut residuals = targets.clone().centered();
        residuals.remove(&self.basis);
        let mut residuals = residuals.orthonormal(COLLINEAR);
        if residuals.is_empty() || self.white.is_empty() {
            return false;
        }
        if !self.is_past_linear {
            self.grow_linear(&mut residuals);
        }
        if self.is_full() {
            return self.basis.width() > before;
        }

        let known = self.sources.len();
        let mut candidates: Vec<TermSources> = (0..known).map(|source| (source, None)).collect();
        for (place, &first) in self.active.iter().enumerate() {
            let earlier = self.active[..place].iter();
            candidates.extend(earlier.map(|&second| pair(first, second)));
        }
        candidates.extend(self.interactions(&residuals));
        for residual in residuals.iter().take(searched) {
            candidates.extend(self.bends(residual));
        }
        candidates.sort_unstable();
        candidates.dedup();

        // A new direction was fitted to these residuals, so it must promise more.
        let is_fitted = |(first, second): TermSources| first.max(second.unwrap_or(0)) >= known;
        let promise = |candidate: TermSources| {
            let promise = self.promise(candidate, &residuals);
            match is_fitted(candidate) {
                true => 0.9 * promise - self.white.width() as f64,
                false => promise,
            }
        };
        for candidate in best_first(candidates, promise) {
            let handicap = if is_fitted(candidate) {
                self.white.width()
            } else {
                0
            };
            if self.climb(candidate, handicap, &mut residuals) {
                self.hidden += handicap;
                self.activate(candidate.0);
                candidate
                    .1
                    .into_iter()
                    .for_each(|other| self.activate(other));
            }
        }
        self.basis.width() > before
    }

    /// The combinations of the basis that explain the targets beyond chance, the best first.
    pub fn fitted(&self, targets: &Columns) -> Columns<'static> {
        let targets = targets.clone().centered().orthonormal(COLLINEAR);
        strong_combinations(&self.basis, &targets)
    }

    /// The few columns that matter most, and then all of them if the rest matter too.
    fn grow_linear(&mut self, residuals: &mut Columns) {
        let before = residuals.clone();
        let taken = self.basis.width();
        let surprise = self.surprise();
        let promise = |axis: usize| {
            let term = Term::Single(self.columns.column(axis));
            term.straight_score(residuals).margin(surprise)
        };
        let singles = best_first(0..self.columns.width(), promise);
        for &axis in singles.iter().take(MOST_SINGLES) {
            let column = Columns::new(residuals.rows(), [self.columns.column(axis)]);
            self.try_functions(column, surprise, 0, residuals);
        }

        // Orthonormal columns are scored without the cost of a regression.
        let together = Score {
            squares: self.white.cross(residuals).norm_squared() * residuals.rows() as f64,
            freedom: (self.white.width().saturating_sub(self.basis.width()) * residuals.width())
                as f64,
        };
        if together.margin(TERM_SURPRISE) > 0.0 {
            self.try_functions(self.white.clone(), TERM_SURPRISE, 0, residuals);
        }

        let linear = Columns::new(residuals.rows(), self.basis.iter().skip(taken));
        for direction in strong_combinations(&linear, &before)
            .iter()
            .take(MOST_ACTIVE / 2)
        {
            let source = self.add_source(direction);
            self.activate(source);
        }
    }

    /// The columns and directions whose product with an active source explains the residuals.
    fn interactions(&mut self, residuals: &Columns) -> Vec<TermSources> {
        let mut candidates = Vec::new();
        for source in self.active.clone() {
            let weighted = residuals.weighted(&self.sources[source]);
            let scores = self.columns.cross(&weighted);
            let best = (0..scores.nrows())
                .max_by(|&a, &b| scores.row(a).norm().total_cmp(&scores.row(b).norm()));
            candidates.extend(best.map(|axis| pair(source, axis)));

            let weighted = weighted.orthonormal(COLLINEAR);
            for direction in strong_combinations(self.white, &weighted).iter().take(2) {
                candidates.push(pair(source, self.add_source(direction)));
            }
        }
        candidates
    }

    /// The products of columns, and the principal Hessian directions (Li, 1992), of one residual.
    fn bends(&mut self, residual: &[f64]) -> Vec<TermSources> {
        let rows = residual.len() as f64;
        let hessian = self.columns.weighted(residual).cross(self.columns);
        let width = hessian.nrows();
        let products = (0..width).flat_map(|first| (0..first).map(move |second| (first, second)));
        let promise = |entry: (usize, usize)| rows * hessian[entry].powi(2) - 2.0 * self.surprise();
        let products = best_first(products, promise)
            .into_iter()
            .take(MOST_PRODUCTS);
        let mut candidates: Vec<TermSources> = products.map(|(a, b)| pair(a, b)).collect();

        // By chance the eigenvalues fill Wigner's semicircle.
        let hessian = self.white.weighted(residual).cross(self.white);
        let edge = (2.0 * (hessian.nrows() as f64).sqrt() + SIGNIFICANT) / rows.sqrt();
        let (values, vectors) = eigenvectors(hessian);
        let strong = best_first(0..values.len(), |place| values[place].abs() - edge);
        let weights: DMatrix<f64> = vectors.select_columns(&strong[..strong.len().min(3)]);
        for direction in self.white.combined(&weights).iter() {
            candidates.push((self.add_source(direction), None));
        }
        candidates
    }

    fn add_source(&mut self, values: &[f64]) -> usize {
        self.sources.push(values.to_vec().into());
        self.sources.len() - 1
    }

    /// Tries a source in pairs from now on, unless there is one much like it.
    fn activate(&mut self, source: usize) {
        let values = &self.sources[source];
        let is_like = |&other: &usize| {
            let other = &self.sources[other];
            dot(values, other).powi(2) > 0.98 * dot(values, values) * dot(other, other)
        };
        if self.active.len() < MOST_ACTIVE && !self.active.iter().any(is_like) {
            self.active.push(source);
        }
    }

    fn term(&self, (first, second): TermSources) -> Term<'_> {
        match second {
            Some(second) => Term::Pair(&self.sources[first], &self.sources[second]),
            None => Term::Single(&self.sources[first]),
        }
    }

    /// Minus the log of the chance that a useless term may have, among so many.
    fn surprise(&self) -> f64 {
        TERM_SURPRISE + (self.columns.width() as f64).ln()
    }

    /// Positive if a candidate is worth a test.
    fn promise(&self, candidate: TermSources, residuals: &Columns) -> f64 {
        let term = self.term(candidate);
        let straight = term.straight_score(residuals).margin(self.surprise());
        straight.max(term.curved_score(residuals).margin(TERM_SURPRISE))
    }

    /// Takes the rungs of a candidate that pass their test, and says whether any did.
    fn climb(&mut self, candidate: TermSources, handicap: usize, residuals: &mut Columns) -> bool {
        let surprise = self.surprise();
        let before = self.basis.width();
        for rung in 0.. {
            if self.taken.contains(&(candidate, rung)) {
                continue;
            }
            let promise = self.promise(candidate, residuals);
            let functions = (promise > 0.0).then(|| self.term(candidate).functions(rung));
            let Some(functions) = functions.flatten() else {
                break;
            };
            // A curve must earn more than the noise that it brings.
            let handicap = handicap + functions.width() * residuals.width() / 2;
            if promise <= handicap as f64 || self.is_full() || functions.width() > self.most_curves
            {
                break;
            }

            let taken = self.basis.width();
            if self.try_functions(functions, surprise, handicap, residuals) {
                self.taken.insert((candidate, rung));
                self.curves += self.basis.width() - taken;
                if let (Term::Pair(first, second), 0) = (self.term(candidate), rung) {
                    // A product is a source too, and a curve in it is cheaper than a surface.
                    let source = self.add_source(&normal_scores(&product(first, second)));
                    self.climb((source, None), 0, residuals);
                }
            }
        }
        self.basis.width() > before
    }

    /// Takes some functions if they explain more than chance would, with so many more parameters.
    fn try_functions(
        &mut self,
        functions: Columns,
        surprise: f64,
        handicap: usize,
        residuals: &mut Columns,
    ) -> bool {
        let novel = self.novel(functions);
        let rows = residuals.rows() as f64;
        let freedom = (novel.width() * residuals.width()) as f64;
        // The variance is taken row by row, since functions and residuals may be large together.
        let left = rows - self.basis.width() as f64;
        let variance = dot(&novel.squared_norms(), &residuals.squared_norms()) / (left * freedom);
        let score = Score {
            squares: rows * novel.cross(residuals).norm_squared() / variance,
            freedom: freedom + handicap as f64,
        };

        let passes = !novel.is_empty() && variance > COLLINEAR && score.margin(surprise) > 0.0;
        if passes {
            residuals.remove(&novel);
            self.basis.extend(novel.iter());
        }
        passes
    }

    /// What the basis lacks of some functions, leaving out any part that rests on less than a row.
    fn novel(&self, functions: Columns) -> Columns<'static> {
        let mut functions = functions.centered();
        if self.is_past_linear {
            functions.remove(self.white);
        }
        functions.remove(&self.basis);
        functions.orthonormal(0.1 / functions.rows() as f64)
    }
}

fn pair(first: usize, second: usize) -> TermSources {
    (first.max(second), Some(first.min(second)))
}

/// The items of positive promise, the greatest first.
pub(super) fn best_first<T: Copy>(
    items: impl IntoIterator<Item = T>,
    promise: impl Fn(T) -> f64,
) -> Vec<T> {
    let scored = items.into_iter().map(|item| (promise(item), item));
    let mut scored: Vec<(f64, T)> = scored.filter(|(promise, _)| *promise > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, item)| item).collect()
}

/// The largest correlation that chance gives between so many functions and so many others: the
/// edge of Wachter's law, and a margin.
pub(super) fn chance_correlation(widths: [usize; 2], rows: usize) -> f64 {
    let [first, second] = widths.map(|width| (width as f64 / rows as f64).min(0.5));
    let edge = (first * (1.0 - second)).sqrt() + (second * (1.0 - first)).sqrt();
    edge + (1.0 - edge * edge) * 0.5 * SIGNIFICANT / (rows as f64).sqrt()
}

/// The combinations of orthonormal functions that explain orthonormal targets beyond chance.
fn strong_combinations(functions: &Columns, targets: &Columns) -> Columns<'static> {
    let floor = chance_correlation([functions.width(), targets.width()], targets.rows());
    functions.combined(&singular_vectors(&functions.cross(targets), floor).1)
}
