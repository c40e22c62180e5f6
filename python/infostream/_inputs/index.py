"""What the rows of one call are known by."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._extras import import_pandas
from .columns import Zone


class RowIndex(NamedTuple):
    """The index that rows came with, and their times. Either may be absent."""

    labels: Any = None
    times: NDArray[Any] | None = None
    zone: Zone = None

    def at(self, positions: NDArray[np.int64], first_row: int = 0) -> Any:
        """A pandas index of some rows: their own, else their times, else their numbers."""
        pd = import_pandas()
        if self.labels is not None:
            return self.labels.take(positions)
        if self.times is None:
            return pd.Index(first_row + positions, name="row")

        times = pd.Index(self.times[positions], name="time")
        return times if self.zone is None else times.tz_localize("UTC").tz_convert(self.zone)
