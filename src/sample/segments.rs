//! The stretches that changes of group cut a series into.

use crate::error::{Result, ensure};

/// Where each trial, subject or machine starts. The default is one group.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Segments {
    /// The numbers of the rows whose group differs from that of the row before, ascending.
    starts: Vec<u64>,
}

impl Segments {
    /// For so many `rows`, numbered from 0, with a code for each one's group if they have any.
    pub fn new(groups: Option<&[f64]>, rows: usize) -> Result<Self> {
        let Some(groups) = groups else {
            return Ok(Self::default());
        };
        ensure!(
            groups.len() == rows,
            "there are {rows} rows and {} labels in groups; they must be equal",
            groups.len()
        );
        ensure!(
            !groups.iter().any(|code| code.is_nan()),
            "groups has a missing label; give every row a group"
        );

        let changes = (1..rows).filter(|&row| groups[row] != groups[row - 1]);
        Ok(Self {
            starts: changes.map(|row| row as u64).collect(),
        })
    }

    pub fn count(&self) -> usize {
        self.starts.len() + 1
    }

    /// Which segment holds the row of this number.
    pub fn of(&self, number: u64) -> usize {
        self.starts.partition_point(|&start| start <= number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_that_returns_starts_a_new_segment() {
        let segments = Segments::new(Some(&[7.0, 7.0, 3.0, 7.0, 7.0]), 5).unwrap();
        let places: Vec<usize> = (0..5).map(|number| segments.of(number)).collect();
        assert_eq!(places, [0, 0, 1, 2, 2]);
    }

    #[test]
    fn every_row_needs_a_label() {
        assert!(Segments::new(Some(&[1.0]), 2).is_err());
        assert!(Segments::new(Some(&[1.0, f64::NAN]), 2).is_err());
    }
}
