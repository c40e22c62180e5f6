//! Forward selection: of the terms that are offered, the one that best explains the residuals
//! enters if it is significant, and can then be made finer for as long as that is significant too.

use std::rc::Rc;

use super::screen::Screen;
use super::statistic::RowDependence;
use super::tuning::{CURVE_PENALTY, EXPANSION_RATE, LEAST_GAIN, NEGLIGIBLE, ROWS_PER_FUNCTION};
use super::{Predictor, Residuals, Span, Term};
use crate::linalg::Columns;
use crate::runtime::is_on;
use crate::stats::{SIGNIFICANT, best_first};

/// What a term must show.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    /// The least -log p, after the term's penalty.
    pub threshold: f64,
    pub rows: RowDependence,
    /// The most columns besides those of lines.
    pub most_curves: usize,
    /// The nats that a finer resolution must add.
    pub least_gain: f64,
}

impl Rule {
    /// Each useless predictor enters with chance `pvalue`.
    pub fn at(pvalue: f64) -> Self {
        Self {
            threshold: -pvalue.ln(),
            rows: RowDependence::Independent,
            most_curves: usize::MAX,
            least_gain: LEAST_GAIN,
        }
    }

    /// For the regression behind an estimate, on this many `predictors` and `rows`.
    pub fn for_estimate(predictors: usize, rows: usize, most_curves: usize) -> Self {
        Self {
            most_curves: most_curves.min(rows / ROWS_PER_FUNCTION),
            ..Self::at(EXPANSION_RATE / predictors.max(1) as f64)
        }
    }
}

/// A term, and its -log p less its penalty when it first entered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Entry {
    pub term: Term,
    pub evidence: f64,
}

pub(crate) struct Selection<'a> {
    pub rule: Rule,
    predictors: &'a [Predictor<'a>],
    /// Further predictors that are functions of those, numbered after them, each with the
    /// parameters that were fitted to find it.
    derived: Vec<(Predictor<'static>, usize)>,
    /// The predictors' rows that the regression has, unless it has them all.
    rows: Option<Vec<usize>>,
    span: Span<'a>,
    responses: Columns<'static>,
    residuals: Columns<'static>,
    entries: Vec<Entry>,
    curves: usize,
}

