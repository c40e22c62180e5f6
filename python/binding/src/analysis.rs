//! The functions that make many estimates, test, or search.

use infostream::{Significance, adjust_pvalues};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::calls::{detached, with_progress};
use crate::convert::{GivenArgument, GivenQuery, batch, grouped};
use crate::estimate::Estimate;
use crate::functions::reserve;

type Groups<'py> = Option<PyReadonlyArray1<'py, f64>>;

/// The outcome of a test, with its p-value adjusted for any others made with it.
#[pyclass(frozen, get_all, module = "infostream._native")]
pub struct Test {
    pvalue: f64,
    qvalue: f64,
    resamples: usize,
    estimate: Py<Estimate>,
}

impl Test {
    fn new(py: Python, test: Significance, qvalue: f64) -> PyResult<Self> {
        Ok(Self {
            pvalue: test.pvalue,
            qvalue,
            resamples: test.resamples,
            estimate: Py::new(py, Estimate::new(py, test.estimate))?,
        })
    }
}

/// The fields of the core's link.
#[pyclass(frozen, get_all, module = "infostream._native")]
pub struct Link {
    source: usize,
    target: usize,
    lag: usize,
    value: f64,
    pvalue: f64,
}

/// The fields of the core's chosen feature.
#[pyclass(frozen, get_all, module = "infostream._native")]
pub struct Feature {
    column: usize,
    gain: f64,
    pvalue: f64,
}

#[pyfunction]
pub fn pairwise(
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
    groups: Groups,
    progress: &Bound<PyAny>,
) -> PyResult<Vec<Estimate>> {
    let query = query.into_query()?;
    let batch = grouped(arguments, groups)?;
    reserve(&query, &batch, 1)?;
    let estimates = with_progress(progress, || query.pairwise(batch))?;
    Ok(Estimate::list(progress.py(), estimates))
}

#[pyfunction]
pub fn lag_scan(
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
    groups: Groups,
    lags: Vec<i64>,
    progress: &Bound<PyAny>,
) -> PyResult<Vec<Estimate>> {
    let query = query.into_query()?;
    let batch = grouped(arguments, groups)?;
    reserve(&query, &batch, lags.len())?;
    let estimates = with_progress(progress, || query.lag_scan(batch, &lags))?;
    Ok(Estimate::list(progress.py(), estimates))
}

#[pyfunction]
pub fn test(
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
    groups: Groups,
    resamples: usize,
    progress: &Bound<PyAny>,
) -> PyResult<Test> {
    let query = query.into_query()?;
    let batch = grouped(arguments, groups)?;
    reserve(&query, &batch, resamples)?;
    let test = with_progress(progress, || query.test(batch, resamples))?;
    let qvalue = test.pvalue;
    Test::new(progress.py(), test, qvalue)
}

#[pyfunction]
pub fn test_pairs(
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
    groups: Groups,
    resamples: Option<usize>,
    progress: &Bound<PyAny>,
) -> PyResult<Vec<Test>> {
    let query = query.into_query()?;
    let batch = grouped(arguments, groups)?;
    reserve(&query, &batch, usize::MAX)?;
    let tests = with_progress(progress, || query.test_pairs(batch, resamples))?;

    let pvalues: Vec<f64> = tests.iter().map(|test| test.pvalue).collect();
    let adjusted = tests.into_iter().zip(adjust_pvalues(&pvalues));
    adjusted
        .map(|(test, qvalue)| Test::new(progress.py(), test, qvalue))
        .collect()
}

#[pyfunction]
pub fn choose_history(
    py: Python,
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
    groups: Groups,
) -> PyResult<usize> {
    let query = query.into_query()?;
    let batch = grouped(arguments, groups)?;
    detached(py, || query.choose_history(batch))
}

#[pyfunction]
pub fn network(
    arguments: Vec<GivenArgument>,
    groups: Groups,
    max_lag: usize,
    rate: f64,
    progress: &Bound<PyAny>,
) -> PyResult<Vec<Link>> {
    let batch = grouped(arguments, groups)?;
    let links = with_progress(progress, || infostream::network(batch, max_lag, rate))?;
    let convert = |link: infostream::Link| Link {
        source: link.source,
        target: link.target,
        lag: link.lag,
        value: link.value,
        pvalue: link.pvalue,
    };
    Ok(links.into_iter().map(convert).collect())
}

#[pyfunction]
pub fn select_features(
    py: Python,
    arguments: Vec<GivenArgument>,
    count: Option<usize>,
) -> PyResult<Vec<Feature>> {
    let batch = batch(arguments, None)?;
    let features = detached(py, || infostream::select_features(batch, count))?;
    let convert = |feature: infostream::Feature| Feature {
        column: feature.column,
        gain: feature.gain,
        pvalue: feature.pvalue,
    };
    Ok(features.into_iter().map(convert).collect())
}
