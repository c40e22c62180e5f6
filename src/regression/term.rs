//! The terms of a regression: the functions of one predictor, or their products over two or three.

use super::Predictor;
use super::tuning::{DEGREES, LINE_WEIGHT, TERM_WEIGHT};
use crate::linalg::{Columns, elementwise};

/// Some predictors, known by their places, and how finely they are expanded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Term {
    places: [usize; 3],
    order: usize,
    /// A place in [`DEGREES`]. At 0 the term is the product of the members' lines. Each finer one
    /// adds every product up to its degrees, those of fewer members too.
    pub resolution: usize,
    /// Whether it is the difference of two lines in place of their product.
    is_difference: bool,
}

impl Term {
    pub fn new(members: &[usize], resolution: usize) -> Self {
        Self {
            places: std::array::from_fn(|place| members[place.min(members.len() - 1)]),
            order: members.len(),
            resolution,
            is_difference: false,
        }
    }

    pub fn line(predictor: usize) -> Self {
        Self::new(&[predictor], 0)
    }

    /// The step between two lags of a slow series, of which neither may tell anything alone.
    pub fn difference(later: usize, earlier: usize) -> Self {
        Self {
            is_difference: true,
            ..Self::new(&[later, earlier], 0)
        }
    }

    pub fn members(&self) -> &[usize] {
        &self.places[..self.order]
    }

    pub fn is_line(self) -> bool {
        self.order == 1 && self.resolution == 0
    }

    /// Whether it is the other term at some resolution, with its members in any order.
    pub(super) fn is_like(self, other: Self) -> bool {
        (self.order, self.is_difference) == (other.order, other.is_difference)
            && self
                .members()
                .iter()
                .all(|member| other.members().contains(member))
    }

    /// The same at a `resolution`, or at the finest that it has.
    #[must_use]
    pub fn at(self, resolution: usize) -> Self {
        let finest = if self.is_difference {
            0
        } else {
            DEGREES[self.order - 1].len() - 1
        };
        Self {
            resolution: resolution.min(finest),
            ..self
        }
    }

    /// The -log p that it forfeits, since each of the `predictors` has many chances.
    pub fn penalty(self, predictors: usize) -> f64 {
        let weight = match self.order {
            1 if self.resolution == 0 => LINE_WEIGHT,
            1 => TERM_WEIGHT / self.resolution as f64,
            _ if self.is_difference => TERM_WEIGHT / 2.0,
            order => {
                TERM_WEIGHT / (predictors.pow(order as u32 - 1) * (self.resolution + 1)) as f64
            }
        };
        -weight.ln()
    }

    /// The columns that each resolution from `first` on adds, and where those of each one end.
    pub(super) fn columns(
        self,
        members: &[&Predictor],
        first: usize,
    ) -> (Columns<'static>, Vec<usize>) {
        if self.is_difference {
            let pairs = members[0].line().iter().zip(members[1].line());
            return (
                Columns::single(Vec::from_iter(pairs.map(|(a, b)| a - b))),
                vec![1],
            );
        }

        let degrees = &DEGREES[self.order - 1][..=self.resolution];
        let highest = |place: usize| degrees.iter().map(|own| own[place]).max().unwrap_or(1);
        let factors = members
            .iter()
            .enumerate()
            .map(|(place, member)| member.functions(highest(place)));
        let factors = Vec::from_iter(factors);

        // Each choice of a function from each member, where 0 stands for the constant.
        let mut choices = vec![Vec::new()];
        for factor in &factors {
            let longer = |choice: Vec<usize>| {
                (0..=factor.width()).map(move |function| [&choice[..], &[function]].concat())
            };
            choices = choices.into_iter().flat_map(longer).collect();
        }
        let resolution_of = |choice: &[usize]| {
            let fits =
                |degrees: &&[usize]| choice.iter().zip(*degrees).all(|(own, most)| own <= most);
            match choice.iter().all(|&function| function == 1) {
                true => Some(0),
                false => degrees[1..].iter().position(fits).map(|place| place + 1),
            }
        };
        let product = |choice: &Vec<usize>| {
            let chosen = choice
                .iter()
                .zip(&factors)
                .filter(|(function, _)| **function > 0);
            let mut chosen = chosen.map(|(function, factor)| factor.column(function - 1));
            let first = chosen.next().unwrap_or_default().to_vec();
            chosen.fold(first, |product, factor| elementwise(&product, factor))
        };

        let mut columns = Columns::empty(factors[0].rows());
        let mut ends = Vec::new();
        for resolution in first..=self.resolution {
            let own = choices[1..]
                .iter()
                .filter(|choice| resolution_of(choice) == Some(resolution));
            columns.extend(Vec::from_iter(own).into_iter().map(product));
            if resolution == 0 && self.order == 1 && members[0].is_missing_a_value {
                columns.extend([members[0].presence()]);
            }
            ends.push(columns.width());
        }
        (columns, ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::uniform_column;
    use crate::regression::orthonormal;

    #[test]
    fn each_resolution_adds_only_new_columns() {
        let [a, b] = [0, 1].map(|seed| Predictor::new(&uniform_column(2000, seed), false));
        let (columns, ends) = Term::new(&[0, 1], 3).columns(&[&a, &b], 0);
        assert_eq!(ends, [1, 13, 23, 32]);
        assert_eq!(orthonormal(columns).width(), 32);
        assert_eq!(Term::new(&[0], 6).columns(&[&a], 3).1, [4, 12, 28, 28]);
    }
}
