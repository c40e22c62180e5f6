//! What each term of a finished search adds to all the others, without fitting it again.

use super::Search;
use crate::inference::tuning::SPREAD_PENALTY;
use crate::linalg::{Columns, lower_inverse};
use crate::regression::statistic::{Noise, RowDependence, neg_log_p};
use crate::regression::{Entry, Span, Term, orthonormal};

/// A regression from which any terms can be left out.
struct Regression {
    span: Span<'static>,
    /// The directions in the span that are orthogonal to every column but one, and the place of
    /// that column's term. For columns QR, these are the columns of Q R⁻ᵀ.
    duals: Columns<'static>,
    owners: Vec<usize>,
    /// How many of the span's columns belonged to terms that have been removed.
    removed: usize,
    response: Columns<'static>,
    /// What the span leaves of the response.
    residuals: Columns<'static>,
}

/// A search's regressions of the mean and of the spread. Terms are known by their places among its
/// entries.
pub(in crate::inference) struct Partial<'a> {
    search: &'a Search<'a>,
    terms: Vec<Term>,
    mean: Regression,
    spread: Regression,
}

impl Regression {
    /// For the `entries` from place `first` on.
    fn new(
        search: &Search,
        mut span: Span<'static>,
        entries: &[Entry],
        first: usize,
        response: Columns<'static>,
    ) -> Self {
        let fixed = span.columns().width();
        let mut kept = Columns::empty(span.rows());
        let mut owners = Vec::new();
        for (owner, entry) in (first..).zip(entries) {
            let (block, _) = search.mean.columns(entry.term, 0);
            kept.extend(
                span.extend(block.clone())
                    .into_iter()
                    .map(|place| block.column(place)),
            );
            owners.resize(kept.width(), owner);
        }

        let orthonormal = span.columns().slice(fixed..usize::MAX);
        Self {
            duals: orthonormal.combined(lower_inverse(kept.cross(&orthonormal).as_ref()).as_ref()),
            residuals: span.residuals(response.clone()),
            removed: 0,
            span,
            owners,
            response,
        }
    }

    /// Orthonormal columns for what some terms alone contribute.
    fn unique(&self, is_left_out: impl Fn(usize) -> bool) -> Columns<'static> {
        let duals = self
            .duals
            .iter()
            .zip(&self.owners)
            .filter(|(_, owner)| is_left_out(**owner));
        orthonormal(Columns::new(self.span.rows(), duals.map(|(dual, _)| dual)))
    }

    /// The `residuals` of some `columns`, were some `unique` ones left out of the span.
    fn restored(
        mut residuals: Columns<'static>,
        columns: &Columns,
        unique: &Columns,
    ) -> Columns<'static> {
        residuals.add(1.0, unique, unique.cross(columns).as_ref());
        residuals
    }

    fn residuals_without(&self, unique: &Columns) -> Columns<'static> {
        Self::restored(self.residuals.clone(), &self.response, unique)
    }
}

impl<'a> Partial<'a> {
    pub(super) fn new(search: &'a Search<'a>) -> Self {
        let entries = search.mean.entries();
        let mean = Regression::new(
            search,
            search.means(),
            entries,
            0,
            search.mean.responses().clone(),
        );
        let (span, sizes) = match search.spreads.is_empty() {
            true => (search.means(), Columns::empty(search.rows.len())),
            false => (mean.span.clone(), search.sizes(&mean.span)),
        };
        Self {
            terms: search.entries().map(|entry| entry.term).collect(),
            spread: Regression::new(search, span, &search.spreads, entries.len(), sizes),
            search,
            mean,
        }
    }

    fn is_spread(&self, place: usize) -> bool {
        place >= self.search.mean.entries().len()
    }

    /// Leaves a term out of every later [`Partial::evidence`].
    pub(super) fn remove(&mut self, place: usize) {
        let regression = if self.is_spread(place) {
            &mut self.spread
        } else {
            &mut self.mean
        };
        let unique = regression.unique(|other| other == place);
        regression.residuals = regression.residuals_without(&unique);
        regression.duals.remove(&unique);
        regression.removed += unique.width();
    }

