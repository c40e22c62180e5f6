//! Events for sensors that have stopped giving readings.

use super::page::Moment;
use crate::monitor::baseline::Baseline;
use crate::monitor::results::{Event, Finding, Symptom};
use crate::monitor::tuning::OVERDUE;

#[derive(Clone)]
pub(crate) struct Outages {
    /// For each channel, the rows running that it has had no reading, not even a carried one.
    pub silences: Vec<u64>,
    /// No channel is silent in two of them.
    pub open: Vec<Outage>,
}

/// Sensors that were found dead on one row.
#[derive(Clone)]
pub(crate) struct Outage {
    pub number: u64,
    pub start: Moment,
    pub latest: Moment,
    pub sensors: Vec<DeadSensor>,
}

#[derive(Clone)]
pub(crate) struct DeadSensor {
    pub channel: usize,
    pub silence: u64,
    pub is_back: bool,
}

/// The silence after which a sensor is dead.
fn patience(baseline: &Baseline, channel: usize) -> u64 {
    let healthy = baseline.channels[channel].longest_silence as f64;
    let overdue = (baseline.options.strict_ratio(OVERDUE) * healthy) as u64;
    overdue.max(baseline.options.window as u64)
}

impl Outages {
    pub fn new(width: usize) -> Self {
        Self {
            silences: vec![0; width],
            open: Vec::new(),
        }
    }

    #[inline]
    pub fn is_any_silent(&self) -> bool {
        self.silences.iter().fold(0, |bits, silence| bits | silence) != 0
    }

    /// Takes a row. `count` numbers the events, and those that end join `closed`.
    pub fn follow(
        &mut self,
        baseline: &Baseline,
        readings: &[f64],
        now: Moment,
        count: &mut u64,
        closed: &mut Vec<Event>,
    ) {
        let mut sensors = Vec::new();
        for (channel, silence) in self.silences.iter_mut().enumerate() {
            let is_silent = readings[channel].is_nan() && baseline.channels[channel].is_watched();
            *silence = if is_silent {
                silence.saturating_add(1)
            } else {
                0
            };
            if *silence >= baseline.options.window as u64 && *silence == patience(baseline, channel)
            {
                sensors.push(DeadSensor {
                    channel,
                    silence: *silence,
                    is_back: false,
                });
            }
        }

        self.open.retain_mut(|outage| {
            let lasts = outage.follow(&self.silences, now);
            if !lasts {
                closed.push(outage.describe(baseline, true));
            }
            lasts
        });
        if !sensors.is_empty() {
            self.open.push(Outage {
                number: *count,
                start: now,
                latest: now,
                sensors,
            });
            *count += 1;
        }
    }

    pub fn is_intact(&self, width: usize) -> bool {
        let mut sensors = self.open.iter().flat_map(|outage| &outage.sensors);
        self.silences.len() == width && sensors.all(|sensor| sensor.channel < width)
    }
}

impl Outage {
    /// Takes a row, and says whether any of its sensors is still dead.
    fn follow(&mut self, silences: &[u64], now: Moment) -> bool {
        let mut lasts = false;
        for sensor in &mut self.sensors {
            sensor.is_back |= silences[sensor.channel] == 0;
            if !sensor.is_back {
                sensor.silence = silences[sensor.channel];
                self.latest = now;
                lasts = true;
            }
        }
        lasts
    }

    pub fn describe(&self, baseline: &Baseline, is_over: bool) -> Event {
        let finding = |&DeadSensor {
                           channel, silence, ..
                       }: &DeadSensor| Finding {
            channel,
            source: None,
            symptom: Symptom::Missing,
            score: 1.0,
            expected: baseline.channels[channel].longest_silence as f64,
            observed: silence as f64 + baseline.channels[channel].carry as f64,
        };
        let mut channels: Vec<Finding> = self.sensors.iter().map(finding).collect();
        channels.sort_by(|a, b| b.observed.total_cmp(&a.observed));

        Event {
            number: self.number,
            start: self.start.row,
            end: is_over.then_some(self.latest.row.saturating_add(1)),
            peak: self.start.row,
            score: 1.0,
            settled: None,
            start_time: self.start.time,
            peak_time: self.start.time,
            end_time: self.latest.time.filter(|_| is_over),
            channels,
            pairs: Vec::new(),
        }
    }
}
