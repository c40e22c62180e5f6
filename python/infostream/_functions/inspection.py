"""The pieces that estimates are made of."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._inputs.rows import Data, Rows
from .._options.checks import counts, number
from .._options.estimators import Estimator
from .._options.query import Missing, query
from .._results.estimates import GraphSum, Partition


def partition(
    x: Data,
    y: Data,
    estimator: Estimator | None = None,
    *,
    missing: Missing = "drop",
    seed: int = 0,
) -> Partition:
    """The cells of a partition estimate of I(X;Y), and each one's share of it.

    Args:
        x: One column, or rows by columns.
        y: As many rows as ``x``.
        estimator: A `Tree`, `Gessaman` or `Grid`. By default, the corrected tree.
        missing: "drop" leaves out the rows with a missing value; "raise" refuses them.
        seed: Decides every random choice.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> round(ist.partition(x, x + 1.1 * noise).value, 1)
        0.3

    References:
        Silva and Narayanan, "Non-product data-dependent partitions for mutual information
        estimation: strong consistency and applications", 2010.
    """
    asked = query("MutualInformation", estimator, missing, seed, alpha=1.0)
    lower, upper, rows, contributions = _native.partition(asked, Rows().arguments(x=x, y=y))
    shape = (len(rows), -1)
    return Partition(
        np.reshape(lower, shape), np.reshape(upper, shape), np.array(rows), np.array(contributions)
    )


def graph_sum(x: Data, p: float, neighbors: Iterable[int] = (1, 2, 3)) -> GraphSum:
    """The sum of the ``p``-th powers of each complete row's distances to the given neighbors.

    Args:
        x: One column, or rows by columns.
        p: The power, from 0 to the number of columns.
        neighbors: Which neighbors each row has an edge to. The nearest is 1.

    Examples:
        >>> import infostream as ist
        >>> round(ist.graph_sum([0.0, 1.5, 4.0], p=0.5, neighbors=[1]).value, 2)  # 2√1.5 + √2.5
        4.03

    References:
        Pál, Póczos and Szepesvári, "Estimation of Rényi entropy and mutual information based on
        generalized nearest-neighbor graphs", 2010.
    """
    return GraphSum(
        *_native.graph_sum(Rows().arguments(x=x), number("p", p), counts("neighbors", neighbors))
    )


def empirical_copula(data: Data) -> NDArray[np.float64]:
    """Each value's rank in its column over the number of values there, in the shape of ``data``.

    Equal values share their highest rank, and a missing value is NaN.

    Args:
        data: One column, or rows by columns.

    Examples:
        >>> import infostream as ist
        >>> ist.empirical_copula([2.5, 0.1, 2.5, 7.0]).tolist()
        [0.75, 0.25, 0.75, 1.0]
    """
    columns = _native.empirical_copula(Rows().arguments(data=data))
    return columns[0] if len(columns) == 1 and np.ndim(data) == 1 else np.column_stack(columns)
