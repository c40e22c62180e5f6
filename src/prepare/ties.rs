//! Repeated values: finding them, telling rounding from true atoms, and breaking them.

use crate::numeric::lanes::{any_step, vectorized};
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::select::order_statistic;
use crate::numeric::sort::sorted;

/// The gaps between levels from which a step is inferred.
const EXAMINED_GAPS: usize = 1 << 12;
/// The least share of the rows that makes an atom.
pub(crate) const ATOM_SHARE: f64 = 0.01;

/// Whether more than about one value in a hundred repeats, judged from short runs all along the
/// column.
pub(crate) fn has_ties(values: &[f64]) -> bool {
    const RUN: usize = 4;
    const RUNS: usize = 64;
    let probes = match values.len().div_ceil(RUN * RUNS) {
        ..=1 => sorted(values),
        step => sorted(
            values
                .as_chunks::<RUN>()
                .0
                .iter()
                .step_by(step)
                .copied()
                .collect::<Vec<_>>()
                .as_flattened(),
        ),
    };
    100 * probes.windows(2).filter(|pair| pair[0] == pair[1]).count() > probes.len()
}

pub(crate) fn distinct(values: &[f64]) -> usize {
    sorted(values).chunk_by(|a, b| a == b).count()
}

/// The distinct values of a column in which some repeat.
pub(crate) struct Levels {
    values: Vec<f64>,
    /// The levels of more than one row. In a column of single precision they are few.
    repeats: Vec<Repeat>,
    rows: usize,
}

#[derive(Clone, Copy)]
struct Repeat {
    level: usize,
    rows: usize,
}

impl Levels {
    /// `None` if no value repeats.
    pub fn new(ascending: &[f64]) -> Option<Self> {
        any_step(ascending, |value, next| value == next).then(|| Self::all(ascending))
    }

