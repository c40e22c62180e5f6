"""Telling a missing reading from one that is only behind time."""

import math
from collections import deque
from itertools import pairwise
from statistics import fmean, linear_regression

# In periods. No reading is missing from a step up to the first, and one always is from the second.
LONGEST_SAFE_STEP = 1.5
CERTAIN_GAP = 3
# The limit where the jitter is not known. Times within 3/8 of a period of their due stay under it.
LIKELY_GAP = 1.75

FEWEST_READINGS = 16
MOST_READINGS = 64
JITTER_DEVIATIONS = 3.5


class Schedule:
    """When readings are due, from a line through the latest times.

    One step cannot tell: with a jitter of 0.3 periods, a step of 1.6 may miss nothing, and one
    of 1.4 may miss a reading. A step holds the jitter of two times, and a distance from the line
    that of only one.
    """

    def __init__(self, period: float, latest: float | None) -> None:
        self.period = period
        self.latest = latest
        self.slot = 0
        self.recent: deque[tuple[int, float]] = deque(maxlen=MOST_READINGS)

    def is_late(self, stamp: float) -> bool:
        # The microsecond allows for a time that has been through a snapshot.
        return self.latest is not None and stamp <= self.latest + 1e-6

    def advance(self, stamp: float) -> bool:
        """Moves to a reading's time, and says whether any reading before it is missing."""
        step = 0.0 if self.latest is None else (stamp - self.latest) / self.period
        if step >= CERTAIN_GAP:
            # The sensor may have started again, on another beat.
            self.recent.clear()
        is_gap = step > LONGEST_SAFE_STEP and self.is_overdue(stamp, step)

        self.slot += round(step) if is_gap else 1
        self.recent.append((self.slot, stamp))
        self.latest = stamp
        return is_gap

    def is_overdue(self, stamp: float, step: float) -> bool:
        if len(self.recent) < FEWEST_READINGS:
            return step > LIKELY_GAP

        slots, stamps = zip(*self.recent, strict=True)
        slope, intercept = linear_regression(slots, stamps)
        misses = [time - intercept - slope * slot for slot, time in self.recent]
        miss = stamp - intercept - slope * (self.slot + 1)

        # A sensor that sleeps between readings keeps to no line, but its steps are steady.
        changes = [after - before for before, after in pairwise(misses)]
        return self.stands_out(miss, misses) or self.stands_out(miss - misses[-1], changes)

    def stands_out(self, delay: float, usual: list[float]) -> bool:
        jitter = math.sqrt(fmean(value**2 for value in usual))
        return delay > max(self.period / 2, JITTER_DEVIATIONS * jitter)
