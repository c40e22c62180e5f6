"""One column of any dtype, in one of the few forms that the core reads."""

import datetime
import math
import re
from enum import Enum
from numbers import Integral, Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import InputError

Mask: TypeAlias = NDArray[np.bool_]
Block: TypeAlias = NDArray[np.float64] | tuple[NDArray[Any], Mask]
"""Floats with NaN where missing, or 64-bit integers and where they are missing."""

_DECIMAL_TEXT = r"\s*[-+]?(\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE][-+]\d+)\s*"


def column(values: NDArray[Any], where: str, missing: Mask | None = None) -> tuple[Block, bool]:
    """The column's block, and whether it holds the codes of labels."""
    if isinstance(values, np.ma.MaskedArray):
        values, missing = values.data, np.ma.getmaskarray(values)
    match values.dtype.kind:
        case "f" | "b":
            return _floats(values, missing), False
        case "i" | "u":
            return _integers(values, missing), False
        case "M" | "m":
            return _times(values, missing), False
        case "U" | "S" | "T" | "O":
            return _objects(values, where, missing)
        case "c":
            raise _complex(where)
    raise TypeError(f"{where} has dtype {values.dtype}; it must hold numbers, times or labels")


def _complex(where: str) -> InputError:
    return InputError(f"{where} is complex; pass its real and imaginary parts as two columns")


def _floats(values: NDArray[Any], missing: Mask | None) -> NDArray[np.float64]:
    floats: NDArray[np.float64] = np.require(values, np.float64, ["ALIGNED", "ENSUREARRAY"])
    return floats if missing is None else np.where(missing, np.nan, floats)


def _integers(values: NDArray[Any], missing: Mask | None) -> Block:
    if values.itemsize < 8 or not len(values) or -(2**53) <= values.min() <= values.max() <= 2**53:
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
    scale = 1.0 if unit == "generic" else np.timedelta64(multiple, unit) / np.timedelta64(1, "ns")  # type: ignore[call-overload]
    ticks = np.where(missing, 0, values.astype(np.int64))
    if scale < 1 or np.abs(ticks).max(initial=0) * scale >= 2**63:
        return _floats(ticks * scale, missing)
    return _integers(ticks * int(scale), missing)


def is_missing(value: object) -> bool:
    # pandas' NA answers a comparison with itself rather than with a bool.
    return (
        value is None
        or value is np.ma.masked
        or (unequal := value != value) is value
        or bool(unequal)
    )


def _objects(values: NDArray[Any], where: str, missing: Mask | None) -> tuple[Block, bool]:
    items = (
        values.tolist()
        if missing is None
        else np.where(missing, None, values.astype(object)).tolist()
    )  # type: ignore[call-overload]
    kinds = set(map(type, items))
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
        raise InputError(f"{where} is ragged or nested; give one value for each row and column")
    if not kinds <= {str, bytes}:
        items = [None if is_missing(item) else item for item in items]
        kinds = set(map(type, items)) - {type(None)}

    def all_are(*types: Any) -> bool:
        return all(issubclass(kind, types) for kind in kinds)

    if kinds and all_are(str, bytes, Enum):
        _refuse_numbers_as_text(items, where)
        return label_codes(items), True
    missing = np.array([item is None for item in items], bool)
    if all_are(datetime.date, np.datetime64) or all_are(datetime.timedelta, np.timedelta64):
        return (
            _times(np.array(list(map(_numpy_time, items))), missing)
            if kinds
            else _floats(missing, missing)
        ), False
    if all_are(Integral) and (whole := np.array([item or 0 for item in items])).dtype.kind in "iu":
        return _integers(whole, missing), False
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise _complex(where)
    if all_are(Number, np.bool_):
        return np.array([math.nan if item is None else _float(item) for item in items]), False
    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    if all_are(str, bytes, Number):
        raise InputError(
            f"{where} mixes {found}; convert it all to numbers (with NaN where missing) or all to text"
        )
    raise TypeError(f"{where} holds {found}; it must hold numbers, times or labels")


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def _numpy_time(time: Any) -> Any:
    if time is None:
        return np.timedelta64("NaT", "ns")
    if hasattr(time, "to_numpy"):  # pandas keeps nanoseconds, which the standard types lack
        return time.to_numpy()
    if isinstance(time, datetime.datetime) and time.tzinfo:
        time = time.astimezone(datetime.UTC).replace(tzinfo=None)
    return (
        np.timedelta64(time)
        if isinstance(time, datetime.timedelta | np.timedelta64)
        else np.datetime64(time)
    )


def _refuse_numbers_as_text(items: list[Any], where: str) -> None:
    """As labels, readings that were never parsed would all be unrelated, and give a plausible wrong answer."""
    probes = [item for item in items[:: len(items) // 64 + 1] if isinstance(item, str)]
    numeric = [item for item in probes if re.fullmatch(_DECIMAL_TEXT, item)]
    if 2 * len(numeric) > len(probes):
        raise InputError(
            f"{where} holds numbers as text, such as {numeric[0]!r}; convert it to numbers, "
            "or to a categorical if they are labels"
        )


def label_codes(labels: list[Any]) -> NDArray[np.float64]:
    """A 53-bit hash of each label, the same in every process, and NaN for a missing one."""
    codes = {label: _label_code(label) for label in set(labels)}
    return np.fromiter(map(codes.__getitem__, labels), np.float64, len(labels))


def _label_code(label: object) -> float:
    import hashlib  # it loads OpenSSL, which only labels need

    if is_missing(label):
        return math.nan
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    text = label if isinstance(label, bytes) else str(label).encode(errors="surrogatepass")
    return float(int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 11)
