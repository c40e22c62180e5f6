//! Alarms grouped into events, and what each is blamed on.

use serde::{Deserialize, Serialize};

use super::fit::Baseline;
use super::gauges::Readings;
use super::model::Model;

/// The most channels, and the most pairs, that an event names.
const MOST_BLAMED: usize = 10;

/// The way in which a channel or a pair departs from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Symptom {
    /// Its mean over the window has moved. The values are means.
    Level,
    /// Its mean over four windows has moved. The values are means.
    Drift,
    /// Its own past predicts it worse, or better. The values are mean absolute misses.
    Noise,
    /// One reading is far from what its past predicts. The values are absolute misses.
    Jump,
    /// It repeats one reading. The values are the longest healthy run and this one, in rows.
    Stuck,
    /// It disagrees with the other channels. The values are mean absolute misses.
    Relation,
    /// Its steps disagree with those of the other channels. The values are mean absolute misses.
    Coupling,
    /// It no longer follows its partner. The values are mean absolute misses.
    Link,
}

/// One thing that was wrong during an event, as it stood at its worst.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The channel's position.
    pub channel: usize,
    /// For a link, the position of the channel that predicts it.
    pub source: Option<usize>,
    /// What was wrong.
    pub symptom: Symptom,
    /// The highest score; 1 is the threshold.
    pub score: f64,
    /// The healthy value, in the channel's units.
    pub expected: f64,
    /// The value at the highest score.
    pub observed: f64,
}

/// A run of alarms with no break of half a window. Rows count from 0 as the monitor sees them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    /// Counts from 0.
    pub number: u64,
    /// The first row in alarm.
    pub start: u64,
    /// The row after the last in alarm, or `None` while the event is open.
    pub end: Option<u64>,
    /// The row with the highest score.
    pub peak: u64,
    /// That score.
    pub score: f64,
    /// The times in nanoseconds of the first row in alarm, the peak, and the latest row in alarm.
    pub times: [Option<i64>; 3],
    /// The channels to blame, likeliest first.
    pub channels: Vec<Finding>,
    /// The links that broke, worst first.
    pub pairs: Vec<Finding>,
}

/// A row and its time.
pub(super) type Moment = (u64, Option<i64>);

/// An open event.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Episode {
    pub number: u64,
    pub start: Moment,
    pub peak: Moment,
    pub latest: Moment,
    pub score: f64,
    pub alarms: f64,
    /// For each gauge over the rows in alarm: the sum of its scores, the highest, and its average
    /// then.
    pub sums: Vec<f64>,
    pub peaks: Vec<f64>,
    pub averages: Vec<f64>,
}

impl Episode {
    pub fn new(number: u64, start: Moment, baseline: &Baseline) -> Self {
        let zeros = vec![0.0; baseline.model.surprises().end];
        let (sums, peaks, averages) = (zeros.clone(), zeros.clone(), zeros);
        Self {
            number,
            start,
            peak: start,
            latest: start,
            score: 0.0,
            alarms: 0.0,
            sums,
            peaks,
            averages,
        }
    }

    #[inline(always)]
    pub fn record(&mut self, now: Moment, score: f64, readings: &Readings, baseline: &Baseline) {
        (self.latest, self.alarms) = (now, self.alarms + 1.0);
        if score > self.score {
            (self.peak, self.score) = (now, score);
        }
        // A link is scored by its surprise, but described by its miss, which is in the block after.
        let links = baseline.model.surprises();
        for (gauges, shown) in [(0..links.start, 0), (links.clone(), links.end)] {
            let (scores, free) = (
                &readings.scores[gauges.clone()],
                &readings.free[shown..][..gauges.len()],
            );
            let (sums, peaks) = (
                &mut self.sums[gauges.clone()],
                &mut self.peaks[gauges.clone()],
            );
            let averages = &mut self.averages[gauges];
            for gauge in 0..scores.len() {
                let is_peak = scores[gauge] > peaks[gauge];
                sums[gauge] += scores[gauge];
                averages[gauge] = if is_peak {
                    free[gauge]
                } else {
                    averages[gauge]
                };
                peaks[gauge] = if is_peak { scores[gauge] } else { peaks[gauge] };
            }
        }
    }

