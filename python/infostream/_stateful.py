"""What streams and monitors have in common."""

import os
from collections.abc import Callable
from typing import Any

from . import _native
from ._snapshots import KINDS, from_bytes


class Stateful:
    """Something that takes rows, and can be stored and carried on later.

    Pickle and ``copy`` use its snapshot.
    """

    __slots__ = ("__weakref__", "_core")

    _core: _native.Stream | _native.Monitor

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        KINDS.setdefault(cls.__name__, cls)

    @property
    def seen(self) -> int:
        """The rows given so far, dropped ones included."""
        return self._core.seen()

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return self._core.nbytes()

    def reset(self) -> None:
        """Forgets every row given. The options stay, and so does a monitor's fit."""
        self._core.reset()

    def to_bytes(self) -> bytes:
        """A snapshot, for `infostream.from_bytes`."""
        return self._core.to_bytes()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a snapshot, for `infostream.load`.

        After a crash the file holds the old snapshot or the new, whole.

        Args:
            path: The file to write. If it is a symbolic link, the link stays and the file that it
                names is replaced.

        Raises:
            OSError: If the file cannot be written. It is then as it was.

        Examples:
            >>> import tempfile
            >>> import infostream as ist
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ist.Entropy().save(f"{folder}/stream.ist")
            ...     ist.load(f"{folder}/stream.ist")
            <Entropy stream, 0 rows seen>
        """
        self._core.save(path)

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return from_bytes, (self.to_bytes(),)
