"""What a monitor says of the rows that it sees."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._inputs.index import RowIndex
from .._options.checks import choice
from .._results.frames import DataFrame, data_frame, field_columns
from .._results.names import Name

Symptom: TypeAlias = Literal[
    "level",
    "drift",
    "noise",
    "jump",
    "spike",
    "stuck",
    "relation",
    "coupling",
    "link",
    "limit",
    "missing",
]


class State(StrEnum):
    """The verdict on one row. Where several apply, it is the last of them here.

    Examples:
        >>> from infostream import State
        >>> State.CHANGED == "changed"
        True
    """

    OK = "ok"
    """Every watched channel has a reading, and nothing is wrong."""
    WARMING_UP = "warming_up"
    """The averages are still filling after the start, or the lags after a gap."""
    CHANGED = "changed"
    """A departure has become steady, and nothing new is wrong. Its event is still open."""
    NO_DATA = "no_data"
    """A watched channel has no reading, or its context is unknown. The others are still scored."""
    ALARM = "alarm"
    """The score is above 1."""


_STATES = np.array(_native.Monitor.states())
_MEASURED: dict[Symptom, str] = {
    "level": "mean",
    "drift": "long-run mean",
    "noise": "mean miss from its own past",
    "jump": "miss from its own past",
    "spike": "reading",
    "stuck": "rows with one reading",
    "relation": "mean miss from the other channels",
    "coupling": "mean miss from the other channels' steps",
    "link": "mean miss from its partner",
    "limit": "reading",
    "missing": "rows without a reading",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that was wrong during an event, as it stood at its worst.

    Attributes:
        channel: The channel's name.
        source: For a link, the channel that predicts it; otherwise None.
        symptom: What was wrong.
        score: The highest score; 1 is the threshold.
        expected: The healthy value in the channel's units. It is a mean for ``level`` and
            ``drift``, a reading for ``spike``, the limit for ``limit``, rows for ``stuck`` and
            ``missing``, and otherwise the mean size of a prediction's miss.
        observed: The same quantity at the highest score.

    Examples:
        >>> from infostream import Finding
        >>> print(Finding("heat", None, "level", score=4, expected=70, observed=74))
        heat: level (mean 74, expected 70)
    """

    channel: Name
    source: Name | None
    symptom: Symptom
    score: float
    expected: float
    observed: float

    @property
    def comparison(self) -> str:
        """The two values, in words."""
        healthy = "limit" if self.symptom == "limit" else "expected"
        return f"{_MEASURED[self.symptom]} {self.observed:.6g}, {healthy} {self.expected:.6g}"

    def __str__(self) -> str:
        subject = self.channel if self.source is None else f"{self.channel} given {self.source}"
        return f"{subject}: {self.symptom} ({self.comparison})"


