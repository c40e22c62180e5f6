//! The stream class.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use infostream::binding::{Workload, ensure_memory};
use infostream::{Accumulator, Batch, Details, Result, Snapshot};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};

use crate::calls::Shared;
use crate::convert::{GivenArgument, GivenQuery, batch, options, with_groups};
use crate::errors::raise;
use crate::estimate::Estimate;

type Core = infostream::Stream;

#[pyclass(frozen, module = "infostream._native")]
pub struct Stream {
    core: Shared<Core>,
    sizes: Sizes,
}

/// The sizes after the last call that finished, to be read while another is under way.
#[derive(Default)]
struct Sizes {
    seen: AtomicU64,
    retained: AtomicUsize,
    nbytes: AtomicUsize,
}

impl Sizes {
    /// Takes in any waiting rows.
    fn record(&self, core: &Core) {
        self.retained.store(core.retained(), Ordering::Relaxed);
        self.seen.store(core.seen(), Ordering::Relaxed);
        self.nbytes.store(core.nbytes(), Ordering::Relaxed);
    }
}

impl From<Core> for Stream {
    fn from(core: Core) -> Self {
        let sizes = Sizes::default();
        sizes.record(&core);
        Self {
            core: Shared::new(core, Accumulator::nbytes),
            sizes,
        }
    }
}

impl Stream {
    pub fn copy(&self, py: Python) -> PyResult<Core> {
        self.core.read(
            py,
            |core| core.nbytes().min(1 << 24) as f64,
            |core| ensure_memory(core.nbytes()).map(|()| core.clone()),
        )
    }

    /// Hands a batch to `take`, which reads so many times.
    fn take<R: Send>(
        &self,
        py: Python,
        batch: Batch,
        reads: usize,
        take: impl FnOnce(&mut Core, Batch) -> Result<R> + Send,
    ) -> PyResult<R> {
        let work = Workload::of(&batch, reads);
        let job = |core: &mut Core| {
            reserve(core, work, Some(&batch), reads)?;
            take(core, batch).inspect(|_| self.sizes.record(core))
        };
        self.core.write(py, |core| core.nanos(work), job)
    }

    /// Hands the stream to `store`, which takes so many `nanos` besides making a snapshot.
    fn store<R: Send>(
        &self,
        py: Python,
        nanos: f64,
        store: impl FnOnce(&mut Core) -> Result<R> + Send,
    ) -> PyResult<R> {
        let job = |core: &mut Core| {
            // Waiting rows may bring a refresh. Then the rows are copied, along with those of a
            // pending refresh, and the bytes grow by doubling.
            reserve(core, Workload::reads(0), None, 0)?;
            ensure_memory(6 * core.nbytes())?;
            store(core)
        };
        let all_nanos = |core: &Core| core.nanos(Workload::reads(0)) + core.nbytes() as f64 + nanos;
        self.core.read(py, all_nanos, job)
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(query: GivenQuery, retention: &Bound<PyAny>) -> PyResult<Self> {
        let core = Core::new(query.into_query()?, options(retention)?);
        Ok(core.map_err(raise)?.into())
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
        let push = |core: &mut Core| {
            let is_taken = core.push_row(&row[..width]);
            // The lock is held, so this need not be one atomic step.
            let seen = self.sizes.seen.load(Ordering::Relaxed);
            self.sizes
                .seen
                .store(seen + u64::from(is_taken), Ordering::Relaxed);
            is_taken
        };
        !row[0].is_nan() && self.core.try_now(push) == Some(true)
    }

    fn update(
        &self,
        py: Python,
        arguments: Vec<GivenArgument>,
        times: Option<PyReadonlyArray1<i64>>,
        groups: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<()> {
        let batch = with_groups(batch(arguments, times)?, groups)?;
        self.take(py, batch, 0, Core::update)
    }

    /// The rows seen before the batch, and the values.
    fn trace<'py>(
        &self,
        py: Python<'py>,
        arguments: Vec<GivenArgument>,
        times: Option<PyReadonlyArray1<i64>>,
        groups: Option<PyReadonlyArray1<f64>>,
        every: usize,
    ) -> PyResult<(u64, Bound<'py, PyArray1<f64>>)> {
        let batch = with_groups(batch(arguments, times)?, groups)?;
        let reads = batch.rows().div_ceil(every.max(1));
        let (seen, values) = self.take(py, batch, reads, |core, batch| {
            Ok((core.seen(), core.trace(batch, every as u64)?))
        })?;
        Ok((seen, values.into_pyarray(py)))
    }

    fn estimates(&self, py: Python) -> PyResult<Vec<Estimate>> {
        let work = Workload::reads(1);
        let job = |core: &mut Core| reserve(core, work, None, 1).map(|()| core.estimates());
        let estimates = self.core.read(py, |core| core.nanos(work), job)?;
        Ok(Estimate::list(py, estimates))
    }

    fn recompute(&self, py: Python, interval: Option<f64>, local: bool) -> PyResult<Vec<Estimate>> {
        let estimates = self.core.read(py, Core::recompute_nanos, |core| {
            ensure_memory(core.working_bytes(None, 1))?;
            core.recompute(Details { interval, local })
        })?;
        Ok(Estimate::list(py, estimates))
    }

    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        self.core.peek(py, Core::names)
    }

    fn seen(&self) -> u64 {
        self.sizes.seen.load(Ordering::Relaxed)
    }

    fn retained(&self, py: Python) -> PyResult<usize> {
        if self.core.try_now(|_| ()).is_none() {
            return Ok(self.sizes.retained.load(Ordering::Relaxed));
        }
        let work = Workload::reads(0);
        let job = |core: &mut Core| reserve(core, work, None, 0).map(|()| core.retained());
        self.core.read(py, |core| core.nanos(work), job)
    }

    fn nbytes(&self) -> usize {
        let now = self.core.try_now(|core| core.nbytes());
        now.unwrap_or_else(|| self.sizes.nbytes.load(Ordering::Relaxed))
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        let job = |core: &mut Core| {
            core.reset();
            self.sizes.record(core);
            Ok(())
        };
        self.core.write(py, |_| 0.0, job)
    }

    /// The measure, in its serde form.
    fn measure<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let measure = self.core.peek(py, |core| core.query().measure)?;
        Ok(pythonize::pythonize(py, &measure)?)
    }

    /// Any named estimator, in its serde form.
    fn estimator<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let estimator = self.core.peek(py, |core| core.query().estimator.clone())?;
        Ok(pythonize::pythonize(py, &estimator)?)
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        self.store(py, 0.0, |core| Ok(core.to_bytes()))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        const SYNC_NANOS: f64 = 1e6;
        self.store(py, SYNC_NANOS, |core| core.save(&path))
    }
}

/// Checks that there is memory for some work, if it is long enough to hold a refresh.
fn reserve(core: &Core, work: Workload, batch: Option<&Batch>, reads: usize) -> Result<()> {
    const LEAST_CHECKED_NANOS: f64 = 5e5;
    if core.nanos(work) < LEAST_CHECKED_NANOS {
        return Ok(());
    }
    ensure_memory(core.working_bytes(batch, reads))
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
