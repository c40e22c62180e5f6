"""What every stream can do, whatever its measure."""

import os
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import count
from ._estimators import Estimator, decode_estimator
from ._inputs import Data, Rows
from ._query import Query, Window, retention
from ._results import Estimate, decode_estimate


class Stream:
    """The running estimate of a measure: the base of the stream classes.

    Only the rows matter. The answer is the same, to the bit, however they were cut into batches, whenever it
    was read, and across a save and a load. An update applies whole or not at all, and threads may share a stream.
    """

    __slots__ = ("__weakref__", "_core", "_estimator")

    _core: _native.Stream
    _estimator: Estimator | None

    def __init__(self, query: Query, window: Window, max_bytes: int | None) -> None:
        self._hold(_native.Stream(query, retention(window, max_bytes)))

    def _hold(self, core: _native.Stream) -> Self:
        self._core, self._estimator = core, decode_estimator(core.options()[0]["estimator"])
        return self

    def _update(self, time: Data, **data: Data) -> None:
        rows = Rows()
        self._core.update(rows.arguments(**data), rows.times(time))

    def _trace(self, time: Data, every: int, **data: Data) -> NDArray[np.float64]:
        rows = Rows()
        return self._core.trace(rows.arguments(**data), rows.times(time), count("every", every))

    def estimate(self, recompute: bool = False) -> Estimate:
        """The current value: NaN, flagged ``not_ready``, while there are too few rows.

        Args:
            recompute: Run the one-shot procedure on the retained rows, in place of the incremental value.
        """
        return decode_estimate((self._core.recompute() if recompute else self._core.estimates())[0], self._estimator)

    @property
    def seen(self) -> int:
        """The rows given so far, dropped ones included."""
        return self._core.seen()

    @property
    def retained(self) -> int:
        """The rows held."""
        return self._core.retained()

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return self._core.nbytes()

    def reset(self) -> None:
        """Forgets every row, and the widths and names. The options stay."""
        self._core.reset()

    def to_bytes(self) -> bytes:
        """A snapshot, for `infostream.from_bytes`."""
        return self._core.to_bytes()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a snapshot, for `infostream.load`. After a crash the file holds the old one or the new, whole."""
        self._core.save(path)

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        from ._snapshots import from_bytes

        return from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} stream, {self.seen} rows seen>"
