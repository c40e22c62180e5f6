"""The features that were chosen."""

from collections.abc import Iterator
from dataclasses import dataclass

from .frames import DataFrame, data_frame
from .names import Name
from .text import short_name, text_table


@dataclass(frozen=True)
class Selection:
    """The features that `select_features` chose, in order. Iterating gives ``features``.

    Attributes:
        features: Each one's label as it was given, or its place in an array.
        indices: Each one's place.
        gains: The nats that each adds to those before it. Of a pair that matters only together,
            the second has the gain.
        pvalues: The chance that any feature would have seemed as useful at that step, had none
            been.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 5000))
        >>> chosen = ist.select_features({"a": a, "b": b}, 2 * b + noise)
        >>> list(chosen), chosen.indices, round(chosen.gains[0], 1)
        (['b'], [1], 0.8)
    """

    features: list[Name]
    indices: list[int]
    gains: list[float]
    pvalues: list[float]

    def to_frame(self) -> DataFrame:
        """A row for each ``feature``, in order, with its ``place``, ``gain`` and ``pvalue``."""
        chosen = {"feature": self.features, "place": self.indices}
        return data_frame(chosen | {"gain": self.gains, "pvalue": self.pvalues})

    def __len__(self) -> int:
        return len(self.features)

    def __iter__(self) -> Iterator[Name]:
        return iter(self.features)

    def __repr__(self) -> str:
        rows = [
            [short_name(feature), f"{gain:.3f}", f"{pvalue:.1e}"]
            for feature, gain, pvalue in zip(self.features, self.gains, self.pvalues, strict=True)
        ]
        title = f"Selection of {len(self)}, with {sum(self.gains):.3f} nats in all"
        return text_table(title, ["feature", "nats", "p-value"], rows, names=1)
