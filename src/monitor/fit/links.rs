//! Choosing the pairs of channels to watch as links, and fitting their grids.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::ops::Range;

use super::delays::{ChannelPair, leads};
use super::reference::Reference;
use crate::monitor::model::{CELLS, Channel, Edges, Grid, Link};
use crate::monitor::series::{mean, present};
use crate::monitor::tuning::*;
use crate::numeric::lanes::{LANES, vectorized};
use crate::numeric::sort::sorted;
use crate::runtime::parallel;

/// The reference on the grid, and the pairs worth watching.
pub(super) struct LinkSurvey<'a> {
    reference: &'a Reference,
    pub edges: Vec<Edges>,
    /// For each channel, each row's cell.
    cells: Vec<Vec<Option<u8>>>,
    chosen: Vec<LinkCandidate>,
}

#[derive(Clone, Copy)]
struct LinkCandidate {
    pair: ChannelPair,
    /// What the source tells about the target on held-out rows, in nats.
    gain: f64,
    /// The part of that which simpler gauges do not watch.
    excess: f64,
}

impl<'a> LinkSurvey<'a> {
    /// Each channel picks the partner that tells it most beyond their correlation, which the joint
    /// gauges watch. It may also pick a channel that it follows with a delay.
    pub fn new(reference: &'a Reference, channels: &[Channel]) -> Self {
        let on_grid = |channel: usize| {
            let edges = edges(&present(reference.series(channel)));
            let levels = reference.series(channel);
            let cells = vectorized!(simd => levels.map(|level| edges.cell(simd, level)).collect());
            (edges, cells)
        };
        let (edges, cells) = (0..channels.len()).map(on_grid).unzip();
        let mut survey = Self {
            reference,
            edges,
            cells,
            chosen: Vec::new(),
        };

        let varying: Vec<usize> = (0..channels.len())
            .filter(|&j| channels[j].varies())
            .collect();
        let at_once = parallel::map(&varying, |&source| {
            let later = varying.iter().filter(|&&target| target > source);
            let pairs = later.map(|&target| ChannelPair {
                source,
                target,
                delay: 0,
            });
            pairs
                .filter_map(|pair| survey.judge(pair))
                .collect::<Vec<_>>()
        });
        let delayed = parallel::map(leads(reference, &varying), |pair| survey.judge(pair));

        let mut chosen = BTreeMap::new();
        for &channel in &varying {
            let is_in = |c: &&LinkCandidate| [c.pair.source, c.pair.target].contains(&channel);
            let partner = best(at_once.iter().flatten().filter(is_in));
            let leader = best(
                delayed
                    .iter()
                    .flatten()
                    .filter(|c| c.pair.target == channel),
            );
            chosen.extend(partner.into_iter().chain(leader).map(|c| (c.pair, c)));
        }
        survey.chosen = chosen
            .into_values()
            .map(|candidate| survey.orient(candidate))
            .collect();
        survey
    }

    /// The links as the rows outside `held_out` show them.
    pub fn links(&self, held_out: Range<usize>) -> Vec<Link> {
        let rows = self.reference.outside(&held_out);
        parallel::map(&self.chosen, |&LinkCandidate { pair, gain, .. }| {
            let counts = self.count(pair, rows.iter().copied());
            let margin = margin(&counts);
            let total = margin.iter().sum::<f64>().max(1.0);

            let mut surprise = Grid::<f32>::default();
            let mut broken = 0.0;
            for (surprise, counts) in surprise.iter_mut().zip(&counts) {
                let costs = costs(counts, &margin);
                let entropy: f64 = costs.iter().map(|cost| cost * (-cost).exp()).sum();
                *surprise = costs.map(|cost| (cost - entropy) as f32);
                let if_independent = dot(&costs, &margin) / total - entropy;
                broken += counts.iter().sum::<f64>() / total * if_independent;
            }

            let ChannelPair {
                source,
                target,
                delay,
            } = pair;
            let expected = self.expected(pair, rows.iter().copied());
            Link {
                source,
                target,
                delay,
                gain,
                broken,
                surprise,
                expected,
            }
        })
    }

    fn judge(&self, pair: ChannelPair) -> Option<LinkCandidate> {
        let gain = self.gain(pair)?;
        let excess = gain - self.linear_information(pair);
        let is_real = excess > LEAST_GAIN && self.gain_out_of_step(pair) < OUT_OF_STEP * gain;
        is_real.then_some(LinkCandidate { pair, gain, excess })
    }

    /// Without a delay the gain is about the same both ways, but only one way may be a function,
    /// whose residuals mean something.
    fn orient(&self, candidate: LinkCandidate) -> LinkCandidate {
        let pair = candidate.pair;
        let reversed = ChannelPair {
            source: pair.target,
            target: pair.source,
            ..pair
        };
        if pair.delay == 0 && self.mean_residual(reversed) < self.mean_residual(pair) {
            return LinkCandidate {
                pair: reversed,
                ..candidate
            };
        }
        candidate
    }

    /// The source's cell that bears on the target in this row.
    #[inline]
    fn source_cell(&self, pair: ChannelPair, row: usize) -> Option<usize> {
        self.cells[pair.source][row.checked_sub(pair.delay)?].map(usize::from)
    }

    fn count(&self, pair: ChannelPair, rows: impl Iterator<Item = usize>) -> Grid<f64> {
        let mut counts = Grid::<u32>::default();
        let targets = &self.cells[pair.target];
        for row in rows {
            if let (Some(x), Some(y)) = (self.source_cell(pair, row), targets[row]) {
                counts[x][usize::from(y)] += 1;
            }
        }
        counts.map(|counts| counts.map(f64::from))
    }

