"""Many estimates at once, and tests.

These take ``estimator``, ``missing`` and ``seed`` as the measures do. Unless ``progress`` is false, a run of over
a second shows a bar in a terminal or a notebook, if tqdm is installed.
"""

from collections.abc import Iterable
from itertools import islice
from operator import index

import numpy as np

from . import _native
from ._checks import count
from ._estimators import Estimator
from ._inputs import Argument, Data, Rows
from ._native import MAX_LAGS, MAX_PAIRWISE_COLUMNS
from ._progress import progress_bar
from ._query import Missing, Query, query
from ._results import Significance, decode_estimate
from ._tables import LagScan, Matrix, SignificanceMatrix, square


def pairwise(
    data: Data,
    *,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> Matrix:
    """The mutual information of every pair of columns, each from the rows in which both have a value."""
    arguments = Rows(MAX_PAIRWISE_COLUMNS).table(data)
    with progress_bar(progress, "pair") as report:
        estimates = _native.pairwise(query("Pairwise", estimator, missing, seed), arguments, report)
    return Matrix._of(arguments[0][1], [decode_estimate(estimator, plain) for plain in estimates])


def lag_scan(
    source: Data,
    target: Data,
    lags: Iterable[int],
    *,
    given: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> LagScan:
    """I(source[t - lag]; target[t] | given[t]) for each lag. A negative lag means that the target leads.

    Every lag uses the same rows of the target, so the values compare.
    """
    if not isinstance(lags, Iterable):
        raise TypeError(f"lags must be a collection of integers, such as range(10), not {lags!r}")
    shifts = [max(-(2**62), min(index(lag), 2**62)) for lag in islice(lags, MAX_LAGS + 1)]
    asked = query("MutualInformation", estimator, missing, seed, alpha=1.0)
    with progress_bar(progress, "lag") as report:
        estimates = _native.lag_scan(
            asked, Rows().arguments(source=source, target=target, given=given), shifts, report
        )
    return LagScan(
        np.array(shifts), tuple(decode_estimate(estimator, plain) for plain in estimates)
    )


def _test(
    asked: Query,
    arguments: list[Argument],
    estimator: Estimator | None,
    resamples: int,
    progress: bool,
) -> Significance:
    with progress_bar(progress, "shift") as report:
        pvalue, tried, plain = _native.test(asked, arguments, count("resamples", resamples), report)
    return Significance(pvalue, tried, decode_estimate(estimator, plain))


def independence_test(
    x: Data,
    y: Data,
    *,
    given: Data = None,
    resamples: int = 199,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> Significance:
    """Tests whether X and Y are independent, or independent given Z. It holds for time series.

    Each side's trend, its own past and the conditions are regressed out, and the dependence of what is left is
    compared with that after circular shifts of one side. So two series that only share a trend are independent.
    """
    asked = query("MutualInformation", estimator, missing, seed, alpha=1.0)
    return _test(asked, Rows().arguments(x=x, y=y, given=given), estimator, resamples, progress)


def transfer_entropy_test(
    source: Data,
    target: Data,
    *,
    delay: int = 1,
    history: int = 1,
    source_history: int = 1,
    given: Data = None,
    resamples: int = 199,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> Significance:
    """Tests whether `transfer_entropy` is zero, in the way of `independence_test`."""
    lags = {"delay": delay, "history": history, "source_history": source_history}
    asked = query("TransferEntropy", estimator, missing, seed, None, "auto", **lags)
    return _test(
        asked,
        Rows().arguments(source=source, target=target, given=given),
        estimator,
        resamples,
        progress,
    )


def pairwise_test(
    data: Data,
    *,
    resamples: int | None = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> SignificanceMatrix:
    """`independence_test` for every pair of columns, with control of false discoveries.

    A pair stops once it is clearly no discovery. The others get up to ``resamples`` shifts: by default enough for a
    single pair to be a discovery at 5%, if the rows allow so many.
    """
    asked, arguments = (
        query("Pairwise", estimator, missing, seed),
        Rows(MAX_PAIRWISE_COLUMNS).table(data),
    )
    most = None if resamples is None else count("resamples", resamples)
    with progress_bar(progress, "pair") as report:
        tests, qvalues = _native.test_pairs(asked, arguments, most, report)
    estimate = Matrix._of(
        arguments[0][1], [decode_estimate(estimator, plain) for _, _, plain in tests]
    )
    return SignificanceMatrix(
        square([pvalue for pvalue, _, _ in tests], np.nan), square(qvalues, np.nan), estimate
    )
