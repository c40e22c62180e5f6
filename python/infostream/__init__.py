"""Mutual information, entropy, divergence and transfer entropy, at once or as rows stream in.

A lower-case function answers once for arrays in hand, and the class of the same name answers
for a stream.
"""

from ._functions.inspection import empirical_copula, graph_sum, partition
from ._functions.measures import (
    divergence,
    entropy,
    mutual_information,
    set_threads,
    total_correlation,
    transfer_entropy,
)
from ._functions.network import network
from ._functions.scans import lag_scan, pairwise
from ._functions.selection import select_features
from ._functions.significance import independence_test, pairwise_test, transfer_entropy_test
from ._monitor.monitor import Monitor
from ._monitor.report import (
    ChannelReport,
    FitReport,
    ShortReferenceWarning,
    UnsteadyReferenceWarning,
)
from ._monitor.results import Event, Finding, Scan, State, Status
from ._native import VERSION as __version__
from ._native import InputError, SnapshotError
from ._options.estimators import KSG, Estimator, Gessaman, Grid, Kernel, NeighborGraph, Tree
from ._results.estimates import (
    Automatic,
    DependenceEstimate,
    Estimate,
    Flag,
    GraphSum,
    Partition,
    Significance,
    TransferEstimate,
    TransferSignificance,
)
from ._results.network import Link, Network
from ._results.selection import Selection
from ._results.tables import LagScan, Matrix, SignificanceMatrix
from ._snapshots import from_bytes, load
from ._streams.base import Stream, merge
from ._streams.measures import (
    Divergence,
    Entropy,
    MutualInformation,
    Pairwise,
    TotalCorrelation,
    TransferEntropy,
)

__all__ = [
    "KSG",
    "Automatic",
    "ChannelReport",
    "DependenceEstimate",
    "Divergence",
    "Entropy",
    "Estimate",
    "Estimator",
    "Event",
    "Finding",
    "FitReport",
    "Flag",
    "Gessaman",
    "GraphSum",
    "Grid",
    "InputError",
    "Kernel",
    "LagScan",
    "Link",
    "Matrix",
    "Monitor",
    "MutualInformation",
    "NeighborGraph",
    "Network",
    "Pairwise",
    "Partition",
    "Scan",
    "Selection",
    "ShortReferenceWarning",
    "Significance",
    "SignificanceMatrix",
    "SnapshotError",
    "State",
    "Status",
    "Stream",
    "TotalCorrelation",
    "TransferEntropy",
    "TransferEstimate",
    "TransferSignificance",
    "Tree",
    "UnsteadyReferenceWarning",
    "__version__",
    "divergence",
    "empirical_copula",
    "entropy",
    "from_bytes",
    "graph_sum",
    "independence_test",
    "lag_scan",
    "load",
    "merge",
    "mutual_information",
    "network",
    "pairwise",
    "pairwise_test",
    "partition",
    "select_features",
    "set_threads",
    "total_correlation",
    "transfer_entropy",
    "transfer_entropy_test",
]
