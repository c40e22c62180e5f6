//! The core's errors as Python exceptions.

use std::io;
use std::path::PathBuf;

use infostream::Error;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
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
        Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Io { path, source } => os_error(path, source),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// The exception that Python's own `open` would raise, with its `errno` and `filename`.
fn os_error(path: PathBuf, source: io::Error) -> PyErr {
    let message = source.to_string();
    let Some(code) = source.raw_os_error() else {
        return io::Error::new(source.kind(), format!("{message}: {path:?}")).into();
    };

    // Python picks the subclass by the code: the first argument, or on Windows the last.
    let message = message.replace(&format!(" (os error {code})"), "");
    PyOSError::new_err((code, message, path.into_os_string(), code))
}
