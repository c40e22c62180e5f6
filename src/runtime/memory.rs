//! Refusing a call that could not get its memory, since a failed allocation aborts the process.

use std::panic::resume_unwind;

use super::pool;
use super::reserve::can_reserve;
use crate::error::{Error, Result};

/// A call that needs less is too short to pay for the check.
const LEAST_CHECKED_BYTES: usize = 16 << 20;
/// For tables and buffers whose size does not follow the rows.
const SPARE_BYTES: usize = 32 << 20;

/// Fails with [`Error::Memory`] unless the system would now grant so many more bytes.
///
/// This finds limits that fail allocations, such as `ulimit -v`, not those that kill later.
pub fn ensure_memory(bytes: usize) -> Result<()> {
    if bytes < LEAST_CHECKED_BYTES {
        return Ok(());
    }
    // New threads take address space too, so they start first.
    pool::current();

    let bytes = bytes.saturating_add(SPARE_BYTES);
    if can_reserve(bytes) {
        Ok(())
    } else {
        Err(Error::Memory { bytes })
    }
}

/// The same amid a job, for a buffer whose size only the data decides. A job that is refused
/// unwinds with the error, as a cancelled one does, and `interruptible` returns it.
pub(crate) fn claim_memory(bytes: usize) {
    // A job holds many such buffers, so even those of a modest size are checked.
    if 16 * bytes < LEAST_CHECKED_BYTES {
        return;
    }
    // It may be copied once, and scratch of its size is not claimed.
    let bytes = 2 * bytes + SPARE_BYTES;
    if !can_reserve(bytes) {
        resume_unwind(Box::new(Error::Memory { bytes }));
    }
}
