//! The frozen model of healthy rows, which turns a row into evidence.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::dynamics::{Dynamics, LAGS};
use super::events::Symptom;
use super::links::Links;
use super::precision::Workspace;
use crate::numeric::lanes::*;

/// The evidence of a row is a block for each of these with a value for each channel; then the two
/// joint values; then each link's surprise; then each link's miss, which is only reported.
pub(super) const PER_CHANNEL: [Symptom; 7] = [
    Symptom::Level,
    Symptom::Drift,
    Symptom::Noise,
    Symptom::Jump,
    Symptom::Stuck,
    Symptom::Relation,
    Symptom::Coupling,
];
const JOINT: usize = 2;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Model {
    pub dynamics: Dynamics,
    pub links: Links,
}

/// What a model needs of the rows before this one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Past {
    /// Newest first.
    pub rows: [Vec<f64>; LAGS],
    /// Each channel's latest reading, and how many times running it has come. Missing rows do not
    /// break a run.
    pub latest: Vec<f64>,
    pub runs: Vec<f64>,
}

/// Room to work out a row's evidence.
pub(crate) struct Scratch {
    levels: Vec<f64>,
    steps: Vec<f64>,
    work: Workspace,
}

impl Scratch {
    pub fn new(width: usize) -> Self {
        Self {
            levels: vec![0.0; width],
            steps: vec![0.0; width],
            work: Workspace::new(width),
        }
    }
}

impl Past {
    pub fn new(width: usize) -> Self {
        let unknown = vec![f64::NAN; width];
        Self {
            rows: std::array::from_fn(|_| unknown.clone()),
            latest: unknown,
            runs: vec![0.0; width],
        }
    }

    /// Whether the channel was present in the newest row.
    pub fn has_reading(&self, channel: usize) -> bool {
        !self.rows[0][channel].is_nan()
    }

    pub fn forget_lags(&mut self) {
        self.rows.iter_mut().for_each(|row| row.fill(f64::NAN));
    }

    #[inline(always)]
    fn push(&mut self, row: &[f64], lengths: &mut [f64]) {
        let (latest, runs, lengths) = (
            &mut self.latest[..row.len()],
            &mut self.runs[..row.len()],
            &mut lengths[..row.len()],
        );
        for j in 0..row.len() {
            let run = if row[j] == latest[j] {
                runs[j] + 1.0
            } else {
                1.0
            };
            let is_missing = row[j].is_nan();
            lengths[j] = if is_missing { f64::NAN } else { run };
            runs[j] = if is_missing { runs[j] } else { run };
            latest[j] = if is_missing { latest[j] } else { row[j] };
        }
        for lag in (1..LAGS).rev() {
            self.rows.swap(lag, lag - 1);
        }
        self.rows[0].copy_from_slice(row);
    }

    pub fn nbytes(&self) -> usize {
        (LAGS + 2) * size_of_val(&self.runs[..])
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.rows
            .iter()
            .chain([&self.latest, &self.runs])
            .all(|values| values.len() == width)
    }
}

impl Model {
    pub fn width(&self) -> usize {
        self.dynamics.means.len()
    }

    /// Where the links' surprises are in the evidence.
    pub fn surprises(&self) -> Range<usize> {
        let start = PER_CHANNEL.len() * self.width() + JOINT;
        start..start + self.links.links.len()
    }

    /// The number of values in a row's evidence.
    pub fn gauges(&self) -> usize {
        self.surprises().end + self.links.links.len()
    }

    /// The gauges of one channel by itself, with their places in the evidence.
    pub fn gauges_of(&self, channel: usize) -> impl Iterator<Item = (Symptom, usize)> + use<> {
        PER_CHANNEL
            .into_iter()
            .zip((channel..).step_by(self.width()))
    }

    /// The places of every channel's gauge for one symptom.
    pub fn gauges_for(&self, symptom: Symptom) -> Range<usize> {
        let start = PER_CHANNEL
            .iter()
            .take_while(|&&other| other != symptom)
            .count()
            * self.width();
        start..start + self.width()
    }

    /// Works out the evidence of a row of standard scores, NaN where there is none. The row then
    /// joins the past.
    #[inline(always)]
    pub fn examine<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        past: &mut Past,
        scratch: &mut Scratch,
        evidence: &mut [f64],
    ) {
        let Scratch {
            levels,
            steps,
            work,
        } = scratch;
        let (level, rest) = evidence.split_at_mut(row.len());
        let (drift, rest) = rest.split_at_mut(row.len());
        let (noise, rest) = rest.split_at_mut(row.len());
        let (jump, rest) = rest.split_at_mut(row.len());
        let (stuck, rest) = rest.split_at_mut(row.len());
        let (relation, rest) = rest.split_at_mut(row.len());
        let (coupling, rest) = rest.split_at_mut(row.len());
        let (joint, rest) = rest.split_at_mut(JOINT);
        let (surprises, misses) = rest.split_at_mut(self.links.links.len());

        self.dynamics.predict(row, &past.rows, levels, steps);
        past.push(row, stuck);
        level.copy_from_slice(row);
        drift.copy_from_slice(row);
        for (noise, step) in noise.iter_mut().zip(steps.iter()) {
            *noise = step.abs();
        }
        jump.copy_from_slice(noise);
        joint[0] = self.dynamics.levels.misses(simd, levels, relation, work);
        joint[1] = self.dynamics.steps.misses(simd, steps, coupling, work);
        self.links.evidence(simd, row, surprises, misses);
    }

    /// What one unit of a channel's evidence is in its standard deviations, or `None` if the
    /// evidence counts rows.
    pub fn unit(&self, symptom: Symptom, channel: usize) -> Option<f64> {
        let Dynamics {
            step_sizes,
            levels,
            steps,
            ..
        } = &self.dynamics;
        match symptom {
            Symptom::Level | Symptom::Drift | Symptom::Link => Some(1.0),
            Symptom::Noise | Symptom::Jump => Some(step_sizes[channel]),
            Symptom::Relation => Some(levels.spreads[channel]),
            Symptom::Coupling => Some(step_sizes[channel] * steps.spreads[channel]),
            Symptom::Stuck => None,
        }
    }

    pub fn nbytes(&self) -> usize {
        self.dynamics.nbytes() + self.links.nbytes()
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.dynamics.is_intact(width) && self.links.is_intact(width)
    }
}
