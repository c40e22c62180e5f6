//! What each term of a finished model adds to all the others, without fitting it again.

use nalgebra::DMatrix;

use super::entropy::{class_entropy, residual_entropy};
use super::model::{ModelTerm, StepwiseModel};
use super::target::TargetKind;
use crate::inference::statistic::{Noise, RowDependence, surprise};
use crate::numeric::lanes::dot;
use crate::prepare::least_squares::{ColumnList, NEGLIGIBLE, Span, add_weighted, cross, select};

/// A regression from which any terms can be left out.
struct Regression {
    span: Span,
    terms: Vec<ModelTerm>,
    /// For each term, the directions in the span that are orthogonal to every other term. For
    /// columns QR, these are the columns of Q R⁻ᵀ.
    duals: Vec<ColumnList>,
    /// How many of the span's columns belonged to terms that have been removed.
    removed: usize,
    response: ColumnList,
    /// What the span leaves of the response.
    residuals: ColumnList,
}

/// A model's regressions of the mean and of the spread.
pub(in crate::inference) struct Partial<'a> {
    model: &'a StepwiseModel<'a>,
    mean: Regression,
    spread: Regression,
    rows: RowDependence,
}

impl Regression {
    fn new(
        model: &StepwiseModel,
        mut span: Span,
        terms: Vec<ModelTerm>,
        response: ColumnList,
    ) -> Self {
        let fixed = span.columns().len();
        let mut kept = ColumnList::new();
        let mut owners = Vec::new();
        for (owner, &term) in terms.iter().enumerate() {
            // A column is kept if it is the first to reach the next new direction.
            let block = model.block(term);
            let novel = span.novel(block.clone());
            let mut spanned = 0;
            for column in block {
                let next = novel.get(spanned).map_or(0.0, |next| dot(next, &column));
                if next * next > NEGLIGIBLE * dot(&column, &column) {
                    kept.push(column);
                    owners.push(owner);
                    spanned += 1;
                }
            }
            span.append(novel.into_iter().take(spanned).collect());
        }

        let orthonormal = &span.columns()[fixed..];
        let mut weights = DMatrix::identity(kept.len(), kept.len());
        cross(&kept, orthonormal).solve_lower_triangular_mut(&mut weights);

        let mut duals = vec![ColumnList::new(); terms.len()];
        for (weights, owner) in weights.column_iter().zip(owners) {
            let mut dual = vec![0.0; span.rows()];
            add_weighted(&mut dual, orthonormal, weights.as_slice());
            duals[owner].push(dual);
        }
        Self {
            residuals: span.residuals(response.clone()),
            removed: 0,
            span,
            terms,
            duals,
            response,
        }
    }

    /// Orthonormal columns for what some terms alone contribute.
    fn unique(&self, is_left_out: impl Fn(ModelTerm) -> bool) -> ColumnList {
        let terms = self.terms.iter().zip(&self.duals);
        let duals = terms
            .filter(|(term, _)| is_left_out(**term))
            .flat_map(|(_, duals)| duals);
        self.orthonormal(duals.cloned().collect())
    }

    /// The residuals of the response, were some `unique` columns left out of the span.
    fn residuals_without(&self, unique: &ColumnList) -> ColumnList {
        add_projections(self.residuals.clone(), &self.response, unique, 1.0)
    }

    fn remove(&mut self, term: ModelTerm) {
        let unique = self.unique(|other| other == term);
        self.residuals = self.residuals_without(&unique);
        for duals in &mut self.duals {
            *duals = add_projections(duals.clone(), duals, &unique, -1.0);
        }
        self.removed += unique.len();
    }

    fn free(&self) -> usize {
        self.span.free() + self.removed
    }

    fn orthonormal(&self, block: ColumnList) -> ColumnList {
        Span::new(self.span.rows()).novel(block)
    }
}

/// Adds to each sum a multiple of its column's projection on some orthonormal ones.
fn add_projections(
    mut sums: ColumnList,
    block: &ColumnList,
    orthonormal: &ColumnList,
    factor: f64,
) -> ColumnList {
    let weights = cross(orthonormal, block) * factor;
    for (column, sum) in sums.iter_mut().enumerate() {
        let weights: Vec<f64> = weights.column(column).iter().copied().collect();
        add_weighted(sum, orthonormal, &weights);
    }
    sums
}

