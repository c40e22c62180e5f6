"""Mutual information, entropy, divergence and transfer entropy, at once or as rows stream in.

A lower-case function answers once for arrays in hand, and the class of the same name answers
for a stream.
"""

from ._analysis import lag_scan, pairwise
from ._estimators import KSG, Estimator, Gessaman, Grid, Kernel, NeighborGraph, Tree
from ._functions import (
    divergence,
    entropy,
    mutual_information,
    set_threads,
    total_correlation,
    transfer_entropy,
)
from ._history import TransferEstimate
from ._inspection import empirical_copula, graph_sum, partition
from ._monitor import Monitor
from ._monitor_report import (
    ChannelReport,
    FitReport,
    ShortReferenceWarning,
    UnsteadyReferenceWarning,
)
from ._monitor_results import Event, Finding, Scan, State, Status
from ._native import VERSION as __version__
from ._native import InputError, SnapshotError
from ._network import Link, Network, network
from ._results import Automatic, Estimate, Flag, GraphSum, Partition, Significance
from ._selection import Selection, select_features
from ._significance import independence_test, pairwise_test, transfer_entropy_test
from ._snapshots import from_bytes, load
from ._stream import Stream, merge
from ._streams import (
    Divergence,
    Entropy,
    MutualInformation,
    Pairwise,
    TotalCorrelation,
    TransferEntropy,
)
from ._tables import LagScan, Matrix, SignificanceMatrix

__all__ = [
    "KSG",
    "Automatic",
    "ChannelReport",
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
