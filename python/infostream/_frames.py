"""pandas, Polars and PyArrow input, through narwhals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies
from narwhals.exceptions import DuplicateError

from ._columns import Block, column, label_codes
from ._native import InputError


class Frame(NamedTuple):
    """A dataframe or a series, with nothing copied yet."""

    shape: tuple[int, ...]
    names: list[Any]
    row_index: Any
    blocks: Callable[[], list[tuple[Block, bool]]]
    """Converts the columns, and says of each block whether it holds labels."""


def as_frame(role: str, data: Any) -> Frame | None:
    """None if the data is no dataframe or series."""
    if _holds_only_floats(data):
        # Wrapping it would take longer than a small estimate does.
        names = [*data.columns] if len(data.shape) == 2 else []
        return Frame(
            data.shape, names, getattr(data, "index", None), lambda: [column(data.to_numpy(), role)]
        )
    try:
        frame: object = nw.from_native(data, allow_series=True, pass_through=True)
    except DuplicateError as error:
        raise InputError(f"{role} has two columns of the same name; rename one") from error
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{role} is a lazy frame; collect it first")
    if isinstance(frame, nw.Series):
        return Frame(frame.shape, [], nw.maybe_get_index(frame), lambda: [_series(frame, role)])
    if isinstance(frame, nw.DataFrame):
        return Frame(
            frame.shape,
            frame.columns,
            nw.maybe_get_index(frame),
            lambda: [
                _series(frame.get_column(name), f"{role} (column {name!r})")
                for name in frame.columns
            ],
        )
    return None


def _holds_only_floats(data: Any) -> bool:
    if dependencies.is_pandas_series(data):
        return _is_numpy_float(data.dtype)
    if dependencies.is_pandas_dataframe(data):
        return set(map(_is_numpy_float, data.dtypes.tolist())) == {True} and data.columns.is_unique
    if dependencies.is_polars_series(data):
        return data.dtype.is_float()
    return dependencies.is_polars_dataframe(data) and {
        dtype.is_float() for dtype in data.dtypes
    } == {True}


def _is_numpy_float(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind == "f"


def _series(series: "nw.Series[Any]", where: str) -> tuple[Block, bool]:
    dtype = series.dtype
    if dtype in (nw.Categorical, nw.Enum):
        return label_codes(series.to_list()), True
    if dtype.is_nested():
        raise InputError(f"{where} is nested; give one value for each row and column")
    if dtype == nw.Boolean or dtype.is_decimal():
        series = series.cast(nw.Float64)
    elif dtype.is_integer() and series.null_count():
        # Converting the nulls to NaN would cost a wide integer its last digits.
        return column(series.fill_null(0).to_numpy(), where, series.is_null().to_numpy())
    return column(series.to_numpy(), where)
