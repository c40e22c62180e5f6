"""Whatever holds a user's rows, as the arguments that the core reads."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._native import MAX_COLUMNS, InputError
from .columns import Block, Column, Zone, column, values_and_missing
from .frames import Frame, as_frame
from .index import RowIndex
from .labels import array_codes

Data: TypeAlias = Any
"""An array, list, series, dataframe or mapping of columns.

For a stream, also one row as a number or a mapping.
"""

Argument: TypeAlias = tuple[list[Block], list[str], list[int]]
"""Blocks of columns, the columns' names or none, and the positions of those that hold labels."""

Batch: TypeAlias = tuple[list[Argument], NDArray[np.int64] | None, NDArray[np.float64] | None]
"""The arguments of a stream's update, any times, and any groups."""

_Table: TypeAlias = tuple[list[Column], Sequence[Hashable]]
"""Columns, and their names or none."""

_FLOAT64 = np.dtype(np.float64)
_WIDE = np.array(2.0**53)
_NO_TIME = np.iinfo(np.int64).min
_MAX_VALUES = 2**32 - 1
_NEVER_FRAMES = (np.ndarray, np.generic, list, tuple, range, float, int, str, type(None))


class Rows:
    """Converts the arguments of one call, and checks that those with an index are aligned.

    Attributes:
        names: The labels of the first argument's columns, as they were given, or none.
    """

    names: Sequence[Hashable] = ()
    _times: NDArray[Any] | None = None
    _zone: Zone = None

    def __init__(self, most_columns: int = MAX_COLUMNS) -> None:
        self._most_columns = most_columns
        self._columns = 0
        self._first_index: tuple[str, Any] | None = None

    def index(self) -> RowIndex:
        """What the rows that were read are known by."""
        labels = None if self._first_index is None else self._first_index[1]
        return RowIndex(labels, self._times, self._zone)

    def batch(self, time: Data, groups: Data, **given: Data) -> Batch:
        return self.arguments(**given), self.times(time), self.groups(groups)

    def table_batch(self, time: Data, groups: Data, data: Data) -> Batch:
        return self.table(data), self.times(time), self.groups(groups)

    def arguments(self, **given: Data) -> list[Argument]:
        """Converts each argument. Only ``given`` may be absent."""
        return [
            self.argument(role, data)
            for role, data in given.items()
            if data is not None or role != "given"
        ]

    def argument(self, role: str, data: Data) -> Argument:
        """Converts one argument. ``role`` names it in errors."""
        # Floats need no conversion, and a stream may be given them a row at a time.
        if isinstance(data, float):
            self._check_size(role, (1,))
            return [np.array([data])], [], []
        if type(data) is list and data and type(data[0]) in (float, list):
            data = _as_array(role, data)
        if type(data) is np.ndarray and data.ndim and _is_clean(data):
            self._check_size(role, data.shape)
            return [data], [], []

        is_first = not self._columns
        if type(data) is dict and data and all(type(value) is float for value in data.values()):
            self._columns += len(data)
            if is_first:
                self.names = tuple(data)
            return [np.array([list(data.values())])], list(map(str, data)), []

        columns, names = self._read(role, data)
        if is_first:
            self.names = names

        labels = [place for place, found in enumerate(columns) if found.holds_labels]
        for place in labels:
            # As labels, readings would all be unrelated, and give a plausible wrong answer.
            if (example := columns[place].unparsed) is not None:
                name = names[place] if names else place
                where = _within(role, name) if names or len(columns) > 1 else role
                raise InputError(
                    f"{where} holds numbers as text, such as {example!r}; "
                    "convert it to numbers, or to a categorical if they are labels"
                )
        return [found.block for found in columns], list(map(str, names)), labels

    def table(self, data: Data, role: str = "data") -> list[Argument]:
        """Converts the one argument of a measure over a table, where 1-D is ambiguous."""
        argument = self.argument(role, data)
        blocks, names, _ = argument
        if not names and column_count(blocks) == 1 and np.ndim(data) < 2:
            raise InputError(
                f"{role} is 1-D; give rows by columns, "
                "and one row as a mapping or with shape (1, d)"
            )
        return [argument]

    def times(self, time: Data) -> NDArray[np.int64] | None:
        """Nanoseconds since the epoch, from datetimes or from plain numbers of seconds."""
        if time is None:
            return None
        found = self._one_column("time", time)
        if found is None or found.holds_labels:
            raise InputError("time must be one column of datetimes, or of numbers of seconds")

        values, missing = values_and_missing(found.block)
        values = np.where(missing, 0, values)
        scale = 1 if found.time_dtype else 10**9
        if len(values) and (largest := float(np.abs(values).max())) * scale >= 2**63:
            raise InputError(
                f"time reaches {largest:g}; plain numbers are seconds, and dates end in 2262"
            )

        whole = np.floor(values) if values.dtype.kind == "f" else values
        nanos: NDArray[np.int64] = whole.astype(np.int64) * scale
        nanos += np.rint((values - whole) * scale).astype(np.int64)
        nanos[missing] = _NO_TIME

        self._zone = found.zone
        if found.time_dtype:
            self._times = nanos.view(found.time_dtype)
        else:
            self._times = np.where(missing, np.nan, values) if np.count_nonzero(missing) else values
        return nanos

    def zone(self, time: Data) -> Zone:
        """The time zone of a column of dates, if it has one."""
        found = self._one_column("time", time)
        return None if found is None else found.zone

    def groups(self, groups: Data) -> NDArray[np.float64] | None:
        """A code for each row's label, which depends on that label alone and not on the batch."""
        if groups is None:
            return None
        found = self._one_column("groups", groups)
        if found is None:
            raise InputError("groups must be one column, with a label for each row")

        values, missing = values_and_missing(found.block)
        if missing.any():
            raise InputError(
                f"groups has a missing label at row {missing.argmax()}; "
                "give every row a group, or drop the row"
            )
        if found.holds_labels:
            return values
        if values.dtype.kind == "f" and (largest := np.abs(values).max(initial=0)) > 2**53:
            raise InputError(
                f"groups reaches {largest:g}, where floats cannot tell labels apart; "
                "give it as 64-bit integers or as text"
            )
        return array_codes(values)

    def _one_column(self, role: str, data: Data) -> Column | None:
        """A column beside the data, which the limit on columns leaves out. None if not just one."""
        counted = self._columns
        self._columns = 0
        columns, _ = self._read(role, data)
        self._columns = counted
        return _only(columns)

    def _read(self, role: str, data: Data) -> _Table:
        """Sends each family of containers down its own path."""
        if _is_named_tuple(data):
            return self._read_mapping(role, data._asdict())
        if isinstance(data, list | tuple) and data and _is_record(data[0]):
            return self._read_mapping(role, _transpose(role, data))
        if not isinstance(data, _NEVER_FRAMES):
            if isinstance(data, Mapping):
                return self._read_mapping(role, data)
            if (frame := as_frame(role, data)) is not None:
                return self._read_frame(role, frame)
            if isinstance(data, Iterable) and not (
                isinstance(data, Sequence) or hasattr(data, "__array__")
            ):
                raise TypeError(
                    f"{role} is a {type(data).__name__}; pass an array, a list or a dataframe"
                )
        return self._read_array(role, _as_array(role, data))

    def _read_mapping(self, role: str, data: Mapping[Any, Data]) -> _Table:
        columns = []
        for name, values in data.items():
            found = _only(self._read(_within(role, name), values)[0])
            if found is None:
                raise InputError(
                    f"{role} maps a name to several columns; give each column its own name"
                )
            columns.append(found)
        return columns, list(data)

    def _read_frame(self, role: str, frame: Frame) -> _Table:
        if frame.row_index is not None:
            self._check_index(role, frame.row_index)
        if len(set(frame.names)) < len(frame.names):
            raise InputError(f"{role} has two columns of the same name; rename one")
        if isinstance(frame.columns, np.ndarray):
            return self._read_array(role, frame.columns)[0], frame.names

        self._check_size(role, frame.shape)
        places = [_within(role, name) for name in frame.names] or [role]
        return list(map(frame.convert, frame.columns, places)), frame.names

    def _read_array(self, role: str, array: NDArray[Any]) -> _Table:
        if not array.ndim:
            array = array.reshape(1)
        self._check_size(role, array.shape)
        if not isinstance(array, np.ma.MaskedArray):
            array = np.asarray(array)
            if array.dtype.kind == "f" or (array.dtype.kind in "biu" and array.itemsize < 8):
                return [Column(array if _is_clean(array) else array.astype(np.float64))], []

        if (names := array.dtype.names) is not None:
            if array.ndim > 1 or any(array[name].ndim > 1 for name in names):
                raise InputError(
                    f"{role} has nested records; give one value for each row and field"
                )
            return [column(array[name], _within(role, name)) for name in names], names
        if array.ndim == 1:
            return [column(array, role)], []
        return [column(values, _within(role, place)) for place, values in enumerate(array.T)], []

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
                f"with {role} there are {self._columns} columns, and the limit is "
                f"{self._most_columns}; if those are the rows, transpose the data"
            )
        if shape[0] * width > _MAX_VALUES:
            raise InputError(
                f"{role} has shape {shape}, past the limit of {_MAX_VALUES} values; "
                "stream it in batches"
            )

    def _check_index(self, role: str, index: Any) -> None:
        if self._first_index is None:
            self._first_index = role, index
            return
        first_role, first = self._first_index
        if len(index) == len(first) and not index.equals(first):
            raise InputError(
                f"{first_role} and {role} have different indexes; align them "
                "(x.align(y, join='inner'), or xarray.align(x, y)), "
                "or pass .to_numpy() to pair rows by position"
            )


