//! Counting rows into frozen cells, as they come and go.

use super::cuts::{Cuts, Router};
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
    /// A measure, by its log in each cell: a reference for a divergence, or volume for minus an
    /// entropy.
    Measure(Vec<f64>),
}

/// Integer counts, so that the order and the batching of the rows leave no trace.
#[derive(Clone)]
pub(crate) struct CellCounter {
    cuts: Cuts,
    /// The cells' counts, and then each margin's.
    counts: Vec<Vec<u64>>,
    layout: Layout,
}

/// What follows from the cuts.
#[derive(Clone, Default)]
struct Layout {
    router: Router,
    /// A scalar margin counts the intervals between the edges of its shadows, and a vector margin
    /// each cell.
    margins: Vec<(Margin, Option<Shadows>)>,
    total_weight: f64,
    /// The log of each cell's measure, or empty.
    log_measures: Vec<f64>,
}

impl Layout {
    fn new(cuts: &Cuts, comparison: Comparison) -> Self {
        let mut layout = Self {
            router: Router::new(cuts),
            total_weight: -1.0,
            ..Self::default()
        };
        match comparison {
            Comparison::Margins(sides) => {
                let bounds = cuts.bounds(sides.width());
                let shadows = |axes: &[usize]| {
                    (axes.len() == 1).then(|| Shadows::new(&bounds, sides.width(), axes[0]))
                };
                layout.margins = sides
                    .margins()
                    .into_iter()
                    .map(|margin| (margin.clone(), shadows(&margin.axes)))
                    .collect();
                layout.total_weight = sides.total_weight();
            }
            Comparison::Measure(logs) => layout.log_measures = logs,
        }
        layout
    }

    fn zeros(&self, cells: usize) -> Vec<Vec<u64>> {
        let margins = self.margins.iter().map(|(_, shadows)| {
            shadows
                .as_ref()
                .map_or(cells, |s| s.edges.values().len() + 1)
        });
        std::iter::once(cells)
            .chain(margins)
            .map(|len| vec![0; len])
            .collect()
    }

    /// Adds `step` to the counts of each row: to all of them, or only to those that one descent
    /// finds.
    fn count(&self, columns: &[&[f64]], step: u64, counts: &mut [Vec<u64>], vectors_too: bool) {
        let add = |count: &mut u64| *count = count.wrapping_add(step);
        let cells = &mut counts[0][..];
        self.router.route(columns, |cell| add(&mut cells[cell]));
        for ((margin, shadows), counts) in self.margins.iter().zip(&mut counts[1..]) {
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
        2 * size_of::<Option<super::cuts::Cut>>() + Router::BYTES_PER_CELL + 16 + 24 * margins
    }

    pub fn new(mut cuts: Cuts, comparison: Comparison) -> Self {
        cuts.0.shrink_to_fit();
        let layout = Layout::new(&cuts, comparison);
        Self {
            counts: layout.zeros(cuts.cells()),
            cuts,
            layout,
        }
    }

    pub fn cuts(&self) -> &Cuts {
        &self.cuts
    }

    pub fn router(&self) -> &Router {
        &self.layout.router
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

    fn count(&mut self, columns: &[&[f64]], step: u64) {
        let (layout, cells, rows) = (&self.layout, self.cuts.cells(), columns[0].len());
        if rows <= CHUNK / 2 {
            return layout.count(columns, step, &mut self.counts, true);
        }
        let parts = parallel::map_ranges(rows, CHUNK.max(4 * cells), |rows| {
            let mut counts = layout.zeros(cells);
            layout.count(
                &columns
                    .iter()
                    .map(|column| &column[rows.clone()])
                    .collect::<Vec<_>>(),
                step,
                &mut counts,
                false,
            );
            counts
        });
        for part in parts {
            for (counts, part) in self.counts.iter_mut().zip(part) {
                counts
                    .iter_mut()
                    .zip(part)
                    .for_each(|(count, more)| *count = count.wrapping_add(more));
            }
        }
        // For many rows, range counting beats following each row into every cell of its shadow.
        for ((margin, shadows), counts) in layout.margins.iter().zip(&mut self.counts[1..]) {
            if shadows.is_none() {
                let masses = masses(columns, &margin.axes, &self.cuts.bounds(columns.len()));
                let add = |(count, mass): (&mut u64, usize)| {
                    *count = count.wrapping_add(step.wrapping_mul(mass as u64))
                };
                counts.iter_mut().zip(masses).for_each(add);
            }
        }
    }

    /// The plug-in estimate less its first-order bias, for counts whose variance is `dispersion`
    /// times their mean.
    pub fn statistic(&self, dispersion: f64) -> f64 {
        // Digamma is the logarithm less the bias of Poisson counts.
        let (log, digamma) = (&*LOG, &*DIGAMMA);
        match dispersion {
            0.0 => self.mean_log_ratio(|mass| log.at(mass)),
            1.0 => self.mean_log_ratio(|mass| digamma.at(mass)),
            _ => self.mean_log_ratio(|mass| log.at(mass) - 0.5 * dispersion / mass.max(1) as f64),
        }
    }

    fn mean_log_ratio(&self, log: impl Fn(usize) -> f64) -> f64 {
        let counts = self.cell_counts();
        let total = counts
            .iter()
            .fold(0u64, |total, &count| total.wrapping_add(count));
        if total == 0 {
            return 0.0;
        }
        let mut sum = weighted_sum(counts, counts, |&count| log(count as usize));
        for ((margin, shadows), masses) in self.layout.margins.iter().zip(&self.counts[1..]) {
            let logs = match shadows {
                None => weighted_sum(counts, masses, |&mass| log(mass as usize)),
                Some(Shadows { spans, .. }) => {
                    let (mut through, mut passed) = (masses.clone(), 0u64);
                    for mass in &mut through {
                        passed = passed.wrapping_add(*mass);
                        *mass = passed;
                    }
                    weighted_sum(counts, spans, |&[low, high]| {
                        log(through[high as usize].wrapping_sub(through[low as usize]) as usize)
                    })
                }
            };
            sum -= margin.weight as f64 * logs;
        }
        sum -= weighted_sum(counts, &self.layout.log_measures, |&log| log);
        sum / total as f64 + self.layout.total_weight * log(total as usize)
    }
}

/// The sum of each count times the value of its item, in four chains so that additions need not
/// wait.
#[inline(always)]
fn weighted_sum<T>(counts: &[u64], items: &[T], value: impl Fn(&T) -> f64) -> f64 {
    let (mut sums, (counts, last_counts), (items, last_items)) =
        ([0.0; 4], counts.as_chunks::<4>(), items.as_chunks::<4>());
    for (counts, items) in counts.iter().zip(items) {
        for chain in 0..4 {
            sums[chain] += counts[chain] as i64 as f64 * value(&items[chain]);
        }
    }
    let last = last_counts
        .iter()
        .zip(last_items)
        .map(|(&count, item)| count as f64 * value(item));
    sums.into_iter().chain(last).sum()
}
