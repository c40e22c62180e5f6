//! What to estimate and how, and the way from a batch to an answer.

use serde::{Deserialize, Serialize};

use super::Task;
use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::estimator::Estimator;
use crate::sample::{Batch, Groups, Missing, Schema, Table};

const MAX_COLUMNS: usize = 256;

/// What to estimate. Each variant says which arguments a [`Batch`] must hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Measure {
    /// I(X;Y) for arguments X and Y.
    MutualInformation {
        /// The Rényi order; 1 is Shannon's.
        alpha: f64,
    },
}

impl Measure {
    /// The names of the arguments, and how many of them are required.
    pub(crate) fn roles(self) -> (&'static [&'static str], usize) {
        match self {
            Self::MutualInformation { .. } => (&["x", "y"], 2),
        }
    }
}

/// A measure with all its options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// What to estimate.
    pub measure: Measure,
    /// How; `None` chooses by the data.
    pub estimator: Option<Estimator>,
    /// What to do with missing values.
    pub missing: Missing,
    /// Decides every random choice.
    pub seed: u64,
}

impl Query {
    /// A query with the default options.
    pub fn new(measure: Measure) -> Self {
        Self { measure, estimator: None, missing: Missing::Drop, seed: 0 }
    }

    /// Estimates the measure from the rows in hand.
    pub fn estimate(&self, batch: Batch) -> Result<Estimate> {
        let (task, table, dropped) = self.prepare(batch)?;
        Ok(task.fit(&table.sample()).into_estimate(table.len() as u64, dropped))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.estimator.as_ref().map_or(Ok(()), Estimator::validate)
    }

    /// The complete rows of a batch, enough of them for its task, and how many were dropped.
    pub(crate) fn prepare(&self, batch: Batch) -> Result<(Task, Table, u64)> {
        self.validate()?;
        let mut schema = self.schema(&batch)?;
        let table = Table::new(schema.admit(batch.arguments, self.measure.roles().0, self.missing)?, 0);
        let (task, given) = (self.tasks(&schema)?.swap_remove(0), table.len());
        let table = table.complete();
        task.check_rows(table.len(), given - table.len())?;
        let dropped = (given - table.len()) as u64;
        Ok((task, table, dropped))
    }

    /// The schema that a first batch sets.
    pub(crate) fn schema(&self, batch: &Batch) -> Result<Schema> {
        let schema = Schema::of(batch);
        self.check_widths(&schema.widths())?;
        Ok(schema)
    }

    pub(crate) fn check_widths(&self, widths: &[usize]) -> Result<()> {
        let (roles, required) = self.measure.roles();
        ensure!((required..=roles.len()).contains(&widths.len()), "the arguments must be {}", roles.join(", "));
        for (role, &width) in roles.iter().zip(widths) {
            ensure!(width > 0, "{role} has no columns");
        }
        let width: usize = widths.iter().sum();
        ensure!(
            width <= MAX_COLUMNS,
            "there are {width} columns, and the limit is {MAX_COLUMNS}; if those are the rows, transpose the data"
        );
        Ok(())
    }

    /// The estimates to make of rows with this schema.
    pub(crate) fn tasks(&self, schema: &Schema) -> Result<Vec<Task>> {
        let groups = Groups { widths: schema.widths(), given: 0 };
        Ok(vec![Task::new(self, groups, schema.labels())?])
    }
}
