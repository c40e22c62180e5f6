//! The first half of a scan: from a batch's columns to pages of evidence.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::clock::{Clock, time_of};
use super::fit::Baseline;
use super::model::{Past, Scratch};
use crate::numeric::lanes::vectorized;
use crate::sample::Column;

/// Rows standardized at a time: few enough to stay in the nearest cache.
const CHUNK: usize = 32;

/// What is known of a row besides its evidence.
pub(crate) struct Arrival {
    pub time: Option<i64>,
    pub follows_gap: bool,
    /// The watched channels that have a reading.
    pub readings: usize,
}

/// Some consecutive rows.
#[derive(Default)]
pub(crate) struct Page {
    pub arrivals: Vec<Arrival>,
    /// Row after row.
    pub evidence: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Intake {
    pub clock: Clock,
    pub past: Past,
}

impl Intake {
    /// Fills a page from some rows of validated columns. `times` may be empty.
    pub fn read(
        &mut self,
        baseline: &Baseline,
        columns: &[Column],
        times: &[i64],
        rows: Range<usize>,
        page: &mut Page,
    ) {
        let (width, gauges) = (columns.len(), baseline.model.gauges());
        let (mut chunk, mut row, mut scratch) = (
            vec![[0.0; CHUNK]; width],
            vec![0.0; width],
            Scratch::new(width),
        );
        page.arrivals.clear();
        page.evidence.resize(rows.len() * gauges, 0.0);
        for (start, evidence) in rows
            .clone()
            .step_by(CHUNK)
            .zip(page.evidence.chunks_mut(CHUNK * gauges))
        {
            for ((channel, column), scores) in baseline.channels.iter().zip(columns).zip(&mut chunk)
            {
                channel.standardize(column, start..rows.end.min(start + CHUNK), scores);
            }
            vectorized!(simd => for (place, evidence) in evidence.chunks_exact_mut(gauges).enumerate() {
                let mut readings = 0;
                for (score, scores) in row.iter_mut().zip(&chunk) {
                    *score = scores[place];
                    readings += usize::from(!score.is_nan());
                }
                let time = time_of(times, start + place);
                let follows_gap = time.is_some_and(|time| self.clock.is_gap(time, baseline.options.max_gap));
                if follows_gap {
                    self.past.forget_lags();
                }
                baseline.model.examine(simd, &row, &mut self.past, &mut scratch, evidence);
                page.arrivals.push(Arrival { time, follows_gap, readings });
            });
        }
    }
}
