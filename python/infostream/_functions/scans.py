"""Many estimates at once: for every pair of columns, or at many lags."""

from collections.abc import Iterable
from itertools import islice
from operator import index

import numpy as np

from .. import _native
from .._inputs.rows import Argument, Data, Rows
from .._native import MAX_COLUMNS, MAX_LAGS, MAX_PAIRWISE_COLUMNS
from .._options.estimators import Estimator
from .._options.query import Missing, RowOrder, query
from .._results.estimates import decode_dependences
from .._results.tables import LagScan, Matrix
from .progress import progress_bar


def pairwise(
    data: Data,
    *,
    given: Data = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> Matrix:
    """The mutual information of every pair of columns, each from the rows where both have a value.

    The other options are those of `mutual_information`.

    Args:
        data: Rows by 2 to 1,024 columns.
        given: Columns that every pair is conditioned on.
        progress: Whether a run of over a second shows a bar in a terminal or a notebook, if tqdm
            is installed.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> weather, a, b = np.random.default_rng(0).standard_normal((3, 5000))
        >>> sales = {"ice": weather + 0.5 * a, "fans": weather + 0.5 * b}
        >>> round(ist.pairwise(sales)["ice", "fans"].value, 1)
        0.5
        >>> ist.pairwise(sales, given=weather)["ice", "fans"].value < 0.02
        True
    """
    asked = query("Pairwise", estimator, missing, seed, rows=rows)
    reader, arguments = read_pairs(data, given)
    with progress_bar(progress, "pair") as report:
        found = _native.pairwise(asked, arguments, reader.groups(groups), report)
    return Matrix._of(reader.names, decode_dependences(estimator, found))


def read_pairs(data: Data, given: Data) -> tuple[Rows, list[Argument]]:
    """The reader of a table and any conditions, and their arguments."""
    reader = Rows(MAX_PAIRWISE_COLUMNS + (0 if given is None else MAX_COLUMNS))
    return reader, [*reader.table(data), *reader.arguments(given=given)]


def lag_scan(
    source: Data,
    target: Data,
    lags: Iterable[int],
    *,
    given: Data = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    progress: bool = True,
) -> LagScan:
    """I(source[t - lag]; target[t] | given[t]) for each lag.

    Every lag uses the same rows of the target, so the values compare. Those are the rows from which
    no lag leaves the row's group. The other options are those of `pairwise`.

    Args:
        source: One column, or rows by columns, in order of time.
        target: As many rows as ``source``.
        lags: Up to 100,000 numbers of rows. A negative lag means that the target leads.
        given: Columns to condition on, at the target's time.
        groups: One label a row: its trial, subject or machine. No lag crosses a change of label.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 2000))
        >>> ist.lag_scan(x, np.roll(x, 3) + noise, range(-5, 6)).best
        3
    """
    if not isinstance(lags, Iterable):
        raise TypeError(f"lags must be a collection of integers, such as range(10), not {lags!r}")
    shifts = [max(-(2**62), min(index(lag), 2**62)) for lag in islice(lags, MAX_LAGS + 1)]
    asked = query("MutualInformation", estimator, missing, seed, rows=rows, alpha=1.0)
    reader = Rows()
    arguments = reader.arguments(source=source, target=target, given=given)

    with progress_bar(progress, "lag") as report:
        found = _native.lag_scan(asked, arguments, reader.groups(groups), shifts, report)
    return LagScan(np.array(shifts), tuple(decode_dependences(estimator, found)))
