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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Batch;
    use crate::monitor::MonitorOptions;
    use crate::numeric::random::Random;

    fn uniform(rows: u64, seed: u64) -> Vec<f64> {
        let random = Random::new(seed);
        (0..rows).map(|row| random.uniform(row)).collect()
    }

    fn batch(rows: u64, seed: u64) -> Batch {
        Batch::table(&[&uniform(rows, seed), &uniform(rows, seed + 1)])
    }

    #[test]
    fn a_restored_monitor_goes_on_as_the_original_does() {
        let mut original = Monitor::fit(batch(2000, 0), MonitorOptions::default()).unwrap();
        original.update(batch(150, 2)).unwrap();
        let mut restored = Monitor::from_bytes(&original.to_bytes()).unwrap();

        let expected = original.update(batch(300, 4)).unwrap();
        let scan = restored.update(batch(300, 4)).unwrap();
        assert_eq!(scan.states, expected.states);
        assert_eq!(restored.to_bytes(), original.to_bytes());
    }
}
