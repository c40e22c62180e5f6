"""One stream for the rows of Dask collections. Needs Dask."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ._extras import require
from ._native import InputError
from ._snapshots import from_bytes
from ._streams.base import Stream, merge

__all__ = ["accumulate"]

_dask = require("dask", "dask", "infostream.dask")

_Kind = TypeVar("_Kind", bound=Stream)

# A merge holds this many streams at once, which with their max_bytes bounds its memory.
_FAN_IN = 4

# The tasks of Dask's shuffles, on disk and between workers, that take rows in order of arrival.
_UNORDERED_TASKS = ("diskshuffle-", "shuffle-transfer-", "hash-join-transfer-")


def accumulate(
    stream: _Kind, *collections: Any, given: Any = None, time: Any = None, groups: Any = None
) -> _Kind:
    """A stream for all the rows, computed on the current Dask scheduler.

    Each partition fills a copy of ``stream``, and neighboring copies are merged in order. So a
    transfer entropy reaches across partitions, and while every row is retained the result equals
    that of one machine.

    Args:
        stream: An empty stream, which sets the measure and the options and does not change. A
            window or half-life in rows is refused.
        collections: The arguments of its ``update``: Dask arrays, or Dask series and dataframes
            with the same partitions. After a join or a shuffle, pass series and not their values.
            A dataframe's columns are not pruned, so read only those that are needed.
        given: The conditions, as another such collection.
        time: Each row's time, as another, if the stream forgets by time.
        groups: Each row's label, as another. No lag crosses a change of label.

    Examples:
        >>> import dask.array as da
        >>> import infostream as ist
        >>> digits = da.arange(1000, chunks=250) % 10
        >>> accumulate(ist.Entropy(), digits).seen
        1000
    """
    if not isinstance(stream, Stream):
        raise TypeError(
            "stream must be an empty stream, such as infostream.MutualInformation(), "
            f"not {stream!r}"
        )
    if stream.seen:
        raise InputError(
            f"stream has seen {stream.seen} rows, which every partition would count again; "
            "pass an empty one, and use infostream.merge on the result"
        )
    merge(stream)  # refuses a row window before any data is read
    if not collections:
        raise TypeError(
            "accumulate needs the arguments of the stream's update, as Dask collections"
        )
    optional = {"given": given, "time": time, "groups": groups}
    named = {name: data for name, data in optional.items() if data is not None}
    fill = partial(_fill, stream.to_bytes(), tuple(named))
    parts = _map_partitions(fill, [*collections, *named.values()])
    while len(parts) > 1:
        parts = [
            _dask.delayed(_merge)(*parts[first : first + _FAN_IN])
            for first in range(0, len(parts), _FAN_IN)
        ]

    merged: _Kind = from_bytes(parts[0].compute())
    if getattr(collections[0], "ndim", 1) == 2:
        merged._learn_names(list(getattr(collections[0], "columns", ())))
    return merged


def _map_partitions(fill: "partial[bytes]", collections: Sequence[Any]) -> list[Any]:
    """A delayed snapshot for each partition, in order.

    The collections go through one Dask operation. That of dataframes is not optimized: to prune
    columns, Dask would repeat a join or a shuffle for each collection, in a new order each time.
    """
    if all(hasattr(data, "chunks") and hasattr(data, "to_delayed") for data in collections):
        parts = _map_arrays(fill, collections).to_delayed()
    elif all(hasattr(data, "divisions") for data in collections):
        parts = _map_frames(fill, collections).to_delayed(optimize_graph=False)
    else:
        found = ", ".join(
            f"{type(data).__module__.partition('.')[0]} {type(data).__name__}"
            for data in collections
        )
        raise TypeError(
            "the collections must be all Dask arrays, or all Dask series and dataframes, "
            f"not {found}"
        )

    if len(set(map(_shuffles, collections))) > 1:
        raise InputError(
            "the collections come from separate runs of a join or a shuffle, so their rows are in "
            "different orders; take them from one dataframe, and pass the series themselves "
            "(frame.x, not frame.x.values)"
        )
    return list(parts)


def _map_arrays(fill: "partial[bytes]", arrays: Sequence[Any]) -> Any:
    shapes = [array.shape for array in arrays]
    if (
        any(len(shape) not in (1, 2) for shape in shapes)
        or len({str(shape[0]) for shape in shapes}) > 1
    ):
        raise InputError(
            f"the arrays have shapes {shapes}; they must be 1-D or 2-D with equal rows "
            "(compute_chunk_sizes() finds a length that is unknown)"
        )

    # Every array shares the axis of rows, and has an axis of columns to itself, along which its
    # chunks are joined.
    axes = [
        item
        for place, array in enumerate(arrays)
        for item in (array, ("rows", f"columns{place}")[: array.ndim])
    ]
    return require("dask.array", "dask", "accumulate").blockwise(
        fill, ("rows",), *axes, concatenate=True, meta=np.empty(0, object)
    )


def _shuffles(collection: Any) -> frozenset[str]:
    """The shuffles that decide the order of a collection's rows.

    Dask plans a dataframe's work afresh for each array taken from it, shuffles included.
    """
    names = {key[0] for key in collection.__dask_graph__() if isinstance(key, tuple)}
    return frozenset(name for name in names if name.startswith(_UNORDERED_TASKS))


def _map_frames(fill: "partial[bytes]", frames: Sequence[Any]) -> Any:
    if len(set(sizes := [frame.npartitions for frame in frames])) > 1:
        raise InputError(
            f"the collections have {sizes} partitions; "
            "take them from one dataframe, or repartition them"
        )
    return frames[0].map_partitions(
        fill, *frames[1:], meta=(None, object), enforce_metadata=False, clear_divisions=True
    )


# Tasks pass snapshots, not streams: a retried task cannot find its input changed, and Dask can
# weigh bytes.
def _fill(empty: bytes, names: tuple[str, ...], *partitions: Any) -> bytes:
    stream, positional = from_bytes(empty), len(partitions) - len(names)
    if any(map(len, partitions)):
        stream.update(
            *partitions[:positional], **dict(zip(names, partitions[positional:], strict=True))
        )
    return bytes(stream.to_bytes())


def _merge(*snapshots: bytes) -> bytes:
    return bytes(merge(*map(from_bytes, snapshots)).to_bytes())
