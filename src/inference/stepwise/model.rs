//! A regression of a target on some terms.

use super::target::TargetKind;
use super::{CandidatePool, Target};
use crate::inference::tuning::{
    CHANGE_WEIGHT, CURVE_DEGREE, CURVE_WEIGHT, DETAIL_DEGREE, KEPT_SHARE, LEAST_ROWS, LINE_WEIGHT,
    PRODUCT_WEIGHT, SPREAD_DEGREE, SPREAD_WEIGHT,
};
use crate::prepare::basis::Ranked;
use crate::prepare::least_squares::{ColumnList, Span, products, select};

/// One way in which candidates, known by their places, act on the target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ModelTerm {
    Line(usize),
    Curve(usize),
    /// A finer curve.
    Detail(usize),
    /// The step to a candidate from the next, which is the same series a row earlier. Of a slow
    /// series, neither lag may tell anything alone.
    Change(usize),
    Product(usize, usize),
    /// An effect on the size of the residual.
    Spread(usize),
}

impl ModelTerm {
    pub fn members(self) -> Vec<usize> {
        match self {
            Self::Line(only) | Self::Curve(only) | Self::Detail(only) | Self::Spread(only) => {
                vec![only]
            }
            Self::Change(later) => vec![later, later + 1],
            Self::Product(first, second) => vec![first, second],
        }
    }

    pub fn is_spread(self) -> bool {
        matches!(self, Self::Spread(_))
    }

    /// The term that has all its columns and more.
    pub fn finer(self) -> Option<Self> {
        match self {
            Self::Line(candidate) => Some(Self::Curve(candidate)),
            Self::Curve(candidate) => Some(Self::Detail(candidate)),
            Self::Detail(_) | Self::Change(_) | Self::Product(..) | Self::Spread(_) => None,
        }
    }

    /// The same term of another candidate.
    pub fn moved_to(self, candidate: usize) -> Option<Self> {
        match self {
            Self::Line(_) => Some(Self::Line(candidate)),
            Self::Curve(_) => Some(Self::Curve(candidate)),
            Self::Detail(_) | Self::Change(_) | Self::Product(..) | Self::Spread(_) => None,
        }
    }

    /// The surprise that it forfeits, since each candidate has several chances.
    pub fn cost(self, pool: &CandidatePool) -> f64 {
        let weight = match self {
            Self::Line(_) => LINE_WEIGHT,
            Self::Curve(_) | Self::Detail(_) => CURVE_WEIGHT,
            Self::Product(..) => PRODUCT_WEIGHT / pool.candidates.len() as f64,
            Self::Spread(_) => SPREAD_WEIGHT,
            Self::Change(_) => CHANGE_WEIGHT,
        };
        -weight.ln()
    }
}

pub(super) struct StepwiseModel<'a> {
    pub pool: &'a CandidatePool<'a>,
    pub target: &'a Target,
    /// Each row's group, if the groups have means of their own.
    pub groups: Option<&'a [u32]>,
    pub terms: Vec<ModelTerm>,
    /// The rows at which the target and the terms have values.
    pub rows: Vec<usize>,
    pub response: ColumnList,
    /// The means, and every term but those of the spread.
    pub span: Span,
}

impl<'a> StepwiseModel<'a> {
    pub fn new(
        pool: &'a CandidatePool<'a>,
        target: &'a Target,
        groups: Option<&'a [u32]>,
        terms: Vec<ModelTerm>,
    ) -> Self {
        let mut rows = target.rows.clone();
        for &term in &terms {
            rows = rows_with(term, pool, target, &rows).unwrap_or(rows);
        }

        let mut model = Self {
            response: select(&target.response, &rows),
            span: Span::new(rows.len()),
            pool,
            target,
            groups,
            terms,
            rows,
        };
        model.span = model.means();
        for term in model.mean_terms() {
            model.span.extend(model.block(term));
        }
        model
    }

    /// The same with other terms.
    pub fn with_terms(&self, terms: Vec<ModelTerm>) -> Self {
        Self::new(self.pool, self.target, self.groups, terms)
    }

