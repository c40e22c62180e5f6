//! One stream for the rows of several.

use super::clock::Clock;
use super::intake::Arrivals;
use super::period::Position;
use super::retained::Retained;
use super::state::{MAX_SEEN, State};
use super::stream::Stream;
use super::window::Window;
use crate::error::{Result, ensure};
use crate::sample::Table;

impl Stream {
    /// A stream for the rows of all these, which must have the same options.
    ///
    /// While every row is retained, it equals giving their rows to one stream in order. After that
    /// it holds a uniform sample of them all. Streams that forget by time are interleaved by time,
    /// and those that forget by rows are refused.
    pub fn merge(streams: Vec<Stream>) -> Result<Stream> {
        let mut merged = empty_like(&streams)?;
        let mut parts = Vec::new();
        for mut stream in streams {
            stream.read(|_| ());
            parts.extend(stream.state_mut().take());
        }
        let Some(mut schema) = parts.first().map(|part| part.schema.clone()) else {
            return Ok(merged);
        };

        let mut seen = 0u64;
        for part in &parts {
            schema.unite(&part.schema, merged.query().measure.roles().0)?;
            seen = seen.saturating_add(part.engine.position.seen);
        }
        ensure!(
            seen < MAX_SEEN,
            "the streams have seen {seen} rows, and the limit is 2^53"
        );

        let retention = merged.retention();
        let mut whole = State::new(merged.query(), retention, schema)?;
        if retention.is_timed() {
            interleave(&mut whole, parts);
        } else if parts.iter().all(|part| part.engine.retained.rate() == 1.0) {
            replay(&mut whole, parts);
        } else {
            pool(&mut whole, parts);
        }
        *merged.state_mut() = Some(whole);
        Ok(merged)
    }
}

/// An empty stream with the options of all these, if they agree and allow a merge.
fn empty_like(streams: &[Stream]) -> Result<Stream> {
    ensure!(!streams.is_empty(), "there are no streams to merge");
    let query = streams[0].query();
    let retention = streams[0].retention();
    ensure!(
        !matches!(retention.memory(), Some(Window::Rows(_))),
        "row windows and half-lives cannot be merged, because their rows have no common order; \
         use a timedelta or none"
    );

    for stream in streams {
        ensure!(
            stream.query().measure == query.measure,
            "the streams measure {:?} and {:?}; they must agree",
            query.measure,
            stream.query().measure
        );
        ensure!(
            stream.query() == query && stream.retention() == retention,
            "the streams differ in estimator, rows, missing, seed, reference, window, half_life \
             or max_bytes; they must agree"
        );
    }
    Stream::new(query.clone(), retention)
}

/// Gives every row to the engine, as if it had come there first.
fn replay(whole: &mut State, parts: Vec<State>) {
    for part in parts {
        let first = whole.engine.position.seen;
        let end = first + part.engine.position.seen;
        let mut table = bridge(whole, &part, first);
        append(&mut table, &part.engine.retained, first);
        whole
            .engine
            .advance(&mut Arrivals::untimed(table, first..end), end);
    }
    whole.engine.settle();
}

/// Joins samples end to end.
fn pool(whole: &mut State, mut parts: Vec<State>) {
    let (rate, thinnings) = equalize(&mut parts);
    let mut table = Table::empty(whole.engine.problems.width);

    for part in &parts {
        let first = whole.engine.position.seen;
        let mut bridge = Retained::new(bridge(whole, part, first), 1.0, 0);
        add_counts(whole, part, bridge.len());

        bridge.thin_to(rate, whole.engine.random());
        append(&mut table, &bridge, 0);
        append(&mut table, &part.engine.retained, first);
    }

    whole.engine.retained = Retained::new(table, rate, thinnings);
    finish(whole);
}

/// Puts the rows in order of time, as of the newest clock that is not wild.
fn interleave(whole: &mut State, mut parts: Vec<State>) {
    let reach = whole.engine.retention.reach();
    whole.intake.clock = Clock::merge(parts.iter().map(|part| part.intake.clock).collect(), reach);
    let now = whole.intake.clock.now;

    for part in &mut parts {
        part.engine.fade_until(Position {
            now,
            ..part.engine.position
        });
        part.engine.position.now = now;
        part.engine.expire();
        add_counts(whole, part, 0);
        whole.intake.dropped += part.intake.dropped;
    }
    let (rate, thinnings) = equalize(&mut parts);
    let mut pooled = Table::empty(whole.engine.problems.width);
    for part in &parts {
        append(&mut pooled, &part.engine.retained, 0);
    }

    let is_wild = |row: usize| {
        now.is_none_or(|now| {
            pooled.times[row].abs_diff(now) >= reach.behind && pooled.times[row] > now
        })
    };
    let mut order = Vec::from_iter((0..pooled.len()).filter(|&row| !is_wild(row)));
    order.sort_by_key(|&row| pooled.times[row]);
    whole.intake.dropped += (pooled.len() - order.len()) as u64;

    let seen = whole.engine.position.seen;
    let table = Table {
        numbers: (seen - order.len() as u64..seen).collect(),
        ..pooled.select(order.into_iter())
    };
    whole.engine.position.now = now;
    whole.engine.retained = Retained::new(table, rate, thinnings);
    finish(whole);
}

/// Thins every sample to the rate of the sparsest, so that each row of each stream has had the same
/// chance. Returns that, and a count of thinnings whose random numbers none of them has used.
fn equalize(parts: &mut [State]) -> (f64, u64) {
    let rate = parts
        .iter()
        .map(|part| part.engine.retained.least_rate())
        .fold(1.0, f64::min);
    let mut thinnings = 0;
    for part in parts {
        let random = part.engine.random();
        part.engine.retained.thin_to(rate, random);
        thinnings = thinnings.max(part.engine.retained.thinnings);
    }
    (rate, thinnings)
}

/// Takes over a part's lags and dropped rows, and returns the embedded rows that span the joint.
fn bridge(whole: &mut State, part: &State, first: u64) -> Table {
    whole.intake.dropped += part.intake.dropped;
    let Some((lags, later)) = whole.intake.lags.as_mut().zip(part.intake.lags.as_ref()) else {
        return Table::empty(whole.engine.problems.width);
    };
    let rows = lags.join(later, first, part.engine.position.seen);
    whole.intake.without_gaps(rows)
}

/// Appends some retained rows, with their numbers raised by `offset`.
fn append(table: &mut Table, retained: &Retained, offset: u64) {
    let start = table.len();
    table.extend(&retained.table, retained.rows());
    for number in &mut table.numbers[start..] {
        *number += offset;
    }
}

fn add_counts(whole: &mut State, part: &State, bridged: usize) {
    whole.engine.position.seen += part.engine.position.seen;
    for (estimate, other) in whole
        .engine
        .estimates
        .iter_mut()
        .zip(&part.engine.estimates)
    {
        estimate.counts.given += other.counts.given + bridged as u64;
        estimate.counts.dropped += other.counts.dropped;
    }
}

/// Brings the pooled rows within the budget, and estimates from them.
fn finish(whole: &mut State) {
    let engine = &mut whole.engine;
    let random = engine.random();
    while engine.retained.len() > engine.budget.rows {
        engine.retained.thin(random);
    }
    // This keeps every row, and gives later ones random numbers of their own.
    engine.retained.thin_to(engine.retained.rate(), random);
    engine.retained.shrink();
    engine.start_afresh();
}
