//! Carrying a delay embedding from one batch to the next.

use serde::{Deserialize, Serialize};

use crate::error::{Result, intact};
use crate::sample::{Column, Embedding, Table};

/// The first and the last rows given, as far as the embedding reaches. Empty for a measure that has
/// none.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Carry {
    /// Kept for a merge, where they follow another stream's tail.
    pub head: Table,
    pub tail: Table,
    #[serde(skip)]
    embedding: Option<Embedding>,
}

impl Carry {
    pub fn new(embedding: Option<Embedding>, width: usize) -> Self {
        let width = if embedding.is_some() { width } else { 0 };
        Self {
            head: Table::empty(width),
            tail: Table::empty(width),
            embedding,
        }
    }

    fn span(&self) -> usize {
        self.embedding.as_ref().map_or(0, Embedding::span)
    }

    /// The embedded rows that the next consecutive rows complete.
    pub fn embed(&mut self, mut rows: Table) -> Table {
        let Some(embedding) = &self.embedding else {
            return rows;
        };
        let (span, mut times) = (embedding.span(), std::mem::take(&mut rows.times));
        self.head
            .extend(&rows, 0..rows.len().min(span - self.head.len()));
        self.tail.extend(&rows, 0..rows.len());
        let embedded = embedding.apply(&self.tail);
        self.tail = self
            .tail
            .select(self.tail.len().saturating_sub(span)..self.tail.len());
        times.drain(..times.len().saturating_sub(embedded.len()));
        Table { times, ..embedded }
    }

    /// Moves on by the `seen` rows of another stream, which start at number `offset`, and returns
    /// the embedded rows that reach across the joint.
    pub fn join(&mut self, other: &Carry, offset: u64, seen: u64) -> Table {
        if self.embedding.is_none() {
            return Table::default();
        }
        let bridge = self.embed(Table::new(other.head.columns.clone(), offset));
        if seen > other.head.len() as u64 {
            self.tail = Table::new(
                other.tail.columns.clone(),
                offset + seen - other.tail.len() as u64,
            );
        }
        bridge
    }

    /// Stands for `seen` rows of which none may be reached.
    pub fn break_off(&mut self, seen: u64) {
        let len = seen.min(self.span() as u64);
        if self.embedding.is_some() {
            let missing = vec![Column::from(vec![f64::NAN; len as usize]); self.head.width()];
            (self.head, self.tail) = (
                Table::new(missing.clone(), 0),
                Table::new(missing, seen - len),
            );
        }
    }

    pub fn nbytes(&self) -> usize {
        self.head.nbytes() + self.tail.nbytes()
    }

    /// Checks a decoded carry against a new one for the same stream.
    pub fn restore(&mut self, fresh: Carry, seen: u64) -> Result<()> {
        self.embedding = fresh.embedding;
        let len = seen.min(self.span() as u64) as usize;
        intact(
            [&self.head, &self.tail]
                .iter()
                .all(|rows| rows.len() == len && rows.is_intact(fresh.head.width(), false)),
            "past rows",
        )
    }
}
