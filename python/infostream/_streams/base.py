"""What every stream can do, whatever its measure."""

from typing import Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._extras import import_pandas
from .._inputs.rows import Batch, Rows, column_count
from .._native import InputError
from .._options.checks import count, optional_number, switch
from .._options.estimators import Estimator, decode_estimator
from .._options.query import Query, Retention
from .._results.estimates import Kind, decode_estimate
from .._results.frames import DataFrame, data_frame
from .._results.names import Name
from .._stateful import Stateful

Trace: TypeAlias = NDArray[np.float64] | DataFrame


class Stream(Stateful):
    """The running estimate of a measure: the base of the stream classes.

    Only the rows matter. The answer is the same, to the bit, however they were cut into batches,
    whenever it was read, and across a save and a load. An update applies whole or not at all, and
    threads may share a stream.
    """

    __slots__ = ("_estimator",)

    _core: _native.Stream
    _estimator: Estimator | None

    def __init__(self, query: Query, retention: Retention) -> None:
        self._hold(_native.Stream(query, retention))

    def _hold(self, core: _native.Stream) -> Self:
        self._core = core
        self._known_names = ()
        self._estimator = decode_estimator(core.estimator())
        return self

    def _trace(self, reader: Rows, batch: Batch, every: int, as_frame: bool) -> Trace:
        step = count("every", every)
        if switch("as_frame", as_frame):
            import_pandas()  # fails before any row is taken
        before, values = self._core.trace(*batch, step)
        self._learn_names(reader.names)

        [(blocks, _, _), *_], _, _ = batch
        width = column_count(blocks)
        if not as_frame:
            return self._trace_array(values, width)

        columns = self._trace_columns(width)
        table = values.reshape(-1, len(columns))
        first = step - 1 - before % step
        positions = np.array(range(first, first + step * len(table), step), np.int64)
        return data_frame(table, reader.index().at(positions, before), columns)

    def _trace_array(self, values: NDArray[np.float64], width: int) -> NDArray[np.float64]:
        return values

    def _trace_columns(self, width: int) -> list[Name]:
        return ["value"]

    def _read(self, recompute: bool, interval: float | None, local: bool) -> list[_native.Estimate]:
        if recompute:
            return self._core.recompute(
                optional_number("interval", interval), switch("local", local)
            )
        if interval is not None or local:
            raise InputError(
                "interval and local come from the one-shot procedure; pass recompute=True with them"
            )
        return self._core.estimates()

    @property
    def retained(self) -> int:
        """The rows held."""
        return self._core.retained()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} stream, {self.seen} rows seen>"


class MeasureStream(Stream, Generic[Kind]):
    """A stream with one estimate."""

    __slots__ = ()

    _result: type[Kind]

    def estimate(
        self, recompute: bool = False, *, interval: float | None = None, local: bool = False
    ) -> Kind:
        """The current value: NaN, flagged ``not_ready``, while there are too few rows.

        Args:
            recompute: Run the one-shot procedure on the retained rows now.
            interval: With ``recompute``, a confidence level for the result's ``interval``.
            local: With ``recompute``, whether to give a value for each retained row.

        Examples:
            >>> import infostream as ist
            >>> stream = ist.Entropy()
            >>> stream.update(["heads", "tails"] * 500)
            >>> round(stream.estimate().bits, 2)
            1.0
        """
        [found] = self._read(recompute, interval, local)
        return decode_estimate(self._result, self._estimator, found)


_Stream = TypeVar("_Stream", bound=Stream)


def merge(*streams: _Stream) -> _Stream:
    """A new stream for the rows of all these. None of them changes.

    While every row is retained, it equals giving their rows to one stream in order. After that it
    holds a uniform sample of them all. Streams that forget by time are interleaved by time.

    Args:
        streams: Of one class, with the same options. A window or half-life in rows is refused.

    Examples:
        >>> import infostream as ist
        >>> monday, tuesday = ist.Entropy(), ist.Entropy()
        >>> monday.update([0.5, 1.5])
        >>> tuesday.update([2.5])
        >>> ist.merge(monday, tuesday)
        <Entropy stream, 3 rows seen>
    """
    for stream in streams:
        if not isinstance(stream, Stream):
            raise TypeError(
                f"merge takes streams, not {type(stream).__name__}; "
                "unpack a list with merge(*streams)"
            )
    core = _native.merge([stream._core for stream in streams])
    merged = object.__new__(type(streams[0]))._hold(core)
    for stream in streams:
        merged._learn_names(stream._known_names)
    return merged
