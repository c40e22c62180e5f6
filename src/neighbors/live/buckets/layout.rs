//! How rows and boxes are stored: in packs of eight, with one vector for each field.

use crate::numeric::lanes::LANES;

/// The most rows in a bucket: one for each bit of a mask.
pub(super) const CAPACITY: usize = 64;

/// One field of eight rows or boxes.
pub(super) type Lanes = [f64; LANES];

/// Up to [`CAPACITY`] nearby rows.
///
/// A row of `width` axes has `width + 2` fields: its coordinates, its reach and its id.
#[derive(Clone, Default)]
pub(super) struct Bucket {
    pub fields: Vec<Lanes>,
    /// Each row's count.
    pub counts: Vec<u32>,
}

impl Bucket {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn nbytes(&self) -> usize {
        size_of::<Self>()
            + self.fields.capacity() * size_of::<Lanes>()
            + self.counts.capacity() * size_of::<u32>()
    }

    #[inline(always)]
    pub fn packs(&self, width: usize) -> Packs<'_> {
        Packs {
            rest: &self.fields,
            size: width + 2,
        }
    }

    #[inline(always)]
    pub fn pack(&self, width: usize, pack: usize) -> &[Lanes] {
        &self.fields[pack * (width + 2)..][..width + 2]
    }

    /// The fields of the row at `place`.
    #[inline]
    pub fn row(&self, width: usize, place: usize) -> impl Iterator<Item = f64> {
        let pack = self.pack(width, place / LANES);
        pack.iter().map(move |field| field[place % LANES])
    }

    #[inline(always)]
    pub fn id(&self, width: usize, place: usize) -> usize {
        // A signed conversion is one instruction on every processor.
        self.fields[place / LANES * (width + 2) + width + 1][place % LANES] as i64 as usize
    }

    #[inline(always)]
    pub fn field_mut(&mut self, width: usize, place: usize, field: usize) -> &mut f64 {
        &mut self.fields[place / LANES * (width + 2) + field][place % LANES]
    }

    /// Appends a row, and returns its place.
    #[inline]
    pub fn push(&mut self, width: usize, row: impl Iterator<Item = f64>, count: u32) -> usize {
        let place = self.len();
        if place.is_multiple_of(LANES) {
            self.fields.reserve_exact(width + 2);
            self.counts.reserve_exact(LANES);
            let empty_pack = (0..width + 2).map(|field| [Self::padding(width, field); LANES]);
            self.fields.extend(empty_pack);
        }

        let pack = &mut self.fields[place / LANES * (width + 2)..];
        for (field, value) in pack.iter_mut().zip(row) {
            field[place % LANES] = value;
        }
        self.counts.push(count);
        place
    }

    /// Removes a row, and moves the last one to its place.
    #[inline]
    pub fn swap_remove(&mut self, width: usize, place: usize) {
        let last = self.len() - 1;
        for field in 0..width + 2 {
            let padding = Self::padding(width, field);
            let value = std::mem::replace(self.field_mut(width, last, field), padding);
            if place != last {
                *self.field_mut(width, place, field) = value;
            }
        }

        self.counts.swap_remove(place);
        self.fields.truncate(last.div_ceil(LANES) * (width + 2));
    }

    /// A lane with no row is infinitely far away, and has a negative reach and id.
    fn padding(width: usize, field: usize) -> f64 {
        if field < width {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        }
    }
}

/// Bounding boxes.
///
/// A box of `width` axes has `2 width + 1` fields: the least and the greatest value on each axis,
/// and then the longest reach. So field f of a box bounds field f / 2 of its rows.
#[derive(Clone, Default)]
pub(super) struct Boxes {
    fields: Vec<Lanes>,
}

impl Boxes {
    pub fn nbytes(&self) -> usize {
        self.fields.capacity() * size_of::<Lanes>()
    }

    #[inline(always)]
    pub fn packs(&self, width: usize) -> Packs<'_> {
        Packs {
            rest: &self.fields,
            size: 2 * width + 1,
        }
    }

    #[inline(always)]
    pub fn pack(&self, width: usize, pack: usize) -> &[Lanes] {
        &self.fields[pack * (2 * width + 1)..][..2 * width + 1]
    }

    /// Appends eight empty boxes.
    pub fn add_pack(&mut self, width: usize) {
        let empty_pack = (0..2 * width + 1).map(|field| [Self::empty_bound(width, field); LANES]);
        self.fields.extend(empty_pack);
    }

    /// The length of a box on one axis.
    pub fn side(&self, width: usize, index: usize, axis: usize) -> f64 {
        let pack = self.pack(width, index / LANES);
        pack[2 * axis + 1][index % LANES] - pack[2 * axis][index % LANES]
    }

    #[inline]
    pub fn longest_reach(&self, width: usize, index: usize) -> f64 {
        self.pack(width, index / LANES)[2 * width][index % LANES]
    }

    #[inline(always)]
    pub fn set(&mut self, width: usize, index: usize, field: usize, value: f64) {
        self.fields[index / LANES * (2 * width + 1) + field][index % LANES] = value;
    }

    #[inline]
    pub fn is_lower_bound(width: usize, field: usize) -> bool {
        field.is_multiple_of(2) && field < 2 * width
    }

    /// A field of a box that holds no row.
    #[inline]
    pub fn empty_bound(width: usize, field: usize) -> f64 {
        if Self::is_lower_bound(width, field) {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        }
    }
}

/// One pack after another. `chunks_exact` would divide first, which costs more than a short scan.
pub(super) struct Packs<'a> {
    rest: &'a [Lanes],
    size: usize,
}

impl<'a> Iterator for Packs<'a> {
    type Item = &'a [Lanes];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [Lanes]> {
        self.rest.split_off(..self.size)
    }
}
