"""Pictures of results. Needs matplotlib.

Each function draws on ``ax``, or on a new figure, and returns the axes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import count
from ._extras import require
from ._monitor_results import Scan, State
from ._native import InputError
from ._results import Partition
from ._tables import LagScan, Matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["lag_scan", "pairwise", "partition", "scores", "trace"]

_MOST_POINTS = 5000
_MOST_NAMES = 60
_MOST_WRITTEN_VALUES = 10
_MOST_LABELED_EVENTS = 6
_LONGEST_NAME = 30


def trace(
    values: ArrayLike, *, every: int = 1, time: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """An estimate over time, as `Stream.trace` returns it.

    Args:
        values: The estimates, in nats.
        every: The rows between them.
        time: A time for each, in place of the count of rows.
    """
    estimates = _series("values", values)
    places = _places(time, (np.arange(len(estimates)) + 1.0) * count("every", every))
    ax = _axes(ax)
    ax.plot(places, estimates)
    _label_places(ax, time, "rows seen")
    ax.set_ylabel("estimate (nats)")
    return ax


def partition(cells: Partition, x: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The cells of a partition of two scalars over their rows, each colored by its share of the estimate."""
    _expect("cells", cells, Partition)
    if (width := cells.lower.shape[1]) != 2:
        raise InputError(f"the partition has {width} columns; only one of two scalars can be drawn")
    xs, ys = _series("x", x), _series("y", y)
    if len(xs) != len(ys):
        raise InputError(f"x has {len(xs)} rows and y has {len(ys)}; they must be equal")
    points = np.column_stack([xs, ys])[np.isfinite(xs) & np.isfinite(ys)]
    if not len(points):
        raise InputError("x and y have no complete row to draw")
    low, high = points.min(axis=0), points.max(axis=0)
    lower, upper = np.clip(cells.lower, low, high), np.clip(cells.upper, low, high)
    corners = np.stack(
        [np.where(side, upper, lower) for side in ([0, 0], [1, 0], [1, 1], [0, 1])], axis=1
    )
    reach = float(np.abs(cells.contributions).max(initial=1e-12))

    ax = _axes(ax)
    boxes = _matplotlib("collections").PolyCollection(
        corners,
        array=cells.contributions,
        cmap="coolwarm",
        clim=(-reach, reach),
        edgecolors="white",
        linewidths=0.7,
    )
    ax.add_collection(boxes)
    shown = points[:: -(-len(points) // _MOST_POINTS)]
    ax.scatter(shown[:, 0], shown[:, 1], s=3, color="black", alpha=0.4, linewidths=0)
    ax.margins(0)
    ax.figure.colorbar(boxes, ax=ax, label="share of the estimate (nats)")
    ax.set_title(f"{len(cells)} cells, {cells.value:.3f} nats")
    ax.set_xlabel(_name(getattr(x, "name", None) or "x"), parse_math=False)
    ax.set_ylabel(_name(getattr(y, "name", None) or "y"), parse_math=False)
    return ax


def pairwise(matrix: Matrix, *, ax: Axes | None = None) -> Axes:
    """The mutual information of every pair. The diagonal, and pairs with too few rows, are gray."""
    _expect("matrix", matrix, Matrix)
    values, width = matrix.values, len(matrix.names)
    top = float(np.max(values, where=np.isfinite(values), initial=0.01))
    side = min(4.5 + width / 10, 11)
    ax = _axes(ax, (side + 1.2, side))
    colors = _matplotlib("pyplot").get_cmap("viridis").with_extremes(bad="0.85")
    image = ax.imshow(values, cmap=colors, vmin=0, vmax=top, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="mutual information (nats)")
    ticks = range(0, width, -(-width // _MOST_NAMES))
    names = [_name(matrix.names[tick]) for tick in ticks]
    ax.set_xticks(ticks, names, rotation=90, fontsize="small", parse_math=False)
    ax.set_yticks(ticks, names, fontsize="small", parse_math=False)
    if width <= _MOST_WRITTEN_VALUES:
        for row, column in np.argwhere(np.isfinite(values)):
            color = "black" if values[row, column] > 0.6 * top else "white"
            ax.text(
                column,
                row,
                f"{values[row, column]:z.2f}",
                ha="center",
                va="center",
                color=color,
                size="small",
            )
    return ax


def lag_scan(scan: LagScan, *, ax: Axes | None = None) -> Axes:
    """The information at each lag, with the best marked."""
    _expect("scan", scan, LagScan)
    order = np.argsort(scan.lags)
    ax = _axes(ax)
    ax.plot(scan.lags[order], scan.values[order], marker="o", markersize=3)
    ax.axvline(
        scan.best, color="tab:red", linestyle="--", linewidth=1, label=f"best lag: {scan.best}"
    )
    ax.xaxis.set_major_locator(_matplotlib("ticker").MaxNLocator(integer=True))
    ax.set(xlabel="rows by which the source leads", ylabel="information (nats)")
    ax.legend()
    return ax


def scores(scan: Scan, *, time: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """A monitor's scores, with its events shaded and the highest of them named for the channel to blame.

    Args:
        scan: From `Monitor.update`.
        time: A time for each row, in place of its number.
    """
    _expect("scan", scan, Scan)
    places = _places(time, scan.start + np.arange(len(scan)))
    ax = _axes(ax, (9, 4))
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
                f"{_name(blamed.channel)}: {blamed.symptom}",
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
    _label_places(ax, time, "row")
    ax.set_ylabel("score")
    ax.margins(x=0)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    return ax


def _matplotlib(module: str) -> Any:
    return require(f"matplotlib.{module}", "matplotlib", "infostream.plot")


def _axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return (
        _matplotlib("pyplot").subplots(figsize=size, layout="constrained")[1] if ax is None else ax
    )


def _expect(role: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(
            f"{role} must be an infostream.{kind.__name__}, not a {type(value).__name__}"
        )


def _series(role: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        array = np.asarray(values, np.float64)
    except ValueError as error:
        raise InputError(f"{role} must be one column of numbers: {error}") from error
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{role} has shape {array.shape}; it must be one column")
    return array.ravel()


def _places(time: ArrayLike | None, rows: NDArray[Any]) -> NDArray[Any]:
    places = rows if time is None else np.asarray(time)
    if places.shape != rows.shape:
        raise InputError(
            f"time has shape {places.shape}; it must hold one time for each of {len(rows)} values"
        )
    return places


def _label_places(ax: Axes, time: ArrayLike | None, counted: str) -> None:
    ax.set_xlabel(counted if time is None else "time")
    dates, locator = _matplotlib("dates"), ax.xaxis.get_major_locator()
    if isinstance(locator, dates.AutoDateLocator):
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def _name(name: object) -> str:
    """On one line, and short enough to leave room for the picture."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"
