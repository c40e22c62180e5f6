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
    local_rows: Option<Py<PyArray1<i64>>>,
}

impl Estimate {
    pub fn new(py: Python, estimate: infostream::Estimate) -> Self {
        // numpy turns a sum of signed and unsigned integers into floats.
        let signed = |rows: Vec<u64>| Vec::from_iter(rows.into_iter().map(u64::cast_signed));
        let local_rows = estimate.local_rows.map(signed);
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
            local_rows: local_rows.map(|rows| rows.into_pyarray(py).unbind()),
        }
    }

    pub fn list(py: Python, estimates: Vec<infostream::Estimate>) -> Vec<Self> {
        let convert = |estimate| Self::new(py, estimate);
        estimates.into_iter().map(convert).collect()
    }
}
