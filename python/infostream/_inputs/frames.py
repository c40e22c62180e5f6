"""Dataframes and series. Each is read a column at a time, so that each keeps its dtype.

pandas, Polars, PyArrow and xarray convert their own, and are already loaded if the user holds one
of their objects. Any other library hands its columns over in Arrow's format.
"""

import datetime
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from .columns import Column, Zone, column, nested, object_column, probe_step, text_column
from .labels import indexed_codes, label_codes, object_codes


class Frame(NamedTuple):
    """A dataframe or a series, whose columns are yet to be converted."""

    shape: tuple[int, ...]
    names: Sequence[Any]
    row_index: Any
    columns: Iterable[Any]
    """The library's own columns, or one numpy array that holds them all."""
    convert: Callable[[Any, str], Column] = column


def as_frame(role: str, data: Any) -> Frame | None:
    """None if the data is no dataframe or series."""
    if "narwhals" in sys.modules and hasattr(type(data), "to_native"):
        data = data.to_native()
    for name, read in _READERS.items():
        library = sys.modules.get(name)
        if library is not None and (frame := read(library, data)) is not None:
            return frame
    return _other_frame(role, data)


def _pandas_frame(pd: Any, data: Any) -> Frame | None:
    if isinstance(data, pd.DataFrame):
        names = data.columns.tolist()
        if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in data.dtypes.tolist()):
            return Frame(data.shape, names, data.index, data.to_numpy())
        columns = (series for _, series in data.items())
        return Frame(data.shape, names, data.index, columns, _pandas_column)
    if isinstance(data, pd.Series):
        return Frame(data.shape, [], data.index, [data], _pandas_column)
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        return Frame(data.shape, [], None, [data], _pandas_column)
    return None


def _pandas_column(data: Any, where: str) -> Column:
    dtype = data.dtype
    if isinstance(dtype, np.dtype):
        return column(data.to_numpy(), where)

    pd = sys.modules["pandas"]
    values = getattr(data, "array", data)
    if isinstance(dtype, pd.CategoricalDtype):
        if len(dtype.categories) > len(values):
            values = values.remove_unused_categories()
        return Column(indexed_codes(values.categories.tolist(), values.codes), holds_labels=True)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _arrow_column(values.__arrow_array__(), where)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return column(np.asarray(values.tz_convert(None)), where)._replace(zone=dtype.tz)
    if isinstance(dtype, pd.PeriodDtype):
        values = values.to_timestamp()
    elif isinstance(
        values, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
    ):
        filled = values.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0))
        return column(filled, where, values.isna())
    return column(np.asarray(values), where)


def _polars_frame(pl: Any, data: Any) -> Frame | None:
    if isinstance(data, pl.DataFrame):
        if all(dtype.is_float() for dtype in data.dtypes):
            return Frame(data.shape, data.columns, None, data.to_numpy())
        return Frame(data.shape, data.columns, None, data.iter_columns(), _polars_column)
    if isinstance(data, pl.Series):
        return Frame(data.shape, [], None, [data], _polars_column)
    return None


def _polars_column(series: Any, where: str) -> Column:
    pl = sys.modules["polars"]
    dtype = series.dtype
    if isinstance(dtype, pl.Datetime):
        return column(series.to_numpy(), where)._replace(zone=dtype.time_zone)
    if dtype.is_float() or dtype.is_temporal():
        return column(series.to_numpy(), where)
    if dtype.is_nested():
        raise nested(where)
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return Column(_polars_codes(series), holds_labels=True)
    if dtype == pl.String:
        return text_column(_polars_codes(series), series[:: probe_step(series)].to_list())
    if dtype.is_decimal() and not dtype.scale:
        return _whole_decimals(series.to_list(), where)
    if dtype.is_decimal() or dtype == pl.Boolean:
        return column(series.cast(pl.Float64).to_numpy(), where)
    if not dtype.is_integer() or str(dtype).endswith("128"):  # no such dtype in numpy
        return object_column(series.to_list(), where)
    if series.has_nulls():  # as NaN, they would cost a wide integer its last digits
        return column(series.fill_null(0).to_numpy(), where, series.is_null().to_numpy())
    return column(series.to_numpy(), where)


