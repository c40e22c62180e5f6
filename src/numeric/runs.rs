//! Runs of eight floats that each fill a cache line. A load that straddles two lines costs double.

use std::ops::{Deref, DerefMut};

use super::lanes::LANES;

pub(crate) struct Runs {
    values: Vec<f64>,
    /// The place of the first value that starts a cache line.
    first: usize,
}

impl Runs {
    /// `len` runs of one value.
    pub fn filled(len: usize, value: f64) -> Self {
        // One run more leaves room to skip to the start of a line.
        let mut values = vec![value; (len + 1) * LANES];
        let first = values.as_ptr().align_offset(size_of::<[f64; LANES]>()) % LANES;
        values.truncate(first + len * LANES);
        Self { values, first }
    }
}

impl Clone for Runs {
    fn clone(&self) -> Self {
        let mut copy = Self::filled(self.len(), 0.0);
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Runs {
    type Target = [[f64; LANES]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.values[self.first..].as_chunks().0
    }
}

impl DerefMut for Runs {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.values[self.first..].as_chunks_mut().0
    }
}
