//! Rough scores for many terms, to choose the few that are tested. A score is about a -log p.

use faer::Mat;

use super::tuning::{MOST_TARGETS, NEGLIGIBLE};
use super::{Predictor, Selection};
use crate::linalg::{Columns, elementwise, product};
use crate::numeric::lanes::{dot, vectorized};
use crate::runtime::{checkpoint, parallel};
use crate::stats::chi_squared::rough_neg_log_p;
use crate::stats::{SIGNIFICANT, best_first};

/// For terms of one, two and three predictors: the bits of each one's bin, and the resolution that
/// can follow such cells. The coarse cells come first.
const BINS: [[(u32, usize); 2]; 3] = [[(3, 3), (5, 5)], [(2, 2), (3, 3)], [(1, 0), (2, 1)]];
/// The predictors whose products one task scans, and the rows that it takes at a time.
const STRIP: [usize; 2] = [128, 1 << 10];

/// Four residuals and their squares, which one vector instruction adds.
type Moments = [f32; 8];

/// Scores from sums of the residuals. Each sum has its own variance, so a change of spread does not
/// count.
pub(crate) struct Screen {
    /// For each four residuals, every row's moments.
    groups: Vec<Vec<Moments>>,
}

impl Screen {
    pub fn new(residuals: &Columns) -> Self {
        let group = |first: usize| {
            let mut rows = vec![[0.0; 8]; residuals.rows()];
            for (lane, residual) in residuals.slice(first..first + 4).iter().enumerate() {
                for (moments, &value) in rows.iter_mut().zip(residual) {
                    moments[lane] = value as f32;
                    moments[lane + 4] = (value * value) as f32;
                }
            }
            rows
        };
        Self {
            groups: (0..residuals.width()).step_by(4).map(group).collect(),
        }
    }

    /// The score of one function.
    pub fn of_function(&self, values: &[f64]) -> f64 {
        let mut total = Sums::default();
        for rows in &self.groups {
            let mut sums = [0.0; 8];
            vectorized!(_ => for (moments, &value) in rows.iter().zip(values) {
                let value = value as f32;
                for lane in 0..8 {
                    sums[lane] += moments[lane] * if lane < 4 { value } else { value * value };
                }
            });
            total.add(&sums);
        }
        total.score()
    }

    /// The score of the product of some predictors' lines.
    pub fn of_product(&self, members: &[&Predictor]) -> f64 {
        let lines = members[1..].iter().map(|member| member.line());
        self.of_function(&lines.fold(members[0].line().to_vec(), |a, b| elementwise(&a, b)))
    }

    /// The score of any function of some predictors, from the mean residuals in their cells, and
    /// the resolution at which to test it.
    pub fn of_cells(&self, members: &[&Predictor]) -> (f64, usize) {
        checkpoint();
        let [(coarse_bits, coarse), (bits, fine)] = BINS[members.len() - 1];
        let mut cells = vec![0u8; members[0].positions().len()];
        let mut coarse_mask = 0;
        for member in members {
            vectorized!(_ => for (cell, position) in cells.iter_mut().zip(member.positions()) {
                *cell = *cell << bits | (position >> (16 - bits)) as u8;
            });
            coarse_mask = coarse_mask << bits | ((1 << bits) - (1 << (bits - coarse_bits)));
        }

        let count = 1 << (bits as usize * members.len());
        let mut fine_sums = Sums::default();
        let mut coarse_sums = Sums::default();
        for rows in &self.groups {
            let mut table = tabulate(rows, &cells);
            table[..count].iter().for_each(|cell| fine_sums.add(cell));
            for cell in (0..count).rev() {
                let sums = table[cell];
                match cell & coarse_mask == cell {
                    true => coarse_sums.add(&sums),
                    false => add(&mut table[cell & coarse_mask], &sums),
                }
            }
        }

        let by_coarse = coarse_sums.score();
        let by_fine = fine_sums.score();
        // Finer cells see a little more of any smooth function.
        (
            by_fine.max(by_coarse),
            if by_fine > 1.25 * by_coarse {
                fine
            } else {
                coarse
            },
        )
    }
}

fn tabulate(rows: &[Moments], cells: &[u8]) -> [Moments; 64] {
    // A slow series stays in one cell, and would wait on each sum if there were only one table.
    let mut tables = [[[0.0; 8]; 64]; 2];
    vectorized!(_ => for (row, (moments, &cell)) in rows.iter().zip(cells).enumerate() {
        add(&mut tables[row % 2][usize::from(cell) % 64], moments);
    });

    let [mut even, odd] = tables;
    even.iter_mut()
        .zip(&odd)
        .for_each(|(sums, others)| add(sums, others));
    even
}

#[inline(always)]
fn add(sums: &mut Moments, moments: &Moments) {
    for lane in 0..8 {
        sums[lane] += moments[lane];
    }
}

/// A statistic and its degrees of freedom, for each of four residuals.
#[derive(Default)]
struct Sums([f32; 4], [f32; 4]);

