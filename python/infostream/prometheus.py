"""Monitors as Prometheus metrics. Needs prometheus-client."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._extras import require
from ._monitor.monitor import Monitor
from ._monitor.results import State, Status

__all__ = ["MonitorCollector"]


class MonitorCollector:
    """Reads monitors at each scrape.

    Counters start at zero when the collector is made. A monitor's own counts go back to those of
    its snapshot after a crash, and Prometheus would count all of those again.

    Args:
        monitors: One monitor, or a mapping from the value of the ``monitor`` label to each. The
            mapping is read at each scrape, so a new monitor can be put in its place.

    Examples:
        >>> import numpy as np
        >>> from prometheus_client import CollectorRegistry
        >>> from infostream import Monitor
        >>> rows = np.random.default_rng(0).standard_normal((1010, 2))
        >>> monitor = Monitor.fit(rows[:1000])
        >>> registry = CollectorRegistry()
        >>> registry.register(MonitorCollector({"pump": monitor}))
        >>> scan = monitor.update(rows[1000:])
        >>> labels = {"monitor": "pump", "state": "warming_up"}
        >>> registry.get_sample_value("infostream_rows_total", labels)
        10
    """

    def __init__(self, monitors: Monitor | Mapping[str, Monitor]) -> None:
        self._monitors = {"default": monitors} if isinstance(monitors, Monitor) else monitors
        if not isinstance(self._monitors, Mapping) or not all(
            isinstance(m, Monitor) for m in self._monitors.values()
        ):
            raise TypeError(f"monitors must be a Monitor or a mapping of them, not {monitors!r}")
        self._core = require("prometheus_client.core", "prometheus-client", "MonitorCollector")
        self._starts = {
            key: (monitor, _counts(monitor.status())) for key, monitor in self._monitors.items()
        }

    def collect(self) -> Iterator[Any]:
        """The metric families."""

        def family(kind: Any, name: str, meaning: str, *labels: str) -> Any:
            return kind(f"infostream_{name}", meaning, labels=["monitor", *labels])

        gauge, counter = self._core.GaugeMetricFamily, self._core.CounterMetricFamily
        score = family(gauge, "score", "The latest row's score; above 1 is an alarm")
        channels = family(
            gauge, "channel_score", "Each channel's score; NaN without a reading", "channel"
        )
        states = family(gauge, "state", "1 for the latest row's state", "state")
        latest = family(gauge, "last_row_timestamp_seconds", "The latest time given with a row")
        open_events = family(gauge, "open_events", "Events that are open, settled ones included")
        muted = family(gauge, "channel_muted", "1 for a muted channel", "channel")
        rows = family(counter, "rows", "Rows seen in each state", "state")
        events = family(counter, "events", "Events opened")
        gaps = family(counter, "gaps", "Gaps in time")
        for key, monitor in list(self._monitors.items()):
            name, status = str(key), monitor.status()
            counts = self._since_start(key, monitor, status)
            score.add_metric([name], status.score)
            open_events.add_metric([name], len(status.open_events))
            events.add_metric([name], counts["events"])
            gaps.add_metric([name], counts["gaps"])
            if status.time is not None:
                latest.add_metric([name], status.time.astype(np.int64) / 1e9)
            for channel, value in status.channel_scores.items():
                channels.add_metric([name, str(channel)], value)
                muted.add_metric([name, str(channel)], float(channel in status.muted))
            for state in State:
                states.add_metric([name, state.value], float(state == status.state))
                rows.add_metric([name, state.value], counts[state])
        yield from (score, channels, states, latest, open_events, muted, rows, events, gaps)

    def _since_start(self, key: str, monitor: Monitor, status: Status) -> Counter[str]:
        counts = _counts(status)
        first, start = self._starts.get(key, (None, counts))
        if monitor is first and counts >= start:
            return counts - start

        # A monitor that was replaced or reset counts from zero by itself.
        self._starts.pop(key, None)
        return counts


def _counts(status: Status) -> Counter[str]:
    rows = {state.value: count for state, count in status.rows.items()}
    return Counter({**rows, "events": status.events, "gaps": status.gaps})
