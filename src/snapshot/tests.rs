use super::Snapshot;
use super::envelope::{self, SnapshotKind, Version};
use crate::monitor::Monitor;
use crate::{Accumulator, Error, Stream};

const STREAM: &[u8] = include_bytes!("../../tests/snapshots/transfer-entropy-1.bin");
const MONITOR: &[u8] = include_bytes!("../../tests/snapshots/monitor-times-1.bin");

fn version(kind: SnapshotKind, bytes: &[u8]) -> Version {
    envelope::open(kind, bytes, |payload| Ok(payload.version)).unwrap()
}

#[test]
fn an_old_stream_is_saved_in_the_current_format() {
    let stream = Stream::from_bytes(STREAM).unwrap();
    assert_eq!((stream.seen(), stream.retained()), (110, 108));

    let saved = stream.to_bytes();
    assert_eq!(version(SnapshotKind::Stream, STREAM), Version::One);
    assert_eq!(version(SnapshotKind::Stream, &saved), Version::Two);
    assert_eq!(
        Stream::from_bytes(&saved).unwrap().estimates(),
        stream.estimates()
    );
}

#[test]
fn an_old_monitor_keeps_its_open_event() {
    let monitor = Monitor::from_bytes(MONITOR).unwrap();
    assert_eq!(monitor.seen(), 200);
    assert_eq!(monitor.status().open_events.len(), 1);
}

#[test]
fn one_kind_does_not_open_as_another() {
    assert!(matches!(
        Stream::from_bytes(MONITOR),
        Err(Error::Snapshot(_))
    ));
    assert!(matches!(
        Monitor::from_bytes(STREAM),
        Err(Error::Snapshot(_))
    ));
}

#[test]
fn a_payload_must_be_used_up() {
    let sealed = envelope::seal(SnapshotKind::Stream, &(1u8, 2u8));
    let both = envelope::open(SnapshotKind::Stream, &sealed, |payload| {
        payload.decode::<(u8, u8)>()
    });
    let first = envelope::open(SnapshotKind::Stream, &sealed, |payload| {
        payload.decode::<u8>()
    });
    assert_eq!(both.unwrap(), (1, 2));
    assert!(matches!(first, Err(Error::Snapshot(_))));
}

#[test]
fn a_pending_refresh_is_still_pending() {
    let stored: [&[u8]; 2] = [
        include_bytes!("../../tests/snapshots/pending-refresh-2.bin"),
        include_bytes!("../../tests/snapshots/pending-refresh-ksg-2.bin"),
    ];
    for bytes in stored {
        let stream = Stream::from_bytes(bytes).unwrap();
        let is_pending = stream.read(|state| state.engine.pending.is_some());
        assert_eq!(is_pending, Some(true));
    }
}
