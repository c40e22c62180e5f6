//! Describing an episode: which channels and links are to blame, and for what.

use super::episode::Episode;
use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::{Gauge, Kind, Layout};
use crate::monitor::results::{Event, Finding, Symptom};
use crate::monitor::tuning::*;

/// The most channels, and the most pairs, that an event names.
const MOST_BLAMED: usize = 10;

/// What a channel shows by itself and then what it shows against others, each with the plainest
/// first. A shifted channel is also badly predicted, but "level" says more.
const PLAINEST: [&[Kind]; 4] = [
    &[Kind::Limit],
    &[
        Kind::Stuck,
        Kind::Level,
        Kind::Drift,
        Kind::Jump,
        Kind::Noise,
    ],
    &[Kind::Relation, Kind::Coupling],
    &[Kind::Spike],
];

/// A finding, and how much counts against its channel or link.
struct Charge {
    weight: f64,
    finding: Finding,
}

pub(super) fn describe(episode: &Episode, baseline: &Baseline, is_over: bool) -> Event {
    let case = Case {
        episode,
        baseline,
        layout: baseline.model.layout(),
    };
    let weights = case.weights();
    let mut channels: Vec<Charge> = (0..case.layout.width)
        .map(|j| case.charge(j, &weights))
        .collect();

    let mut pairs = Vec::new();
    for (place, link) in baseline.model.links.iter().enumerate() {
        let weight = weights[case.layout.place(Gauge::Surprise(place))];
        let finding = case.of_link(place);
        // A delay shows which of the two should follow the other.
        if link.delay == 0 {
            channels[link.source].weight += weight;
        }
        let target = &mut channels[link.target];
        target.weight += weight;
        if target.finding.score <= 1.0 && finding.score > target.finding.score {
            target.finding = finding.clone();
        }
        pairs.push(Charge { weight, finding });
    }

    // When only the joint gauges passed their limits, the nearest channels are still the best lead.
    let highest = channels
        .iter()
        .map(|charge| charge.finding.score)
        .fold(0.0, f64::max);
    let least = if highest > 1.0 {
        1.0
    } else {
        NEAREST_LEADS * highest
    };
    Event {
        number: episode.number,
        start: episode.start.row,
        end: is_over.then_some(episode.latest.row.saturating_add(1)),
        peak: episode.peak.row,
        score: episode.score,
        settled: episode.change.as_ref().map(|change| change.since),
        start_time: episode.start.time,
        peak_time: episode.peak.time,
        end_time: episode.latest.time.filter(|_| is_over),
        channels: ranked(channels, least),
        pairs: ranked(pairs, 1.0),
    }
}

/// The weightiest of the findings that scored above `least`.
fn ranked(mut charges: Vec<Charge>, least: f64) -> Vec<Finding> {
    charges.retain(|charge| charge.finding.score > least);
    charges.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    charges
        .into_iter()
        .take(MOST_BLAMED)
        .map(|charge| charge.finding)
        .collect()
}

struct Case<'a> {
    episode: &'a Episode,
    baseline: &'a Baseline,
    layout: Layout,
}

