"""Every stream class with every estimator that serves it, on one kind of table."""

from collections.abc import Callable
from dataclasses import dataclass, field

import infostream as ist
import numpy as np

RAW = ist.KSG(scale="none")
PLAIN_GRAPH = ist.NeighborGraph(corrected=False)


def rows(seed, n):
    """Four dependent normal columns, of which the last follows the first by one row."""
    noise = np.random.default_rng(seed).standard_normal((n, 4))
    return np.c_[
        noise[:, 0],
        0.6 * noise[:, :1] + 0.8 * noise[:, 1:3],
        0.6 * np.roll(noise[:, 0], 1) + 0.8 * noise[:, 3],
    ]


@dataclass
class Case:
    kind: type
    function: Callable
    columns: dict
    options: dict = field(default_factory=dict)
    exact: bool = False
    """Nothing is fitted to the data."""
    truth: float | None = None

    def stream(self, **retention):
        return self.kind(**self.options, **retention)

    def data(self, table):
        return {name: table[:, columns] for name, columns in self.columns.items()}

    def fed(self, table, **retention):
        stream = self.stream(**retention)
        stream.update(**self.data(table))
        return stream

    def once(self, table):
        return self.function(**self.data(table), **self.options)


def value(result):
    """One number of an estimate or of a matrix."""
    return result[0, 1].value if isinstance(result, ist.Matrix) else result.value


def summary(result):
    """All of an estimate or of a matrix, to the bit, in a form in which NaN equals itself."""
    estimates = result.pairs.values() if isinstance(result, ist.Matrix) else [result]
    return [(e.value.hex(), e.n, e.dropped, e.estimator, e.flags) for e in estimates]


def cases():
    pair, link = {"x": 0, "y": 1}, -0.5 * np.log(1 - 0.36)
    information = ist.MutualInformation, ist.mutual_information
    estimators = {
        "default": None,
        "tree": ist.Tree(),
        "gessaman": ist.Gessaman(),
        "ksg": ist.KSG(),
        "graph": ist.NeighborGraph(),
    }
    for name, estimator in estimators.items():
        yield f"information, {name}", Case(*information, pair, {"estimator": estimator}, truth=link)
        table = {"data": [0, 1, 2]}
        yield (
            f"total, {name}",
            Case(
                ist.TotalCorrelation,
                ist.total_correlation,
                table,
                {"estimator": estimator},
                truth=2 * link,
            ),
        )
    biased = (
        ist.Tree(corrected=False),
        ist.Gessaman(corrected=False),
        ist.Grid(),
        ist.Kernel(),
        PLAIN_GRAPH,
    )
    for estimator in biased:
        yield (
            f"information, plain {type(estimator).__name__}",
            Case(*information, pair, {"estimator": estimator}),
        )
    yield "information, raw", Case(*information, pair, {"estimator": RAW}, True, link)
    yield "information, Rényi", Case(*information, pair, {"alpha": 0.8}, truth=0.1856)
    vectors, conditional = {"x": [0, 3], "y": [1, 2]}, {"x": 0, "y": 1, "given": 2}
    for name, columns, truth in ("vectors", vectors, 0.3769), ("conditional", conditional, 0.1537):
        yield f"{name}, default", Case(*information, columns, truth=truth)
        for algorithm, theiler in (1, 0), (2, 3):
            estimator = ist.KSG(7, algorithm, "none", theiler)
            yield (
                f"{name}, raw {algorithm}",
                Case(*information, columns, {"estimator": estimator}, True, truth),
            )
    yield "vectors, tree", Case(*information, vectors, {"estimator": ist.Tree()}, truth=0.3769)
    transfer = ist.TransferEntropy, ist.transfer_entropy, {"source": 0, "target": 3}
    yield "transfer, default", Case(*transfer, truth=link)
    yield "transfer, std", Case(*transfer, {"estimator": ist.KSG(scale="std")}, truth=link)
    yield (
        "transfer, raw",
        Case(*transfer, {"estimator": RAW, "source_history": 3, "history": 2}, True),
    )
    entropy, normal = (ist.Entropy, ist.entropy), 0.5 * np.log(2 * np.pi * np.e)
    yield "entropy, default", Case(*entropy, {"x": 0}, truth=normal)
    yield "entropy, Rényi", Case(*entropy, {"x": [0, 1]}, {"alpha": 0.8}, truth=2.7304)
    yield (
        "entropy, plain",
        Case(*entropy, {"x": [0, 1]}, {"estimator": PLAIN_GRAPH}, True, 2 * normal - link),
    )
    yield (
        "entropy, plain Rényi",
        Case(*entropy, {"x": [0, 1, 2]}, {"estimator": PLAIN_GRAPH, "alpha": 0.7}, True),
    )
    divergence, reference = (ist.Divergence, ist.divergence), 1.5 * rows(99, 3000)
    for name, estimator in {
        "default": None,
        "tree": ist.Tree(),
        "plain tree": biased[0],
        "plain": PLAIN_GRAPH,
    }.items():
        options = {"reference": reference[:, :2], "estimator": estimator}
        yield (
            f"divergence, {name}",
            Case(*divergence, {"sample": [0, 1]}, options, estimator is PLAIN_GRAPH),
        )
    options = {
        "reference": np.c_[reference, reference[::-1, 0]],
        "estimator": PLAIN_GRAPH,
        "alpha": 0.8,
    }
    yield "divergence, wide Rényi", Case(*divergence, {"sample": [0, 1, 2, 3, 3]}, options, True)
    for name, estimator in {"default": None, "tree": ist.Tree(), "raw": RAW}.items():
        table = {"data": [0, 1, 2]}
        yield (
            f"pairwise, {name}",
            Case(ist.Pairwise, ist.pairwise, table, {"estimator": estimator}, name == "raw", link),
        )


CASES = dict(cases())
