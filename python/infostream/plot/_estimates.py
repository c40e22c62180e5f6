"""Pictures of estimates."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._native import InputError
from .._options.checks import count
from .._results.estimates import Partition
from .._results.tables import LagScan, Matrix
from ._axes import (
    as_series,
    axes_or_new,
    expect,
    import_matplotlib,
    label_x_axis,
    short_name,
    x_positions,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 5000
_MOST_WRITTEN_VALUES = 10
_SMALLEST_FONT, _LARGEST_FONT = 5, 8.5  # points
_LINE_HEIGHT, _LETTER_WIDTH = 1.2, 0.6  # shares of the font size


def trace(
    values: ArrayLike, *, every: int = 1, time: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """An estimate over time, as `Stream.trace` returns it.

    Args:
        values: The estimates, in nats.
        every: The rows between them.
        time: A time for each, in place of the count of rows.
        ax: The axes to draw on. By default, a new figure's.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> from infostream import plot
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> values = ist.MutualInformation().trace(x, x + noise, every=500)
        >>> plot.trace(values, every=500).get_xlabel()
        'rows seen'
    """
    estimates = as_series("values", values)
    places = x_positions(time, (np.arange(len(estimates)) + 1.0) * count("every", every))
    ax = axes_or_new(ax)
    ax.plot(places, estimates)
    label_x_axis(ax, time, "rows seen")
    ax.set_ylabel("estimate (nats)")
    return ax


def partition(cells: Partition, x: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """A partition of two scalars over their rows, each cell colored by its share.

    Args:
        cells: From `infostream.partition`.
        x: The first column that was given to it.
        y: The second.
        ax: The axes to draw on. By default, a new figure's.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> from infostream import plot
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> y = x**2 + noise
        >>> plot.partition(ist.partition(x, y), x, y).get_xlabel()
        'x'
    """
    expect("cells", cells, Partition)
    if (width := cells.lower.shape[1]) != 2:
        raise InputError(f"the partition has {width} columns; only one of two scalars can be drawn")
    xs, ys = as_series("x", x), as_series("y", y)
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

    ax = axes_or_new(ax)
    boxes = import_matplotlib("collections").PolyCollection(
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
    ax.set_xlabel(short_name(_series_name(x, "x")), parse_math=False)
    ax.set_ylabel(short_name(_series_name(y, "y")), parse_math=False)
    return ax


def pairwise(matrix: Matrix, *, ax: Axes | None = None) -> Axes:
    """The mutual information of every pair. The diagonal, and pairs with too few rows, are gray.

    Args:
        matrix: From `infostream.pairwise`, or a `Pairwise` stream.
        ax: The axes to draw on. By default, a new figure's.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> from infostream import plot
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> ax = plot.pairwise(ist.pairwise({"flow": x, "heat": x + noise}))
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['flow', 'heat']
    """
    expect("matrix", matrix, Matrix)
    values, width = matrix.values, len(matrix.names)
    top = float(np.max(values, where=np.isfinite(values), initial=0.01))
    side = min(4.5 + width / 10, 11)
    ax = axes_or_new(ax, (side + 1.2, side))
    colors = import_matplotlib("pyplot").get_cmap("viridis").with_extremes(bad="0.85")
    image = ax.imshow(values, cmap=colors, vmin=0, vmax=top, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="mutual information (nats)")
    _name_rows_and_columns(ax, [short_name(name) for name in matrix.names])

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
    """The information at each lag, with the best marked.

    Args:
        scan: From `infostream.lag_scan`.
        ax: The axes to draw on. By default, a new figure's.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> from infostream import plot
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> ax = plot.lag_scan(ist.lag_scan(x, np.roll(x, 3) + noise, range(6)))
        >>> ax.get_legend().get_texts()[0].get_text()
        'best lag: 3'
    """
    expect("scan", scan, LagScan)
    order = np.argsort(scan.lags)
    ax = axes_or_new(ax)
    ax.plot(scan.lags[order], scan.values[order], marker="o", markersize=3)
    ax.axvline(
        scan.best, color="tab:red", linestyle="--", linewidth=1, label=f"best lag: {scan.best}"
    )
    ax.xaxis.set_major_locator(import_matplotlib("ticker").MaxNLocator(integer=True))
    ax.set(xlabel="rows by which the source leads", ylabel="information (nats)")
    ax.legend()
    return ax


def _series_name(series: object, role: str) -> object:
    name = getattr(series, "name", None)
    return role if name in (None, "") else name


def _name_rows_and_columns(ax: Axes, names: list[str]) -> None:
    """Labels both axes in type that fits them, and skips names if the smallest type does not."""
    room = min(ax.bbox.size) * 72 / ax.figure.dpi
    # The names on one axis take their length from the other.
    length = _LETTER_WIDTH * max(map(len, names), default=1)
    size = np.clip(room / (len(names) * _LINE_HEIGHT + length), _SMALLEST_FONT, _LARGEST_FONT)

    most = max(round((room / size - length) / _LINE_HEIGHT), 1)
    step = max(math.ceil(len(names) / most), 1)
    ticks = range(0, len(names), step)
    ax.set_xticks(ticks, names[::step], rotation=90, fontsize=size, parse_math=False)
    ax.set_yticks(ticks, names[::step], fontsize=size, parse_math=False)
