//! The module's functions.

use std::path::PathBuf;

use infostream::binding::{ensure_memory, read_snapshot};
use infostream::{Accumulator, Batch, Details, Estimator, GraphSum, Measure, Query, Snapshot};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::calls::detached;
use crate::convert::{GivenArgument, GivenQuery, batch, grouped, options};
use crate::errors::raise;
use crate::estimate::Estimate;
use crate::monitor::Monitor;
use crate::stream::Stream;

/// A stored stream's size, times this, covers its copy and a refresh of its rows.
const REFRESH_FACTOR: usize = 16;

/// Checks that there is the memory to fit a batch so many times.
pub fn reserve(query: &Query, batch: &Batch, repeats: usize) -> PyResult<()> {
    ensure_memory(query.working_bytes(batch, repeats)).map_err(raise)
}

/// One step of an estimate needs no more memory than a whole one.
fn reserve_step(batch: &Batch) -> PyResult<()> {
    reserve(
        &Query::new(Measure::TotalCorrelation { alpha: 1.0 }),
        batch,
        1,
    )
}

#[pyfunction]
pub fn set_threads(count: Option<usize>) -> PyResult<()> {
    infostream::set_threads(count).map_err(raise)
}

#[pyfunction]
pub fn check_estimator(estimator: &Bound<PyAny>) -> PyResult<()> {
    options::<Estimator>(estimator)?.validate().map_err(raise)
}

#[pyfunction]
pub fn estimate(
    py: Python,
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
    groups: Option<PyReadonlyArray1<f64>>,
    interval: Option<f64>,
    local: bool,
) -> PyResult<Estimate> {
    let query = query.into_query()?;
    let batch = grouped(arguments, groups)?;
    reserve(&query, &batch, 1)?;
    let details = Details { interval, local };
    let estimate = detached(py, || query.estimate_with(batch, details))?;
    Ok(Estimate::new(py, estimate))
}

type PlainPartition = (Vec<f64>, Vec<f64>, Vec<usize>, Vec<f64>);

#[pyfunction]
pub fn partition(
    py: Python,
    query: GivenQuery,
    arguments: Vec<GivenArgument>,
) -> PyResult<PlainPartition> {
    let query = query.into_query()?;
    let batch = batch(arguments, None)?;
    reserve(&query, &batch, 1)?;
    let cells = detached(py, || query.partition(batch))?;
    Ok((cells.lower, cells.upper, cells.counts, cells.contributions))
}

#[pyfunction]
pub fn graph_sum(
    py: Python,
    arguments: Vec<GivenArgument>,
    power: f64,
    neighbors: Vec<usize>,
) -> PyResult<(f64, f64, usize)> {
    let batch = batch(arguments, None)?;
    reserve_step(&batch)?;
    let sum = detached(py, || GraphSum::new(batch, power, &neighbors))?;
    Ok((sum.value, sum.gamma, sum.n))
}

#[pyfunction]
pub fn empirical_copula<'py>(
    py: Python<'py>,
    arguments: Vec<GivenArgument>,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let batch = batch(arguments, None)?;
    reserve_step(&batch)?;
    Ok(detached(py, || infostream::empirical_copula(batch))?
        .into_iter()
        .map(|column| column.into_pyarray(py))
        .collect())
}

#[pyfunction]
pub fn merge(py: Python, streams: Vec<Bound<Stream>>) -> PyResult<Stream> {
    // One lock at a time, so merging a stream with itself, or from two threads, cannot deadlock.
    let copies = streams
        .iter()
        .map(|stream| stream.get().copy(py))
        .collect::<PyResult<Vec<_>>>()?;
    let bytes: usize = copies.iter().map(Accumulator::nbytes).sum();
    ensure_memory(REFRESH_FACTOR * bytes).map_err(raise)?;
    Ok(detached(py, || infostream::Stream::merge(copies))?.into())
}

#[pyfunction]
pub fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Py<PyAny>> {
    ensure_memory(REFRESH_FACTOR * bytes.len()).map_err(raise)?;
    if infostream::monitor::Monitor::is_kind_of(bytes) {
        return Monitor::from(detached(py, || {
            infostream::monitor::Monitor::from_bytes(bytes)
        })?)
        .into_py_any(py);
    }
    Stream::from(detached(py, || infostream::Stream::from_bytes(bytes))?).into_py_any(py)
}

#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> PyResult<Py<PyAny>> {
    from_bytes(py, &detached(py, || read_snapshot(&path))?)
}
