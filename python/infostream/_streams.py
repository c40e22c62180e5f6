"""Each measure, for rows that keep arriving.

Options go to the constructor, and are those of the function of the same name, with two more:

    window: Answer only for the last so many rows given, or for those within a ``timedelta`` of the newest.
        A time window needs ``time=`` with every update.
    max_bytes: The memory that the stream may hold, or None for every row. A row window ignores it.

``update`` takes a batch, or one row as plain numbers, a mapping, or an array of shape (1, d). The first call fixes
the widths and names. ``trace`` updates too, and returns the value each time ``seen`` reaches a multiple of ``every``.
"""

import numpy as np
from numpy.typing import NDArray

from ._estimators import Estimator
from ._inputs import Data, batch, column_count, table_batch
from ._native import MAX_PAIRWISE_COLUMNS
from ._query import DEFAULT_MAX_BYTES, Missing, Window, query
from ._results import decode_estimate
from ._stream import MeasureStream, Stream
from ._tables import Matrix, square


class MutualInformation(MeasureStream):
    """A stream of `mutual_information`."""

    __slots__ = ()

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        estimator: Estimator | None = None,
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        super().__init__(
            query("MutualInformation", estimator, missing, seed, alpha=alpha), window, max_bytes
        )

    def update(self, x: Data, y: Data, *, given: Data = None, time: Data = None) -> None:
        """Takes a batch, or one row."""
        if time is not None or y is None or not self._core.push_row(x, y, given):
            self._core.update(*batch(time, x=x, y=y, given=given))

    def trace(
        self, x: Data, y: Data, *, given: Data = None, time: Data = None, every: int = 1
    ) -> NDArray[np.float64]:
        """Updates, and returns the value each time ``seen`` reaches a multiple of ``every``."""
        return self._trace(batch(time, x=x, y=y, given=given), every)


class TransferEntropy(MeasureStream):
    """A stream of `transfer_entropy`. The past that a row needs is carried from batch to batch."""

    __slots__ = ()

    def __init__(
        self,
        *,
        delay: int = 1,
        history: int = 1,
        source_history: int = 1,
        estimator: Estimator | None = None,
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        lags = {"delay": delay, "history": history, "source_history": source_history}
        super().__init__(
            query("TransferEntropy", estimator, missing, seed, None, "auto", **lags),
            window,
            max_bytes,
        )

    def update(self, source: Data, target: Data, *, given: Data = None, time: Data = None) -> None:
        """Takes a batch, or one row."""
        if time is not None or target is None or not self._core.push_row(source, target, given):
            self._core.update(*batch(time, source=source, target=target, given=given))

    def trace(
        self, source: Data, target: Data, *, given: Data = None, time: Data = None, every: int = 1
    ) -> NDArray[np.float64]:
        """Updates, and returns the value each time ``seen`` reaches a multiple of ``every``."""
        return self._trace(batch(time, source=source, target=target, given=given), every)


class Entropy(MeasureStream):
    """A stream of `entropy`."""

    __slots__ = ()

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        resolution: float | None = None,
        estimator: Estimator | None = None,
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query("Entropy", estimator, missing, seed, alpha=alpha, resolution=resolution)
        super().__init__(asked, window, max_bytes)

    def update(self, x: Data, *, time: Data = None) -> None:
        """Takes a batch, or one row."""
        if time is not None or not self._core.push_row(x):
            self._core.update(*batch(time, x=x))

    def trace(self, x: Data, *, time: Data = None, every: int = 1) -> NDArray[np.float64]:
        """Updates, and returns the value each time ``seen`` reaches a multiple of ``every``."""
        return self._trace(batch(time, x=x), every)


class Divergence(MeasureStream):
    """A stream of `divergence` from a fixed reference, which it holds besides ``max_bytes``."""

    __slots__ = ()

    def __init__(
        self,
        reference: Data,
        *,
        alpha: float = 1.0,
        estimator: Estimator | None = None,
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        super().__init__(
            query("Divergence", estimator, missing, seed, reference, alpha=alpha), window, max_bytes
        )

    def update(self, sample: Data, *, time: Data = None) -> None:
        """Takes a batch, or one row."""
        if time is not None or not self._core.push_row(sample):
            self._core.update(*batch(time, sample=sample))

    def trace(self, sample: Data, *, time: Data = None, every: int = 1) -> NDArray[np.float64]:
        """Updates, and returns the value each time ``seen`` reaches a multiple of ``every``."""
        return self._trace(batch(time, sample=sample), every)


class TotalCorrelation(MeasureStream):
    """A stream of `total_correlation`."""

    __slots__ = ()

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        estimator: Estimator | None = None,
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        super().__init__(
            query("TotalCorrelation", estimator, missing, seed, alpha=alpha), window, max_bytes
        )

    def update(self, data: Data, *, time: Data = None) -> None:
        """Takes a batch, or one row."""
        self._core.update(*table_batch(time, data))

    def trace(self, data: Data, *, time: Data = None, every: int = 1) -> NDArray[np.float64]:
        """Updates, and returns the value each time ``seen`` reaches a multiple of ``every``."""
        return self._trace(table_batch(time, data), every)


class Pairwise(Stream):
    """A stream of `pairwise`. All the pairs share one set of retained rows."""

    __slots__ = ()

    def __init__(
        self,
        *,
        estimator: Estimator | None = None,
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        super().__init__(query("Pairwise", estimator, missing, seed), window, max_bytes)

    def update(self, data: Data, *, time: Data = None) -> None:
        """Takes a batch, or one row."""
        self._core.update(*table_batch(time, data, MAX_PAIRWISE_COLUMNS))

    def trace(self, data: Data, *, time: Data = None, every: int = 1) -> NDArray[np.float64]:
        """Updates, and returns the matrix of values each time ``seen`` reaches a multiple of ``every``."""
        rows = table_batch(time, data, MAX_PAIRWISE_COLUMNS)
        [(blocks, _, _)], _ = rows
        width = column_count(blocks)
        return square(self._trace(rows, every).reshape(-1, width * (width - 1) // 2), np.nan)

    def estimate(
        self, recompute: bool = False, *, interval: float | None = None, local: bool = False
    ) -> Matrix:
        """The current values. The options are those of `MutualInformation.estimate`."""
        estimates = [
            decode_estimate(self._estimator, found)
            for found in self._read(recompute, interval, local)
        ]
        return Matrix._of(self._core.names() if estimates else [], estimates)
