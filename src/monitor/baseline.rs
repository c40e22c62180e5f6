//! All that a monitor learns.

use super::gauge::Limit;
use super::model::{Channel, Model, Profile};
use super::options::MonitorOptions;

/// Rows never change it. Only `accept` and `mute` do.
#[derive(Clone)]
pub(crate) struct Baseline {
    pub options: MonitorOptions,
    /// `options.settle` in rows, or `None` for never.
    pub settle_rows: Option<u64>,
    pub channels: Vec<Channel>,
    pub profile: Profile,
    pub model: Model,
    /// For each place in the model's layout.
    pub limits: Vec<Limit>,
}

impl Baseline {
    pub fn nbytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.channels[..])
            + self.profile.nbytes()
            + self.model.nbytes()
            + size_of_val(&self.limits[..])
    }

    pub fn is_intact(&self) -> bool {
        let width = self.channels.len();
        self.profile.is_intact(width)
            && self.model.is_intact(width)
            && self.limits.len() == self.model.layout().len()
            && self.limits.iter().all(Limit::is_intact)
    }
}
