"""Results that hold many estimates: for every pair of columns, or for many lags."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .estimates import DependenceEstimate, estimate_columns
from .frames import DataFrame, data_frame
from .names import Name, NameLookup


def square(
    pairs: Sequence[object] | NDArray[Any], diagonal: object, dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    """Values for pairs (0, 1), (0, 2), ..., (1, 2), ... on the last axis, as symmetric matrices."""
    values = np.asarray(pairs, dtype)
    size = _columns(values.shape[-1])
    matrices = np.full((*values.shape[:-1], size, size), diagonal, dtype)
    first, second = np.triu_indices(size, 1)
    matrices[..., first, second] = matrices[..., second, first] = values
    return matrices


def _columns(pairs: int) -> int:
    return math.isqrt(2 * pairs) + 1 if pairs else 0


@dataclass(frozen=True, eq=False)
class Matrix:
    """The mutual information of every pair of columns.

    ``matrix[a, b]`` is a pair's `Estimate`, by the columns' names. Their places serve too, unless
    a name could be taken for a place.

    Attributes:
        names: The columns' labels as they were given, or their places if they had none.
        pairs: The estimate of each pair of names.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 2000))
        >>> matrix = ist.pairwise({"a": a, "b": b, "echo": a + noise})
        >>> matrix.values.shape, matrix.strongest(1)[0][:2]
        ((3, 3), ('a', 'echo'))
    """

    names: tuple[Name, ...]
    pairs: dict[tuple[Name, Name], DependenceEstimate] = field(repr=False)

    @classmethod
    def _of(cls, names: Sequence[Name], estimates: list[DependenceEstimate]) -> "Matrix":
        names = tuple(names or range(_columns(len(estimates))))
        return cls(names, dict(zip(itertools.combinations(names, 2), estimates, strict=True)))

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """In nats. NaN on the diagonal, and where a pair has too few rows."""
        return square([estimate.value for estimate in self.pairs.values()], np.nan)

    @cached_property
    def correlations(self) -> NDArray[np.float64]:
        """The values on the scale of a correlation; see `DependenceEstimate.correlation`."""
        return square([estimate.correlation for estimate in self.pairs.values()], np.nan)

    @cached_property
    def n(self) -> NDArray[np.int64]:
        """The rows that each pair used."""
        return square([estimate.n for estimate in self.pairs.values()], 0, np.int64)

    @cached_property
    def flags(self) -> NDArray[np.object_]:
        """Each pair's set of flags."""
        return square([estimate.flags for estimate in self.pairs.values()], frozenset(), object)

    def strongest(self, count: int = 10) -> list[tuple[Name, Name, DependenceEstimate]]:
        """The pairs with the most information, in descending order."""
        ready = [
            (*pair, estimate)
            for pair, estimate in self.pairs.items()
            if not math.isnan(estimate.value)
        ]
        return sorted(ready, key=lambda entry: -entry[2].value)[:count]

    def to_frame(self) -> DataFrame:
        """A row for each pair: its ``first`` and ``second`` column, and its estimate."""
        names = {
            "first": [first for first, _ in self.pairs],
            "second": [second for _, second in self.pairs],
        }
        return data_frame(names | estimate_columns(self.pairs.values()))

    @cached_property
    def _lookup(self) -> NameLookup:
        return NameLookup(self.names)

    def __getitem__(self, pair: tuple[Name, Name]) -> DependenceEstimate:
        first, second = (self._lookup[key] for key in pair)
        return self.pairs[(first, second) if (first, second) in self.pairs else (second, first)]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        leaders = "".join(
            f", {a!r} with {b!r} {estimate.value:.4f}" for a, b, estimate in self.strongest(3)
        )
        return f"Matrix({len(self.names)} columns{leaders})"


@dataclass(frozen=True, eq=False)
class SignificanceMatrix:
    """A test of independence for every pair of columns. The diagonals are NaN.

    Attributes:
        pvalues: Each pair's own p-value.
        qvalues: The p-values adjusted for their number, by Benjamini and Hochberg's method.
        estimate: The mutual informations.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 2000))
        >>> ist.pairwise_test({"a": a, "b": b, "echo": a + noise}).discoveries(rate=0.01)
        [('a', 'echo')]
    """

    pvalues: NDArray[np.float64]
    qvalues: NDArray[np.float64]
    estimate: Matrix

    def discoveries(self, rate: float = 0.05) -> list[tuple[Name, Name]]:
        """The dependent pairs, of which at most the share ``rate`` is expected to be false."""
        names = self.estimate.names
        return [
            (names[first], names[second])
            for first, second in np.argwhere(np.triu(self.qvalues <= rate))
        ]

    def to_frame(self) -> DataFrame:
        """The rows of `Matrix.to_frame`, with each pair's ``pvalue`` and ``qvalue``."""
        pairs = np.triu_indices(len(self.estimate.names), 1)
        return self.estimate.to_frame().assign(
            pvalue=self.pvalues[pairs], qvalue=self.qvalues[pairs]
        )

    def __repr__(self) -> str:
        found = len(self.discoveries())
        return f"SignificanceMatrix({found} of {len(self.estimate.pairs)} pairs dependent at 5%)"


@dataclass(frozen=True, eq=False)
class LagScan:
    """The mutual information of a target with its source at each of several lags.

    Attributes:
        lags: As given.
        estimates: One for each lag.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 2000))
        >>> scan = ist.lag_scan(x, np.roll(x, 1) + noise, [0, 1, 2])
        >>> scan.best, scan.values.shape
        (1, (3,))
    """

    lags: NDArray[np.int64]
    estimates: tuple[DependenceEstimate, ...]

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """In nats, one for each lag."""
        return np.array([estimate.value for estimate in self.estimates])

    @property
    def best(self) -> int:
        """The lag with the most information."""
        return int(self.lags[np.nan_to_num(self.values, nan=-np.inf).argmax()])

    def to_frame(self) -> DataFrame:
        """A row for each ``lag``, with its estimate."""
        return data_frame({"lag": self.lags, **estimate_columns(self.estimates)})

    def __repr__(self) -> str:
        most = np.fmax.reduce(self.values)
        return f"LagScan({len(self.lags)} lags, best {self.best} with {most:.4f} nats)"
