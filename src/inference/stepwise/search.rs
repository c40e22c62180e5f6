//! Forward selection and backward elimination.

use std::ops::Range;

use super::candidates::is_heavy_tailed;
use super::model::{ModelTerm, StepwiseModel};
use super::screen::Screen;
use super::target::TargetKind;
use super::{CandidatePool, Partial, Target};
use crate::inference::growth::{Extension, fit_surprise, has_room, highest};
use crate::inference::statistic::{Noise, RowDependence, surprise};
use crate::inference::tuning::{
    BEND_DEGREE, BENT_RESPONSES, CURVE_DEGREE, CURVE_HANDICAP, DETAIL_NATS, GROUP_PVALUE,
    OWN_LAG_PVALUE, SPREAD_DEGREE,
};
use crate::prepare::basis::Ranked;
use crate::prepare::least_squares::{ColumnList, Span, scatter};

pub(in crate::inference) struct StepwiseSearch<'a> {
    model: StepwiseModel<'a>,
    screen: Screen,
    /// The evidence that a term needs: its surprise, less its cost.
    threshold: f64,
    rows: RowDependence,
    /// The candidates that are the target's own past.
    own_lags: Range<usize>,
    /// The best pairs of the last scan.
    products: Vec<(usize, usize)>,
    /// Whether no more terms of the mean can enter.
    is_mean_settled: bool,
    /// The candidates that there were when every term was last offered a finer one.
    refined_with: usize,
    /// Each term that has entered, with its evidence then.
    entries: Vec<(ModelTerm, f64)>,
}

/// A span, and orthonormal columns for what it leaves to explain.
struct Question {
    span: Span,
    residuals: ColumnList,
}

impl Question {
    fn new(span: Span, response: &ColumnList) -> Self {
        Self {
            residuals: span.novel(response.clone()),
            span,
        }
    }
}

impl<'a> StepwiseSearch<'a> {
    /// A search in which each candidate that adds nothing enters with chance `pvalue`.
    pub fn new(pool: &'a CandidatePool<'a>, target: &'a Target, pvalue: f64) -> Self {
        Self {
            model: StepwiseModel::new(pool, target, None, Vec::new()),
            screen: Screen::default(),
            threshold: -pvalue.ln(),
            rows: RowDependence::Independent,
            own_lags: 0..0,
            products: Vec::new(),
            is_mean_settled: false,
            refined_with: 0,
            entries: Vec::new(),
        }
    }

    /// Starts a search of series from the target's own past, and from the groups' means if they
    /// differ. `groups` holds each row's group.
    #[must_use]
    pub fn in_time(mut self, own_lags: Range<usize>, groups: Option<&'a [u32]>) -> Self {
        self.rows = RowDependence::Serial;
        self.own_lags = own_lags.clone();
        for term in own_lags.map(ModelTerm::Line) {
            let entry = self.best(&self.plain(), vec![term], self.threshold_for(term));
            self.enter(entry);
        }

        if let Some(groups) = groups {
            let Question { span, residuals } = self.plain();
            let codes = self.model.codes(groups);
            if Extension::Strata(&codes).surprise(&span, &residuals) > -GROUP_PVALUE.ln() {
                let StepwiseModel { pool, target, .. } = self.model;
                self.model = StepwiseModel::new(pool, target, Some(groups), self.model.terms);
            }
        }
        self
    }

    /// The chosen candidates, in order of entry.
    pub fn members(&self) -> Vec<usize> {
        self.model.members()
    }

    /// Whether both the target and what is left of it have heavy tails, so that a search of its
    /// normal scores would do better.
    pub fn wants_scores(&self) -> bool {
        let is_heavy = |columns: &ColumnList| columns.iter().any(|column| is_heavy_tailed(column));
        matches!(self.model.target.kind, TargetKind::Numbers { .. })
            && is_heavy(&self.model.response)
            && is_heavy(&self.plain().residuals)
    }

    pub fn terms(&self) -> usize {
        self.model.terms.len()
    }

    /// The columns of the regression of the mean.
    pub fn columns(&self) -> usize {
        self.model.span.columns().len()
    }

    /// The surprise with which a chosen candidate first entered, less its cost.
    pub fn evidence_at_entry(&self, candidate: usize) -> f64 {
        let first = self
            .entries
            .iter()
            .find(|(term, _)| term.members().contains(&candidate));
        first.map_or(0.0, |&(_, evidence)| evidence)
    }

