"""The named estimators. Each computes exactly what it states, and assumes independent rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .. import _native
from .checks import choice, count, counts, number, switch


@dataclass(frozen=True)
class Estimator:
    """How to estimate: the base of the named estimators.

    Each is a frozen value. Pass one as ``estimator=`` in place of the default, which chooses by the
    data.

    Examples:
        >>> import infostream as ist
        >>> isinstance(ist.KSG(), ist.Estimator), ist.KSG() == ist.KSG(k=4)
        (True, True)
    """

    _checks: ClassVar[dict[str, Callable[[str, Any], object]]]

    def __post_init__(self) -> None:
        for name, check in self._checks.items():
            value = getattr(self, name)
            if value is not None or getattr(type(self), name) is not None:
                object.__setattr__(self, name, check(name, value))
        _native.check_estimator(self._encode())

    def _encode(self) -> dict[str, Any]:
        return {type(self).__name__: vars(self)}


def decode_estimator(encoded: dict[str, Any] | None) -> Estimator | None:
    if encoded is None:
        return None
    [(name, options)] = encoded.items()
    estimator: Estimator = globals()[name](**options)
    return estimator


@dataclass(frozen=True)
class _AdaptivePartition(Estimator):
    min_cell: int | None = None
    tau: float = 0.4
    factor: float | None = None
    corrected: bool = True

    _checks: ClassVar = {"min_cell": count, "tau": number, "factor": number, "corrected": switch}


@dataclass(frozen=True)
class Tree(_AdaptivePartition):
    """A tree of median cuts, taking the axes in turn. Equal values never straddle a cut.

    Args:
        min_cell: A fixed least number of rows a cell, which gives up consistency.
        tau: Cells hold at least ``factor * n ** (0.5 + tau / 2)`` rows. Between 1/3 and 1.
        factor: By default 0.075 for the plain form and 0.006 for the corrected one.
        corrected: Shrink each cell to its rows and extrapolate to cells of no size.
            ``False`` is Silva and Narayanan's formula to the letter.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> round(ist.mutual_information(x, x + 1.1 * noise, estimator=ist.Tree()).value, 1)
        0.3

    References:
        Silva and Narayanan, "Non-product data-dependent partitions for mutual information
        estimation: strong consistency and applications", 2010.
    """


@dataclass(frozen=True)
class Gessaman(_AdaptivePartition):
    """Nested slabs of equal mass, as many on each axis.

    Args:
        min_cell: A fixed least number of rows a cell, which gives up consistency.
        tau: Sets how fast cells grow with the rows, as for `Tree`.
        factor: Scales the rows that a cell holds, as for `Tree`.
        corrected: Shrink each cell to its rows and extrapolate to cells of no size.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> round(ist.mutual_information(x, x + 1.1 * noise, estimator=ist.Gessaman()).value, 1)
        0.3

    References:
        Gessaman, "A consistent nonparametric multivariate density estimator based on statistically
        equivalent blocks", 1970.
    """


@dataclass(frozen=True)
class NeighborGraph(Estimator):
    """The lengths of the edges of a nearest-neighbor graph, in the Euclidean norm.

    Args:
        neighbors: Each row has an edge to its i-th nearest neighbor for each i in this set, from 1
            to 256. The order ``alpha`` must be below ``1 + min(neighbors) / 2``.
        corrected: Whiten, break ties, and subtract the error that the same graph makes on a
            simulated sample of a like shape. ``False`` is the estimator of Pál, Póczos and
            Szepesvári to the letter.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x = np.random.default_rng(0).standard_normal((5000, 2))
        >>> round(ist.entropy(x, alpha=0.9, estimator=ist.NeighborGraph()).value)
        3

    References:
        Pál, Póczos and Szepesvári, "Estimation of Rényi entropy and mutual information based on
        generalized nearest-neighbor graphs", 2010.
    """

    neighbors: Iterable[int] = (1, 2, 3)
    corrected: bool = True

    _checks: ClassVar = {"neighbors": counts, "corrected": switch}


@dataclass(frozen=True)
class KSG(Estimator):
    """The neighbor counts of Kraskov, Stögbauer and Grassberger, in the max norm.

    It does not break ties.

    Args:
        k: Which neighbor sets the radius, from 1 to 256.
        algorithm: 1 counts strictly within that radius. 2 counts within each group's largest
            distance to the rows at that radius or nearer.
        scale: How each column is scaled first: "robust" to normal scores, linearly between about 30
            quantiles, "std" to unit standard deviation, or "none".
        theiler: Rows at most this far apart in the series are neither neighbors nor counted.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> round(ist.mutual_information(x, x + 1.1 * noise, estimator=ist.KSG(k=8)).value, 1)
        0.3

    References:
        Kraskov, Stögbauer and Grassberger, "Estimating mutual information", 2004.

        Frenzel and Pompe, "Partial mutual information for coupling analysis of multivariate time
        series", 2007.
    """

    k: int = 4
    algorithm: int = 1
    scale: Literal["robust", "std", "none"] = "robust"
    theiler: int = 0

    _checks: ClassVar = {
        "k": count,
        "algorithm": count,
        "scale": lambda name, value: choice(name, value, "robust", "std", "none"),
        "theiler": count,
    }


@dataclass(frozen=True)
class Grid(Estimator):
    """The plug-in estimate on bins of equal width: a classical baseline.

    Args:
        bins: Bins on each axis. By default the root of order (columns + 1) of the number of rows.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
        >>> round(ist.mutual_information(x, x + 1.1 * noise, estimator=ist.Grid(bins=16)).value, 1)
        0.3
    """

    bins: int | None = None

    _checks: ClassVar = {"bins": count}


@dataclass(frozen=True)
class Kernel(Estimator):
    """The plug-in estimate from Gaussian kernel densities.

    It is a classical baseline, quadratic in the rows.

    Args:
        bandwidth: In standard deviations of each column. By default Silverman's rule.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 1000))
        >>> round(ist.mutual_information(x, x + 1.1 * noise, estimator=ist.Kernel()).value, 1)
        0.3

    References:
        Moon, Rajagopalan and Lall, "Estimation of mutual information using kernel density
        estimators", 1995.
    """

    bandwidth: float | None = None

    _checks: ClassVar = {"bandwidth": number}
