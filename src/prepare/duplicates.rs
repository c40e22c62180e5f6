//! Duplicate rows would look like very close neighbors, so they are put in different folds.
//!
//! Rounding makes duplicates too, but it makes near misses, one step away, just as often. So the
//! folds are as many as leave a row with a duplicate no more often than with a near miss. Every row
//! keeps its chance, so a hold, a bootstrap or a weighted table keeps its distribution.

use std::ops::Range;

use super::Profiled;
use super::tuning::{COPIED_SHARE, LEFTOVER_SHARE, STRATUM_ROWS};
use crate::runtime::is_on;
use crate::sample::{RowOrder, Sample};
use crate::stats::levels::{ATOM_ROWS, is_heavy};
use crate::stats::{DistinctRows, Levels, SIGNIFICANT, count_matches, rounding, subsample};

/// The rows that are examined to judge how many have duplicates.
const EXAMINED_ROWS: usize = 1 << 10;

/// Near misses are sought along this many of the finest columns, if those have at least that part
/// of the finest one's levels.
const EXAMINED_COLUMNS: usize = 4;

/// Which duplicates to take at face value, besides atoms.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repeats {
    /// No others.
    Suspect,
    /// All that come round again. Only an unbroken run may be a held reading.
    Natural,
}

impl Repeats {
    /// Labels repeat by nature, and have no near misses. So do rows whose finest column holds
    /// codes, if the other columns are coarse.
    pub fn of(profiled: &Profiled) -> Self {
        let Some(levels) = profiled.all_levels() else {
            return Self::Suspect;
        };
        let finest = finest_first(&levels)[0];
        let others = (0..levels.len()).filter(|&axis| axis != finest);
        let combinations: f64 = others.map(|axis| levels[axis].len() as f64).product();

        // Sparse whole numbers are ids if each has more rows than copying usually makes.
        let is_common = levels[finest].len() * STRATUM_ROWS <= profiled.sample.len();
        let are_names = profiled.holds_codes(finest)
            || (is_common && rounding::are_whole(levels[finest].values()));
        let is_coarse = combinations * STRATUM_ROWS as f64 <= profiled.sample.len() as f64;
        if (are_names && is_coarse) || !profiled.labels.contains(&false) {
            Self::Natural
        } else {
            Self::Suspect
        }
    }
}

/// A set of duplicates that is examined.
struct Probe {
    /// One of its rows.
    row: usize,
    /// How many of the examined rows are in it.
    weight: f64,
    /// How many of all the rows are.
    duplicates: usize,
    /// For each examined column, the rows that are one step below it, and one step above.
    near_misses: Vec<[usize; 2]>,
}

/// How many folds the duplicates must be split into, to judge by the `examined` rows. Each keeps at
/// least `least_rows`.
pub(crate) fn folds_needed(
    profiled: &Profiled,
    examined: Range<usize>,
    repeats: Repeats,
    order: RowOrder,
    least_rows: usize,
) -> usize {
    let Some(levels) = profiled.all_levels().filter(|_| is_on("duplicates")) else {
        return 1;
    };
    let keys = profiled.sample.keys();
    let mut probes = probe(&keys, examined.clone());
    let probed_rows: f64 = probes.iter().map(|probe| probe.weight).sum();

    // An unbroken run is one reading, unless sorting made it, or it dwarfs the other readings.
    let runs = HeldReadings::new(profiled, &keys, order);
    let readings: f64 = probes
        .iter()
        .map(|probe| probe.weight / probe.duplicates as f64)
        .sum();
    probes.retain(|probe| {
        let is_heavy = is_heavy(probe.duplicates, keys.len());
        let dwarfs_others =
            is_heavy && probe.duplicates as f64 >= ATOM_ROWS as f64 * probed_rows / readings;
        let may_be_real = is_heavy || repeats == Repeats::Natural;
        !may_be_real || (!dwarfs_others && runs.is_one_reading(probe.row, probe.duplicates))
    });

    let tolerated = COPIED_SHARE * probed_rows;
    let with_duplicates = probes.iter().filter(|probe| probe.duplicates > 1);
    if with_duplicates.map(|probe| probe.weight).sum::<f64>() <= tolerated {
        return 1;
    }
    count_near_misses(&mut probes, profiled, &levels, &keys);
    let (excess, error) = excess_duplicates(&probes, 1);
    if excess <= tolerated.max(SIGNIFICANT * error) {
        return 1;
    }

    let mut too_few = 1;
    let mut enough = (keys.len() / least_rows).max(1);
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if excess_duplicates(&probes, middle).0 <= LEFTOVER_SHARE * probed_rows {
            enough = middle;
        } else {
            too_few = middle;
        }
    }
    enough
}

/// The sets of duplicates that some of the `examined` rows are in.
fn probe(keys: &[u64], examined: Range<usize>) -> Vec<Probe> {
    let picked = subsample::rows(examined.len(), EXAMINED_ROWS);
    let rows: Vec<usize> = picked.iter().map(|row| examined.start + row).collect();
    let sets = DistinctRows::new(&rows.iter().map(|&row| keys[row]).collect::<Vec<_>>());
    let wanted: Vec<u64> = sets.firsts.iter().map(|&first| keys[rows[first]]).collect();

    let describe = |(set, duplicates): (usize, usize)| Probe {
        row: rows[sets.firsts[set]],
        weight: sets.counts[set] as f64,
        duplicates,
        near_misses: Vec::new(),
    };
    count_matches(keys, &wanted)
        .into_iter()
        .enumerate()
        .map(describe)
        .collect()
}

