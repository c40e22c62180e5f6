"""Results that hold one value."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._inputs.index import RowIndex
from .._native import InputError
from .._options.estimators import Estimator
from .frames import DataFrame, data_frame


class Flag(StrEnum):
    """Something to know about an estimate.

    A flag is a string too, so it can be tested by its text.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x = np.random.default_rng(0).standard_normal(1000)
        >>> "constant" in ist.mutual_information(x, np.ones(1000)).flags
        True
    """

    CONSTANT = "constant"
    """A column has one value."""
    TIES = "ties"
    """Values repeat."""
    SATURATED = "saturated"
    """The relation is sharper than these rows can resolve, so the true value may be far higher."""
    AUTOCORRELATED = "autocorrelated"
    """Rows close in time are close in value, so there are fewer effective rows than ``n``."""
    SAMPLED = "sampled"
    """The stream is full and holds a uniform sample of its rows."""
    NOT_READY = "not_ready"
    """There are too few rows, and the value is NaN."""
    STALE = "stale"
    """The latest times are far from the stream's clock, so the value may not be current."""


@dataclass(frozen=True, slots=True)
class Automatic:
    """What ``estimator=None`` chose.

    Attributes:
        method: "Tree", "Counts", "KSG", "NeighborGraph", "NeighborRanks", "Copula",
            "Projection", "Chain", "Unmixing" or "SharedScale"; or "Trivial"
            for constant columns or too few rows.
        stride: The value is a mean over folds that each hold one row in so many.
        effective_rows: About how many independent rows the value rests on.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, y = np.random.default_rng(0).integers(3, size=(2, 1000))
        >>> ist.mutual_information(x, y).estimator.method
        'Counts'
    """

    method: str
    stride: int = 1
    effective_rows: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return f"automatic {self.method}" + (f" at stride {self.stride}" if self.stride > 1 else "")


