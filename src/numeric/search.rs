//! Searching sorted values eight at a time.

use super::guide::Guide;
use super::lanes::*;
use super::runs::Runs;
use super::sort::sort;
use crate::runtime::parallel;

/// Searches that advance together, so that their loads overlap.
pub(crate) const TOGETHER: usize = 64;

/// Sorted values, with two ways to search them. A [`Guide`] points at eight values that nearly
/// always hold the answer. Where they do not, a static B-tree finds it. Each step compares eight
/// values at once, and has no branch.
#[derive(Clone)]
pub(crate) struct Sorted {
    /// The levels of the tree from the leaves up, each of which ends in infinity. Each value of a
    /// level is the greatest of a node in the one below.
    nodes: Runs,
    /// The node at which each level starts, from the root down.
    starts: Vec<usize>,
    guide: Guide,
    len: usize,
}

impl Sorted {
    /// Sorts the values, of which none may be NaN.
    pub fn new(values: &[f64]) -> Self {
        let len = values.len();
        let next_len = |len: &usize| Some(len / LANES).filter(|&len| len > 0);
        let level_lens = Vec::from_iter(std::iter::successors(Some(len), next_len));
        let mut nodes = Runs::filled(level_lens.iter().map(|len| len / LANES + 1).sum(), 0.0);

        let flat = nodes.as_flattened_mut();
        flat[..len].copy_from_slice(values);
        sort(&mut flat[..len]);

        let mut starts = Vec::new();
        let mut start = 0;
        for len in level_lens {
            let end = start + (len / LANES + 1) * LANES;
            flat[start + len..end].fill(f64::INFINITY);
            for node in 0..len / LANES {
                flat[end + node] = flat[start + (node + 1) * LANES - 1];
            }
            starts.insert(0, start / LANES);
            start = end;
        }

        Self {
            guide: Guide::new(&flat[..len]),
            nodes,
            starts,
            len,
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.nodes.as_flattened()[..self.len]
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + self.guide.nbytes()
    }

    /// For each of up to [`TOGETHER`] searches, how many leading values satisfy
    /// `before(search, values)`. Infinity must not. `near` is about where they stop.
    #[inline(always)]
    pub fn partition_points<S: Simd, T>(
        &self,
        simd: S,
        searches: &[T],
        places: &mut [u32],
        near: impl Fn(&T) -> f64,
        before: impl Fn(&T, f64x8<S>) -> mask64x8<S>,
    ) {
        let places = &mut places[..searches.len()];
        for (search, place) in searches.iter().zip(&mut *places) {
            *place = self.guide.bucket(near(search));
        }

        // The answer is among the eight if the first of them passes and the last does not.
        let values = self.nodes.as_flattened();
        let mut missed = 0u64;
        for (index, (search, place)) in searches.iter().zip(&mut *places).enumerate() {
            let start = self.guide.start(*place);
            let eight = f64x8::from_slice(simd, &values[start as usize..][..LANES]);
            let passed = before(search, eight).to_bitmask().count_ones();
            *place = start + passed;

            missed |= u64::from(passed.is_multiple_of(LANES as u32)) << index;
        }
        if missed == 0 {
            return;
        }

        for index in SetBits(missed) {
            places[index] = 0;
        }
        for &start in &self.starts {
            let level = &self.nodes[start..];
            for index in SetBits(missed) {
                let node = f64x8::load_array_ref(simd, &level[places[index] as usize]);
                let passed = before(&searches[index], node).to_bitmask().count_ones();
                places[index] = places[index] * LANES as u32 + passed;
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
            |&probe| probe,
            #[inline(always)]
            |&probe, node| node.simd_lt(probe),
        );
        places
    }

    /// Calls `visit`, for each probe in order, with how many of the values are below it.
    pub fn visit_places(&self, probes: &[f64], mut visit: impl FnMut(usize)) {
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
            // Even values suit the guide, and the others need the tree.
            let bends: [fn(f64) -> f64; 4] =
                [|x| x, |x| x.exp(), |x| (x / 20.0).floor(), |x| x * 4e305];
            for bend in bends {
                let values = Vec::from_iter((0..len).map(|i| bend(f64::from(i / 3))));
                let probes = Vec::from_iter((-2..len).map(|i| bend(f64::from(i) / 2.0)));
                let place = |probe| values.partition_point(|value| value < probe);
                assert_eq!(
                    Sorted::new(&values).map_places(&probes, |place| place),
                    Vec::from_iter(probes.iter().map(place))
                );
            }
        }
    }
}
