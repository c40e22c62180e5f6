//! Delay embedding: a series as rows that hold its own past.

use super::{Segments, Sides, Table};

/// The lags of a transfer entropy, for a table of source, target and condition columns.
#[derive(Clone, Debug)]
pub(crate) struct Embedding {
    /// For each embedded column, the column that it comes from and how many rows earlier.
    taps: Vec<(usize, usize)>,
    pub sides: Sides,
}

impl Embedding {
    /// The source's past, the target's present, and then the past of the target and of the
    /// conditions.
    pub fn new(widths: &[usize], delay: usize, history: usize, source_history: usize) -> Self {
        let (sources, targets, width) = (widths[0], widths[1], widths.iter().sum());
        let taps = |axes: std::ops::Range<usize>, lags: std::ops::Range<usize>| {
            lags.flat_map(move |lag| axes.clone().map(move |axis| (axis, lag)))
        };
        Self {
            taps: taps(0..sources, delay..delay + source_history)
                .chain(taps(sources..sources + targets, 0..1))
                .chain(taps(sources..width, 1..history + 1))
                .collect(),
            sides: Sides {
                widths: vec![sources * source_history, targets],
                given: (width - sources) * history,
            },
        }
    }

    /// How far back a row reaches.
    pub fn span(&self) -> usize {
        self.taps.iter().map(|&(_, lag)| lag).max().unwrap_or(0)
    }

    /// Something that is known of each column, for each embedded column.
    pub fn spread<T: Clone>(&self, known: &[T]) -> Vec<T> {
        self.taps
            .iter()
            .map(|&(axis, _)| known[axis].clone())
            .collect()
    }

    /// Leaves out the embedded rows whose past lies in another segment.
    pub fn confine(&self, embedded: &mut Table, segments: &Segments) {
        if segments.count() == 1 {
            return;
        }

        let span = self.span() as u64;
        let is_confined = |&row: &usize| {
            let number = embedded.numbers[row];
            segments.of(number - span) == segments.of(number)
        };
        let rows: Vec<usize> = (0..embedded.len()).filter(is_confined).collect();
        embedded.keep(&rows);
    }

    /// One row for each of the consecutive rows that has its whole past in the table. A missing
    /// value stays missing in every row that reaches it, so no gap is bridged.
    pub fn apply(&self, table: &Table) -> Table {
        let rows = self.span().min(table.len())..table.len();
        let column = |&(axis, lag): &(usize, usize)| {
            table.columns[axis].select(rows.clone().map(|row| row - lag))
        };
        Table {
            columns: self.taps.iter().map(column).collect(),
            numbers: table.numbers[rows].to_vec(),
            times: Vec::new(),
        }
    }
}
