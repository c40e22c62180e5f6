//! Carrying a delay embedding from one batch to the next.

use crate::error::{Result, intact};
use crate::sample::{Batch, Embedding, Table};

/// The first and the last rows given, as far as the embedding reaches within their groups.
#[derive(Clone)]
pub(crate) struct LagBuffer {
    embedding: Embedding,
    /// Kept for a merge, where it follows another stream's tail.
    pub head: Table,
    pub head_group: Option<f64>,
    pub tail: Table,
    pub tail_group: Option<f64>,
    /// The latest time in the tail's group.
    pub tail_time: Option<i64>,
}

impl LagBuffer {
    pub fn new(embedding: Embedding, width: usize) -> Self {
        Self {
            embedding,
            head: Table::empty(width),
            head_group: None,
            tail: Table::empty(width),
            tail_group: None,
            tail_time: None,
        }
    }

    /// The embedded rows that the next consecutive rows complete. `groups` may be empty.
    pub fn embed(&mut self, mut rows: Table, groups: &[f64]) -> Table {
        let span = self.embedding.span();
        let Some(&first) = rows.numbers.first() else {
            return self.embedding.apply(&rows);
        };
        if first == 0 {
            self.head_group = groups.first().copied();
            self.tail_group = self.head_group;
        }

        let starts = self.group_starts(rows.len(), groups);
        self.blank_steps_back(&mut rows, &starts);
        let times = std::mem::take(&mut rows.times);

        if self.head.len() as u64 == first {
            let unbroken = starts.first().copied().unwrap_or(rows.len());
            self.head
                .extend(&rows, 0..unbroken.min(span - self.head.len()));
        }

        self.tail.extend(&rows, 0..rows.len());
        let mut embedded = self.embedding.apply(&self.tail);
        let offset = rows.len() - embedded.len();
        embedded.times = times.get(offset..).unwrap_or_default().to_vec();
        if !starts.is_empty() {
            let has_its_past = |&row: &usize| {
                let passed = starts.partition_point(|&start| start <= offset + row);
                starts[..passed]
                    .last()
                    .is_none_or(|start| offset + row - start >= span)
            };
            embedded.keep(&Vec::from_iter((0..embedded.len()).filter(has_its_past)));
        }

        let in_group = starts
            .last()
            .map_or(self.tail.len(), |start| rows.len() - start);
        self.tail = self
            .tail
            .select(self.tail.len() - in_group.min(span)..self.tail.len());
        self.tail_group = groups.last().copied();
        embedded
    }

    /// The rows whose group differs from that of the row before.
    fn group_starts(&self, rows: usize, groups: &[f64]) -> Vec<usize> {
        let opens = (groups.first().copied() != self.tail_group).then_some(0);
        let later = (1..rows.min(groups.len())).filter(|&row| groups[row] != groups[row - 1]);
        opens.into_iter().chain(later).collect()
    }

    /// A row that is earlier than the one before it does not follow that one.
    fn blank_steps_back(&mut self, rows: &mut Table, starts: &[usize]) {
        let mut starts = starts.iter().peekable();
        for row in 0..rows.times.len() {
            if starts.next_if_eq(&&row).is_some() {
                self.tail_time = None;
            }
            let time = rows.times[row];
            if time != Batch::NO_TIME && self.tail_time.replace(time) > Some(time) {
                rows.blank(row);
            }
        }
    }

    /// Moves on by the `seen` rows of another stream, which start at number `offset`, and returns
    /// the embedded rows that reach across the joint.
    pub fn join(&mut self, other: &LagBuffer, offset: u64, seen: u64) -> Table {
        let head = Table::new(other.head.columns.clone(), offset);
        let groups = other
            .head_group
            .map_or(Vec::new(), |group| vec![group; head.len()]);
        let bridge = self.embed(head, &groups);

        if seen > other.head.len() as u64 {
            let first = offset + seen - other.tail.len() as u64;
            self.tail = Table::new(other.tail.columns.clone(), first);
            self.tail_group = other.tail_group;
        }
        bridge
    }

    pub fn nbytes(&self) -> usize {
        self.head.nbytes() + self.tail.nbytes()
    }

    /// Checks decoded rows, which should have `width` columns.
    pub fn check(&self, width: usize, seen: u64) -> Result<()> {
        let most = seen.min(self.embedding.span() as u64) as usize;
        let is_intact = |rows: &Table| rows.len() <= most && rows.is_intact(width, false);
        intact(is_intact(&self.head) && is_intact(&self.tail), "past rows")
    }
}
