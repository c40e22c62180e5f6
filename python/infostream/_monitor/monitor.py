"""The sensor monitor."""

import math
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from .. import _native
from .._inputs.rows import Data, Rows
from .._options.checks import choice, count, number
from .._options.query import nanoseconds
from .._results.names import Name, by_text, restore_names
from .._stateful import Stateful
from .report import FitReport, decode_report, doubts
from .results import Scan, Status, decode_scan, decode_status

Duration: TypeAlias = timedelta | np.timedelta64


class Monitor(Stateful):
    """Watches a table of sensors, and says when something changed and what.

    Make one with `Monitor.fit`. It learns only when told to. Scores and events are the same, to the
    bit, however the rows are cut into batches and across a save and a load. A call applies whole or
    not at all, and threads may share a monitor.

    Attributes:
        names: The channels' labels as they were given, or their positions if there were none.
        report: What the fit found, and what is watched.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor
        >>> rows = np.random.default_rng(0).standard_normal((4000, 3))
        >>> rows[2500:, 1] += 8
        >>> monitor = Monitor.fit(rows[:2000])
        >>> scan = monitor.update(rows[2000:])
        >>> scan.state[[400, 600, 1900]].tolist()
        ['ok', 'alarm', 'changed']
        >>> monitor.status().open_events[0].channels[0].channel
        1
    """

    __slots__ = ("names", "report")

    _core: _native.Monitor

    def __init__(self, core: _native.Monitor) -> None:
        if not isinstance(core, _native.Monitor):
            raise TypeError(
                "a Monitor learns from healthy rows; make one with Monitor.fit(healthy)"
            )
        self._hold(core)

    def _hold(self, core: _native.Monitor) -> Self:
        self._core = core
        self._name_channels(() if core.has_names() else range(len(core.names())))
        return self

    def _name_channels(self, known: Sequence[Name]) -> None:
        self._known_names = known
        self.names: tuple[Name, ...] = restore_names(self._core.names(), known)
        self.report: FitReport = decode_report(self._core.report(), self.names)

    def _learn_names(self, names: Sequence[Name]) -> None:
        """A batch may lack some channels, so each keeps the first label that it was given."""
        if names and len(self._known_names) < len(self.names):
            known = by_text([*names, *self._known_names])
            if len(known) > len(self._known_names):
                self._name_channels(tuple(known.values()))

    @classmethod
    def fit(
        cls,
        healthy: Data,
        window: int = 50,
        false_alarm_rate: float = 0.01,
        *,
        time: Data = None,
        max_gap: Duration | None = None,
        context: Name | Iterable[Name] | None = None,
        limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
        settle: int | Duration | Literal["auto"] | None = "auto",
    ) -> Self:
        """Learns what healthy looks like.

        Args:
            healthy: Rows by channels, in time order, with no fault in them.
            window: The rows over which evidence is averaged. A longer one sees smaller changes,
                later.
            false_alarm_rate: The share of healthy rows that may be in alarm.
            time: Each row's time, as datetimes or seconds. The fit then does not bridge gaps, and
                learns daily and weekly patterns.
            max_gap: The longest step in time that is not a gap. By default, five times the usual
                step.
            context: Columns that explain the others and are not watched, such as a mode or a load.
            limits: For some channels, ``(low, high)`` in their own units, with None for an open
                end. A reading outside them is always in alarm.
            settle: How long a steady departure stays in alarm before it is ``changed``, as rows or
                a duration. None is for as long as it lasts. By default it is eight hours, kept
                within 2 to 16 windows, or 16 windows without times.

        Warns:
            ShortReferenceWarning: If there are too few rows to support the rate.
            UnsteadyReferenceWarning: If far more of its held-out rows are in alarm than was asked.

        Examples:
            >>> import numpy as np
            >>> from infostream import Monitor
            >>> rng = np.random.default_rng(0)
            >>> load = rng.uniform(0, 100, 2000)
            >>> healthy = {"load": load, "heat": 20 + load / 2 + rng.standard_normal(2000)}
            >>> monitor = Monitor.fit(healthy, context="load", limits={"heat": (None, 90)})
            >>> monitor.update({"load": [10, 90], "heat": [25, 25]}).expected[:, 1].round()
            array([25., 65.])
        """
        if not isinstance(max_gap, Duration | None):
            raise TypeError(f"max_gap must be a timedelta or None, not {max_gap!r}")
        given = Rows()
        table = given.argument("healthy", healthy)
        options = {
            "window": count("window", window),
            "false_alarm_rate": number("false_alarm_rate", false_alarm_rate),
            "max_gap": None if max_gap is None else nanoseconds("max_gap", max_gap),
            "context": [] if context is None else _channels("context", given.names, context),
            "limits": [] if limits is None else _limits(limits),
            "settle": _settle(settle),
        }

        monitor = cls(_native.Monitor(table, given.times(time), options))
        monitor._learn_names(given.names)
        for doubt in doubts(monitor.report):
            warnings.warn(doubt, stacklevel=2)
        return monitor

    def update(self, rows: Data, time: Data = None) -> Scan:
        """Scores new rows.

        Args:
            rows: Rows by channels, or one row as a mapping or with shape (1, d). NaN or None is a
                missing reading, and so is a named channel that is left out.
            time: Each row's time, as datetimes or seconds. It is needed if any channel is
                ``seasonal``.

        Examples:
            >>> import numpy as np
            >>> from infostream import Monitor
            >>> flow, heat = np.random.default_rng(0).standard_normal((2, 1000))
            >>> Monitor.fit({"flow": flow, "heat": heat}).update({"heat": np.inf}).state.tolist()
            ['alarm']
        """
        given = Rows()
        [table] = given.table(rows, "rows")
        found = self._core.update(table, given.times(time))
        self._learn_names(given.names)
        return decode_scan(found, self.names, given.index())

    def status(self) -> Status:
        """How things stand after the latest row.

        Examples:
            >>> import numpy as np
            >>> from infostream import Monitor
            >>> Monitor.fit(np.random.default_rng(0).standard_normal((1000, 2))).status().events
            0
        """
        return decode_status(self._core.status(), self.names)

    def accept(self) -> None:
        """Makes every open departure normal, whether it has settled or not.

        Their events close, and the next scan shows them. Fixed limits still hold, and a dead
        sensor's event stays open.

        Examples:
            >>> import numpy as np
            >>> from infostream import Monitor
            >>> rows = np.random.default_rng(0).standard_normal((3100, 2))
            >>> monitor = Monitor.fit(rows[:2000])
            >>> str(monitor.update(rows[2000:3000] + 5).state[-1])
            'changed'
            >>> monitor.accept()
            >>> str(monitor.update(rows[3000:] + 5).state[-1])
            'ok'
        """
        self._core.accept()
        self.report = decode_report(self._core.report(), self.names)

    def mute(self, *channels: Name | Iterable[Name]) -> None:
        """Ignores the readings of some channels, so that their events close as the next rows come.

        Args:
            channels: Their names, or their positions if the reference had no names.

        Examples:
            >>> import numpy as np
            >>> from infostream import Monitor
            >>> monitor = Monitor.fit(np.random.default_rng(0).standard_normal((1000, 2)))
            >>> monitor.mute(1)
            >>> monitor.update([[0, 99]]).alarm.tolist()
            [False]
            >>> monitor.unmute(1)
            >>> monitor.update([[0, 99]]).alarm.tolist()
            [True]
        """
        self._core.set_muted(_channels("channels", self.names, *channels), True)

    def unmute(self, *channels: Name | Iterable[Name]) -> None:
        """Watches muted channels again. `mute` has an example.

        Args:
            channels: Their names, or their positions if the reference had no names.
        """
        self._core.set_muted(_channels("channels", self.names, *channels), False)

    def refit(self, healthy: Data, *, time: Data = None) -> Self:
        """Learns again, with the same options and mutes, and returns this monitor.

        Open events close, and the next scan shows them. The numbers of rows and events go on.

        Args:
            healthy: As for `fit`, with the same channels.
            time: As for `fit`.

        Examples:
            >>> import numpy as np
            >>> from infostream import Monitor
            >>> rows = np.random.default_rng(0).standard_normal((2000, 2))
            >>> monitor = Monitor.fit(rows)
            >>> scan = monitor.update(rows + 5)
            >>> monitor.refit(rows + 5)
            <Monitor of 2 channels, 2000 rows seen>
        """
        given = Rows()
        self._core.refit(given.argument("healthy", healthy), given.times(time))
        self._learn_names(given.names)
        self.report = decode_report(self._core.report(), self.names)
        for doubt in doubts(self.report):
            warnings.warn(doubt, stacklevel=2)
        return self

    def __repr__(self) -> str:
        return f"<Monitor of {len(self.names)} channels, {self.seen} rows seen>"


