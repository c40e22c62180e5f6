//! What a stream knows of the rows that it was given, to and from its stored form.

use super::v1::stream as v1;
use super::v2::stream as v2;
use crate::error::{Result, intact};
use crate::sample::{Schema, Table};
use crate::stream::clock::Clock;
use crate::stream::engine::Engine;
use crate::stream::retained::{Draws, Retained, SampledStretch};
use crate::stream::running::RunningEstimate;
use crate::stream::state::{MAX_SEEN, State};
use crate::stream::{Position, Stream};

pub(super) fn store(
    State {
        schema,
        intake,
        engine,
        ..
    }: &State,
) -> v2::Rows {
    let Clock {
        now,
        support,
        votes,
    } = intake.clock;
    let stretch = |&SampledStretch { first, rate }: &SampledStretch| v2::Stretch { first, rate };
    let counts = |estimate: &RunningEstimate| v2::Counts {
        given: estimate.counts.given,
        dropped: estimate.counts.dropped,
    };

    v2::Rows {
        schema: schema.clone().into(),
        seen: engine.position.seen,
        dropped: intake.dropped,
        lags: intake.lags.as_ref().map(|lags| v2::Lags {
            head: lags.head.clone().into(),
            head_group: lags.head_group,
            tail: lags.tail.clone().into(),
            tail_group: lags.tail_group,
            tail_time: lags.tail_time,
        }),
        clock: v2::Clock {
            now,
            support,
            votes,
        },
        doubted: intake.doubted.clone().into(),
        retained: engine.retained.to_table().into(),
        stretches: engine.retained.stretches.iter().map(stretch).collect(),
        thinnings: engine.retained.thinnings,
        passing: engine.retained.draws.passing,
        draw: engine.retained.draws.position,
        truncated: None,
        counts: engine.estimates.iter().map(counts).collect(),
    }
}

/// The state of an empty `stream` with these rows, which may be damaged. Nothing is fitted yet.
pub(super) fn restore(stream: &Stream, stored: v2::Rows) -> Result<State> {
    let schema = Schema::from(stored.schema);
    stream.query().check_schema(&schema)?;
    let width = schema.widths().iter().sum();
    let mut state = State::new(stream.query(), stream.retention(), schema)?;
    let State { intake, engine, .. } = &mut state;

    let seen = stored.seen;
    let v2::Clock {
        now,
        support,
        votes,
    } = stored.clock;
    intact(seen < MAX_SEEN && stored.dropped <= seen, "row counts")?;
    intact(votes.unsigned_abs() <= seen && support >= 0.0, "clock")?;
    engine.position = Position { seen, now };
    intake.clock = Clock {
        now,
        support,
        votes,
    };
    intake.dropped = stored.dropped;

    intact(intake.lags.is_some() == stored.lags.is_some(), "past rows")?;
    if let Some((lags, stored)) = intake.lags.as_mut().zip(stored.lags) {
        lags.head = stored.head.into();
        lags.head_group = stored.head_group;
        lags.tail = stored.tail.into();
        lags.tail_group = stored.tail_group;
        lags.tail_time = stored.tail_time;
        lags.check(width, seen)?;
    }

    let retained = Table::from(stored.retained);
    intake.doubted = stored.doubted.into();
    check_table(engine, &retained)?;
    check_table(engine, &intake.doubted)?;
    let follows = |first: &u64| Some(first) > retained.numbers.last();
    let is_counted = intake.doubted.len() as u64 <= intake.dropped;
    intact(
        is_counted && intake.doubted.numbers.first().is_none_or(follows),
        "rows",
    )?;

    let stretch = |v2::Stretch { first, rate }| SampledStretch { first, rate };
    engine.retained = Retained::new(retained, 1.0, stored.thinnings);
    engine.retained.stretches = stored.stretches.into_iter().map(stretch).collect();
    engine.retained.draws = Draws {
        passing: stored.passing,
        position: stored.draw,
    };
    engine.retained.check()?;

    intact(stored.counts.len() == engine.estimates.len(), "estimates")?;
    for (estimate, counts) in engine.estimates.iter_mut().zip(stored.counts) {
        intact(counts.given <= seen && counts.dropped <= seen, "row counts")?;
        estimate.counts.given = counts.given;
        estimate.counts.dropped = counts.dropped;
    }
    engine.recount();
    Ok(state)
}

/// Checks that an engine could have held these rows.
pub(super) fn check_table(engine: &Engine, table: &Table) -> Result<()> {
    let problems = &engine.problems;
    intact(
        table.is_intact(problems.width, engine.retention.is_timed())
            && table.len() <= problems.typical.row_limits().1
            && table.numbers.last() < Some(&engine.position.seen)
            && (problems.allow_gaps() || table.is_complete()),
        "rows",
    )
}

impl From<v1::Running> for v2::Rows {
    fn from(stored: v1::Running) -> Self {
        let counts = |track: &v1::Track| v2::Counts {
            given: track.rows,
            dropped: track.dropped,
        };
        // Format 1 held its rows in order of time, so they all support its clock.
        let clock = v2::Clock {
            now: stored.clock,
            support: stored.retained.times.len() as f64,
            votes: 0,
        };

        Self {
            schema: stored.schema,
            seen: stored.seen,
            dropped: stored.dropped,
            lags: (!stored.head.columns.is_empty()).then_some(v2::Lags {
                head: stored.head,
                head_group: None,
                tail: stored.tail,
                tail_group: None,
                tail_time: stored.clock,
            }),
            clock,
            doubted: Table::empty(stored.retained.columns.len()).into(),
            retained: stored.retained,
            stretches: vec![v2::Stretch {
                first: 0,
                rate: stored.rate,
            }],
            thinnings: stored.thinnings,
            passing: 0,
            draw: stored.seen,
            truncated: stored.truncated,
            counts: stored.tracks.iter().map(counts).collect(),
        }
    }
}
