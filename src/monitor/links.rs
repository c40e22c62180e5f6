//! Links of any shape between two channels, watched through counts on a grid of equal-mass cells.
//!
//! A row's evidence is its conditional surprise, -log Q(y|x) - H(Y|x). That has mean zero wherever
//! x lingers, which the mutual information of a window does not.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::fit::{FOLDS, Reference};
use super::memory::{mean, present};
use crate::numeric::lanes::*;
use crate::numeric::sort::sorted;
use crate::numeric::special::LOG;
use crate::runtime::parallel;

const MAX_CELLS: usize = 2 * LANES;
/// The cell of a missing reading.
const NO_CELL: u8 = u8::MAX;
/// Each reference row counts this many times against the one that every cell is given, so that none
/// is impossible.
const ROW_WEIGHT: usize = 4;
/// What one channel must tell about the other on every held-out fold, in nats.
const LEAST_GAIN: f64 = 0.1;
/// In standard deviations, so that one glitch does not stay in the reported miss.
const LARGEST_MISS: f64 = 10.0;

type Grid<T> = [[T; MAX_CELLS]; MAX_CELLS];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Edges {
    /// Padded with infinity.
    pub cuts: [[f64; LANES]; 2],
    /// Beyond these the reference has too few rows to say what the channel predicts.
    pub known: [f64; 2],
}

impl Edges {
    fn of(values: &[f64]) -> Self {
        // About eight rows to a cell of the grid.
        let (values, cells) = (
            sorted(values),
            (values.len() / 8).isqrt().clamp(2, MAX_CELLS),
        );
        let mut cuts: Vec<f64> = (1..cells)
            .filter_map(|cut| values.get(cut * values.len() / cells))
            .copied()
            .collect();
        cuts.dedup();
        let mut edges = [[f64::INFINITY; LANES]; 2];
        edges.as_flattened_mut()[..cuts.len()].copy_from_slice(&cuts);
        let rare = values.len() / (4 * cells);
        let known =
            [values.get(rare), values.iter().nth_back(rare)].map(|end| end.copied().unwrap_or(0.0));
        Self { cuts: edges, known }
    }

