"""Features in the order in which they add information."""

from .. import _native
from .._inputs.rows import Data, Rows
from .._native import MAX_FEATURES
from .._options import checks
from .._results.selection import Selection


def select_features(X: Data, y: Data, count: int | None = None) -> Selection:
    """Chooses features one at a time, each for what it tells of a target beyond those before it.

    It takes one of two copies, and finds a pair that matters only together. The rows are taken to
    be independent.

    Args:
        X: Rows by up to 25,000 columns of numbers or labels. A missing value counts as one more
            value of its feature.
        y: The target. Labels are classes, and so are numbers with at most 32 distinct values. Rows
            where it is missing are left out.
        count: How many features to choose, significant or not. Fewer come back only if the rest
            can add nothing at all. None stops when nothing more is significant at 5%.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> X = np.random.default_rng(0).standard_normal((2000, 100))
        >>> ist.select_features(X, X[:, 3] * X[:, 70] > 0).features
        [3, 70]

    References:
        Brown, Pocock, Zhao and Luján, "Conditional likelihood maximisation: a unifying framework
        for information theoretic feature selection", 2012.
    """
    wanted = None if count is None else checks.count("count", count)
    reader = Rows(MAX_FEATURES + 1)
    found = _native.select_features(reader.arguments(X=X, y=y), wanted)

    names = reader.names
    return Selection(
        [names[each.column] if names else each.column for each in found],
        [each.column for each in found],
        [each.gain for each in found],
        [each.pvalue for each in found],
    )
