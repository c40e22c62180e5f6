"""One column of any dtype, in one of the few forms that the core reads."""

import datetime
import math
import re
from collections.abc import Iterable
from enum import Enum
from numbers import Integral, Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._native import InputError
from .labels import array_codes, is_missing, object_codes

Mask: TypeAlias = NDArray[np.bool_]
Block: TypeAlias = NDArray[np.float64] | tuple[NDArray[Any], Mask]
"""Floats with NaN where missing, or wide integers and where they are missing.

Integers past 64 bits are rounded to floats.
"""

Zone: TypeAlias = datetime.tzinfo | str | None

_DECIMAL_TEXT = re.compile(r"\s*[-+]?(\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE][-+]\d+)\s*")


class Column(NamedTuple):
    """A converted column, or several that hold floats."""

    block: Block
    holds_labels: bool = False
    time_dtype: str | None = None
    """If it holds dates or durations, the dtype of their nanoseconds."""
    zone: Zone = None
    """The time zone that dates were given in. They are held in UTC."""
    unparsed: str | None = None
    """If the labels look like decimal numbers that were never parsed, one of them."""


def column(values: NDArray[Any], where: str, missing: Mask | None = None) -> Column:
    """Converts a 1-D array. ``where`` names it in errors."""
    if isinstance(values, np.ma.MaskedArray):
        values, missing = values.data, np.ma.getmaskarray(values)
    match values.dtype.kind:
        case "f" | "b":
            return Column(_floats(values, missing))
        case "i" | "u":
            return Column(_integers(values, missing))
        case "M" | "m":
            return Column(_times(values, missing), time_dtype=f"{values.dtype.kind}8[ns]")
        case "U" | "S" if missing is None:
            return text_column(array_codes(values), values[:: probe_step(values)].tolist())
        case "U" | "S" | "T" | "O":
            if missing is not None:
                values = np.ma.array(values, mask=missing)  # which lists them as None
            return object_column(values.tolist(), where)
        case "c":
            raise _complex(where)
    raise TypeError(f"{where} has dtype {values.dtype}; it must hold numbers, times or labels")


def probe_step(values: Any) -> int:
    """The step between the rows that `text_column` looks at."""
    return len(values) // 64 + 1


def text_column(codes: NDArray[np.float64], probes: Iterable[object]) -> Column:
    """Labels that were given as text, of which ``probes`` is a sample."""
    texts = [probe for probe in probes if isinstance(probe, str)]
    decimals = list(filter(_DECIMAL_TEXT.fullmatch, texts))
    unparsed = decimals[0] if 2 * len(decimals) > len(texts) else None
    return Column(codes, holds_labels=True, unparsed=unparsed)


def object_column(items: list[Any], where: str) -> Column:
    """Converts Python objects, by the types of those that are not missing."""
    kinds = set(map(type, items))
    if any(issubclass(kind, list | tuple | dict | np.ndarray) for kind in kinds):
        raise nested(where)
    if not kinds <= {str, bytes, int, bool, type(None)}:
        items = [None if is_missing(item) else item for item in items]
        kinds = set(map(type, items))
    kinds.discard(type(None))

    def all_are(*types: Any) -> bool:
        return all(issubclass(kind, types) for kind in kinds)

    if not kinds:
        return Column(np.full(len(items), np.nan))
    if all_are(str, bytes, Enum):
        return text_column(object_codes(items), items[:: probe_step(items)])

    missing = np.array([item is None for item in items], bool)
    if all_are(datetime.date, np.datetime64) or all_are(datetime.timedelta, np.timedelta64):
        present = [item for item in items if item is not None]
        times = np.array(list(map(_numpy_time, present)))
        filled = np.zeros(len(items), times.dtype)
        filled[~missing] = times
        return column(filled, where, missing)._replace(zone=getattr(present[0], "tzinfo", None))
    if all_are(Integral):
        whole = [int(item or 0) for item in items]
        for limits in np.iinfo(np.int64), np.iinfo(np.uint64):
            if limits.min <= min(whole) and max(whole) <= limits.max:
                return column(np.array(whole, limits.dtype), where, missing)
        return Column((_rounded(whole, where), missing))
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise _complex(where)
    if all_are(Number, np.bool_):
        return Column(np.array([math.nan if item is None else _float(item) for item in items]))

    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    if all_are(str, bytes, Number):
        raise InputError(
            f"{where} mixes {found}; "
            "convert it all to numbers (with NaN where missing) or all to text"
        )
    raise TypeError(f"{where} holds {found}; it must hold numbers, times or labels")


def values_and_missing(block: Block) -> tuple[NDArray[Any], Mask]:
    """The values of a block of one column, and where they are missing."""
    return block if isinstance(block, tuple) else (block.ravel(), np.isnan(block.ravel()))


def nested(where: str) -> InputError:
    return InputError(f"{where} is ragged or nested; give one value for each row and column")


def _complex(where: str) -> InputError:
    return InputError(f"{where} is complex; pass its real and imaginary parts as two columns")


def _floats(values: NDArray[Any], missing: Mask | None) -> NDArray[np.float64]:
    floats: NDArray[np.float64] = np.require(values, np.float64, ["ALIGNED", "ENSUREARRAY"])
    return floats if missing is None else np.where(missing, np.nan, floats)


def _integers(values: NDArray[Any], missing: Mask | None) -> Block:
    if values.itemsize < 8 or not len(values) or -(2**53) < values.min() <= values.max() < 2**53:
        return _floats(values, missing)
    native = np.require(values, values.dtype.newbyteorder("="), ["ALIGNED", "ENSUREARRAY"])
    return native, np.zeros(len(values), bool) if missing is None else missing


def _times(values: NDArray[Any], missing: Mask | None) -> Block:
    """Nanoseconds, so that batches in different units agree."""
    missing = np.isnat(values) if missing is None else missing | np.isnat(values)
    kind = values.dtype.kind
    if np.datetime_data(values.dtype)[0] in ("Y", "M"):
        values = values.astype(f"{kind}8[D]")
    unit, multiple = np.datetime_data(values.dtype)
    tick = np.array(multiple, "m8[ns]" if unit == "generic" else f"m8[{unit}]")
    scale = float(tick / np.timedelta64(1, "ns"))
    ticks = np.where(missing, 0, values.astype(np.int64))
    if scale < 1:
        return _floats(ticks * scale, missing)
    if np.abs(ticks).max(initial=0) * scale >= 2**63:
        return ticks * scale, missing
    return _integers(ticks * int(scale), missing)


def _rounded(integers: list[int], where: str) -> NDArray[np.float64]:
    floats = list(map(_float, integers))
    if len(set(floats)) < len(set(integers)):
        raise InputError(
            f"{where} has integers past 64 bits that floats cannot tell apart; "
            "subtract their offset, or give them as text if they are labels"
        )
    return np.array(floats)


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def _numpy_time(time: Any) -> Any:
    if hasattr(time, "to_numpy"):  # pandas keeps nanoseconds, which the standard types lack
        return time.to_numpy()
    if isinstance(time, datetime.datetime) and time.tzinfo:
        time = time.astimezone(datetime.UTC).replace(tzinfo=None)
    return (
        np.timedelta64(time)
        if isinstance(time, datetime.timedelta | np.timedelta64)
        else np.datetime64(time)
    )
