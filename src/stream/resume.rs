//! Starting a stream from the rows and counts of another, with nothing that was fitted to them.

use super::front::Stream;
use super::track::Track;
use crate::error::Result;
use crate::sample::{Schema, Table};

/// All that a stream knows of the rows that it was given.
pub(crate) struct Contents {
    pub schema: Schema,
    /// The first and the last rows given, as far as an embedding reaches.
    pub head: Table,
    pub tail: Table,
    pub seen: u64,
    /// The rows that no estimate could use.
    pub dropped: u64,
    /// The newest time.
    pub clock: Option<i64>,
    /// The time of the newest row that a full time window gave up.
    pub truncated: Option<i64>,
    /// Already embedded.
    pub retained: Table,
    /// The chance that each row has had of being retained.
    pub rate: f64,
    pub thinnings: u64,
    /// One for each estimate.
    pub counts: Vec<RowCounts>,
}

/// The rows of one estimate.
pub(crate) struct RowCounts {
    /// Those that it stands for.
    pub used: u64,
    /// Those that it left out, besides [`Contents::dropped`].
    pub dropped: u64,
}

impl Stream {
    /// Fills an empty stream with contents that may be damaged, and refreshes it. After an error
    /// the stream is of no use.
    pub(crate) fn resume(&mut self, contents: Contents) -> Result<()> {
        self.query.check_schema(&contents.schema)?;
        let running = self.adopt(contents.schema)?;
        running.carry.head = contents.head;
        running.carry.tail = contents.tail;

        let engine = &mut running.engine;
        engine.seen = contents.seen;
        engine.next_check = contents.seen.saturating_add(1);
        engine.dropped = contents.dropped;
        engine.clock = contents.clock;
        engine.truncated = contents.truncated;
        engine.retained.table = contents.retained;
        engine.retained.rate = contents.rate;
        engine.retained.thinnings = contents.thinnings;
        engine.tracks = contents.counts.iter().map(Track::with_counts).collect();

        self.restore()?;
        if let Some(running) = &mut self.running {
            running.engine.refresh(true);
        }
        Ok(())
    }
}