    /// Adds a term, in the place of any coarser one.
    pub fn add(&mut self, term: ModelTerm) {
        match self.terms.iter_mut().find(|old| old.finer() == Some(term)) {
            Some(coarser) => *coarser = term,
            None => self.terms.push(term),
        }

        if rows_with(term, self.pool, self.target, &self.rows).is_some() {
            *self = self.with_terms(self.terms.clone());
        } else if !term.is_spread() {
            self.span.extend(self.block(term));
        }
    }

    /// The span of no term at all.
    pub fn means(&self) -> Span {
        let constant = Span::new(self.rows.len());
        match self.groups {
            Some(groups) => constant.stratified(&self.codes(groups)),
            None => constant,
        }
    }

    /// Those of the codes that belong to the model's rows.
    pub fn codes(&self, codes: &[u32]) -> Vec<u32> {
        self.rows.iter().map(|&row| codes[row]).collect()
    }

    pub fn mean_terms(&self) -> Vec<ModelTerm> {
        self.terms
            .iter()
            .copied()
            .filter(|term| !term.is_spread())
            .collect()
    }

    pub fn spread_terms(&self) -> Vec<ModelTerm> {
        self.terms
            .iter()
            .copied()
            .filter(|term| term.is_spread())
            .collect()
    }

    /// The candidates of the terms, in order of entry.
    pub fn members(&self) -> Vec<usize> {
        let mut members = Vec::new();
        for member in self.terms.iter().flat_map(|term| term.members()) {
            if !members.contains(&member) {
                members.push(member);
            }
        }
        members
    }

    /// A term's columns.
    pub fn block(&self, term: ModelTerm) -> ColumnList {
        let candidates = &self.pool.candidates;
        let up_to =
            |candidate: usize, degree| select(candidates[candidate].up_to(degree), &self.rows);
        let factors = |candidate: usize| select(candidates[candidate].factors(), &self.rows);
        match term {
            ModelTerm::Line(candidate) => up_to(candidate, 1),
            ModelTerm::Curve(candidate) => up_to(candidate, CURVE_DEGREE),
            ModelTerm::Spread(candidate) => up_to(candidate, SPREAD_DEGREE),
            ModelTerm::Product(first, second) => products(&factors(first), &factors(second)),
            ModelTerm::Change(later) => select(self.pool.change(later).as_slice(), &self.rows),
            ModelTerm::Detail(candidate) => {
                let mut block = up_to(candidate, CURVE_DEGREE);
                if block.len() > candidates[candidate].linear {
                    let fine = Ranked::new(&block[0], false).functions(DETAIL_DEGREE);
                    block.extend(fine.into_iter().skip(CURVE_DEGREE));
                }
                block
            }
        }
    }

    /// The rank of the size of what a span leaves of the target. Classes have no spread.
    pub fn spread_response(&self, span: &Span) -> ColumnList {
        match self.target.kind {
            TargetKind::Classes => ColumnList::new(),
            TargetKind::Numbers { .. } => {
                let ranked_size = |residual: &Vec<f64>| {
                    let sizes: Vec<f64> = residual.iter().map(|value| value.abs()).collect();
                    Ranked::computed(&sizes).shares()
                };
                span.novel(self.response.clone())
                    .iter()
                    .map(ranked_size)
                    .collect()
            }
        }
    }
}

/// The rows that are left once those where a term is missing are dropped. `None` if there are none
/// to drop, or too many.
fn rows_with(
    term: ModelTerm,
    pool: &CandidatePool,
    target: &Target,
    rows: &[usize],
) -> Option<Vec<usize>> {
    let mut left = rows.to_vec();
    for member in term.members() {
        let present = pool.candidates[member].present;
        if !present.is_empty() {
            left.retain(|&row| present[row]);
        }
    }
    let least = LEAST_ROWS.max((KEPT_SHARE * target.len() as f64) as usize);
    (least..rows.len()).contains(&left.len()).then_some(left)
}