    /// Adds the best significant term that brings at most `room` new candidates, if there is one.
    pub fn step(&mut self, room: usize) -> bool {
        let question = self.bent();
        if question.residuals.is_empty() {
            return false;
        }

        if !self.is_mean_settled {
            let mut offers = self.singles(&question, self.threshold / 2.0);
            offers.extend(self.pairs(room));
            if self.enter(self.best(&question, offers, self.threshold)) {
                self.refine(self.entries[self.entries.len() - 1].0);
                return true;
            }
            if self.refine_all() {
                return true;
            }
            if self.enter(self.best(&question, self.changes(&question), self.threshold)) {
                return true;
            }
            self.scan_for(&question);
            if self.enter(self.best(&question, self.pairs(room), self.threshold)) {
                return true;
            }
            self.is_mean_settled = true;
        }

        let mut span = question.span;
        let sizes = self.model.spread_response(&span);
        for term in self.model.spread_terms() {
            span.extend(self.model.block(term));
        }
        let question = Question::new(span, &sizes);
        if question.residuals.is_empty() {
            return false;
        }
        let gains = self.screen.gains(&self.model, &question.residuals);
        let best = gains.best(&self.model, SPREAD_DEGREE, self.threshold / 2.0);
        let offers = best.into_iter().map(ModelTerm::Spread).collect();
        self.enter(self.best(&question, offers, self.threshold))
    }

    /// Adds the best new candidate, significant or not, unless none can add anything.
    pub fn force_step(&mut self) -> bool {
        let question = self.plain();
        if question.residuals.is_empty() {
            return false;
        }
        let offers = self.singles(&question, 0.0);
        self.enter(self.best(&question, offers, f64::NEG_INFINITY))
    }

    /// Lets products compete from the first step. Otherwise they wait until nothing else enters.
    pub fn scan_products(&mut self) {
        self.scan_for(&self.plain());
    }

    /// Removes the weakest term for as long as one fails given the others.
    pub fn prune(&mut self) {
        let mut partial = self.partial();
        let mut kept = self.model.terms.clone();
        loop {
            let shortfall =
                |&term: &ModelTerm| (self.threshold_for(term) - partial.evidence(term), term);
            let mut failing: Vec<_> = kept.iter().map(shortfall).collect();
            failing.retain(|(shortfall, _)| *shortfall > 0.0);
            let Some(weakest) = highest(failing, 1).pop() else {
                break;
            };
            partial.remove(weakest);
            kept.retain(|&term| term != weakest);
        }
        self.replace_terms(kept);
    }

    /// Gives each term's place to one of its candidate's `rivals` that does better there, now that
    /// the other terms are known. Says whether any did.
    pub fn exchange(&mut self, rivals: impl Fn(usize) -> Vec<usize>) -> bool {
        let partial = self.partial();
        let mut terms = self.model.terms.clone();
        for place in 0..terms.len() {
            let term = terms[place];
            let rivals = rivals(term.members()[0]).into_iter();
            let mut rivals = rivals.filter_map(|rival| term.moved_to(rival));
            let is_better =
                |rival: &ModelTerm| !terms.contains(rival) && partial.is_outdone(term, *rival);
            terms[place] = rivals.find(is_better).unwrap_or(term);
        }
        self.replace_terms(terms)
    }