def _polars_codes(series: Any) -> NDArray[np.float64]:
    if len(series) < 4096:  # too few to repay a query
        return object_codes(series.to_list())

    # Polars numbers the labels. Null takes the number after the last.
    pl = sys.modules["polars"]
    if series.dtype == pl.String:
        series = series.cast(pl.Enum(series.unique().drop_nulls()))
    distinct = series.unique().drop_nulls()
    numbers = distinct.to_physical().to_numpy()
    null = int(numbers.max(initial=0)) + 1
    codes = np.full(null + 1, np.nan)
    codes[numbers] = label_codes(distinct.to_list())
    places: NDArray[np.uint32] = series.to_physical().cast(pl.UInt32).fill_null(null).to_numpy()
    return codes.take(places)


def _arrow_frame(pa: Any, data: Any) -> Frame | None:
    if isinstance(data, pa.Table | pa.RecordBatch):
        return Frame(data.shape, data.column_names, None, data.columns, _arrow_column)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return Frame((len(data),), [], None, [data], _arrow_column)
    return None


def _arrow_column(values: Any, where: str) -> Column:
    pa = sys.modules["pyarrow"]
    dtype = values.type
    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])

    if pa.types.is_nested(dtype):
        raise nested(where)
    if pa.types.is_dictionary(dtype):
        codes = np.concatenate([np.empty(0), *map(_dictionary_codes, values.chunks)])
        return Column(codes, holds_labels=True)
    if dtype in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        encoded = values.dictionary_encode().combine_chunks()
        probes = encoded[:: probe_step(encoded)].to_pylist()
        return text_column(_dictionary_codes(encoded), probes)
    if pa.types.is_timestamp(dtype):
        return column(values.to_numpy(), where)._replace(zone=_arrow_zone(dtype.tz))
    if pa.types.is_decimal(dtype) and dtype.scale <= 0:
        return _whole_decimals(values.to_pylist(), where)
    if pa.types.is_decimal(dtype) or pa.types.is_boolean(dtype):
        values = values.cast(pa.float64())
    elif pa.types.is_integer(dtype) and values.null_count:
        return column(values.fill_null(0).to_numpy(), where, values.is_null().to_numpy())
    return column(values.to_numpy(), where)


def _arrow_zone(name: str | None) -> Zone:
    """Arrow has a zone's name, or an offset such as +05:30."""
    if name is not None and name.startswith(("+", "-")):
        return datetime.datetime.strptime(name, "%z").tzinfo
    return name


def _whole_decimals(items: list[Any], where: str) -> Column:
    """Databases hand over wide integers as decimals with no fraction."""
    return object_column([None if item is None else int(item) for item in items], where)


def _dictionary_codes(encoded: Any) -> NDArray[np.float64]:
    if len(encoded.dictionary) > len(encoded):
        return object_codes(encoded.to_pylist())
    places = encoded.indices
    if places.null_count:
        places = places.cast("int64").fill_null(-1)
    return indexed_codes(encoded.dictionary.to_pylist(), places.to_numpy())


def _xarray_frame(xr: Any, data: Any) -> Frame | None:
    """The first dimension is the rows, and the second names the columns. A Dataset is a mapping."""
    if not isinstance(data, xr.DataArray) or not data.ndim:
        return None
    row_index = data.indexes.get(data.dims[0])
    if data.ndim == 1 and not isinstance(data.dtype, np.dtype):
        return Frame(data.shape, [], row_index, [data.data], _pandas_column)
    names = data.indexes.get(data.dims[1], []) if data.ndim == 2 else []
    return Frame(data.shape, list(names), row_index, data.to_numpy())


def _other_frame(role: str, data: Any) -> Frame | None:
    """A dataframe or series of any other library that exports Arrow."""
    if _is_lazy(data):
        raise TypeError(f"{role} is lazy; collect or compute its dataframe first")
    if not hasattr(type(data), "__arrow_c_stream__"):
        if hasattr(type(data), "__dataframe__"):  # as an array, it would lose its names and dtypes
            raise TypeError(f"{role} exports no Arrow data; convert it to pandas or Polars")
        return None

    pa = require("pyarrow", "pyarrow", f"reading a {type(data).__name__}")
    values = pa.chunked_array(data)
    if pa.types.is_struct(values.type):
        values = pa.table(values.flatten(), [field.name for field in values.type])
    return _arrow_frame(pa, values)


def _is_lazy(data: Any) -> bool:
    """Computed one at a time, two columns of a lazy dataframe can come in different orders."""
    if hasattr(data, "__dask_graph__"):
        # A Dask array of known size is only an array.
        return not isinstance(getattr(data, "size", None), int)
    return hasattr(type(data), "collect") or hasattr(type(data), "execute")


_READERS = {
    "pandas": _pandas_frame,
    "polars": _polars_frame,
    "pyarrow": _arrow_frame,
    "xarray": _xarray_frame,
}
