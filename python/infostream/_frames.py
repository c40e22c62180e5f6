"""pandas, Polars and PyArrow input, through narwhals."""

from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
from narwhals.exceptions import DuplicateError

from ._columns import Block, column, label_codes
from ._native import InputError

Frame: TypeAlias = "nw.DataFrame[Any] | nw.Series[Any]"


def as_frame(role: str, data: Any) -> "Frame | None":
    """The data as a narwhals frame or series, if it is one."""
    try:
        wrapped: object = nw.from_native(data, allow_series=True, pass_through=True)
    except DuplicateError as error:
        raise InputError(f"{role} has two columns of the same name; rename one") from error
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(f"{role} is a lazy frame; collect it first")
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def index(frame: Frame) -> Any:
    return nw.maybe_get_index(frame)


def columns(role: str, frame: Frame) -> tuple[list[tuple[Block, bool]], list[Any]]:
    """The blocks, each with whether it holds labels, and the columns' names."""
    if isinstance(frame, nw.Series):
        return [_series(frame, role)], []
    if frame.columns and all(dtype.is_float() for dtype in frame.schema.values()):
        table = frame.to_numpy()
        if table.dtype.kind == "f":
            return [column(table, role)], frame.columns
    return [_series(frame.get_column(name), f"{role} (column {name!r})") for name in frame.columns], frame.columns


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
