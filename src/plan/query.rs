//! What to estimate and how, and the way from a batch to an answer.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Measure, Problem};
use crate::error::{Result, ensure, intact};
use crate::estimator::{Estimator, Scale};
use crate::sample::{Argument, Batch, Gathering, Missing, RowOrder, Sample, Schema, Sides, Table};
use crate::stats::MarginalMap;

/// A measure with all its options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// What to estimate.
    pub measure: Measure,
    /// How; `None` chooses by the data.
    pub estimator: Option<Estimator>,
    /// What the order of the rows means.
    pub rows: RowOrder,
    /// What to do with missing values.
    pub missing: Missing,
    /// Decides every random choice.
    pub seed: u64,
    #[serde(default)]
    pub(crate) reference: Option<Arc<ReferenceRows>>,
}

/// The complete rows that a divergence is measured from.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReferenceRows {
    pub schema: Schema,
    pub table: Table,
}

/// The rows of a batch that an estimate can use.
pub(crate) struct Prepared {
    pub problem: Problem,
    pub table: Table,
    pub dropped: u64,
}

impl Query {
    /// A query with the default options.
    pub fn new(measure: Measure) -> Self {
        Self {
            measure,
            estimator: None,
            rows: RowOrder::Auto,
            missing: Missing::Drop,
            seed: 0,
            reference: None,
        }
    }

    /// The same query by a named estimator.
    #[must_use]
    pub fn using(self, estimator: Estimator) -> Self {
        Self {
            estimator: Some(estimator),
            ..self
        }
    }

    /// The same query with the rows that its divergence is measured from.
    pub fn with_reference(mut self, reference: Argument) -> Result<Self> {
        ensure!(!reference.columns.is_empty(), "reference has no columns");
        let batch = Batch {
            arguments: vec![reference],
            ..Batch::default()
        };
        let mut schema = Schema::of(&batch);
        self.measure.check_widths(&schema.widths())?;

        let columns = schema.admit(batch.arguments, &["reference"], self.missing)?;
        let table = Table::new(columns, 0).complete();
        self.reference = Some(Arc::new(ReferenceRows { schema, table }));
        self.validate()?;
        Ok(self)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.measure.validate()?;
        if let Some(estimator) = &self.estimator {
            estimator.validate()?;
            self.measure.check_estimator(estimator, None)?;
            estimator.validate_order(self.measure.alpha())?;
        }

        let is_divergence = matches!(self.measure, Measure::Divergence { .. });
        ensure!(
            is_divergence == self.reference.is_some(),
            "a divergence needs a reference, and no other measure takes one"
        );
        if let Some(reference) = &self.reference {
            self.check_reference(reference)?;
        }
        Ok(())
    }

    fn check_reference(&self, reference: &ReferenceRows) -> Result<()> {
        let ReferenceRows { schema, table } = reference;
        let widths = schema.widths();
        self.measure.check_widths(&widths)?;

        let is_intact = schema.is_intact() && table.is_intact(widths[0], false);
        intact(is_intact && table.is_complete(), "reference")?;

        let (least, _) = self.problems(schema)?[0].row_limits();
        ensure!(
            table.len() >= least,
            "reference has {} usable rows; this estimate needs at least {least}",
            table.len()
        );
        Ok(())
    }

    /// The schema that a first batch sets, or must match.
    pub(crate) fn schema(&self, batch: &Batch) -> Result<Schema> {
        let schema = Schema::of(batch);
        self.measure.check_widths(&schema.widths())?;
        match &self.reference {
            Some(reference) => Ok(reference.schema.clone()),
            None => Ok(schema),
        }
    }

    pub(crate) fn check_schema(&self, schema: &Schema) -> Result<()> {
        let matches_reference = self
            .reference
            .as_ref()
            .is_none_or(|reference| reference.schema.widths() == schema.widths());
        intact(schema.is_intact() && matches_reference, "columns")?;
        self.measure.check_widths(&schema.widths())
    }

    /// Every row of a batch, validated.
    pub(crate) fn admit(&self, batch: Batch) -> Result<(Schema, Table)> {
        self.admit_as(batch, self.measure.roles().0)
    }

