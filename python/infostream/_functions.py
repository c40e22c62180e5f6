"""Each measure, once, for rows in hand.

A 1-D array is n rows of one column, and a 2-D array is rows by columns. Every function takes:

    estimator: A named estimator, or None to choose by the data.
    missing: "drop" leaves out and counts the rows with a missing value; "raise" refuses them.
    seed: Decides every random choice, such as how ties are broken.
    interval: A confidence level, such as 0.95, to fill the result's ``interval``.
    local: Whether to fill the result's ``local`` with a value for each row. Only for ``alpha=1``.
"""

from . import _native
from ._checks import count, optional_number, switch
from ._estimators import Estimator
from ._inputs import Argument, Data, Rows
from ._query import Missing, Query, query
from ._results import Estimate, decode_estimate


def _estimate(
    asked: Query,
    arguments: list[Argument],
    estimator: Estimator | None,
    interval: float | None,
    local: bool,
) -> Estimate:
    details = optional_number("interval", interval), switch("local", local)
    return decode_estimate(estimator, *_native.estimate(asked, arguments, *details))


def mutual_information(
    x: Data,
    y: Data,
    *,
    given: Data = None,
    alpha: float = 1.0,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """The mutual information I(X;Y), or I(X;Y|Z) for ``given=z``, of scalars, vectors or labels.

    ``alpha`` other than 1 gives the Rényi form, for two scalars.
    """
    asked = query("MutualInformation", estimator, missing, seed, alpha=alpha)
    return _estimate(asked, Rows().arguments(x=x, y=y, given=given), estimator, interval, local)


def total_correlation(
    data: Data,
    *,
    alpha: float = 1.0,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """The mutual information among all the columns. ``alpha`` other than 1 gives the Rényi form."""
    asked = query("TotalCorrelation", estimator, missing, seed, alpha=alpha)
    return _estimate(asked, Rows().table(data), estimator, interval, local)


def entropy(
    x: Data,
    *,
    alpha: float = 1.0,
    resolution: float | None = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """The Shannon entropy, or the Rényi entropy of order ``alpha``: differential for numbers, discrete for labels.

    Rounded values give the entropy of the steps plus log(step). The step is inferred, or is ``resolution``.
    """
    asked = query("Entropy", estimator, missing, seed, alpha=alpha, resolution=resolution)
    return _estimate(asked, Rows().arguments(x=x), estimator, interval, local)


def divergence(
    sample: Data,
    reference: Data,
    *,
    alpha: float = 1.0,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """The Kullback-Leibler divergence D(sample ‖ reference), or the Rényi divergence of order ``alpha``."""
    asked = query("Divergence", estimator, missing, seed, reference, alpha=alpha)
    return _estimate(asked, Rows().arguments(sample=sample), estimator, interval, local)


def transfer_entropy(
    source: Data,
    target: Data,
    *,
    delay: int = 1,
    history: int = 1,
    source_history: int = 1,
    given: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """I(target[t]; source[t - delay], ... | target[t - 1], ..., given[t - 1], ...).

    ``source_history`` rows of the source are used, and ``history`` rows of the target and of ``given``.
    """
    lags = {"delay": delay, "history": history, "source_history": source_history}
    asked = query("TransferEntropy", estimator, missing, seed, **lags)
    return _estimate(
        asked,
        Rows().arguments(source=source, target=target, given=given),
        estimator,
        interval,
        local,
    )


def set_threads(n: int | None) -> None:
    """Sets how many threads later calls may use; ``None`` means one a core. Results do not depend on it."""
    _native.set_threads(None if n is None else count("threads", n))
