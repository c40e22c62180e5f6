//! What the intake hands to the judge.

/// A row's number, and its time if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub row: u64,
    pub time: Option<i64>,
}

/// What is known of a row as a whole.
pub(super) struct Arrival {
    pub time: Option<i64>,
    pub follows_gap: bool,
    /// The watched channels that have a level.
    pub present: usize,
}

/// Some consecutive rows. The vectors of numbers go row after row, and are as in [`Row`].
#[derive(Default)]
pub(super) struct Page {
    pub arrivals: Vec<Arrival>,
    pub evidence: Vec<f64>,
    pub readings: Vec<f64>,
    pub typical: Vec<f64>,
    pub spreads: Vec<f64>,
    pub expected: Vec<f64>,
}

pub(super) struct Row<'a> {
    pub arrival: &'a Arrival,
    /// For each gauge.
    pub evidence: &'a [f64],
    /// For each channel, in standard scores: its reading, and what the profile expects of that.
    pub readings: &'a [f64],
    pub typical: &'a [f64],
    pub spreads: &'a [f64],
    /// For each channel, in its own units: what the profile and the other channels imply.
    pub expected: &'a [f64],
}

impl Page {
    pub fn clear_for(&mut self, rows: usize, width: usize, gauges: usize) {
        self.arrivals.clear();
        self.evidence.resize(rows * gauges, f64::NAN);
        for values in [
            &mut self.readings,
            &mut self.typical,
            &mut self.spreads,
            &mut self.expected,
        ] {
            values.resize(rows * width, 0.0);
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize, width: usize, gauges: usize) -> Row<'_> {
        let channels = || row * width..(row + 1) * width;
        Row {
            arrival: &self.arrivals[row],
            evidence: &self.evidence[row * gauges..][..gauges],
            readings: &self.readings[channels()],
            typical: &self.typical[channels()],
            spreads: &self.spreads[channels()],
            expected: &self.expected[channels()],
        }
    }
}