    pub fn event(&self, baseline: &Baseline, is_over: bool) -> Event {
        let model = &baseline.model;
        let weights = self.weights(baseline);
        let accuse = |channel: usize| {
            let (symptom, gauge) = self.account(model, channel);
            (
                model
                    .gauges_of(channel)
                    .map(|(_, gauge)| weights[gauge])
                    .sum(),
                self.finding(baseline, symptom, gauge),
            )
        };
        let mut channels: Vec<(f64, Finding)> = (0..model.width()).map(accuse).collect();
        let mut pairs = Vec::new();
        for (link, gauge) in model.links.links.iter().zip(model.surprises()) {
            let finding = self.finding(baseline, Symptom::Link, gauge);
            channels[link.source].0 += weights[gauge];
            let (total, own) = &mut channels[link.target];
            *total += weights[gauge];
            if own.score <= 1.0 && finding.score > own.score {
                *own = finding.clone();
            }
            pairs.push((weights[gauge], finding));
        }
        // When only the joint gauges passed their limits, the nearest channels are still the best
        // lead.
        let highest = channels
            .iter()
            .map(|(_, finding)| finding.score)
            .fold(0.0, f64::max);
        let least = if highest > 1.0 { 1.0 } else { 0.8 * highest };
        Event {
            number: self.number,
            start: self.start.0,
            end: is_over.then_some(self.latest.0.saturating_add(1)),
            peak: self.peak.0,
            score: self.score,
            times: [self.start.1, self.peak.1, self.latest.1],
            channels: ranked(channels, least),
            pairs: ranked(pairs, 1.0),
        }
    }

    /// The plainest symptom that passed its limit and is not dwarfed by another: a shifted channel
    /// is also badly predicted, but "level" says more. If none passed, the nearest.
    fn account(&self, model: &Model, channel: usize) -> (Symptom, usize) {
        use Symptom::*;
        let gauges = [Stuck, Level, Drift, Jump, Noise, Relation, Coupling]
            .map(|symptom| (symptom, model.gauges_for(symptom).start + channel));
        let (alone, with_others) = gauges.split_at(5);
        let plainest = |gauges: &[(Symptom, usize)]| {
            let mut passed = gauges
                .iter()
                .copied()
                .filter(|&(_, gauge)| self.peaks[gauge] > 1.0);
            let largest = passed
                .clone()
                .map(|(_, gauge)| self.sums[gauge])
                .fold(0.0, f64::max);
            passed.find(|&(_, gauge)| 3.0 * self.sums[gauge] >= largest)
        };
        let nearest = || {
            gauges.into_iter().fold(gauges[0], |a, b| {
                if self.peaks[b.1] > self.peaks[a.1] {
                    b
                } else {
                    a
                }
            })
        };
        plainest(alone)
            .or_else(|| plainest(with_others))
            .unwrap_or_else(nearest)
    }

    /// How much each gauge counts against its channel. Large scores are damped, since a faulty
    /// channel is the one that many gauges point at.
    fn weights(&self, Baseline { model, gauges, .. }: &Baseline) -> Vec<f64> {
        let mut weights: Vec<f64> = self
            .sums
            .iter()
            .map(|sum| (sum / self.alarms).powi(2).ln_1p())
            .collect();
        // One bad channel makes its partners miss too. The likeliest culprit misses by the most of
        // its own standard deviations, whatever its limit, and it explains much of the others'
        // misses.
        let miss = |&gauge: &usize| {
            gauges.limits[gauge].center
                + gauges.limits[gauge].above * self.sums[gauge] / self.alarms
        };
        for symptom in [Symptom::Relation, Symptom::Coupling] {
            let block = model
                .gauges_for(symptom)
                .filter(|&gauge| gauges.limits[gauge].is_watched());
            let Some(worst) = block.clone().max_by(|a, b| miss(a).total_cmp(&miss(b))) else {
                continue;
            };
            block
                .filter(|&gauge| gauge != worst)
                .for_each(|gauge| weights[gauge] /= 2.0);
        }
        weights
    }

    fn finding(&self, baseline: &Baseline, symptom: Symptom, gauge: usize) -> Finding {
        let (model, links) = (&baseline.model, baseline.model.surprises());
        let (channel, source, shown) = match gauge
            .checked_sub(links.start)
            .map(|place| &model.links.links[place])
        {
            Some(link) => (link.target, Some(link.source), gauge + links.len()),
            None => (gauge % model.width(), None, gauge),
        };
        let own = &baseline.channels[channel];
        let unit = model
            .unit(symptom, channel)
            .map_or(1.0, |unit| unit * own.scale);
        let zero = if matches!(symptom, Symptom::Level | Symptom::Drift) {
            own.origin + own.mean
        } else {
            0.0
        };
        let expected = zero + unit * baseline.gauges.limits[shown].center;
        let observed = expected + unit * self.averages[gauge];
        Finding {
            channel,
            source,
            symptom,
            score: self.peaks[gauge],
            expected,
            observed,
        }
    }

    pub fn nbytes(&self) -> usize {
        3 * size_of_val(&self.sums[..])
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        [&self.sums, &self.peaks, &self.averages]
            .iter()
            .all(|values| values.len() == baseline.model.surprises().end)
    }
}

/// The weightiest of the findings that scored above `least`.
fn ranked(mut findings: Vec<(f64, Finding)>, least: f64) -> Vec<Finding> {
    findings.retain(|(_, finding)| finding.score > least);
    findings.sort_by(|a, b| b.0.total_cmp(&a.0));
    findings
        .iter()
        .take(MOST_BLAMED)
        .map(|(_, finding)| finding.clone())
        .collect()
}
