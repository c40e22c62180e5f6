//! The streams' clock, for rows that Python must put in order itself.

use infostream::binding::{Reach, Tick};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

#[pyclass(get_all, module = "infostream._native")]
pub struct Clock {
    now: Option<i64>,
    support: f64,
    votes: i64,
}

#[pymethods]
impl Clock {
    #[new]
    fn new(now: Option<i64>, support: f64, votes: i64) -> Self {
        Self {
            now,
            support,
            votes,
        }
    }

    /// Takes some times, trusting those within `reach`, and says whether they set it back.
    fn hear(&mut self, times: PyReadonlyArray1<i64>, reach: u64) -> bool {
        let Self {
            now,
            support,
            votes,
        } = *self;
        let mut clock = infostream::binding::Clock {
            now,
            support,
            votes,
        };
        let reach = Reach {
            ahead: reach,
            behind: reach,
        };

        let mut is_set_back = false;
        for &time in times.as_array() {
            is_set_back |= clock.tick(time, reach) == Tick::SetBack;
        }
        *self = Self::new(clock.now, clock.support, clock.votes);
        is_set_back
    }
}
