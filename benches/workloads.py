"""Every public call, and the kinds of data that it is timed on."""

from dataclasses import dataclass
from functools import partial

import infostream as ist
import numpy as np
import pandas as pd
from infostream.sklearn import mutual_info_classif, mutual_info_regression
from timing import normal_table

BATCH = 4096


@dataclass(frozen=True)
class Workload:
    """A call on `x`, `y` and `z` of these `widths`, and a peer's method that does the same job."""

    source: str
    widths: tuple[int, ...]
    peer: str | None = None
    most_rows: int = 10**7
    # The columns in one estimate, if they are not all those of the arguments.
    dimensions: int | None = None

    def __str__(self):
        return f"{self.source} {'+'.join(map(str, self.widths))}"

    @property
    def is_stream(self):
        return self.source.startswith(("feed", "monitor"))

    def arguments(self, rows, kind="normal"):
        rng = np.random.default_rng([rows, *self.widths])
        table = VALUES.get(kind, VALUES["normal"])(normal_table(rng, rows, sum(self.widths)), rng)
        parts = np.split(table, np.cumsum(self.widths[:-1], dtype=int), axis=1)
        hold = CONTAINERS.get(kind, np.ascontiguousarray)
        return {
            name: hold(part[:, 0] if part.shape[1] == 1 else part)
            for name, part in zip("xyz", parts, strict=False)
        }

    def ours(self, arguments):
        return partial(eval, compile(self.source, "", "eval"), NAMES | arguments)

    def theirs(self, peer, arguments):
        """None if the peer does not do this job."""
        if self.peer and hasattr(peer, self.peer.partition("(")[0]):
            return partial(
                eval, compile(f"peer.{self.peer}", "", "eval"), {"peer": peer} | arguments
            )


