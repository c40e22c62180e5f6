//! The core's errors as Python exceptions.

use infostream::Error;
use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, create_exception};

create_exception!(
    infostream,
    InputError,
    PyValueError,
    "The data or an option is unusable. Nothing has changed."
);
create_exception!(
    infostream,
    SnapshotError,
    PyValueError,
    "The snapshot is truncated, altered or from a newer release."
);

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Snapshot(message) => SnapshotError::new_err(message),
        Error::Io(error) => error.into(),
    }
}
