"""Reading snapshots."""

import os
from typing import Any

from . import _native, _streams
from ._stream import Stream


def from_bytes(data: bytes | bytearray | memoryview) -> Any:
    """The stream that a snapshot holds.

    Raises:
        SnapshotError: If the bytes are truncated, altered or from a newer release.
    """
    return _wrap(_native.from_bytes(data if isinstance(data, bytes) else memoryview(data).tobytes()))


def load(path: str | os.PathLike[str]) -> Any:
    """The stream that a snapshot file holds. See `from_bytes`."""
    return _wrap(_native.load(path))


def _wrap(core: _native.Stream) -> Stream:
    [measure] = core.options()[0]
    stream: Stream = object.__new__(getattr(_streams, measure))
    return stream._hold(core)
