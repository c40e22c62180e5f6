"""Random data whose information is known in closed form."""

import math

import numpy as np
from scipy.signal import lfilter


def normal_pair(rng, n, r=0.8, width=None):
    x, noise = rng.standard_normal((2, n) if width is None else (2, n, width))
    return x, r * x + math.sqrt(1 - r**2) * noise


def normal_information(r, width=1):
    return -width / 2 * math.log(1 - r**2)


def autoregression(rng, n, phi):
    """A stationary AR(1) series of unit variance."""
    noise = rng.standard_normal(n) * math.sqrt(1 - phi**2)
    noise[0] = rng.standard_normal()
    return lfilter([1], [1, -phi], noise)


def held(values, ticks):
    return np.repeat(values[::ticks], ticks, axis=0)[: len(values)]


def rmse(values, truth):
    return math.sqrt(np.mean((np.array([float(value) for value in values]) - truth) ** 2))
