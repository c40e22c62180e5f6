"""Results as pandas dataframes."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

from .._extras import import_pandas

DataFrame: TypeAlias = Any
"""A ``pandas.DataFrame``."""


def data_frame(data: Any, index: Any = None, columns: Sequence[object] | None = None) -> DataFrame:
    """A frame of a mapping of columns, or of an array with these ``columns``. It owns its data."""
    pd = import_pandas()
    return pd.DataFrame(data, index, None if columns is None else pd.Index(columns), copy=True)


def field_columns(kind: Any, records: Iterable[object]) -> dict[str, list[Any]]:
    """A column for each field of the dataclass ``kind``, even if there are no records."""
    rows = list(records)
    return {field.name: [getattr(row, field.name) for row in rows] for field in fields(kind)}
