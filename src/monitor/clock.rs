//! Finding gaps in time.

use serde::{Deserialize, Serialize};

/// Unless a limit is given, a gap is this many times the median of the latest steps.
const GAP_STEPS: u64 = 5;
const REMEMBERED_STEPS: usize = 9;

/// A row's time, if it has one. `times` may be empty.
pub(super) fn time_of(times: &[i64], row: usize) -> Option<i64> {
    times
        .get(row)
        .copied()
        .filter(|&time| time != crate::sample::Batch::NO_TIME)
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub latest: Option<i64>,
    /// Newest first, and zero where there has been none.
    pub steps: [u64; REMEMBERED_STEPS],
}

impl Clock {
    /// Moves to a row's time, and says whether the row is cut off from the one before.
    ///
    /// A step back is a gap too. Dropping such rows would let one timestamp far in the future blind
    /// the monitor.
    pub fn is_gap(&mut self, time: i64, max_gap: Option<u64>) -> bool {
        let Some(before) = self.latest.replace(time).filter(|&before| before != time) else {
            return false;
        };
        if time < before {
            return true;
        }
        let step = time.abs_diff(before);
        let is_gap = step > max_gap.unwrap_or_else(|| self.usual_step().saturating_mul(GAP_STEPS));
        self.steps.rotate_right(1);
        self.steps[0] = step;
        is_gap
    }

    fn usual_step(&self) -> u64 {
        let mut steps = self.steps;
        steps.sort_unstable();
        let known = &steps[steps.partition_point(|&step| step == 0)..];
        known.get(known.len() / 2).copied().unwrap_or(u64::MAX)
    }
}
