"""What the plots share: making axes, checking what goes on them, and labeling them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._extras import require
from .._inputs.rows import Rows
from .._native import InputError
from .._results.text import short_name as short_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def import_matplotlib(module: str) -> Any:
    return require(f"matplotlib.{module}", "matplotlib", "infostream.plot")


def axes_or_new(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return (
        import_matplotlib("pyplot").subplots(figsize=size, layout="constrained")[1]
        if ax is None
        else ax
    )


def expect(role: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(
            f"{role} must be an infostream.{kind.__name__}, not a {type(value).__name__}"
        )


def as_series(role: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        array = np.asarray(values, np.float64)
    except ValueError as error:
        raise InputError(f"{role} must be one column of numbers: {error}") from error
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{role} has shape {array.shape}; it must be one column")
    return array.ravel()


def x_positions(time: ArrayLike | None, rows: NDArray[Any]) -> NDArray[Any]:
    places = rows if time is None else np.asarray(time)
    if places.shape != rows.shape:
        raise InputError(
            f"time has shape {places.shape}; it must hold one time for each of {len(rows)} values"
        )
    return places


def label_x_axis(ax: Axes, time: ArrayLike | None, counted: str) -> None:
    ax.set_xlabel(counted if time is None else "time")
    dates = import_matplotlib("dates")
    if time is None or not isinstance(ax.xaxis.get_major_locator(), dates.AutoDateLocator):
        return

    zone = Rows().zone(time)
    locator = dates.AutoDateLocator(zone)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))
    if zone is not None:
        ax.set_xlabel(f"time ({zone})")
