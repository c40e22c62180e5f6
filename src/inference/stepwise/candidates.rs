//! The candidates of a search, and a scan of all their products.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView};

use crate::inference::growth::highest;
use crate::inference::tuning::{
    CANDIDATE_INDICATORS, CURVE_DEGREE, HEAVY_KURTOSIS, PRODUCT_INDICATORS, RESCORED_PRODUCTS,
    SCAN_CLIP, SCANNED_RESPONSES, STEP_SHORTLIST,
};
use crate::numeric::lanes::{dot, sum_of};
use crate::prepare::basis::Ranked;
use crate::prepare::least_squares::{ColumnList, Span, cross, products, scale, scatter, select};
use crate::runtime::{checkpoint, parallel};

/// The side of the square of products that one matrix product scores, and the rows it takes.
const SCAN_WIDTH: usize = 128;
const SCAN_ROWS: usize = 1 << 10;

/// The functions of one column. They are 0, their mean, where it is missing.
pub(in crate::inference) struct ColumnFunctions {
    functions: ColumnList,
    /// How many of them a line takes: one for numbers, and all for labels.
    linear: usize,
    /// Whether each row has a value. Empty if all do.
    present: Vec<bool>,
}

/// Some consecutive rows of an [`ColumnFunctions`], such as a series at one lag.
pub(in crate::inference) struct Candidate<'a> {
    pub(super) functions: Vec<&'a [f64]>,
    pub(super) linear: usize,
    pub(super) present: &'a [bool],
    /// Whether the next candidate is the same numbers a row earlier.
    has_previous: bool,
}

/// Candidates of one length.
pub(in crate::inference) struct CandidatePool<'a> {
    pub(super) candidates: Vec<Candidate<'a>>,
    pub(super) rows: usize,
    /// Whether one search may use every thread.
    pub(super) is_parallel: bool,
    /// The candidate of each function that enters products, and its place there.
    factors: Vec<(usize, usize)>,
    /// Those functions by rows, clipped. Single precision doubles the speed of a scan.
    clipped: DMatrix<f32>,
}

/// The rows at which a column has a value, and those values in order of size.
pub(super) fn ranked_present(values: &[f64], is_label: bool) -> (Vec<usize>, Option<Ranked>) {
    let rows: Vec<usize> = (0..values.len())
        .filter(|&row| !values[row].is_nan())
        .collect();
    let ranked = (!rows.is_empty()).then(|| Ranked::new(&select(&[values], &rows)[0], is_label));
    (rows, ranked)
}

pub(super) fn is_heavy_tailed(values: &[f64]) -> bool {
    let rows = values.len() as f64;
    let mean = sum_of(values, |value| value) / rows;
    let variance = sum_of(values, |value| (value - mean).powi(2)) / rows;
    sum_of(values, |value| (value - mean).powi(4)) / rows > HEAVY_KURTOSIS * variance * variance
}

/// A column's functions. With heavy tails its normal scores stand for its line, and come first.
fn functions(ranked: &Ranked) -> ColumnList {
    if ranked.is_label() {
        return ranked.functions(CANDIDATE_INDICATORS);
    }
    let mut functions = ranked.functions(CURVE_DEGREE);
    if functions.len() == CURVE_DEGREE && is_heavy_tailed(&functions[0]) {
        let rows = ranked.places().len();
        functions.pop();
        functions.insert(0, ranked.scores());
        functions = Span::new(rows).novel(functions);
        for function in &mut functions {
            scale(function, (rows as f64).sqrt());
        }
    }
    functions
}

impl ColumnFunctions {
    pub fn new(values: &[f64], is_label: bool) -> Self {
        let (rows, ranked) = ranked_present(values, is_label);
        let mut functions = ranked.as_ref().map_or(ColumnList::new(), functions);

        let mut present = Vec::new();
        if rows.len() < values.len() {
            functions = scatter(&functions, &rows, values.len());
            present = values.iter().map(|value| !value.is_nan()).collect();
        }
        Self {
            linear: if is_label {
                functions.len()
            } else {
                functions.len().min(1)
            },
            functions,
            present,
        }
    }

    /// The same with missing as one more value, so that no row is dropped for it.
    #[must_use]
    pub fn with_missing_as_value(mut self) -> Self {
        let present: Vec<f64> = self.present.drain(..).map(f64::from).collect();
        if present.contains(&1.0) {
            self.functions
                .insert(self.linear, Ranked::new(&present, false).line());
            self.linear += 1;
        }
        self
    }

    /// A pool must hold a series at every lag, in order, down to its first row.
    pub fn candidate(&self, rows: Range<usize>) -> Candidate<'_> {
        Candidate {
            functions: self
                .functions
                .iter()
                .map(|values| &values[rows.clone()])
                .collect(),
            linear: self.linear,
            has_previous: rows.start > 0 && self.linear == 1,
            present: self.present.get(rows).unwrap_or_default(),
        }
    }
}

impl<'a> Candidate<'a> {
    /// Its line, and its curves up to a degree.
    pub(super) fn up_to(&self, degree: usize) -> &[&'a [f64]] {
        &self.functions[..(self.linear + degree - 1).min(self.functions.len())]
    }

