//! Twins are not neighbors: how far to thin equal rows so that only those of rounding are left.
//!
//! A copy is its original's nearest neighbor in every column at once, which passes for a sharp
//! relation. Rounding makes twins too, but it makes near misses, one step away, just as often. So
//! twins are dealt into separate subsamples until a row has a twin no more often than a near miss.
//! Every row keeps its chance, so a hold, a bootstrap or a weighted table keeps its distribution.

use std::ops::Range;

use super::distinct::{ByKey, EXAMINED_ROWS, count_matches};
use super::levels::is_heavy;
use super::{Leveled, Levels, memory, probes, step};
use crate::plan::tuning::{ATOM_ROWS, COPIED_SHARE, SIGNIFICANT, STRATUM_ROWS};
use crate::sample::{RowOrder, Sample};

/// Near misses are sought along at most so many columns, the finest first.
const EXAMINED_COLUMNS: usize = 4;

/// Which twins to take at face value, besides atoms.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    /// No others.
    Atoms,
    /// All that come round again. Only an unbroken run may be a held reading.
    Recurring,
}

impl Trust {
    /// Labels repeat by nature, and have no near misses. So do rows whose finest column holds
    /// codes, if the other columns are coarse.
    pub fn of(leveled: &Leveled) -> Self {
        let Some(levels) = leveled.all_levels() else {
            return Self::Atoms;
        };
        let finest = finest_first(&levels)[0];
        let others = (0..levels.len()).filter(|&axis| axis != finest);
        let combinations: f64 = others.map(|axis| levels[axis].len() as f64).product();

        // Sparse whole numbers are ids if each has more rows than copying usually makes.
        let is_common = levels[finest].len() * STRATUM_ROWS <= leveled.sample.len();
        let are_names =
            leveled.holds_codes(finest) || (is_common && step::are_whole(levels[finest].values()));
        let is_coarse = combinations * STRATUM_ROWS as f64 <= leveled.sample.len() as f64;
        if (are_names && is_coarse) || !leveled.labels.contains(&false) {
            Self::Recurring
        } else {
            Self::Atoms
        }
    }
}

/// A row that is examined.
struct Probe {
    /// The rows equal to it, itself included.
    twins: usize,
    /// For each examined column, the rows that are one step below it, and one step above.
    near_misses: Vec<[usize; 2]>,
}

/// How many subsamples the twins must be dealt into, to judge by the `examined` rows. Each keeps at
/// least `least_rows`.
pub(crate) fn spacing(
    leveled: &Leveled,
    examined: Range<usize>,
    trust: Trust,
    order: RowOrder,
    least_rows: usize,
) -> usize {
    let Some(levels) = leveled.all_levels() else {
        return 1;
    };
    let picked = probes::rows(examined.len(), EXAMINED_ROWS);
    let rows: Vec<usize> = picked.iter().map(|row| examined.start + row).collect();
    let keys = leveled.sample.keys();
    let probes = probe(leveled, &levels, &keys, &rows);

    // An unbroken run is one reading, unless sorting made it, or it dwarfs the other readings.
    let mut runs = Runs::new(leveled, &keys, order);
    let readings: f64 = probes.iter().map(|probe| 1.0 / probe.twins as f64).sum();
    let usual_twins = probes.len() as f64 / readings;
    let is_suspect = |&(probe, &row): &(&Probe, &usize)| {
        let is_heavy = is_heavy(probe.twins, keys.len());
        let dwarfs_others = is_heavy && probe.twins as f64 >= ATOM_ROWS as f64 * usual_twins;
        let may_be_real = is_heavy || trust == Trust::Recurring;
        !may_be_real || (!dwarfs_others && runs.is_one_reading(row, probe.twins))
    };
    let suspects = probes.iter().zip(&rows).filter(is_suspect);
    let suspects: Vec<&Probe> = suspects.map(|(probe, _)| probe).collect();

    let tolerated = COPIED_SHARE * probes.len() as f64;
    // Twins that were both probed count as one piece of evidence.
    let probed_share = probes.len() as f64 / examined.len() as f64;
    let excess = |subsamples: usize| excess_twins(&suspects, subsamples, probed_share);
    let (found, error) = excess(1);
    if found <= tolerated.max(SIGNIFICANT * error) {
        return 1;
    }

    let mut too_few = 1;
    let mut enough = (keys.len() / least_rows).max(1);
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if excess(middle).0 <= tolerated {
            enough = middle;
        } else {
            too_few = middle;
        }
    }
    enough
}

