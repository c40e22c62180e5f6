//! Finding gaps in time, on the clock that streams use.

use super::tuning::{GAP_STEPS, REMEMBERED_STEPS};
use crate::sample::Batch;
use crate::stream::clock::{Clock, Reach, Tick};

/// A row's time, if it has one. `times` may be empty.
#[inline]
pub(super) fn time_of(times: &[i64], row: usize) -> Option<i64> {
    times
        .get(row)
        .copied()
        .filter(|&time| time != Batch::NO_TIME)
}

#[derive(Clone, Default)]
pub(crate) struct Timeline {
    pub clock: Clock,
    /// The clock's latest steps forward, newest first, and zero where there has been none.
    pub steps: [u64; REMEMBERED_STEPS],
}

impl Timeline {
    /// Takes a row's time, and says whether the row is cut off from the one before.
    ///
    /// A row is scored whatever its time, so that a wrong clock cannot blind the monitor.
    pub fn is_gap(&mut self, time: i64, max_gap: Option<u64>) -> bool {
        let longest = max_gap
            .or_else(|| self.usual_step()?.checked_mul(GAP_STEPS))
            .unwrap_or(u64::MAX);
        let before = self.clock;
        let tick = self.clock.tick(
            time,
            Reach {
                ahead: longest,
                behind: longest,
            },
        );

        if let (Some(before), Some(now)) = (before.now, self.clock.now)
            && now > before
        {
            self.steps.rotate_right(1);
            self.steps[0] = now.abs_diff(before);
        }
        // The clock may take several rows to follow one leap.
        tick != Tick::Trusted && !before.is_in_doubt()
    }

    pub fn usual_step(&self) -> Option<u64> {
        let mut steps = self.steps;
        steps.sort_unstable();
        let known = &steps[steps.partition_point(|&step| step == 0)..];
        known.get(known.len() / 2).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gaps(times: impl Iterator<Item = i64>, max_gap: Option<u64>) -> Vec<i64> {
        let mut timeline = Timeline::default();
        times
            .filter(|&time| timeline.is_gap(time, max_gap))
            .collect()
    }

    #[test]
    fn a_leap_or_a_step_back_is_one_gap() {
        for max_gap in [None, Some(60)] {
            assert_eq!(
                gaps((0..100).chain(900..1000).chain(200..300), max_gap),
                [900, 200]
            );
        }
    }

    #[test]
    fn rows_slightly_out_of_order_are_no_gap() {
        assert!(gaps((0..100).map(|row| row ^ 1), None).is_empty());
    }
}
