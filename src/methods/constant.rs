//! A value that is known without estimating anything.

use super::{Computation, Fit};

pub(crate) struct Constant {
    pub fit: Fit,
    pub rows: usize,
}

impl Computation for Constant {
    fn fit(&self) -> Fit {
        self.fit
    }

    fn local(&self) -> Vec<f64> {
        vec![0.0; self.rows]
    }
}
