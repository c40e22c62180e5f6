//! The functions of some columns that explain some responses, by projection pursuit.
//!
//! Each round offers a [`Selection`] the lines, and then every curve and surface that the screen
//! favors. Besides the columns, those may be of a radius, of the fit so far, or of a direction in
//! which the residuals bend.

use super::screen::{LineScreen, Screen, best_products};
use super::tuning::{MOST_ACTIVE, MOST_TARGETS};
use super::{Entry, Predictor, Rule, Selection, Span, Term, orthonormal};
use crate::linalg::{Columns, Matrix, eigenvectors, elementwise, singular_vectors};
use crate::numeric::lanes::dot;
use crate::runtime::{is_on, parallel};
use crate::stats::{SIGNIFICANT, best_first};

/// Hidden bends are sought for as many residuals as keep their number times the columns within this.
const SEARCHED_COLUMNS: usize = 256;

pub(crate) struct Expansion<'a> {
    pub selection: Selection<'a>,
    /// The span of the predictors' values, orthonormal.
    white: Columns<'a>,
    lines: LineScreen,
    /// Whether the regression holds every linear function.
    has_lines: bool,
    /// The predictors that are tried in surfaces.
    active: Vec<usize>,
    /// For how many of the residuals to seek bends that no column shows alone. The cost grows as
    /// the square of the columns.
    pub searched: usize,
}

