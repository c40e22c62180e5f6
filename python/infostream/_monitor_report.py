"""What a monitor's fit found."""

from dataclasses import dataclass
from typing import Any, Literal

from ._monitor_results import Symptom


class ShortReferenceWarning(UserWarning):
    """The reference has too few rows to support the false-alarm rate."""


@dataclass(frozen=True, slots=True)
class ChannelReport:
    """What the reference showed of one channel.

    Attributes:
        readings: The readings present.
        effective_rows: The independent readings that would fix its mean as well.
        longest_run: The most times running that it gave one reading.
        traits: ``held`` if it usually repeats each reading, ``tied`` if it takes few values, ``wandering`` if its
            level never settled, and ``constant``. One with ``labels``, or ``empty`` (under 20 readings), is not
            watched.
        watched: What it is watched for.
    """

    readings: int
    effective_rows: float
    longest_run: int
    traits: tuple[Literal["labels", "empty", "constant", "held", "tied", "wandering"], ...]
    watched: tuple[Symptom, ...]


@dataclass(frozen=True, repr=False)
class FitReport:
    """What the reference showed, and what is watched. Print it for a table.

    Attributes:
        window: As given.
        false_alarm_rate: As given.
        rows: The rows of the reference.
        rows_needed: The rows that the window and the rate call for.
        held_out_rate: The share of the last fifth of the reference in alarm, for a monitor fitted to the rest.
            Far above the rate asked, it means that the reference drifts or holds a fault.
        channels: Each channel, by name.
        links: For each watched (source, target), what one told about the other on held-out rows, in nats.
    """

    window: int
    false_alarm_rate: float
    rows: int
    rows_needed: int
    held_out_rate: float
    channels: dict[str, ChannelReport]
    links: dict[tuple[str, str], float]

    @property
    def unwatched(self) -> tuple[str, ...]:
        """The channels that can raise no alarm."""
        return tuple(name for name, channel in self.channels.items() if not channel.watched)

    def __repr__(self) -> str:
        table = [("channel", "readings", "effective", "traits", "watched for")] + [
            (
                name,
                str(c.readings),
                f"{c.effective_rows:.0f}",
                " ".join(c.traits),
                " ".join(c.watched) or "nothing",
            )
            for name, c in self.channels.items()
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(
            [
                f"{self.rows} rows ({self.rows_needed} needed), window {self.window}",
                f"false alarms: {self.false_alarm_rate:.2%} asked, {self.held_out_rate:.2%} on held-out rows",
                *("  ".join(map(str.ljust, row, widths)).rstrip() for row in table),
                *(
                    f"link: {target} given {source}, {nats:.2f} nats"
                    for (source, target), nats in self.links.items()
                ),
            ]
        )


def decode_report(plain: dict[str, Any], names: tuple[str, ...]) -> FitReport:
    def channel(plain: dict[str, Any]) -> ChannelReport:
        return ChannelReport(
            **{**plain, "traits": tuple(plain["traits"]), "watched": tuple(plain["watched"])}
        )

    return FitReport(
        plain["options"]["window"],
        plain["options"]["false_alarm_rate"],
        plain["rows"],
        plain["rows_needed"],
        plain["held_out_rate"],
        dict(zip(names, map(channel, plain["channels"]), strict=True)),
        {
            (names[link["source"]], names[link["target"]]): link["information"]
            for link in plain["links"]
        },
    )
