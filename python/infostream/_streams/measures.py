"""Each measure, for rows that keep arriving.

Options go to the constructor, and data goes to ``update``. That takes a batch, or one row as plain
numbers, a mapping, or an array of shape (1, d). The first call fixes the widths and names.
"""

from itertools import combinations
from typing import Literal, overload

import numpy as np
from numpy.typing import NDArray

from .._inputs.rows import Data, Rows
from .._native import MAX_PAIRWISE_COLUMNS
from .._options.estimators import Estimator
from .._options.query import DEFAULT_MAX_BYTES, Missing, RowOrder, Window, query, retention
from .._results.estimates import DependenceEstimate, Estimate, decode_dependences
from .._results.frames import DataFrame
from .._results.names import Name, restore_names
from .._results.tables import Matrix, square
from .base import MeasureStream, Stream, Trace


class MutualInformation(MeasureStream[DependenceEstimate]):
    """A stream of `mutual_information`.

    Args:
        alpha: The Rényi order. 1 is Shannon's.
        estimator: A named estimator, or None to choose by the data.
        rows: What the order of the rows means: "series", "independent", or "auto" to judge.
        missing: Whether to "drop" a row with a missing value, or to "raise".
        seed: Decides every random choice.
        window: Answer only for the last so many rows, or for the last ``timedelta``.
        half_life: In place of a window, the age at which a row counts half: rows or a
            ``timedelta``.
        max_bytes: The memory that it may hold, or None for every row. A row window ignores it.

    Examples:
        >>> import numpy as np
        >>> import infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> stream = ist.MutualInformation(window=2000)
        >>> stream.update(x, x + noise)
        >>> stream.update(0.3, 0.1)
        >>> stream.estimate().n, 0.3 < stream.estimate().value < 0.4
        (2000, True)
    """

    __slots__ = ()
    _result = DependenceEstimate

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        estimator: Estimator | None = None,
        rows: RowOrder = "auto",
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        half_life: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query("MutualInformation", estimator, missing, seed, rows=rows, alpha=alpha)
        super().__init__(asked, retention(window, half_life, max_bytes))

    def update(
        self, x: Data, y: Data, *, given: Data = None, time: Data = None, groups: Data = None
    ) -> None:
        """Takes a batch, or one row.

        Args:
            x: Rows of X.
            y: Rows of Y.
            given: Rows of the conditions, in every update or in none.
            time: Each row's time, if the stream forgets by time: datetimes, or seconds.
            groups: One label a row. No lag crosses a change of label.
        """
        may_be_row = time is None and groups is None and y is not None
        if not (may_be_row and self._core.push_row(x, y, given)):
            self._core.update(*Rows().batch(time, groups, x=x, y=y, given=given))

    @overload
    def trace(
        self,
        x: Data,
        y: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: Literal[False] = False,
    ) -> NDArray[np.float64]: ...
    @overload
    def trace(
        self,
        x: Data,
        y: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool,
    ) -> DataFrame: ...
    def trace(
        self,
        x: Data,
        y: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool = False,
    ) -> Trace:
        """Like `update`, and returns the value each time ``seen`` is a multiple of ``every``.

        ``as_frame`` gives a dataframe with the column ``value``, on the rows' index or times.
        """
        reader = Rows()
        return self._trace(
            reader, reader.batch(time, groups, x=x, y=y, given=given), every, as_frame
        )