impl<'a> Expansion<'a> {
    pub fn new(predictors: &'a [Predictor<'a>], white: Columns<'a>, rule: Rule) -> Self {
        Self {
            selection: Selection::new(predictors, None, Span::new(white.rows()), rule),
            lines: LineScreen::default(),
            has_lines: false,
            active: Vec::new(),
            searched: (SEARCHED_COLUMNS / predictors.len().max(1)).max(2),
            white,
        }
    }

    /// Starts from a span that holds every linear function.
    #[must_use]
    pub fn with_span(mut self, span: Span<'a>) -> Self {
        self.selection.update(|own| *own = span);
        self.has_lines = true;
        self
    }

    /// Starts from every linear function, with no test.
    #[must_use]
    pub fn with_lines(self) -> Self {
        let span = Span::of(self.white.clone());
        self.with_span(span)
    }

    /// With some more functions of the columns to try, alone and in surfaces.
    #[must_use]
    pub fn with_sources(mut self, sources: &Columns) -> Self {
        for source in sources.iter() {
            self.active.push(self.selection.derive(source, 0));
        }
        self
    }

    pub fn span(&self) -> &Span<'a> {
        self.selection.span()
    }

    /// The orthonormal functions that have been taken.
    pub fn basis(&self) -> &Columns<'a> {
        self.span().columns()
    }

    /// Their number, and the parameters that were fitted to find directions.
    pub fn parameters(&self) -> usize {
        self.basis().width() + self.selection.hidden_parameters(&self.selection.members())
    }

    /// The few columns and directions that the terms are mostly functions of. None if they are all
    /// lines.
    pub fn arguments(&self) -> Columns<'static> {
        let entries = self.selection.entries();
        let mut arguments = Columns::empty(self.white.rows());
        if entries.iter().all(|entry| entry.term.is_line()) {
            return arguments;
        }

        let terms = entries
            .iter()
            .filter(|entry| !(self.has_lines && entry.term.is_line()));
        for &member in terms.flat_map(|entry| entry.term.members()) {
            let values = Columns::single(self.selection.predictor(member).values());
            let is_linear = self.white.cross(&values).squared_norm_l2() > 0.98;
            let is_new = orthonormal(arguments.clone())
                .cross(&values)
                .squared_norm_l2()
                < 0.98;
            if is_linear && is_new {
                arguments.extend(values.iter());
            }
        }
        arguments
    }

    /// The combinations of the basis that explain some responses beyond chance, the best first.
    pub fn fitted(&self, responses: &Columns) -> Columns<'static> {
        strong_combinations(self.basis(), &orthonormal(responses.clone()))
    }

    /// Takes terms until a round finds none, for at most this many `rounds`.
    pub fn fit(&mut self, responses: &Columns, rounds: usize) {
        for _ in 0..rounds {
            if !self.grow(responses) {
                break;
            }
        }
    }

    /// The same, and then takes each new curve finer than it need be. What it would leave is too
    /// faint to be seen in one response, but two responses share it.
    pub fn fit_finely(&mut self, responses: &Columns, rounds: usize) {
        let known = self.selection.entries().to_vec();
        self.fit(responses, rounds);
        for entry in self.entries_since(&known) {
            self.selection.undersmooth(entry);
        }
    }

    fn entries_since(&self, known: &[Entry]) -> Vec<Entry> {
        self.selection
            .entries()
            .iter()
            .copied()
            .filter(|entry| !known.contains(entry))
            .collect()
    }

    /// One round, which says whether it took anything.
    pub fn grow(&mut self, responses: &Columns) -> bool {
        let before = self.basis().width();
        self.selection.explain(responses.copied());
        if self.is_finished() {
            return false;
        }
        if !self.has_lines {
            self.take_lines();
        }

        if !self.is_finished() && !self.selection.is_full() {
            let offers = self.offers();
            let known = self.selection.entries().to_vec();
            self.take_each(offers);

            // Only now, or one fine curve would stand in for the coarse terms that are to come.
            for entry in self.entries_since(&known) {
                self.selection.refine(entry.term);
            }
        }
        self.basis().width() > before
    }

    fn is_finished(&self) -> bool {
        self.selection.residuals().values.is_empty() || self.selection.predictors().is_empty()
    }

    /// The few columns that matter most, and then all of them if the rest matter too.
    fn take_lines(&mut self) {
        let threshold = self.selection.rule.threshold;
        for _ in 0..MOST_ACTIVE {
            let scores = self
                .lines
                .scores(&self.selection, self.selection.residuals().values);
            let scored = scores.into_iter().map(|score| score - threshold / 2.0);
            let offers = best_first(scored.zip((0..).map(Term::line)));
            if !offers
                .first()
                .is_some_and(|&line| self.selection.take(line))
            {
                break;
            }
        }

        // Orthonormal columns are scored without the cost of a regression.
        let residuals = self.selection.residuals();
        let explained = self.white.cross(residuals.values).squared_norm_l2();
        let unused = self.white.width().saturating_sub(self.basis().width());
        if explained * self.white.rows() as f64 > (unused * residuals.values.width()) as f64 {
            let rest = self.span().orthogonalized(self.white.clone());
            if self.span().has_room(0)
                && residuals.significance(&rest, self.selection.rule.rows) > threshold
            {
                self.selection.update(|span| drop(span.extend(rest)));
                self.has_lines = true;
            }
        }
    }

    /// The sets of predictors whose curves and surfaces are worth screening.
    fn offers(&mut self) -> Vec<Vec<usize>> {
        let width = self.selection.predictors().len();
        let residuals = self.selection.residuals().values.copied();

        // A curve of the fit turns a sum into a function of a sum.
        let mut members = self.selection.members();
        let mut offers = Vec::new();
        if width > 1 && is_on("curves of the fit") {
            let fits = self.fitted(self.selection.responses());
            offers.extend(
                fits.iter()
                    .take(1)
                    .flat_map(|fit| self.turns(fit, &residuals)),
            );
            for fit in fits.iter().take(MOST_TARGETS) {
                if !self.is_known(fit, &members) && !self.is_known(fit, &self.active) {
                    members.push(self.selection.derive(fit, 0));
                }
            }
        }
        let singles = (0..width).chain(
            members
                .iter()
                .chain(&self.active)
                .copied()
                .filter(|&member| member >= width),
        );
        offers.extend(singles.map(|single| vec![single]));

        // Fits come before columns, since the columns may be many.
        members.sort_by_key(|&member| member < width);
        for member in members {
            self.activate(member);
        }
        let mut crossed = self.active.clone();
        crossed.extend(
            (0..width).filter(|column| width <= MOST_ACTIVE && !self.active.contains(column)),
        );
        let columns = Vec::from_iter(crossed.iter().copied().filter(|&member| member < width));
        for (place, &first) in crossed.iter().enumerate().filter(|_| is_on("surfaces")) {
            offers.extend(
                crossed[place + 1..]
                    .iter()
                    .map(|&second| vec![first, second]),
            );
        }
        for (place, &first) in columns.iter().enumerate().filter(|_| is_on("triples")) {
            for (place, &second) in columns.iter().enumerate().skip(place + 1) {
                offers.extend(
                    columns[place + 1..]
                        .iter()
                        .map(|&third| vec![first, second, third]),
                );
            }
        }

        if self.white.width() > 1 {
            offers.extend(self.bends(&residuals.first(self.searched)));
        }
        offers.sort_unstable();
        offers.dedup();
        offers
    }

    /// For each curve g(s) of a direction s, the term g′(s) δ that turns s toward where the curve
    /// would `fit` better. It is a step of Gauss and Newton's method.
    fn turns(&mut self, fit: &[f64], residuals: &Columns) -> Vec<Vec<usize>> {
        let mut offers = Vec::new();
        for entry in self
            .selection
            .entries()
            .to_vec()
            .into_iter()
            .filter(|_| is_on("turns"))
        {
            if let &[member] = entry.term.members()
                && member >= self.selection.predictors().len()
                && entry.term.resolution > 1
            {
                let slopes = self.selection.predictor(member).slopes(fit);
                let weighted = orthonormal(residuals.weighted(&slopes));
                for direction in strong_combinations(&self.white, &weighted).iter().take(1) {
                    offers.push(vec![
                        self.selection
                            .derive(&elementwise(&slopes, direction), self.white.width()),
                    ]);
                }
            }
        }
        offers
    }

    /// The products of columns, and the principal Hessian directions (Li, 1992), of some residuals.
    fn bends(&mut self, residuals: &Columns) -> Vec<Vec<usize>> {
        let mut offers = Vec::new();
        let predictors = self.selection.predictors();
        if predictors.len() > MOST_ACTIVE && !residuals.is_empty() {
            offers.extend(
                best_products(predictors, residuals, 2 * MOST_ACTIVE)
                    .into_iter()
                    .map(Vec::from),
            );
        }

        // By chance the eigenvalues fill Wigner's semicircle.
        let width = self.white.width();
        let edge = (2.0 * (width as f64).sqrt() + SIGNIFICANT) / (self.white.rows() as f64).sqrt();
        for residual in residuals.iter().filter(|_| is_on("Hessian directions")) {
            let (values, vectors) = eigenvectors(&self.white.weighted(residual).cross(&self.white));
            let strong = best_first(values.iter().map(|value| value.abs() - edge).zip(0..));
            let weights =
                Matrix::from_fn(width, strong.len().min(3), |i, j| vectors[(i, strong[j])]);
            for direction in self.white.combined(weights.as_ref()).iter() {
                offers.push(vec![self.selection.derive(direction, width)]);
            }
        }
        offers
    }

    /// Tests the offers in order of their scores, unless earlier ones have taken what they showed.
    fn take_each(&mut self, offers: Vec<Vec<usize>>) {
        let mut screen = self.selection.screen(self.selection.residuals());
        let is_large = offers.len() * self.white.rows() >= 1 << 18;
        let scores = parallel::map_if(is_large, &offers, |members| self.score(&screen, members).0);

        for members in best_first(scores.into_iter().zip(offers)) {
            let (score, term) = self.score(&screen, &members);
            if score > 0.0 && !self.selection.is_full() && self.selection.take(term) {
                members.iter().for_each(|&member| self.activate(member));

                // A curve in a product is cheaper than a fine surface.
                if let [first, second] = self.selection.predictors_of(&members)[..]
                    && is_on("curves of products")
                {
                    let product = self
                        .selection
                        .derive(&elementwise(first.line(), second.line()), 0);
                    self.selection.take(Term::new(&[product], 4));
                }
                screen = self.selection.screen(self.selection.residuals());
            }
        }
    }

    /// A score that is positive if a term of these predictors is worth a test, and that term.
    fn score(&self, screen: &Screen, members: &[usize]) -> (f64, Term) {
        let predictors = self.selection.predictors_of(members);
        let (mut score, mut resolution) = screen.of_cells(&predictors);
        let hidden = self.selection.hidden_parameters(members) as f64;
        if members.len() > 1 || hidden > 0.0 {
            let by_product = screen.of_product(&predictors);
            if by_product > score {
                (score, resolution) = (by_product, 0);
            }
        }

        // Cells see what any one member explains too, so simpler terms go first.
        let term = Term::new(members, resolution);
        let needed =
            self.selection.rule.threshold + term.penalty(self.selection.predictors().len());
        (
            (score - needed / 2.0 - hidden / 2.0) / members.len().pow(2) as f64,
            term,
        )
    }

    /// Tries a predictor in surfaces from now on, unless there is one much like it.
    fn activate(&mut self, member: usize) {
        let line = self.selection.predictor(member).line();
        if self.active.len() < MOST_ACTIVE && !self.is_known(line, &self.active) {
            self.active.push(member);
        }
    }

    /// Whether some values of unit variance are nearly those of one of these predictors.
    fn is_known(&self, values: &[f64], members: &[usize]) -> bool {
        let is_like = |other: &[f64]| (dot(values, other) / values.len() as f64).abs() > 0.99;
        let mut predictors = self.selection.predictors_of(members).into_iter();
        predictors.any(|other| is_like(other.line()) || is_like(other.values()))
    }
}

