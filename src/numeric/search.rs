//! Searching sorted values eight at a time.

use super::lanes::*;
use super::runs::Runs;
use super::sort::sort;
use crate::runtime::parallel;

/// Sorted values under a static B-tree. A step compares a whole node at once and has no branch, and
/// several searches advance together so that their loads overlap.
#[derive(Clone)]
pub(crate) struct Sorted {
    /// The levels, each of which ends in infinity. Each value of a level is the greatest of a node
    /// in the next.
    nodes: Runs,
    /// The node at which each level starts, from the root down.
    starts: Vec<usize>,
    len: usize,
}

impl Sorted {
    /// Sorts the values, of which none may be NaN.
    pub fn new(values: &[f64]) -> Self {
        let lens = || {
            std::iter::successors(Some(values.len()), |len| {
                Some(len / LANES).filter(|&len| len > 0)
            })
        };
        let mut nodes = Runs::filled(lens().map(|len| len / LANES + 1).sum(), 0.0);
        let (flat, mut starts, mut start) = (nodes.as_flattened_mut(), Vec::new(), 0);
        flat[..values.len()].copy_from_slice(values);
        sort(&mut flat[..values.len()]);
        for len in lens() {
            let end = start + (len / LANES + 1) * LANES;
            flat[start + len..end].fill(f64::INFINITY);
            (0..len / LANES)
                .for_each(|node| flat[end + node] = flat[start + (node + 1) * LANES - 1]);
            starts.insert(0, start / LANES);
            start = end;
        }
        Self {
            nodes,
            starts,
            len: values.len(),
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.nodes.as_flattened()[..self.len]
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }

    /// For each search, how many leading values satisfy `before(search, values)`. Infinity must
    /// not. `places` must start as zeros.
    #[inline(always)]
    pub fn partition_points<S: Simd, T>(
        &self,
        simd: S,
        searches: &[T],
        places: &mut [u32],
        before: impl Fn(&T, f64x8<S>) -> mask64x8<S>,
    ) {
        for &start in &self.starts {
            let level = &self.nodes[start..];
            for (search, place) in searches.iter().zip(&mut *places) {
                let passed = before(search, f64x8::load_array_ref(simd, &level[*place as usize]));
                *place = *place * LANES as u32 + passed.to_bitmask().count_ones();
            }
        }
    }

    /// For each of up to `N` probes, how many of the values are below it.
    #[inline(always)]
    pub fn places_of<S: Simd, const N: usize>(&self, simd: S, probes: &[f64]) -> [u32; N] {
        let mut places = [0; N];
        self.partition_points(
            simd,
            probes,
            &mut places,
            #[inline(always)]
            |&probe, node| node.simd_lt(probe),
        );
        places
    }

    /// Calls `visit`, for each probe in order, with how many of the values are below it.
    pub fn visit_places(&self, probes: &[f64], mut visit: impl FnMut(usize)) {
        const TOGETHER: usize = 64;
        vectorized!(simd => for probes in probes.chunks(TOGETHER) {
            for &place in &self.places_of::<_, TOGETHER>(simd, probes)[..probes.len()] {
                visit(place as usize);
            }
        });
    }

    /// For each probe, a function of how many of the values are below it.
    pub fn map_places<T: Send + Default + Clone>(
        &self,
        probes: &[f64],
        map: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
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
        if any_step(self.values(), |value, next| value == next) {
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
            let expected: Vec<usize> = probes
                .iter()
                .map(|probe| values.partition_point(|value| value < probe))
                .collect();
            assert_eq!(
                Sorted::new(&values).map_places(&probes, |place| place),
                expected
            );
        }
    }
}
