//! A stream that has had its first batch: it numbers, times and embeds valid rows on their way to
//! the engine.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::carry::Carry;
use super::engine::{Arrivals, Engine};
use crate::plan::Measure;
use crate::sample::{Batch, Column, Schema, Table};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Running {
    pub schema: Schema,
    pub carry: Carry,
    pub engine: Engine,
    /// Rows from [`Stream::push_row`](super::Stream::push_row), one after another, that the engine
    /// has yet to see.
    #[serde(skip)]
    pub waiting: Vec<f64>,
}

impl Running {
    pub fn waiting_rows(&self) -> usize {
        self.waiting.len() / self.schema.arguments()
    }

    /// Gives the engine every waiting row.
    pub fn settle(&mut self) {
        if !self.waiting.is_empty() {
            let width = self.schema.arguments();
            let column = |axis| {
                self.waiting
                    .iter()
                    .copied()
                    .skip(axis)
                    .step_by(width)
                    .collect::<Vec<_>>()
                    .into()
            };
            let columns = (0..width).map(column).collect();
            self.waiting.clear();
            self.feed(columns, &[], Engine::take_all);
        }
    }

    /// Hands `take` the engine and the rows, in one or more parts. `times` may be empty.
    ///
    /// One wild timestamp empties a time window, and would make every later row late. So a clock
    /// that no two rows in the window vouch for goes back to a row that is more than a window
    /// behind it.
    pub fn feed(
        &mut self,
        mut columns: Vec<Column>,
        times: &[i64],
        mut take: impl FnMut(&mut Engine, &Arrivals),
    ) {
        if times.is_empty() {
            let arrivals = self.receive(columns, times);
            return take(&mut self.engine, &arrivals);
        }
        let mut rows = 0..0;
        while rows.end < times.len() {
            if self.engine.is_clock_in_doubt()
                && self
                    .engine
                    .is_far_behind(times[rows.end], self.engine.clock)
            {
                self.engine.forget_clock();
            }
            rows = self.until_doubt(times, rows.end);
            let part = match rows.len() == times.len() {
                true => std::mem::take(&mut columns),
                false => columns
                    .iter()
                    .map(|column| column.select(rows.clone()))
                    .collect(),
            };
            let arrivals = self.receive(part, &times[rows.clone()]);
            take(&mut self.engine, &arrivals);
        }
    }

    /// The rows from `first` until one that could turn the clock back.
    fn until_doubt(&self, times: &[i64], first: usize) -> Range<usize> {
        let (engine, mut newest) = (&self.engine, self.engine.clock);
        let could_turn = |&time: &i64| {
            newest = newest.max(Some(time).filter(|&time| time != Batch::NO_TIME));
            engine.is_far_behind(time, newest)
                && (engine.is_clock_in_doubt() || newest != engine.clock)
        };
        first
            ..times[first..]
                .iter()
                .position(could_turn)
                .map_or(times.len(), |place| first + place)
    }

    /// Numbers validated rows, and drops and counts the unusable ones.
    fn receive(&mut self, mut columns: Vec<Column>, times: &[i64]) -> Arrivals {
        let numbers = self.engine.seen..self.engine.seen + columns[0].len() as u64;
        let mut newest = self.engine.clock;
        let mut clock = Vec::with_capacity(times.len());
        for (row, &time) in times.iter().enumerate() {
            if time == Batch::NO_TIME || Some(time) < newest {
                columns.iter_mut().for_each(|column| column.blank(row));
            } else {
                newest = Some(time);
            }
            clock.push(newest);
        }
        let table = self.carry.embed(Table {
            times: times.to_vec(),
            ..Table::new(columns, numbers.start)
        });
        let given = table.len();
        // A gap in one channel of a table affects only that channel's pairs.
        let table = if self.engine.setup.problems[0].query.measure == (Measure::Pairwise {}) {
            table.not_blank()
        } else {
            table.complete()
        };
        self.engine.dropped += (given - table.len()) as u64;
        Arrivals {
            table,
            numbers,
            clock,
        }
    }
}
