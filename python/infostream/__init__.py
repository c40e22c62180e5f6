"""Mutual information, entropy, divergence and transfer entropy, at once or as rows stream in.

A lower-case function answers once for arrays in hand, and the class of the same name answers for a stream.
"""

from ._analysis import independence_test, lag_scan, pairwise, pairwise_test, transfer_entropy_test
from ._estimators import KSG, Estimator, Gessaman, Grid, Kernel, NeighborGraph, Tree
from ._functions import divergence, entropy, mutual_information, set_threads, total_correlation, transfer_entropy
from ._inspection import empirical_copula, graph_sum, partition
from ._native import VERSION as __version__
from ._native import InputError, SnapshotError
from ._results import Automatic, Estimate, Flag, GraphSum, Partition, Significance
from ._snapshots import from_bytes, load
from ._stream import Stream, merge
from ._streams import Divergence, Entropy, MutualInformation, Pairwise, TotalCorrelation, TransferEntropy
from ._tables import LagScan, Matrix, SignificanceMatrix

__all__ = [
    "KSG",
    "Automatic",
    "Divergence",
    "Entropy",
    "Estimate",
    "Estimator",
    "Flag",
    "Gessaman",
    "GraphSum",
    "Grid",
    "InputError",
    "Kernel",
    "LagScan",
    "Matrix",
    "MutualInformation",
    "NeighborGraph",
    "Pairwise",
    "Partition",
    "Significance",
    "SignificanceMatrix",
    "SnapshotError",
    "Stream",
    "TotalCorrelation",
    "TransferEntropy",
    "Tree",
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
    "pairwise",
    "pairwise_test",
    "partition",
    "set_threads",
    "total_correlation",
    "transfer_entropy",
    "transfer_entropy_test",
]
