import math

import infostream as ist
import numpy as np
import pytest
from signals import normal_information, normal_pair


def test_thirty_million_rows_in_the_default_memory(rng):
    stream = ist.MutualInformation()
    for _ in range(150):
        stream.update(*normal_pair(rng, 200_000, 0.6))
        assert stream.nbytes <= 16 * 2**20
    estimate = stream.estimate()
    assert estimate.value == pytest.approx(normal_information(0.6), abs=0.003)
    assert (estimate.n, estimate.flags) == (3 * 10**7, {"sampled"})


@pytest.mark.parametrize("later", [1, 2, 5, 10, 30])
def test_a_change_of_regime_after_memory_is_full(rng, later):
    stream = ist.MutualInformation()
    for _ in range(20):
        stream.update(*normal_pair(rng, 10**5, 0.3))
    for _ in range(later):
        stream.update(*np.add(normal_pair(rng, 10**5, 0.9), 20))
    share = later / (20 + later)
    regime = -share * math.log(share) - (1 - share) * math.log(1 - share)
    truth = regime + (1 - share) * normal_information(0.3) + share * normal_information(0.9)
    assert stream.estimate().value == pytest.approx(truth, abs=0.015)


@pytest.mark.parametrize("width", [1, 2])
def test_a_plain_stream_is_the_brute_force_count_in_its_frozen_cells(rng, width):
    x, y = np.round(normal_pair(rng, 90, width=width), 1)
    estimator = ist.Tree(min_cell=8, corrected=False)
    stream = ist.MutualInformation(estimator=estimator)
    stream.update(x, y)
    cells = ist.partition(x[:64], y[:64], estimator)
    inside = (np.c_[x, y] > cells.lower[:, None]) & (np.c_[x, y] <= cells.upper[:, None])
    joint, in_x, in_y = (
        part.all(axis=2).mean(axis=1) for part in (inside, inside[..., :width], inside[..., width:])
    )
    assert stream.estimate().value == pytest.approx(
        np.sum(joint * np.log(joint / (in_x * in_y))), abs=1e-12
    )
