//! The estimates that a stream makes of its rows.

use std::borrow::Cow;

use crate::error::Result;
use crate::plan::{Measure, Problem, Query};
use crate::sample::{ArgumentShape, Schema};

/// One problem, or one for each pair of columns. Pairs are many, so theirs are made on demand.
pub(crate) struct Problems {
    /// The only one, or one that has the options and the shape of them all.
    pub typical: Problem,
    /// The columns of a retained row, and how many rows back it reaches.
    pub width: usize,
    pub span: usize,
    pairs: Vec<[u16; 2]>,
    labels: Vec<bool>,
}

impl Problems {
    pub fn new(query: &Query, schema: &Schema) -> Result<Self> {
        let labels = schema.labels();
        if query.measure != (Measure::Pairwise {}) {
            let typical = query.problems(schema)?.swap_remove(0);
            let embedding = query.measure.embedding(&schema.widths());
            return Ok(Self {
                width: typical.width(),
                span: embedding.map_or(0, |embedding| embedding.span()),
                typical,
                pairs: Vec::new(),
                labels,
            });
        }

        let one_pair = Schema {
            shapes: vec![ArgumentShape {
                names: Vec::new(),
                labels: vec![None; 2],
            }],
        };
        let width = labels.len() as u16;
        let pairs_of = |first| (first + 1..width).map(move |second| [first, second]);
        Ok(Self {
            typical: query.problems(&one_pair)?.swap_remove(0),
            width: labels.len(),
            span: 0,
            pairs: (0..width).flat_map(pairs_of).collect(),
            labels,
        })
    }

    pub fn len(&self) -> usize {
        self.pairs.len().max(1)
    }

    /// Whether a row with a gap is still of use to some of them.
    pub fn allow_gaps(&self) -> bool {
        !self.pairs.is_empty()
    }

    pub fn get(&self, index: usize) -> Cow<'_, Problem> {
        let Some(pair) = self.pairs.get(index) else {
            return Cow::Borrowed(&self.typical);
        };
        let axes = pair.map(usize::from);

        let mut problem = self.typical.clone();
        problem.axes.copy_from_slice(&axes);
        problem
            .labels
            .copy_from_slice(&axes.map(|axis| self.labels[axis]));
        Cow::Owned(problem)
    }
}
