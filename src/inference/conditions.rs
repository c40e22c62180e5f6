//! A regression on the conditions of a test, which grows until it leaves only noise.

use std::cmp::Reverse;

use nalgebra::DMatrix;

use super::growth::{Extension, best_term, highest, is_long};
use super::statistic::chi_squared_surprise;
use super::tuning::{
    CONDITION_FUNCTIONS, CONDITION_PVALUE, DEGREES, FREE_SHARE, LINK_DEGREES, MODULATING_PRODUCTS,
    MOST_CONDITION_COLUMNS, MOST_CONDITION_INDICATORS, SCREENED_PRODUCTS, SHORTLIST,
    SHORTLIST_SURPRISE, SMOOTH_LEVELS, STRATUM_ROWS,
};
use crate::numeric::random::Random;
use crate::prepare::basis::Ranked;
use crate::prepare::distinct::DistinctRows;
use crate::prepare::least_squares::{ColumnList, Span, cross, products};
use crate::runtime::parallel;

pub(super) struct Conditions<'a> {
    /// The conditions that vary.
    columns: Vec<&'a Ranked>,
    /// The functions of each.
    functions: Vec<ColumnList>,
    /// Codes that may divide the rows: each discrete condition, and all of them together.
    strata: Vec<Vec<u32>>,
    /// For one, two and three conditions, every such set and the degrees that are offered.
    orders: Vec<(Vec<Vec<usize>>, &'static [usize])>,
    rows: usize,
    /// The columns that [`Conditions::explain`] has added so far.
    added: usize,
}

#[derive(Clone, Copy)]
enum ConditionTerm<'a> {
    /// Every product of the first so many functions of some conditions, and of fewer conditions.
    Product {
        set: &'a [usize],
        degree: usize,
    },
    Strata(&'a [u32]),
    /// A curve of the fit so far.
    Link {
        degree: usize,
    },
}

impl<'a> Conditions<'a> {
    pub fn new(columns: &'a [Ranked], rows: usize) -> Self {
        let columns: Vec<&Ranked> = columns.iter().filter(|z| z.levels() > 1).collect();
        let singles = DEGREES[0];
        let degree = CONDITION_FUNCTIONS / columns.len().max(1);
        let degree = degree.clamp(singles[1], singles[singles.len() - 1]);

        let has_room = |levels: usize| levels * STRATUM_ROWS <= rows;
        let mut discrete = columns.clone();
        discrete.retain(|z| has_room(z.levels()));
        let rough = discrete.iter().filter(|z| z.levels() > SMOOTH_LEVELS);
        let mut strata: Vec<Vec<u32>> = rough.map(|z| z.places().to_vec()).collect();
        if discrete.len() > 1 {
            let joint = cells(&discrete, rows);
            strata.extend(has_room(joint.counts.len()).then_some(joint.sets));
        }

        Self {
            functions: columns.iter().map(|z| z.functions(degree)).collect(),
            orders: (1..=DEGREES.len())
                .map(|order| offered(columns.len(), order))
                .collect(),
            columns,
            strata,
            rows,
            added: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// What every regression holds: a mean for each combination of labels, and a slope for each
    /// number. Labels for whose combinations there is no room get indicators.
    pub fn start(&self) -> Span {
        let mut labels = self.columns.clone();
        labels.retain(|z| z.is_label());
        labels.sort_by_key(|z| Reverse(z.levels()));

        let mut span = Span::new(self.rows);
        let mut linear = ColumnList::new();
        for (place, label) in labels.into_iter().enumerate() {
            let finer = span.stratified(label.places());
            if place == 0 || (self.rows - finer.free()) * STRATUM_ROWS <= self.rows {
                span = finer;
            } else {
                linear.extend(label.indicators(MOST_CONDITION_INDICATORS));
            }
        }
        let numbers = self.columns.iter().filter(|z| !z.is_label());
        linear.extend(numbers.map(|z| z.line()));
        span.extend(linear);
        span
    }

    /// Adds terms to a span for as long as one explains the responses, and there is room.
    pub fn explain(&mut self, span: &mut Span, responses: &ColumnList) {
        let pvalue = CONDITION_PVALUE / self.columns.len().pow(2) as f64;
        while !self.is_empty() && self.added < MOST_CONDITION_COLUMNS {
            let residuals = span.novel(responses.clone());
            if residuals.is_empty() {
                return;
            }

            let mut terms = self.shortlist(span, &residuals);
            terms.extend(self.strata.iter().map(|codes| ConditionTerm::Strata(codes)));
            let mut link = ColumnList::new();
            if let [response] = &responses[..] {
                link = Ranked::computed(&span.fit(response)).functions(LINK_DEGREES[1]);
                terms.extend(LINK_DEGREES.map(|degree| ConditionTerm::Link { degree }));
            }

            let extension = |term| self.extension(term, &link);
            let Some(term) = best_term(span, &residuals, &terms, extension, pvalue) else {
                return;
            };

            let before = span.columns().len();
            extension(self.refined(term, span)).add_to(span);
            self.added += span.columns().len().saturating_sub(before);
        }
    }

    /// The functions of the conditions with which the slope of one side on the other may change.
    pub fn modulators(&self) -> ColumnList {
        let linear = |place: usize| match self.columns[place].is_label() {
            true => &self.functions[place][..],
            false => self.first(place, 1),
        };
        let linear: Vec<&[Vec<f64>]> = (0..self.columns.len()).map(linear).collect();
        let count: f64 = linear.iter().map(|own| own.len() as f64 + 1.0).product();
        if count <= MODULATING_PRODUCTS as f64 {
            all_products(&linear)
        } else {
            linear.concat()
        }
    }

    fn first(&self, condition: usize, degree: usize) -> &[Vec<f64>] {
        let functions = &self.functions[condition];
        &functions[..degree.min(functions.len())]
    }

    fn extension<'t>(&self, term: ConditionTerm<'t>, link: &ColumnList) -> Extension<'t> {
        match term {
            ConditionTerm::Product { set, degree } => {
                let factors: Vec<_> = set.iter().map(|&z| self.first(z, degree)).collect();
                Extension::Columns(all_products(&factors))
            }
            ConditionTerm::Strata(codes) => Extension::Strata(codes),
            ConditionTerm::Link { degree } => {
                Extension::Columns(link.iter().take(degree).cloned().collect())
            }
        }
    }

