//! A monitor's snapshot.

mod current;
mod format_1;

use self::current::Convert;
use super::envelope::{self, SnapshotKind, Version};
use super::{Snapshot, v2};
use crate::error::Result;
use crate::monitor::Monitor;

impl Snapshot for Monitor {
    fn to_bytes(&self) -> Vec<u8> {
        let stored: v2::monitor::Monitor = self.convert();
        envelope::seal(SnapshotKind::Monitor, &stored)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        envelope::open(SnapshotKind::Monitor, bytes, |payload| {
            let mut monitor: Self = match payload.version {
                Version::One => format_1::upgrade(payload.decode()?)?,
                Version::Two => payload.decode::<v2::monitor::Monitor>()?.convert(),
            };
            monitor.restore()?;
            Ok(monitor)
        })
    }

    fn is_kind_of(bytes: &[u8]) -> bool {
        SnapshotKind::Monitor.is_claimed_by(bytes)
    }
}
