//! The running state, and the pass over new rows.
//!
//! The [`Intake`] turns rows into pages of evidence, and the [`Judge`] turns those into scores,
//! states and events.

mod blame;
mod change;
mod claims;
mod episode;
mod intake;
mod judge;
mod ledger;
mod meters;
mod outages;
mod page;
mod stretch;

use std::ops::Range;

pub(crate) use change::{Acceptance, Anchor, Change};
pub(crate) use claims::Claims;
pub(crate) use episode::{Episode, Tallies, Worst};
pub(crate) use intake::Intake;
pub(crate) use judge::Judge;
pub(crate) use ledger::Ledger;
pub(crate) use meters::{Averages, Meters};
pub(crate) use outages::{DeadSensor, Outage, Outages};
pub(crate) use page::Moment;
pub(crate) use stretch::{Part, Stretch};

use self::page::Page;
use super::baseline::Baseline;
use super::results::{Scan, State, Status};
use crate::numeric::lanes::vectorized;
use crate::runtime::parallel;
use crate::sample::Column;

/// The evidence on one page: enough to be worth handing to another thread, and little enough to
/// stay in its cache.
const PAGE_VALUES: usize = 1 << 15;

#[derive(Clone)]
pub(crate) struct Watch {
    pub intake: Intake,
    pub judge: Judge,
}

impl Watch {
    pub fn new(baseline: &Baseline) -> Self {
        Self {
            intake: Intake::new(baseline),
            judge: Judge::new(baseline),
        }
    }

    /// Takes some rows of validated columns. `times` may be empty.
    pub fn scan(
        &mut self,
        baseline: &Baseline,
        columns: &[Column],
        times: &[i64],
        rows: Range<usize>,
    ) -> Scan {
        let Self { intake, judge } = self;
        let mut scan = Scan {
            start: judge.seen,
            scores: Vec::with_capacity(rows.len()),
            states: Vec::with_capacity(rows.len()),
            channel_scores: Vec::with_capacity(rows.len() * columns.len()),
            expected: Vec::with_capacity(rows.len() * columns.len()),
            events: Vec::new(),
        };

        // Each half must take the rows in order, but one page can be judged while the next is read.
        let mut ready = Page::default();
        let mut next = Page::default();
        let page_rows = PAGE_VALUES.div_ceil(baseline.limits.len());
        for (number, start) in rows.clone().step_by(page_rows).enumerate() {
            let page = start..rows.end.min(start + page_rows);
            let reading = || intake.read(baseline, columns, times, page, &mut next);
            let judging = || judge.read(baseline, &mut ready, &mut scan);

            // The threads swap jobs, so that each judges the page that is in its own cache.
            if number % 2 == 0 {
                parallel::join(true, reading, judging);
            } else {
                parallel::join(true, judging, reading);
            }
            std::mem::swap(&mut ready, &mut next);
        }
        judge.read(baseline, &mut ready, &mut scan);

        scan.events = std::mem::take(&mut judge.ledger.closed);
        scan.events.extend(judge.ledger.open_events(baseline));
        scan.events.sort_by_key(|event| event.number);
        scan
    }

    pub fn status(&self, baseline: &Baseline) -> Status {
        let judge = &self.judge;
        let channels = 0..baseline.channels.len();
        let has_level = |channel| self.intake.past.has_level(channel);
        let levels: Vec<f64> = channels
            .clone()
            .map(|j| if has_level(j) { 0.0 } else { f64::NAN })
            .collect();
        let mut channel_scores = vec![0.0; levels.len()];
        vectorized!(simd => {
            judge.meters.score_channels(simd, baseline, &levels, &mut channel_scores);
        });

        Status {
            state: judge.state,
            score: judge.score,
            time: self.intake.timeline.clock.now,
            channel_scores: channel_scores
                .into_iter()
                .map(|score| score as f32)
                .collect(),
            rows: State::ALL.into_iter().zip(judge.rows).collect(),
            events: judge.ledger.count,
            gaps: judge.gaps,
            open_events: judge.ledger.open_events(baseline),
            muted: channels
                .filter(|&channel| baseline.channels[channel].is_muted)
                .collect(),
        }
    }

    /// Starts again on a new baseline. Open events close, and the counts and the clock go on.
    pub fn carry_over(&mut self, old: &Baseline, new: &Baseline) {
        self.judge.carry_over(old, new);
        self.intake = Intake {
            timeline: self.intake.timeline.clone(),
            ..Intake::new(new)
        };
    }

    pub fn nbytes(&self) -> usize {
        self.intake.nbytes() + self.judge.nbytes()
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        self.intake.is_intact(baseline) && self.judge.is_intact(baseline)
    }
}
