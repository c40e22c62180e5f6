//! How far channels are from what the others imply, under a Gaussian model of them all.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::numeric::lanes::*;
use crate::runtime::checkpoint;

/// Keeps the covariance of duplicated channels invertible, and is far below any sensor's noise.
const RIDGE: f64 = 1e-9;
/// Rounds of filling a reference's missing values from the model, and fitting it again.
const FILLING_ROUNDS: usize = 4;

/// Eight values on one cache line, so that one access loads them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct Line(pub [f64; LANES]);

/// The inverse of a covariance matrix. Channels that are not members have zero rows and columns.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Precision {
    /// Strips of eight rows, one after another, each by columns. Both sides are padded to a
    /// multiple of eight.
    pub strips: Vec<Line>,
    /// Each channel's standard deviation given the others, or NaN if it is not a member.
    pub spreads: Vec<f64>,
}

/// Room for one row, padded to a multiple of eight.
pub(crate) struct Workspace {
    row: Vec<f64>,
    product: Vec<f64>,
    missing: Vec<usize>,
}

impl Workspace {
    pub fn new(width: usize) -> Self {
        let zeros = vec![0.0; width.next_multiple_of(LANES)];
        Self {
            row: zeros.clone(),
            product: zeros,
            missing: Vec::new(),
        }
    }
}

impl Precision {
    /// Fits to centered rows, which are the columns of `rows`. There is no model of fewer than two
    /// members.
    pub fn fit(rows: &DMatrix<f64>, members: &[usize]) -> Self {
        let mut filled = rows.map(|value| if value.is_nan() { 0.0 } else { value });
        let mut precision = Self::of_complete(&filled, members);
        let is_gappy = |row: &usize| members.iter().any(|&member| rows[(member, *row)].is_nan());
        let gappy: Vec<usize> = (0..rows.ncols()).filter(is_gappy).collect();
        let mut work = Workspace::new(rows.nrows());
        for _ in 0..if gappy.is_empty() { 0 } else { FILLING_ROUNDS } {
            for &row in &gappy {
                checkpoint();
                vectorized!(simd => precision.complete(simd, rows.column(row).as_slice(), &mut work));
                filled
                    .column_mut(row)
                    .copy_from_slice(&work.row[..rows.nrows()]);
            }
            precision = Self::of_complete(&filled, members);
        }
        precision
    }

    fn of_complete(rows: &DMatrix<f64>, members: &[usize]) -> Self {
        checkpoint();
        let padded = rows.nrows().next_multiple_of(LANES);
        let (mut strips, mut spreads) = (
            vec![Line::default(); padded * padded / LANES],
            vec![f64::NAN; rows.nrows()],
        );
        let chosen = rows.select_rows(members);
        let covariance = &chosen * chosen.transpose() / rows.ncols() as f64;
        let ridged = covariance + DMatrix::identity(members.len(), members.len()) * RIDGE;
        if let Some(factor) = ridged.cholesky().filter(|_| members.len() > 1) {
            let inverse = factor.inverse();
            for (i, &row) in members.iter().enumerate() {
                spreads[row] = inverse[(i, i)].sqrt().recip();
                for (j, &column) in members.iter().enumerate() {
                    strips[row / LANES * padded + column].0[row % LANES] = inverse[(i, j)];
                }
            }
        }
        Self { strips, spreads }
    }

