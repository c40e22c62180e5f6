//! The snapshot envelope. `docs/snapshots.md` gives the whole format.
//!
//! ```text
//! 0         8         10     11       19        19 + length
//! | magic   | version | kind | length | payload | CRC-32 of all before |      all little-endian
//! ```

use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const MAGIC: &[u8; 8] = b"INFOSTRM";
/// The payload is the serde form of the stored types, in postcard. Changing their fields, or the
/// order of an enum's variants, needs a new version here and a migration from this one.
const VERSION: u16 = 1;
const HEADER: usize = 19;
const CHECKSUM: usize = 4;

/// State that can be stored and carried on later, on any platform.
pub trait Snapshot: Serialize + DeserializeOwned {
    /// Tells this type's snapshots from those of others.
    const KIND: u8;

    /// Brings the state to the form that is stored. No estimate changes.
    #[doc(hidden)]
    fn settle(&mut self) {}

    /// Checks decoded state, and rebuilds what is not stored.
    #[doc(hidden)]
    fn restore(&mut self) -> Result<()>;

    /// The snapshot.
    fn to_bytes(&mut self) -> Vec<u8> {
        self.settle();
        let header = [&MAGIC[..], &VERSION.to_le_bytes(), &[Self::KIND], &[0; 8]].concat();
        let mut bytes =
            postcard::to_extend(self, header).expect("every stored type has a postcard form");
        let length = (bytes.len() - HEADER) as u64;
        bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Whether these bytes claim to be a snapshot of this type.
    fn is_kind_of(bytes: &[u8]) -> bool {
        bytes.get(10) == Some(&Self::KIND)
    }

    /// The state that a snapshot holds.
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let payload = payload(bytes)?;
        if !Self::is_kind_of(bytes) {
            return Err(Error::Snapshot(
                "the snapshot holds another kind of object".into(),
            ));
        }
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::Snapshot(format!("the snapshot is damaged: {cause}"))
        };
        let (mut state, rest) =
            postcard::take_from_bytes::<Self>(payload).map_err(|error| damaged(&error))?;
        if !rest.is_empty() {
            return Err(damaged(&"its payload has bytes to spare"));
        }
        state.restore().map_err(|error| {
            if let Error::Input(cause) = error {
                damaged(&cause)
            } else {
                error
            }
        })?;
        Ok(state)
    }

    /// Writes the snapshot and syncs it to disk. After a crash the file holds the old snapshot or
    /// the new, whole.
    fn save(&mut self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes();
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(&bytes)?;
        Ok(file.commit()?)
    }

    /// The state that a snapshot file holds.
    fn load(path: &Path) -> Result<Self> {
        Self::from_bytes(&read_snapshot(path)?)
    }
}

/// The bytes of a snapshot file. Any other file is refused from its first bytes and its size,
/// unread.
pub fn read_snapshot(path: &Path) -> Result<Vec<u8>> {
    use std::io::Read;
    let mut file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    (&mut file).take(HEADER as u64).read_to_end(&mut bytes)?;
    check_header(&bytes, file.metadata()?.len())?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn check_header(bytes: &[u8], size: u64) -> Result<()> {
    let fail = |cause: String| Err(Error::Snapshot(cause));
    if !bytes
        .iter()
        .zip(MAGIC)
        .all(|(byte, expected)| byte == expected)
    {
        return fail("this is not an infostream snapshot".into());
    }
    let Some(&[.., low, high, _, a, b, c, d, e, f, g, h]) = bytes.first_chunk::<HEADER>() else {
        return fail(format!(
            "the snapshot is truncated: it has only {size} bytes"
        ));
    };
    let (version, length) = (
        u16::from_le_bytes([low, high]),
        u64::from_le_bytes([a, b, c, d, e, f, g, h]),
    );
    if version != VERSION {
        return fail(format!(
            "the snapshot has format version {version}, and this release reads {VERSION}; upgrade infostream"
        ));
    }
    let expected = length.saturating_add((HEADER + CHECKSUM) as u64);
    if size != expected {
        return fail(format!(
            "the snapshot is truncated or altered: it has {size} bytes and should have {expected}"
        ));
    }
    Ok(())
}

fn payload(bytes: &[u8]) -> Result<&[u8]> {
    check_header(bytes, bytes.len() as u64)?;
    let (checked, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
    if crc32fast::hash(checked).to_le_bytes() != checksum {
        return Err(Error::Snapshot(
            "the snapshot is altered: its checksum does not match".into(),
        ));
    }
    Ok(&checked[HEADER..])
}
