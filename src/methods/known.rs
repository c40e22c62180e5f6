//! A value whose local terms came with it.

use super::{Computation, Fit};

pub(crate) struct Known {
    pub fit: Fit,
    pub local: Vec<f64>,
}

impl Known {
    /// One that all the `rows` share equally.
    pub fn constant(fit: Fit, rows: usize) -> Self {
        let local = vec![0.0; rows];
        Self { fit, local }
    }
}

impl Computation for Known {
    fn fit(&self) -> Fit {
        self.fit
    }

    fn local(&self) -> Vec<f64> {
        self.local.clone()
    }
}
