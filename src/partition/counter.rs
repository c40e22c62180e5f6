//! Counting rows into frozen cells, as they come and go.

use super::cuts::{Cut, Cuts, Router};
use super::masses::{Shadows, masses};
use crate::numeric::special::{DIGAMMA, LOG};
use crate::runtime::parallel;
use crate::sample::{Margin, Sides};

/// Rows counted by one task.
const CHUNK: usize = 1 << 12;

/// What the counts of the cells are compared with.
pub(crate) enum Comparison<'a> {
    /// The product of their margins, for a dependence.
    Margins(&'a Sides),
    /// The log of each cell's measure: a reference for a divergence, or volume for minus entropy.
    Measure(Vec<f64>),
}

/// Integer counts, so that the order and the batching of the rows leave no trace.
#[derive(Clone)]
pub(crate) struct CellCounter {
    cuts: Cuts,
    /// The cells' counts, and then each margin's.
    counts: Vec<Vec<u64>>,
    layout: CellLayout,
}

/// What follows from the cuts.
#[derive(Clone, Default)]
struct CellLayout {
    router: Router,
    margins: Vec<CountedMargin>,
    total_weight: f64,
    /// The log of each cell's measure, or empty.
    log_measures: Vec<f64>,
}

#[derive(Clone)]
struct CountedMargin {
    margin: Margin,
    /// A scalar margin has a count for each interval between the edges of these. A vector margin
    /// has none of them, and a count for each cell.
    shadows: Option<Shadows>,
}

impl CellLayout {
    fn new(cuts: &Cuts, comparison: Comparison) -> Self {
        let mut layout = Self {
            router: Router::new(cuts),
            total_weight: -1.0,
            ..Self::default()
        };
        match comparison {
            Comparison::Margins(sides) => {
                let bounds = cuts.bounds(sides.width());
                let margins = sides.margins();
                layout.margins.reserve_exact(margins.len());
                for margin in margins {
                    let shadows = match margin.axes[..] {
                        [axis] => Some(Shadows::new(&bounds, sides.width(), axis)),
                        _ => None,
                    };
                    layout.margins.push(CountedMargin { margin, shadows });
                }
                layout.total_weight = sides.total_weight();
            }
            Comparison::Measure(logs) => layout.log_measures = logs,
        }
        layout
    }

    fn zeros(&self, cells: usize) -> Vec<Vec<u64>> {
        let mut counts = Vec::with_capacity(1 + self.margins.len());
        counts.push(vec![0; cells]);
        for counted in &self.margins {
            let len = match &counted.shadows {
                Some(shadows) => shadows.edges.values().len() + 1,
                None => cells,
            };
            counts.push(vec![0; len]);
        }
        counts
    }

    /// Adds `step` to the counts that hold each row. Vector margins are skipped unless asked for.
    fn count(&self, columns: &[&[f64]], step: u64, counts: &mut [Vec<u64>], vectors_too: bool) {
        let add = |count: &mut u64| *count = count.wrapping_add(step);
        let cells = &mut counts[0][..];
        self.router.route(columns, |cell| add(&mut cells[cell]));

        for (counted, counts) in self.margins.iter().zip(&mut counts[1..]) {
            let CountedMargin { margin, shadows } = counted;
            let visit = |place: usize| add(&mut counts[place]);
            match shadows {
                Some(shadows) => shadows.edges.visit_places(columns[margin.axes[0]], visit),
                None if vectors_too => self.router.route_margin(columns, &margin.axes, visit),
                None => {}
            }
        }
    }
}

impl CellCounter {
    /// The most memory that a cell takes, given the number of margins.
    pub fn bytes_per_cell(margins: usize) -> usize {
        2 * size_of::<Option<Cut>>() + Router::BYTES_PER_CELL + 16 + 24 * margins
    }

    pub fn new(mut cuts: Cuts, comparison: Comparison) -> Self {
        cuts.0.shrink_to_fit();
        let layout = CellLayout::new(&cuts, comparison);
        Self {
            counts: layout.zeros(cuts.cells()),
            cuts,
            layout,
        }
    }

    pub fn cuts(&self) -> &Cuts {
        &self.cuts
    }

    /// Empty unless the counts are compared with a measure.
    pub fn log_measures(&self) -> &[f64] {
        &self.layout.log_measures
    }

    pub fn cell_counts(&self) -> &[u64] {
        &self.counts[0]
    }

    pub fn nbytes(&self) -> usize {
        self.cuts.cells() * Self::bytes_per_cell(self.layout.margins.len())
    }