@dataclass(frozen=True, slots=True)
class Event:
    """One fault, from its first alarm until it has passed. Several may be open at once.

    Rows count from 0 as the monitor sees them.

    Attributes:
        number: Counts from 0, and is the same in every scan that shows the event.
        start: The first row.
        end: The row after the last, or None while the event is open.
        peak: The row with the highest score.
        score: That score.
        start_time: The time of the first row, if it had one. Plain seconds count from 1970.
        peak_time: The time of the peak.
        end_time: The time of the last row, or None while the event is open.
        channels: The channels to blame, likeliest first. An alarm names at most ten.
        pairs: The links that broke, worst first, and at most ten.
        settled: The row from which it was a standing change, or None.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor
        >>> rows = np.random.default_rng(0).standard_normal((2200, 2))
        >>> rows[2100, 1] = 9
        >>> [event] = Monitor.fit(rows[:2000]).update(rows[2000:]).events
        >>> event.start, event.channels[0].channel, event.channels[0].symptom
        (100, 1, 'jump')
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
    settled: int | None = None

    def to_frame(self) -> DataFrame:
        """A row for each of ``channels`` and then of ``pairs``, with the fields of `Finding`."""
        return data_frame(field_columns(Finding, self.channels + self.pairs))

    def __str__(self) -> str:
        rows = (
            f"from row {self.start}" if self.end is None else f"rows {self.start} to {self.end - 1}"
        )
        settled = "" if self.settled is None else f", settled at row {self.settled}"
        heading = f"event {self.number}, {rows}{settled}, peak {self.score:.3g}"
        return "; ".join([heading, *map(str, self.channels[:1])])


@dataclass(frozen=True, eq=False)
class Scan:
    """What a monitor made of one batch.

    Attributes:
        start: The number of the first row.
        score: For each row; above 1 is an alarm. NaN where no watched channel has a reading.
        events: Those that closed since the last scan and those still open, by number.
        names: The channels, in the order of the two tables below.
        channel_scores: Rows by channels: the highest of each channel's gauges, as a share of its
            limit. NaN where it has no reading or is not watched.
        expected: Rows by channels: the reading that the context, the time and the other channels
            imply. NaN for a column that is not a sensor.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor
        >>> rows = np.random.default_rng(0).standard_normal((2100, 3))
        >>> scan = Monitor.fit(rows[:2000]).update(rows[2000:] + [0, 0, 9])
        >>> (scan.channel_scores[-1] > 1).tolist()
        [False, False, True]
    """

    start: int
    score: NDArray[np.float64]
    events: tuple[Event, ...]
    names: tuple[Name, ...]
    channel_scores: NDArray[np.float32]
    expected: NDArray[np.float64]
    _states: NDArray[np.uint8] = field(repr=False)
    _index: RowIndex = field(repr=False)

    @cached_property
    def alarm(self) -> NDArray[np.bool_]:
        """Whether each row is in alarm."""
        is_alarm: NDArray[np.bool_] = np.equal(_STATES, State.ALARM.value)
        return is_alarm[self._states]

    @cached_property
    def state(self) -> NDArray[np.str_]:
        """Each row's `State`, as text."""
        return _STATES[self._states]

    def to_frame(self, table: Literal["rows", "channel_scores", "expected"] = "rows") -> DataFrame:
        """A row for each row, on the batch's index, or else on its times or the rows' numbers.

        Args:
            table: "rows" gives the columns ``score``, ``alarm`` and ``state``. The others give the
                attribute of that name, with a column for each channel.
        """
        choice("table", table, "rows", "channel_scores", "expected")
        index = self._index.at(np.arange(len(self)), self.start)
        if table == "rows":
            return data_frame(
                {"score": self.score, "alarm": self.alarm, "state": self.state}, index
            )
        return data_frame(getattr(self, table), index, self.names)

    def __len__(self) -> int:
        return len(self.score)

    def __repr__(self) -> str:
        counts = f"{self.alarm.sum()} in alarm, {len(self.events)} events"
        return f"Scan({len(self)} rows from {self.start}, {counts})"


@dataclass(frozen=True)
class Status:
    """How things stand after the latest row. The counts run from the fit or the last reset.

    Attributes:
        state: That row's state.
        score: Its score.
        time: The latest time given.
        channel_scores: Each channel's score on that row; NaN if it had no reading or is not
            watched.
        rows: The rows in each state.
        events: The events, open ones included.
        gaps: The gaps in time.
        open_events: The events that are open, by number.
        muted: The muted channels.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor
        >>> rows = np.random.default_rng(0).standard_normal((1010, 2))
        >>> monitor = Monitor.fit(rows[:1000])
        >>> scan = monitor.update(rows[1000:])
        >>> monitor.status().rows["warming_up"]
        10
    """

    state: State
    score: float
    time: np.datetime64 | None
    channel_scores: dict[Name, float]
    rows: dict[State, int]
    events: int
    gaps: int
    open_events: tuple[Event, ...]
    muted: tuple[Name, ...]


def decode_scan(plain: dict[str, Any], names: tuple[Name, ...], index: RowIndex) -> Scan:
    return Scan(
        start=plain["start"],
        score=plain["score"],
        events=_decode_events(plain["events"], names),
        names=names,
        channel_scores=plain["channel_scores"],
        expected=plain["expected"],
        _states=plain["states"],
        _index=index,
    )


def decode_status(plain: dict[str, Any], names: tuple[Name, ...]) -> Status:
    return Status(
        state=State(plain["state"]),
        score=plain["score"],
        time=_time(plain["time"]),
        channel_scores=dict(zip(names, plain["channel_scores"], strict=True)),
        rows={State(state): rows for state, rows in plain["rows"].items()},
        events=plain["events"],
        gaps=plain["gaps"],
        open_events=_decode_events(plain["open_events"], names),
        muted=tuple(names[channel] for channel in plain["muted"]),
    )


def _decode_events(events: list[dict[str, Any]], names: tuple[Name, ...]) -> tuple[Event, ...]:
    def finding(plain: dict[str, Any]) -> Finding:
        source = None if plain["source"] is None else names[plain["source"]]
        named: dict[str, Any] = {"channel": names[plain["channel"]], "source": source}
        return Finding(**plain | named)

    def event(plain: dict[str, Any]) -> Event:
        times = {key: _time(plain[key]) for key in ("start_time", "peak_time", "end_time")}
        blamed = {key: tuple(map(finding, plain[key])) for key in ("channels", "pairs")}
        fields: dict[str, Any] = {**plain, **times, **blamed}
        return Event(**fields)

    return tuple(map(event, events))


def _time(nanos: int | None) -> np.datetime64 | None:
    return None if nanos is None else np.datetime64(nanos, "ns")
