"""Mutual information, entropy, divergence and transfer entropy, at once or as rows stream in.

A lower-case function answers once for arrays in hand, and the class of the same name answers for a stream.
"""

from ._estimators import Estimator, Gessaman, Grid, Kernel, Tree
from ._functions import mutual_information, partition, set_threads
from ._native import VERSION as __version__
from ._native import InputError, SnapshotError
from ._results import Automatic, Estimate, Flag, Partition
from ._snapshots import from_bytes, load
from ._stream import Stream
from ._streams import MutualInformation

__all__ = [
    "Automatic",
    "Estimate",
    "Estimator",
    "Flag",
    "Gessaman",
    "Grid",
    "InputError",
    "Kernel",
    "MutualInformation",
    "Partition",
    "SnapshotError",
    "Stream",
    "Tree",
    "__version__",
    "from_bytes",
    "load",
    "mutual_information",
    "partition",
    "set_threads",
]