impl<'a> Partial<'a> {
    pub(super) fn new(model: &'a StepwiseModel<'a>, rows: RowDependence) -> Self {
        let mean = Regression::new(
            model,
            model.means(),
            model.mean_terms(),
            model.response.clone(),
        );
        let terms = model.spread_terms();
        let sizes = match terms.is_empty() {
            true => ColumnList::new(),
            false => model.spread_response(&mean.span),
        };
        Self {
            spread: Regression::new(model, mean.span.clone(), terms, sizes),
            model,
            mean,
            rows,
        }
    }

    /// Leaves a term out of every later [`Partial::evidence`].
    pub(super) fn remove(&mut self, term: ModelTerm) {
        match term.is_spread() {
            true => self.spread.remove(term),
            false => self.mean.remove(term),
        }
    }

    /// The surprise of a term given all the others, less its cost.
    pub(super) fn evidence(&self, term: ModelTerm) -> f64 {
        let regression = if term.is_spread() {
            &self.spread
        } else {
            &self.mean
        };
        let unique = regression.unique(|other| other == term);
        let residuals = regression.residuals_without(&unique);
        let noise = Noise {
            free: regression.free() + unique.len(),
            rows: self.rows,
        };
        surprise(&unique, &regression.orthonormal(residuals), noise, 0.0)
            - term.cost(self.model.pool)
    }

    /// The p-value of a candidate's best term, given all the other terms.
    pub fn pvalue(&self, candidate: usize) -> f64 {
        let terms = self
            .model
            .terms
            .iter()
            .filter(|term| term.members().contains(&candidate));
        (-terms.map(|&term| self.evidence(term)).fold(0.0, f64::max)).exp()
    }

    /// Whether a rival in a term's place would leave clearly less of the target.
    pub(super) fn is_outdone(&self, term: ModelTerm, rival: ModelTerm) -> bool {
        let mean = &self.mean;
        let unique = mean.unique(|other| other == term);
        let residuals = mean.residuals_without(&unique);
        let block = self.model.block(rival);
        let beyond_all = mean.span.residuals(block.clone());
        let theirs = mean.orthonormal(add_projections(beyond_all, &block, &unique, 1.0));
        cross(&theirs, &residuals).norm() > (1.0 + 1e-6) * cross(&unique, &residuals).norm()
    }

    /// The nats that a candidate adds to the model, if some `absent` ones are left out of it.
    ///
    /// That is the fall in the target's entropy. Where the fall is too faint to measure, a test
    /// still bounds it: by Stein's lemma, n rows cannot give a surprise of more than n times it.
    pub fn information(&self, candidate: usize, absent: &[usize]) -> f64 {
        let (entropy_after, after) = self.entropy_without(absent);
        let (entropy_before, before) = self.entropy_without(&[absent, &[candidate]].concat());

        let mut change = before.clone();
        for (change, after) in change.iter_mut().zip(after) {
            add_weighted(change, &[after], &[-1.0]);
        }
        let noise = Noise {
            free: self.mean.span.free(),
            rows: RowDependence::Independent,
        };
        let [change, before] = [change, before].map(|block| self.mean.orthonormal(block));
        let by_mean = surprise(&change, &before, noise, 0.0);
        let by_spread = self.evidence(ModelTerm::Spread(candidate));
        (entropy_before - entropy_after).max(by_mean.max(by_spread) / self.model.rows.len() as f64)
    }

    /// The target's entropy given the terms that need none of some candidates, and its residuals.
    fn entropy_without(&self, absent: &[usize]) -> (f64, ColumnList) {
        let model = self.model;
        let is_left_out =
            |term: ModelTerm| term.members().iter().any(|member| absent.contains(member));
        let unique = self.mean.unique(is_left_out);
        let residuals = self.mean.residuals_without(&unique);

        let entropy = match &model.target.kind {
            TargetKind::Classes => class_entropy(&model.response, &residuals),
            TargetKind::Numbers { jitter } => {
                // A factor of a product that is left out still sets the spread.
                let sets_spread = |term: &&ModelTerm| term.is_spread() || is_left_out(**term);
                let members = model
                    .terms
                    .iter()
                    .filter(sets_spread)
                    .flat_map(|term| term.members());
                let spreads = members.filter(|member| !absent.contains(member));
                let spreads = spreads.flat_map(|member| model.block(ModelTerm::Spread(member)));

                let mut untied = select(&[jitter], &model.rows).swap_remove(0);
                add_weighted(&mut untied, &residuals, &[1.0]);
                residual_entropy(untied, spreads.collect())
            }
        };
        (entropy, residuals)
    }
}