VALUES = {
    "normal": lambda table, rng: table,
    "heavy tails": lambda table, rng: table / rng.standard_normal((len(table), 1)),
    "near-exact": lambda table, rng: table[:, :1] + 1e-4 * table,
    "few levels": lambda table, rng: np.round(table),
    "rounded": lambda table, rng: np.round(table, 2),
    "mostly zeros": lambda table, rng: table * (rng.random(table.shape) < 0.1),
    "random walk": lambda table, rng: table.cumsum(axis=0),
    "sorted": lambda table, rng: table[np.argsort(table[:, 0])],
    "held": lambda table, rng: table[np.arange(len(table)) // 10],
    "resampled": lambda table, rng: table[rng.integers(0, len(table), len(table))],
    "missing": lambda table, rng: np.where(
        rng.random(table.shape) < 0.01 / table.shape[1], np.nan, table
    ),
}
CONTAINERS = {
    "float32": np.float32,
    "strided": lambda values: np.stack([values, values], axis=-1)[..., 0],
    "pandas": lambda values: (pd.Series if values.ndim == 1 else pd.DataFrame)(values),
}


def feed(stream, *data):
    """Updates and reads, a batch at a time."""
    for start in range(0, len(data[0]), BATCH):
        stream.update(*(part[start : start + BATCH] for part in data))
        stream.estimate()
    return stream


def monitor(table):
    """Fits to the first rows, and scores them all."""
    return ist.Monitor.fit(table[:5000], window=20).update(table)


NAMES = vars(ist) | {
    call.__name__: call for call in (feed, monitor, mutual_info_regression, mutual_info_classif)
}
PLAIN = "NeighborGraph((4,), corrected=False)"


def both(call, estimator, shapes, peer, dimensions=None):
    """By a named estimator, and by the default."""
    sources = [f"{call[:-1]}, estimator={estimator})", call]
    return [
        Workload(source, widths, peer, dimensions=dimensions)
        for widths in shapes
        for source in sources
    ]


WORKLOADS = [
    *both(
        "mutual_information(x, y)",
        "KSG()",
        [(1, 1), (1, 3), (2, 2), (4, 4), (12, 13)],
        "information(x, y, None, 4)",
    ),
    *both(
        "mutual_information(x, y, given=z)",
        "KSG()",
        [(1, 1, 1), (1, 1, 3), (2, 2, 8)],
        "information(x, y, z, 4)",
    ),
    *(
        Workload(
            "mutual_information(x, y, estimator=KSG(30))", widths, "information(x, y, None, 30)"
        )
        for widths in [(1, 1), (3, 3)]
    ),
    Workload(
        "mutual_information(x, y, estimator=KSG(algorithm=2))", (1, 1), "information(x, y, None, 4)"
    ),
    Workload(
        "mutual_information(x, y, estimator=KSG(theiler=10))", (1, 1), "information(x, y, None, 4)"
    ),
    Workload("mutual_information(x, y, estimator=Tree())", (1, 1), "tree(x, y)"),
    Workload("mutual_information(x, y, estimator=Tree(corrected=False))", (1, 1), "tree(x, y)"),
    Workload("mutual_information(x, y, estimator=Tree())", (2, 2)),
    Workload("mutual_information(x, y, estimator=Gessaman())", (1, 1)),
    Workload("mutual_information(x, y, estimator=Grid())", (1, 1), "grid(x, y)"),
    Workload(
        "mutual_information(x, y, estimator=Kernel())", (1, 1), "kernel(x, y)", most_rows=10**5
    ),
    Workload("mutual_information(x, y, alpha=0.8)", (1, 1), "copula_entropy(x, y)"),
    Workload("mutual_information(x, y, interval=0.95)", (1, 1)),
    Workload("mutual_information(x, y, local=True)", (1, 1), "information(x, y, None, 4)"),
    *both("total_correlation(x)", "KSG()", [(4,), (25,)], "total_correlation(x, 4)"),
    *both("entropy(x)", PLAIN, [(1,), (3,), (8,), (25,)], "entropy(x, 4)"),
    Workload("entropy(x, alpha=0.8)", (3,), "entropy(x, 4)"),
    *(
        workload
        for width in (1, 3, 12)
        for workload in both(
            "divergence(x, y)", PLAIN, [(width, width)], "divergence(x, y, 4)", width
        )
    ),
    Workload("divergence(x, y, estimator=Tree())", (1, 1)),
    *both("transfer_entropy(x, y)", "KSG()", [(1, 1)], "transfer_entropy(x, y, 1)", 3),
    *both("transfer_entropy(x, y, history=3)", "KSG()", [(1, 1)], "transfer_entropy(x, y, 3)", 5),
    *both("pairwise(x)", "KSG()", [(4,), (25,)], "pairwise(x)", 2),
    *both("lag_scan(x, y, range(20))", "KSG()", [(1, 1)], "lag_scan(x, y, 20)"),
    Workload("independence_test(x, y)", (1, 1), "independence_test(x, y)"),
    Workload("transfer_entropy_test(x, y)", (1, 1), "transfer_entropy_test(x, y)", dimensions=3),
    Workload("pairwise_test(x)", (4,), dimensions=2),
    Workload("transfer_entropy(x, y, history='auto')", (1, 1), dimensions=3),
    Workload("pairwise(x, given=y)", (4, 1), dimensions=3),
    Workload("network(x, 3)", (10,), most_rows=10**6),
    Workload("select_features(x, y)", (25, 1), most_rows=10**6),
    Workload("partition(x, y)", (1, 1), "tree(x, y)"),
    Workload("graph_sum(x, 1)", (4,), "entropy(x, 3)"),
    Workload("empirical_copula(x)", (4,), "copula(x)", dimensions=1),
    Workload("mutual_info_regression(x, y)", (8, 1), "regression_scores(x, y)", dimensions=2),
    Workload("mutual_info_classif(x, y > 0)", (8, 1), "class_scores(x, y > 0)", dimensions=2),
    Workload("feed(MutualInformation(), x, y)", (1, 1)),
    Workload("feed(MutualInformation(), x, y)", (2, 2)),
    Workload("feed(MutualInformation(window=1000), x, y)", (1, 1)),
    Workload("feed(MutualInformation(half_life=1000), x, y)", (1, 1)),
    Workload("feed(MutualInformation(estimator=KSG()), x, y)", (1, 1)),
    Workload("feed(TotalCorrelation(), x)", (4,)),
    Workload("feed(Entropy(), x)", (1,)),
    Workload("feed(Entropy(), x)", (3,)),
    Workload("feed(Divergence(y[:10_000]), x)", (1, 1)),
    Workload("feed(TransferEntropy(), x, y)", (1, 1), dimensions=3),
    *(Workload("feed(Pairwise(), x)", (width,), dimensions=2) for width in (4, 25)),
    Workload("monitor(x)", (4,)),
    Workload("monitor(x)", (25,)),
]
