//! Standing changes: where their gauges came to rest, and when they are over.

use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::Limit;
use crate::monitor::tuning::MEMORY_WINDOWS;

/// Where a gauge came to rest. It scores 0 anywhere from its healthy center to there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub place: usize,
    /// From the healthy center.
    pub departure: f64,
    /// The distance beyond that which scores 1, if that is wider than the gauge's own limit.
    pub width: f64,
    /// Whether the gauge was in alarm, and not only near it. The change lasts as long as these do.
    pub is_cause: bool,
}

/// The part of an event that has settled.
#[derive(Clone)]
pub(crate) struct Change {
    /// The row from which it stands.
    pub since: u64,
    /// At most one for each gauge.
    pub anchors: Vec<Anchor>,
    /// The rows running in which every cause was within its healthy limits.
    pub quiet: u64,
}

impl Change {
    pub fn new(since: u64) -> Self {
        Self {
            since,
            anchors: Vec::new(),
            quiet: 0,
        }
    }

    /// Whether it has been quiet for long enough. The rows needed to tell a change from none go
    /// with the inverse square of its size, and one that is barely past a limit comes and goes.
    #[inline]
    pub fn has_passed(&self, baseline: &Baseline) -> bool {
        let windows = self.quiet as f64 / baseline.options.window as f64;
        let causes = self.anchors.iter().filter(|anchor| anchor.is_cause);
        let sizes = causes.map(|anchor| baseline.limits[anchor.place].score(anchor.departure));
        windows >= 1.0 && windows * sizes.fold(1.0, f64::max).powi(2) >= MEMORY_WINDOWS as f64
    }

    pub fn add(&mut self, anchors: Vec<Anchor>) {
        self.anchors
            .retain(|old| anchors.iter().all(|new| new.place != old.place));
        self.anchors.extend(anchors);
        self.quiet = 0;
    }

    /// Takes a row, and returns the highest score of a cause by its healthy limits. A row without
    /// evidence of a cause is no sign that it has passed.
    #[inline]
    pub fn follow(&mut self, limits: &[Limit], averages: &[f64], evidence: &[f64]) -> f64 {
        let mut highest: f64 = 0.0;
        let mut is_blind = false;
        for Anchor { place, .. } in self.anchors.iter().filter(|anchor| anchor.is_cause) {
            let score = limits[*place].score(averages[*place]);
            if evidence[*place].is_nan() {
                is_blind |= score > 1.0;
            } else {
                highest = highest.max(score);
            }
        }

        if highest > 1.0 {
            self.quiet = 0;
        } else if !is_blind {
            self.quiet = self.quiet.saturating_add(1);
        }
        highest
    }

    pub fn is_intact(&self, gauges: usize) -> bool {
        self.anchors.iter().all(|anchor| anchor.place < gauges)
    }
}

/// What `accept` has made normal, besides the levels that it moved in the profile.
///
/// A moved level also disturbs the channel's other gauges, and its partners'. Their anchors would
/// blunt them for nothing, so anchors are first on trial, and are kept only if they prove needed.
#[derive(Clone, Default)]
pub(crate) struct Acceptance {
    /// At most one for each gauge and side.
    pub anchors: Vec<Anchor>,
    pub on_trial: Option<Change>,
    pub trial_rows_left: u64,
}

impl Acceptance {
    pub fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        self.anchors
            .iter()
            .chain(self.on_trial.iter().flat_map(|change| &change.anchors))
    }

    /// Keeps the anchors on trial, unless their causes have been quiet for so many rows.
    pub fn end_trial(&mut self, recovery: u64) {
        let needed = self
            .on_trial
            .take()
            .filter(|change| change.quiet < recovery);
        for anchor in needed.into_iter().flat_map(|change| change.anchors) {
            let side = |anchor: &Anchor| (anchor.place, anchor.departure > 0.0);
            self.anchors.retain(|old| side(old) != side(&anchor));
            self.anchors.push(anchor);
        }
    }
}
