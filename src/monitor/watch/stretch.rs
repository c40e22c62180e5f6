//! The latest evidence of an alarm, from which to tell whether it has become steady.

use std::collections::VecDeque;

use super::change::Anchor;
use super::claims::Claims;
use super::episode::Episode;
use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::{Gauge, Kind, Limit};
use crate::monitor::series::{Line, mean};
use crate::monitor::tuning::*;

/// The moments of each gauge's evidence over some rows, about its healthy center.
#[derive(Clone)]
pub(crate) struct Part {
    pub rows: u64,
    pub counts: Vec<f64>,
    pub sums: Vec<f64>,
    pub squares: Vec<f64>,
}

/// The latest parts, oldest first. Together they span half of `settle`, which leaves the first
/// half for a step to die down.
#[derive(Clone, Default)]
pub(crate) struct Stretch {
    pub parts: VecDeque<Part>,
}

/// Where one gauge's evidence has been.
pub(super) struct Course {
    pub anchor: Anchor,
    pub is_steady: bool,
}

impl Stretch {
    /// Takes a row, and says whether that completes a part.
    #[inline(always)]
    pub fn push(&mut self, evidence: &[f64], limits: &[Limit], settle_rows: u64) -> bool {
        let part_rows = settle_rows.div_ceil(2 * PARTS as u64);
        if self.parts.back().is_none_or(|part| part.rows >= part_rows) {
            self.begin_part(evidence.len());
        }

        let newest = self.parts.len() - 1;
        let Part {
            rows,
            counts,
            sums,
            squares,
        } = &mut self.parts[newest];
        let moments = counts.iter_mut().zip(sums).zip(squares);
        for (((count, sum), square), (value, limit)) in moments.zip(evidence.iter().zip(limits)) {
            let departure = if value.is_nan() {
                0.0
            } else {
                value - limit.center
            };
            *count += if value.is_nan() { 0.0 } else { 1.0 };
            *sum += departure;
            *square += departure * departure;
        }
        *rows += 1;
        *rows == part_rows
    }

    fn begin_part(&mut self, gauges: usize) {
        if self.parts.len() >= PARTS {
            self.parts.pop_front();
        }
        let zeros = vec![0.0; gauges];
        self.parts.push_back(Part {
            rows: 0,
            counts: zeros.clone(),
            sums: zeros.clone(),
            squares: zeros,
        });
    }

    /// For the gauges that an episode claims, and the free ones that came near their limits in it.
    pub(super) fn courses(
        &self,
        baseline: &Baseline,
        episode: &Episode,
        claims: &Claims,
    ) -> impl Iterator<Item = Course> {
        baseline
            .limits
            .iter()
            .enumerate()
            .filter_map(|(place, limit)| {
                let is_cause = match claims.owner(place) {
                    Some(owner) if owner == episode.number => true,
                    None if episode.tallies.peaks[place] > STRAINED => false,
                    _ => return None,
                };
                let course = self.course(baseline.model.layout().gauge(place), place, limit)?;
                Some(Course {
                    anchor: Anchor {
                        is_cause,
                        ..course.anchor
                    },
                    ..course
                })
            })
    }

    /// The mean of a gauge's evidence, or NaN if it had none.
    pub fn departure(&self, place: usize) -> f64 {
        let sum: f64 = self.parts.iter().map(|part| part.sums[place]).sum();
        sum / self
            .parts
            .iter()
            .map(|part| part.counts[place])
            .sum::<f64>()
    }

    /// `None` if the gauge had no evidence, or may never be anchored.
    fn course(&self, gauge: Gauge, place: usize, limit: &Limit) -> Option<Course> {
        let total =
            |of: fn(&Part) -> &Vec<f64>| self.parts.iter().map(|part| of(part)[place]).sum();
        let rows: f64 = total(|part| &part.counts);
        if rows == 0.0 || !limit.is_watched() || matches!(gauge, Gauge::Channel(Kind::Limit, _)) {
            return None;
        }
        let departure = self.departure(place);
        let anchor = Anchor {
            place,
            departure,
            width: 0.0,
            is_cause: false,
        };
        if let Gauge::Channel(Kind::Stuck, _) = gauge {
            // Its run grows, but a sensor cannot become more stuck.
            return Some(Course {
                anchor: Anchor {
                    width: f64::INFINITY,
                    ..anchor
                },
                is_steady: true,
            });
        }

        let means: Vec<f64> = self
            .parts
            .iter()
            .map(|p| p.sums[place] / p.counts[place])
            .collect();
        let line = Line::through(&means);
        let scatter = line.scatter(&means);
        let movement = line.slope.abs() * means.len() as f64;
        let is_steady =
            movement <= STEADY_SCATTER * scatter || limit.score(movement) <= STEADY_LIMIT;

        // The variance of the gauge's average: from single rows if they are independent, and from
        // the parts if they are not.
        let of_rows = (total(|part| &part.squares) / rows - departure * departure) / limit.span;
        let part_share = (rows / means.len() as f64 / limit.span).min(1.0);
        let of_parts = mean(means.iter().map(|mean| (mean - departure).powi(2))) * part_share;
        let width = (ANCHOR_SDS * of_rows.max(of_parts).sqrt()).max(ANCHOR_SHARE * departure.abs());
        Some(Course {
            anchor: Anchor { width, ..anchor },
            is_steady,
        })
    }

    pub fn is_intact(&self, gauges: usize) -> bool {
        let fits =
            |part: &Part| [&part.counts, &part.sums, &part.squares].map(Vec::len) == [gauges; 3];
        self.parts.iter().all(fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    fn course(signal: impl Fn(f64) -> f64) -> Course {
        let limit = Limit {
            center: 1.0,
            below: 1.0,
            above: 1.0,
            span: 50.0,
        };
        let mut stretch = Stretch::default();
        for row in 0..800 {
            let noise = Random::new(1).uniform(row) - 0.5;
            stretch.push(&[signal(row as f64) + noise], &[limit], 800);
        }
        stretch
            .course(Gauge::Channel(Kind::Level, 0), 0, &limit)
            .unwrap()
    }

    #[test]
    fn a_step_that_dies_down_is_steady_and_a_ramp_is_not() {
        let step = course(|row| 9.0 - 8.0 * (-row / 60.0).exp());
        assert!(step.is_steady && (step.anchor.departure - 8.0).abs() < 0.1);
        assert!(!course(|row| 1000.0 + row / 200.0).is_steady);
    }
}
