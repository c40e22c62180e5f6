//! Between Python's forms and the core's.
//!
//! The Python layer has already made every array aligned and native.

use infostream::binding::ensure_memory;
use infostream::{Argument, Batch, Column, Query};
use numpy::ndarray::{ArrayView1, ArrayView2, Axis};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::errors::{InputError, raise};

/// The memory that a copied value takes: a float, and an integer's residue or a row's number.
const BYTES_PER_VALUE: usize = 16;

/// One or more columns. Integers come with a mask of those that are missing.
#[derive(FromPyObject)]
pub enum GivenArray<'py> {
    Floats(PyReadonlyArray1<'py, f64>),
    Table(PyReadonlyArray2<'py, f64>),
    Signed(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, bool>),
    Unsigned(PyReadonlyArray1<'py, u64>, PyReadonlyArray1<'py, bool>),
    /// Integers past 64 bits, each as the nearest float.
    Rounded(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, bool>),
}

/// Arrays of columns, their names, and the positions of those that hold labels.
pub type GivenArgument<'py> = (Vec<GivenArray<'py>>, Vec<String>, Vec<usize>);

/// Copies the arrays, since another thread may write to them once the GIL is released.
pub fn batch(
    arguments: Vec<GivenArgument>,
    times: Option<PyReadonlyArray1<i64>>,
) -> PyResult<Batch> {
    let values: usize = arguments.iter().map(count_values).sum();
    reserve_copy(values + times.as_ref().map_or(0, |times| times.len()))?;
    Ok(Batch {
        arguments: arguments.into_iter().map(argument).collect(),
        times: times.map(|times| times.as_array().to_vec()),
        groups: None,
    })
}

/// The same for rows with a code for each one's group, and no times.
pub fn grouped(
    arguments: Vec<GivenArgument>,
    groups: Option<PyReadonlyArray1<f64>>,
) -> PyResult<Batch> {
    with_groups(batch(arguments, None)?, groups)
}

pub fn with_groups(mut batch: Batch, groups: Option<PyReadonlyArray1<f64>>) -> PyResult<Batch> {
    reserve_copy(groups.as_ref().map_or(0, |groups| groups.len()))?;
    batch.groups = groups.map(|groups| groups.as_array().to_vec());
    Ok(batch)
}

fn count_values((arrays, ..): &GivenArgument) -> usize {
    let count = |array: &GivenArray| match array {
        GivenArray::Floats(values) => values.len(),
        GivenArray::Table(table) => table.len(),
        GivenArray::Signed(_, missing)
        | GivenArray::Unsigned(_, missing)
        | GivenArray::Rounded(_, missing) => missing.len(),
    };
    arrays.iter().map(count).sum()
}

fn reserve_copy(values: usize) -> PyResult<()> {
    ensure_memory(values.saturating_mul(BYTES_PER_VALUE)).map_err(raise)
}

fn argument((arrays, names, labels): GivenArgument) -> Argument {
    Argument {
        columns: arrays.iter().flat_map(columns).collect(),
        names,
        labels,
    }
}

fn columns(array: &GivenArray) -> Vec<Column> {
    match array {
        GivenArray::Floats(values) => floats(values.as_array().insert_axis(Axis(1))),
        GivenArray::Table(table) => floats(table.as_array()),
        GivenArray::Signed(values, missing) => {
            vec![integers(values.as_array(), missing.as_array())]
        }
        GivenArray::Unsigned(values, missing) => {
            vec![integers(values.as_array(), missing.as_array())]
        }
        GivenArray::Rounded(values, missing) => {
            let values = present(values.as_array(), missing.as_array());
            vec![Column::from_rounded_integers(values)]
        }
    }
}

fn floats(table: ArrayView2<f64>) -> Vec<Column> {
    /// More rows than this are worth copying on several threads.
    const PLAIN_COPY_ROWS: usize = 1 << 18;
    if table.ncols() == 1
        && table.nrows() <= PLAIN_COPY_ROWS
        && let Some(values) = table.as_slice()
    {
        return vec![values.into()];
    }

    Column::gather(table.nrows(), table.ncols(), |axis, first, values| {
        let rows = first..first + values.len();
        let part = table.column(axis).slice_axis_move(Axis(0), rows.into());
        part.assign_to(values);
    })
}

fn integers<T: Copy + Into<i128>>(values: ArrayView1<T>, missing: ArrayView1<bool>) -> Column {
    Column::from_integers(present(values, missing).map(|value| value.map(Into::into)))
}

fn present<T: Copy>(
    values: ArrayView1<T>,
    missing: ArrayView1<bool>,
) -> impl Iterator<Item = Option<T>> {
    let entries = values.into_iter().zip(missing);
    entries.map(|(&value, &missing)| (!missing).then_some(value))
}

/// Options that Python gives in their serde form.
pub fn options<T: DeserializeOwned>(given: &Bound<PyAny>) -> PyResult<T> {
    pythonize::depythonize(given).map_err(|error| InputError::new_err(error.to_string()))
}

/// A query in its serde form, and the reference of a divergence.
#[derive(FromPyObject)]
pub struct GivenQuery<'py>(Bound<'py, PyAny>, Option<GivenArgument<'py>>);

impl GivenQuery<'_> {
    pub fn into_query(self) -> PyResult<Query> {
        let Self(query, reference) = self;
        let query: Query = options(&query)?;
        let Some(reference) = reference else {
            return Ok(query);
        };

        reserve_copy(count_values(&reference))?;
        query.with_reference(argument(reference)).map_err(raise)
    }
}