    #[inline(always)]
    fn cell<S: Simd>(&self, simd: S, value: f64) -> u8 {
        let low = f64x8::load_array_ref(simd, &self.cuts[0])
            .simd_lt(value)
            .to_bitmask()
            .count_ones();
        let high = f64x8::load_array_ref(simd, &self.cuts[1])
            .simd_lt(value)
            .to_bitmask()
            .count_ones();
        if value.is_nan() {
            NO_CELL
        } else {
            (low + high) as u8
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Link {
    pub source: usize,
    pub target: usize,
    /// What the source tells about the target on held-out rows, in nats.
    pub gain: f64,
    /// The mean evidence if the two were independent.
    pub broken: f64,
    pub surprise: Grid<f32>,
    /// The target's mean in each of the source's cells.
    pub expected: [f64; MAX_CELLS],
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Links {
    pub edges: Vec<Edges>,
    pub links: Vec<Link>,
}

impl Links {
    /// Writes each link's surprise, and how far its target is from the expected value.
    #[inline(always)]
    pub fn evidence<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        surprises: &mut [f64],
        misses: &mut [f64],
    ) {
        for (place, link) in self.links.iter().enumerate() {
            let x = usize::from(self.edges[link.source].cell(simd, row[link.source]));
            let y = usize::from(self.edges[link.target].cell(simd, row[link.target]));
            let [low, high] = self.edges[link.source].known;
            let is_known = (low..=high).contains(&row[link.source]);
            (surprises[place], misses[place]) = if is_known && x < MAX_CELLS && y < MAX_CELLS {
                (
                    f64::from(link.surprise[x][y]),
                    (row[link.target] - link.expected[x])
                        .abs()
                        .min(LARGEST_MISS),
                )
            } else {
                (f64::NAN, f64::NAN)
            };
        }
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.edges[..]) + size_of_val(&self.links[..])
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.edges.len() == width
            && self
                .links
                .iter()
                .all(|link| link.source.max(link.target) < width)
    }
}

/// The reference on the grid, and the pairs worth watching.
pub(super) struct Survey<'a> {
    reference: &'a Reference,
    edges: Vec<Edges>,
    cells: Vec<Vec<u8>>,
    /// The source, the target and the gain.
    pairs: Vec<(usize, usize, f64)>,
}

impl<'a> Survey<'a> {
    /// Each channel picks the partner that tells it most beyond their correlation, which the joint
    /// gauges watch.
    pub fn new(reference: &'a Reference, channels: &[Channel]) -> Self {
        let (edges, cells) = (0..channels.len())
            .map(|channel| {
                let edges = Edges::of(&present(reference.series(channel)));
                let cells =
                    vectorized!(simd => reference.series(channel).map(|value| edges.cell(simd, value)).collect());
                (edges, cells)
            })
            .unzip();
        let mut survey = Self {
            reference,
            edges,
            cells,
            pairs: Vec::new(),
        };
        let varying = || (0..channels.len()).filter(|&channel| channels[channel].varies());
        let candidates = parallel::map(varying(), |a| {
            let judge = |b| {
                survey
                    .gain(a, b)
                    .map(|gain| ((a, b), gain, gain - survey.linear_information(a, b)))
            };
            let partners = varying().filter(|&b| b > a).filter_map(judge);
            let is_real = |&((a, b), gain, excess): &_| {
                excess > LEAST_GAIN && gain > 2.0 * survey.gain_out_of_step(a, b)
            };
            partners.filter(is_real).collect::<Vec<_>>()
        });
        let best = |channel| {
            let own = candidates
                .iter()
                .flatten()
                .filter(|((a, b), ..)| [*a, *b].contains(&channel));
            own.max_by(|p, q| p.2.total_cmp(&q.2))
                .map(|&(pair, gain, _)| (pair, gain))
        };
        let chosen: BTreeMap<(usize, usize), f64> = varying().filter_map(best).collect();
        // The gain is about the same both ways, but only one way may be a function, whose misses
        // mean something.
        let orient = |((a, b), gain)| {
            if survey.miss(a, b) <= survey.miss(b, a) {
                (a, b, gain)
            } else {
                (b, a, gain)
            }
        };
        survey.pairs = chosen.into_iter().map(orient).collect();
        survey
    }

    /// The links as the rows outside `held_out` show them.
    pub fn fit(&self, held_out: Range<usize>) -> Links {
        let rows = || (0..held_out.start).chain(held_out.end..self.reference.rows());
        let link = |&(source, target, gain): &(usize, usize, f64)| {
            let counts = self.count(source, target, rows());
            let (margin, total) = margin(&counts);
            let (mut surprise, mut broken) = (Grid::<f32>::default(), 0.0);
            for (x, counts) in counts.iter().enumerate() {
                let costs = costs(counts, &margin);
                let entropy: f64 = costs.iter().map(|cost| cost * (-cost).exp()).sum();
                surprise[x] = costs.map(|cost| (cost - entropy) as f32);
                let share = counts.iter().sum::<usize>() as f64 / total.max(1).pow(2) as f64;
                broken += share
                    * costs
                        .iter()
                        .zip(margin)
                        .map(|(cost, count)| (cost - entropy) * count as f64)
                        .sum::<f64>();
            }
            Link {
                source,
                target,
                gain,
                broken,
                surprise,
                expected: self.expected(source, target, rows()),
            }
        };
        Links {
            edges: self.edges.clone(),
            links: parallel::map(&self.pairs, link),
        }
    }

    fn count(
        &self,
        source: usize,
        target: usize,
        rows: impl Iterator<Item = usize>,
    ) -> Grid<usize> {
        let (xs, ys) = (&self.cells[source], &self.cells[target]);
        tally(rows.map(|row| (xs[row], ys[row])))
    }

    /// How much better the target's cell is predicted with the source's than without, if it is on
    /// every fold.
    fn gain(&self, source: usize, target: usize) -> Option<f64> {
        let all = self.count(source, target, 0..self.reference.rows());
        let (occupied, _) = margin(&all);
        let on_fold = |fold| {
            let held_out = self.count(source, target, fold);
            let rest: Grid<usize> =
                std::array::from_fn(|x| std::array::from_fn(|y| all[x][y] - held_out[x][y]));
            // The baseline has seen the fold: a slow target must not look predictable just for
            // having moved.
            Some(saving(&rest, &held_out, &occupied)).filter(|&gain| gain > LEAST_GAIN)
        };
        Some(self.reference.folds().map(on_fold).sum::<Option<f64>>()? / FOLDS as f64)
    }