    /// Writes each member's distance from what the others imply, in its standard deviations, and
    /// returns Hotelling's T². A missing member is taken to be just what the others imply, so it
    /// neither raises nor hides an alarm.
    #[inline(always)]
    pub fn misses<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        misses: &mut [f64],
        work: &mut Workspace,
    ) -> f64 {
        if !self.complete(simd, row, work) {
            misses.fill(f64::NAN);
            return f64::NAN;
        }
        let (spreads, product) = (&self.spreads[..misses.len()], &work.product[..misses.len()]);
        for channel in 0..misses.len() {
            misses[channel] = product[channel].abs() * spreads[channel];
        }
        for &channel in &work.missing {
            misses[channel] = f64::NAN;
        }
        let mut sum = f64x8::splat(simd, 0.0);
        for start in (0..work.row.len()).step_by(LANES) {
            sum += load(simd, &work.row[start..], 0.0) * load(simd, &work.product[start..], 0.0);
        }
        // On average a member adds 1.
        sum.to_array().iter().sum::<f64>() + work.missing.len() as f64
    }

    /// Fills in the row's missing members and multiplies it by the matrix. Fails if no member is
    /// present.
    #[inline(always)]
    fn complete<S: Simd>(&self, simd: S, row: &[f64], work: &mut Workspace) -> bool {
        let (spreads, copy) = (&self.spreads[..row.len()], &mut work.row[..row.len()]);
        let (mut members, mut missing) = (0, 0);
        for channel in 0..row.len() {
            let (is_member, is_missing) = (!spreads[channel].is_nan(), row[channel].is_nan());
            copy[channel] = if is_missing { 0.0 } else { row[channel] };
            members += usize::from(is_member);
            missing += usize::from(is_member & is_missing);
        }
        work.missing.clear();
        if missing == members {
            return false;
        }
        self.multiply(simd, work);
        if missing > 0 {
            work.missing.extend(
                (0..row.len())
                    .filter(|&channel| row[channel].is_nan() && !spreads[channel].is_nan()),
            );
            if !self.fill(work) {
                return false;
            }
            let strips = self.strips.chunks_exact(work.row.len());
            for (output, strip) in work
                .product
                .as_chunks_mut::<LANES>()
                .0
                .iter_mut()
                .zip(strips)
            {
                for &channel in &work.missing {
                    *output = (load(simd, output, 0.0)
                        + load(simd, &strip[channel].0, 0.0) * work.row[channel])
                        .to_array();
                }
            }
        }
        true
    }

    /// Sets the missing values to their conditional means, which make their entries of the product
    /// zero.
    fn fill(
        &self,
        Workspace {
            row,
            product,
            missing,
        }: &mut Workspace,
    ) -> bool {
        let entry = |i: usize, j: usize| {
            self.strips[missing[i] / LANES * row.len() + missing[j]].0[missing[i] % LANES]
        };
        let Some(factor) = DMatrix::from_fn(missing.len(), missing.len(), entry).cholesky() else {
            return false;
        };
        let mut values = DVector::from_fn(missing.len(), |i, _| -product[missing[i]]);
        factor.solve_mut(&mut values);
        missing
            .iter()
            .zip(&values)
            .for_each(|(&channel, &value)| row[channel] = value);
        true
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, work: &mut Workspace) {
        let outputs = work.product.as_chunks_mut::<LANES>().0;
        let inputs = &work.row.as_chunks::<4>().0[..self.spreads.len().div_ceil(4)];
        for (output, strip) in outputs
            .iter_mut()
            .zip(self.strips.chunks_exact(work.row.len()))
        {
            // Four sums, so that no addition waits for the one before.
            let mut sums = [f64x8::splat(simd, 0.0); 4];
            for (columns, values) in strip.as_chunks::<4>().0.iter().zip(inputs) {
                for part in 0..4 {
                    sums[part] += f64x8::load_array_ref(simd, &columns[part].0) * values[part];
                }
            }
            *output = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
        }
    }

    /// For each row, a multiple of the channel's signed distance from what the others imply.
    pub fn residuals(&self, rows: &DMatrix<f64>, channel: usize) -> Vec<f64> {
        let padded = rows.nrows().next_multiple_of(LANES);
        let weights = &self.strips[channel / LANES * padded..];
        let residual = |row: &[f64]| {
            let terms = row
                .iter()
                .zip(weights)
                .map(|(value, weights)| value * weights.0[channel % LANES]);
            if row[channel].is_nan() {
                f64::NAN
            } else {
                terms.filter(|term| !term.is_nan()).sum()
            }
        };
        rows.as_slice()
            .chunks_exact(rows.nrows())
            .map(residual)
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
