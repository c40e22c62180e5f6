//! The coordinates in which the default measures dependence. No step changes the dependence.

use std::borrow::Cow;
use std::ops::Range;

use super::MarginalMap;
use super::basis::features;
use super::gaussian::{Whitening, covariance, residuals, whitening};
use super::ties::Levels;
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::runtime::parallel;
use crate::sample::{Sample, Sides, views};

/// The noise that breaks the ties of atoms while leaving them apart.
const TREMOR: f64 = 1e-9;
/// The distance between two labels, which is more than that between any two normal scores.
const LABEL_GAP: f64 = 16.0;
/// The regression on the conditions takes at most one function of them for so many rows.
const ROWS_PER_FEATURE: usize = 16;

/// A sample with margins of one scale and no ties.
pub(crate) struct Scores {
    pub sample: Sample<'static>,
    pub sides: Sides,
    /// Whether each column is made of separate clumps. A linear map would smear them.
    clumped: Vec<bool>,
}

/// One column of [`Scores`].
enum Scored<'a> {
    /// Labels or heavy ties, kept apart.
    Clumped(Vec<f64>),
    /// Normal scores, and the values that they came from, with any ties spread.
    Smooth(Vec<f64>, Cow<'a, [f64]>),
}

impl<'a> Scored<'a> {
    /// Ties are clumps if the commonest value has the share `heavy` of the rows.
    fn new(sample: &'a Sample, axis: usize, is_label: bool, heavy: f64, random: Random) -> Self {
        let (column, ascending) = (&sample.columns[axis][..], sample.ascending(axis));
        let scores = |column: &[f64], ascending: &[f64]| {
            MarginalMap::normal_scores(ascending)
                .apply(column)
                .into_owned()
        };
        let clumped = |values: Vec<f64>| {
            let tremble = |(value, &row): (f64, &u64)| value + TREMOR * random.uniform(row);
            Self::Clumped(
                values
                    .into_iter()
                    .zip(&*sample.numbers)
                    .map(tremble)
                    .collect(),
            )
        };
        if is_label {
            let codes = Levels::all(&ascending).codes(column);
            return clumped(codes.into_iter().map(|code| LABEL_GAP * code).collect());
        }
        match Levels::new(&ascending) {
            None => Self::Smooth(scores(column, &ascending), Cow::Borrowed(column)),
            Some(levels) if levels.heaviest() >= heavy => clumped(scores(column, &ascending)),
            Some(levels) => {
                let spread = levels.spread(column, None, &sample.numbers, random);
                Self::Smooth(scores(&spread, &sorted(&spread)), Cow::Owned(spread))
            }
        }
    }

    /// The values at unit variance, if they are smooth and have none that is wild.
    fn linear(&self) -> Option<Vec<f64>> {
        let Self::Smooth(_, values) = self else {
            return None;
        };
        Some(
            MarginalMap::standard_if_tame(values)?
                .apply(values)
                .into_owned(),
        )
    }

    fn into_scores(self) -> Vec<f64> {
        let (Self::Clumped(scores) | Self::Smooth(scores, _)) = self;
        scores
    }
}

impl Scores {
    pub fn new(sample: &Sample, sides: &Sides, labels: &[bool], random: Random) -> Self {
        // Scalars gain little from regression, so their ties are best left apart. Vectors depend on
        // it.
        let heavy = if sides.width() == 2 {
            f64::max(0.01, 8.0 / sample.len() as f64)
        } else {
            0.25
        };
        let score = |axis: usize| {
            Scored::new(
                sample,
                axis,
                labels[axis],
                heavy,
                random.branch(axis as u64),
            )
        };
        let columns = parallel::map(0..sample.width(), score);
        let clumped = columns
            .iter()
            .map(|column| matches!(column, Scored::Clumped(_)))
            .collect();
        let linear: Option<Vec<Vec<f64>>> = columns.iter().map(Scored::linear).collect();
        let mut columns: Vec<Vec<f64>> = columns.into_iter().map(Scored::into_scores).collect();
        // Warping bends sharp edges and linear relations, so tame columns stay as they are unless
        // it reveals more.
        let log_volume = |columns: &[Vec<f64>]| {
            let covariance = covariance(&views(columns));
            Whitening::new(&covariance).log_volume(0)
                - 0.5 * covariance.diagonal().map(f64::ln).sum()
        };
        if let Some(linear) =
            linear.filter(|linear| log_volume(linear) < log_volume(&columns) + 0.005)
        {
            columns = linear;
        }
        let sample = Sample::new(
            columns.into_iter().map(Cow::Owned).collect(),
            sample.numbers.to_vec().into(),
        );
        let mut scores = Self {
            sample,
            sides: sides.clone(),
            clumped,
        };
        scores.tidy();
        scores
    }

    /// Drops the columns that others of their group, or the conditions, determine. Puts clumped
    /// sides first.
    fn tidy(&mut self) {
        let covariance = covariance(&self.sample.views());
        let free = |axes: Range<usize>, known: &[usize]| {
            let determined =
                whitening(&covariance, known, &axes.clone().collect::<Vec<_>>()).determined;
            axes.zip(&determined[known.len()..])
                .filter(|(_, determined)| !**determined)
                .map(|(axis, _)| axis)
                .collect::<Vec<_>>()
        };
        let given = free(self.sides.given_range(), &[]);
        let mut sides: Vec<Vec<usize>> = self
            .sides
            .ranges()
            .into_iter()
            .map(|axes| free(axes, &given))
            .collect();
        sides.retain(|axes| !axes.is_empty());
        sides.sort_by_key(|axes| !axes.iter().any(|&axis| self.clumped[axis]));
        self.sides = Sides {
            widths: sides.iter().map(Vec::len).collect(),
            given: given.len(),
        };
        let axes: Vec<usize> = sides.into_iter().flatten().chain(given).collect();
        self.sample.columns = axes
            .iter()
            .map(|&axis| std::mem::take(&mut self.sample.columns[axis]))
            .collect();
        self.clumped = axes.iter().map(|&axis| self.clumped[axis]).collect();
    }

    pub fn is_clumped(&self, axes: Range<usize>) -> bool {
        self.clumped[axes].contains(&true)
    }

    /// Each group less its regression on the conditions, and whitened. The dependence is the same,
    /// since the conditions fix what was taken away, but a common cause no longer bends the rows
    /// onto a thin curve.
    pub fn conditioned<'a>(&self, sample: &'a Sample) -> Sample<'a> {
        let features = features(
            &sample.views()[self.sides.given_range()],
            sample.len() / ROWS_PER_FEATURE,
        );
        let mut extended = sample.slice(0..sample.len());
        extended
            .columns
            .extend(features.into_iter().map(Cow::Owned));
        let (covariance, known) = (
            covariance(&extended.views()),
            (sample.width()..extended.width()).collect::<Vec<_>>(),
        );
        let sets = self
            .sides
            .ranges()
            .into_iter()
            .map(|axes| (axes, &known[..]));
        let mut columns = Vec::new();
        for (axes, known) in sets.chain([(self.sides.given_range(), &[][..])]) {
            if self.is_clumped(axes.clone()) || axes.len() + known.len() <= 1 {
                columns.extend(axes.map(|axis| Cow::Borrowed(&*sample.columns[axis])));
            } else {
                columns.extend(
                    residuals(&extended, &covariance, known, &axes.collect::<Vec<_>>())
                        .into_iter()
                        .map(Cow::Owned),
                );
            }
        }
        Sample::new(columns, Cow::Borrowed(&sample.numbers))
    }
}
