//! A stream's snapshot. One of format 1 keeps its rows and counts, and is fitted afresh.

use super::Snapshot;
use super::envelope::{self, Kind, Version};
use super::v1::stream as v1;
use crate::error::Result;
use crate::stream::{Contents, Retention, RowCounts, Stream, Window};

impl Snapshot for Stream {
    fn to_bytes(&mut self) -> Vec<u8> {
        self.compact();
        envelope::seal(Kind::Stream, self)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        envelope::open(Kind::Stream, bytes, |payload| match payload.version {
            Version::One => from_v1(payload.decode()?),
            Version::Two => {
                let mut stream: Self = payload.decode()?;
                stream.restore()?;
                Ok(stream)
            }
        })
    }

    fn is_kind_of(bytes: &[u8]) -> bool {
        Kind::Stream.is_claimed_by(bytes)
    }
}

fn from_v1(stored: v1::Stream) -> Result<Stream> {
    let retention = Retention {
        window: stored.window.map(Into::into),
        max_bytes: stored.max_bytes,
    };
    let mut stream = Stream::new(stored.query.into(), retention)?;
    if let Some(running) = stored.running {
        stream.resume(running.into())?;
    }
    Ok(stream)
}

impl From<v1::Window> for Window {
    fn from(stored: v1::Window) -> Self {
        match stored {
            v1::Window::Rows(rows) => Self::Rows(rows),
            v1::Window::Nanos(nanos) => Self::Nanos(nanos),
        }
    }
}

impl From<v1::Running> for Contents {
    fn from(stored: v1::Running) -> Self {
        let counts = |track: &v1::Track| RowCounts {
            used: track.rows,
            dropped: track.dropped,
        };
        Self {
            schema: stored.schema.into(),
            head: stored.head.into(),
            tail: stored.tail.into(),
            seen: stored.seen,
            dropped: stored.dropped,
            clock: stored.clock,
            truncated: stored.truncated,
            retained: stored.retained.into(),
            rate: stored.rate,
            thinnings: stored.thinnings,
            counts: stored.tracks.iter().map(counts).collect(),
        }
    }
}
