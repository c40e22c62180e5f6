"""What one key does with its share of a Spark micro-batch. Nothing here needs Spark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._monitor.monitor import Monitor
from ._monitor.results import State
from ._native import Clock
from ._snapshots import from_bytes

NO_ORDER = np.iinfo(np.int64).min
"""Stands for a null in ``order_by``."""

_NO_CLOCK = NO_ORDER + 1
_WITNESSES = 64
_REACH_SPANS = 4
_LAST_SECOND = 9.2e9  # nanoseconds since the epoch fit 64 bits until 2262

Columns: TypeAlias = dict[str, NDArray[Any]]


class KeyState(NamedTuple):
    """What a checkpoint holds for a key. The fields are those of `STATE_SCHEMA`."""

    snapshot: bytes | None
    clock: int = _NO_CLOCK
    """A row before this is late."""
    late: int = 0
    infinite: int = 0
    witnesses: bytes = b""
    """The latest values of ``order_by``, as little-endian 64-bit integers."""
    support: float = 16
    """The evidence for the clock, and against it. A checkpoint of 0.1.0 has neither."""
    votes: int = 0


STATE_SCHEMA = (
    "snapshot binary, clock long, late long, infinite long, witnesses binary, "
    "support double, votes long"
)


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
    if state.snapshot is None:
        return state, step(None, _arrange(state, frame, channels))

    held = from_bytes(state.snapshot)
    order = frame["order"].to_numpy()
    heard = np.unique(order[order > NO_ORDER])
    witnesses = np.append(np.frombuffer(state.witnesses, "<i8"), heard)
    has_started = state.clock > _NO_CLOCK
    clock = Clock(state.clock, state.support, state.votes) if has_started else Clock(None, 0, 0)
    # In order, wild times would come all together, and outvote the rest.
    if clock.hear(np.random.default_rng(0).permutation(heard), _reach(witnesses)):
        state = state._replace(clock=_NO_CLOCK)

    arrivals = _arrange(state, frame, channels)
    emitted = step(held, arrivals)
    following = KeyState(
        snapshot=held.to_bytes(),
        clock=_NO_CLOCK if clock.now is None else clock.now,
        late=arrivals.late_so_far,
        infinite=arrivals.infinite_so_far,
        witnesses=witnesses[-_WITNESSES:].astype("<i8").tobytes(),
        support=clock.support,
        votes=clock.votes,
    )
    return following, emitted


def _reach(witnesses: NDArray[np.int64]) -> int:
    """How far the clock trusts a time. ``order_by`` has no unit, so this goes by its recent span.

    The shortest span that holds half of the times is one that wild times cannot stretch.
    """
    times = np.unique(witnesses)
    if not len(times):
        return 0
    half = (len(times) - 1) // 2
    spans = (times[half:] - times[: len(times) - half]).view(np.uint64)
    return min(_REACH_SPANS * int(spans.min()), 2**63)


def _arrange(state: KeyState, frame: Any, names: Sequence[str]) -> Arrivals:
    """Sorts the rows. A time that would be refused, and so stop every key, becomes missing."""
    order = frame["order"].to_numpy()
    ranked = np.lexsort((frame["tie"].to_numpy(), order))
    behind, usable = np.split(ranked, [np.count_nonzero(order < state.clock)])

    channels = {}
    infinite = np.zeros(len(usable), bool)
    for place, name in enumerate(names):
        values = frame[f"channel{place}"].to_numpy()[usable]
        if values.dtype.kind == "f":
            infinite |= np.isinf(values)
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
        return {name: _without_infinities(arrivals.channels[name]) for name in names}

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


def _without_infinities(values: NDArray[Any]) -> NDArray[Any]:
    """A stream would refuse them, and so stop every key."""
    return np.where(np.isinf(values), np.nan, values) if values.dtype.kind == "f" else values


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

    # Events come by number, so each row is left with the newest that covers it.
    is_raised = np.isin(found.state, [State.ALARM, State.CHANGED])
    lacks_data = found.state == State.NO_DATA
    for event in found.events:
        is_outage = any(finding.symptom == "missing" for finding in event.channels)
        first = max(event.start - found.start, 0)
        end = None if event.end is None else max(event.end - found.start, 0)
        blamed = [str(finding.channel) for finding in event.channels]
        for row in first + np.flatnonzero((lacks_data if is_outage else is_raised)[first:end]):
            emitted["event"][row] = event.number
            emitted["channels"][row] = blamed
    return emitted