/// The largest correlation that chance gives between two sets of functions of these `widths`: the
/// edge of Wachter's law, and a margin.
pub(super) fn chance_correlation(widths: [usize; 2], rows: usize) -> f64 {
    let [first, second] = widths.map(|width| (width as f64 / rows as f64).min(0.5));
    let edge = (first * (1.0 - second)).sqrt() + (second * (1.0 - first)).sqrt();
    edge + (1.0 - edge * edge) * 0.5 * SIGNIFICANT / (rows as f64).sqrt()
}

/// The combinations of orthonormal functions that explain orthonormal responses beyond chance.
fn strong_combinations(functions: &Columns, responses: &Columns) -> Columns<'static> {
    let floor = chance_correlation([functions.width(), responses.width()], responses.rows());
    functions.combined(
        singular_vectors(&functions.cross(responses), floor)
            .1
            .as_ref(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::special::normal_quantile;
    use crate::regression::Design;
    use crate::stats::gaussian::white_noise;

    /// The share of a function's variance that is left, beside noise of deviation 0.3.
    fn unexplained(function: fn(&[f64]) -> f64) -> f64 {
        let columns = white_noise(4000, 13, Random::new(0), normal_quantile);
        let row = |row: usize| Vec::from_iter(columns.iter().map(|column| column[row]));
        let truth = Vec::from_iter((0..4000).map(|place| function(&row(place))));
        let noisy = truth
            .iter()
            .zip(columns.column(12))
            .map(|(truth, noise)| truth + 0.3 * noise);
        let noisy = Vec::from_iter(noisy);

        let design = Design::new(&columns.first(12));
        let mut expansion = design.expansion(160);
        expansion.fit(&Columns::single(&noisy[..]), 4);
        let errors = expansion.span().fit(&noisy).into_iter().zip(&truth);
        errors
            .map(|(fit, truth)| (fit - truth).powi(2))
            .sum::<f64>()
            / dot(&truth, &truth)
    }

    #[test]
    fn curves_products_and_directions_are_found() {
        assert!(unexplained(|x| (3.0 * x[7]).sin()) < 0.02);
        assert!(unexplained(|x| x[2] * x[9]) < 0.02);
        assert!(unexplained(|x| (x[..12].iter().sum::<f64>() / 3.0).powi(2)) < 0.05);
        assert!(unexplained(|x| (x[..12].iter().sum::<f64>() / 3.0).tanh()) < 0.02);
    }
}
