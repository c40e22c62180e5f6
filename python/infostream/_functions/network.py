"""Which series drives which, and at what lag."""

from .. import _native
from .._inputs.rows import Data, Rows, column_count
from .._native import MAX_LAGGED_SERIES
from .._options.checks import count, number
from .._results.network import Link, Network
from .progress import progress_bar


def network(
    data: Data, max_lag: int, *, rate: float = 0.05, groups: Data = None, progress: bool = True
) -> Network:
    """Finds which series drives which, and at what lag.

    For each series it selects parents among the pasts of all, its own included. A parent may act
    along a line or a curve, on the spread, or only together with a second. A driver that is not in
    the table makes false links between the series that it drives, and so does one that acts within
    a row or beyond ``max_lag``.

    Args:
        data: Rows in order of time, by columns of numbers or labels. Values may be missing.
        max_lag: The longest lag. Times the number of series, it may be at most 2,500.
        rate: The share of the links between series that may be expected to be false.
        groups: One label a row: its trial, subject or machine. No lag crosses a change of label.
        progress: Whether a run of over a second shows a bar, if tqdm is installed.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, c = np.random.default_rng(0).standard_normal((3, 2000))
        >>> b += np.roll(a, 2)
        >>> c += np.cos(np.roll(b, 1))
        >>> [(k.source, k.target, k.lag) for k in ist.network(np.c_[a, b, c], max_lag=3).links]
        [(0, 1, 2), (1, 2, 1)]

    References:
        Runge and others, "Detecting and quantifying causal associations in large nonlinear time
        series datasets", 2019.
        Benjamini and Hochberg, "Controlling the false discovery rate", 1995.
    """
    max_lag = count("max_lag", max_lag)
    rate = number("rate", rate)
    reader = Rows(MAX_LAGGED_SERIES)
    [table] = reader.table(data)
    with progress_bar(progress, "series") as report:
        found = _native.network([table], reader.groups(groups), max_lag, rate, report)

    blocks, _, _ = table
    names = tuple(reader.names or range(column_count(blocks)))
    links = [Link(names[k.source], names[k.target], k.lag, k.value, k.pvalue) for k in found]
    links.sort(key=lambda link: (link.source == link.target, -link.value))
    return Network(names, tuple(links), max_lag, rate)