    /// The -log p of a term given all the others, less its penalty.
    pub(super) fn evidence(&self, place: usize) -> f64 {
        let (regression, penalty) = match self.is_spread(place) {
            true => (&self.spread, SPREAD_PENALTY),
            false => (&self.mean, 0.0),
        };
        let unique = regression.unique(|other| other == place);
        let residuals = orthonormal(regression.residuals_without(&unique));
        let noise = Noise {
            free: regression.span.free() + regression.removed + unique.width(),
            rows: self.search.mean.rule.rows,
        };
        let penalty = penalty + self.terms[place].penalty(self.search.mean.predictors().len());
        neg_log_p(&unique, &residuals, noise, 0.0) - penalty
    }

    /// The greatest evidence among those of a predictor's terms that are `wanted`.
    fn greatest_evidence(&self, predictor: usize, wanted: impl Fn(usize) -> bool) -> f64 {
        let own =
            (0..self.terms.len()).filter(|&place| self.terms[place].members().contains(&predictor));
        own.filter(|&place| wanted(place))
            .map(|place| self.evidence(place))
            .fold(0.0, f64::max)
    }

    /// The p-value of a predictor's best term, given all the other terms.
    pub fn pvalue(&self, predictor: usize) -> f64 {
        (-self.greatest_evidence(predictor, |_| true)).exp()
    }

    /// Whether a rival in a term's place would leave clearly less of the target.
    pub(super) fn is_outdone(&self, place: usize, rival: Term) -> bool {
        let unique = self.mean.unique(|other| other == place);
        let residuals = self.mean.residuals_without(&unique);
        let (block, _) = self.search.mean.columns(rival, 0);
        let theirs = orthonormal(Regression::restored(
            self.mean.span.residuals(block.clone()),
            &block,
            &unique,
        ));
        theirs.cross(&residuals).norm_l2() > (1.0 + 1e-6) * unique.cross(&residuals).norm_l2()
    }

    /// The nats that a predictor adds to the others, if some `absent` ones are left out.
    ///
    /// That is the fall in the target's entropy. Where the fall is too faint to measure, a test
    /// still bounds it: by Stein's lemma, n rows cannot give a -log p of more than n times it.
    pub fn information(&self, predictor: usize, absent: &[usize]) -> f64 {
        let (entropy_after, after) = self.entropy_without(absent);
        let (entropy_before, before) = self.entropy_without(&[absent, &[predictor]].concat());

        let pairs = before.iter().flatten().zip(after.iter().flatten());
        let change = Vec::from_iter(pairs.map(|(before, after)| before - after));
        let change = orthonormal(Columns::new(before.rows(), change.chunks(before.rows())));
        let noise = Noise {
            free: self.mean.span.free(),
            rows: RowDependence::Independent,
        };
        let by_mean = neg_log_p(&change, &orthonormal(before), noise, 0.0);
        let by_spread = self.greatest_evidence(predictor, |place| self.is_spread(place));
        (entropy_before - entropy_after).max(by_mean.max(by_spread) / self.search.rows.len() as f64)
    }

    /// The target's entropy given the terms that need none of some predictors, and its residuals.
    fn entropy_without(&self, absent: &[usize]) -> (f64, Columns<'static>) {
        let search = self.search;
        let is_left_out = |place: usize| {
            self.terms[place]
                .members()
                .iter()
                .any(|member| absent.contains(member))
        };
        let residuals = self.mean.residuals_without(&self.mean.unique(is_left_out));

        // A factor of a product that is left out still sets the spread.
        let mut spreads = Columns::empty(search.rows.len());
        for place in
            (0..self.terms.len()).filter(|&place| self.is_spread(place) || is_left_out(place))
        {
            for &member in self.terms[place]
                .members()
                .iter()
                .filter(|member| !absent.contains(member))
            {
                spreads.append(search.mean.columns(Term::new(&[member], 2), 0).0);
            }
        }
        (
            search.target.entropy(&search.rows, &residuals, spreads),
            residuals,
        )
    }
}
