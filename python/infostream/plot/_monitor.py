"""Pictures of what a monitor finds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._inputs.columns import Block
from .._inputs.rows import Data, Rows
from .._monitor.results import Event, Finding, Scan, State
from .._native import InputError
from .._options.checks import count
from ._axes import axes_or_new, expect, label_x_axis, short_name, x_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELED_EVENTS = 6
_LEAST_MARGIN_ROWS = 50
_COLORS = {
    State.ALARM: "tab:red",
    State.CHANGED: "tab:purple",
    State.NO_DATA: "tab:gray",
    State.WARMING_UP: "gold",
}


def scores(scan: Scan, *, time: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """A monitor's scores, with its events shaded and the highest named for the channel to blame.

    Args:
        scan: From `Monitor.update`.
        time: A time for each row, in place of its number.
        ax: The axes to draw on. By default, a new figure's.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor, plot
        >>> rows = np.random.default_rng(0).standard_normal((1500, 2))
        >>> plot.scores(Monitor.fit(rows[:1000]).update(rows[1000:])).get_ylabel()
        'score'
    """
    expect("scan", scan, Scan)
    places = x_positions(time, scan.start + np.arange(len(scan)))
    ax = axes_or_new(ax, (9, 4))
    ax.plot(places, scan.score, linewidth=1, label="score")
    ax.axhline(1, color="black", linestyle="--", linewidth=1, label="threshold")
    # Healthy scores lie under 1, and a fault's can be in the thousands.
    ax.set_yscale("symlog", linthresh=1, subs=range(2, 10))
    ax.set_ylim(0, 2 * float(np.max(scan.score, where=np.isfinite(scan.score), initial=1)))
    ax.yaxis.set_major_formatter("{x:g}")

    in_event = np.zeros(len(scan), bool)
    for rank, found in enumerate(sorted(scan.events, key=lambda found: -found.score)):
        span = _span(scan, found)
        in_event[span.start : span.stop] = True
        if rank < _MOST_LABELED_EVENTS and span and found.channels:
            _label_start(ax, places[span.start], found.channels[0])

    others = [State.CHANGED, State.NO_DATA, State.WARMING_UP]
    _shade(ax, places, in_event & ~np.isin(scan.state, others), "event", _COLORS[State.ALARM])
    for state in others:
        _shade(ax, places, scan.state == state, state.replace("_", " "), _COLORS[state])

    label_x_axis(ax, time, "row")
    ax.set_ylabel("score")
    ax.margins(x=0)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=6, frameon=False)
    return ax


def event(
    scan: Scan,
    rows: Data,
    event: Event | None = None,
    *,
    channels: int = 4,
    time: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The channels that an event blames, each in its own units and against what was expected.

    Args:
        scan: From `Monitor.update`.
        rows: The rows that were given to it.
        event: One of ``scan.events``. By default, the one with the highest score.
        channels: The most channels to draw, likeliest first.
        time: A time for each row, in place of its number.
        ax: The axes whose place the panels fill. They are its ``child_axes``.

    Examples:
        >>> import numpy as np
        >>> from infostream import Monitor, plot
        >>> rows = np.random.default_rng(0).standard_normal((2500, 50))
        >>> rows[2200:2300, 7] += 6
        >>> scan = Monitor.fit(rows[:2000]).update(rows[2000:])
        >>> [panel.get_ylabel() for panel in plot.event(scan, rows[2000:]).child_axes]
        ['7']
    """
    expect("scan", scan, Scan)
    if event is None and not scan.events:
        raise InputError("scan has no event to draw")
    event = max(scan.events, key=lambda found: found.score) if event is None else event
    expect("event", event, Event)
    findings = event.channels[: count("channels", channels)]
    span = _span(scan, event)
    if not (span and findings):
        raise InputError(f"event {event.number} has no rows in this scan, or no channel to draw")

    margin = max(len(span) // 2, _LEAST_MARGIN_ROWS)
    shown = slice(max(span.start - margin, 0), span.stop + margin)
    places = x_positions(time, scan.start + np.arange(len(scan)))[shown]
    readings = _readings(rows, scan)

    ax = axes_or_new(ax, (9, 1.2 + 1.7 * len(findings)))
    ax.set_axis_off()
    panels = _stack(ax, len(findings))
    for panel, finding in zip(panels, findings, strict=True):
        column = scan.names.index(finding.channel)
        _draw_readings(panel, places, readings[str(finding.channel)][shown])
        panel.plot(places, scan.expected[shown, column], "k--", linewidth=1, label="expected")

        in_alarm = scan.channel_scores[shown, column] > 1
        _shade(panel, places, in_alarm, "in alarm", _COLORS[State.ALARM])
        for state in State.CHANGED, State.NO_DATA:
            _shade(
                panel, places, scan.state[shown] == state, state.replace("_", " "), _COLORS[state]
            )

        panel.set_ylabel(short_name(finding.channel), parse_math=False)
        panel.set_title(_caption(finding), loc="left", size="small", parse_math=False)
        panel.margins(x=0)
        panel.tick_params(labelbottom=panel is panels[-1])

    label_x_axis(panels[-1], time, "row")
    handles = {
        label: handle
        for panel in panels
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    title = f"event {event.number}"
    ax.legend(
        handles.values(),
        handles,
        title=title,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=5,
        frameon=False,
    )
    return ax


def _span(scan: Scan, event: Event) -> range:
    """The positions in a scan of an event's rows."""
    end = len(scan) if event.end is None else min(event.end - scan.start, len(scan))
    return range(max(event.start - scan.start, 0), end)


def _readings(rows: Data, scan: Scan) -> dict[str, NDArray[np.float64]]:
    """Each channel's readings by its name as text, matched as `Monitor.update` matches them."""
    [(blocks, names, _)] = Rows().table(rows, "rows")
    table = np.column_stack([_as_floats(block) for block in blocks])

    channels = list(map(str, scan.names))
    is_named = bool(names) and set(names) <= set(channels)
    if len(table) != len(scan) or not (is_named or table.shape[1] == len(scan.names)):
        raise InputError(
            f"rows has shape {table.shape}, but scan has {scan.expected.shape}; "
            "pass the rows that were scanned"
        )
    absent = dict.fromkeys(channels, np.full(len(scan), np.nan))
    return absent | dict(zip(names if is_named else channels, table.T, strict=True))


def _as_floats(block: Block) -> NDArray[np.float64]:
    if not isinstance(block, tuple):
        return block
    integers, missing = block
    return np.where(missing, np.nan, integers)


def _stack(ax: Axes, count: int) -> list[Axes]:
    """Panels that share an x axis, top first, each with room above it for a title."""
    panels: list[Axes] = []
    for place in range(count):
        bounds = (0, 1 - (place + 1) / count, 1, 0.82 / count)
        panels.append(ax.inset_axes(bounds, sharex=panels[0] if panels else None))
    return panels


def _draw_readings(ax: Axes, places: NDArray[Any], readings: NDArray[np.float64]) -> None:
    # A reading between two missing ones, as all of a slow sensor's are, makes no line.
    present = np.pad(np.isfinite(readings), 1)
    is_alone = present[1:-1] & ~present[:-2] & ~present[2:]
    ax.plot(places, readings, ".-", markevery=is_alone, linewidth=1, label="reading")


def _caption(finding: Finding) -> str:
    partner = "" if finding.source is None else f" with {short_name(finding.source)}"
    return f"{finding.symptom}{partner} ({finding.comparison})"


def _label_start(ax: Axes, place: Any, blamed: Finding) -> None:
    ax.annotate(
        f"{short_name(blamed.channel)}: {blamed.symptom}",
        (place, 0.98),
        (-2, 0),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        rotation=90,
        ha="right",
        va="top",
        size="small",
        parse_math=False,
    )


def _shade(ax: Axes, places: NDArray[Any], rows: NDArray[np.bool_], label: str, color: str) -> None:
    if rows.any():
        # Each span reaches the next row, so that a single row shows.
        where = rows | np.r_[False, rows[:-1]]
        style: dict[str, Any] = {"color": color, "alpha": 0.2, "label": label}
        ax.fill_between(places, 0, 1, where=where, transform=ax.get_xaxis_transform(), **style)
