"""Pictures of what a monitor finds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._monitor_results import Scan, State
from ._axes import (
    axes_or_new,
    expect,
    label_x_axis,
    short_name,
    x_positions,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELED_EVENTS = 6


def scores(scan: Scan, *, time: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """A monitor's scores, with its events shaded and the highest named for the channel to blame.

    Args:
        scan: From `Monitor.update`.
        time: A time for each row, in place of its number.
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
    for rank, event in enumerate(sorted(scan.events, key=lambda event: -event.score)):
        first, end = (
            max(row - scan.start, 0) for row in (event.start, event.end or scan.start + len(scan))
        )
        in_event[first:end] = True
        if rank < _MOST_LABELED_EVENTS and first < end and event.channels:
            blamed = event.channels[0]
            ax.annotate(
                f"{short_name(blamed.channel)}: {blamed.symptom}",
                (places[first], 0.98),
                (-2, 0),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
                rotation=90,
                ha="right",
                va="top",
                size="small",
                parse_math=False,
            )
    shades = [("event", in_event, "tab:red")] + [
        (state.replace("_", " "), scan.state == state, color)
        for state, color in ((State.NO_DATA, "tab:gray"), (State.WARMING_UP, "gold"))
    ]
    for label, rows, color in shades:
        if rows.any():
            # Each span reaches the next row, so that a single row shows.
            where, whole_height = rows | np.r_[False, rows[:-1]], ax.get_xaxis_transform()
            ax.fill_between(
                places,
                0,
                1,
                where=where,
                transform=whole_height,
                color=color,
                alpha=0.2,
                label=label,
            )
    label_x_axis(ax, time, "row")
    ax.set_ylabel("score")
    ax.margins(x=0)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    return ax