    /// The same, with other names for the arguments in any message.
    pub(crate) fn admit_as(&self, batch: Batch, roles: &[&str]) -> Result<(Schema, Table)> {
        self.validate()?;
        let mut schema = self.schema(&batch)?;
        let columns = schema.admit(batch.arguments, roles, self.missing)?;
        Ok((schema, Table::new(columns, 0)))
    }

    /// Validates and embeds a batch, and drops its incomplete rows.
    pub(crate) fn prepare(&self, batch: Batch) -> Result<Prepared> {
        self.prepare_gathered(batch, &Gathering::default())
    }

    /// The same, with the rows in the order of a `gathering`, which must not move rows with lags.
    pub(crate) fn prepare_gathered(&self, batch: Batch, gathering: &Gathering) -> Result<Prepared> {
        ensure!(
            self.measure != Measure::Pairwise {},
            "a pairwise measure has one estimate for each pair; use pairwise"
        );
        let segments = batch.segments()?;
        let (schema, table) = self.admit(batch)?;
        let mut table = gathering.apply(table);
        let mut problem = self.problems(&schema)?.swap_remove(0);

        if let Some(embedding) = self.measure.embedding(&schema.widths()) {
            // Every lag of a series takes the scale of the whole series.
            if self.standardizes() {
                problem.series_scales = embedding.spread(&standard_maps(&table));
            }

            table = embedding.apply(&table);
            embedding.confine(&mut table, &segments);
            ensure!(
                segments.count() == 1 || table.len() >= problem.row_limits().0,
                "only {} rows have their past within their group; keep each group's rows \
                 together, in order of time",
                table.len()
            );
        }

        let given = table.len();
        let table = table.complete();
        let dropped = given - table.len();
        problem.check_rows(table.len(), dropped)?;
        Ok(Prepared {
            problem,
            table,
            dropped: dropped as u64,
        })
    }

    /// Whether the estimator is KSG on columns of unit variance.
    fn standardizes(&self) -> bool {
        matches!(&self.estimator, Some(Estimator::Ksg(ksg)) if matches!(ksg.scale, Scale::Std))
    }

    /// The estimates to make of rows with this schema, once they are embedded.
    pub(crate) fn problems(&self, schema: &Schema) -> Result<Vec<Problem>> {
        let widths = schema.widths();
        let mut labels = schema.labels();
        if let Some(estimator) = &self.estimator {
            self.measure.check_estimator(estimator, Some(&widths))?;
        }

        if let Measure::Pairwise {} = self.measure {
            return self.pair_problems(widths[0], &labels);
        }

        let sides = if let Some(embedding) = self.measure.embedding(&widths) {
            labels = embedding.spread(&labels);
            embedding.sides
        } else if let Measure::TotalCorrelation { .. } = self.measure {
            Sides::scalars(widths[0])
        } else {
            Sides {
                widths: widths.iter().copied().take(2).collect(),
                given: widths.get(2).copied().unwrap_or(0),
            }
        };
        let axes = (0..sides.width()).collect();
        Ok(vec![Problem::new(self, axes, sides, &labels)?])
    }

    fn pair_problems(&self, width: usize, labels: &[bool]) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for first in 0..width {
            for second in first + 1..width {
                let axes = vec![first, second];
                problems.push(Problem::new(self, axes, Sides::scalars(2), labels)?);
            }
        }
        Ok(problems)
    }
}

impl Problem {
    /// [`Problem::sample`], with wide integers as small ones where an entropy is to be discrete.
    pub fn sample_to_fit<'a>(&self, table: &'a Table, rows: Range<usize>) -> Sample<'a> {
        let mut sample = self.sample(table, rows.clone());
        let infers_step = matches!(
            self.query.measure,
            Measure::Entropy {
                resolution: None,
                ..
            }
        );
        if !infers_step || self.query.estimator.is_some() {
            return sample;
        }

        // An entropy's table has only complete rows, so the sample has them all.
        for (column, &axis) in sample.columns.iter_mut().zip(&self.axes) {
            if let Some(steps) = table.columns[axis].in_steps(rows.clone()) {
                *column = steps.into();
            }
        }
        sample
    }
}

/// For each column, the map that standardizes the values that it has.
fn standard_maps(table: &Table) -> Vec<MarginalMap> {
    let series = table.sample();
    let standard = |axis: usize| {
        let present = series.project(&[axis]).complete();
        MarginalMap::standard(&present.columns[0])
    };
    (0..table.width()).map(standard).collect()
}