    /// How much the source's cell helps to predict the target's, if it helps on every fold.
    fn gain(&self, pair: ChannelPair) -> Option<f64> {
        let all = self.count(pair, 0..self.reference.rows());
        // This has seen the fold: a slow target must not look predictable just for having moved.
        let margin = margin(&all);
        let on_fold = |fold: Range<usize>| {
            let held_out = self.count(pair, fold);
            let rest = from_fn(|x| from_fn(|y| all[x][y] - held_out[x][y]));
            Some(saving(&rest, &held_out, &margin)).filter(|&gain| gain > LEAST_GAIN)
        };
        Some(self.reference.folds().map(on_fold).sum::<Option<f64>>()? / FOLDS as f64)
    }

    /// The most that the source tells about the target many rows later. Two cycles whose periods
    /// are nearly in a simple ratio seem linked until their phases part, but unlike a real link
    /// they seem so at any delay.
    fn gain_out_of_step(&self, pair: ChannelPair) -> f64 {
        let rows = self.reference.rows();
        let at_delay = |delay: usize| {
            let counts = self.count(
                ChannelPair {
                    delay: pair.delay + delay,
                    ..pair
                },
                0..rows,
            );
            saving(&counts, &counts, &margin(&counts))
        };
        // Several unrelated delays, since the gain between cycles depends on their phases.
        [rows / 5, rows / 7, rows / 9]
            .map(at_delay)
            .into_iter()
            .fold(0.0, f64::max)
    }

    /// What the correlation of the pair within a row amounts to, in nats.
    fn linear_information(&self, pair: ChannelPair) -> f64 {
        let levels = self
            .reference
            .series(pair.source)
            .zip(self.reference.series(pair.target));
        let correlation = mean(levels.map(|(x, y)| x * y));
        -0.5 * (1.0 - correlation * correlation).max(f64::EPSILON).ln()
    }

    /// The target's mean level in each of the source's cells.
    fn expected(&self, pair: ChannelPair, rows: impl Iterator<Item = usize>) -> [f64; CELLS] {
        let mut levels: [Vec<f64>; CELLS] = Default::default();
        for row in rows {
            if let Some(x) = self.source_cell(pair, row) {
                levels[x].push(self.reference.levels[(pair.target, row)]);
            }
        }
        levels.map(mean)
    }

    fn mean_residual(&self, pair: ChannelPair) -> f64 {
        let expected = self.expected(pair, 0..self.reference.rows());
        let residual =
            |(row, y): (usize, f64)| Some((y - expected[self.source_cell(pair, row)?]).abs());
        mean(
            self.reference
                .series(pair.target)
                .enumerate()
                .filter_map(residual),
        )
    }
}

fn best<'a>(candidates: impl Iterator<Item = &'a LinkCandidate>) -> Option<LinkCandidate> {
    candidates
        .max_by(|a, b| a.excess.total_cmp(&b.excess))
        .copied()
}

/// Cells of equal mass.
fn edges(levels: &[f64]) -> Edges {
    let levels = sorted(levels);
    let cells = (levels.len() / CELL_ROWS).isqrt().clamp(2, CELLS);
    // Tied levels must fall on one side of a cut, however they are rounded.
    let cut = |cut: usize| {
        levels
            .get(cut * levels.len() / cells)
            .map(|level| level + ROUNDING)
    };
    let mut distinct: Vec<f64> = (1..cells).filter_map(cut).collect();
    distinct.dedup();
    let mut cuts = [[f64::INFINITY; LANES]; 2];
    cuts.as_flattened_mut()[..distinct.len()].copy_from_slice(&distinct);

    let sparse = (SPARSE_TAIL * (levels.len() / cells) as f64) as usize;
    let low = levels.get(sparse).unwrap_or(&0.0) - ROUNDING;
    let high = levels.iter().nth_back(sparse).unwrap_or(&0.0) + ROUNDING;
    Edges {
        cuts,
        known: [low, high],
    }
}

/// The nats that the `learned` counts save on each of the `scored` rows, against a margin alone.
fn saving(learned: &Grid<f64>, scored: &Grid<f64>, margin: &[f64; CELLS]) -> f64 {
    let alone = costs(margin, margin);
    let mut saved = 0.0;
    for (learned, scored) in learned.iter().zip(scored) {
        if scored.iter().any(|&count| count > 0.0) {
            saved += dot(scored, &alone) - dot(scored, &costs(learned, margin));
        }
    }
    saved / scored.as_flattened().iter().sum::<f64>()
}

/// The counts of the target's cells.
fn margin(counts: &Grid<f64>) -> [f64; CELLS] {
    from_fn(|y| counts.iter().map(|counts| counts[y]).sum())
}

/// Minus the log of each cell's smoothed share. Cells that the `margin` never fills get no share.
fn costs(counts: &[f64; CELLS], margin: &[f64; CELLS]) -> [f64; CELLS] {
    let filled = margin.iter().filter(|&&count| count > 0.0).count();
    let total = counts.iter().sum::<f64>() + PRIOR_ROWS * filled as f64;
    from_fn(|y| {
        if margin[y] > 0.0 {
            (total / (counts[y] + PRIOR_ROWS)).ln()
        } else {
            0.0
        }
    })
}

fn dot(first: &[f64; CELLS], second: &[f64; CELLS]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}
