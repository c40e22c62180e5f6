"""A message's payload, as a row for the monitor."""

import json
import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

LARGEST_MESSAGE = 2**20
LARGEST_VALUE = 1e300
# Late readings are skipped, so one stamped far ahead would shut out all that follow.
CLOCK_SKEW_SECONDS = 60

log = logging.getLogger("monitor")


class Parser:
    """Reads messages for a monitor with these channels."""

    def __init__(self, channels: Sequence[str]) -> None:
        self.channels = dict.fromkeys(channels)
        spellings = Counter(map(fold, channels))
        self.by_folded = {fold(name): name for name in channels if spellings[fold(name)] == 1}
        self.reported_absent: set[str] = set()

    def parse(self, payload: bytes | bytearray) -> tuple[float, list[float]]:
        """The time, and the row with NaN for absent channels. Raises ValueError if malformed."""
        if len(payload) > LARGEST_MESSAGE:
            raise ValueError(f"it is over {LARGEST_MESSAGE} bytes")
        match json.loads(payload, parse_int=float):
            case {"time": float(stamp), "values": dict(given)}:
                values = self.match_channels(given)
            case _:
                raise ValueError('it needs "time" in seconds, and "values" by channel')

        if not 0 <= stamp <= time.time() + CLOCK_SKEW_SECONDS:
            raise ValueError(f"its time, {stamp}, is before 1970 or in the future")
        row = [math.nan if values.get(name) is None else values[name] for name in self.channels]
        if any(not isinstance(value, float | bool) or abs(value) > LARGEST_VALUE for value in row):
            raise ValueError("a value is not a finite number or null")
        return stamp, row

    def match_channels(self, given: dict[str, Any]) -> dict[str, Any]:
        """The values under the monitor's names. An exact name wins over one in another case."""
        values = {name: value for name, value in given.items() if name in self.channels}
        for name, value in given.items():
            if channel := self.by_folded.get(fold(name)):
                values.setdefault(channel, value)
        if not values:
            raise ValueError(
                f"it shares no channel with the reference: it has {listed(given)}, "
                f"and the reference has {listed(self.channels)}"
            )

        if absent := self.channels.keys() - values.keys() - self.reported_absent:
            self.reported_absent |= absent
            log.warning(
                "a message lacks the reference's %s, so its state is no_data; it has %s",
                listed(absent),
                listed(given),
            )
        return values


def fold(name: str) -> str:
    return name.strip().casefold()


def listed(names: Iterable[str]) -> str:
    """Quoted and cut short, since they come from outside and go to the log."""
    text = repr(sorted(names))
    return text if len(text) <= 500 else text[:500] + "..."
