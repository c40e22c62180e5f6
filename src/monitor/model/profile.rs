//! What context and the time lead one to expect of each channel.
//!
//! ```text
//! reading = offset(mode) + Σ curve(mode, load) + Σ season(time) + spread(mode) × level
//! ```

use super::curve::Curve;

#[derive(Clone)]
pub(crate) struct Profile {
    /// The positions of the context columns whose values together name a mode.
    pub labels: Vec<usize>,
    /// The positions of the other context columns.
    pub loads: Vec<usize>,
    /// Without labels there is just one.
    pub modes: Vec<Mode>,
    pub seasons: Vec<Season>,
    /// For each channel, the change of level that `accept` has made normal.
    pub accepted: Vec<f64>,
}

#[derive(Clone)]
pub(crate) struct Mode {
    /// The value of each label.
    pub key: Vec<f64>,
    pub offsets: Vec<f64>,
    pub spreads: Vec<f64>,
    /// One for each load.
    pub curves: Vec<Curve>,
}

/// A function of the time of day, or of the week.
#[derive(Clone)]
pub(crate) struct Season {
    /// In nanoseconds.
    pub period: i64,
    pub curve: Curve,
}

impl Season {
    /// The share of the period that has passed, or NaN without a time.
    #[inline]
    pub fn phase(period: i64, time: Option<i64>) -> f64 {
        time.map_or(f64::NAN, |time| {
            time.rem_euclid(period) as f64 / period as f64
        })
    }
}

impl Mode {
    /// The mode that explains nothing.
    pub fn plain(width: usize) -> Self {
        Self {
            key: Vec::new(),
            offsets: vec![0.0; width],
            spreads: vec![1.0; width],
            curves: Vec::new(),
        }
    }
}

impl Profile {
    /// The profile that explains nothing.
    pub fn plain(width: usize) -> Self {
        Self {
            labels: Vec::new(),
            loads: Vec::new(),
            modes: vec![Mode::plain(width)],
            seasons: Vec::new(),
            accepted: vec![0.0; width],
        }
    }

    /// The positions of the context columns: the labels, and then the loads.
    pub fn context(&self) -> impl Iterator<Item = usize> {
        self.labels.iter().chain(&self.loads).copied()
    }

    /// Writes each channel's typical reading and its spread about that. They are NaN where they
    /// rest on a value of `context` that is missing, or a mode that the reference did not have.
    #[inline(always)]
    pub fn expect(
        &self,
        context: &[f64],
        time: Option<i64>,
        typical: &mut [f64],
        spreads: &mut [f64],
    ) {
        let (key, loads) = context.split_at(self.labels.len());
        if let Some(mode) = self.modes.iter().find(|mode| mode.key == key) {
            typical.copy_from_slice(&mode.offsets);
            spreads.copy_from_slice(&mode.spreads);
            for (curve, &load) in mode.curves.iter().zip(loads) {
                curve.add_to(load, typical);
            }
        } else {
            self.expect_of_unknown_mode(typical, spreads);
        }

        for season in &self.seasons {
            season
                .curve
                .add_to(Season::phase(season.period, time), typical);
        }
        for ((typical, spread), accepted) in typical.iter_mut().zip(spreads).zip(&self.accepted) {
            *typical += *spread * accepted;
        }
    }

    fn expect_of_unknown_mode(&self, typical: &mut [f64], spreads: &mut [f64]) {
        spreads.copy_from_slice(&self.modes[0].spreads);
        for (channel, typical) in typical.iter_mut().enumerate() {
            *typical = if self.follows_context(channel) {
                f64::NAN
            } else {
                0.0
            };
        }
    }

    pub fn follows_context(&self, channel: usize) -> bool {
        self.modes.iter().any(|mode| mode.offsets[channel] != 0.0)
    }

    pub fn follows_time(&self, channel: usize) -> bool {
        self.seasons
            .iter()
            .any(|season| season.curve.extent(channel) != [0.0; 2])
    }

    /// The least and greatest reading, in any context at any time, whose level is in this range.
    pub fn extent(&self, channel: usize, levels: [f64; 2]) -> [f64; 2] {
        let end = |side: usize, mode: &Mode| {
            let curves = mode
                .curves
                .iter()
                .chain(self.seasons.iter().map(|season| &season.curve));
            mode.offsets[channel]
                + curves.map(|curve| curve.extent(channel)[side]).sum::<f64>()
                + mode.spreads[channel] * (self.accepted[channel] + levels[side])
        };
        [
            self.modes
                .iter()
                .map(|mode| end(0, mode))
                .fold(f64::INFINITY, f64::min),
            self.modes
                .iter()
                .map(|mode| end(1, mode))
                .fold(f64::NEG_INFINITY, f64::max),
        ]
    }

    fn curves(&self) -> impl Iterator<Item = &Curve> {
        let of_loads = self.modes.iter().flat_map(|mode| &mode.curves);
        of_loads.chain(self.seasons.iter().map(|season| &season.curve))
    }

    pub fn nbytes(&self) -> usize {
        (1 + 2 * self.modes.len()) * size_of_val(&self.accepted[..])
            + self.curves().map(Curve::nbytes).sum::<usize>()
    }

    pub fn is_intact(&self, width: usize) -> bool {
        let fits = |mode: &Mode| mode.offsets.len() == width && mode.spreads.len() == width;
        self.context().all(|column| column < width)
            && !self.modes.is_empty()
            && self.modes.iter().all(fits)
            && self.curves().all(|curve| curve.is_intact(width))
            && self.seasons.iter().all(|season| season.period > 0)
            && self.accepted.len() == width
    }
}
