"""The links between series."""

from dataclasses import asdict, dataclass
from typing import Any

from .._extras import require
from .frames import DataFrame, data_frame, field_columns
from .names import Name, NameLookup
from .text import short_name, text_table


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

    source: Name
    target: Name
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

    names: tuple[Name, ...]
    links: tuple[Link, ...]
    max_lag: int
    rate: float

    def parents(self, target: Name) -> list[Link]:
        """The links into one series, which is found as a column of a `Matrix` is."""
        name = NameLookup(self.names, "series")[target]
        return [link for link in self.links if link.target == name]

    def to_frame(self) -> DataFrame:
        """A row for each link, with the fields of `Link`."""
        return data_frame(field_columns(Link, self.links))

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
