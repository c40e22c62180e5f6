//! How far channels are from what the others imply, under a Gaussian model of them all.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::linalg::{Cholesky, Matrix, product, select_columns, solve_in_place};
use crate::monitor::tuning::{FEW_GAPS, ROUNDS};
use crate::numeric::lanes::*;
use crate::runtime::checkpoint;

/// Eight values on one cache line, so that one access loads them.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct CacheLine(pub [f64; LANES]);

/// The inverse of a covariance matrix. Channels that are not *members* have zero rows and columns.
#[derive(Clone)]
pub(crate) struct Precision {
    /// Strips of eight rows, one after another, each by columns. Both sides are padded to a
    /// multiple of eight.
    pub strips: Vec<CacheLine>,
    /// Each channel's standard deviation given the others, or NaN if it is not a member.
    pub spreads: Vec<f64>,
}

/// The row that was last solved, padded to a multiple of eight.
pub(crate) struct Workspace {
    /// With its missing members filled in.
    row: Vec<f64>,
    /// The matrix times the row.
    product: Vec<f64>,
    missing: Vec<usize>,
    /// Room in which to solve for them.
    system: Vec<f64>,
    scratch: Box<[MaybeUninit<f64>]>,
}

impl Workspace {
    pub fn new(width: usize) -> Self {
        let zeros = vec![0.0; width.next_multiple_of(LANES)];
        Self {
            row: zeros.clone(),
            product: zeros,
            missing: Vec::new(),
            system: Vec::new(),
            scratch: Box::new_uninit_slice(width + 4 * LANES),
        }
    }
}

impl Precision {
    /// Fits to centered rows, which are the columns of `rows`. `ridge` is added to each variance.
    pub fn fit(rows: &Matrix, members: &[usize], ridge: f64) -> Self {
        let is_gappy = |row: &usize| members.iter().any(|&member| rows[(member, *row)].is_nan());
        let (gappy, complete): (Vec<usize>, Vec<usize>) = (0..rows.ncols()).partition(is_gappy);
        if gappy.len() as f64 <= FEW_GAPS * rows.ncols() as f64 {
            return Self::of_complete(&select_columns(rows, &complete), members, ridge);
        }

        // Fill the missing values from the model, and fit it again.
        let mut filled = rows.map(|&value| if value.is_nan() { 0.0 } else { value });
        let mut precision = Self::of_complete(&filled, members, ridge);
        let mut work = Workspace::new(rows.nrows());
        for _ in 0..ROUNDS {
            for &row in &gappy {
                checkpoint();
                vectorized!(simd => precision.solve(simd, rows.col_as_slice(row), &mut work));
                filled
                    .col_as_slice_mut(row)
                    .copy_from_slice(&work.row[..rows.nrows()]);
            }
            precision = Self::of_complete(&filled, members, ridge);
        }
        precision
    }

    fn of_complete(rows: &Matrix, members: &[usize], ridge: f64) -> Self {
        checkpoint();
        let padded = rows.nrows().next_multiple_of(LANES);
        let mut strips = vec![CacheLine::default(); padded * padded / LANES];
        let mut spreads = vec![f64::NAN; rows.nrows()];

        let chosen = Matrix::from_fn(members.len(), rows.ncols(), |i, row| {
            rows[(members[i], row)]
        });
        let covariance = product(chosen.as_ref(), chosen.transpose()) / rows.ncols() as f64;
        let identity = Matrix::identity(members.len(), members.len());
        if let Some(factor) = Cholesky::of_definite(&(covariance + &identity * ridge)) {
            let inverse = factor.solve(identity.as_ref());
            for (i, &row) in members.iter().enumerate() {
                spreads[row] = inverse[(i, i)].sqrt().recip();
                for (j, &column) in members.iter().enumerate() {
                    strips[row / LANES * padded + column].0[row % LANES] = inverse[(i, j)];
                }
            }
        }
        Self { strips, spreads }
    }

