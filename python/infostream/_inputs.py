"""Whatever holds a user's rows, as the arguments that the core reads."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._columns import Block, column
from ._native import MAX_COLUMNS, InputError

Data: TypeAlias = Any
"""An array, list, series, dataframe or mapping of columns. For a stream, also one row as a number or a mapping."""

Argument: TypeAlias = tuple[list[Block], list[str], list[int]]
"""Blocks of columns, the columns' names or none, and the positions of those that hold labels."""

Batch: TypeAlias = tuple[list[Argument], NDArray[np.int64] | None]
"""The arguments of a stream's update, and any times."""

_FLOAT64 = np.dtype(np.float64)
_NO_TIME = np.iinfo(np.int64).min
_MAX_VALUES = 2**32 - 1
_NEVER_FRAMES = (np.ndarray, np.generic, list, tuple, range, float, int, str, type(None))


class Rows:
    """Converts the arguments of one call, and checks that pandas objects among them are aligned."""

    def __init__(self, most_columns: int = MAX_COLUMNS) -> None:
        self._most_columns, self._columns = most_columns, 0
        self._first_index: tuple[str, Any] | None = None

    def arguments(self, **given: Data) -> list[Argument]:
        """Converts each argument. Only ``given`` may be absent."""
        return [
            self.argument(role, data)
            for role, data in given.items()
            if data is not None or role != "given"
        ]

    def argument(self, role: str, data: Data) -> Argument:
        if type(data) is np.ndarray and data.ndim:
            self._check_size(role, data.shape)
            return _from_array(role, data)
        if isinstance(data, Mapping):
            if data and all(
                type(value) is float for value in data.values()
            ):  # one row, as a service gets them
                return _from_columns([(np.array([list(data.values())]), False)], data)
            parts = [
                self.argument(f"{role} (column {name!r})", values) for name, values in data.items()
            ]
            if any(column_count(blocks) != 1 for blocks, _, _ in parts):
                raise InputError(
                    f"{role} maps a name to several columns; give each column its own name"
                )
            return _from_columns(((blocks[0], bool(labels)) for blocks, _, labels in parts), data)
        if not isinstance(data, _NEVER_FRAMES):
            if (argument := self._from_frame(role, data)) is not None:
                return argument
            if isinstance(data, Iterable) and not (
                isinstance(data, Sequence) or hasattr(data, "__array__")
            ):
                raise TypeError(
                    f"{role} is a {type(data).__name__}; pass an array, a list or a dataframe"
                )
        if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
            names = {name: None for record in data for name in record}
            return self.argument(
                role, {name: [record.get(name) for record in data] for name in names}
            )
        array = np.atleast_1d(_as_array(role, data))
        self._check_size(role, array.shape)
        return _from_array(role, array)

    def table(self, data: Data, role: str = "data") -> list[Argument]:
        """Converts the one argument of a measure over a table, where a 1-D array could be a row or a column."""
        argument = self.argument(role, data)
        if column_count(argument[0]) == 1 and not argument[1] and np.ndim(data) < 2:
            raise InputError(
                f"{role} is 1-D; give rows by columns, and one row as a mapping or with shape (1, d)"
            )
        return [argument]

    def times(self, time: Data) -> NDArray[np.int64] | None:
        """Nanoseconds since the epoch, from datetimes or from plain numbers of seconds."""
        if time is None:
            return None
        self._columns = 0
        blocks, _, labels = self.argument("time", time)
        if column_count(blocks) != 1 or labels:
            raise InputError("time must be one column of datetimes, or of numbers of seconds")
        values, missing = (
            blocks[0]
            if isinstance(blocks[0], tuple)
            else (blocks[0].ravel(), np.isnan(blocks[0].ravel()))
        )
        values = np.where(missing, 0, values)
        scale = 1 if _is_temporal(time) else 10**9
        if len(values) and (largest := float(np.abs(values).max())) * scale >= 2**63:
            raise InputError(
                f"time reaches {largest:g}; plain numbers are seconds, and dates end in 2262"
            )
        whole = np.floor(values) if values.dtype.kind == "f" else values
        nanos = whole.astype(np.int64) * scale + np.rint((values - whole) * scale).astype(np.int64)
        return np.where(missing, _NO_TIME, nanos)

    def _check_size(self, role: str, shape: tuple[int, ...]) -> None:
        """The core checks these too, but only once the data has been copied."""
        if len(shape) > 2:
            raise InputError(
                f"{role} has {len(shape)} dimensions, shape {shape}; reshape it to rows by columns"
            )
        width = shape[1] if len(shape) == 2 else 1
        self._columns += width
        if self._columns > self._most_columns:
            raise InputError(
                f"with {role} there are {self._columns} columns, and the limit is {self._most_columns}; "
                "if those are the rows, transpose the data"
            )
        if shape[0] * width > _MAX_VALUES:
            raise InputError(
                f"{role} has shape {shape}, past the limit of {_MAX_VALUES} values; stream it in batches"
            )

    def _from_frame(self, role: str, data: object) -> Argument | None:
        from . import _frames  # narwhals is slow to import, and arrays never need it

        if (frame := _frames.as_frame(role, data)) is None:
            return None
        if (index := frame.row_index) is not None:
            first_role, first = self._first_index = self._first_index or (role, index)
            if len(index) == len(first) and not index.equals(first):
                raise InputError(
                    f"{first_role} and {role} have different indexes; align them (x.align(y, join='inner')), "
                    "or pass .to_numpy() to pair rows by position"
                )
        self._check_size(role, frame.shape)
        return _from_columns(frame.blocks(), frame.names)


