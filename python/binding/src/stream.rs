//! The stream class.

use std::path::PathBuf;

use infostream::{Accumulator, Batch, Details, Snapshot, Workload, ensure_memory};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};

use crate::calls::Shared;
use crate::convert::{GivenArgument, GivenQuery, batch, options};
use crate::errors::raise;
use crate::estimate::Estimate;

#[pyclass(frozen, module = "infostream._native")]
pub struct Stream(Shared<infostream::Stream>);

impl From<infostream::Stream> for Stream {
    fn from(stream: infostream::Stream) -> Self {
        Self(Shared::new(stream, Accumulator::nbytes))
    }
}

impl Stream {
    pub fn copy(&self, py: Python) -> PyResult<infostream::Stream> {
        self.0.read(
            py,
            |stream| stream.nbytes().min(1 << 24) as f64,
            |stream| ensure_memory(stream.nbytes()).map(|()| stream.clone()),
        )
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(query: GivenQuery, retention: &Bound<PyAny>) -> PyResult<Self> {
        Ok(
            infostream::Stream::new(query.into_query()?, options(retention)?)
                .map_err(raise)?
                .into(),
        )
    }

    #[pyo3(signature = (x, y=None, given=None, /))]
    fn push_row(
        &self,
        x: &Bound<PyAny>,
        y: Option<&Bound<PyAny>>,
        given: Option<&Bound<PyAny>>,
    ) -> bool {
        let row = [Some(x), y, given].map(|value| value.map_or(f64::NAN, plain_number));
        let width = if given.is_some() {
            3
        } else {
            1 + usize::from(y.is_some())
        };
        !row[0].is_nan() && self.0.try_now(|stream| stream.push_row(&row[..width])) == Some(true)
    }

    fn update(
        &self,
        py: Python,
        arguments: Vec<GivenArgument>,
        times: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<()> {
        let batch = batch(arguments, times)?;
        let work = Workload::of(&batch, 0);
        self.0.write(
            py,
            |stream| stream.nanos(work),
            |stream| {
                reserve(stream, work, Some(&batch), 0)?;
                stream.update(batch)
            },
        )
    }

    fn trace<'py>(
        &self,
        py: Python<'py>,
        arguments: Vec<GivenArgument>,
        times: Option<PyReadonlyArray1<i64>>,
        every: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let batch = batch(arguments, times)?;
        let reads = batch.rows().div_ceil(every.max(1));
        let work = Workload::of(&batch, reads);
        let values = self.0.write(
            py,
            |stream| stream.nanos(work),
            |stream| {
                reserve(stream, work, Some(&batch), reads)?;
                stream.trace(batch, every as u64)
            },
        )?;
        Ok(values.into_pyarray(py))
    }

    fn estimates(&self, py: Python) -> PyResult<Vec<Estimate>> {
        let estimates = self.0.read(
            py,
            |stream| stream.nanos(Workload::reads(1)),
            |stream| {
                reserve(stream, Workload::reads(1), None, 1)?;
                Ok(stream.estimates())
            },
        )?;
        Ok(Estimate::list(py, estimates))
    }

    fn recompute(&self, py: Python, interval: Option<f64>, local: bool) -> PyResult<Vec<Estimate>> {
        let estimates = self
            .0
            .read(py, infostream::Stream::recompute_nanos, |stream| {
                ensure_memory(stream.working_bytes(None, 1))?;
                stream.recompute(Details { interval, local })
            })?;
        Ok(Estimate::list(py, estimates))
    }

    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.peek(py, |stream| stream.names().to_vec())
    }

    fn seen(&self, py: Python) -> PyResult<u64> {
        self.0.peek(py, Accumulator::seen)
    }

    fn retained(&self, py: Python) -> PyResult<usize> {
        self.0.read(
            py,
            |stream| stream.nanos(Workload::reads(0)),
            |stream| {
                reserve(stream, Workload::reads(0), None, 0)?;
                Ok(stream.retained())
            },
        )
    }

    fn nbytes(&self, py: Python) -> PyResult<usize> {
        self.0.peek(py, Accumulator::nbytes)
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        self.0.write(
            py,
            |_| 0.0,
            |stream| {
                stream.reset();
                Ok(())
            },
        )
    }

    /// The measure, the estimator and the retention, in their serde form.
    fn options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(
            py,
            &self.0.peek(py, |stream| {
                (
                    stream.query().measure,
                    stream.query().estimator.clone(),
                    stream.retention(),
                )
            })?,
        )?)
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        self.0.read(
            py,
            |stream| stream.nanos(Workload::reads(0)) + stream.nbytes() as f64,
            |stream| {
                reserve_snapshot(stream)?;
                Ok(stream.to_bytes())
            },
        )
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        const SYNC_NANOS: f64 = 1e6;
        self.0.read(
            py,
            |stream| stream.nanos(Workload::reads(0)) + SYNC_NANOS,
            |stream| {
                reserve_snapshot(stream)?;
                stream.save(&path)
            },
        )
    }
}

/// Checks that there is memory for some work, if it is long enough to hold a refresh.
fn reserve(
    stream: &infostream::Stream,
    work: Workload,
    batch: Option<&Batch>,
    reads: usize,
) -> infostream::Result<()> {
    const LEAST_CHECKED_NANOS: f64 = 5e5;
    if stream.nanos(work) < LEAST_CHECKED_NANOS {
        return Ok(());
    }
    ensure_memory(stream.working_bytes(batch, reads))
}

/// Waiting rows may bring a refresh. Then the bytes grow by doubling, and are copied once.
fn reserve_snapshot(stream: &infostream::Stream) -> infostream::Result<()> {
    reserve(stream, Workload::reads(0), None, 0)?;
    ensure_memory(3 * stream.nbytes())
}

/// The value of a float or a small integer, and otherwise NaN.
#[inline]
fn plain_number(value: &Bound<PyAny>) -> f64 {
    match value.cast::<PyFloat>() {
        Ok(float) => float.value(),
        Err(_) if value.is_instance_of::<PyInt>() => {
            value.extract::<i32>().map_or(f64::NAN, f64::from)
        }
        Err(_) => f64::NAN,
    }
}