def _channels(role: str, names: Collection[Name], *given: object) -> list[str]:
    """The distinct texts of some channels, or of collections of them. A tuple may be a name."""
    known = by_text(names)
    texts = []
    for each in given:
        is_one = isinstance(each, str) or not isinstance(each, Iterable) or str(each) in known
        channels: Any = [each] if is_one else each
        for channel in channels:
            is_plain = isinstance(channel, str | int | np.integer) and not isinstance(channel, bool)
            if not (is_plain or str(channel) in known):
                raise TypeError(f"{role} must name columns, or give positions, not {channel!r}")
            texts.append(str(channel))
    return list(dict.fromkeys(texts))


def _limits(limits: object) -> list[dict[str, Any]]:
    if not isinstance(limits, Mapping):
        raise TypeError(f"limits must map channels to (low, high), not {limits!r}")

    found = []
    for channel, ends in limits.items():
        role = f"limits[{channel!r}]"
        if not isinstance(ends, tuple | list | np.ndarray) or len(ends) != 2:
            raise TypeError(f"{role} must be (low, high), with None for an open end, not {ends!r}")
        low, high = ends
        found.append(
            {
                "channel": str(channel),
                "low": -math.inf if low is None else number(role, low),
                "high": math.inf if high is None else number(role, high),
            }
        )
    return found


def _settle(settle: object) -> str | dict[str, int]:
    if settle is None:
        return "never"
    if isinstance(settle, str):
        return choice("settle", settle, "auto")
    if isinstance(settle, Duration):
        return {"nanos": nanoseconds("settle", settle)}
    return {"rows": count("settle", settle)}
