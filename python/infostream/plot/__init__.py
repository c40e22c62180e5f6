"""Pictures of results. Needs matplotlib.

Each function draws on ``ax``, or on a new figure, and returns the axes.
"""

from ._estimates import lag_scan, pairwise, partition, trace
from ._monitor import event, scores
from ._network import network

__all__ = ["event", "lag_scan", "network", "pairwise", "partition", "scores", "trace"]