impl Case<'_> {
    fn mean_score(&self, place: usize) -> f64 {
        self.episode.tallies.sums[place] / self.episode.tallies.rows as f64
    }

    fn peak(&self, place: usize) -> f64 {
        self.episode.tallies.peaks[place]
    }

    /// How much each gauge counts against its channel. Large scores are damped, since a faulty
    /// channel is the one that many gauges point at.
    fn weights(&self) -> Vec<f64> {
        let damped = |place: usize| self.mean_score(place).powi(2).ln_1p();
        let mut weights: Vec<f64> = (0..self.layout.len()).map(damped).collect();

        // One bad channel spoils its partners' predictions too. The likeliest culprit is off by the
        // most of its own standard deviations, whatever its limit, so the others count half.
        let limits = &self.baseline.limits;
        let residual =
            |place: usize| limits[place].center + limits[place].above * self.mean_score(place);
        for kind in [Kind::Relation, Kind::Coupling] {
            let watched = self
                .layout
                .places(kind)
                .filter(|&place| limits[place].is_watched());
            let worst = watched
                .clone()
                .max_by(|&a, &b| residual(a).total_cmp(&residual(b)));
            for place in watched.filter(|&place| Some(place) != worst) {
                weights[place] /= 2.0;
            }
        }

        // Two channels that disagree are equally suspect, unless one is known to lead.
        for (place, link) in self.baseline.model.links.iter().enumerate() {
            if link.delay > 0 && self.peak(self.layout.place(Gauge::Surprise(place))) > 1.0 {
                for kind in [Kind::Relation, Kind::Coupling, Kind::Spike] {
                    weights[self.layout.place(Gauge::Channel(kind, link.source))] = 0.0;
                }
            }
        }
        weights
    }

    fn charge(&self, channel: usize, weights: &[f64]) -> Charge {
        Charge {
            weight: self
                .layout
                .of_channel(channel)
                .map(|(_, place)| weights[place])
                .sum(),
            finding: self.of_channel(self.plainest(channel), channel),
        }
    }

    /// The plainest gauge past its limit that no other dwarfs. If none is past, the nearest.
    fn plainest(&self, channel: usize) -> Kind {
        let place = |kind: Kind| self.layout.place(Gauge::Channel(kind, channel));
        let has_passed =
            |kind: &Kind| self.layout.kinds().contains(kind) && self.peak(place(*kind)) > 1.0;
        for kinds in PLAINEST {
            let mut passed = kinds.iter().copied().filter(has_passed);
            let strongest = passed
                .clone()
                .map(|kind| self.mean_score(place(kind)))
                .fold(0.0, f64::max);
            if let Some(kind) =
                passed.find(|&kind| self.mean_score(place(kind)) >= PLAIN_SYMPTOM * strongest)
            {
                return kind;
            }
        }
        let nearest = self
            .layout
            .of_channel(channel)
            .max_by(|a, b| self.peak(a.1).total_cmp(&self.peak(b.1)));
        nearest.map_or(Kind::Level, |(kind, _)| kind)
    }

    fn of_channel(&self, kind: Kind, channel: usize) -> Finding {
        let place = self.layout.place(Gauge::Channel(kind, channel));
        let limit = self.baseline.limits[place];
        let departure = self.episode.tallies.averages[place];
        let evidence = [limit.center, limit.center + departure];

        let own = &self.baseline.channels[channel];
        let worst = self.episode.worst[channel];
        let dynamics = &self.baseline.model.dynamics;
        let innovation = dynamics.innovation_sizes[channel];
        let sizes = |unit: f64| evidence.map(|size| size * unit * worst.spread * own.scale);
        let [expected, observed] = match kind {
            Kind::Level | Kind::Drift => {
                evidence.map(|level| own.value(worst.typical + worst.spread * level))
            }
            Kind::Noise | Kind::Jump => sizes(innovation),
            Kind::Relation => sizes(dynamics.levels.spreads[channel]),
            Kind::Coupling => sizes(innovation * dynamics.innovations.spreads[channel]),
            Kind::Stuck => evidence,
            Kind::Spike => [worst.expected, own.value(worst.reading)],
            Kind::Limit => {
                let edge = if departure > 0.0 {
                    limit.above
                } else {
                    -limit.below
                };
                [edge, departure].map(|distance| own.value(limit.center + distance))
            }
        };
        Finding {
            channel,
            source: None,
            symptom: kind.symptom(),
            score: self.peak(place),
            expected,
            observed,
        }
    }

    fn of_link(&self, number: usize) -> Finding {
        let link = &self.baseline.model.links[number];
        let place = self.layout.place(Gauge::Surprise(number));
        let healthy = self.baseline.limits[self.layout.place(Gauge::LinkResidual(number))].center;
        let unit =
            self.baseline.channels[link.target].scale * self.episode.worst[link.target].spread;
        Finding {
            channel: link.target,
            source: Some(link.source),
            symptom: Symptom::Link,
            score: self.peak(place),
            expected: unit * healthy,
            observed: unit * (healthy + self.episode.tallies.averages[place]),
        }
    }
}
