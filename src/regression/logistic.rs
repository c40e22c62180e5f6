//! Logistic regression, by Newton's method.

use crate::linalg::{Cholesky, Columns, Matrix};

/// The prior precision of each coefficient, which keeps classes that are apart from diverging.
const RIDGE: f64 = 0.05;

/// The odds that each row is one of the first few.
pub(crate) struct Logistic {
    own: usize,
    pub log_odds: Vec<f64>,
    /// The intercept, and then one for each function.
    coefficients: Matrix,
}

impl Logistic {
    pub fn new(own: usize, rows: usize) -> Self {
        let intercept = (own as f64 / (rows - own) as f64).ln();
        Self {
            own,
            log_odds: vec![intercept; rows],
            coefficients: Matrix::full(1, 1, intercept),
        }
    }

    fn chances(&self) -> impl Iterator<Item = f64> {
        self.log_odds.iter().map(|odds| 1.0 / (1.0 + (-odds).exp()))
    }

    pub fn residuals(&self) -> Columns<'static> {
        let residual = |(row, chance)| f64::from(row < self.own) - chance;
        Columns::single(Vec::from_iter(self.chances().enumerate().map(residual)))
    }

    /// Six steps, on a basis that starts with the last one.
    pub fn refit(&mut self, basis: &Columns) {
        let mut design = Columns::single(vec![1.0; basis.rows()]);
        design.extend(basis.iter());
        let width = design.width();
        let ridge = RIDGE / basis.rows() as f64;
        self.coefficients.resize_with(width, 1, |_, _| 0.0);

        for _ in 0..6 {
            // The floor keeps rows that are already certain from allowing too long a step.
            let weights = self
                .chances()
                .map(|chance| (chance * (1.0 - chance)).max(2e-3));
            let curvature = design.weighted(&Vec::from_iter(weights)).cross(&design)
                + Matrix::identity(width, width) * ridge;
            let slope = design.cross(&self.residuals()) - &self.coefficients * ridge;

            self.coefficients += Cholesky::new(&curvature).solve(slope.as_ref());
            self.log_odds = design.combined(self.coefficients.as_ref()).into_values();
        }
    }
}
