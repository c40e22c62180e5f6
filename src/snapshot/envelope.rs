//! The bytes around a payload, which are the same in every format.
//!
//! ```text
//! 0         8         10     11       19        19 + length
//! | magic   | version | kind | length | payload | CRC-32 of all before |      all little-endian
//! ```

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const MAGIC: &[u8; 8] = b"INFOSTRM";
const KIND_OFFSET: usize = 10;
const LENGTH_OFFSET: usize = 11;
pub(super) const HEADER_BYTES: usize = 19;
const CHECKSUM_BYTES: usize = 4;

/// The formats that this release reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Version {
    One = 1,
    Two = 2,
}

/// The format that it writes.
const VERSION: Version = Version::Two;

/// What a snapshot holds.
#[derive(Clone, Copy)]
pub(super) enum SnapshotKind {
    Stream = 1,
    Monitor = 2,
}

impl SnapshotKind {
    pub fn is_claimed_by(self, bytes: &[u8]) -> bool {
        bytes.get(KIND_OFFSET) == Some(&(self as u8))
    }
}

/// The inside of an envelope that is whole and unaltered.
pub(super) struct Payload<'a> {
    pub version: Version,
    bytes: &'a [u8],
}

impl Payload<'_> {
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        let (stored, rest) = postcard::take_from_bytes(self.bytes).map_err(damaged)?;
        if !rest.is_empty() {
            return Err(damaged("its payload has bytes to spare"));
        }
        Ok(stored)
    }
}

/// A snapshot in the current format.
pub(super) fn seal(kind: SnapshotKind, stored: &impl Serialize) -> Vec<u8> {
    let version = (VERSION as u16).to_le_bytes();
    let header = [&MAGIC[..], &version, &[kind as u8], &[0; 8]].concat();
    let mut bytes = postcard::to_extend(stored, header).expect("stored types have a postcard form");

    let length = (bytes.len() - HEADER_BYTES) as u64;
    bytes[LENGTH_OFFSET..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Checks the envelope, and hands its payload to `restore`.
pub(super) fn open<T>(
    kind: SnapshotKind,
    bytes: &[u8],
    restore: impl FnOnce(Payload) -> Result<T>,
) -> Result<T> {
    let version = check_header(bytes, bytes.len() as u64)?;
    let (checked, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if crc32fast::hash(checked).to_le_bytes() != checksum {
        return refuse("the snapshot is altered: its checksum does not match");
    }
    if !kind.is_claimed_by(bytes) {
        return refuse("the snapshot holds another kind of object");
    }

    let bytes = &checked[HEADER_BYTES..];
    match restore(Payload { version, bytes }) {
        // An option that no caller could have set is damage too.
        Err(Error::Input(cause)) => Err(damaged(cause)),
        outcome => outcome,
    }
}

/// Checks the first bytes of a snapshot that has `size` in all.
pub(super) fn check_header(bytes: &[u8], size: u64) -> Result<Version> {
    if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return refuse("this is not an infostream snapshot");
    }
    let Some(header) = bytes.first_chunk::<HEADER_BYTES>() else {
        return refuse(format!(
            "the snapshot is truncated: it has only {size} bytes"
        ));
    };

    let [_, _, _, _, _, _, _, _, low, high, _kind, length @ ..] = *header;
    let version = match u16::from_le_bytes([low, high]) {
        1 => Version::One,
        2 => Version::Two,
        unknown => {
            return refuse(format!(
                "the snapshot has format version {unknown}, and this release reads 1 to {}; \
                 upgrade infostream",
                VERSION as u16
            ));
        }
    };

    let expected =
        u64::from_le_bytes(length).saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64);
    if size != expected {
        return refuse(format!(
            "the snapshot is truncated or altered: it has {size} bytes and should have {expected}"
        ));
    }
    Ok(version)
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Snapshot(message.into()))
}

fn damaged(cause: impl Display) -> Error {
    Error::Snapshot(format!("the snapshot is damaged: {cause}"))
}
