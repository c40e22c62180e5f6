"""Each measure, for rows that keep arriving."""

import numpy as np
from numpy.typing import NDArray

from ._estimators import Estimator
from ._inputs import Data
from ._query import DEFAULT_MAX_BYTES, Missing, Window, query
from ._stream import Stream


class MutualInformation(Stream):
    """A stream of `mutual_information`."""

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
        super().__init__(query("MutualInformation", {"alpha": 1.0}, estimator, missing, seed), window, max_bytes)

    def update(self, x: Data, y: Data, *, given: Data = None, time: Data = None) -> None:
        """Takes a batch, or one row. The first call fixes the widths and names."""
        if time is not None or y is None or not self._core.push_row(x, y, given):
            self._update(time, x=x, y=y, given=given)

    def trace(self, x: Data, y: Data, *, given: Data = None, time: Data = None, every: int = 1) -> NDArray[np.float64]:
        """Updates, and returns the value each time ``seen`` reaches a multiple of ``every``."""
        return self._trace(time, every, x=x, y=y, given=given)
