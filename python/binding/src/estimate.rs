//! An estimate as Python reads it.

use infostream::Flag;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

/// The fields of the core's estimate, with its method and flags by name.
#[pyclass(frozen, get_all, module = "infostream._native")]
pub struct Estimate {
    value: f64,
    n: u64,
    dropped: u64,
    method: &'static str,
    stride: u64,
    effective_rows: u64,
    flags: Vec<&'static str>,
    interval: Option<(f64, f64)>,
    local: Option<Py<PyArray1<f64>>>,
}

impl Estimate {
    pub fn new(py: Python, estimate: infostream::Estimate) -> Self {
        Self {
            value: estimate.value,
            n: estimate.n,
            dropped: estimate.dropped,
            method: estimate.method.name(),
            stride: estimate.stride,
            effective_rows: estimate.effective_rows,
            flags: estimate.flags.iter().map(Flag::name).collect(),
            interval: estimate.interval,
            local: estimate.local.map(|local| local.into_pyarray(py).unbind()),
        }
    }

    pub fn list(py: Python, estimates: Vec<infostream::Estimate>) -> Vec<Self> {
        let convert = |estimate| Self::new(py, estimate);
        estimates.into_iter().map(convert).collect()
    }
}
