//! Delay embedding: a series as rows that hold its own past.

use std::ops::Range;

use super::{Segments, Sides, Table};

/// The lags of a transfer entropy, for a table of source, target and condition columns.
#[derive(Clone, Debug)]
pub(crate) struct Embedding {
    /// One for each embedded column.
    taps: Vec<Tap>,
    pub sides: Sides,
}

/// A column of the series, so many rows earlier.
#[derive(Clone, Copy, Debug)]
struct Tap {
    axis: usize,
    lag: usize,
}

impl Embedding {
    /// The source's past, the target's present, then the past of the target and the conditions.
    pub fn new(widths: &[usize], delay: usize, history: usize, source_history: usize) -> Self {
        let sources = widths[0];
        let targets = widths[1];
        let width: usize = widths.iter().sum();

        let mut taps = Vec::new();
        let mut add = |axes: Range<usize>, lags: Range<usize>| {
            for lag in lags {
                taps.extend(axes.clone().map(|axis| Tap { axis, lag }));
            }
        };
        add(0..sources, delay..delay + source_history);
        add(sources..sources + targets, 0..1);
        add(sources..width, 1..history + 1);

        Self {
            taps,
            sides: Sides {
                widths: vec![sources * source_history, targets],
                given: (width - sources) * history,
            },
        }
    }

    /// How far back a row reaches.
    pub fn span(&self) -> usize {
        self.taps.iter().map(|tap| tap.lag).max().unwrap_or(0)
    }

    /// Given a fact about each column of the series, that fact for each embedded column.
    pub fn spread<T: Clone>(&self, known: &[T]) -> Vec<T> {
        self.taps
            .iter()
            .map(|tap| known[tap.axis].clone())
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
        let column = |&Tap { axis, lag }: &Tap| {
            table.columns[axis].select(rows.clone().map(|row| row - lag))
        };
        Table {
            columns: self.taps.iter().map(column).collect(),
            numbers: table.numbers[rows].to_vec(),
            times: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_holds_the_source_past_the_target_present_and_the_target_past() {
        let source = vec![0.0, 1.0, 2.0, 3.0, 4.0];
        let target = vec![10.0, 11.0, 12.0, 13.0, 14.0];
        let table = Table::new(vec![source.into(), target.into()], 0);

        let embedded = Embedding::new(&[1, 1], 2, 1, 2).apply(&table);
        assert_eq!(embedded.numbers, [3, 4]);
        assert_eq!(
            embedded.sample().views(),
            [[1.0, 2.0], [0.0, 1.0], [13.0, 14.0], [12.0, 13.0]]
        );
    }
}