/// By how many more of the probes have a twin than a near miss, in one of so many subsamples, and
/// the standard error of that. The column that explains the most counts.
fn excess_twins(probes: &[&Probe], subsamples: usize, probed_share: f64) -> (f64, f64) {
    let kept = |rows: usize| rows as f64 / subsamples as f64;
    // Of m rows on average, with m between 1 and 2, two are kept with chance m - 1.
    let has_twin = |probe: &Probe| (2.0 - 2.0 / kept(probe.twins)).clamp(0.0, 1.0);
    let along = |column: usize| {
        let difference = |probe: &&Probe| {
            let [below, above] = probe.near_misses[column].map(|rows| kept(rows).min(1.0));
            has_twin(probe) - below.midpoint(above)
        };
        let together = |probe: &Probe| 1.0 + (probe.twins - 1) as f64 * probed_share;
        let squares = probes
            .iter()
            .map(|probe| together(probe) * difference(probe).powi(2));
        (
            probes.iter().map(difference).sum::<f64>(),
            squares.sum::<f64>().sqrt(),
        )
    };

    let columns = probes.first().map_or(0, |probe| probe.near_misses.len());
    let least = (0..columns).map(along).min_by(|a, b| a.0.total_cmp(&b.0));
    least.unwrap_or_default()
}

/// Counts the twins and the near misses of some rows, in one pass over the `keys` of all.
fn probe(leveled: &Leveled, levels: &[&Levels], keys: &[u64], rows: &[usize]) -> Vec<Probe> {
    let examined = leveled.sample.select(rows);
    let axes = &finest_first(levels)[..levels.len().min(EXAMINED_COLUMNS)];

    let mut wanted = examined.keys();
    for &axis in axes {
        for direction in [-1, 1] {
            wanted.extend(moved(&examined, axis, levels[axis], direction).keys());
        }
    }
    let counts = count_matches(keys, &wanted);
    let counts: Vec<&[usize]> = counts.chunks(rows.len()).collect();

    let summarize = |row: usize| {
        let twins = counts[0][row];
        let near_misses = |(column, &axis): (usize, &usize)| {
            let levels = levels[axis];
            let level = levels.place(examined.columns[axis][row]);
            // A level that other rows share is a real one, however uneven the steps are.
            let is_shared = levels.counts()[level] as usize > twins;
            let is_step = |gap| !leveled.labels[axis] && step::is_one_step(levels.values(), gap);
            [0, 1].map(|side| match counts[1 + 2 * column + side][row] {
                rows if rows > 0 && (is_shared || is_step((level + side).saturating_sub(1))) => {
                    rows
                }
                _ => 0,
            })
        };
        Probe {
            twins,
            near_misses: axes.iter().enumerate().map(near_misses).collect(),
        }
    };
    (0..rows.len()).map(summarize).collect()
}

/// The rows with one column moved to the next level. Past either end it is missing.
fn moved<'a>(sample: &'a Sample, axis: usize, levels: &Levels, direction: isize) -> Sample<'a> {
    let next = |&value: &f64| {
        let level = levels.place(value).wrapping_add_signed(direction);
        levels.values().get(level).copied().unwrap_or(f64::NAN)
    };
    let mut moved = sample.slice(0..sample.len());
    moved.columns[axis] = sample.columns[axis].iter().map(next).collect();
    moved
}

fn finest_first(levels: &[&Levels]) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..levels.len()).collect();
    axes.sort_by_key(|&axis| std::cmp::Reverse(levels[axis].len()));
    axes
}

/// Tells which sets of twins are one reading that was held.
pub(crate) struct Runs<'a> {
    keys: &'a [u64],
    /// Whether the order of the rows could be time.
    is_series: bool,
    known: ByKey<bool>,
}

impl<'a> Runs<'a> {
    /// `keys` holds a hash of each row, on the columns that make a reading.
    pub fn new(leveled: &Leveled, keys: &'a [u64], order: RowOrder) -> Self {
        let is_sorted_by = |axis: usize| memory::is_sorted_by(leveled, axis);
        let is_series = match order {
            RowOrder::Auto => !(0..leveled.sample.width()).any(is_sorted_by),
            RowOrder::Series => true,
            RowOrder::Independent => false,
        };
        Self {
            keys,
            is_series,
            known: ByKey::default(),
        }
    }

    /// Whether all the `twins` that are equal to a row form one unbroken run in time.
    pub fn is_one_reading(&mut self, row: usize, twins: usize) -> bool {
        let keys = self.keys;
        let is_unbroken = || {
            let is_twin = |key: &&u64| **key == keys[row];
            let before = keys[..row].iter().rev().take_while(is_twin).count();
            before + keys[row..].iter().take_while(is_twin).count() == twins
        };
        self.is_series && *self.known.entry(keys[row]).or_insert_with(is_unbroken)
    }
}
