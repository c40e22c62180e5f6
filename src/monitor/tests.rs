//! The life of an event, through the public interface.

use super::*;
use crate::numeric::random::Random;
use crate::{Batch, Snapshot};

/// Two channels of uniform noise from some row on, with a function of the row added to the first.
fn rows(start: u64, len: u64, fault: impl Fn(u64) -> f64) -> Batch {
    let noise = |seed: u64, row: u64| Random::new(seed).uniform(start + row);
    let first: Vec<f64> = (0..len).map(|row| noise(1, row) + fault(row)).collect();
    let second: Vec<f64> = (0..len).map(|row| noise(2, row)).collect();
    Batch::table(&[&first, &second])
}

fn fitted() -> Monitor {
    let options = MonitorOptions {
        settle: Settle::Rows(200),
        ..MonitorOptions::default()
    };
    Monitor::fit(rows(0, 2000, |_| 0.0), options).unwrap()
}

fn phases(scan: &Scan) -> Vec<State> {
    let mut states = scan.states.clone();
    states.dedup();
    states
}

#[test]
fn a_step_alarms_settles_and_closes() {
    let step = |row| if (100..1000).contains(&row) { 3.0 } else { 0.0 };
    let scan = fitted().update(rows(2000, 3000, step)).unwrap();

    use State::*;
    assert!(phases(&scan).starts_with(&[WarmingUp, Ok, Alarm, Changed]));
    assert!(phases(&scan).ends_with(&[Changed, Ok]));
    let event = &scan.events[0];
    assert_eq!((event.start, event.settled), (100, Some(300)));
    assert_eq!(
        (event.channels[0].channel, event.channels[0].symptom),
        (0, Symptom::Level)
    );
}

#[test]
fn after_accept_the_old_level_is_the_fault() {
    let mut monitor = fitted();
    monitor.update(rows(2000, 500, |_| 3.0)).unwrap();
    monitor.accept();
    assert_eq!(
        phases(&monitor.update(rows(2500, 500, |_| 3.0)).unwrap()),
        [State::Ok]
    );
    assert_eq!(
        phases(&monitor.update(rows(3000, 100, |_| 0.0)).unwrap()),
        [State::Alarm]
    );
}

#[test]
fn a_snapshot_at_any_stage_changes_nothing() {
    let fault = |row: u64| [0.0, 3.0, 3.0, 9.0, f64::NAN, 0.0][row as usize / 200];
    let mut whole = fitted();
    whole.update(rows(2000, 1200, fault)).unwrap();

    let mut pieces = fitted();
    for start in (0..1200).step_by(30) {
        pieces
            .update(rows(2000 + start, 30, |row| fault(start + row)))
            .unwrap();
        pieces = Monitor::from_bytes(&pieces.to_bytes()).unwrap();
    }
    assert!(pieces.to_bytes() == whole.to_bytes());
}
