//! Which gauges there are, where each one's values lie, and its limits.

use std::ops::Range;

use super::results::Symptom;

/// A kind of evidence that each channel has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Level,
    Drift,
    Noise,
    Jump,
    Stuck,
    Relation,
    Coupling,
    Spike,
    Limit,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Level,
        Self::Drift,
        Self::Noise,
        Self::Jump,
        Self::Stuck,
        Self::Relation,
        Self::Coupling,
        Self::Spike,
        Self::Limit,
    ];

    pub fn symptom(self) -> Symptom {
        match self {
            Self::Level => Symptom::Level,
            Self::Drift => Symptom::Drift,
            Self::Noise => Symptom::Noise,
            Self::Jump => Symptom::Jump,
            Self::Stuck => Symptom::Stuck,
            Self::Relation => Symptom::Relation,
            Self::Coupling => Symptom::Coupling,
            Self::Spike => Symptom::Spike,
            Self::Limit => Symptom::Limit,
        }
    }
}

/// A running average of one kind of evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gauge {
    Channel(Kind, usize),
    /// Hotelling's T² of the levels, and of the innovations.
    JointLevels,
    JointInnovations,
    /// The conditional surprise of a link.
    Surprise(usize),
    /// The residual of a link's target, which describes a broken link but raises no alarm.
    LinkResidual(usize),
}

/// The *place* of each gauge in a flat vector, so that all can be updated in one vector loop.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub width: usize,
    pub links: usize,
    /// Without fixed limits, their gauges are left out.
    pub has_limits: bool,
}

/// One row's evidence, by name. NaN means none.
pub(crate) struct Evidence<'a> {
    pub level: &'a mut [f64],
    pub drift: &'a mut [f64],
    pub noise: &'a mut [f64],
    pub jump: &'a mut [f64],
    pub stuck: &'a mut [f64],
    pub relation: &'a mut [f64],
    pub coupling: &'a mut [f64],
    pub spike: &'a mut [f64],
    pub limit: &'a mut [f64],
    pub joint_levels: &'a mut f64,
    pub joint_innovations: &'a mut f64,
    pub surprises: &'a mut [f64],
    pub link_residuals: &'a mut [f64],
}

impl Layout {
    /// The kinds that each channel has a gauge for.
    #[inline]
    pub fn kinds(self) -> &'static [Kind] {
        &Kind::ALL[..Kind::Limit as usize + usize::from(self.has_limits)]
    }

    #[inline]
    pub fn len(self) -> usize {
        self.place(Gauge::LinkResidual(self.links))
    }

    #[inline]
    pub fn place(self, gauge: Gauge) -> usize {
        let joint = self.kinds().len() * self.width;
        match gauge {
            Gauge::Channel(kind, channel) => kind as usize * self.width + channel,
            Gauge::JointLevels => joint,
            Gauge::JointInnovations => joint + 1,
            Gauge::Surprise(link) => joint + 2 + link,
            Gauge::LinkResidual(link) => joint + 2 + self.links + link,
        }
    }

    pub fn gauge(self, place: usize) -> Gauge {
        match place.checked_sub(self.place(Gauge::JointLevels)) {
            None => Gauge::Channel(Kind::ALL[place / self.width], place % self.width),
            Some(0) => Gauge::JointLevels,
            Some(1) => Gauge::JointInnovations,
            Some(past) if past - 2 < self.links => Gauge::Surprise(past - 2),
            Some(past) => Gauge::LinkResidual(past - 2 - self.links),
        }
    }

    /// The places of every channel's gauge of one kind.
    #[inline]
    pub fn places(self, kind: Kind) -> Range<usize> {
        self.place(Gauge::Channel(kind, 0))..self.place(Gauge::Channel(kind, self.width))
    }

    /// One channel's own gauges, and their places.
    pub fn of_channel(self, channel: usize) -> impl Iterator<Item = (Kind, usize)> {
        let placed = move |&kind| (kind, self.place(Gauge::Channel(kind, channel)));
        self.kinds().iter().map(placed)
    }

    #[inline(always)]
    pub fn split(self, mut values: &mut [f64]) -> Evidence<'_> {
        let mut take = |len: usize| values.split_off_mut(..len).expect("a value for each gauge");
        Evidence {
            level: take(self.width),
            drift: take(self.width),
            noise: take(self.width),
            jump: take(self.width),
            stuck: take(self.width),
            relation: take(self.width),
            coupling: take(self.width),
            spike: take(self.width),
            limit: take(if self.has_limits { self.width } else { 0 }),
            joint_levels: &mut take(1)[0],
            joint_innovations: &mut take(1)[0],
            surprises: take(self.links),
            link_residuals: take(self.links),
        }
    }
}

/// How one gauge averages its evidence, and how far that may stray.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    /// The mean on healthy rows.
    pub center: f64,
    /// The distances from the center that score 1. Infinite on a side that is not watched.
    pub below: f64,
    pub above: f64,
    /// The exponential average is as steady as a plain one over this many rows.
    pub span: f64,
}

impl Limit {
    pub const UNWATCHED: Self = Self {
        center: 0.0,
        below: f64::INFINITY,
        above: f64::INFINITY,
        span: 1.0,
    };

    pub fn is_watched(&self) -> bool {
        self.below.is_finite() || self.above.is_finite()
    }

    /// The score of an average that is this far from the center.
    #[inline]
    pub fn score(&self, departure: f64) -> f64 {
        (departure / self.above).max(-departure / self.below)
    }

    pub fn is_intact(&self) -> bool {
        self.center.is_finite() && self.below > 0.0 && self.above > 0.0 && self.span >= 1.0
    }
}

/// The weight of the newest row in an exponential average of this span.
#[inline]
pub(crate) fn smoothing(span: f64) -> f64 {
    2.0 / (span + 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_gauges_and_evidence_agree() {
        for has_limits in [false, true] {
            let layout = Layout {
                width: 3,
                links: 2,
                has_limits,
            };
            let mut places: Vec<f64> = (0..layout.len()).map(|place| place as f64).collect();
            assert!((0..layout.len()).all(|place| layout.place(layout.gauge(place)) == place));

            let evidence = layout.split(&mut places);
            let at = |place: f64| layout.gauge(place as usize);
            assert_eq!(at(evidence.jump[1]), Gauge::Channel(Kind::Jump, 1));
            assert_eq!(at(evidence.spike[2]), Gauge::Channel(Kind::Spike, 2));
            assert_eq!(at(*evidence.joint_innovations), Gauge::JointInnovations);
            assert_eq!(at(evidence.link_residuals[0]), Gauge::LinkResidual(0));
        }
    }
}