    #[inline(always)]
    fn entry(&self, row: usize, column: usize) -> f64 {
        let padded = self.spreads.len().next_multiple_of(LANES);
        self.strips[row / LANES * padded + column].0[row % LANES]
    }

    /// Returns Hotelling's T² of a row, or NaN if no member is present. A missing member is taken
    /// to be just what the others imply, so it neither raises nor hides an alarm.
    #[inline(always)]
    pub fn solve<S: Simd>(&self, simd: S, row: &[f64], work: &mut Workspace) -> f64 {
        if !self.take_row(row, work) {
            work.product.fill(0.0);
            return f64::NAN;
        }

        let outputs = work.product.as_chunks_mut::<LANES>().0;
        for (strip, output) in outputs.iter_mut().enumerate() {
            *output = self
                .multiply(simd, strip, 0..row.len(), &work.row)
                .to_array();
        }
        if !work.missing.is_empty() {
            self.fill(simd, work);
        }

        let mut sum = f64x8::splat(simd, 0.0);
        for start in (0..work.row.len()).step_by(LANES) {
            sum += load(simd, &work.row[start..], 0.0) * load(simd, &work.product[start..], 0.0);
        }
        // On average a member adds 1.
        sum.to_array().iter().sum::<f64>() + work.missing.len() as f64
    }

    /// The same T² with no residuals. The matrix is symmetric, so half of it is enough.
    #[inline(always)]
    pub fn squared_distance<S: Simd>(&self, simd: S, row: &[f64], work: &mut Workspace) -> f64 {
        if !self.take_row(row, work) || !work.missing.is_empty() {
            return self.solve(simd, row, work);
        }

        let mut sum = f64x8::splat(simd, 0.0);
        for (strip, values) in work.row.as_chunks::<LANES>().0.iter().enumerate() {
            let start = strip * LANES;
            let below = self.multiply(simd, strip, 0..start, &work.row);
            let diagonal = self.multiply(simd, strip, start..start + LANES, &work.row);
            sum += (below + below + diagonal) * f64x8::load_array_ref(simd, values);
        }
        sum.reduce_sum()
    }

    /// Copies a row with zeros for its gaps, and lists its missing members.
    /// Returns whether any member is present.
    #[inline(always)]
    fn take_row(&self, row: &[f64], work: &mut Workspace) -> bool {
        let mut members = 0;
        let mut missing = 0;
        for ((copy, &value), spread) in work.row.iter_mut().zip(row).zip(&self.spreads) {
            *copy = if value.is_nan() { 0.0 } else { value };
            members += usize::from(!spread.is_nan());
            missing += usize::from(!spread.is_nan() & value.is_nan());
        }

        work.missing.clear();
        if missing > 0 {
            let is_missing = |&j: &usize| row[j].is_nan() && !self.spreads[j].is_nan();
            work.missing.extend((0..row.len()).filter(is_missing));
        }
        missing < members
    }

    /// For the row last solved, writes each member's distance from what the others imply, in its
    /// standard deviations.
    #[inline(always)]
    pub fn residuals(&self, work: &Workspace, residuals: &mut [f64]) {
        let terms = work.product.iter().zip(&self.spreads);
        for (residual, (product, spread)) in residuals.iter_mut().zip(terms) {
            *residual = product.abs() * spread;
        }
        for &channel in &work.missing {
            residuals[channel] = f64::NAN;
        }
    }

    /// A row with each missing value as the others imply it, or as 0 if it is no member.
    pub fn completed(&self, row: &[f64]) -> Vec<f64> {
        let mut work = Workspace::new(row.len());
        vectorized!(simd => self.solve(simd, row, &mut work));
        work.row[..row.len()].to_vec()
    }

    /// For the row last solved, writes what the others imply of each channel that has these means.
    #[inline(always)]
    pub fn implied(&self, work: &Workspace, means: &[f64], implied: &mut [f64]) {
        let terms = work.row.iter().zip(&work.product).zip(&self.spreads);
        for ((implied, mean), ((value, product), spread)) in
            implied.iter_mut().zip(means).zip(terms)
        {
            let explained = value - product * spread * spread;
            *implied = mean + if spread.is_nan() { 0.0 } else { explained };
        }
    }

