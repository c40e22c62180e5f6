//! Repeated values: finding them, telling rounding from true atoms, and breaking them.

use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::select::order_statistic;
use crate::numeric::sort::sorted;

/// Whether more than about one value in a hundred repeats, judged from short runs all along the column.
pub(crate) fn has_ties(values: &[f64]) -> bool {
    const RUN: usize = 4;
    const RUNS: usize = 64;
    let runs = values.chunks(RUN).step_by(values.len().div_ceil(RUN * RUNS).max(1));
    let probes = sorted(&runs.flatten().copied().collect::<Vec<_>>());
    100 * probes.windows(2).filter(|pair| pair[0] == pair[1]).count() > probes.len()
}

pub(crate) fn distinct(values: &[f64]) -> usize {
    sorted(values).chunk_by(|a, b| a == b).count()
}

/// The distinct values of a column in which some repeat.
pub(crate) struct Levels {
    values: Sorted,
    counts: Vec<usize>,
    /// The share of the rows at the commonest value.
    pub heaviest: f64,
}

impl Levels {
    /// `None` if no value repeats.
    pub fn new(ascending: &[f64]) -> Option<Self> {
        ascending.windows(2).any(|pair| pair[0] == pair[1]).then(|| Self::all(ascending))
    }

    pub fn all(ascending: &[f64]) -> Self {
        // Arithmetic on rounded readings leaves values that differ only in their last bits.
        let negligible = 1e-12 * (ascending[ascending.len() * 3 / 4] / 2.0 - ascending[ascending.len() / 4] / 2.0);
        let runs = ascending.chunk_by(|a, b| b - a <= negligible.min(64.0 * f64::EPSILON * a.abs()));
        let (values, counts): (Vec<f64>, Vec<usize>) = runs.map(|run| (run[run.len() - 1], run.len())).unzip();
        let heaviest = counts.iter().copied().max().unwrap_or(0) as f64 / ascending.len() as f64;
        Self { values: Sorted::new(&values), counts, heaviest }
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Each value's place among the levels.
    pub fn codes(&self, values: &[f64]) -> Vec<usize> {
        self.values.places(values)
    }

    fn gaps(&self) -> Vec<f64> {
        self.values.values().windows(2).map(|pair| (pair[1] - pair[0]).min(f64::MAX)).collect()
    }

    /// One of the smaller gaps between levels, but not the smallest, which one stray value could decide.
    fn typical_gap(&self) -> f64 {
        let gaps = self.gaps();
        if gaps.is_empty() { 1.0 } else { order_statistic(&gaps, gaps.len() / 5, &mut gaps.clone()).value }
    }

    /// A width of noise that smooths over the ties of nine rows in ten, even where the steps are uneven.
    pub fn blur(&self) -> f64 {
        let mut rooms: Vec<(f64, usize)> =
            self.rooms().into_iter().zip(self.counts.iter().copied()).filter(|&(_, count)| count > 1).collect();
        rooms.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut spared = rooms.iter().map(|&(_, count)| count).sum::<usize>() / 10;
        rooms
            .into_iter()
            .find(|&(_, count)| spared.checked_sub(count).map(|left| spared = left).is_none())
            .map_or(1.0, |(room, _)| room)
    }

    /// For each level, the gap to the nearer of its neighbors.
    fn rooms(&self) -> Vec<f64> {
        let gaps = self.gaps();
        let room =
            |level: usize| gaps[level.saturating_sub(1)..gaps.len().min(level + 1)].iter().copied().reduce(f64::min);
        (0..self.len()).map(|level| room(level).unwrap_or(1.0)).collect()
    }

    /// The step that the values were rounded to, if they were.
    pub fn step(&self) -> Option<f64> {
        let (gaps, unit) = (self.gaps(), self.typical_gap());
        let near: Vec<f64> = gaps.iter().map(|gap| gap / unit).filter(|&multiple| multiple < 8.5).collect();
        let whole: Vec<f64> = near
            .iter()
            .copied()
            .filter(|multiple| *multiple > 0.5 && (multiple - multiple.round()).abs() < 0.05)
            .collect();
        if !whole.is_empty() && 10 * whole.len() >= 9 * near.len() {
            return Some(
                (unit * (whole.iter().sum::<f64>() / whole.iter().map(|multiple| multiple.round()).sum::<f64>()))
                    .min(f64::MAX),
            );
        }
        let divisor = |mut a: f64, &b: &f64| {
            let mut b = b;
            while b > 0.0 {
                (a, b) = (b, a % b);
            }
            a
        };
        // A few integers, such as the codes of states, need not include two that are adjacent.
        let are_codes = (1..64).contains(&gaps.len()) && gaps.iter().all(|gap| gap.fract() == 0.0);
        are_codes.then(|| gaps.iter().fold(0.0, divisor))
    }

    /// Whether rows pile up on a value amid others that hardly repeat, as at the rail of a clipped signal.
    pub fn has_atom(&self) -> bool {
        let lone = self.counts.iter().filter(|&&count| count == 1).count();
        let rows: usize = self.counts.iter().sum();
        self.heaviest >= 0.01 && self.heaviest * rows as f64 >= 8.0 && 10 * lone >= 9 * self.len().saturating_sub(2)
    }

    /// Spreads each value uniformly over `step`, or else each repeated value over the room that it has between
    /// its neighbors. The levels can be told from the result, so no information is lost or gained. The noise of
    /// a row is decided by its key.
    pub fn spread(&self, values: &[f64], step: Option<f64>, keys: &[u64], random: Random) -> Vec<f64> {
        let width = |(room, &count): (f64, &usize)| step.unwrap_or(if count > 1 { room } else { 0.0 });
        let widths: Vec<f64> = self.rooms().into_iter().zip(&self.counts).map(width).collect();
        // Noise would be rounded away from values that share a large offset.
        let quantile = |eighths: usize| self.values.values()[self.len() * eighths / 8];
        let origin = if quantile(7) - quantile(1) < 1e-3 * quantile(4).abs() { quantile(4) } else { 0.0 };
        let spread = |((value, level), &key): ((&f64, usize), &u64)| {
            (value - origin + widths[level] * (random.uniform(key) - 0.5)).clamp(f64::MIN, f64::MAX)
        };
        values.iter().zip(self.codes(values)).zip(keys).map(spread).collect()
    }
}
