"""What a monitor's fit found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .._results.frames import DataFrame, data_frame, field_columns
from .._results.names import Name
from .results import Symptom

Trait: TypeAlias = Literal[
    "labels",
    "empty",
    "time",
    "context",
    "constant",
    "held",
    "slow",
    "tied",
    "wandering",
    "explained",
    "seasonal",
]


class ShortReferenceWarning(UserWarning):
    """The reference has too few rows to support the false-alarm rate."""


class UnsteadyReferenceWarning(UserWarning):
    """The end of the reference raises far more alarms than the false-alarm rate allows."""


@dataclass(frozen=True, slots=True)
class ChannelReport:
    """What the reference showed of one channel.

    Attributes:
        readings: The readings that the fit used.
        set_aside: The glitches, sentinels and rows of stops that it did not.
        effective_rows: The independent readings that would fix its mean as well.
        longest_run: The most times running that it gave one reading.
        limits: In its own units, the levels beyond which it is in alarm in any context and at any
            time. A jump, or disagreement with other channels, raises one sooner.
        traits: What changes how it is watched. The manual lists them.
        watched: What it is watched for.
    """

    readings: int
    set_aside: int
    effective_rows: float
    longest_run: int
    limits: tuple[float, float]
    traits: tuple[Trait, ...]
    watched: tuple[Symptom, ...]


@dataclass(frozen=True, repr=False)
class FitReport:
    """What the reference showed, and what is watched. Print it for a table.

    Attributes:
        window: As given.
        false_alarm_rate: As given.
        settle: The rows for which a steady departure stays in alarm, or None for ever.
        rows: The rows of the reference.
        rows_needed: The rows that the window and the rate call for.
        held_out_rate: The share of the last fifth of the reference in alarm, for a monitor fitted
            to the rest. Far above the rate asked, it means that the reference drifts or holds a
            fault.
        channels: Each channel, by name.
        links: For each watched (source, target), what one told about the other on held-out rows, in
            nats.
        delays: For each of those, the rows by which the target follows the source.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor
        >>> heat = np.random.default_rng(0).normal(70, 2, 2000)
        >>> heat[123] = -9999
        >>> channel = Monitor.fit({"heat": heat}).report.channels["heat"]
        >>> channel.set_aside, [round(limit) for limit in channel.limits]
        (1, [68, 72])
    """

    window: int
    false_alarm_rate: float
    settle: int | None
    rows: int
    rows_needed: int
    held_out_rate: float
    channels: dict[Name, ChannelReport]
    links: dict[tuple[Name, Name], float]
    delays: dict[tuple[Name, Name], int]
    _is_unsteady: bool = field(default=False, compare=False)

    @property
    def unwatched(self) -> tuple[Name, ...]:
        """The channels that can raise no alarm."""
        return tuple(name for name, channel in self.channels.items() if not channel.watched)

    def to_frame(self) -> DataFrame:
        """A row for each ``channel``, with the fields of `ChannelReport`."""
        reports = field_columns(ChannelReport, self.channels.values())
        return data_frame({"channel": list(self.channels), **reports})

    def __repr__(self) -> str:
        settles = "never settles" if self.settle is None else f"settles in {self.settle} rows"
        lines = [
            f"{self.rows} rows ({self.rows_needed} needed), window {self.window}, {settles}",
            f"false alarms: {100 * self.false_alarm_rate:g}% asked, "
            f"{self.held_out_rate:.2%} on held-out rows",
        ]

        table = [_HEADINGS, *(_cells(name, channel) for name, channel in self.channels.items())]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]

        for (source, target), nats in self.links.items():
            delay = self.delays[source, target]
            earlier = f" {delay} rows earlier" if delay else ""
            lines.append(f"link: {target} given {source}{earlier}, {nats:.2f} nats")
        return "\n".join(lines)


_HEADINGS = ["channel", "readings", "set aside", "effective", "limits", "traits", "watched for"]


def _cells(name: Name, channel: ChannelReport) -> list[str]:
    low, high = channel.limits
    return [
        str(name),
        str(channel.readings),
        str(channel.set_aside),
        f"{channel.effective_rows:.0f}",
        f"{low:.5g} to {high:.5g}" if channel.watched else "",
        " ".join(channel.traits),
        " ".join(channel.watched) or "nothing",
    ]


def doubts(report: FitReport) -> Iterator[Warning]:
    """Any reason to doubt that the false-alarm rate will hold."""
    rate = report.false_alarm_rate
    if report.rows < report.rows_needed:
        yield ShortReferenceWarning(
            f"healthy has {report.rows} rows, and a false_alarm_rate of {rate:g} with a window of "
            f"{report.window} calls for {report.rows_needed}; the rate may not hold, and small "
            "faults may pass"
        )
    if report._is_unsteady:
        yield UnsteadyReferenceWarning(
            f"{report.held_out_rate:.1%} of the last fifth of healthy is in alarm for a monitor "
            f"fitted to the rest, against a false_alarm_rate of {rate:g}; it drifts, holds a fault "
            "or has a mode that needs context="
        )


def decode_report(plain: dict[str, Any], names: tuple[Name, ...]) -> FitReport:
    channels = map(_decode_channel, plain["channels"])
    links = {(names[link["source"]], names[link["target"]]): link for link in plain["links"]}
    return FitReport(
        window=plain["options"]["window"],
        false_alarm_rate=plain["options"]["false_alarm_rate"],
        settle=plain["settle"],
        rows=plain["rows"],
        rows_needed=plain["rows_needed"],
        held_out_rate=plain["held_out_rate"],
        channels=dict(zip(names, channels, strict=True)),
        links={pair: link["information"] for pair, link in links.items()},
        delays={pair: link["delay"] for pair, link in links.items()},
        _is_unsteady=plain["is_unsteady"],
    )


def _decode_channel(plain: dict[str, Any]) -> ChannelReport:
    return ChannelReport(
        readings=plain["readings"],
        set_aside=plain["set_aside"],
        effective_rows=plain["effective_rows"],
        longest_run=plain["longest_run"],
        limits=(plain["low"], plain["high"]),
        traits=tuple(plain["traits"]),
        watched=tuple(plain["watched"]),
    )
