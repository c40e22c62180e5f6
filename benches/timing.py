"""Timing a call, and the data that the benchmarks share."""

import time

import numpy as np


def best_seconds(call, budget=0.1):
    """The least of at least two runs, and of as many as fit in the budget.

    One run of over 15 seconds stands alone.
    """
    times = []
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[-1] > 15:
            break
    return min(times)


def each_seconds(calls):
    times = []
    for call in calls:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return np.array(times)


def normal_table(rng, n, width):
    """Columns that all have correlation 0.36 with each other."""
    return 0.6 * rng.standard_normal((n, 1)) + 0.8 * rng.standard_normal((n, width))
