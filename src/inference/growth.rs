//! Greedy growth of a regression: of several extensions, the one that best explains a residual.

use super::statistic::chi_squared_surprise;
use super::tuning::FREE_SHARE;
use crate::numeric::lanes::dot;
use crate::prepare::least_squares::{ColumnList, NEGLIGIBLE, Span, cross};
use crate::runtime::parallel;

/// What may be added to a regression.
pub(super) enum Extension<'a> {
    Columns(ColumnList),
    /// A mean for each code, within each of the present strata.
    Strata(&'a [u32]),
}

impl Extension<'_> {
    pub fn add_to(self, span: &mut Span) {
        match self {
            Self::Columns(block) => drop(span.extend(block)),
            Self::Strata(codes) => *span = span.stratified(codes),
        }
    }

    /// How surprising its fit to some orthonormal residuals would be if they were noise.
    pub fn surprise(self, span: &Span, residuals: &ColumnList) -> f64 {
        match self {
            Self::Columns(block) => {
                let novel = span.novel(block);
                let shares = explained_shares(&novel, residuals);
                likelihood_surprise(span, novel.len(), &shares, inflation(&novel, residuals))
            }
            Self::Strata(codes) => {
                let finer = span.stratified(codes);
                let left = finer.residuals(residuals.clone());
                let shares = Vec::from_iter(left.iter().map(|left| 1.0 - dot(left, left)));
                likelihood_surprise(span, span.free().saturating_sub(finer.free()), &shares, 1.0)
            }
        }
    }
}

/// The same for columns that came from [`Span::novel`], and noise of one size in every row.
pub(super) fn fit_surprise(span: &Span, novel: &ColumnList, residuals: &ColumnList) -> f64 {
    likelihood_surprise(span, novel.len(), &explained_shares(novel, residuals), 1.0)
}

fn explained_shares(novel: &ColumnList, residuals: &ColumnList) -> Vec<f64> {
    let overlaps = cross(novel, residuals);
    let shares = overlaps.column_iter().map(|overlap| overlap.norm_squared());
    shares.collect()
}

/// How many times more than even noise these residuals would overlap the columns by chance, if that
/// is more (White's correction). It is large for columns that only reach out to an outlier.
fn inflation(novel: &ColumnList, residuals: &ColumnList) -> f64 {
    let Some(rows) = residuals.first().map(Vec::len) else {
        return 1.0;
    };
    let mean_squares = |columns: &ColumnList| {
        let mut means = vec![0.0; rows];
        let share = 1.0 / columns.len() as f64;
        for column in columns {
            for (mean, value) in means.iter_mut().zip(column) {
                *mean += share * value * value;
            }
        }
        means
    };
    (rows as f64 * dot(&mean_squares(novel), &mean_squares(residuals))).max(1.0)
}

/// The likelihood-ratio test, with Bartlett's correction, of so many `added` columns that explain
/// these shares of the residuals. It is 0 if there is no room for them.
fn likelihood_surprise(span: &Span, added: usize, shares: &[f64], inflation: f64) -> f64 {
    if added == 0 || !has_room(span, added) {
        return 0.0;
    }
    let gain = |share: &f64| -(1.0 - share).max(NEGLIGIBLE).ln();
    let rows = span.free() as f64 - added as f64 / 2.0 - 1.0;
    let statistic = rows * shares.iter().map(gain).sum::<f64>() / inflation;
    chi_squared_surprise(statistic, (added * shares.len()) as f64)
}

pub(super) fn has_room(span: &Span, added: usize) -> bool {
    span.free().saturating_sub(added) as f64 > FREE_SHARE * span.rows() as f64
}

/// The term that best explains what a span leaves of the responses, if its p-value is low enough.
pub(super) fn best_term<'a, T: Copy + Send + Sync>(
    span: &Span,
    residuals: &ColumnList,
    terms: &[T],
    extension: impl Fn(T) -> Extension<'a> + Sync,
    pvalue: f64,
) -> Option<T> {
    let scored = parallel::map_if(is_long(span), terms, |&term| {
        (extension(term).surprise(span, residuals), term)
    });
    let significant = scored
        .into_iter()
        .filter(|(surprise, _)| *surprise > -pvalue.ln());
    highest(significant.collect(), 1).pop()
}

/// Whether one term's columns are worth a task of their own.
pub(super) fn is_long(span: &Span) -> bool {
    span.rows() >= 1 << 12
}

/// The `count` items with the highest scores, from the top. Of equals, the earlier comes first.
pub(super) fn highest<T>(mut scored: Vec<(f64, T)>, count: usize) -> Vec<T> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored
        .into_iter()
        .take(count)
        .map(|(_, item)| item)
        .collect()
}
