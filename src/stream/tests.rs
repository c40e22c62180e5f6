use super::{Accumulator, Retention, Stream, Window};
use crate::numeric::random::Random;
use crate::numeric::special::normal_quantile;
use crate::{Batch, Flag, Measure, Query, Snapshot};

fn normals(seed: u64, rows: u64) -> Vec<f64> {
    (0..rows)
        .map(|row| normal_quantile(Random::new(seed).uniform(row)))
        .collect()
}

fn pair(rows: u64) -> [Vec<f64>; 2] {
    let x = normals(0, rows);
    let y = x
        .iter()
        .zip(normals(1, rows))
        .map(|(x, noise)| x + noise)
        .collect();
    [x, y]
}

fn information(retention: Retention) -> Stream {
    Stream::new(
        Query::new(Measure::MutualInformation { alpha: 1.0 }),
        retention,
    )
    .unwrap()
}

fn is_pending(stream: &Stream) -> bool {
    stream.read(|state| state.engine.pending.is_some()) == Some(true)
}

#[test]
fn batches_leave_no_trace_under_any_retention() {
    let [x, y] = pair(40_000);
    let rows = Some(Window::Rows(12_000));
    let default = Retention::default();
    for retention in [
        Retention {
            max_bytes: Some(100_000),
            ..default
        },
        Retention {
            window: rows,
            ..default
        },
        Retention {
            half_life: rows,
            ..default
        },
    ] {
        let mut whole = information(retention);
        let mut parted = information(retention);
        whole.update(Batch::scalars(&[&x, &y])).unwrap();
        for (x, y) in x.chunks(777).zip(y.chunks(777)) {
            parted.update(Batch::scalars(&[x, y])).unwrap();
        }
        assert_eq!(whole.to_bytes(), parted.to_bytes());
    }
}

#[test]
fn a_dear_refresh_takes_effect_later_and_survives_a_snapshot() {
    let [x, y] = pair(24_000);
    let mut stream = information(Retention::default());
    stream
        .update(Batch::scalars(&[&x[..17_000], &y[..17_000]]))
        .unwrap();
    let mut resumed = Stream::from_bytes(&stream.to_bytes()).unwrap();

    for stream in [&mut stream, &mut resumed] {
        assert!(is_pending(stream));
        stream
            .update(Batch::scalars(&[&x[17_000..], &y[17_000..]]))
            .unwrap();
        assert!(!is_pending(stream));
    }
    assert_eq!(stream.estimates(), resumed.estimates());
}

#[test]
fn a_shared_reference_reads_the_rows_that_were_waiting() {
    let mut stream = information(Retention::default());
    stream.update(Batch::scalars(&[&[0.0], &[1.0]])).unwrap();
    assert!(stream.push_row(&[2.0, 3.0]));

    let shared = &stream;
    assert_eq!((shared.retained(), shared.estimates()[0].n), (2, 2));
    assert!(shared.estimates()[0].flags.contains(Flag::NotReady));
}
