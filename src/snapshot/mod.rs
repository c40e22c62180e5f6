//! Storing streams and monitors, and opening those of any release. See `docs/snapshots.md`.
//!
//! Each format has a folder of frozen structs, which use no working type. The other files convert
//! between those and today's types.

mod envelope;
mod estimate;
mod file;
mod monitor;
mod query;
mod rows;
mod sample;
mod stream;
#[cfg(test)]
mod tests;
mod tracker;
mod v1;
mod v2;
mod variants;

use std::path::Path;

use crate::error::Result;

pub use file::read_snapshot;

/// State that can be stored and carried on later, on any platform.
pub trait Snapshot: Sized {
    /// The snapshot, in the current format.
    fn to_bytes(&self) -> Vec<u8>;

    /// The state that a snapshot of this or an earlier format holds.
    fn from_bytes(bytes: &[u8]) -> Result<Self>;

    /// Whether these bytes claim to be a snapshot of this type.
    fn is_kind_of(bytes: &[u8]) -> bool;

    /// Writes the snapshot and syncs it to disk. After a crash the file holds the old snapshot or
    /// the new, whole. A symbolic link stays, and the file that it names is replaced.
    fn save(&self, path: &Path) -> Result<()> {
        file::write_snapshot(path, &self.to_bytes())
    }

    /// The state that a snapshot file holds.
    fn load(path: &Path) -> Result<Self> {
        Self::from_bytes(&read_snapshot(path)?)
    }
}
