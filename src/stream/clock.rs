//! The present, as told by timestamps that may be late, wild or set back.
//!
//! The clock shows the newest time that it trusts. It trusts a short step forward at once. Any
//! other time is a vote for moving the clock, which each trusted time cancels. So a few wild times
//! or one fast device never move it, while an outage or a lasting step back soon does.

/// The most votes that a leap forward needs.
const MOST_VOTES: f64 = 16.0;
/// A backlog of old rows looks like a step back, so that also needs this share of the recent rows.
const BACKLOG_SHARE: f64 = 1.0 / 16.0;

/// How far from the clock a time is trusted, in the unit of the times.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The longest step forward.
    pub ahead: u64,
    /// A time this far behind is too old.
    pub behind: u64,
}

impl Reach {
    /// For a window of this length. A fast device can then shorten it by an eighth at most.
    pub fn of_window(length: u64) -> Self {
        Self {
            ahead: length / 8,
            behind: length,
        }
    }
}

/// What a time meant to the clock.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tick {
    /// It is within reach, though perhaps out of order.
    Trusted,
    /// It is too far ahead, and the clock has not moved.
    Ahead,
    /// It is too far behind, and the clock has not moved.
    Behind,
    /// It won the vote, and the clock has moved forward to it.
    Leaped,
    /// It won the vote, and the clock has moved back to it.
    SetBack,
}

/// The newest trusted time, and the evidence for moving away from it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    /// `None` before the first time.
    pub now: Option<i64>,
    /// About how many trusted times are within reach.
    pub support: f64,
    /// The standing votes: positive for a leap, and negative for a step back.
    pub votes: i64,
}

impl Clock {
    /// Takes the next time, in order of arrival.
    #[inline]
    pub fn tick(&mut self, time: i64, reach: Reach) -> Tick {
        let now = *self.now.get_or_insert(time);
        let distance = time.abs_diff(now);

        if time > now && distance > reach.ahead {
            self.votes += 1;
            if (self.votes as f64) < self.votes_to_leap() {
                return Tick::Ahead;
            }
            self.support = self.support_at(time, reach) + self.votes as f64;
            self.move_to(time);
            return Tick::Leaped;
        }

        if time < now && distance >= reach.behind {
            self.votes -= 1;
            if (-self.votes as f64) < self.votes_to_set_back() {
                return Tick::Behind;
            }
            self.support = -self.votes as f64;
            self.move_to(time);
            return Tick::SetBack;
        }

        self.votes -= self.votes.signum();
        self.support = self.support_at(time.max(now), reach) + 1.0;
        self.now = Some(time.max(now));
        Tick::Trusted
    }

    /// Whether the latest times disagree with the clock, so that it may be about to move.
    pub fn is_in_doubt(&self) -> bool {
        self.votes != 0
    }

    /// One clock for the times of several: the newest that has the support to leap to it.
    pub fn merge(mut clocks: Vec<Clock>, reach: Reach) -> Clock {
        clocks.sort_by_key(|clock| clock.now);

        let mut merged = Clock::default();
        for clock in clocks {
            let Some(time) = clock.now else { continue };
            let is_near = merged
                .now
                .is_none_or(|now| time.abs_diff(now) <= reach.ahead);
            if is_near || clock.support >= merged.votes_to_leap() {
                merged.support = merged.support_at(time, reach) + clock.support;
                merged.move_to(time);
            }
        }
        merged
    }

    /// A clock that few times support has little to lose, and moves readily.
    fn votes_to_leap(&self) -> f64 {
        (self.support / 4.0).clamp(1.0, MOST_VOTES).floor()
    }

    fn votes_to_set_back(&self) -> f64 {
        let backlog = self.support * BACKLOG_SHARE;
        self.support.clamp(1.0, MOST_VOTES).max(backlog).floor()
    }

    /// What is left of the support once the clock has run on to `time`.
    #[inline]
    fn support_at(&self, time: i64, reach: Reach) -> f64 {
        let step = self.now.map_or(0, |now| time.abs_diff(now));
        self.support * (1.0 - step as f64 / reach.behind.max(1) as f64).max(0.0)
    }

    fn move_to(&mut self, time: i64) {
        self.now = Some(time);
        self.votes = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REACH: Reach = Reach {
        ahead: 100,
        behind: 800,
    };

    fn after(times: impl IntoIterator<Item = i64>) -> Clock {
        let mut clock = Clock::default();
        for time in times {
            clock.tick(time, REACH);
        }
        clock
    }

    #[test]
    fn it_shows_the_newest_of_times_that_are_slightly_out_of_order() {
        let mut clock = after(0..1000);
        assert_eq!(clock.tick(300, REACH), Tick::Trusted);
        assert_eq!(clock.tick(100, REACH), Tick::Behind);
        assert_eq!(clock.now, Some(999));
    }

    #[test]
    fn wild_times_and_a_fast_device_do_not_move_it() {
        let wild = (0..1000).chain([i64::MAX; 10]).chain(1000..1020);
        assert_eq!(after(wild).now, Some(1019));

        let fast = (1..2000).map(|time| time + if time % 50 == 0 { 700 } else { 0 });
        assert_eq!(after(fast).now, Some(1999));
        assert_eq!(after([i64::MAX, 5]).now, Some(5));
    }

    #[test]
    fn it_follows_an_outage_and_a_step_back() {
        assert!(after((0..1000).chain([90_000])).is_in_doubt());
        assert_eq!(after((0..1000).chain(90_000..90_016)).now, Some(90_015));
        assert_eq!(after((5000..6000).chain(0..20)).now, Some(5999));
        assert_eq!(after((5000..6000).chain(0..60)).now, Some(59));
    }

    #[test]
    fn a_merge_takes_the_newest_clock_that_is_not_wild() {
        let clocks = vec![after([i64::MAX]), after(5000..5100), after(0..1000)];
        assert_eq!(Clock::merge(clocks, REACH).now, Some(5099));
    }
}
