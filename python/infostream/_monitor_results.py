"""What a monitor says of the rows that it sees."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Symptom: TypeAlias = Literal[
    "level", "drift", "noise", "jump", "stuck", "relation", "coupling", "link"
]


class State(StrEnum):
    """The verdict on one row. Where several apply, it is the last of them here."""

    OK = "ok"
    """Every watched channel has a reading, and nothing is wrong."""
    WARMING_UP = "warming_up"
    """The averages are still filling after the start, or the lags after a gap."""
    NO_DATA = "no_data"
    """A watched channel has no reading. The others are still scored."""
    ALARM = "alarm"
    """The score is above 1."""


_STATES = np.array([state.value for state in State])
_ALARM = list(State).index(State.ALARM)
_MEASURED = {
    "level": "mean",
    "drift": "long-run mean",
    "noise": "mean miss from its own past",
    "jump": "miss from its own past",
    "stuck": "rows with one reading",
    "relation": "mean miss from the other channels",
    "coupling": "mean miss from the other channels' steps",
    "link": "mean miss from its partner",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that was wrong during an event, as it stood at its worst.

    Attributes:
        channel: The channel's name.
        source: For a link, the channel that predicts it; otherwise None.
        symptom: What was wrong.
        score: The highest score; 1 is the threshold.
        expected: The healthy value in the channel's units: a mean for ``level`` and ``drift``, rows for ``stuck``,
            and otherwise the mean size of a prediction's miss.
        observed: The same quantity at the highest score.
    """

    channel: str
    source: str | None
    symptom: Symptom
    score: float
    expected: float
    observed: float

    def __str__(self) -> str:
        subject = self.channel if self.source is None else f"{self.channel} given {self.source}"
        return f"{subject}: {self.symptom} ({_MEASURED[self.symptom]} {self.observed:.6g}, expected {self.expected:.6g})"


@dataclass(frozen=True, slots=True)
class Event:
    """A run of alarms with no break of half a window. Rows count from 0 as the monitor sees them.

    Attributes:
        number: Counts from 0, and is the same in every scan that shows the event.
        start: The first row in alarm.
        end: The row after the last in alarm, or None while the event is open.
        peak: The row with the highest score.
        score: That score.
        start_time: The time of the first row in alarm, if it had one. Plain seconds count from 1970.
        peak_time: The time of the peak.
        end_time: The time of the last row in alarm, or None while the event is open.
        channels: The channels to blame, likeliest first, and at most ten.
        pairs: The links that broke, worst first, and at most ten.
    """

    number: int
    start: int
    end: int | None
    peak: int
    score: float
    start_time: np.datetime64 | None
    peak_time: np.datetime64 | None
    end_time: np.datetime64 | None
    channels: tuple[Finding, ...]
    pairs: tuple[Finding, ...]

    def __str__(self) -> str:
        rows = (
            f"from row {self.start}" if self.end is None else f"rows {self.start} to {self.end - 1}"
        )
        return "; ".join(
            [f"event {self.number}, {rows}, peak {self.score:.3g}", *map(str, self.channels[:1])]
        )


@dataclass(frozen=True, eq=False)
class Scan:
    """What a monitor made of one batch.

    Attributes:
        start: The number of the first row.
        score: For each row; above 1 is an alarm. NaN where no watched channel has a reading.
        events: Those that closed in this batch, and then the one still open.
    """

    start: int
    score: NDArray[np.float64]
    events: tuple[Event, ...]
    _states: NDArray[np.uint8] = field(repr=False)

    @cached_property
    def alarm(self) -> NDArray[np.bool_]:
        """Whether each row is in alarm."""
        return np.equal(self._states, _ALARM)

    @cached_property
    def state(self) -> NDArray[np.str_]:
        """Each row's `State`, as text."""
        return _STATES[self._states]

    def __len__(self) -> int:
        return len(self.score)

    def __repr__(self) -> str:
        return f"Scan({len(self)} rows from {self.start}, {self.alarm.sum()} in alarm, {len(self.events)} events)"


@dataclass(frozen=True)
class Status:
    """How things stand after the latest row. The counts run from the fit or the last reset.

    Attributes:
        state: That row's state.
        score: Its score.
        time: The latest time given.
        channel_scores: Each channel's highest score on that row; NaN if it had no reading or is not watched.
        rows: The rows in each state.
        events: The events, an open one included.
        gaps: The gaps in time.
        event: The open event.
    """

    state: State
    score: float
    time: np.datetime64 | None
    channel_scores: dict[str, float]
    rows: dict[State, int]
    events: int
    gaps: int
    event: Event | None


def _time(nanos: int | None) -> np.datetime64 | None:
    return None if nanos is None else np.datetime64(nanos, "ns")


def decode_event(plain: dict[str, Any], names: tuple[str, ...]) -> Event:
    def finding(plain: dict[str, Any]) -> Finding:
        source = None if plain["source"] is None else names[plain["source"]]
        return Finding(**{**plain, "channel": names[plain["channel"]], "source": source})

    start, peak, latest = map(_time, plain.pop("times"))
    blamed = {key: tuple(map(finding, plain[key])) for key in ("channels", "pairs")}
    return Event(
        **{**plain, **blamed},
        start_time=start,
        peak_time=peak,
        end_time=None if plain["end"] is None else latest,
    )


def decode_status(plain: dict[str, Any], names: tuple[str, ...]) -> Status:
    return Status(
        State(plain["state"]),
        plain["score"],
        _time(plain["time"]),
        dict(zip(names, plain["channel_scores"], strict=True)),
        dict(zip(State, plain["rows"], strict=True)),
        plain["events"],
        plain["gaps"],
        plain["event"] and decode_event(plain["event"], names),
    )