class Scalar:
    """A result that converts to its value, and takes a float's format, as in ``f"{it:.2f}"``."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def value(self) -> float: ...

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)


@dataclass(frozen=True, slots=True)
class Estimate(Scalar):
    """An estimate, with what it was made from. It converts to a float, and formats as one.

    Attributes:
        value: In nats, and never clipped at zero.
        n: The rows that the value stands for.
        dropped: The rows left out for a missing value or an unusable time.
        estimator: The one that was named, or what was chosen.
        flags: What to know before relying on the value.
        interval: On request, a confidence interval.
        local: On request, a value for each row used, in order. Their mean is ``value``.
        local_rows: With ``local``, each of those rows' position in the input, or in a stream.

    Examples:
        >>> import infostream as ist
        >>> coin = ist.entropy(["heads", "tails"] * 500 + [None], rows="independent")
        >>> round(coin.bits, 2), f"{coin:.2f}", coin.n, coin.dropped
        (1.0, '0.69', 1000, 1)
    """

    value: float
    n: int
    dropped: int
    estimator: Estimator | Automatic
    flags: frozenset[Flag]
    interval: tuple[float, float] | None = None
    local: NDArray[np.float64] | None = field(default=None, compare=False)
    local_rows: NDArray[np.int64] | None = field(default=None, compare=False)
    _index: RowIndex | None = field(default=None, compare=False)

    @property
    def bits(self) -> float:
        """The value in bits."""
        return self.value / math.log(2)

    def to_frame(self) -> DataFrame:
        """The column ``local``, on the input's index if it had one, and else on ``local_rows``.

        Examples:
            >>> import pandas as pd, infostream as ist
            >>> tosses = pd.Series([None] + ["heads", "tails"] * 50, index=range(100, 201))
            >>> ist.entropy(tosses, local=True).to_frame().index[:2].tolist()
            [101, 102]
        """
        if self.local_rows is None:
            raise InputError("this estimate has no value for each row; ask for it with local=True")
        return data_frame({"local": self.local}, (self._index or RowIndex()).at(self.local_rows))

    def __repr__(self) -> str:
        name = (
            str(self.estimator)
            if isinstance(self.estimator, Automatic)
            else type(self.estimator).__name__
        )
        interval = " [{:.4f}, {:.4f}]".format(*self.interval) if self.interval else ""
        parts = [
            f"{self.value:.4f} nats{interval}",
            f"n={self.n}",
            f"dropped={self.dropped}" if self.dropped else "",
            name,
        ]
        return f"Estimate({', '.join(filter(None, [*parts, *sorted(self.flags)]))})"


@dataclass(frozen=True, slots=True, repr=False)
class DependenceEstimate(Estimate):
    """An `Estimate` of mutual information, total correlation or transfer entropy.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 10_000))
        >>> round(ist.mutual_information(x, 0.8 * x + 0.6 * noise).correlation, 1)
        0.8
    """

    @property
    def correlation(self) -> float:
        """The value on the scale of a correlation: √(1 - exp(-2 value)), or 0 if it is negative.

        For two jointly normal columns this is the size of their correlation.
        """
        return math.sqrt(-math.expm1(-2 * max(self.value, 0.0)))


@dataclass(frozen=True, repr=False)
class TransferEstimate(DependenceEstimate):
    """A transfer entropy whose history was chosen by ``history="auto"``.

    Attributes:
        history: The rows of the past of the target, and of any conditions, that it is given.
    """

    history: int = field(kw_only=True)

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}, history={self.history})"


@dataclass(frozen=True, eq=False)
class Partition(Scalar):
    """The cells behind a partition estimate. A cell holds the rows with ``lower < row <= upper``.

    Attributes:
        lower: Cells by columns, X's and then Y's. Outer cells reach to infinity.
        upper: The matching upper bounds.
        counts: The rows in each cell.
        contributions: Each cell's share of the estimate, in nats.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> cells = ist.partition(x, x + noise)
        >>> int(cells.counts.sum()), cells.lower.shape == (len(cells), 2)
        (5000, True)
    """

    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    counts: NDArray[np.int64]
    contributions: NDArray[np.float64]

    @property
    def value(self) -> float:
        """The estimate."""
        return float(self.contributions.sum())

    def to_frame(self) -> DataFrame:
        """A row for each cell: its bounds on each column by place, count and contribution."""
        bounds = {
            f"{side}_{place}": ends[:, place]
            for place in range(self.lower.shape[1])
            for side, ends in [("lower", self.lower), ("upper", self.upper)]
        }
        return data_frame(bounds | {"count": self.counts, "contribution": self.contributions})

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"Partition({len(self)} cells, {self.value:.4f} nats)"


@dataclass(frozen=True)
class GraphSum(Scalar):
    """The sum over a neighbor graph's edges of their lengths to the power p.

    Attributes:
        value: The sum, L.
        gamma: The limit of ``L / n ** (1 - p / d)`` for uniform rows on the unit cube.
        n: The rows used.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> square = np.random.default_rng(0).random((10_000, 2))
        >>> edges = ist.graph_sum(square, p=1)
        >>> round(edges.value / edges.n**0.5 / edges.gamma, 1)
        1.0
    """

    value: float
    gamma: float
    n: int


@dataclass(frozen=True)
class Significance:
    """The outcome of a test.

    Attributes:
        pvalue: The chance that independent sides would seem as dependent.
        resamples: The resamples of a named estimator that it rests on. The default needs none.
        estimate: The measure itself, on the rows as given.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> ist.independence_test(x, x**2 + noise).pvalue < 0.01
        True
    """

    pvalue: float
    resamples: int
    estimate: DependenceEstimate


@dataclass(frozen=True)
class TransferSignificance(Significance):
    """The outcome of a test of transfer entropy.

    Attributes:
        history: The rows of the target's past that it is given.
    """

    history: int


@cache
def _flags(*names: str) -> frozenset[Flag]:
    return frozenset(map(Flag, names))


Kind = TypeVar("Kind", bound=Estimate)


def decode_estimate(
    kind: type[Kind],
    named: Estimator | None,
    found: _native.Estimate,
    index: RowIndex | None = None,
) -> Kind:
    return kind(
        found.value,
        found.n,
        found.dropped,
        named or Automatic(found.method, found.stride, found.effective_rows),
        _flags(*found.flags),
        found.interval,
        found.local,
        found.local_rows,
        index,
    )


def decode_dependences(
    named: Estimator | None, found: list[_native.Estimate]
) -> list[DependenceEstimate]:
    return [decode_estimate(DependenceEstimate, named, each) for each in found]


def estimate_columns(estimates: Collection[DependenceEstimate]) -> dict[str, Any]:
    """The columns of a dataframe that has a row for each estimate."""
    columns = {
        name: [getattr(estimate, name) for estimate in estimates]
        for name in ("value", "correlation", "n", "dropped")
    }
    if any(estimate.interval for estimate in estimates):
        intervals = [estimate.interval or (math.nan, math.nan) for estimate in estimates]
        columns["low"], columns["high"] = np.transpose(intervals)
    return columns | {"flags": [" ".join(sorted(estimate.flags)) for estimate in estimates]}
