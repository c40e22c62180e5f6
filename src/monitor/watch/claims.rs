//! Which event each gauge's alarm belongs to.

/// An event *claims* a gauge from its alarm until it has been quiet for a block. Rows without
/// evidence do not count as quiet, so that losing the data does not end an event.
#[derive(Clone)]
pub(crate) struct Claims {
    /// For each gauge, the number of the event that claimed it last.
    pub owners: Vec<u64>,
    /// The quiet rows that would end that claim, and 0 if it has ended.
    pub patience: Vec<f64>,
}

/// What an event's gauges do on one row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activity {
    /// It claims none.
    Idle,
    /// None of them is in alarm.
    Quiet,
    Alarm,
}

impl Claims {
    pub fn new(gauges: usize) -> Self {
        Self {
            owners: vec![0; gauges],
            patience: vec![0.0; gauges],
        }
    }

    pub fn owner(&self, place: usize) -> Option<u64> {
        (self.patience[place] > 0.0).then_some(self.owners[place])
    }

    /// The gauges in alarm that no event claims.
    #[inline(always)]
    pub fn unclaimed(&self, scores: &[f64]) -> Vec<usize> {
        let flags = || {
            scores
                .iter()
                .zip(&self.patience)
                .map(|(&s, &p)| (s > 1.0) & (p == 0.0))
        };
        // There are seldom any, and counting is a vector loop.
        if flags().map(u64::from).sum::<u64>() == 0 {
            return Vec::new();
        }
        (0..)
            .zip(flags())
            .filter_map(|(place, is_new)| is_new.then_some(place))
            .collect()
    }

    /// Takes a row on which every gauge in alarm has its owner.
    #[inline(always)]
    pub fn renew(&mut self, scores: &[f64], evidence: &[f64], block: usize) {
        for ((patience, &score), value) in self.patience.iter_mut().zip(scores).zip(evidence) {
            let waned = if value.is_nan() | (*patience < 1.0) {
                *patience
            } else {
                *patience - 1.0
            };
            *patience = if score > 1.0 { block as f64 } else { waned };
        }
    }

    #[inline(always)]
    pub(super) fn activity(&self, event: u64, scores: &[f64]) -> Activity {
        let mut claimed = 0;
        let mut in_alarm = 0;
        for ((&owner, &patience), &score) in self.owners.iter().zip(&self.patience).zip(scores) {
            let is_own = (owner == event) & (patience > 0.0);
            claimed += u64::from(is_own);
            in_alarm += u64::from(is_own & (score > 1.0));
        }
        match (claimed, in_alarm) {
            (0, _) => Activity::Idle,
            (_, 0) => Activity::Quiet,
            _ => Activity::Alarm,
        }
    }

    pub fn release(&mut self, place: usize) {
        self.patience[place] = 0.0;
    }

    pub fn is_intact(&self, gauges: usize) -> bool {
        self.owners.len() == gauges && self.patience.len() == gauges
    }
}
