//! Seeded random orders.

use super::random::Random;

/// Draws from a table of random numbers in turn.
pub(crate) struct Shuffler {
    random: Random,
    draws: u64,
}

impl Shuffler {
    pub fn new(random: Random) -> Self {
        Self { random, draws: 0 }
    }

    /// A whole number below `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.draws += 1;
        (self.random.bits(self.draws - 1) % bound as u64) as usize
    }

    /// Fisher and Yates's shuffle.
    pub fn shuffled<T: Clone>(&mut self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// For each of so many rows, the row of its own stratum that takes its place.
    pub fn within(&mut self, strata: &[Vec<usize>], rows: usize) -> Vec<usize> {
        let mut sources = Vec::from_iter(0..rows);
        for stratum in strata {
            for (&place, row) in stratum.iter().zip(self.shuffled(stratum)) {
                sources[place] = row;
            }
        }
        sources
    }
}
