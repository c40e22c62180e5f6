//! A stream's progress, and its division into periods of rows or of time.

use super::window::Window;

/// How far a stream has got.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Position {
    /// The rows given, and so the number of the next one.
    pub seen: u64,
    /// What the clock shows, if there is one.
    pub now: Option<i64>,
}

/// Equal periods, counted from the first row or from the epoch.
#[derive(Clone, Copy)]
pub(super) struct Period(Window);

impl Period {
    /// A fraction of a window, rounded up.
    pub fn share(window: Window, numerator: u64, denominator: u64) -> Self {
        let length = window.length().div_ceil(denominator) * numerator;
        Self(match window {
            Window::Rows(_) => Window::Rows(length),
            Window::Nanos(_) => Window::Nanos(length as i64),
        })
    }

    pub fn length(self) -> u64 {
        self.0.length()
    }

    /// Which period a position is in.
    pub fn index(self, position: Position) -> i64 {
        match self.0 {
            Window::Rows(rows) => (position.seen / rows) as i64,
            Window::Nanos(nanos) => position.now.map_or(i64::MIN, |now| now.div_euclid(nanos)),
        }
    }

    /// How many periods start after `from`, up to and including `to`.
    pub fn starts_between(self, from: Position, to: Position) -> u64 {
        self.index(to).saturating_sub(self.index(from)).max(0) as u64
    }
}

/// The first number above `after` that passes a test, which `last` passes, as do all between.
pub(super) fn first_passing(mut after: u64, mut last: u64, passes: impl Fn(u64) -> bool) -> u64 {
    while last - after > 1 {
        let middle = after.midpoint(last);
        if passes(middle) {
            last = middle;
        } else {
            after = middle;
        }
    }
    last
}
