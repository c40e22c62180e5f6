//! Forward selection, one best term at a time, and backward elimination.

use std::ops::Range;

use super::{Partial, Target};
use crate::inference::tuning::{
    BEND_DEGREE, BENT_RESPONSES, KEPT_SHARE, LEAST_ROWS, OWN_LAG_PVALUE, SERIAL_PVALUE, SHORTLIST,
    SPREAD_PENALTY,
};
use crate::linalg::Columns;
use crate::regression::screen::{LineScreen, best_products};
use crate::regression::statistic::RowDependence;
use crate::regression::{Entry, Predictor, Residuals, Rule, Selection, Span, Term};
use crate::runtime::parallel;
use crate::stats::best_first;
use crate::stats::moments::is_heavy_tailed;
use crate::stats::ranks::shares;

pub(in crate::inference) struct Search<'a> {
    pub(super) target: &'a Target,
    /// The rows at which the target and the terms of the mean have values.
    pub(super) rows: Vec<usize>,
    pub(super) mean: Selection<'a>,
    /// The terms that act on the size of the residual.
    pub(super) spreads: Vec<Entry>,
    /// Each row's group, if the groups have means of their own.
    groups: Option<&'a [u32]>,
    /// The predictors that are the target's own past. Every series has as many lags.
    own_lags: Range<usize>,
    /// Each predictor that has been chosen, with the evidence of its first term.
    history: Vec<(usize, f64)>,
    lines: LineScreen,
    /// The best products of the last scan.
    products: Vec<Term>,
    /// Whether no more terms of the mean can enter.
    is_mean_settled: bool,
    /// The predictors that there were when every term was last offered a finer one.
    refined_with: usize,
}