impl<'a> Selection<'a> {
    /// A regression that starts from a `span`, on all the predictors' rows or on some.
    pub fn new(
        predictors: &'a [Predictor<'a>],
        rows: Option<Vec<usize>>,
        span: Span<'a>,
        rule: Rule,
    ) -> Self {
        Self {
            responses: Columns::empty(span.rows()),
            residuals: Columns::empty(span.rows()),
            derived: Vec::new(),
            entries: Vec::new(),
            curves: 0,
            rule,
            predictors,
            rows,
            span,
        }
    }

    /// Sets what the terms must explain from now on.
    pub fn explain(&mut self, responses: Columns<'static>) {
        self.responses = responses;
        self.update(|_| {});
    }

    /// Changes the span by other means than a term.
    pub fn update(&mut self, change: impl FnOnce(&mut Span<'a>)) {
        change(&mut self.span);
        self.residuals = self.span.orthogonalized(self.responses.clone());
    }

    pub fn span(&self) -> &Span<'a> {
        &self.span
    }

    pub fn responses(&self) -> &Columns<'static> {
        &self.responses
    }

    pub fn residuals(&self) -> Residuals<'_> {
        Residuals {
            span: &self.span,
            values: &self.residuals,
        }
    }

    /// In order of entry.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The predictors of the terms, in order of entry.
    pub fn members(&self) -> Vec<usize> {
        let mut members = Vec::new();
        for member in self.entries.iter().flat_map(|entry| entry.term.members()) {
            if !members.contains(member) {
                members.push(*member);
            }
        }
        members
    }

    /// Whether there is no room for another curve of a few turns.
    pub fn is_full(&self) -> bool {
        self.curves > 0 && self.curves + 8 > self.rule.most_curves
    }

    /// Whether a pass over the predictors is worth several threads.
    pub fn is_large(&self) -> bool {
        self.span.rows() * self.predictors.len() >= 1 << 20
    }

    /// Those that were given, without the derived ones.
    pub fn predictors(&self) -> &'a [Predictor<'a>] {
        self.predictors
    }

    pub fn predictor(&self, place: usize) -> &Predictor<'a> {
        let derived = || &self.derived[place - self.predictors.len()].0;
        self.predictors.get(place).unwrap_or_else(derived)
    }

    pub fn predictors_of(&self, members: &[usize]) -> Vec<&Predictor<'a>> {
        members
            .iter()
            .map(|&member| self.predictor(member))
            .collect()
    }

    /// Adds a predictor that took some `parameters` to find, and returns its place.
    pub(super) fn derive(&mut self, values: &[f64], parameters: usize) -> usize {
        self.derived
            .push((Predictor::new(values, false), parameters));
        self.predictors.len() + self.derived.len() - 1
    }

    /// The parameters that were fitted to find some predictors.
    pub(super) fn hidden_parameters(&self, members: &[usize]) -> usize {
        let derived = members
            .iter()
            .filter_map(|member| member.checked_sub(self.predictors.len()));
        derived.map(|place| self.derived[place].1).sum()
    }

    /// The regression's rows of some columns that have all the predictors' rows.
    pub fn own_rows<'c>(&self, columns: Columns<'c>) -> Columns<'c> {
        self.rows
            .as_ref()
            .map(|rows| columns.select(rows))
            .unwrap_or(columns)
    }

    /// The reverse, with zeros at the other rows.
    pub fn all_rows<'c>(&self, columns: Columns<'c>) -> Columns<'c> {
        let scatter = |rows| columns.scatter(rows, self.predictors[0].line().len());
        self.rows.as_deref().map(scatter).unwrap_or(columns)
    }

    pub fn screen(&self, residuals: Residuals) -> Screen {
        Screen::new(&self.all_rows(residuals.values.first(usize::MAX)))
    }

    /// A term's columns from a resolution on, and where those of each resolution end.
    pub fn columns(&self, term: Term, first: usize) -> (Columns<'static>, Vec<usize>) {
        let (columns, ends) = term.columns(&self.predictors_of(term.members()), first);
        (self.own_rows(columns), ends)
    }

    /// Takes a term at its best resolution, if that is significant.
    pub fn take(&mut self, offer: Term) -> bool {
        let best = self.best(self.residuals(), [offer], self.rule.threshold);
        best.map(|entry| self.add(entry)).is_some()
    }

    /// Gives each code a mean within each of the present strata, if that is significant.
    pub fn take_strata(&mut self, codes: &[u32]) -> bool {
        let finer = self.span.stratified(codes);
        let is_significant =
            self.residuals().likelihood_of_strata(&finer) > self.rule.threshold + SIGNIFICANT;
        if is_significant {
            self.update(|span| *span = finer);
        }
        is_significant
    }

    /// Of the offers that pass a `threshold`, each at its best resolution, the one that fits best
    /// for each new predictor.
    pub fn best(
        &self,
        residuals: Residuals,
        offers: impl IntoIterator<Item = Term>,
        threshold: f64,
    ) -> Option<Entry> {
        if residuals.values.is_empty() {
            return None;
        }
        let members = self.members();

        let mut scored = Vec::new();
        for offer in offers {
            let (offer, first) = self.beyond_entered(offer);
            if first > offer.resolution {
                continue;
            }
            let (block, mut ends) = self.columns(offer, first);
            let (columns, kept) = residuals.span.orthogonalized_above(block, NEGLIGIBLE);
            for end in &mut ends {
                *end = kept.partition_point(|place| place < end);
            }

            let mut newcomers = offer.members().to_vec();
            newcomers.retain(|member| !members.contains(member));
            let columns = Rc::new(columns);
            for ((resolution, &end), fit) in (first..)
                .zip(&ends)
                .zip(residuals.likelihoods(&columns, &ends))
            {
                let term = offer.at(resolution);
                let penalty =
                    term.penalty(self.predictors.len()) + self.hidden_parameters(&newcomers) as f64;
                let has_room = term.is_line() || self.curves + end <= self.rule.most_curves;
                if has_room && fit > 0.0 && fit - penalty > threshold {
                    let merit = fit - penalty - CURVE_PENALTY * f64::from(resolution > 0);
                    let merit = merit / newcomers.len().max(1) as f64;
                    // The order is all that counts, and it must hold for merits below zero too.
                    scored.push((
                        merit.max(0.0) + merit.min(0.0).exp(),
                        (term, penalty, columns.clone(), end),
                    ));
                }
            }
        }

        let mut confirmed = best_first(scored)
            .into_iter()
            .map(|(term, penalty, columns, end)| Entry {
                evidence: residuals.significance(&columns.first(end), self.rule.rows) - penalty,
                term,
            });
        confirmed.find(|entry| entry.evidence > threshold)
    }

    /// Takes a curve one resolution finer with no test, if there is ample room.
    pub fn undersmooth(&mut self, entry: Entry) {
        let (term, first) = self.beyond_entered(entry.term);
        if first > 1 && first == term.resolution && is_on("undersmoothing") {
            let added = self.columns(term, first).0.width();
            if self.curves + added <= self.rule.most_curves
                && self.span.has_room(added + self.span.rows() / 3)
            {
                self.add(Entry { term, ..entry });
            }
        }
    }

    /// Makes a term that has entered finer for as long as that is significant. Says whether it was.
    pub fn refine(&mut self, term: Term) -> bool {
        let threshold = self
            .rule
            .threshold
            .max(self.rule.least_gain * self.span.rows() as f64);
        let mut is_refined = false;
        loop {
            // A small step may show nothing where the next does, as with an odd function.
            let (next, first) = self.beyond_entered(term.at(0));
            let offer = next.at(first + usize::from(first < 3));
            let Some(entry) = self.best(self.residuals(), [offer], threshold) else {
                return is_refined;
            };
            self.add(entry);
            is_refined = true;
        }
    }

    /// Adds a term with no test, in the place of any coarser one.
    pub fn add(&mut self, entry: Entry) {
        let (term, first) = self.beyond_entered(entry.term);
        let (block, _) = self.columns(term, first);
        let before = self.span.columns().width();
        self.update(|span| drop(span.extend(block)));
        if !term.is_line() {
            self.curves += self.span.columns().width() - before;
        }

        match self.entries.iter_mut().find(|old| old.term.is_like(term)) {
            Some(coarser) => coarser.term = term,
            None => self.entries.push(entry),
        }
    }

    /// A term at least one resolution finer than any like it that has entered, if it has such a
    /// resolution, and the first of its resolutions that is new.
    fn beyond_entered(&self, term: Term) -> (Term, usize) {
        match self.entries.iter().find(|old| old.term.is_like(term)) {
            Some(old) => {
                let first = old.term.resolution + 1;
                (old.term.at(term.resolution.max(first)), first)
            }
            None => (term, 0),
        }
    }
}
