//! A stream's snapshot. One of format 1 keeps its rows and counts, and is fitted afresh.

use super::envelope::{self, SnapshotKind, Version};
use super::v1::stream as v1;
use super::v2::stream as v2;
use super::variants::same_variants;
use super::{Snapshot, estimate, rows};
use crate::error::{Result, intact};
use crate::plan::Query;
use crate::runtime::Deferred;
use crate::sample::{RowOrder, Table};
use crate::stream::engine::Engine;
use crate::stream::refresh::{Pending, Refresh};
use crate::stream::schedule::Schedule;
use crate::stream::state::{MAX_SEEN, State};
use crate::stream::{Retention, Stream, Window};

impl Snapshot for Stream {
    fn to_bytes(&self) -> Vec<u8> {
        let retention = self.retention();
        let stored = v2::Stream {
            query: self.query().into(),
            rows: self.query().rows.into(),
            window: retention.window.map(Into::into),
            half_life: retention.half_life.map(Into::into),
            max_bytes: retention.max_bytes,
            state: self.read(|state| store_state(state)),
        };
        envelope::seal(SnapshotKind::Stream, &stored)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        envelope::open(SnapshotKind::Stream, bytes, |payload| {
            match payload.version {
                Version::One => from_v1(payload.decode()?),
                Version::Two => from_v2(payload.decode()?),
            }
        })
    }

    fn is_kind_of(bytes: &[u8]) -> bool {
        SnapshotKind::Stream.is_claimed_by(bytes)
    }
}

fn from_v1(stored: v1::Stream) -> Result<Stream> {
    let retention = Retention {
        window: stored.window.map(Into::into),
        half_life: None,
        max_bytes: stored.max_bytes,
    };
    let mut stream = Stream::new(stored.query.into(), retention)?;

    if let Some(running) = stored.running {
        let mut state = rows::restore(&stream, running.into())?;
        state.engine.start_afresh();
        *stream.state_mut() = Some(state);
    }
    Ok(stream)
}

fn from_v2(stored: v2::Stream) -> Result<Stream> {
    let mut query = Query::from(stored.query);
    query.rows = stored.rows.into();
    let retention = Retention {
        window: stored.window.map(Into::into),
        half_life: stored.half_life.map(Into::into),
        max_bytes: stored.max_bytes,
    };
    let mut stream = Stream::new(query, retention)?;

    *stream.state_mut() = stored
        .state
        .map(|state| restore_state(&stream, state))
        .transpose()?;
    Ok(stream)
}

fn store_state(state: &State) -> v2::State {
    let engine = &state.engine;
    v2::State {
        rows: rows::store(state),
        last_check: engine.schedule.last_check,
        next_check: engine.schedule.next_check,
        tokens: engine.schedule.tokens,
        estimates: engine.estimates.iter().map(estimate::store).collect(),
        pending: engine.pending.as_ref().map(store_pending),
    }
}

fn restore_state(stream: &Stream, stored: v2::State) -> Result<State> {
    let mut state = rows::restore(stream, stored.rows)?;
    let engine = &mut state.engine;

    let seen = engine.position.seen;
    intact(
        stored.last_check <= seen && seen < stored.next_check,
        "schedule",
    )?;
    engine.schedule = Schedule {
        last_check: stored.last_check,
        next_check: stored.next_check,
        tokens: stored.tokens,
    };

    intact(
        stored.estimates.len() == engine.estimates.len(),
        "estimates",
    )?;
    for (index, stored) in stored.estimates.into_iter().enumerate() {
        let problem = engine.problems.get(index);
        estimate::restore(
            &mut engine.estimates[index],
            stored,
            &problem,
            &engine.retained,
        )?;
    }
    engine.pending = stored
        .pending
        .map(|pending| restore_pending(engine, pending))
        .transpose()?;
    Ok(state)
}

fn store_pending(pending: &Pending) -> v2::Pending {
    let progress = match pending.long_unfinished() {
        Some(refresh) => v2::Progress::Unfinished(refresh.table.clone().into()),
        None => v2::Progress::Finished(pending.refresh.wait().iter().map(Into::into).collect()),
    };
    v2::Pending {
        due: pending.due,
        members: pending.members.clone(),
        progress,
    }
}

fn restore_pending(engine: &Engine, stored: v2::Pending) -> Result<Pending> {
    let v2::Pending {
        due,
        members,
        progress,
    } = stored;
    intact(
        (engine.position.seen + 1..2 * MAX_SEEN).contains(&due)
            && members.is_sorted_by(|a, b| a < b)
            && members.last() < Some(&engine.estimates.len()),
        "refresh",
    )?;

    let refresh = match progress {
        v2::Progress::Unfinished(table) => {
            let table = Table::from(table);
            rows::check_table(engine, &table)?;
            Deferred::new(Refresh {
                problems: engine.problems.clone(),
                members: members.clone(),
                table,
            })
        }
        v2::Progress::Finished(outcomes) => {
            intact(outcomes.len() == members.len(), "refresh")?;
            let restore =
                |(stored, &index)| estimate::restore_outcome(stored, &engine.problems.get(index));
            Deferred::finished(
                outcomes
                    .into_iter()
                    .zip(&members)
                    .map(restore)
                    .collect::<Result<_>>()?,
            )
        }
    };
    Ok(Pending {
        due,
        members,
        refresh,
    })
}

impl From<v1::Window> for Window {
    fn from(stored: v1::Window) -> Self {
        match stored {
            v1::Window::Rows(rows) => Self::Rows(rows),
            v1::Window::Nanos(nanos) => Self::Nanos(nanos),
        }
    }
}

impl From<Window> for v1::Window {
    fn from(window: Window) -> Self {
        match window {
            Window::Rows(rows) => Self::Rows(rows),
            Window::Nanos(nanos) => Self::Nanos(nanos),
        }
    }
}

same_variants!(RowOrder, v2::RowOrder: Auto, Series, Independent);
