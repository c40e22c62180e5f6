"""Reading snapshots."""

import os
from typing import Any

from . import _native, _streams
from ._monitor import Monitor
from ._stream import Stream


def from_bytes(data: bytes | bytearray | memoryview) -> Any:
    """The stream or monitor that a snapshot holds.

    Raises:
        SnapshotError: If the bytes are truncated, altered or from a newer release.
    """
    return _wrap(
        _native.from_bytes(data if isinstance(data, bytes) else memoryview(data).tobytes())
    )


def load(path: str | os.PathLike[str]) -> Any:
    """The stream or monitor that a snapshot file holds. See `from_bytes`."""
    return _wrap(_native.load(path))


def _wrap(core: _native.Stream | _native.Monitor) -> Stream | Monitor:
    if isinstance(core, _native.Monitor):
        return Monitor(core)
    [measure] = core.options()[0]
    stream: Stream = object.__new__(getattr(_streams, measure))
    return stream._hold(core)
