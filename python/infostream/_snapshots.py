"""Reading snapshots.

Stored pickles call `from_bytes` by this module's name, so it must not move.
"""

import os
from typing import Any

from . import _native

KINDS: dict[str, Any] = {}
"""The class for each kind of snapshot, by name. Each enters itself when it is defined."""


def from_bytes(data: bytes | bytearray | memoryview) -> Any:
    """The stream or monitor that a snapshot holds.

    Args:
        data: What ``to_bytes`` returned, in this release or an earlier one.

    Raises:
        SnapshotError: If the bytes are truncated, altered or from a newer release.

    Examples:
        >>> import infostream as ist
        >>> stream = ist.Entropy()
        >>> stream.update([0.5, 1.5, 2.5])
        >>> ist.from_bytes(stream.to_bytes())
        <Entropy stream, 3 rows seen>
    """
    return _wrap(
        _native.from_bytes(data if isinstance(data, bytes) else memoryview(data).tobytes())
    )


def load(path: str | os.PathLike[str]) -> Any:
    """The stream or monitor that a snapshot file holds.

    Args:
        path: A file that ``save`` wrote, in this release or an earlier one.

    Raises:
        OSError: If the file cannot be read.
        SnapshotError: If it is truncated, altered or from a newer release.

    Examples:
        >>> import tempfile
        >>> import infostream as ist
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ist.Pairwise().save(f"{folder}/stream.ist")
        ...     ist.load(f"{folder}/stream.ist")
        <Pairwise stream, 0 rows seen>
    """
    return _wrap(_native.load(path))


def _wrap(core: _native.Stream | _native.Monitor) -> Any:
    [kind] = ["Monitor"] if isinstance(core, _native.Monitor) else core.measure()
    return object.__new__(KINDS[kind])._hold(core)
