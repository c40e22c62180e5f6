//! Validated rows that remember their place in the series.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Column, Sample};
use crate::numeric::lanes::all_finite;
use crate::runtime::parallel;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    /// Each row's position among all the rows given, dropped ones included. Ascending.
    pub numbers: Vec<u64>,
    /// Each row's time, or empty.
    pub times: Vec<i64>,
}

impl Table {
    /// Consecutive rows, of which the first has number `first`.
    pub fn new(columns: Vec<Column>, first: u64) -> Self {
        let numbers = parallel::tabulate(columns[0].len(), |row| first + row as u64);
        Self {
            columns,
            numbers,
            times: Vec::new(),
        }
    }

    pub fn empty(width: usize) -> Self {
        Self {
            columns: vec![Column::default(); width],
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn extend(&mut self, other: &Table, rows: impl Iterator<Item = usize> + Clone) {
        for (column, source) in self.columns.iter_mut().zip(&other.columns) {
            column.extend(source, rows.clone());
        }
        if !other.times.is_empty() {
            // The times get the same capacity as the numbers.
            let extra = self.numbers.capacity().saturating_sub(self.times.len());
            self.times.reserve_exact(extra);
            self.times.extend(rows.clone().map(|row| other.times[row]));
        }
        self.numbers.extend(rows.map(|row| other.numbers[row]));
    }

    pub fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Table {
        let mut selected = Table::empty(self.width());
        selected.extend(self, rows);
        selected
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete_in(0..self.len())
    }

    pub fn is_complete_in(&self, rows: Range<usize>) -> bool {
        self.columns
            .iter()
            .all(|column| all_finite(&column.values[rows.clone()]))
    }

    /// The rows with no missing value.
    pub fn complete(mut self) -> Table {
        if self.is_complete() {
            return self;
        }

        let is_complete = |&row: &usize| self.columns.iter().all(|column| column.has_value(row));
        let rows: Vec<usize> = (0..self.len()).filter(is_complete).collect();
        self.keep(&rows);
        self
    }

    /// The rows with any value.
    pub fn not_blank(mut self) -> Table {
        if self.columns.iter().any(|column| all_finite(&column.values)) {
            return self;
        }

        let has_value = |&row: &usize| self.columns.iter().any(|column| column.has_value(row));
        let rows: Vec<usize> = (0..self.len()).filter(has_value).collect();
        self.keep(&rows);
        self
    }

    /// How many of these rows have a value in every one of the columns `axes`.
    pub fn count_complete(&self, rows: Range<usize>, axes: &[usize]) -> usize {
        let columns = || axes.iter().map(|&axis| &self.columns[axis]);
        if rows.is_empty() || columns().all(|column| all_finite(&column.values[rows.clone()])) {
            return rows.len();
        }

        let is_complete = |&row: &usize| columns().all(|column| column.has_value(row));
        rows.filter(is_complete).count()
    }

    /// Keeps only the ascending `rows`.
    pub fn keep(&mut self, rows: &[usize]) {
        self.move_down(rows, 0);
        self.truncate(rows.len());
    }

    /// Moves the ascending `rows` toward the front, so that they lie together from `start` on.
    pub fn move_down(&mut self, rows: &[usize], start: usize) {
        self.move_rows(rows.iter().copied().zip(start..));
    }

    /// The same toward the back.
    pub fn move_up(&mut self, rows: &[usize], start: usize) {
        self.move_rows(rows.iter().copied().zip(start..start + rows.len()).rev());
    }

    /// Copies from the first row of each pair to the second, in turn.
    fn move_rows(&mut self, moves: impl Iterator<Item = (usize, usize)> + Clone) {
        for column in &mut self.columns {
            move_values(&mut column.values, moves.clone());
            move_values(&mut column.residues, moves.clone());
        }
        move_values(&mut self.numbers, moves.clone());
        move_values(&mut self.times, moves);
    }

    pub fn truncate(&mut self, len: usize) {
        for column in &mut self.columns {
            column.values.truncate(len);
            column.residues.truncate(len);
        }
        self.numbers.truncate(len);
        self.times.truncate(len);
    }

    /// Makes every value of a row missing.
    pub fn blank(&mut self, row: usize) {
        for column in &mut self.columns {
            column.blank(row);
        }
    }

    pub fn forget_first(&mut self, count: usize) {
        for column in &mut self.columns {
            column.forget_first(count);
        }
        self.numbers.drain(..count);
        self.times.drain(..count.min(self.times.len()));
    }

    /// Makes room for exactly `rows` rows in all, unless there is more already.
    pub fn reserve(&mut self, rows: usize) {
        let extra = rows.saturating_sub(self.len());
        for column in &mut self.columns {
            column.values.reserve_exact(extra);
        }
        self.numbers.reserve_exact(extra);
    }

    /// The [`Column::origin`] of some rows on each of `axes`.
    pub fn origins(&self, rows: Range<usize>, axes: &[usize]) -> Vec<f64> {
        axes.iter()
            .map(|&axis| self.columns[axis].origin(rows.clone()))
            .collect()
    }

    /// Some rows of some columns as floats, less their `origins`. Missing values are still there.
    pub fn view(&self, rows: Range<usize>, axes: &[usize], origins: &[f64]) -> Sample<'_> {
        let centered =
            |(&axis, &origin): (&usize, &f64)| self.columns[axis].centered(rows.clone(), origin);
        let columns = axes.iter().zip(origins).map(centered).collect();
        Sample::new(columns, self.numbers[rows].into())
    }

    /// The whole table as floats.
    pub fn sample(&self) -> Sample<'_> {
        let axes: Vec<usize> = (0..self.width()).collect();
        let origins = self.origins(0..self.len(), &axes);
        self.view(0..self.len(), &axes, &origins)
    }

    pub fn nbytes(&self) -> usize {
        let columns: usize = self.columns.iter().map(Column::nbytes).sum();
        columns + (self.numbers.capacity() + self.times.capacity()) * size_of::<u64>()
    }

    /// Whether a table from a snapshot has this form, and keeps this type's invariants.
    pub fn is_intact(&self, width: usize, timed: bool) -> bool {
        let rows = self.len();
        let times = if timed { rows } else { 0 };
        self.width() == width
            && self.columns.iter().all(|column| column.is_intact(rows))
            && self.numbers.is_sorted_by(|a, b| a < b)
            && self.times.len() == times
    }
}

/// An empty slice, as of residues or times that are not kept, is left alone.
fn move_values<T: Copy>(values: &mut [T], moves: impl Iterator<Item = (usize, usize)>) {
    if !values.is_empty() {
        moves.for_each(|(from, to)| values[to] = values[from]);
    }
}