    pub fn add(&mut self, columns: &[&[f64]]) {
        self.count(columns, 1);
    }

    pub fn remove(&mut self, columns: &[&[f64]]) {
        self.count(columns, 1u64.wrapping_neg());
    }

    /// Adds `step`, which is 1 or -1 in wrapping arithmetic, for each row.
    fn count(&mut self, columns: &[&[f64]], step: u64) {
        let layout = &self.layout;
        let cells = self.cuts.cells();
        let rows = columns[0].len();
        if rows <= CHUNK / 2 {
            return layout.count(columns, step, &mut self.counts, true);
        }

        let parts = parallel::map_ranges(rows, CHUNK.max(4 * cells), |rows| {
            let part = Vec::from_iter(columns.iter().map(|column| &column[rows.clone()]));
            let mut counts = layout.zeros(cells);
            layout.count(&part, step, &mut counts, false);
            counts
        });
        for part in parts {
            for (counts, part) in self.counts.iter_mut().zip(part) {
                for (count, more) in counts.iter_mut().zip(part) {
                    *count = count.wrapping_add(more);
                }
            }
        }

        // For many rows, range counting beats following each row into every cell of its shadow.
        for (counted, counts) in layout.margins.iter().zip(&mut self.counts[1..]) {
            if counted.shadows.is_none() {
                let bounds = self.cuts.bounds(columns.len());
                let masses = masses(columns, &counted.margin.axes, &bounds);
                for (count, mass) in counts.iter_mut().zip(masses) {
                    *count = count.wrapping_add(step.wrapping_mul(mass as u64));
                }
            }
        }
    }

    /// The plug-in estimate less its first-order bias, for counts whose variance is `dispersion`
    /// times their mean.
    pub fn statistic(&self, dispersion: f64) -> f64 {
        // Digamma is the logarithm less the bias of Poisson counts.
        let digamma = &*DIGAMMA;
        let log = &*LOG;
        match dispersion {
            0.0 => self.mean_log_ratio(|mass| log.at(mass)),
            1.0 => self.mean_log_ratio(|mass| digamma.at(mass)),
            _ => self.mean_log_ratio(|mass| log.at(mass) - 0.5 * dispersion / mass.max(1) as f64),
        }
    }

    /// The mean over the rows of the log of their cell's share, less that of what it is compared
    /// with: the weighted margins, or the measure.
    fn mean_log_ratio(&self, log: impl Fn(usize) -> f64) -> f64 {
        let counts = self.cell_counts();
        let total = counts
            .iter()
            .fold(0u64, |total, &count| total.wrapping_add(count));
        if total == 0 {
            return 0.0;
        }

        let mut sum = weighted_sum(counts, counts, |&count| log(count as usize));
        for (counted, masses) in self.layout.margins.iter().zip(&self.counts[1..]) {
            let logs = match &counted.shadows {
                None => weighted_sum(counts, masses, |&mass| log(mass as usize)),
                Some(Shadows { spans, .. }) => {
                    let through = running_totals(masses);
                    weighted_sum(counts, spans, |&[low, high]| {
                        let mass = through[high as usize].wrapping_sub(through[low as usize]);
                        log(mass as usize)
                    })
                }
            };
            sum -= counted.margin.weight as f64 * logs;
        }
        sum -= weighted_sum(counts, &self.layout.log_measures, |&log| log);

        sum / total as f64 + self.layout.total_weight * log(total as usize)
    }
}

fn running_totals(counts: &[u64]) -> Vec<u64> {
    let mut totals = counts.to_vec();
    let mut passed = 0u64;
    for total in &mut totals {
        passed = passed.wrapping_add(*total);
        *total = passed;
    }
    totals
}

/// The sum of each count times the value of its item, in four chains so that additions overlap.
#[inline(always)]
fn weighted_sum<T>(counts: &[u64], items: &[T], value: impl Fn(&T) -> f64) -> f64 {
    let (counts, last_counts) = counts.as_chunks::<4>();
    let (items, last_items) = items.as_chunks::<4>();

    let mut sums = [0.0; 4];
    for (counts, items) in counts.iter().zip(items) {
        for chain in 0..4 {
            // A signed integer becomes a float in one instruction.
            sums[chain] += counts[chain] as i64 as f64 * value(&items[chain]);
        }
    }

    let last = last_counts
        .iter()
        .zip(last_items)
        .map(|(&count, item)| count as f64 * value(item));
    sums.into_iter().chain(last).sum()
}
