"""Options in the form that the core reads."""

from datetime import timedelta
from typing import Any, Literal, TypeAlias

import numpy as np

from .._inputs.rows import Argument, Data, Rows
from .._native import InputError
from .checks import choice, count, number, optional_number
from .estimators import Estimator

Missing: TypeAlias = Literal["drop", "raise"]
RowOrder: TypeAlias = Literal["auto", "series", "independent"]
Window: TypeAlias = int | timedelta | np.timedelta64 | None
Query: TypeAlias = tuple[dict[str, Any], Argument | None]
Retention: TypeAlias = dict[str, Any]

DEFAULT_MAX_BYTES = 16 * 2**20

_OPTION_CHECKS = {
    "alpha": number,
    "resolution": optional_number,
    "delay": count,
    "history": count,
    "source_history": count,
}


def query(
    measure: str,
    estimator: Estimator | None,
    missing: str,
    seed: int,
    reference: Data = None,
    rows: str = "auto",
    **options: object,
) -> Query:
    if estimator is not None and not isinstance(estimator, Estimator):
        raise TypeError(
            f"estimator must be None or an instance such as infostream.Tree(), not {estimator!r}"
        )
    checked = {name: _OPTION_CHECKS[name](name, value) for name, value in options.items()}
    fields = {
        "measure": {measure: checked},
        "estimator": None if estimator is None else estimator._encode(),
        "rows": choice("rows", rows, "auto", "series", "independent"),
        "missing": choice("missing", missing, "drop", "raise"),
        "seed": count("seed", seed),
    }
    return fields, Rows().argument("reference", reference) if measure == "Divergence" else None


def retention(window: Window, half_life: Window, max_bytes: int | None) -> Retention:
    return {
        "window": _length("window", window),
        "half_life": _length("half_life", half_life),
        "max_bytes": None if max_bytes is None else count("max_bytes", max_bytes),
    }


def _length(name: str, length: Window) -> dict[str, int] | None:
    if length is None:
        return None
    if isinstance(length, timedelta | np.timedelta64):
        return {"Nanos": nanoseconds(name, length)}
    return {"Rows": count(name, length)}


def nanoseconds(name: str, duration: timedelta | np.timedelta64) -> int:
    seconds = (
        duration.total_seconds()
        if isinstance(duration, timedelta)
        else duration / np.timedelta64(1, "s")
    )
    if not 0 < seconds <= 100 * 366 * 86400:
        raise InputError(f"{name} is {duration}; it must be above zero and at most 100 years")
    return int(np.timedelta64(duration).astype("timedelta64[ns]").astype(np.int64))
