"""What streams and monitors have in common."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._results.names import Name
from ._snapshots import KINDS, from_bytes


class Stateful:
    """Something that takes rows, and can be stored and carried on later.

    A snapshot holds the names of columns as text. Labels of other types come back with the next
    batch that has them. Pickle and ``copy`` use the snapshot, and keep the labels too.
    """

    __slots__ = ("__weakref__", "_core", "_known_names")

    _core: _native.Stream | _native.Monitor
    _known_names: Sequence[Name]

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

    def _learn_names(self, names: Sequence[Name]) -> None:
        """Notes the labels of a batch's columns, which the core knows only by their text."""
        if names:
            self._known_names = names

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes], Sequence[Name] | None]:
        return from_bytes, (self.to_bytes(),), self._known_names or None

    def __setstate__(self, names: Sequence[Name]) -> None:
        self._learn_names(names)
