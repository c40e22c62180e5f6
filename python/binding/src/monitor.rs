//! The monitor class.

use std::path::PathBuf;

use infostream::monitor::Monitor as Core;
use infostream::{Snapshot, ensure_memory};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::calls::{Shared, detached};
use crate::convert::{self, GivenArgument, batch};
use crate::errors::raise;

/// For each row of a scan: its score, its state and its share of the events.
const SCAN_BYTES: usize = 32;

/// The first row's number, the scores, the states' indexes, and the events in their serde form.
type PlainScan<'py> = (
    u64,
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray1<u8>>,
    Bound<'py, PyAny>,
);

#[pyclass(frozen, module = "infostream._native")]
pub struct Monitor(Shared<Core>);

impl From<Core> for Monitor {
    fn from(monitor: Core) -> Self {
        Self(Shared::new(monitor, Core::nbytes))
    }
}

#[pymethods]
impl Monitor {
    #[new]
    fn new(
        healthy: GivenArgument,
        times: Option<PyReadonlyArray1<i64>>,
        options: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let py = options.py();
        let options = convert::options(options)?;
        let healthy = batch(vec![healthy], times)?;
        ensure_memory(Core::fit_bytes(&healthy)).map_err(raise)?;
        Ok(detached(py, || Core::fit(healthy, options))?.into())
    }

    fn update<'py>(
        &self,
        py: Python<'py>,
        rows: GivenArgument,
        times: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<PlainScan<'py>> {
        let batch = batch(vec![rows], times)?;
        let rows = batch.rows();
        ensure_memory(rows * SCAN_BYTES).map_err(raise)?;
        let scan = self.0.write(
            py,
            |monitor| monitor.nanos(rows),
            |monitor| monitor.update(batch),
        )?;
        let states: Vec<u8> = scan.states.iter().map(|&state| state as u8).collect();
        Ok((
            scan.start,
            scan.scores.into_pyarray(py),
            states.into_pyarray(py),
            pythonize(py, &scan.events)?,
        ))
    }

    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.peek(py, |monitor| monitor.names().to_vec())
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.peek(py, Core::report)?)?)
    }

    fn status<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.peek(py, Core::status)?)?)
    }

    fn seen(&self, py: Python) -> PyResult<u64> {
        self.0.peek(py, Core::seen)
    }

    fn nbytes(&self, py: Python) -> PyResult<usize> {
        self.0.peek(py, Core::nbytes)
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        let reset = |monitor: &mut Core| {
            monitor.reset();
            Ok(())
        };
        self.0.write(py, |_| 0.0, reset)
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        self.0.read(
            py,
            |monitor| monitor.nbytes() as f64,
            |monitor| Ok(monitor.to_bytes()),
        )
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        // A copy is cheap, since it shares the model, and updates need not wait for the disk.
        let mut copy = self.0.peek(py, Core::clone)?;
        detached(py, || copy.save(&path))
    }
}