    /// Sets missing values to their conditional means, which zero their entries of the product.
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        Workspace {
            row,
            product,
            missing,
            system,
            scratch,
        }: &mut Workspace,
    ) {
        if let [only] = missing[..] {
            row[only] = -product[only] / self.entry(only, only);
        } else {
            // The matrix of the missing members, and then their products.
            system.clear();
            for &channel in missing.iter() {
                system.extend(missing.iter().map(|&other| self.entry(other, channel)));
            }
            system.extend(missing.iter().map(|&channel| -product[channel]));
            let (square, values) = system.split_at_mut(missing.len().pow(2));
            solve_in_place(square, values, scratch);
            for (&channel, &value) in missing.iter().zip(&*values) {
                row[channel] = value;
            }
        }

        let outputs = product.as_chunks_mut::<LANES>().0;
        for (output, strip) in outputs.iter_mut().zip(self.strips.chunks_exact(row.len())) {
            for &channel in missing.iter() {
                let term = load(simd, &strip[channel].0, 0.0) * row[channel];
                *output = (load(simd, output, 0.0) + term).to_array();
            }
        }
    }

    /// Some columns of a strip, from a multiple of four, times those values of a padded row.
    #[inline(always)]
    fn multiply<S: Simd>(
        &self,
        simd: S,
        strip: usize,
        columns: Range<usize>,
        row: &[f64],
    ) -> f64x8<S> {
        let columns = columns.start..columns.end.next_multiple_of(4);
        let entries = &self.strips[strip * row.len()..][columns.clone()];
        let values = row[columns].as_chunks::<4>().0;

        // Four sums, so that no addition waits for the one before.
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        for (entries, values) in entries.as_chunks::<4>().0.iter().zip(values) {
            for part in 0..4 {
                sums[part] += f64x8::load_array_ref(simd, &entries[part].0) * values[part];
            }
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// For each row, a multiple of one channel's signed distance from what the others imply.
    pub fn signed_residuals(&self, rows: &Matrix, channel: usize) -> Vec<f64> {
        let weights: Vec<f64> = (0..rows.nrows()).map(|j| self.entry(channel, j)).collect();
        let residual = |row: &[f64]| {
            let terms = row
                .iter()
                .zip(&weights)
                .map(|(value, weight)| value * weight);
            if row[channel].is_nan() {
                f64::NAN
            } else {
                terms.filter(|term| !term.is_nan()).sum()
            }
        };
        (0..rows.ncols())
            .map(|row| residual(rows.col_as_slice(row)))
            .collect()
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.strips[..]) + size_of_val(&self.spreads[..])
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.spreads.len() == width
            && self.strips.len() * LANES == width.next_multiple_of(LANES).pow(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn a_row_with_missing_members_is_judged_by_the_margin_of_the_rest() {
        let noise = |j: usize, row: usize| Random::new(j as u64).uniform(row as u64) - 0.5;
        let rows = Matrix::from_fn(10, 500, |j, row| noise(j, row) + noise(99, row));
        let members: Vec<usize> = (0..10).collect();
        let precision = Precision::fit(&rows, &members, 0.0);

        for missing in 0..3 {
            let rest = rows.subrows(missing, 10 - missing);
            let white = Cholesky::new(&(rest * rest.transpose() / 500.0)).whitening();
            let expected = (white.transpose() * rest.col(7)).squared_norm_l2() + missing as f64;

            let mut row = rows.col_as_slice(7).to_vec();
            row[..missing].fill(f64::NAN);
            let mut work = Workspace::new(10);
            let solved = vectorized!(simd => precision.solve(simd, &row, &mut work));
            let by_half = vectorized!(simd => precision.squared_distance(simd, &row, &mut work));
            assert!((solved - expected).abs() < 1e-9 && (by_half - expected).abs() < 1e-9);
        }
    }
}
