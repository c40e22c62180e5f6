//! The frozen model of healthy rows, which turns a row into evidence.
//!
//! A row passes through three scales. A [`Channel`] turns values into *readings*, which are
//! standard scores. The [`Profile`] takes away what context and the time explain, and leaves
//! *levels*. The [`Model`] examines those.

mod channel;
mod curve;
mod dynamics;
mod links;
mod past;
mod precision;
mod profile;
mod spikes;

pub(crate) use channel::{Channel, Nature, bounded};
pub(crate) use curve::{Curve, CurvePosition};
pub(crate) use dynamics::{Dynamics, LAGS};
pub(crate) use links::{CELLS, Edges, Grid, Link};
pub(crate) use past::Past;
pub(crate) use precision::{CacheLine, Precision, Workspace};
pub(crate) use profile::{Mode, Profile, Season};
pub(crate) use spikes::{Detector, Recent, Spikes};

use super::gauge::{Evidence, Gauge, Layout};
use crate::numeric::lanes::Simd;

#[derive(Clone)]
pub(crate) struct Model {
    pub dynamics: Dynamics,
    /// One for each channel.
    pub edges: Vec<Edges>,
    pub links: Vec<Link>,
    pub spikes: Option<Spikes>,
    pub has_limits: bool,
}

/// What a model finds in a row besides its evidence, and room to work it out.
pub(crate) struct Examination {
    /// Each channel's level as the others imply it.
    pub implied: Vec<f64>,
    centered: Vec<f64>,
    innovations: Vec<f64>,
    work: Workspace,
}

impl Examination {
    pub fn new(width: usize) -> Self {
        Self {
            implied: vec![0.0; width],
            centered: vec![0.0; width],
            innovations: vec![0.0; width],
            work: Workspace::new(width),
        }
    }
}

impl Model {
    #[inline]
    pub fn layout(&self) -> Layout {
        Layout {
            width: self.dynamics.means.len(),
            links: self.links.len(),
            has_limits: self.has_limits,
        }
    }

    /// Whether a gauge is a channel's own, or that of one of its links.
    pub fn reads(&self, gauge: Gauge, channel: usize) -> bool {
        match gauge {
            Gauge::Channel(_, own) => own == channel,
            Gauge::JointLevels | Gauge::JointInnovations => false,
            Gauge::Surprise(link) | Gauge::LinkResidual(link) => {
                [self.links[link].source, self.links[link].target].contains(&channel)
            }
        }
    }

    /// Writes the evidence of one row, spikes apart. The row then joins the past.
    #[inline(always)]
    pub fn examine<S: Simd>(
        &self,
        simd: S,
        readings: &[f64],
        levels: &[f64],
        past: &mut Past,
        found: &mut Examination,
        evidence: Evidence,
    ) {
        let Examination {
            implied,
            centered,
            innovations,
            work,
        } = found;
        let dynamics = &self.dynamics;

        evidence.level.copy_from_slice(levels);
        evidence.drift.copy_from_slice(levels);
        evidence
            .limit
            .copy_from_slice(&readings[..evidence.limit.len()]);
        past.count_runs(readings, evidence.stuck);

        dynamics.innovate(levels, &past.rows, centered, innovations);
        past.push(levels);
        for (noise, innovation) in evidence.noise.iter_mut().zip(innovations.iter()) {
            *noise = innovation.abs();
        }
        evidence.jump.copy_from_slice(evidence.noise);

        *evidence.joint_innovations = dynamics.innovations.solve(simd, innovations, work);
        dynamics.innovations.residuals(work, evidence.coupling);
        *evidence.joint_levels = dynamics.levels.solve(simd, centered, work);
        dynamics.levels.residuals(work, evidence.relation);
        dynamics.levels.implied(work, &dynamics.means, implied);

        for (place, (link, sources)) in self.links.iter().zip(&mut past.sources).enumerate() {
            sources.push_back(levels[link.source]);
            let source = sources.pop_front().unwrap_or(f64::NAN);
            let (surprise, expected) = link.predict(simd, &self.edges, source, levels[link.target]);
            evidence.surprises[place] = surprise;
            evidence.link_residuals[place] = (levels[link.target] - expected).abs();
            if !expected.is_nan() {
                implied[link.target] = expected;
            }
        }
    }

    pub fn nbytes(&self) -> usize {
        self.dynamics.nbytes()
            + size_of_val(&self.edges[..])
            + size_of_val(&self.links[..])
            + self.spikes.as_ref().map_or(0, Spikes::nbytes)
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.dynamics.is_intact(width)
            && self.edges.len() == width
            && self.links.iter().all(|link| link.is_intact(width))
            && self.spikes.iter().all(|spikes| spikes.is_intact(width))
    }
}
