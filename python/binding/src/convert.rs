//! Between Python's forms and the core's. The Python layer has already made every array aligned and native.

use infostream::{Argument, Batch, Column, Estimate};
use numpy::ndarray::{ArrayView1, Axis};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::errors::InputError;

/// Rows copied at a time from a table, so that its columns are read from the cache.
const COPIED_ROWS: usize = 1024;

#[derive(FromPyObject)]
pub enum Block<'py> {
    Floats(PyReadonlyArray1<'py, f64>),
    Table(PyReadonlyArray2<'py, f64>),
    Signed(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, bool>),
    Unsigned(PyReadonlyArray1<'py, u64>, PyReadonlyArray1<'py, bool>),
}

/// Blocks of columns, their names, and the positions of those that hold labels.
pub type GivenArgument<'py> = (Vec<Block<'py>>, Vec<String>, Vec<usize>);

/// Copies the arrays, since another thread may write to them once the GIL is released.
pub fn batch(arguments: Vec<GivenArgument>, times: Option<PyReadonlyArray1<i64>>) -> Batch {
    Batch {
        arguments: arguments.into_iter().map(argument).collect(),
        times: times.map(|times| times.as_array().to_vec()),
    }
}

pub fn argument((blocks, names, labels): GivenArgument) -> Argument {
    Argument { columns: blocks.iter().flat_map(columns).collect(), names, labels }
}

fn columns(block: &Block) -> Vec<Column> {
    match block {
        Block::Floats(values) => vec![values.as_array().to_vec().into()],
        Block::Table(table) => {
            let table = table.as_array();
            let mut columns: Vec<Vec<f64>> = (0..table.ncols()).map(|_| Vec::with_capacity(table.nrows())).collect();
            for rows in table.axis_chunks_iter(Axis(0), COPIED_ROWS) {
                for (copy, column) in columns.iter_mut().zip(rows.columns()) {
                    copy.extend((0..column.len()).map(|row| column[row]));
                }
            }
            columns.into_iter().map(Column::from).collect()
        }
        Block::Signed(values, missing) => vec![integers(values.as_array(), missing.as_array())],
        Block::Unsigned(values, missing) => vec![integers(values.as_array(), missing.as_array())],
    }
}

fn integers<T: Copy + Into<i128>>(values: ArrayView1<T>, missing: ArrayView1<bool>) -> Column {
    Column::from_integers(values.iter().zip(missing).map(|(&value, &missing)| (!missing).then(|| value.into())))
}

/// Options that Python gives in their serde form.
pub fn options<T: DeserializeOwned>(given: &Bound<PyAny>) -> PyResult<T> {
    pythonize::depythonize(given).map_err(|error| InputError::new_err(error.to_string()))
}

/// The value, the rows used and dropped, the method's index, the stride and the flags' bits.
pub type PlainEstimate = (f64, u64, u64, u8, u64, u8);

pub fn plain(estimate: &Estimate) -> PlainEstimate {
    (estimate.value, estimate.n, estimate.dropped, estimate.method as u8, estimate.stride, estimate.flags.bits())
}