impl Sums {
    /// By chance each squared sum over its sum of squares is about χ²(1).
    fn add(&mut self, sums: &Moments) {
        for lane in 0..4 {
            self.0[lane] += sums[lane] * sums[lane] / (sums[lane + 4] + f32::MIN_POSITIVE);
            self.1[lane] += f32::from(sums[lane + 4] > 0.0);
        }
    }

    fn score(&self) -> f64 {
        rough_neg_log_p(
            self.0.iter().sum::<f32>().into(),
            self.1.iter().sum::<f32>().into(),
        )
    }
}

/// Whether any of a few columns is a curve in another that only fine cells can follow.
pub(crate) fn sees_fine_curve(columns: &[&[f64]]) -> bool {
    let predictors = Vec::from_iter(columns.iter().map(|column| Predictor::new(column, false)));
    let threshold = 2.0 * SIGNIFICANT + ((columns.len() * columns.len()) as f64).ln();
    predictors.iter().enumerate().any(|(own, response)| {
        let screen = Screen::new(&Columns::single(response.line()));
        predictors
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != own)
            .any(|(_, other)| {
                let (score, resolution) = screen.of_cells(&[other]);
                score > threshold && resolution == BINS[0][1].1
            })
    })
}

/// What a regression leaves of each predictor's line, which follows it as it grows. Of slow or
/// collinear predictors little is left, and that little may be what matters.
#[derive(Default)]
pub(crate) struct LineScreen {
    /// The variance of each line's residual.
    unexplained: Vec<f64>,
    /// How many of the regression's columns that allows for.
    columns: usize,
}

impl LineScreen {
    /// Each predictor's score for some orthonormal residuals.
    pub fn scores(&mut self, selection: &Selection, residuals: &Columns) -> Vec<f64> {
        let span = selection.span();
        let lines = Vec::from_iter(selection.predictors().iter().map(Predictor::line));
        if self.unexplained.is_empty() {
            let variance = |&line: &&[f64]| {
                span.variance_within(selection.own_rows(Columns::single(line)).column(0))
            };
            self.unexplained = lines.iter().map(variance).collect();
        }

        let added = selection.all_rows(span.columns().slice(self.columns..usize::MAX));
        let residuals = selection.all_rows(residuals.first(usize::MAX));
        self.columns = span.columns().width();

        let scale = (span.rows() as f64).powi(-2);
        let score = |(line, unexplained): (&[f64], &mut f64)| {
            *unexplained -= scale * squared_overlap(line, &added);
            if *unexplained <= NEGLIGIBLE {
                return 0.0;
            }
            let share = scale * squared_overlap(line, &residuals) / *unexplained;
            // The small term keeps those that chance explains in order.
            rough_neg_log_p(share * span.free() as f64, residuals.width() as f64) + 1e-3 * share
        };
        let jobs = lines.into_iter().zip(&mut self.unexplained);
        parallel::map_if(selection.is_large(), jobs, score)
    }
}

/// The sum of the squared dot products of a line with some columns.
fn squared_overlap(line: &[f64], columns: &Columns) -> f64 {
    columns.iter().map(|column| dot(line, column).powi(2)).sum()
}

/// The `count` pairs of predictors whose products best explain the first few residuals e, by
/// (Σ a b e)². Values are clipped, so that no one row decides, and single precision halves the time.
pub(crate) fn best_products(
    predictors: &[Predictor],
    residuals: &Columns,
    count: usize,
) -> Vec<[usize; 2]> {
    let [width, rows] = STRIP;
    let clip = |value: f64| value.clamp(-3.0, 3.0) as f32;
    let residuals = residuals.first(MOST_TARGETS);

    // One strip of predictors, against all those up to its end.
    let scan = |start: usize| {
        let end = predictors.len().min(start + width);
        let mut sums = vec![Mat::<f32>::zeros(end, end - start); residuals.width()];
        for first in (0..residuals.rows()).step_by(rows) {
            let mut lines = Mat::zeros(rows.min(residuals.rows() - first), end);
            for (place, predictor) in predictors[..end].iter().enumerate() {
                let pairs = lines
                    .col_as_slice_mut(place)
                    .iter_mut()
                    .zip(&predictor.line()[first..]);
                vectorized!(_ => pairs.for_each(|(clipped, &value)| *clipped = clip(value)));
            }
            for (sums, residual) in sums.iter_mut().zip(residuals.iter()) {
                let weights = faer::Col::from_fn(lines.nrows(), |row| clip(residual[first + row]));
                let weighted = weights.as_diagonal() * lines.subcols(start, end - start);
                *sums += product(lines.transpose(), weighted.as_ref());
            }
        }

        let pairs = (start..end).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
        let gain = |[earlier, later]: [usize; 2]| {
            let squares = sums
                .iter()
                .map(|sums| sums[(earlier, later - start)].powi(2));
            (f64::from(squares.sum::<f32>()), [earlier, later])
        };
        let mut scored = Vec::from_iter(pairs.map(gain));
        if scored.len() > count {
            scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
        }
        scored[..scored.len().min(count)].to_vec()
    };

    let mut best = best_first(parallel::map((0..predictors.len()).step_by(width), scan).concat());
    best.truncate(count);
    best
}
