"""Which series drives which, and at what lag."""

from dataclasses import asdict, dataclass
from typing import Any

from . import _native
from ._checks import count, number
from ._extras import require
from ._inputs import Data, Rows, column_count
from ._native import MAX_LAGGED_SERIES
from ._progress import progress_bar
from ._text import short_name, text_table


@dataclass(frozen=True, slots=True)
class Link:
    """One series' past telling something of another's present, or of its own.

    Attributes:
        source: The series that leads: its name, or its place in an array.
        target: The series that follows.
        lag: By how many rows.
        value: The nats that it adds to the target's other parents.
        pvalue: Its p-value given those parents, before any allowance for the number of links.
    """

    source: str | int
    target: str | int
    lag: int
    value: float
    pvalue: float


@dataclass(frozen=True)
class Network:
    """The links that `network` found. It prints as a table, and `plot.network` draws it.

    Attributes:
        names: Every series: its name, or its place in an array.
        links: The links between series, strongest first, and then those from a series' own past.
        max_lag: The longest lag that was searched.
        rate: The share of the links between series that is expected to be false, at most.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> rain, noise = np.random.default_rng(0).standard_normal((2, 2000))
        >>> found = ist.network({"rain": rain, "river": np.roll(rain, 2) + noise}, max_lag=3)
        >>> [(link.source, link.lag) for link in found.parents("river")]
        [('rain', 2)]
        >>> list(found.to_records()[0])
        ['source', 'target', 'lag', 'value', 'pvalue']
    """

    names: tuple[str | int, ...]
    links: tuple[Link, ...]
    max_lag: int
    rate: float

    def parents(self, target: str | int) -> list[Link]:
        """The links into one series, which is known by its name or its place."""
        name = target if isinstance(target, str) else self.names[target]
        if name not in self.names:
            raise KeyError(f"no series is named {target!r}")
        return [link for link in self.links if link.target == name]

    def to_records(self) -> list[dict[str, Any]]:
        """A dictionary for each link, as ``pandas.DataFrame`` and ``json.dumps`` take."""
        return [asdict(link) for link in self.links]

    def to_networkx(self) -> Any:
        """A ``MultiDiGraph``, whose edges are keyed by lag and hold lag, value and pvalue."""
        graph = require("networkx", "networkx", "Network.to_networkx").MultiDiGraph()
        graph.add_nodes_from(self.names)
        for record in self.to_records():
            graph.add_edge(record.pop("source"), record.pop("target"), record["lag"], **record)
        return graph

    def __repr__(self) -> str:
        own = sum(link.source == link.target for link in self.links)
        title = (
            f"Network of {len(self.names)} series to lag {self.max_lag}; "
            f"links between series: {len(self.links) - own}, from their own past: {own}"
        )
        header = ["source", "target", "lag", "nats", "p-value"]
        return text_table(title, header, list(map(_cells, self.links)), names=2)


def _cells(link: Link) -> list[str]:
    names = map(short_name, (link.source, link.target))
    return [*names, str(link.lag), f"{link.value:.3f}", f"{link.pvalue:.1e}"]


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

    blocks, given_names, _ = table
    names: tuple[str | int, ...] = tuple(given_names) or tuple(range(column_count(blocks)))
    links = [Link(names[k.source], names[k.target], k.lag, k.value, k.pvalue) for k in found]
    links.sort(key=lambda link: (link.source == link.target, -link.value))
    return Network(names, tuple(links), max_lag, rate)