/// By how many more of the examined rows have a duplicate than a near miss, in one of this many
/// folds, and the standard error of that. The column that explains the most counts.
fn excess_duplicates(probes: &[Probe], folds: usize) -> (f64, f64) {
    let kept = |rows: usize| rows as f64 / folds as f64;
    // Of m rows on average, with m between 1 and 2, two are kept with chance m - 1.
    let has_duplicate = |probe: &Probe| (2.0 - 2.0 / kept(probe.duplicates)).clamp(0.0, 1.0);
    let along = |column: usize| {
        let mut sum = 0.0;
        let mut squares = 0.0;
        for probe in probes {
            let [below, above] = probe.near_misses[column].map(|rows| kept(rows).min(1.0));
            let difference = probe.weight * (has_duplicate(probe) - below.midpoint(above));
            sum += difference;
            squares += difference * difference;
        }
        (sum, f64::sqrt(squares))
    };

    let columns = 0..probes[0].near_misses.len();
    let least = columns.map(along).min_by(|a, b| a.0.total_cmp(&b.0));
    least.unwrap_or_default()
}

/// Fills in the near misses, in one pass over the `keys` of all the rows.
fn count_near_misses(probes: &mut [Probe], profiled: &Profiled, levels: &[&Levels], keys: &[u64]) {
    let examined = profiled
        .sample
        .select(&probes.iter().map(|probe| probe.row).collect::<Vec<_>>());
    let mut axes = finest_first(levels);
    axes.truncate(EXAMINED_COLUMNS);
    // Copies of a row can differ in a coarse column, so its near misses explain nothing.
    let finest = levels[axes[0]].len();
    axes.retain(|&axis| levels[axis].len() * EXAMINED_COLUMNS >= finest);
    let places_of = |&axis: &usize| {
        examined.columns[axis]
            .iter()
            .map(|&value| levels[axis].place(value))
            .collect()
    };
    let places: Vec<Vec<usize>> = axes.iter().map(places_of).collect();

    let mut wanted = Vec::new();
    for (&axis, places) in axes.iter().zip(&places) {
        for direction in [-1, 1] {
            // Past either end the value is missing, and matches nothing.
            let next = |place: &usize| {
                levels[axis]
                    .values()
                    .get(place.wrapping_add_signed(direction))
            };
            let mut moved = examined.view();
            moved.columns[axis] = places
                .iter()
                .map(|place| *next(place).unwrap_or(&f64::NAN))
                .collect();
            wanted.extend(moved.keys());
        }
    }
    let counts = count_matches(keys, &wanted);

    let by_column = axes
        .iter()
        .zip(&places)
        .zip(counts.chunks(2 * probes.len()));
    for ((&axis, places), counts) in by_column {
        let (below, above) = counts.split_at(probes.len());
        for (row, probe) in probes.iter_mut().enumerate() {
            // A level that other rows share is a real one, however uneven the steps are.
            let is_shared = levels[axis].counts()[places[row]] as usize > probe.duplicates;
            let is_step =
                |gap| !profiled.labels[axis] && rounding::is_one_step(levels[axis].values(), gap);
            let near = |rows: usize, gap| {
                if rows > 0 && (is_shared || is_step(gap)) {
                    rows
                } else {
                    0
                }
            };
            probe.near_misses.push([
                near(below[row], places[row].saturating_sub(1)),
                near(above[row], places[row]),
            ]);
        }
    }
}

fn finest_first(levels: &[&Levels]) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..levels.len()).collect();
    axes.sort_by_key(|&axis| std::cmp::Reverse(levels[axis].len()));
    axes
}

/// Tells which sets of duplicates are one reading that was held.
pub(crate) struct HeldReadings<'a> {
    keys: &'a [u64],
    /// Whether the order of the rows could be time.
    is_series: bool,
}

impl<'a> HeldReadings<'a> {
    /// `keys` holds a hash of each row, on the columns that make a reading.
    pub fn new(profiled: &Profiled, keys: &'a [u64], order: RowOrder) -> Self {
        let is_sorted_by = |axis: usize| profiled.is_sorted_by(axis);
        let is_series = match order {
            RowOrder::Auto => !(0..profiled.sample.width()).any(is_sorted_by),
            RowOrder::Series => true,
            RowOrder::Independent => false,
        };
        Self { keys, is_series }
    }

    /// Whether all the `duplicates` that are equal to a row form one unbroken run in time.
    pub fn is_one_reading(&self, row: usize, duplicates: usize) -> bool {
        let is_duplicate = |key: &&u64| **key == self.keys[row];
        let before = self.keys[..row].iter().rev().take_while(is_duplicate);
        let from_here = self.keys[row..].iter().take_while(is_duplicate);
        self.is_series && before.count() + from_here.count() == duplicates
    }
}

/// About the share of a sample's rows that occur exactly this many `times` among some rows.
pub(crate) fn share_occurring(sample: &Sample, among: &Sample, times: usize) -> f64 {
    let counts = count_matches(&among.keys(), &sample.subsample(EXAMINED_ROWS).keys());
    counts.iter().filter(|&&count| count == times).count() as f64 / counts.len() as f64
}

/// About the share of the rows that have no duplicate.
pub(crate) fn singleton_share(sample: &Sample) -> f64 {
    share_occurring(sample, sample, 1)
}
