//! Moving the marked lanes of a vector to its front, which is the heart of sorting and splitting.
//!
//! AVX-512 has an instruction for it. With AVX2 one table lookup and one permutation do four lanes,
//! in a third of the time that the portable form takes for eight. So vectors are packed a register
//! at a time.

use super::lanes::*;

/// Writes the lanes whose bit of `marks` is set to `output` from `at`, and returns where they end.
/// Up to seven further values are overwritten.
#[inline(always)]
pub(crate) fn store_marked<S: Simd>(
    values: f64x8<S>,
    marks: u8,
    output: &mut [f64],
    at: usize,
) -> usize {
    let end = at + marks.count_ones() as usize;
    match output.get_mut(at..at + LANES) {
        Some(room) => pack(values, marks, room),
        None => {
            let mut room = [0.0; LANES];
            pack(values, marks, &mut room);
            store_last(room, &mut output[at..end]);
        }
    }
    end
}

/// The same for the lanes that a mask selects.
#[inline(always)]
pub(crate) fn store_selected<S: Simd>(
    values: f64x8<S>,
    mask: mask64x8<S>,
    output: &mut [f64],
    at: usize,
) -> usize {
    store_marked(values, mask.to_bitmask() as u8, output, at)
}

#[inline(always)]
fn pack<S: Simd>(values: f64x8<S>, marks: u8, room: &mut [f64]) {
    let width = S::f64s::LEN;
    for first in (0..LANES).step_by(width) {
        let register = S::f64s::from_slice(values.simd, &values.as_slice()[first..first + width]);
        let own_marks = u64::from(marks) >> first & ((1 << width) - 1);
        let packed = permuted(values.simd, register, own_marks).unwrap_or_else(
            #[inline(always)]
            || {
                // The merging form avoids a false dependency that slows the other on AMD chips.
                register.compress_merge(S::mask64s::from_bitmask(values.simd, own_marks), register)
            },
        );

        let earlier = (u64::from(marks) & ((1 << first) - 1)).count_ones() as usize;
        packed.store_slice(&mut room[earlier.min(first)..][..width]);
    }
}

#[cold]
fn store_last(values: [f64; LANES], output: &mut [f64]) {
    output.copy_from_slice(&values[..output.len()]);
}

/// A register with the lanes below `pivot` first and the others after, and how many are below.
#[inline(always)]
pub(super) fn parted<S: Simd>(simd: S, register: S::f64s, pivot: f64) -> (S::f64s, usize) {
    let is_below = register.simd_lt(pivot);
    let marks = is_below.to_bitmask();
    let parted = permuted(simd, register, marks).unwrap_or_else(
        #[inline(always)]
        || {
            register.compress_merge(
                is_below,
                register.compress_merge(!is_below, register).reverse(),
            )
        },
    );
    (parted, marks.count_ones() as usize)
}

/// On AVX2, the register with its marked lanes first and then the others.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn permuted<S: Simd>(simd: S, register: S::f64s, marks: u64) -> Option<S::f64s> {
    use std::arch::x86_64::{__m256, _mm256_permutevar8x32_ps};

    use fearless_simd::{f32x8, f64x4, i32x8};

    /// For each four marks, where each half of each lane comes from.
    static SOURCES: [[i32; 8]; 16] = {
        let mut sources = [[0; 8]; 16];
        let mut marks = 0;
        while marks < 16 {
            let mut place = 0;
            // Each lane has two turns: one if it is marked, and a later one if it is not.
            let mut turn = 0;
            while turn < 8 {
                let lane = turn % 4;
                if (marks >> lane & 1 == 1) == (turn < 4) {
                    sources[marks][place] = 2 * lane;
                    sources[marks][place + 1] = 2 * lane + 1;
                    place += 2;
                }
                turn += 1;
            }
            marks += 1;
        }
        sources
    };

    fearless_simd::kernel!(
        #[inline(always)]
        fn permute(avx2: Avx2, halves: __m256, marks: usize) -> __m256 {
            _mm256_permutevar8x32_ps(
                halves,
                i32x8::load_array_ref(avx2, &SOURCES[marks % 16]).into(),
            )
        }
    );

    let avx2 = simd.level().as_avx2().filter(|_| S::f64s::LEN == 4)?;
    let halves: f32x8<_> = f64x4::from_slice(avx2, register.as_slice()).bitcast();
    let permuted: f32x8<_> = permute(avx2, halves.into(), marks as usize).simd_into(avx2);
    Some(S::f64s::from_slice(
        simd,
        permuted.bitcast::<f64x4<_>>().as_slice(),
    ))
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn permuted<S: Simd>(_: S, _: S::f64s, _: u64) -> Option<S::f64s> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_of_marks_keeps_its_lanes_in_order() {
        let values: [f64; LANES] = std::array::from_fn(|lane| lane as f64);
        for marks in 0..=u8::MAX {
            let expected: Vec<f64> = (0..8)
                .filter(|lane| marks >> lane & 1 == 1)
                .map(f64::from)
                .collect();
            for room in [expected.len(), LANES] {
                let mut output = vec![0.0; room];
                let end = vectorized!(simd => {
                    store_marked(f64x8::load_array(simd, values), marks, &mut output, 0)
                });
                assert_eq!(output[..end], expected);
            }
        }
    }
}
