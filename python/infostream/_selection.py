"""Features in the order in which they add information."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import _checks, _native
from ._inputs import Data, Rows
from ._native import MAX_FEATURES
from ._text import short_name, text_table


@dataclass(frozen=True)
class Selection:
    """The features that `select_features` chose, in order. Iterating gives ``features``.

    Attributes:
        features: Each one's name, or its place in an array.
        indices: Each one's place.
        gains: The nats that each adds to those before it. Of a pair that matters only together,
            the second has the gain.
        pvalues: The chance that any feature would have seemed as useful at that step, had none
            been.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 5000))
        >>> chosen = ist.select_features({"a": a, "b": b}, b + noise)
        >>> list(chosen), chosen.indices, round(chosen.gains[0], 1)
        (['b'], [1], 0.3)
    """

    features: list[str | int]
    indices: list[int]
    gains: list[float]
    pvalues: list[float]

    def __len__(self) -> int:
        return len(self.features)

    def __iter__(self) -> Iterator[str | int]:
        return iter(self.features)

    def __repr__(self) -> str:
        rows = [
            [short_name(feature), f"{gain:.3f}", f"{pvalue:.1e}"]
            for feature, gain, pvalue in zip(self.features, self.gains, self.pvalues, strict=True)
        ]
        title = f"Selection of {len(self)}, with {sum(self.gains):.3f} nats in all"
        return text_table(title, ["feature", "nats", "p-value"], rows, names=1)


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
    wanted = None if count is None else _checks.count("count", count)
    features, target = Rows(MAX_FEATURES + 1).arguments(X=X, y=y)
    found = _native.select_features([features, target], wanted)

    _, names, _ = features
    return Selection(
        [names[each.column] if names else each.column for each in found],
        [each.column for each in found],
        [each.gain for each in found],
        [each.pvalue for each in found],
    )
