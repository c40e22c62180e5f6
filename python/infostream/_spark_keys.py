"""What one key does with its share of a Spark micro-batch. Nothing here needs Spark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._monitor import Monitor
from ._snapshots import from_bytes

NO_ORDER = np.iinfo(np.int64).min
"""Stands for a null in ``order_by``."""

_WITNESSES = 64
_LEAP = 4
_LAST_SECOND = 9.2e9  # nanoseconds since the epoch fit 64 bits until 2262

Columns: TypeAlias = dict[str, NDArray[Any]]


class KeyState(NamedTuple):
    """What a checkpoint holds for a key. The fields are those of `STATE_SCHEMA`."""

    snapshot: bytes | None
    clock: int = NO_ORDER + 1
    """A row before this is late."""
    late: int = 0
    infinite: int = 0
    witnesses: bytes = b""
    """The latest values of ``order_by``, as little-endian 64-bit integers."""


STATE_SCHEMA = "snapshot binary, clock long, late long, infinite long, witnesses binary"


@dataclass(frozen=True)
class Arrivals:
    """One key's share of a micro-batch: the usable rows in order, and the late ones."""

    order: NDArray[np.int64]
    channels: Columns
    time: NDArray[Any] | None
    infinite: NDArray[np.bool_]
    late_order: NDArray[np.int64]
    late_so_far: int
    infinite_so_far: int

    @classmethod
    def none(cls, channels: Sequence[str], timed: bool) -> "Arrivals":
        empty = np.empty(0, np.int64)
        time = empty if timed else None
        return cls(empty, dict.fromkeys(channels, empty), time, np.empty(0, bool), empty, 0, 0)


Step: TypeAlias = Callable[[Any, Arrivals], dict[str, Any]]
"""Updates a stream or monitor, and returns the columns to emit."""


def visit(
    state: KeyState, frame: Any, channels: Sequence[str], step: Step
) -> tuple[KeyState, dict[str, Any]]:
    """The key's next state and the columns to emit, given its rows as a pandas dataframe."""
    arrivals = _arrange(state, frame, channels)
    if state.snapshot is None:
        return state, step(None, arrivals)

    held = from_bytes(state.snapshot)
    emitted = step(held, arrivals)

    # Late rows testify only when nothing is on time, which may mean that the clock is wrong.
    heard = arrivals.order if len(arrivals.order) else arrivals.late_order
    witnesses = np.append(np.frombuffer(state.witnesses, "<i8"), np.unique(heard[heard > NO_ORDER]))
    following = KeyState(
        snapshot=held.to_bytes(),
        clock=_next_clock(state.clock, witnesses),
        late=arrivals.late_so_far,
        infinite=arrivals.infinite_so_far,
        witnesses=witnesses[-_WITNESSES:].astype("<i8").tobytes(),
    )
    return following, emitted


def _next_clock(clock: int, witnesses: NDArray[np.int64]) -> int:
    """The newest time that most of the witnesses lead up to without a leap.

    A leap is a gap several times longer than the run of times before it. So a few wild times do
    not move the clock, and it follows a jump in either direction once most witnesses are past it.
    """
    times = np.unique(np.append(witnesses, clock))
    times = times[times > NO_ORDER + 1]
    if len(times) < 2:  # one time alone may be wild
        return clock

    # The run starts at the lower quartile, so that wild times in the past do not stretch it.
    quartile = (len(times) - 1) // 4
    median = (len(times) - 1) // 2
    gaps = np.diff(times[quartile:]).view(np.uint64).astype(np.float64)
    runs = np.cumsum(gaps) - gaps
    leaps = quartile + np.flatnonzero(gaps > _LEAP * runs)
    return int(times[leaps[leaps >= median].min(initial=len(times) - 1)])


def _arrange(state: KeyState, frame: Any, names: Sequence[str]) -> Arrivals:
    """Sorts the rows. A value that would be refused, and so stop every key, becomes missing."""
    order = frame["order"].to_numpy()
    ranked = np.lexsort((frame["tie"].to_numpy(), order))
    behind, usable = np.split(ranked, [np.count_nonzero(order < state.clock)])

    channels = {}
    infinite = np.zeros(len(usable), bool)
    for place, name in enumerate(names):
        values = frame[f"channel{place}"].to_numpy()[usable]
        if values.dtype.kind == "f":
            is_infinite = np.isinf(values)
            values[is_infinite] = np.nan
            infinite |= is_infinite
        channels[name] = values

    time = None
    if "seconds" in frame:
        seconds = frame["seconds"].to_numpy()[usable].astype(np.float64)
        time = np.where(np.abs(seconds) < _LAST_SECOND, seconds, np.nan)
    elif "micros" in frame:
        micros = frame["micros"].to_numpy()[usable]
        time = micros.astype("datetime64[us]")
        time[np.abs(micros) >= 1e6 * _LAST_SECOND] = np.datetime64("NaT", "us")

    return Arrivals(
        order=order[usable],
        channels=channels,
        time=time,
        infinite=infinite,
        late_order=order[behind],
        late_so_far=state.late + len(behind),
        infinite_so_far=state.infinite + int(infinite.sum()),
    )


def trace_rows(
    arguments: list[list[str]], conditions: list[str], every: int, stream: Any, arrivals: Arrivals
) -> dict[str, Any]:
    """The `Step` of a stream, once the first three arguments are bound."""

    def select(names: list[str]) -> Columns:
        return {name: arrivals.channels[name] for name in names}

    before = stream.seen
    given = {"given": select(conditions)} if conditions else {}
    values = stream.trace(*map(select, arguments), **given, time=arrivals.time, every=every)

    seen = every * (before // every + 1 + np.arange(len(values)))
    return {
        "order": arrivals.order[seen - before - 1],
        "seen": seen,
        "value": values if values.ndim == 1 else values.tolist(),
        "late": np.full(len(seen), arrivals.late_so_far),
        "infinite": np.full(len(seen), arrivals.infinite_so_far),
    }


def scan_rows(monitor: Monitor | None, arrivals: Arrivals) -> dict[str, Any]:
    """The `Step` of a monitor, or of a key that has none."""
    order = np.concatenate([arrivals.order, arrivals.late_order])
    emitted: Columns = {
        "order": order,
        "score": np.full(len(order), np.nan),
        "alarm": np.zeros(len(order), bool),
        "state": np.full(len(order), "no_monitor" if monitor is None else "late", object),
        "event": np.full(len(order), None),
        "channels": np.full(len(order), None),
        "infinite": np.append(arrivals.infinite, np.zeros(len(arrivals.late_order), bool)),
    }
    if monitor is None:
        return emitted

    found = monitor.update(arrivals.channels, arrivals.time)
    scored = slice(len(arrivals.order))
    emitted["score"][scored] = found.score
    emitted["alarm"][scored] = found.alarm
    emitted["state"][scored] = found.state

    alarms = np.flatnonzero(found.alarm)
    starts = [event.start for event in found.events]
    owners = np.searchsorted(starts, found.start + alarms, side="right") - 1
    culprits = [
        list(dict.fromkeys(finding.channel for finding in event.channels)) for event in found.events
    ]
    for row, owner in zip(alarms, owners, strict=True):
        emitted["event"][row] = found.events[owner].number
        emitted["channels"][row] = culprits[owner]
    return emitted