    pub(super) fn factors(&self) -> &[&'a [f64]] {
        &self.functions[..self.linear.min(PRODUCT_INDICATORS)]
    }
}

impl<'a> CandidatePool<'a> {
    pub fn new(candidates: Vec<Candidate<'a>>, rows: usize, is_parallel: bool) -> Self {
        let places = |(owner, candidate): (usize, &Candidate)| {
            (0..candidate.factors().len()).map(move |place| (owner, place))
        };
        let factors: Vec<(usize, usize)> = candidates.iter().enumerate().flat_map(places).collect();
        let values = |&(owner, place): &(usize, usize)| candidates[owner].functions[place];
        let values: Vec<&[f64]> = factors.iter().map(values).collect();
        Self {
            clipped: DMatrix::from_fn(values.len(), rows, |factor, row| clip(values[factor][row])),
            candidates,
            rows,
            is_parallel,
            factors,
        }
    }

    /// A candidate's line less that of the row before, if that is a candidate too.
    pub(super) fn change(&self, later: usize) -> Option<Vec<f64>> {
        let line = |candidate: usize| self.candidates[candidate].functions[0];
        let change = || {
            std::iter::zip(line(later), line(later + 1))
                .map(|(a, b)| a - b)
                .collect()
        };
        self.candidates[later].has_previous.then(change)
    }

    /// The candidates whose changes best explain some residuals.
    pub(super) fn best_changes(&self, residuals: &[Vec<f64>]) -> Vec<usize> {
        let score = |later: usize| {
            let change = self.change(later)?;
            let size = dot(&change, &change).max(f64::MIN_POSITIVE);
            Some((cross(&[change], residuals).norm_squared() / size, later))
        };
        highest(
            (0..self.candidates.len()).filter_map(score).collect(),
            STEP_SHORTLIST,
        )
    }

    /// The pairs of candidates whose products best explain residuals of unit length.
    pub(super) fn best_products(&self, residuals: &[Vec<f64>]) -> Vec<(usize, usize)> {
        let residuals = &residuals[..residuals.len().min(SCANNED_RESPONSES)];
        let starts = (0..self.factors.len()).step_by(SCAN_WIDTH);
        let strips = parallel::map_if(self.is_parallel, starts, |start| {
            self.scan(start, residuals)
        });

        let rescore = |pair: [usize; 2]| {
            let [(first, a), (second, b)] = pair.map(|factor| {
                let (owner, place) = self.factors[factor];
                (owner, self.candidates[owner].functions[place])
            });
            let terms = products(&products(&[a], &[b]), residuals);
            let squared_score = |terms: &Vec<f64>| {
                terms.iter().sum::<f64>().powi(2) / dot(terms, terms).max(f64::MIN_POSITIVE)
            };
            (terms.iter().map(squared_score).sum(), (first, second))
        };
        let rescored = highest(strips.concat(), RESCORED_PRODUCTS)
            .into_iter()
            .map(rescore);
        highest(rescored.collect(), STEP_SHORTLIST)
    }

    /// The best products of one strip of factors with all those before them, by (Σ a b e)².
    fn scan(&self, start: usize, residuals: &[Vec<f64>]) -> Vec<(f64, [usize; 2])> {
        let count = self.factors.len();
        let end = count.min(start + SCAN_WIDTH);
        let deviations = (self.rows as f64).sqrt();

        let mut gains = DMatrix::<f32>::zeros(end - start, end);
        for residual in residuals {
            let mut sums = DMatrix::zeros(end - start, end);
            for (first, piece) in (0..).step_by(SCAN_ROWS).zip(residual.chunks(SCAN_ROWS)) {
                checkpoint();
                let mut weighted = DMatrix::zeros(end - start, piece.len());
                let rows = self.clipped.as_slice()[first * count..].chunks(count);
                let outputs = weighted.as_mut_slice().chunks_mut(end - start);
                for ((output, row), residual) in outputs.zip(rows).zip(piece) {
                    let weight = clip(residual * deviations);
                    for (output, value) in output.iter_mut().zip(&row[start..end]) {
                        *output = weight * value;
                    }
                }

                let values = &self.clipped.as_slice()[first * count..];
                let by_rows =
                    DMatrixView::from_slice_with_strides(values, piece.len(), end, count, 1);
                sums.gemm(1.0, &weighted, &by_rows, 1.0);
            }
            gains += sums.component_mul(&sums);
        }

        let mut scored = Vec::new();
        for earlier in 0..end {
            let later =
                (start..end).filter(|&later| self.factors[later].0 > self.factors[earlier].0);
            scored.extend(
                later.map(|later| (gains[(later - start, earlier)].into(), [earlier, later])),
            );
        }
        if scored.len() > RESCORED_PRODUCTS {
            scored.select_nth_unstable_by(RESCORED_PRODUCTS, |a: &(f64, _), b| b.0.total_cmp(&a.0));
        }
        scored[..scored.len().min(RESCORED_PRODUCTS)].to_vec()
    }
}

fn clip(deviations: f64) -> f32 {
    deviations.clamp(-SCAN_CLIP, SCAN_CLIP) as f32
}
