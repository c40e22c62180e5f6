//! A monitor to and from the current format, whose types have the same fields as the working ones.
//!
//! When a working type changes, the compiler points here, and that type gets a conversion by hand.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::Limit;
use crate::monitor::model::*;
use crate::monitor::timeline::Timeline;
use crate::monitor::watch::*;
use crate::monitor::{Event, Finding, FixedLimit, Monitor, MonitorOptions, Settle, State, Symptom};
use crate::sample::{ArgumentShape, Schema};
use crate::snapshot::v2::monitor as v2;
use crate::stream::clock::Clock;

/// A copy as another type. Unlike `From`, it can reach into the standard containers.
pub(super) trait Convert<T> {
    fn convert(&self) -> T;
}

impl Convert<v2::Monitor> for Monitor {
    fn convert(&self) -> v2::Monitor {
        v2::Monitor {
            names: self.schema.shapes[0].names.clone(),
            labels: self.schema.shapes[0].labels.clone(),
            reference_rows: self.reference_rows,
            held_out_rate: self.held_out_rate,
            baseline: self.baseline.convert(),
            watch: self.watch.convert(),
        }
    }
}

impl Convert<Monitor> for v2::Monitor {
    fn convert(&self) -> Monitor {
        let shape = ArgumentShape {
            names: self.names.clone(),
            labels: self.labels.clone(),
        };
        Monitor {
            schema: Schema {
                shapes: vec![shape],
            },
            reference_rows: self.reference_rows,
            held_out_rate: self.held_out_rate,
            baseline: Arc::new(self.baseline.convert()),
            watch: self.watch.convert(),
        }
    }
}

macro_rules! structs {
    ($($name:ident { $($field:ident),+ })+) => {$(
        impl Convert<v2::$name> for $name {
            fn convert(&self) -> v2::$name {
                v2::$name { $($field: self.$field.convert()),+ }
            }
        }

        impl Convert<$name> for v2::$name {
            fn convert(&self) -> $name {
                $name { $($field: self.$field.convert()),+ }
            }
        }
    )+};
}

structs! {
    Baseline { options, settle_rows, channels, profile, model, limits }
    MonitorOptions { window, false_alarm_rate, max_gap, context, limits, settle }
    FixedLimit { channel, low, high }
    Channel {
        nature, is_muted, origin, mean, scale, sentinel, readings, set_aside, distinct,
        effective_rows, trend, hold, longest_run, longest_silence, carry
    }
    Profile { labels, loads, modes, seasons, accepted }
    Mode { key, offsets, spreads, curves }
    Season { period, curve }
    Curve { knots, values }
    Model { dynamics, edges, links, spikes, has_limits }
    Dynamics { means, coefficients, innovation_sizes, levels, innovations }
    Precision { strips, spreads }
    Edges { cuts, known }
    Link { source, target, delay, gain, broken, surprise, expected }
    Spikes { block, weights, detectors }
    Detector { precision, limit }
    Limit { center, below, above, span }
    Watch { intake, judge }
    Intake { timeline, past, context, carried, rows_left }
    Timeline { clock, steps }
    Clock { now, support, votes }
    Past { rows, latest, runs, sources }
    Recent { rows, sums, counts, means, levels, averages }
    Judge { seen, rows, gaps, warming, state, score, recent, meters, ledger, acceptance }
    Averages { tethered, free, scores }
    Ledger { count, episodes, claims, outages, closed, age, unrest, stretch }
    Episode { number, start, peak, latest, score, is_active, tallies, worst, change }
    Moment { row, time }
    Tallies { rows, sums, peaks, averages }
    Worst { score, reading, typical, spread, expected }
    Change { since, anchors, quiet }
    Anchor { place, departure, width, is_cause }
    Acceptance { anchors, on_trial, trial_rows_left }
    Claims { owners, patience }
    Outages { silences, open }
    Outage { number, start, latest, sensors }
    DeadSensor { channel, silence, is_back }
    Stretch { parts }
    Part { rows, counts, sums, squares }
    Event {
        number, start, end, peak, score, settled, start_time, peak_time, end_time, channels, pairs
    }
    Finding { channel, source, symptom, score, expected, observed }
}

macro_rules! enums {
    ($($name:ident { $($variant:ident $(($value:ident))?),+ })+) => {$(
        impl Convert<v2::$name> for $name {
            fn convert(&self) -> v2::$name {
                match *self { $(Self::$variant $(($value))? => v2::$name::$variant $(($value))?),+ }
            }
        }

        impl Convert<$name> for v2::$name {
            fn convert(&self) -> $name {
                match *self { $(Self::$variant $(($value))? => $name::$variant $(($value))?),+ }
            }
        }
    )+};
}

enums! {
    Settle { Auto, Rows(rows), Nanos(nanos), Never }
    Nature { Varying, Constant, Labels, Empty, Time, Context }
    State { Ok, WarmingUp, Changed, NoData, Alarm }
    Symptom { Level, Drift, Noise, Jump, Stuck, Relation, Coupling, Link, Spike, Limit, Missing }
}

macro_rules! unchanged {
    ($($name:ty),+) => {$(
        impl Convert<$name> for $name {
            fn convert(&self) -> $name {
                self.clone()
            }
        }
    )+};
}

unchanged!(bool, usize, u64, i64, f32, f64, String);

impl Convert<v2::Averages> for Meters {
    fn convert(&self) -> v2::Averages {
        self.averages.convert()
    }
}

impl Convert<Meters> for v2::Averages {
    fn convert(&self) -> Meters {
        Meters::with(self.convert())
    }
}

impl Convert<[f64; 8]> for CacheLine {
    fn convert(&self) -> [f64; 8] {
        self.0
    }
}

impl Convert<CacheLine> for [f64; 8] {
    fn convert(&self) -> CacheLine {
        CacheLine(*self)
    }
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(&self) -> Option<B> {
        self.as_ref().map(A::convert)
    }
}

impl<A: Convert<B>, B, const N: usize> Convert<[B; N]> for [A; N] {
    fn convert(&self) -> [B; N] {
        self.each_ref().map(A::convert)
    }
}

macro_rules! sequences {
    ($($from:ident => $to:ident),+) => {$(
        impl<A: Convert<B>, B> Convert<$to<B>> for $from<A> {
            fn convert(&self) -> $to<B> {
                self.iter().map(A::convert).collect()
            }
        }
    )+};
}

sequences!(Vec => Vec, Vec => VecDeque, VecDeque => Vec);
