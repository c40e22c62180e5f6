"""The sensor monitor."""

import warnings
from datetime import timedelta
from typing import Self

import numpy as np

from . import _native
from ._checks import count, number
from ._inputs import Data, Rows
from ._monitor_report import FitReport, ShortReferenceWarning, decode_report
from ._monitor_results import Scan, Status, decode_event, decode_status
from ._query import nanoseconds
from ._stateful import Stateful


class Monitor(Stateful):
    """Watches a table of sensors, and says when something changed and what. Make one with `Monitor.fit`.

    It learns only in the fit. Scores and events are the same, to the bit, however the rows are cut into batches
    and across a save and a load. An update applies whole or not at all, and threads may share a monitor.

    Attributes:
        names: The channels' names, or their positions as text if the reference had none.
        report: What the fit found, and what is watched.
    """

    __slots__ = ("names", "report")

    _core: _native.Monitor

    def __init__(self, core: _native.Monitor) -> None:
        if not isinstance(core, _native.Monitor):
            raise TypeError(
                "a Monitor learns from healthy rows; make one with Monitor.fit(healthy)"
            )
        report = core.report()
        self._core = core
        self.names: tuple[str, ...] = tuple(
            core.names() or map(str, range(len(report["channels"])))
        )
        self.report: FitReport = decode_report(report, self.names)

    @classmethod
    def fit(
        cls,
        healthy: Data,
        window: int = 50,
        false_alarm_rate: float = 0.01,
        *,
        time: Data = None,
        max_gap: timedelta | np.timedelta64 | None = None,
    ) -> Self:
        """Learns what healthy looks like. To refit, call this again.

        Args:
            healthy: Rows by channels, in time order, with no fault in them.
            window: The rows over which evidence is averaged. A longer one sees smaller changes, later.
            false_alarm_rate: The share of healthy rows that may be in alarm.
            time: Each row's time, as datetimes or seconds, so that the fit does not bridge gaps.
            max_gap: The longest step in time that is not a gap. By default, five times the usual step.

        Warns:
            ShortReferenceWarning: If there are too few rows to support the rate.
        """
        if not isinstance(max_gap, timedelta | np.timedelta64 | None):
            raise TypeError(f"max_gap must be a timedelta or None, not {max_gap!r}")
        options = {
            "window": count("window", window),
            "false_alarm_rate": number("false_alarm_rate", false_alarm_rate),
            "max_gap": None if max_gap is None else nanoseconds("max_gap", max_gap),
        }
        given = Rows()
        monitor = cls(
            _native.Monitor(given.argument("healthy", healthy), given.times(time), options)
        )
        if (report := monitor.report).rows < report.rows_needed:
            warnings.warn(
                f"healthy has {report.rows} rows, and a false_alarm_rate of {report.false_alarm_rate:g} with a window "
                f"of {report.window} calls for {report.rows_needed}; the rate may not hold, and small faults may pass",
                ShortReferenceWarning,
                stacklevel=2,
            )
        return monitor

    def update(self, rows: Data, time: Data = None) -> Scan:
        """Scores new rows.

        Args:
            rows: Rows by channels, or one row as a mapping or with shape (1, d). NaN or None is a missing reading.
            time: Each row's time, as datetimes or seconds. A gap, or a step back, resets the lags.
        """
        given = Rows()
        start, score, states, events = self._core.update(
            given.table(rows, "rows")[0], given.times(time)
        )
        return Scan(
            start, score, tuple(decode_event(event, self.names) for event in events), states
        )

    def status(self) -> Status:
        """How things stand after the latest row."""
        return decode_status(self._core.status(), self.names)

    def __repr__(self) -> str:
        return f"<Monitor of {len(self.names)} channels, {self.seen} rows seen>"
