//! The monitor class.

use std::path::PathBuf;

use infostream::Snapshot;
use infostream::binding::ensure_memory;
use infostream::monitor::{Monitor as Core, State};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::calls::{Shared, detached};
use crate::convert::{self, GivenArgument, batch};
use crate::errors::raise;

/// For each row of a scan: its score, its state and its share of the events.
const ROW_BYTES: usize = 32;
/// For each channel in each row: its score and its expected value.
const CELL_BYTES: usize = 12;

/// A scan, as a dictionary.
#[derive(IntoPyObject)]
struct PlainScan<'py> {
    start: u64,
    score: Bound<'py, PyArray1<f64>>,
    /// Each row's index into `Monitor.states()`.
    states: Bound<'py, PyArray1<u8>>,
    channel_scores: Bound<'py, PyArray2<f32>>,
    expected: Bound<'py, PyArray2<f64>>,
    /// In their serde form.
    events: Bound<'py, PyAny>,
}

#[pyclass(frozen, module = "infostream._native")]
pub struct Monitor {
    core: Shared<Core>,
    width: usize,
}

impl From<Core> for Monitor {
    fn from(monitor: Core) -> Self {
        Self {
            width: monitor.names().len(),
            core: Shared::new(monitor, Core::nbytes),
        }
    }
}

impl Monitor {
    /// Runs a brief job that cannot fail.
    fn change(&self, py: Python, job: fn(&mut Core)) -> PyResult<()> {
        let job = |monitor: &mut Core| {
            job(monitor);
            Ok(())
        };
        self.core.write(py, |_| 0.0, job)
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
        ensure_memory(rows * (ROW_BYTES + self.width * CELL_BYTES)).map_err(raise)?;
        let scan = self.core.write(
            py,
            |monitor| monitor.nanos(rows),
            |monitor| monitor.update(batch),
        )?;
        let states: Vec<u8> = scan.states.iter().map(|&state| state as u8).collect();
        let shape = [rows, self.width];
        Ok(PlainScan {
            start: scan.start,
            score: scan.scores.into_pyarray(py),
            states: states.into_pyarray(py),
            channel_scores: scan.channel_scores.into_pyarray(py).reshape(shape)?,
            expected: scan.expected.into_pyarray(py).reshape(shape)?,
            events: pythonize(py, &scan.events)?,
        })
    }

    fn refit(
        &self,
        py: Python,
        healthy: GivenArgument,
        times: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<()> {
        let healthy = batch(vec![healthy], times)?;
        ensure_memory(Core::fit_bytes(&healthy)).map_err(raise)?;
        self.core
            .write(py, |_| f64::INFINITY, |monitor| monitor.refit(healthy))
    }

    fn accept(&self, py: Python) -> PyResult<()> {
        self.change(py, Core::accept)
    }

    fn set_muted(&self, py: Python, channels: Vec<String>, is_muted: bool) -> PyResult<()> {
        self.core.write(
            py,
            |_| 0.0,
            |monitor| monitor.set_muted(&channels, is_muted),
        )
    }

    /// The states' names, in the order of their indexes.
    #[staticmethod]
    fn states(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        Ok(pythonize(py, &State::ALL)?)
    }

    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        self.core.peek(py, Core::names)
    }

    fn has_names(&self, py: Python) -> PyResult<bool> {
        self.core.peek(py, Core::has_names)
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.core.peek(py, Core::report)?)?)
    }

    fn status<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.core.peek(py, Core::status)?)?)
    }

    fn seen(&self, py: Python) -> PyResult<u64> {
        self.core.peek(py, Core::seen)
    }

    fn nbytes(&self, py: Python) -> PyResult<usize> {
        self.core.peek(py, Core::nbytes)
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        self.change(py, Core::reset)
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        self.core.read(
            py,
            |monitor| monitor.nbytes() as f64,
            |monitor| Ok(monitor.to_bytes()),
        )
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        // A copy is cheap, since it shares the model, and updates need not wait for the disk.
        let copy = self.core.peek(py, Core::clone)?;
        detached(py, || copy.save(&path))
    }
}
