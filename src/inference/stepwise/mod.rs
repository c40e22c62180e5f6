//! Which of many candidates tell something of one target, given each other.
//!
//! A [`StepwiseSearch`] adds the best significant term to a regression until none is left, and then
//! removes those that later ones made needless. A term is a line, a curve, a product of two
//! candidates, or an effect on the spread. Networks, histories and feature selection all use it.

mod candidates;
mod entropy;
mod model;
mod partial;
mod screen;
mod search;
mod target;

pub(super) use candidates::{CandidatePool, ColumnFunctions};
pub(super) use partial::Partial;
pub(super) use search::StepwiseSearch;
pub(super) use target::Target;

use super::tuning::{CANDIDATE_INDICATORS, CURVE_DEGREE, PRODUCT_INDICATORS};

/// For each row of a search under way: several copies of a regression of a hundred columns.
const SEARCH_BYTES: usize = 4 << 10;

/// About the memory for so many `searches` at once, among columns at so many `lags` each.
pub(super) fn working_bytes(rows: usize, labels: &[bool], lags: usize, searches: usize) -> usize {
    let column_bytes = |&is_label: &bool| {
        let functions = if is_label {
            CANDIDATE_INDICATORS
        } else {
            CURVE_DEGREE
        };
        let factors = if is_label { PRODUCT_INDICATORS } else { 1 };
        (functions + 1) * size_of::<f64>() + lags * factors * size_of::<f32>()
    };
    rows * (labels.iter().map(column_bytes).sum::<usize>() + searches * SEARCH_BYTES)
}
