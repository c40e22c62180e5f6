//! Bringing each group's rows together, for a measure that has no lags.

use std::collections::HashMap;

use super::{Column, Table};

/// An order of the rows in which the groups follow each other as they first appear, and each keeps
/// its own order. The default leaves the rows as they are.
#[derive(Debug, Default)]
pub(crate) struct Gathering {
    /// The given row that comes to each place. Empty if no row moves.
    sources: Vec<usize>,
}

impl Gathering {
    /// For rows with these group codes, of which none is missing.
    pub(super) fn new(groups: &[f64]) -> Self {
        let mut first_rows = HashMap::new();
        let first_row = |(row, code): (usize, &f64)| {
            // Adding zero gives both zeros the same bits.
            *first_rows.entry((code + 0.0).to_bits()).or_insert(row)
        };
        let keys: Vec<usize> = groups.iter().enumerate().map(first_row).collect();
        if keys.is_sorted() {
            return Self::default();
        }

        let mut sources: Vec<usize> = (0..groups.len()).collect();
        sources.sort_by_key(|&row| keys[row]);
        Self { sources }
    }

    /// Reorders a table that has every given row, and numbers the rows by their new places.
    pub fn apply(&self, table: Table) -> Table {
        if self.sources.is_empty() {
            return table;
        }
        let gather = |column: Column| column.select(self.sources.iter().copied());
        Table::new(table.columns.into_iter().map(gather).collect(), 0)
    }

    /// Puts the `values` of the rows at some `places` back in the given order, and changes those
    /// places to the rows' given positions.
    pub fn restore(&self, places: &mut Vec<u64>, values: &mut Vec<f64>) {
        if self.sources.is_empty() {
            return;
        }

        let positions = places
            .iter()
            .map(|&place| self.sources[place as usize] as u64);
        let mut rows: Vec<(u64, f64)> = positions.zip(values.iter().copied()).collect();
        rows.sort_unstable_by_key(|&(position, _)| position);
        (*places, *values) = rows.into_iter().unzip();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_follow_as_they_first_appear_and_values_find_their_way_back() {
        let gathering = Gathering::new(&[7.0, 3.0, 7.0, 5.0, 3.0]);
        let table = Table::new(vec![vec![0.0, 1.0, 2.0, f64::NAN, 4.0].into()], 0);
        let gathered = gathering.apply(table).complete();

        let mut places = gathered.numbers;
        let mut values = gathered.columns[0].values.clone();
        assert_eq!(values, [0.0, 2.0, 1.0, 4.0]);

        gathering.restore(&mut places, &mut values);
        assert_eq!(places, [0, 1, 2, 4]);
        assert_eq!(values, [0.0, 1.0, 2.0, 4.0]);
    }
}