    /// A curve that is needed is taken one degree finer. What it would leave is too faint to be
    /// seen in either side, but the two sides share it.
    fn refined<'t>(&self, term: ConditionTerm<'t>, span: &Span) -> ConditionTerm<'t> {
        let ConditionTerm::Product { set, degree } = term else {
            return term;
        };
        let finer = DEGREES[set.len() - 1].iter().find(|&&finer| finer > degree);
        let has_room = |finer: usize| {
            let added: usize = set
                .iter()
                .map(|&z| self.first(z, finer).len() + 1)
                .product();
            ((self.rows - span.free() + added) as f64) < FREE_SHARE * self.rows as f64
        };
        match finer {
            Some(&finer) if set.len() < 3 && degree > 1 && has_room(finer) => {
                ConditionTerm::Product { set, degree: finer }
            }
            _ => term,
        }
    }

    /// The best products of each order, scored as if their columns were orthogonal to all else.
    fn shortlist(&self, span: &Span, residuals: &ColumnList) -> Vec<ConditionTerm<'_>> {
        let mut shortlist = Vec::new();
        for (sets, degrees) in &self.orders {
            let scored = parallel::map_if(is_long(span), sets, |set| {
                self.rough_scores(set, degrees, residuals)
            });
            let mut scored = scored.concat();
            scored.retain(|(surprise, _)| *surprise > SHORTLIST_SURPRISE);
            shortlist.extend(highest(scored, SHORTLIST));
        }
        shortlist
    }

    /// The surprise of one set's products at each degree.
    fn rough_scores<'t>(
        &self,
        set: &'t [usize],
        degrees: &[usize],
        residuals: &ColumnList,
    ) -> Vec<(f64, ConditionTerm<'t>)> {
        let top = degrees[degrees.len() - 1];
        let right = self.first(set[0], top);
        let mut left = vec![vec![1.0; self.rows]];
        let mut left_degrees = vec![1];
        for &condition in &set[1..] {
            let factor = self.first(condition, top);
            left = products(&left, factor);
            let raise = |&degree: &usize| (1..=factor.len()).map(move |own| own.max(degree));
            left_degrees = left_degrees.iter().flat_map(raise).collect();
        }

        let sizes = cross(&squares(&left), &squares(right)) / self.rows as f64;
        let mut gains = DMatrix::zeros(left.len(), right.len());
        for residual in residuals {
            let overlaps = cross(&products(&left, &[residual]), right);
            gains += overlaps.component_mul(&overlaps);
        }

        let score = |&degree: &usize| {
            let mut gain = 0.0;
            let mut count = 0;
            for i in (0..left.len()).filter(|&i| left_degrees[i] <= degree) {
                for j in (0..right.len().min(degree)).filter(|&j| sizes[(i, j)] > 1e-9) {
                    gain += gains[(i, j)] / sizes[(i, j)];
                    count += residuals.len();
                }
            }
            (
                chi_squared_surprise(gain, count as f64),
                ConditionTerm::Product { set, degree },
            )
        };
        degrees.iter().map(score).collect()
    }
}

/// The rows that agree in every one of some columns.
pub(super) fn cells(columns: &[&Ranked], rows: usize) -> DistinctRows {
    let key = |row: usize| {
        let places = columns.iter().map(|column| u64::from(column.places()[row]));
        places.fold(Random::new(0), Random::branch).bits(0)
    };
    DistinctRows::new(&(0..rows).map(key).collect::<Vec<_>>())
}

/// Every set of `order` of so many conditions, and the degrees at which there is time to screen
/// them. Single conditions and pairs are always offered.
fn offered(conditions: usize, order: usize) -> (Vec<Vec<usize>>, &'static [usize]) {
    let count = (0..order).fold(1, |count, k| count * conditions.saturating_sub(k) / (k + 1));
    let degrees = DEGREES[order - 1];
    let affordable =
        degrees.partition_point(|degree| count * degree.pow(order as u32) <= SCREENED_PRODUCTS);
    if affordable == 0 && order > 2 {
        return (Vec::new(), degrees);
    }

    let mut sets = vec![Vec::new()];
    for _ in 0..order {
        let longer = |set: Vec<usize>| {
            let next = set.last().map_or(0, |last| last + 1);
            (next..conditions).map(move |condition| [&set[..], &[condition]].concat())
        };
        sets = sets.into_iter().flat_map(longer).collect();
    }
    (sets, &degrees[..affordable.max(1)])
}

/// Every product of one function from each of one or more of the factors.
fn all_products(factors: &[&[Vec<f64>]]) -> ColumnList {
    let mut all = ColumnList::new();
    for factor in factors {
        let mixed = products(&all, factor);
        all.extend_from_slice(factor);
        all.extend(mixed);
    }
    all
}

fn squares(columns: &[Vec<f64>]) -> ColumnList {
    let square = |column: &Vec<f64>| column.iter().map(|value| value * value).collect();
    columns.iter().map(square).collect()
}
