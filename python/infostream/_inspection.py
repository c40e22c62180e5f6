"""The pieces that estimates are made of."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import counts, number
from ._estimators import Estimator
from ._inputs import Data, Rows
from ._query import Missing, query
from ._results import GraphSum, Partition


def partition(
    x: Data,
    y: Data,
    estimator: Estimator | None = None,
    *,
    missing: Missing = "drop",
    seed: int = 0,
) -> Partition:
    """The cells of `Tree` (the default), `Gessaman` or `Grid`, and each one's share of I(X;Y)."""
    asked = query("MutualInformation", estimator, missing, seed, alpha=1.0)
    lower, upper, rows, contributions = _native.partition(asked, Rows().arguments(x=x, y=y))
    shape = (len(rows), -1)
    return Partition(
        np.reshape(lower, shape), np.reshape(upper, shape), np.array(rows), np.array(contributions)
    )


def graph_sum(x: Data, p: float, neighbors: Iterable[int] = (1, 2, 3)) -> GraphSum:
    """The sum of the ``p``-th powers of each complete row's distances to the given neighbors."""
    return GraphSum(
        *_native.graph_sum(Rows().arguments(x=x), number("p", p), counts("neighbors", neighbors))
    )


def empirical_copula(data: Data) -> NDArray[np.float64]:
    """Each value's rank in its column over the number of values there, in the shape of ``data``.

    Equal values share their highest rank, and a missing value is NaN.
    """
    columns = _native.empirical_copula(Rows().arguments(data=data))
    return columns[0] if len(columns) == 1 and np.ndim(data) == 1 else np.column_stack(columns)