    pub fn all(ascending: &[f64]) -> Self {
        // Arithmetic on rounded readings leaves values that differ only in their last bits.
        let negligible = 1e-12
            * (ascending[ascending.len() * 3 / 4] / 2.0 - ascending[ascending.len() / 4] / 2.0);
        let (mut values, mut repeats) = (Vec::with_capacity(ascending.len()), Vec::new());
        for run in
            ascending.chunk_by(|a, b| b - a <= negligible && b - a <= 64.0 * f64::EPSILON * a.abs())
        {
            if run.len() > 1 {
                repeats.push(Repeat {
                    level: values.len(),
                    rows: run.len(),
                });
            }
            values.push(run[run.len() - 1]);
        }
        Self {
            values,
            repeats,
            rows: ascending.len(),
        }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The share of the rows at the commonest value.
    pub fn heaviest(&self) -> f64 {
        self.most_rows() as f64 / self.rows as f64
    }

    pub fn most_rows(&self) -> usize {
        self.repeats
            .iter()
            .map(|repeat| repeat.rows)
            .max()
            .unwrap_or(1)
    }

    /// Each value's place among the levels.
    pub fn codes(&self, values: &[f64]) -> Vec<f64> {
        Sorted::new(&self.values).map_places(values, |code| code as f64)
    }

    /// The same, plus noise from 0 to 1 that is decided by each row's key.
    pub fn untied_codes(&self, values: &[f64], keys: &[u64], random: Random) -> Vec<f64> {
        self.codes(values)
            .into_iter()
            .zip(keys)
            .map(|(code, &key)| code + random.uniform(key))
            .collect()
    }

    fn gap_above(&self, level: usize) -> Option<f64> {
        Some((self.values.get(level.checked_add(1)?)? - self.values[level]).min(f64::MAX))
    }

    /// The gap from a level to the nearer of its neighbors.
    fn room(&self, level: usize) -> f64 {
        [level.wrapping_sub(1), level]
            .into_iter()
            .filter_map(|level| self.gap_above(level))
            .reduce(f64::min)
            .unwrap_or(1.0)
    }

    /// A width of noise that smooths over the ties of nine rows in ten, even where the steps are
    /// uneven.
    pub fn blur(&self) -> f64 {
        let mut rooms: Vec<(f64, usize)> = self
            .repeats
            .iter()
            .map(|repeat| (self.room(repeat.level), repeat.rows))
            .collect();
        rooms.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut spared = rooms.iter().map(|&(_, count)| count).sum::<usize>() / 10;
        rooms
            .into_iter()
            .find(|&(_, count)| {
                spared
                    .checked_sub(count)
                    .map(|left| spared = left)
                    .is_none()
            })
            .map_or(1.0, |(room, _)| room)
    }

    /// The step that the values were rounded to, if they were.
    pub fn step(&self) -> Option<f64> {
        let examined = (0..self.len()).step_by(self.len().div_ceil(EXAMINED_GAPS));
        let gaps: Vec<f64> = examined.filter_map(|level| self.gap_above(level)).collect();
        if gaps.is_empty() {
            return None;
        }
        // One of the smaller gaps, but not the smallest, which one stray value could decide.
        let unit = order_statistic(&gaps, gaps.len() / 5, &mut gaps.clone()).value;
        let near = gaps
            .iter()
            .map(|gap| gap / unit)
            .filter(|&multiple| multiple < 8.5);
        let rounded = near
            .clone()
            .map(|multiple| (multiple, f64::from((multiple + 0.5) as i32)));
        let whole: Vec<(f64, f64)> = rounded
            .filter(|(multiple, steps)| *steps > 0.0 && (multiple - steps).abs() < 0.05)
            .collect();
        if !whole.is_empty() && 10 * whole.len() >= 9 * near.count() {
            let (length, steps) = whole
                .iter()
                .fold((0.0, 0.0), |sums, gap| (sums.0 + gap.0, sums.1 + gap.1));
            return Some((unit * (length / steps)).min(f64::MAX));
        }
        let divisor = |mut a: f64, &b: &f64| {
            let mut b = b;
            while b > 0.0 {
                (a, b) = (b, a % b);
            }
            a
        };
        // A few integers, such as the codes of states, need not include two that are adjacent.
        let are_codes = gaps.len() < 64 && gaps.iter().all(|gap| gap.fract() == 0.0);
        are_codes.then(|| gaps.iter().fold(0.0, divisor))
    }

    /// Whether rows pile up on a value amid others that hardly repeat, as at the rail of a clipped
    /// signal.
    pub fn has_atom(&self) -> bool {
        let lone = self.len() - self.repeats.len();
        self.heaviest() >= ATOM_SHARE
            && self.most_rows() >= 8
            && 10 * lone >= 9 * self.len().saturating_sub(2)
    }

    /// Whether the repeats are copies of rows. Rounding that ties some share of the rows leaves no
    /// gap below that share of the usual one, while copies lie as near to their neighbors as any
    /// other rows do.
    pub fn are_copies(&self) -> bool {
        const AROUND: usize = 8;
        let narrow = (1.0 - self.len() as f64 / self.rows as f64) / 4.0;
        let is_crowded = |repeat: &&Repeat| {
            let (first, last) = (
                repeat.level.saturating_sub(AROUND),
                (repeat.level + AROUND).min(self.len() - 1),
            );
            self.room(repeat.level) * ((last - first) as f64)
                < narrow * (self.values[last] - self.values[first])
        };
        // Each has two gaps, and those of continuous values are exponential.
        let expected = self.repeats.len() as f64 * -(-2.0 * narrow).exp_m1();
        self.repeats.iter().filter(is_crowded).count() as f64 >= (expected / 3.0).max(2.0)
            && self.step().is_none()
    }

    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// For each value that repeats, the room that it has between its neighbors, and 0 for the
    /// others.
    pub fn rooms(&self, values: &[f64]) -> Vec<f64> {
        let tops = Sorted::new(
            &self
                .repeats
                .iter()
                .map(|repeat| self.values[repeat.level])
                .collect::<Vec<_>>(),
        );
        let below = |level: usize| {
            level
                .checked_sub(1)
                .map_or(f64::NEG_INFINITY, |level| self.values[level])
        };
        let floors_and_rooms = self
            .repeats
            .iter()
            .map(|repeat| (below(repeat.level), self.room(repeat.level)));
        let floors_and_rooms: Vec<(f64, f64)> =
            floors_and_rooms.chain([(f64::INFINITY, 0.0)]).collect();
        let mut rooms = Vec::with_capacity(values.len());
        tops.visit_places(values, |place| {
            let (floor, room) = floors_and_rooms[place];
            rooms.push(if values[rooms.len()] > floor {
                room
            } else {
                0.0
            });
        });
        rooms
    }

    /// Spreads each value uniformly over `step`, or else over its [room](Levels::rooms). The levels
    /// can be told from the result, so no information is lost or gained. The noise of a row is
    /// decided by its key.
    pub fn spread(
        &self,
        values: &[f64],
        step: Option<f64>,
        keys: &[u64],
        random: Random,
    ) -> Vec<f64> {
        // Noise would be rounded away from values that share a large offset.
        let quantile = |eighths: usize| self.values[self.len() * eighths / 8];
        let origin = if quantile(7) - quantile(1) < 1e-3 * quantile(4).abs() {
            quantile(4)
        } else {
            0.0
        };
        let mut spread = step.map_or_else(|| self.rooms(values), |step| vec![step; values.len()]);
        vectorized!(_ => for ((width, value), &key) in spread.iter_mut().zip(values).zip(keys) {
            *width = (value - origin + *width * (random.uniform(key) - 0.5)).clamp(f64::MIN, f64::MAX);
        });
        spread
    }
}