def batch(time: Data, **given: Data) -> Batch:
    rows = Rows()
    return rows.arguments(**given), rows.times(time)


def table_batch(time: Data, data: Data, most_columns: int = MAX_COLUMNS) -> Batch:
    rows = Rows(most_columns)
    return rows.table(data), rows.times(time)


def column_count(blocks: list[Block]) -> int:
    return sum(
        1 if isinstance(block, tuple) or block.ndim == 1 else block.shape[1] for block in blocks
    )


def _is_temporal(time: Data) -> bool:
    array = np.asarray(time)
    temporal = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64
    return array.dtype.kind in "Mm" or (
        array.dtype.kind == "O" and any(isinstance(t, temporal) for t in array.flat)
    )


def _as_array(role: str, data: Data) -> NDArray[Any]:
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise InputError(
            f"{role} is ragged; every row must have the same number of values"
        ) from error
    # numpy would turn the numbers and NaNs in a list with any text into text too.
    return (
        np.array(data, object)
        if array.dtype.kind in "US" and isinstance(data, list | tuple)
        else array
    )


def _from_array(role: str, array: NDArray[Any]) -> Argument:
    if type(array) is np.ndarray and array.dtype == _FLOAT64 and array.flags.aligned:
        return [array], [], []
    if not isinstance(array, np.ma.MaskedArray):
        array = np.asarray(array)
    if (names := array.dtype.names) is not None:
        if array.ndim > 1 or any(array[name].ndim > 1 for name in names):
            raise InputError(f"{role} has nested records; give one value for each row and field")
        return _from_columns(
            (column(array[name], f"{role} (column {name!r})") for name in names), names
        )
    if array.ndim == 1:
        return _from_columns([column(array, role)], [])
    if (
        type(array) is np.ndarray
        and array.dtype.kind in "fbiu"
        and (array.dtype.kind == "f" or array.itemsize < 8)
    ):
        return [array.astype(np.float64)], [], []
    return _from_columns(
        (column(values, f"{role} (column {i})") for i, values in enumerate(array.T)), []
    )


def _from_columns(columns: Iterable[tuple[Block, bool]], names: Iterable[object]) -> Argument:
    converted = list(columns)
    labels = [place for place, (_, is_label) in enumerate(converted) if is_label]
    return [block for block, _ in converted], [str(name) for name in names], labels
