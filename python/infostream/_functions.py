"""Each measure, once, for rows in hand."""

import numpy as np

from . import _native
from ._checks import count, number
from ._estimators import Estimator
from ._inputs import Data, Rows
from ._query import Missing, query
from ._results import Estimate, Partition, decode_estimate


def mutual_information(
    x: Data, y: Data, *, estimator: Estimator | None = None, missing: Missing = "drop", seed: int = 0
) -> Estimate:
    """The mutual information I(X;Y), for scalars or vectors."""
    options = query("MutualInformation", {"alpha": number("alpha", 1.0)}, estimator, missing, seed)
    return decode_estimate(_native.estimate(options, Rows().arguments(x=x, y=y)), estimator)


def partition(x: Data, y: Data, estimator: Estimator | None = None, *, missing: Missing = "drop") -> Partition:
    """The cells that `Tree` (the default), `Gessaman` or `Grid` makes, and each one's share of I(X;Y)."""
    options = query("MutualInformation", {"alpha": 1.0}, estimator, missing, 0)
    lower, upper, counts, contributions = _native.partition(options, Rows().arguments(x=x, y=y))
    shape = (len(counts), -1)
    return Partition(np.reshape(lower, shape), np.reshape(upper, shape), np.array(counts), np.array(contributions))


def set_threads(n: int | None) -> None:
    """Sets how many threads later calls may use; ``None`` means one a core. Results do not depend on it."""
    _native.set_threads(None if n is None else count("threads", n))