impl<'a> Search<'a> {
    /// A search in which each predictor that adds nothing enters with chance `pvalue`.
    pub fn new(predictors: &'a [Predictor<'a>], target: &'a Target, pvalue: f64) -> Self {
        let mut search = Self {
            mean: Selection::new(
                predictors,
                None,
                Span::new(target.rows.len()),
                Rule::at(pvalue),
            ),
            rows: Vec::new(),
            spreads: Vec::new(),
            groups: None,
            own_lags: 0..0,
            history: Vec::new(),
            lines: LineScreen::default(),
            products: Vec::new(),
            is_mean_settled: false,
            refined_with: 0,
            target,
        };
        search.refit(Vec::new());
        search
    }

    /// Starts a search of series from the target's own past, and from the groups' means if they
    /// differ. Needless means would bias the lags of short trials. `groups` holds each row's group.
    #[must_use]
    pub fn in_time(mut self, own_lags: Range<usize>, groups: Option<&'a [u32]>) -> Self {
        self.mean.rule.rows = RowDependence::Serial;
        self.own_lags = own_lags.clone();
        for term in own_lags.map(Term::line) {
            if let Some(entry) =
                self.mean
                    .best(self.mean.residuals(), [term], self.threshold_for(term))
            {
                self.add(entry);
            }
        }

        if let Some(codes) = groups {
            let finer = self.mean.span().stratified(&self.codes(codes));
            if self.mean.residuals().likelihood_of_strata(&finer) > -SERIAL_PVALUE.ln() {
                self.groups = groups;
                self.refit(self.mean.entries().to_vec());
            }
        }
        self
    }

    /// The chosen predictors, in order of entry.
    pub fn members(&self) -> Vec<usize> {
        let is_chosen = |member: &usize| {
            self.entries()
                .any(|entry| entry.term.members().contains(member))
        };
        self.history
            .iter()
            .map(|&(member, _)| member)
            .filter(is_chosen)
            .collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.mean.entries().iter().chain(&self.spreads)
    }

    /// The columns of the regression of the mean.
    pub fn columns(&self) -> usize {
        self.mean.span().columns().width()
    }

    /// The -log p with which a chosen predictor first entered, less its penalty.
    pub fn evidence_at_entry(&self, predictor: usize) -> f64 {
        let first = self
            .history
            .iter()
            .find(|&&(member, _)| member == predictor);
        first.map_or(0.0, |&(_, evidence)| evidence)
    }

    /// Whether both the target and what is left of it have heavy tails, so that a search of its
    /// normal scores would do better.
    pub fn wants_scores(&self) -> bool {
        let is_heavy = |columns: &Columns| columns.iter().any(is_heavy_tailed);
        self.target.is_numbers()
            && is_heavy(self.mean.responses())
            && is_heavy(self.mean.residuals().values)
    }

    /// Adds the best significant term that brings at most `room` new predictors, if there is one.
    pub fn step(&mut self, room: usize) -> bool {
        let span = self.bent();
        let values = span.orthogonalized(self.mean.responses().clone());
        let residuals = Residuals {
            span: &span,
            values: &values,
        };
        if values.is_empty() {
            return false;
        }

        if !self.is_mean_settled {
            let threshold = self.mean.rule.threshold;
            let offers = [
                self.singles(residuals, threshold / 2.0),
                self.products(room),
            ]
            .concat();
            if self.take(residuals, offers, threshold)
                || self.refine_all()
                || self.take(residuals, self.differences(residuals), threshold)
            {
                return true;
            }
            self.products = self.scan(residuals);
            if self.take(residuals, self.products(room), threshold) {
                return true;
            }
            self.is_mean_settled = true;
        }
        self.take_spread(span)
    }

    /// Adds the best new predictor, significant or not, unless none can add anything.
    pub fn force_step(&mut self) -> bool {
        let values = self.mean.residuals().values.copied();
        let span = self.mean.span().clone();
        let residuals = Residuals {
            span: &span,
            values: &values,
        };
        let members = self.members();
        let mut scores = self.lines.scores(&self.mean, &values);
        members.iter().for_each(|&member| scores[member] = 0.0);

        let mut offers = shortlist(scores.into_iter().zip((0..).map(Term::line)));
        offers.extend(curves(&self.mean, residuals, 0.0, &members));
        self.take(residuals, offers, f64::NEG_INFINITY)
    }

    /// Lets products compete from the first step. Otherwise they wait until nothing else enters.
    pub fn scan_products(&mut self) {
        self.products = self.scan(self.mean.residuals());
    }

    /// Removes the weakest term for as long as one fails given the others.
    pub fn prune(&mut self) {
        let mut partial = self.partial();
        let entries = Vec::from_iter(self.entries().copied());
        let mut kept = Vec::from_iter(0..entries.len());
        let means = self.mean.entries().len();
        loop {
            let needed = |place: usize| match place < means {
                true => self.threshold_for(entries[place].term),
                false => self.mean.rule.threshold,
            };
            let shortfalls = kept
                .iter()
                .map(|&place| (needed(place) - partial.evidence(place), place));
            let Some(&weakest) = best_first(shortfalls).first() else {
                break;
            };
            partial.remove(weakest);
            kept.retain(|&place| place != weakest);
        }

        let (of_mean, of_spread) = kept.split_at(kept.partition_point(|&place| place < means));
        self.spreads = of_spread.iter().map(|&place| entries[place]).collect();
        if of_mean.len() < means {
            self.refit(of_mean.iter().map(|&place| entries[place]).collect());
        }
    }

    /// Gives each curve's place to one of its predictor's `rivals` that does better there, now that
    /// the other terms are known. Says whether any did.
    pub fn exchange(&mut self, rivals: impl Fn(usize) -> Vec<usize>) -> bool {
        let partial = self.partial();
        let mut entries = self.mean.entries().to_vec();
        let mut is_changed = false;
        for place in 0..entries.len() {
            let &[member] = entries[place].term.members() else {
                continue;
            };
            let is_unused =
                |&rival: &usize| entries.iter().all(|entry| entry.term.members() != [rival]);
            let rivals = rivals(member).into_iter().filter(is_unused);
            let mut rivals =
                rivals.map(|rival| Term::new(&[rival], entries[place].term.resolution));
            if let Some(rival) = rivals.find(|&rival| partial.is_outdone(place, rival)) {
                entries[place].term = rival;
                is_changed = true;
            }
        }

        if is_changed {
            entries.iter().for_each(|&entry| self.record(entry));
            self.refit(entries);
        }
        is_changed
    }

    pub fn partial(&self) -> Partial<'_> {
        Partial::new(self)
    }

    /// The span of no term at all.
    pub(super) fn means(&self) -> Span<'static> {
        let constant = Span::new(self.rows.len());
        self.groups.map_or(constant.clone(), |groups| {
            constant.stratified(&self.codes(groups))
        })
    }

    /// The rank of the size of what a span leaves of the target. Classes have no spread.
    pub(super) fn sizes(&self, span: &Span) -> Columns<'static> {
        let residuals =
            span.orthogonalized(self.mean.responses().first(self.target.is_numbers().into()));
        let ranked =
            |residual: &[f64]| shares(&Vec::from_iter(residual.iter().map(|value| value.abs())));
        Columns::new(self.rows.len(), residuals.iter().map(ranked))
    }

    /// Those of some codes that belong to the search's rows.
    fn codes(&self, codes: &[u32]) -> Vec<u32> {
        self.rows.iter().map(|&row| codes[row]).collect()
    }

    fn threshold_for(&self, term: Term) -> f64 {
        match term.is_line() && self.own_lags.contains(&term.members()[0]) {
            true => self.mean.rule.threshold.min(-OWN_LAG_PVALUE.ln()),
            false => self.mean.rule.threshold,
        }
    }

    /// A regression of some responses on the search's rows, which has some terms already.
    fn selection(
        &self,
        span: Span<'a>,
        entries: &[Entry],
        responses: Columns<'static>,
    ) -> Selection<'a> {
        let rows = (self.rows.len() < self.target.response.rows()).then(|| self.rows.clone());
        let mut selection = Selection::new(self.mean.predictors(), rows, span, self.mean.rule);
        entries.iter().for_each(|&entry| selection.add(entry));
        selection.explain(responses);
        selection
    }

    /// Fits the mean afresh, on the rows that its terms allow.
    fn refit(&mut self, entries: Vec<Entry>) {
        self.rows.clone_from(&self.target.rows);
        for entry in &entries {
            self.drop_missing(entry.term);
        }
        self.mean = self.selection(
            self.means(),
            &entries,
            self.target.response.select(&self.rows),
        );
        self.lines = LineScreen::default();
    }

    /// Drops the rows where a term is missing, unless they are too many. Says whether it did.
    fn drop_missing(&mut self, term: Term) -> bool {
        let mut left = self.rows.clone();
        for member in self.mean.predictors_of(term.members()) {
            left.retain(|&row| {
                member.present().get(row) != Some(&false) || member.is_missing_a_value
            });
        }
        let least = LEAST_ROWS.max((KEPT_SHARE * self.target.rows.len() as f64) as usize);
        let drops = (least..self.rows.len()).contains(&left.len());
        if drops {
            self.rows = left;
        }
        drops
    }

    fn record(&mut self, entry: Entry) {
        for &member in entry.term.members() {
            if self.history.iter().all(|&(known, _)| known != member) {
                self.history.push((member, entry.evidence));
            }
        }
    }

    fn add(&mut self, entry: Entry) {
        self.record(entry);
        self.mean.add(entry);
        if self.drop_missing(entry.term) {
            self.refit(self.mean.entries().to_vec());
        }
    }

    fn take(&mut self, residuals: Residuals, offers: Vec<Term>, threshold: f64) -> bool {
        let Some(entry) = self.mean.best(residuals, offers, threshold) else {
            return false;
        };
        self.add(entry);
        self.mean.refine(entry.term);
        true
    }

    fn take_spread(&mut self, span: Span<'a>) -> bool {
        let sizes = self.sizes(&span);
        let spread = self.selection(span, &self.spreads, sizes);
        let threshold = spread.rule.threshold + SPREAD_PENALTY;

        // A spread is a coarse curve.
        let offers = curves(
            &spread,
            spread.residuals(),
            threshold / 3.0,
            &spread.members(),
        );
        let best = spread.best(
            spread.residuals(),
            offers.into_iter().map(|term| term.at(2)),
            threshold,
        );
        if let Some(mut entry) = best {
            entry.evidence -= SPREAD_PENALTY;
            self.record(entry);
            self.spreads.push(entry);
        }
        best.is_some()
    }

    /// The span with curves of the fit. A target that is a function of a sum, as a class is, would
    /// otherwise take up any predictor that echoes the sum.
    fn bent(&self) -> Span<'a> {
        let mut span = self.mean.span().clone();
        for response in self.mean.responses().iter().take(BENT_RESPONSES) {
            if !self.mean.entries().is_empty() && span.has_room(BEND_DEGREE) {
                span.extend(
                    Predictor::new(&self.mean.span().fit(response), false).functions(BEND_DEGREE),
                );
            }
        }
        span
    }

    /// The best lines and curves, by a score of at least `least`.
    fn singles(&mut self, residuals: Residuals, least: f64) -> Vec<Term> {
        let scores = self.lines.scores(&self.mean, residuals.values).into_iter();
        let mut lines = shortlist(scores.map(|score| score - least).zip((0..).map(Term::line)));

        // A curve is tested as a line too.
        let curves = curves(&self.mean, residuals, least, &[]);
        lines.retain(|line| curves.iter().all(|curve| curve.members() != line.members()));
        [lines, curves].concat()
    }

    /// The best steps between two lags of one series.
    fn differences(&self, residuals: Residuals) -> Vec<Term> {
        let lags = self.own_lags.len().max(1);
        let predictors = self.mean.predictors();
        let screen = self.mean.screen(residuals);
        let score = |later: usize| {
            let pairs = predictors[later]
                .line()
                .iter()
                .zip(predictors[later + 1].line());
            let score = screen.of_function(&Vec::from_iter(pairs.map(|(a, b)| a - b)));
            (score, Term::difference(later, later + 1))
        };
        let has_earlier = |&later: &usize| (later + 1) % lags != 0 && !predictors[later].is_label();
        shortlist((0..predictors.len() - 1).filter(has_earlier).map(score))
    }

    /// The best products, scored again with their own variance after a scan that assumes one.
    fn scan(&self, residuals: Residuals) -> Vec<Term> {
        let screen = self.mean.screen(residuals);
        let values = self.mean.all_rows(residuals.values.first(usize::MAX));
        let score = |pair: [usize; 2]| {
            (
                screen.of_product(&self.mean.predictors_of(&pair)),
                Term::new(&pair, 0),
            )
        };
        shortlist(
            best_products(self.mean.predictors(), &values, 10 * SHORTLIST)
                .into_iter()
                .map(score),
        )
    }

    /// Those of the last scan that have not entered, and bring at most `room` new predictors.
    fn products(&self, room: usize) -> Vec<Term> {
        let members = self.members();
        let fits = |term: &Term| {
            term.members()
                .iter()
                .filter(|member| !members.contains(member))
                .count()
                <= room
                && self
                    .entries()
                    .all(|entry| entry.term.members() != term.members())
        };
        self.products.iter().copied().filter(fits).collect()
    }

    /// Offers every term a finer one, if the predictors have grown by a quarter since that was last
    /// done: with less noise left, a faint curve shows. Says whether any was taken.
    fn refine_all(&mut self) -> bool {
        let members = self.members().len();
        if 4 * members <= 5 * self.refined_with {
            return false;
        }
        self.refined_with = members;
        let entries = self.mean.entries().to_vec();
        entries
            .into_iter()
            .filter(|entry| self.mean.refine(entry.term))
            .count()
            > 0
    }
}

/// The best curves, by a score of at least `least`, in any predictors but the `excluded`.
fn curves(
    selection: &Selection,
    residuals: Residuals,
    least: f64,
    excluded: &[usize],
) -> Vec<Term> {
    let screen = selection.screen(residuals);
    let places = (0..selection.predictors().len()).filter(|place| !excluded.contains(place));
    shortlist(parallel::map_if(selection.is_large(), places, |place| {
        let (score, resolution) = screen.of_cells(&[selection.predictor(place)]);
        (score - least, Term::new(&[place], resolution))
    }))
}

fn shortlist(scored: impl IntoIterator<Item = (f64, Term)>) -> Vec<Term> {
    let mut best = best_first(scored);
    best.truncate(SHORTLIST);
    best
}
