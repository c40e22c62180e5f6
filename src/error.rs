//! The one error type.

use std::io;
use std::path::{Path, PathBuf};

/// Why a call failed. A failed call changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or an option is unusable. The message names the argument, the fault and the remedy.
    #[error("{0}")]
    Input(String),
    /// The bytes are not a whole, unaltered snapshot that this release can read.
    #[error("{0}")]
    Snapshot(String),
    /// The system would not grant the memory that the call may need.
    #[error(
        "this call may need {} MiB more memory, which the system refuses; \
         pass fewer rows or columns",
        bytes >> 20
    )]
    Memory {
        /// What was asked for.
        bytes: usize,
    },
    /// A snapshot file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file, as the caller named it.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn io(path: &Path, source: io::Error) -> Self {
        Self::Io {
            path: path.to_owned(),
            source,
        }
    }
}

/// The result of a call that can fail with [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Input(format!($($message)+)));
        }
    }};
}
pub(crate) use ensure;

/// Fails unless a decoded part of a snapshot keeps the invariants that the code relies on.
pub(crate) fn intact(holds: bool, part: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Snapshot(format!(
            "the snapshot is damaged: inconsistent {part}"
        )))
    }
}