    pub fn partial(&self) -> Partial<'_> {
        Partial::new(&self.model, self.rows)
    }

    /// Says whether the terms differ from the present ones.
    fn replace_terms(&mut self, terms: Vec<ModelTerm>) -> bool {
        let is_changed = terms != self.model.terms;
        if is_changed {
            self.model = self.model.with_terms(terms);
            self.screen = Screen::default();
        }
        is_changed
    }

    fn threshold_for(&self, term: ModelTerm) -> f64 {
        match term {
            ModelTerm::Line(lag) if self.own_lags.contains(&lag) => {
                self.threshold.min(-OWN_LAG_PVALUE.ln())
            }
            ModelTerm::Line(_)
            | ModelTerm::Curve(_)
            | ModelTerm::Detail(_)
            | ModelTerm::Change(_)
            | ModelTerm::Product(..)
            | ModelTerm::Spread(_) => self.threshold,
        }
    }

    fn plain(&self) -> Question {
        Question::new(self.model.span.clone(), &self.model.response)
    }

    /// The same given curves of the fit. A target that is a function of a sum, as a class is, would
    /// otherwise take up any candidate that echoes the sum.
    fn bent(&self) -> Question {
        let model = &self.model;
        let mut span = model.span.clone();
        for response in model.response.iter().take(BENT_RESPONSES) {
            if !model.terms.is_empty() && has_room(&span, BEND_DEGREE) {
                span.extend(Ranked::computed(&model.span.fit(response)).functions(BEND_DEGREE));
            }
        }
        Question::new(span, &model.response)
    }

    /// The best lines and curves of candidates that have neither, by a rough surprise of `least`.
    fn singles(&mut self, question: &Question, least: f64) -> Vec<ModelTerm> {
        let model = &self.model;
        let gains = self.screen.gains(model, &question.residuals);
        let lines = gains.best(model, 1, least).into_iter().map(ModelTerm::Line);
        let curves = gains
            .best(model, CURVE_DEGREE, least)
            .into_iter()
            .map(ModelTerm::Curve);
        lines.chain(curves).collect()
    }

    fn changes(&self, question: &Question) -> Vec<ModelTerm> {
        let pool = self.model.pool;
        let residuals = scatter(&question.residuals, &self.model.rows, pool.rows);
        pool.best_changes(&residuals)
            .into_iter()
            .map(ModelTerm::Change)
            .collect()
    }

    fn pairs(&self, room: usize) -> Vec<ModelTerm> {
        let terms = self
            .products
            .iter()
            .map(|&(first, second)| ModelTerm::Product(first, second));
        terms.filter(|&term| self.newcomers(term) <= room).collect()
    }

    fn newcomers(&self, term: ModelTerm) -> usize {
        let members = self.members();
        term.members()
            .iter()
            .filter(|member| !members.contains(member))
            .count()
    }

    fn scan_for(&mut self, question: &Question) {
        let pool = self.model.pool;
        self.products =
            pool.best_products(&scatter(&question.residuals, &self.model.rows, pool.rows));
    }

    /// Offers every term a finer one, if the candidates have grown by a quarter since that was last
    /// done: with less noise left, a faint curve shows. Says whether any was taken.
    fn refine_all(&mut self) -> bool {
        let members = self.members().len();
        if 4 * members <= 5 * self.refined_with {
            return false;
        }
        self.refined_with = members;
        let terms = self.model.mean_terms().into_iter();
        terms.filter(|&term| self.refine(term)).count() > 0
    }

    /// Makes a term finer for as long as that is significant. Says whether it was.
    fn refine(&mut self, term: ModelTerm) -> bool {
        let Some(finer) = term.finer() else {
            return false;
        };
        let mut threshold = self.threshold;
        if matches!(finer, ModelTerm::Detail(_)) {
            threshold = threshold.max(DETAIL_NATS * self.model.rows.len() as f64);
        }
        let is_refined = self.enter(self.best(&self.plain(), vec![finer], threshold));
        if is_refined {
            self.refine(finer);
        }
        is_refined
    }

    /// Of the offers that have the evidence, the one that fits best for each new candidate.
    ///
    /// The likelihood ranks them, since the robust statistic hardly tells strong terms apart.
    fn best(
        &self,
        question: &Question,
        offers: Vec<ModelTerm>,
        threshold: f64,
    ) -> Option<(ModelTerm, f64)> {
        let Question { span, residuals } = question;
        let pool = self.model.pool;

        let mut scored = Vec::new();
        for term in offers {
            let novel = span.novel(self.model.block(term));
            let fit = fit_surprise(span, &novel, residuals);
            if fit > 0.0 && fit - term.cost(pool) > threshold {
                let handicap = if matches!(term, ModelTerm::Curve(_)) {
                    CURVE_HANDICAP
                } else {
                    0.0
                };
                let merit = (fit - term.cost(pool) - handicap) / self.newcomers(term).max(1) as f64;
                // Rounding must not decide between copies.
                scored.push((f64::from(merit as f32), (term, novel)));
            }
        }

        let noise = Noise {
            free: span.free(),
            rows: self.rows,
        };
        let evidence = |(term, novel): (ModelTerm, ColumnList)| {
            (
                term,
                surprise(&novel, residuals, noise, 0.0) - term.cost(pool),
            )
        };
        let mut ranked = highest(scored, usize::MAX).into_iter().map(evidence);
        ranked.find(|&(_, evidence)| evidence > threshold)
    }

    fn enter(&mut self, entry: Option<(ModelTerm, f64)>) -> bool {
        if let Some((term, evidence)) = entry {
            let rows = self.model.rows.len();
            self.model.add(term);
            self.entries.push((term, evidence));
            if self.model.rows.len() != rows {
                self.screen = Screen::default();
            }
        }
        entry.is_some()
    }
}
