"""Tests of independence."""

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._inputs.rows import Argument, Data, Rows
from .._options.checks import count
from .._options.estimators import Estimator
from .._options.query import Missing, Query, RowOrder, query
from .._results.estimates import (
    DependenceEstimate,
    Significance,
    TransferSignificance,
    decode_dependences,
    decode_estimate,
)
from .._results.tables import Matrix, SignificanceMatrix, square
from .history import History, report_history, resolve_history
from .progress import progress_bar
from .scans import read_pairs


def independence_test(
    x: Data,
    y: Data,
    *,
    given: Data = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    resamples: int = 199,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> Significance:
    """Tests whether X and Y are independent, or independent given Z, in a table or in time series.

    The conditions are regressed out. So are each side's own past and trend, if both sides have
    memory: two series that only share a trend are independent. Several functions of what is left
    are then correlated, which needs no resampling.

    Args:
        x: Numbers or labels: one column, or rows by columns.
        y: As many rows as ``x``.
        given: Columns to condition on.
        rows: What the order of the rows means. "series" says that it is time, and "independent"
            that it is nothing. "auto" takes it for time, unless the rows are sorted by one side.
        groups: One label a row: its trial, subject or machine. No lag or shift crosses a change of
            label.
        resamples: For a named estimator, how many resamples its value is compared with.
        estimator: A named estimator, to test with its value in place of the default statistic.
        missing: "drop" leaves out and counts the rows with a missing value; "raise" refuses them.
        seed: Decides every random choice, such as the resamples.
        progress: Whether resampling for over a second shows a bar, if tqdm is installed.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> z, a, b = np.random.default_rng(0).standard_normal((3, 1000))
        >>> ist.independence_test(z**2 + a, z**2 + b).pvalue < 1e-6
        True
        >>> ist.independence_test(z**2 + a, z**2 + b, given=z).pvalue > 0.05
        True

    References:
        Shah and Peters, "The hardness of conditional independence testing and the generalised
        covariance measure", 2020.
    """
    asked = query("MutualInformation", estimator, missing, seed, rows=rows, alpha=1.0)
    reader = Rows()
    arguments = reader.arguments(x=x, y=y, given=given)
    return _test(asked, arguments, reader.groups(groups), estimator, resamples, progress)


def transfer_entropy_test(
    source: Data,
    target: Data,
    *,
    delay: int = 1,
    history: History = 1,
    source_history: int = 1,
    given: Data = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    resamples: int = 199,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> TransferSignificance:
    """Tests whether `transfer_entropy` is zero: `independence_test`, given the target's past.

    The other options are those of `independence_test`.

    Args:
        source: One column, or rows by columns, in order of time.
        target: As many rows as ``source``.
        delay: How many rows before the present the newest source row is.
        history: The rows of the past of the target and of ``given``, or "auto" to let the data
            choose from 1 to 8. The result's ``history`` says which.
        source_history: The rows of the source's past.
        given: Other series, whose past is conditioned on too.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 1000))
        >>> y = 0.3 * np.roll(x, 1) + noise
        >>> ist.transfer_entropy_test(x, y).pvalue < 1e-6
        True
        >>> ist.transfer_entropy_test(y, x, history="auto").history
        1

    References:
        Schreiber, "Measuring information transfer", 2000.
    """
    reader = Rows()
    arguments = reader.arguments(source=source, target=target, given=given)
    codes = reader.groups(groups)
    used = resolve_history(history, arguments, codes, missing, source_history)

    lags = {"delay": delay, "history": used, "source_history": source_history}
    asked = query("TransferEntropy", estimator, missing, seed, None, rows, **lags)
    test = _test(asked, arguments, codes, estimator, resamples, progress)
    estimate = report_history(test.estimate, history, used)
    return TransferSignificance(test.pvalue, test.resamples, estimate, used)


def pairwise_test(
    data: Data,
    *,
    given: Data = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    resamples: int | None = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> SignificanceMatrix:
    """`independence_test` for every pair of columns, with control of false discoveries.

    The other options are those of `independence_test`.

    Args:
        data: Rows by 2 to 1,024 columns.
        given: Columns that every pair is conditioned on.
        resamples: For a named estimator, the most that a pair gets. It stops once it is clearly no
            discovery. The default is enough for a single pair to be a discovery at 5%.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 1000))
        >>> ist.pairwise_test({"a": a, "b": b, "size of a": abs(a) + noise}).discoveries()
        [('a', 'size of a')]

    References:
        Benjamini and Hochberg, "Controlling the false discovery rate", 1995.
    """
    asked = query("Pairwise", estimator, missing, seed, rows=rows)
    most = None if resamples is None else count("resamples", resamples)
    reader, arguments = read_pairs(data, given)
    with progress_bar(progress, "pair") as report:
        tests = _native.test_pairs(asked, arguments, reader.groups(groups), most, report)

    return SignificanceMatrix(
        square([test.pvalue for test in tests], np.nan),
        square([test.qvalue for test in tests], np.nan),
        Matrix._of(reader.names, decode_dependences(estimator, [test.estimate for test in tests])),
    )


def _test(
    asked: Query,
    arguments: list[Argument],
    groups: NDArray[np.float64] | None,
    estimator: Estimator | None,
    resamples: int,
    progress: bool,
) -> Significance:
    with progress_bar(progress, "resample") as report:
        test = _native.test(asked, arguments, groups, count("resamples", resamples), report)
    estimate = decode_estimate(DependenceEstimate, estimator, test.estimate)
    return Significance(test.pvalue, test.resamples, estimate)
