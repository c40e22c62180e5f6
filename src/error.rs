//! The one error type.

/// Why a call failed. A failed call changes nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or an option is unusable. The message names the argument, what was found and the
    /// remedy.
    #[error("{0}")]
    Input(String),
    /// The bytes are not a whole, unaltered snapshot that this release can read.
    #[error("{0}")]
    Snapshot(String),
    /// A snapshot file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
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
