"""Intervals and local values."""

import math

import infostream as ist
import numpy as np
import pytest
from scipy import stats
from signals import autoregression, normal_information, normal_pair


def slow_pair(rng, n, r, phi):
    x = autoregression(rng, n, phi)
    return x, r * x + math.sqrt(1 - r**2) * autoregression(rng, n, phi)


@pytest.mark.parametrize("phi", [0, 0.9])
@pytest.mark.parametrize("r", [0, 0.5, 0.95])
def test_intervals_cover_the_mutual_information(rng, r, phi):
    intervals = np.array(
        [
            ist.mutual_information(*slow_pair(rng, 2000, r, phi), interval=0.95).interval
            for _ in range(150)
        ]
    )
    assert (
        np.mean(
            (intervals[:, 0] <= normal_information(r)) & (normal_information(r) <= intervals[:, 1])
        )
        >= 0.9
    )
    assert np.median(np.diff(intervals)) < (0.5 if phi else 0.15)


@pytest.mark.parametrize("phi", [0, 0.9])
def test_intervals_cover_the_other_measures(rng, phi):
    def covers(estimate, truth):
        return estimate.interval[0] <= truth <= estimate.interval[1]

    hits = []
    for _ in range(100):
        x, y = slow_pair(rng, 2000, 0, phi)
        hits.append([
            covers(ist.entropy(x, interval=0.95), 0.5 * math.log(2 * math.pi * math.e)),
            covers(ist.divergence(x + 0.5, y, interval=0.95), 0.125),
            covers(ist.mutual_information(x, x**2 + 0.7 * y, interval=0.95), 0.61),
        ])  # fmt: skip
    assert np.all(np.mean(hits, axis=0) >= 0.88)


@pytest.mark.parametrize("step", [1e-9, 1])
@pytest.mark.parametrize("phi", [0, 0.95])
def test_local_values_average_to_the_value(rng, step, phi):
    x, y = np.round(np.array(slow_pair(rng, 1000, 0.8, phi)) / step) * step
    x[5] = np.nan
    named = [ist.KSG(), ist.Tree(), ist.Grid(), ist.Kernel(), ist.NeighborGraph()]
    estimates = [
        *(
            ist.mutual_information(x, y, estimator=estimator, local=True)
            for estimator in [None, *named]
        ),
        *(
            ist.divergence(x, y, estimator=estimator, local=True)
            for estimator in (None, ist.Tree())
        ),
        ist.entropy(x, local=True),
        ist.transfer_entropy(x, y, local=True),
    ]
    for estimate in estimates:
        assert estimate.local.shape == (estimate.n,)
        assert estimate.local.mean() == pytest.approx(estimate.value, abs=1e-9)


@pytest.mark.parametrize("estimator", [None, ist.KSG(k=8), ist.Tree(), ist.NeighborGraph((8,))])
def test_local_values_follow_the_log_density_ratio(rng, estimator):
    x, y = normal_pair(rng, 5000)
    truth = stats.norm.logpdf(y, 0.8 * x, 0.6) - stats.norm.logpdf(y)
    assert (
        np.corrcoef(ist.mutual_information(x, y, estimator=estimator, local=True).local, truth)[
            0, 1
        ]
        > 0.7
    )
    assert np.corrcoef(ist.entropy(x, local=True).local, x**2)[0, 1] > 0.7


def test_details_that_make_no_sense(rng):
    x, y = normal_pair(rng, 100)
    with pytest.raises(ist.InputError, match="only for Shannon"):
        ist.entropy(x, alpha=0.5, local=True)
    with pytest.raises(ist.InputError, match="between 0 and 1"):
        ist.mutual_information(x, y, interval=95)
    with pytest.raises(ist.InputError, match="recompute=True"):
        ist.MutualInformation().estimate(interval=0.95)
