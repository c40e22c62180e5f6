"""Monitors as Prometheus metrics. Needs prometheus-client."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._extras import require
from ._monitor import Monitor
from ._monitor_results import State

__all__ = ["MonitorCollector"]


class MonitorCollector:
    """Reads monitors at each scrape: ``prometheus_client.REGISTRY.register(MonitorCollector(monitor))``.

    Args:
        monitors: One monitor, or a mapping from the value of the ``monitor`` label to each. The mapping is read
            at each scrape, so a refitted monitor can be put in its place.
    """

    def __init__(self, monitors: Monitor | Mapping[str, Monitor]) -> None:
        self._monitors = {"default": monitors} if isinstance(monitors, Monitor) else monitors
        if not isinstance(self._monitors, Mapping) or not all(
            isinstance(m, Monitor) for m in self._monitors.values()
        ):
            raise TypeError(f"monitors must be a Monitor or a mapping of them, not {monitors!r}")
        self._core = require("prometheus_client.core", "prometheus-client", "MonitorCollector")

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
        rows = family(counter, "rows", "Rows seen in each state", "state")
        events = family(counter, "events", "Events opened")
        gaps = family(counter, "gaps", "Gaps in time")
        for key, monitor in list(self._monitors.items()):
            name, status = str(key), monitor.status()
            score.add_metric([name], status.score)
            events.add_metric([name], status.events)
            gaps.add_metric([name], status.gaps)
            if status.time is not None:
                latest.add_metric([name], status.time.astype(np.int64) / 1e9)
            for channel, value in status.channel_scores.items():
                channels.add_metric([name, channel], value)
            for state in State:
                states.add_metric([name, state.value], float(state == status.state))
                rows.add_metric([name, state.value], status.rows[state])
        yield from (score, channels, states, latest, rows, events, gaps)