class TransferEntropy(MeasureStream[DependenceEstimate]):
    """A stream of `transfer_entropy`. The past that a row needs is carried from batch to batch.

    Args:
        delay: How many rows back the source's past starts.
        history: The rows of the past of the target and of the conditions.
        source_history: The rows of the source's past.
        estimator: A named estimator, or None to choose by the data.
        rows: What the order of the rows means: "series", "independent", or "auto" to judge.
        missing: Whether to "drop" a row with a missing value, or to "raise".
        seed: Decides every random choice.
        window: Answer only for the last so many rows, or for the last ``timedelta``.
        half_life: In place of a window, the age at which a row counts half: rows or a
            ``timedelta``.
        max_bytes: The memory that it may hold, or None for every row. A row window ignores it.

    Examples:
        >>> import numpy as np
        >>> import infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> stream = ist.TransferEntropy()
        >>> stream.update(x, np.roll(x, 1) + noise, groups=np.arange(5000) // 100)
        >>> stream.estimate().n, 0.3 < stream.estimate().value < 0.4
        (4950, True)

    References:
        Schreiber, Measuring information transfer, Physical Review Letters 85, 2000.
    """

    __slots__ = ()
    _result = DependenceEstimate

    def __init__(
        self,
        *,
        delay: int = 1,
        history: int = 1,
        source_history: int = 1,
        estimator: Estimator | None = None,
        rows: RowOrder = "auto",
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        half_life: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query(
            "TransferEntropy",
            estimator,
            missing,
            seed,
            rows=rows,
            delay=delay,
            history=history,
            source_history=source_history,
        )
        super().__init__(asked, retention(window, half_life, max_bytes))

    def update(
        self,
        source: Data,
        target: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
    ) -> None:
        """Takes a batch, or one row.

        Args:
            source: Rows of the source.
            target: Rows of the target.
            given: Rows of the conditions, in every update or in none.
            time: Each row's time, if the stream forgets by time: datetimes, or seconds.
            groups: One label a row. No lag crosses a change of label.
        """
        may_be_row = time is None and groups is None and target is not None
        if not (may_be_row and self._core.push_row(source, target, given)):
            self._core.update(
                *Rows().batch(time, groups, source=source, target=target, given=given)
            )

    @overload
    def trace(
        self,
        source: Data,
        target: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: Literal[False] = False,
    ) -> NDArray[np.float64]: ...
    @overload
    def trace(
        self,
        source: Data,
        target: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool,
    ) -> DataFrame: ...
    def trace(
        self,
        source: Data,
        target: Data,
        *,
        given: Data = None,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool = False,
    ) -> Trace:
        """Like `update`, and returns the value each time ``seen`` is a multiple of ``every``.

        ``as_frame`` gives a dataframe with the column ``value``, on the rows' index or times.
        """
        reader = Rows()
        return self._trace(
            reader,
            reader.batch(time, groups, source=source, target=target, given=given),
            every,
            as_frame,
        )


class Entropy(MeasureStream[Estimate]):
    """A stream of `entropy`.

    Args:
        alpha: The Rényi order. 1 is Shannon's.
        resolution: The step that the values were rounded to, if it is known.
        estimator: A named estimator, or None to choose by the data.
        rows: What the order of the rows means: "series", "independent", or "auto" to judge.
        missing: Whether to "drop" a row with a missing value, or to "raise".
        seed: Decides every random choice.
        window: Answer only for the last so many rows, or for the last ``timedelta``.
        half_life: In place of a window, the age at which a row counts half: rows or a
            ``timedelta``.
        max_bytes: The memory that it may hold, or None for every row. A row window ignores it.

    Examples:
        >>> import numpy as np
        >>> import infostream as ist
        >>> stream = ist.Entropy(half_life=1000)
        >>> stream.update(np.random.default_rng(0).integers(0, 8, 20_000))
        >>> round(stream.estimate().bits, 1)
        3.0
    """

    __slots__ = ()
    _result = Estimate

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        resolution: float | None = None,
        estimator: Estimator | None = None,
        rows: RowOrder = "auto",
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        half_life: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query(
            "Entropy", estimator, missing, seed, rows=rows, alpha=alpha, resolution=resolution
        )
        super().__init__(asked, retention(window, half_life, max_bytes))

    def update(self, x: Data, *, time: Data = None, groups: Data = None) -> None:
        """Takes a batch, or one row.

        Args:
            x: Rows of X.
            time: Each row's time, if the stream forgets by time: datetimes, or seconds.
            groups: One label a row. No lag crosses a change of label.
        """
        may_be_row = time is None and groups is None
        if not (may_be_row and self._core.push_row(x)):
            self._core.update(*Rows().batch(time, groups, x=x))

    @overload
    def trace(
        self,
        x: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: Literal[False] = False,
    ) -> NDArray[np.float64]: ...
    @overload
    def trace(
        self, x: Data, *, time: Data = None, groups: Data = None, every: int = 1, as_frame: bool
    ) -> DataFrame: ...
    def trace(
        self,
        x: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool = False,
    ) -> Trace:
        """Like `update`, and returns the value each time ``seen`` is a multiple of ``every``.

        ``as_frame`` gives a dataframe with the column ``value``, on the rows' index or times.
        """
        reader = Rows()
        return self._trace(reader, reader.batch(time, groups, x=x), every, as_frame)


class Divergence(MeasureStream[Estimate]):
    """A stream of `divergence` from a fixed reference.

    Args:
        reference: The rows to measure from. They are held besides ``max_bytes``.
        alpha: The Rényi order. 1 is Shannon's.
        estimator: A named estimator, or None to choose by the data.
        rows: What the order of the rows means: "series", "independent", or "auto" to judge.
        missing: Whether to "drop" a row with a missing value, or to "raise".
        seed: Decides every random choice.
        window: Answer only for the last so many rows, or for the last ``timedelta``.
        half_life: In place of a window, the age at which a row counts half: rows or a
            ``timedelta``.
        max_bytes: The memory that it may hold, or None for every row. A row window ignores it.

    Examples:
        >>> import numpy as np
        >>> import infostream as ist
        >>> healthy, later = np.random.default_rng(0).standard_normal((2, 5000))
        >>> stream = ist.Divergence(healthy, window=2000)
        >>> stream.update(later + 1)
        >>> 0.4 < stream.estimate().value < 0.6
        True
    """

    __slots__ = ()
    _result = Estimate

    def __init__(
        self,
        reference: Data,
        *,
        alpha: float = 1.0,
        estimator: Estimator | None = None,
        rows: RowOrder = "auto",
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        half_life: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query("Divergence", estimator, missing, seed, reference, rows, alpha=alpha)
        super().__init__(asked, retention(window, half_life, max_bytes))

    def update(self, sample: Data, *, time: Data = None, groups: Data = None) -> None:
        """Takes a batch, or one row.

        Args:
            sample: Rows to compare with the reference.
            time: Each row's time, if the stream forgets by time: datetimes, or seconds.
            groups: One label a row. No lag crosses a change of label.
        """
        may_be_row = time is None and groups is None
        if not (may_be_row and self._core.push_row(sample)):
            self._core.update(*Rows().batch(time, groups, sample=sample))

    @overload
    def trace(
        self,
        sample: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: Literal[False] = False,
    ) -> NDArray[np.float64]: ...
    @overload
    def trace(
        self,
        sample: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool,
    ) -> DataFrame: ...
    def trace(
        self,
        sample: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool = False,
    ) -> Trace:
        """Like `update`, and returns the value each time ``seen`` is a multiple of ``every``.

        ``as_frame`` gives a dataframe with the column ``value``, on the rows' index or times.
        """
        reader = Rows()
        return self._trace(reader, reader.batch(time, groups, sample=sample), every, as_frame)


class TotalCorrelation(MeasureStream[DependenceEstimate]):
    """A stream of `total_correlation`.

    Args:
        alpha: The Rényi order. 1 is Shannon's.
        estimator: A named estimator, or None to choose by the data.
        rows: What the order of the rows means: "series", "independent", or "auto" to judge.
        missing: Whether to "drop" a row with a missing value, or to "raise".
        seed: Decides every random choice.
        window: Answer only for the last so many rows, or for the last ``timedelta``.
        half_life: In place of a window, the age at which a row counts half: rows or a
            ``timedelta``.
        max_bytes: The memory that it may hold, or None for every row. A row window ignores it.

    Examples:
        >>> import numpy as np
        >>> import infostream as ist
        >>> bits = np.random.default_rng(0).integers(0, 2, 1000)
        >>> stream = ist.TotalCorrelation()
        >>> stream.update(np.column_stack([bits, bits, bits]))
        >>> round(stream.estimate().bits, 1)
        2.0
    """

    __slots__ = ()
    _result = DependenceEstimate

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        estimator: Estimator | None = None,
        rows: RowOrder = "auto",
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        half_life: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query("TotalCorrelation", estimator, missing, seed, rows=rows, alpha=alpha)
        super().__init__(asked, retention(window, half_life, max_bytes))

    def update(self, data: Data, *, time: Data = None, groups: Data = None) -> None:
        """Takes a batch, or one row.

        Args:
            data: Rows by columns.
            time: Each row's time, if the stream forgets by time: datetimes, or seconds.
            groups: One label a row. No lag crosses a change of label.
        """
        self._core.update(*Rows().table_batch(time, groups, data))

    @overload
    def trace(
        self,
        data: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: Literal[False] = False,
    ) -> NDArray[np.float64]: ...
    @overload
    def trace(
        self, data: Data, *, time: Data = None, groups: Data = None, every: int = 1, as_frame: bool
    ) -> DataFrame: ...
    def trace(
        self,
        data: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool = False,
    ) -> Trace:
        """Like `update`, and returns the value each time ``seen`` is a multiple of ``every``.

        ``as_frame`` gives a dataframe with the column ``value``, on the rows' index or times.
        """
        reader = Rows()
        return self._trace(reader, reader.table_batch(time, groups, data), every, as_frame)


class Pairwise(Stream):
    """A stream of `pairwise`. All the pairs share one set of retained rows.

    The default ``max_bytes`` holds up to 350 columns, and a larger one up to 1,024.

    Args:
        estimator: A named estimator, or None to choose by the data.
        rows: What the order of the rows means: "series", "independent", or "auto" to judge.
        missing: Whether to "drop" a row with a missing value, or to "raise".
        seed: Decides every random choice.
        window: Answer only for the last so many rows, or for the last ``timedelta``.
        half_life: In place of a window, the age at which a row counts half: rows or a
            ``timedelta``.
        max_bytes: The memory that it may hold, or None for every row. A row window ignores it.

    Examples:
        >>> import numpy as np
        >>> import infostream as ist
        >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 1000))
        >>> stream = ist.Pairwise()
        >>> stream.update({"a": a, "b": b, "c": a + noise})
        >>> stream.estimate().strongest(1)[0][:2]
        ('a', 'c')
    """

    __slots__ = ()

    def __init__(
        self,
        *,
        estimator: Estimator | None = None,
        rows: RowOrder = "auto",
        missing: Missing = "drop",
        seed: int = 0,
        window: Window = None,
        half_life: Window = None,
        max_bytes: int | None = DEFAULT_MAX_BYTES,
    ) -> None:
        asked = query("Pairwise", estimator, missing, seed, rows=rows)
        super().__init__(asked, retention(window, half_life, max_bytes))

    def update(self, data: Data, *, time: Data = None, groups: Data = None) -> None:
        """Takes a batch, or one row.

        Args:
            data: Rows by columns.
            time: Each row's time, if the stream forgets by time: datetimes, or seconds.
            groups: One label a row. No lag crosses a change of label.
        """
        reader = Rows(MAX_PAIRWISE_COLUMNS)
        self._core.update(*reader.table_batch(time, groups, data))
        self._learn_names(reader.names)

    @overload
    def trace(
        self,
        data: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: Literal[False] = False,
    ) -> NDArray[np.float64]: ...
    @overload
    def trace(
        self, data: Data, *, time: Data = None, groups: Data = None, every: int = 1, as_frame: bool
    ) -> DataFrame: ...
    def trace(
        self,
        data: Data,
        *,
        time: Data = None,
        groups: Data = None,
        every: int = 1,
        as_frame: bool = False,
    ) -> Trace:
        """Like `update`, and returns the matrix each time ``seen`` is a multiple of ``every``.

        ``as_frame`` gives a dataframe with a column for each pair, on the rows' index or times.
        """
        reader = Rows(MAX_PAIRWISE_COLUMNS)
        return self._trace(reader, reader.table_batch(time, groups, data), every, as_frame)

    def estimate(
        self, recompute: bool = False, *, interval: float | None = None, local: bool = False
    ) -> Matrix:
        """The current values. The options are those of `MutualInformation.estimate`."""
        estimates = decode_dependences(self._estimator, self._read(recompute, interval, local))
        return Matrix._of(self._names() if estimates else (), estimates)

    def _names(self) -> tuple[Name, ...]:
        return restore_names(self._core.names(), self._known_names)

    def _trace_array(self, values: NDArray[np.float64], width: int) -> NDArray[np.float64]:
        return square(values.reshape(-1, width * (width - 1) // 2), np.nan)

    def _trace_columns(self, width: int) -> list[Name]:
        return list(combinations(self._names() or range(width), 2))