    /// The most that the source tells about the target many rows later. Two cycles whose periods
    /// are nearly in a simple ratio seem linked until their phases part, but unlike a real link
    /// they seem so at any delay.
    fn gain_out_of_step(&self, source: usize, target: usize) -> f64 {
        let at_delay = |delay: usize| {
            let counts = tally(
                self.cells[source]
                    .iter()
                    .copied()
                    .zip(self.cells[target][delay..].iter().copied()),
            );
            saving(&counts, &counts, &margin(&counts).0)
        };
        // Several delays, since the gain between cycles depends on their phases.
        [5, 7, 9]
            .map(|part| at_delay(self.reference.rows() / part))
            .into_iter()
            .fold(0.0, f64::max)
    }

    fn linear_information(&self, a: usize, b: usize) -> f64 {
        let correlation = mean(
            self.reference
                .series(a)
                .zip(self.reference.series(b))
                .map(|(a, b)| a * b),
        );
        -0.5 * (1.0 - correlation * correlation).max(f64::EPSILON).ln()
    }

    fn expected(
        &self,
        source: usize,
        target: usize,
        rows: impl Iterator<Item = usize>,
    ) -> [f64; MAX_CELLS] {
        let mut sums = [(0.0, 0); MAX_CELLS];
        for row in rows.filter(|&row| self.cells[target][row] != NO_CELL) {
            if let Some((sum, count)) = sums.get_mut(usize::from(self.cells[source][row])) {
                (*sum, *count) = (*sum + self.reference.scores[(target, row)], *count + 1);
            }
        }
        sums.map(|(sum, count)| sum / f64::from(count.max(1)))
    }

    fn miss(&self, source: usize, target: usize) -> f64 {
        let expected = self.expected(source, target, 0..self.reference.rows());
        let rows = self.cells[source].iter().zip(self.reference.series(target));
        mean(rows.filter_map(|(&x, y)| Some((y - expected.get(usize::from(x))?).abs())))
    }
}

fn tally(cells: impl Iterator<Item = (u8, u8)>) -> Grid<usize> {
    let mut counts = Grid::<usize>::default();
    cells
        .filter(|&(x, y)| x != NO_CELL && y != NO_CELL)
        .for_each(|(x, y)| counts[usize::from(x)][usize::from(y)] += 1);
    counts
}

/// The nats that the `learnt` counts save on each of the `scored` rows, against the `occupied`
/// margin alone.
fn saving(learnt: &Grid<usize>, scored: &Grid<usize>, occupied: &[usize; MAX_CELLS]) -> f64 {
    let (baseline, mut saved) = (costs(occupied, occupied), 0.0);
    for (learnt, scored) in learnt.iter().zip(scored) {
        let costs = costs(learnt, occupied);
        saved += (0..MAX_CELLS)
            .map(|y| scored[y] as f64 * (baseline[y] - costs[y]))
            .sum::<f64>();
    }
    saved / margin(scored).1 as f64
}

/// The counts of the target's cells, and their total.
fn margin(counts: &Grid<usize>) -> ([usize; MAX_CELLS], usize) {
    let margin: [usize; MAX_CELLS] =
        std::array::from_fn(|y| counts.iter().map(|counts| counts[y]).sum());
    (margin, margin.iter().sum())
}

/// Minus the log of each cell's smoothed share. Cells that the `margin` never fills take none from
/// the others.
fn costs(counts: &[usize; MAX_CELLS], margin: &[usize; MAX_CELLS]) -> [f64; MAX_CELLS] {
    let total = ROW_WEIGHT * counts.iter().sum::<usize>()
        + margin.iter().filter(|&&count| count > 0).count();
    std::array::from_fn(|y| {
        if margin[y] == 0 {
            0.0
        } else {
            LOG.at(total) - LOG.at(ROW_WEIGHT * counts[y] + 1)
        }
    })
}
