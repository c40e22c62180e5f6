//! The features of one side of a test: what the conditions leave of it, and waves in its rank.

use super::tuning::{GROUPED_ROWS, MOST_INDICATORS, OTHER_SIDE_DEGREE, SIDE_FEATURES};
use crate::numeric::lanes::dot;
use crate::prepare::basis::{Ranked, cosines};
use crate::prepare::least_squares::{ColumnList, NEGLIGIBLE, Span, select};

pub(super) struct Features {
    /// One for each column.
    parts: Vec<FeatureSource>,
    /// Whether the table is sorted or grouped by this side.
    pub is_key: bool,
}

enum FeatureSource {
    /// Indicators, a residual of two values, or nothing for a column that the conditions settle.
    Flat(ColumnList),
    Curved {
        residual: Vec<f64>,
        ranked: Ranked,
        scores: Vec<f64>,
    },
}

impl FeatureSource {
    fn curved(residual: Vec<f64>) -> Self {
        let ranked = Ranked::computed(&residual);
        Self::Curved {
            scores: ranked.scores(),
            residual,
            ranked,
        }
    }
}

/// A column as a regression reads it: its values, or the indicators of its labels.
pub(super) fn linear(column: &Ranked) -> ColumnList {
    if column.is_label() {
        column.indicators(MOST_INDICATORS)
    } else {
        vec![column.line()]
    }
}

impl Features {
    pub fn new(columns: &[Ranked], conditions: &Span) -> Self {
        let part = |column: &Ranked| {
            if column.is_label() {
                return FeatureSource::Flat(linear(column));
            }
            let residual = conditions.residual(column.line());
            if dot(&residual, &residual) <= NEGLIGIBLE * residual.len() as f64 {
                return FeatureSource::Flat(ColumnList::new());
            }
            if column.levels() == 2 {
                return FeatureSource::Flat(vec![residual]);
            }

            FeatureSource::curved(residual)
        };
        Self {
            parts: columns.iter().map(part).collect(),
            is_key: columns.iter().all(is_key),
        }
    }

    /// The features of what a further regression, on only some rows, leaves.
    pub fn beyond(&self, span: &Span, rows: &[usize]) -> Self {
        let part = |part: &FeatureSource| match part {
            FeatureSource::Flat(columns) => FeatureSource::Flat(select(columns, rows)),
            FeatureSource::Curved { residual, .. } => {
                match span.novel(select(&[residual], rows)).pop() {
                    Some(residual) => FeatureSource::curved(residual),
                    None => FeatureSource::Flat(ColumnList::new()),
                }
            }
        };
        Self {
            parts: self.parts.iter().map(part).collect(),
            is_key: self.is_key,
        }
    }

    /// The residuals and the indicators.
    pub fn plain(&self) -> ColumnList {
        (0..self.parts.len())
            .flat_map(|column| self.plain_of(column))
            .collect()
    }

    pub fn plain_of(&self, column: usize) -> ColumnList {
        match &self.parts[column] {
            FeatureSource::Flat(columns) => columns.clone(),
            FeatureSource::Curved { residual, .. } => vec![residual.clone()],
        }
    }

    /// How many columns have waves.
    pub fn curved(&self) -> usize {
        let is_curved = |part: &&FeatureSource| matches!(part, FeatureSource::Curved { .. });
        self.parts.iter().filter(is_curved).count()
    }

    /// Up to `count` waves in the rank u of each residual: its normal score, cos 2πu, cos 3πu and
    /// so on. A column without any stays plain.
    pub fn waves(&self, count: usize) -> ColumnList {
        let count = self.affordable(count);
        let waves = |part: &FeatureSource| match part {
            FeatureSource::Flat(columns) => columns.clone(),
            FeatureSource::Curved { scores, .. } if count == 1 => vec![scores.clone()],
            FeatureSource::Curved { ranked, scores, .. } => {
                let mut waves = cosines(&ranked.shares(), count.min(ranked.levels()));
                waves[0].clone_from(scores);
                waves
            }
        };
        self.parts.iter().flat_map(waves).collect()
    }

    /// The plain features, with up to `count` cosines in the rank of each residual. A normal score
    /// would differ from its residual only in a few extreme rows.
    pub fn plain_and_cosines(&self, count: usize) -> ColumnList {
        let mut columns = self.plain();
        for part in &self.parts {
            if let FeatureSource::Curved { ranked, .. } = part {
                columns.extend(cosines(&ranked.shares(), self.affordable(count)));
            }
        }
        columns
    }

    /// Enough functions of the side to fit whatever depends on it.
    pub fn curves(&self) -> ColumnList {
        let curves = |part: &FeatureSource| match part {
            FeatureSource::Flat(columns) => columns.clone(),
            FeatureSource::Curved { ranked, .. } => {
                ranked.functions(self.affordable(OTHER_SIDE_DEGREE))
            }
        };
        self.parts.iter().flat_map(curves).collect()
    }

    fn affordable(&self, count: usize) -> usize {
        count.min(SIDE_FEATURES / self.curved().max(1)).max(1)
    }
}

/// Whether the rows are sorted by a column, or each of its values fills one long run.
fn is_key(column: &Ranked) -> bool {
    let places = column.places();
    let is_grouped = places.chunk_by(|a, b| a == b).count() == column.levels()
        && (column.is_label() || column.levels() * GROUPED_ROWS <= places.len());
    is_grouped || places.is_sorted() || places.iter().rev().is_sorted()
}
