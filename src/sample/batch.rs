//! Rows as a caller hands them over.

use serde::{Deserialize, Serialize};

use super::{Column, Gathering, Segments};
use crate::error::Result;

/// What the order of the rows means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RowOrder {
    /// The data decides. Rows that are in order of a column are taken for a sorted table.
    #[default]
    Auto,
    /// The rows follow each other in time, even if a column only rises.
    Series,
    /// The order means nothing.
    Independent,
}

/// One argument of a measure, such as X: a scalar or a vector for each row.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    /// The columns, all of one length.
    pub columns: Vec<Column>,
    /// A name for each column, or none at all. Later batches are matched to the first by these.
    pub names: Vec<String>,
    /// The positions of the columns that hold label codes, whose order and spacing mean nothing.
    pub labels: Vec<usize>,
}

impl<C: Into<Column>> FromIterator<C> for Argument {
    fn from_iter<I: IntoIterator<Item = C>>(columns: I) -> Self {
        Self {
            columns: columns.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}

/// Some rows of every argument of a measure, in the order that [`Measure`](crate::Measure) gives.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The arguments, all of one length.
    pub arguments: Vec<Argument>,
    /// Each row's time in nanoseconds, for a time window. [`Batch::NO_TIME`] marks a missing one.
    pub times: Option<Vec<i64>>,
    /// A code for each row's trial, subject or machine. No lag crosses a change of code. A
    /// one-shot estimate without lags first gathers each group's rows, wherever they lie.
    pub groups: Option<Vec<f64>>,
}

impl Batch {
    /// A missing timestamp.
    pub const NO_TIME: i64 = i64::MIN;

    /// A batch whose arguments are each one column.
    pub fn scalars(columns: &[&[f64]]) -> Self {
        let argument = |&column: &&[f64]| Argument::from_iter([column]);
        Self {
            arguments: columns.iter().map(argument).collect(),
            ..Self::default()
        }
    }

    /// A batch whose one argument is a table of these columns.
    pub fn table(columns: &[&[f64]]) -> Self {
        Self {
            arguments: vec![columns.iter().copied().collect()],
            ..Self::default()
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        let mut columns = self.arguments.iter().flat_map(|argument| &argument.columns);
        columns.next().map_or(0, Column::len)
    }

    pub(crate) fn segments(&self) -> Result<Segments> {
        Segments::new(self.groups.as_deref(), self.rows())
    }

    pub(crate) fn gathering(&self) -> Result<Gathering> {
        self.segments()?;
        Ok(self
            .groups
            .as_deref()
            .map(Gathering::new)
            .unwrap_or_default())
    }

    /// The number of columns, over all arguments.
    pub fn width(&self) -> usize {
        self.arguments
            .iter()
            .map(|argument| argument.columns.len())
            .sum()
    }
}
