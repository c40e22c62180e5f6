//! The features of one side of a test: what the conditions leave of it, and waves in its rank.

use super::tuning::{OTHER_SIDE_DEGREE, SIDE_FEATURES};
use crate::linalg::Columns;
use crate::regression::{Predictor, Span, Waves};

pub(super) struct Features {
    rows: usize,
    /// One for each column.
    parts: Vec<Part>,
    /// Whether the table is sorted or grouped by this side.
    pub is_key: bool,
}

struct Part {
    /// The residual, or the indicators of labels, or nothing if the conditions settle the column.
    plain: Columns<'static>,
    /// Only numbers of more than two levels have any.
    waves: Option<Waves>,
}

impl Part {
    fn curved(residual: Columns<'static>) -> Self {
        Self {
            waves: residual.iter().next().map(Waves::new),
            plain: residual,
        }
    }

    fn flat(plain: Columns<'static>) -> Self {
        Self { plain, waves: None }
    }
}

impl Features {
    /// For some columns, each with its number of levels.
    pub fn new(columns: &[(Predictor, usize)], conditions: &Span, is_key: bool) -> Self {
        let part = |(column, levels): &(Predictor, usize)| match (column.is_label(), levels) {
            (true, _) => Part::flat(column.linear().copied()),
            (false, ..=2) => Part::flat(conditions.orthogonalized(column.linear())),
            (false, _) => Part::curved(conditions.orthogonalized(column.linear())),
        };
        Self {
            rows: conditions.rows(),
            parts: columns.iter().map(part).collect(),
            is_key,
        }
    }

    /// The features of what a further regression, on only some rows, leaves.
    pub fn beyond(&self, span: &Span, rows: &[usize]) -> Self {
        let part = |part: &Part| match part.waves {
            None => Part::flat(part.plain.select(rows)),
            Some(_) => Part::curved(span.orthogonalized(part.plain.select(rows))),
        };
        Self {
            rows: rows.len(),
            parts: self.parts.iter().map(part).collect(),
            is_key: self.is_key,
        }
    }

    /// The residuals and the indicators.
    pub fn plain(&self) -> Columns<'static> {
        Columns::new(
            self.rows,
            self.parts.iter().flat_map(|part| part.plain.iter()),
        )
    }

    pub fn plain_of(&self, column: usize) -> &Columns<'static> {
        &self.parts[column].plain
    }

    /// How many columns have waves.
    pub fn curved(&self) -> usize {
        self.parts
            .iter()
            .filter(|part| part.waves.is_some())
            .count()
    }

    /// Up to `count` waves of each residual. A column without any stays plain.
    pub fn waves(&self, count: usize) -> Columns<'static> {
        self.each(|_, waves| waves.first(self.affordable(count)))
    }

    /// The plain features, with up to `count` cosines in the rank of each residual. A normal score
    /// would differ from its residual only in a few extreme rows.
    pub fn plain_and_cosines(&self, count: usize) -> Columns<'static> {
        self.each(|residual, waves| {
            waves.with_cosines(residual.clone(), 1..self.affordable(count) + 1)
        })
    }

    /// Enough functions of the side to fit whatever depends on it.
    pub fn curves(&self) -> Columns<'static> {
        let degree = self.affordable(OTHER_SIDE_DEGREE);
        self.each(|residual, _| Predictor::new(residual.column(0), false).functions(degree))
    }

    /// Some functions of each column that has waves, and the plain features of the others.
    fn each(
        &self,
        functions: impl Fn(&Columns<'static>, &Waves) -> Columns<'static>,
    ) -> Columns<'static> {
        let mut all = Columns::empty(self.rows);
        for part in &self.parts {
            match &part.waves {
                Some(waves) => all.append(functions(&part.plain, waves)),
                None => all.extend(part.plain.iter()),
            }
        }
        all
    }

    fn affordable(&self, count: usize) -> usize {
        count.min(SIDE_FEATURES / self.curved().max(1)).max(1)
    }
}
