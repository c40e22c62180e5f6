//! Searching sorted values eight at a time.

use super::lanes::*;
use super::sort::sort;
use crate::runtime::parallel;

/// Sorted values under a static B-tree. A step compares a whole node at once and has no branch, and several
/// searches advance together so that their loads overlap.
#[derive(Clone)]
pub(crate) struct Sorted {
    /// The levels, each of which ends in infinity. Each value of a level is the greatest of a node in the next.
    nodes: Vec<f64>,
    /// Where each level starts, from the root down. A node fills one cache line, so they start on one.
    starts: Vec<usize>,
    len: usize,
}

impl Sorted {
    /// Sorts the values, of which none may be NaN.
    pub fn new(values: &[f64]) -> Self {
        let mut nodes: Vec<f64> = Vec::with_capacity(
            values.len() + values.len() / (LANES - 1) + LANES * (values.len().max(1).ilog2() as usize / 3 + 3),
        );
        nodes.resize(nodes.as_ptr().align_offset(size_of::<[f64; LANES]>()) % LANES, 0.0);
        let (mut starts, mut len) = (vec![nodes.len()], values.len());
        nodes.extend_from_slice(values);
        sort(&mut nodes[starts[0]..]);
        loop {
            let start = starts[0];
            nodes.resize(start + (len / LANES + 1) * LANES, f64::INFINITY);
            len /= LANES;
            if len == 0 {
                return Self { nodes, starts, len: values.len() };
            }
            starts.insert(0, nodes.len());
            (1..=len).for_each(|node| nodes.push(nodes[start + node * LANES - 1]));
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.nodes[self.starts[self.starts.len() - 1]..][..self.len]
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }

    /// For each of `N` searches, how many leading values satisfy `before(search, values)`. Infinity must not.
    #[inline(always)]
    pub fn partition_points<S: Simd, const N: usize>(
        &self,
        simd: S,
        before: impl Fn(usize, f64x8<S>) -> mask64x8<S>,
    ) -> [usize; N] {
        let mut places = [0; N];
        for &start in &self.starts {
            let level = self.nodes[start..].as_chunks::<LANES>().0;
            for (search, place) in places.iter_mut().enumerate() {
                let passed = before(search, f64x8::load_array_ref(simd, &level[*place]));
                *place = *place * LANES + passed.to_bitmask().count_ones() as usize;
            }
        }
        places
    }

    /// For each of a few probes, how many of the values are below it.
    #[inline(always)]
    pub fn places_of<S: Simd, const N: usize>(&self, simd: S, probes: &[f64; N]) -> [usize; N] {
        self.partition_points(
            simd,
            #[inline(always)]
            |search, node| node.simd_lt(probes[search]),
        )
    }

    /// Calls `visit`, for each probe in order, with how many of the values are below it.
    pub fn visit_places(&self, probes: &[f64], mut visit: impl FnMut(usize)) {
        vectorized!(simd => {
            let (chunks, tail) = probes.as_chunks::<{ 2 * LANES }>();
            for chunk in chunks {
                for place in self.places_of(simd, chunk) {
                    visit(place);
                }
            }
            for &probe in tail {
                visit(self.places_of(simd, &[probe])[0]);
            }
        });
    }

    /// For each probe, a function of how many of the values are below it.
    pub fn map_places<T: Send + Default + Clone>(&self, probes: &[f64], map: impl Fn(usize) -> T + Sync) -> Vec<T> {
        parallel::map_values(probes, |probes, output| {
            let mut next = 0;
            self.visit_places(probes, |place| {
                output[next] = map(place);
                next += 1;
            });
        })
    }

    /// The place of each of the very values that were sorted, with equal ones in the order given.
    pub fn distinct_ranks(&self, values: &[f64]) -> Vec<u32> {
        let mut ranks = self.map_places(values, |place| place as u32);
        if self.values().windows(2).any(|pair| pair[0] == pair[1]) {
            let mut taken = vec![0; values.len()];
            for rank in &mut ranks {
                let earlier = &mut taken[*rank as usize];
                *rank += std::mem::replace(earlier, *earlier + 1);
            }
        }
        ranks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_match_a_binary_search() {
        for len in [0, 1, 7, 8, 9, 63, 64, 65, 512, 700] {
            let values: Vec<f64> = (0..len).map(|i| f64::from(i / 3)).collect();
            let probes: Vec<f64> = (-2..len).map(|i| f64::from(i) / 2.0).collect();
            let expected: Vec<usize> =
                probes.iter().map(|probe| values.partition_point(|value| value < probe)).collect();
            assert_eq!(Sorted::new(&values).map_places(&probes, |place| place), expected);
        }
    }
}
