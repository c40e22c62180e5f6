//! The first half of a scan: from a batch's columns to pages of evidence.

use std::ops::Range;

use super::page::{Arrival, Page};
use crate::monitor::baseline::Baseline;
use crate::monitor::model::{Channel, Examination, Past, bounded};
use crate::monitor::timeline::{Timeline, time_of};
use crate::numeric::lanes::vectorized;
use crate::sample::Column;

#[derive(Clone)]
pub(crate) struct Intake {
    pub timeline: Timeline,
    pub past: Past,
    /// The latest value of each context column.
    pub context: Vec<f64>,
    /// For each slow sensor, its latest reading and the rows for which that still stands.
    pub carried: Vec<f64>,
    pub rows_left: Vec<u64>,
}

impl Intake {
    pub fn new(baseline: &Baseline) -> Self {
        let width = baseline.channels.len();
        Self {
            timeline: Timeline::default(),
            past: Past::new(width, &baseline.model.links),
            context: baseline.profile.context().map(|_| f64::NAN).collect(),
            carried: vec![0.0; width],
            rows_left: vec![0; width],
        }
    }

    /// Fills a page from some rows of validated columns. `times` may be empty.
    pub(super) fn read(
        &mut self,
        baseline: &Baseline,
        columns: &[Column],
        times: &[i64],
        rows: Range<usize>,
        page: &mut Page,
    ) {
        let Baseline {
            options,
            profile,
            model,
            ..
        } = baseline;
        let layout = model.layout();
        let width = layout.width;
        page.clear_for(rows.len(), width, layout.len());
        self.standardize(baseline, columns, rows.clone(), &mut page.readings);

        let origins: Vec<f64> = baseline.channels.iter().map(|c| c.value(0.0)).collect();
        let scale = |c: &Channel| if c.is_sensor() { c.scale } else { f64::NAN };
        let scales: Vec<f64> = baseline.channels.iter().map(scale).collect();
        let mut levels = vec![0.0; width];
        let mut found = Examination::new(width);
        vectorized!(simd => for (place, row) in rows.enumerate() {
            let time = time_of(times, row);
            let follows_gap = time.is_some_and(|time| self.timeline.is_gap(time, options.max_gap));
            if follows_gap {
                self.past.forget_levels();
            }
            self.follow_context(baseline, columns, row);

            let readings = &page.readings[place * width..][..width];
            let typical = &mut page.typical[place * width..][..width];
            let spreads = &mut page.spreads[place * width..][..width];
            profile.expect(&self.context, time.or(self.timeline.clock.now), typical, spreads);
            let mut present = 0;
            for (j, level) in levels[..width].iter_mut().enumerate() {
                *level = bounded((readings[j] - typical[j]) / spreads[j]);
                present += usize::from(!level.is_nan());
            }

            let evidence = layout.split(&mut page.evidence[place * layout.len()..]);
            model.examine(simd, readings, &levels, &mut self.past, &mut found, evidence);

            let expected = &mut page.expected[place * width..][..width];
            let units = origins.iter().zip(&scales).zip(&found.implied);
            for (j, ((origin, scale), implied)) in (0..width).zip(units) {
                expected[j] = origin + scale * (typical[j] + spreads[j] * implied);
            }
            page.arrivals.push(Arrival { time, follows_gap, present });
        });
    }

    /// Writes the readings of some rows, row after row.
    fn standardize(
        &mut self,
        baseline: &Baseline,
        columns: &[Column],
        rows: Range<usize>,
        readings: &mut [f64],
    ) {
        let mut series = vec![0.0; rows.len()];
        for (place, (channel, column)) in baseline.channels.iter().zip(columns).enumerate() {
            vectorized!(_ => channel.standardize(column, rows.clone(), &mut series));
            if channel.carry > 0 && channel.is_watched() {
                self.carry_forward(place, channel.carry, &mut series);
            }
            for (row, &reading) in readings.chunks_exact_mut(columns.len()).zip(&series) {
                row[place] = reading;
            }
        }
    }

    fn carry_forward(&mut self, channel: usize, carry: u64, series: &mut [f64]) {
        for reading in series {
            if !reading.is_nan() {
                self.carried[channel] = *reading;
                self.rows_left[channel] = carry;
            } else if self.rows_left[channel] > 0 {
                *reading = self.carried[channel];
                self.rows_left[channel] -= 1;
            }
        }
    }

    /// A context column keeps its value until it gives another.
    #[inline(always)]
    fn follow_context(&mut self, baseline: &Baseline, columns: &[Column], row: usize) {
        for (latest, column) in self.context.iter_mut().zip(baseline.profile.context()) {
            let value = columns[column].values[row];
            if value.abs() < f64::MAX {
                *latest = value;
            }
        }
    }

    pub fn nbytes(&self) -> usize {
        self.past.nbytes() + size_of_val(&self.context[..]) + 2 * size_of_val(&self.carried[..])
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        let width = baseline.channels.len();
        self.past.is_intact(width, &baseline.model.links)
            && self.context.len() == baseline.profile.context().count()
            && self.carried.len() == width
            && self.rows_left.len() == width
            && self.timeline.clock.votes.unsigned_abs() < 1 << 62
    }
}