def column_count(blocks: list[Block]) -> int:
    return sum(
        1 if isinstance(block, tuple) or block.ndim == 1 else block.shape[1] for block in blocks
    )


def _only(columns: list[Column]) -> Column | None:
    return (
        columns[0]
        if column_count([found.block for found in columns]) == 1 == len(columns)
        else None
    )


def _within(role: str, name: object) -> str:
    return f"{role} (column {name!r})"


def _is_clean(array: NDArray[Any]) -> bool:
    return array.dtype == _FLOAT64 and array.flags.aligned


def _is_named_tuple(data: object) -> bool:
    return isinstance(data, tuple) and hasattr(data, "_fields")


def _is_record(data: object) -> bool:
    return isinstance(data, Mapping) or _is_named_tuple(data)


def _transpose(role: str, records: Sequence[Any]) -> dict[Any, list[Any]]:
    """The columns of rows that name their fields. A field that a row lacks is missing."""
    rows = [record._asdict() if _is_named_tuple(record) else record for record in records]
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        raise InputError(f"{role} mixes rows that name their columns with rows that do not")
    names = {name: None for row in rows for name in row}
    return {name: [row.get(name) for row in rows] for name in names}


def _as_array(role: str, data: Data) -> NDArray[Any]:
    is_list = isinstance(data, list | tuple)
    if is_list and data and isinstance(data[0], str):
        return np.fromiter(data, object, len(data))
    try:
        array: NDArray[Any] = np.asanyarray(data)
    except ValueError as error:
        raise InputError(
            f"{role} is ragged; every row must have the same number of values"
        ) from error

    # numpy gives a list one dtype: numbers beside text become text, and wide integers beside
    # floats lose their last digits. As objects, each column keeps its own.
    kind = array.dtype.kind
    if is_list and (kind in "US" or (kind == "f" and np.count_nonzero(abs(array) >= _WIDE))):
        return np.array(data, object)
    return array
