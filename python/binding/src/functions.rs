//! The module's functions.

use std::path::PathBuf;

use infostream::{Estimator, Query, Snapshot};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::calls::detached;
use crate::convert::{GivenArgument, PlainEstimate, batch, options, plain};
use crate::errors::raise;
use crate::stream::Stream;

#[pyfunction]
pub fn set_threads(count: Option<usize>) -> PyResult<()> {
    infostream::set_threads(count).map_err(raise)
}

#[pyfunction]
pub fn check_estimator(estimator: &Bound<PyAny>) -> PyResult<()> {
    options::<Estimator>(estimator)?.validate().map_err(raise)
}

#[pyfunction]
pub fn estimate(query: &Bound<PyAny>, arguments: Vec<GivenArgument>) -> PyResult<PlainEstimate> {
    let (py, query, batch) = (query.py(), options::<Query>(query)?, batch(arguments, None));
    Ok(plain(&detached(py, || query.estimate(batch))?))
}

type PlainPartition = (Vec<f64>, Vec<f64>, Vec<usize>, Vec<f64>);

#[pyfunction]
pub fn partition(query: &Bound<PyAny>, arguments: Vec<GivenArgument>) -> PyResult<PlainPartition> {
    let (py, query, batch) = (query.py(), options::<Query>(query)?, batch(arguments, None));
    let cells = detached(py, || query.partition(batch))?;
    Ok((cells.lower, cells.upper, cells.counts, cells.contributions))
}

#[pyfunction]
pub fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Py<PyAny>> {
    Stream::from(detached(py, || infostream::Stream::from_bytes(bytes))?).into_py_any(py)
}

#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> PyResult<Py<PyAny>> {
    from_bytes(py, &detached(py, || infostream::read_snapshot(&path))?)
}
