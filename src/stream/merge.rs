//! One stream for the rows of several.

use super::engine::{Arrivals, Engine};
use super::front::Stream;
use super::retention::Window;
use super::running::Running;
use crate::error::{Result, ensure};
use crate::runtime::parallel;
use crate::sample::Table;

impl Stream {
    /// A stream for the rows of all these, which must have the same options.
    ///
    /// While every row is retained, it equals giving their rows to one stream in order. After that
    /// it holds a uniform sample of them all. Time windows are interleaved by time, and row windows
    /// are refused.
    pub fn merge(mut streams: Vec<Stream>) -> Result<Stream> {
        ensure!(!streams.is_empty(), "there are no streams to merge");
        let (query, retention) = (streams[0].query.clone(), streams[0].retention);
        ensure!(
            !matches!(retention.window, Some(Window::Rows(_))),
            "row windows cannot be merged, because their rows have no common order; use a time window or none"
        );
        for stream in &mut streams {
            ensure!(
                stream.query.measure == query.measure,
                "the streams measure {:?} and {:?}; they must agree",
                query.measure,
                stream.query.measure
            );
            ensure!(
                stream.query == query && stream.retention == retention,
                "the streams differ in estimator, missing, seed, reference, window or max_bytes; they must agree"
            );
            stream.compact();
        }
        let mut merged = Stream::new(query, retention)?;
        let parts: Vec<Running> = streams
            .into_iter()
            .filter_map(|stream| stream.running)
            .collect();
        let Some(mut schema) = parts.first().map(|part| part.schema.clone()) else {
            return Ok(merged);
        };
        parts
            .iter()
            .try_for_each(|part| schema.unite(&part.schema, merged.query.measure.roles().0))?;
        let seen = parts
            .iter()
            .fold(0u64, |seen, part| seen.saturating_add(part.engine.seen));
        ensure!(
            seen < super::engine::MAX_SEEN,
            "the streams have seen {seen} rows, and the limit is 2^53"
        );
        let whole = merged.adopt(schema)?;
        let nanos: f64 = parts.iter().map(|part| part.engine.refresh_nanos(0)).sum();
        parallel::run(nanos, || {
            match (
                retention.window,
                parts.iter().all(|part| part.engine.retained.rate == 1.0),
            ) {
                (Some(_), _) => interleave(whole, parts),
                (None, true) => parts.into_iter().for_each(|part| replay(whole, part)),
                (None, false) => pool(whole, parts),
            }
        });
        Ok(merged)
    }
}

/// The rows of `part`, numbered to follow those of `whole`, with the embedded rows that span the
/// two.
fn continuation(whole: &mut Running, part: &mut Running) -> (Table, Table) {
    let offset = whole.engine.seen;
    let bridge = whole.carry.join(&part.carry, offset, part.engine.seen);
    let given = bridge.len();
    let bridge = bridge.complete();
    whole.engine.dropped += part.engine.dropped + (given - bridge.len()) as u64;
    let mut rows = std::mem::take(&mut part.engine.retained.table);
    rows.numbers.iter_mut().for_each(|number| *number += offset);
    (bridge, rows)
}

fn replay(whole: &mut Running, mut part: Running) {
    let (bridge, rows) = continuation(whole, &mut part);
    let mut table = Table::empty(rows.width());
    [bridge, rows]
        .iter()
        .for_each(|rows| table.extend(rows, 0..rows.len()));
    let numbers = whole.engine.seen..whole.engine.seen + part.engine.seen;
    whole.engine.take_all(&Arrivals {
        table,
        numbers,
        clock: Vec::new(),
    });
}

/// Thins every sample to the rate of the sparsest, so that each row of each stream has had the same
/// chance.
fn pool(whole: &mut Running, parts: Vec<Running>) {
    let (random, budget) = (whole.engine.random(), whole.engine.setup.budget);
    whole.engine.retained.rate = parts
        .iter()
        .map(|part| part.engine.retained.rate)
        .fold(1.0, f64::min);
    // Later thinnings must not reuse the random numbers that these rows have already survived.
    whole.engine.retained.thinnings = 1 + parts
        .iter()
        .map(|part| part.engine.retained.thinnings)
        .max()
        .unwrap_or(0);
    for mut part in parts {
        let (bridge, rows) = continuation(whole, &mut part);
        let Engine {
            retained,
            tracks,
            seen,
            ..
        } = &mut whole.engine;
        retained.offer(&bridge, 0..bridge.len(), 1.0, budget, random);
        retained.offer(
            &rows,
            0..rows.len(),
            part.engine.retained.rate,
            budget,
            random.branch(u64::MAX - retained.thinnings),
        );
        for (track, part) in tracks.iter_mut().zip(&part.engine.tracks) {
            track.rows += part.rows + bridge.len() as u64;
            track.dropped += part.dropped;
        }
        *seen += part.engine.seen;
    }
    whole.engine.refresh(true);
}

fn interleave(whole: &mut Running, parts: Vec<Running>) {
    let mut pooled = Table::empty(whole.engine.retained.table.width());
    parts
        .iter()
        .for_each(|part| pooled.extend(&part.engine.retained.table, part.engine.retained.rows()));
    let mut order: Vec<usize> = (0..pooled.len()).collect();
    order.sort_by_key(|&row| pooled.times[row]);
    let (engine, seen) = (
        &mut whole.engine,
        parts.iter().map(|part| part.engine.seen).sum::<u64>(),
    );
    let first = seen - pooled.len() as u64;
    let table = Table {
        numbers: (first..seen).collect(),
        ..pooled.select(order.into_iter())
    };
    engine.clock = parts.iter().filter_map(|part| part.engine.clock).max();
    engine.seen = seen;
    engine.take(&table, 0..table.len());
    engine.truncated = parts
        .iter()
        .filter_map(|part| part.engine.truncated)
        .chain(engine.truncated)
        .max();
    engine.dropped = parts.iter().map(|part| part.engine.dropped).sum();
    for (place, track) in engine.tracks.iter_mut().enumerate() {
        track.dropped = parts
            .iter()
            .map(|part| part.engine.tracks[place].dropped)
            .sum();
    }
    engine.refresh(true);
    whole.carry.break_off(seen);
}
