"""However odd the data, a call gives a number or an InputError.

A Rust panic would be a BaseException.
"""

import contextlib
import math

import infostream as ist
import numpy as np
import pytest

HUGE = np.finfo(float).max
COLUMNS = [
    lambda rng, n: rng.standard_normal(n),
    lambda rng, n: rng.standard_normal(n).cumsum(),
    lambda rng, n: np.arange(n),
    lambda rng, n: np.arange(n) % 2,
    lambda rng, n: np.zeros(n),
    lambda rng, n: np.arange(n) == n // 2,
    lambda rng, n: rng.choice([0.0, -0.0, 5e-324, -5e-324], n),
    lambda rng, n: rng.choice([HUGE, -HUGE, 0], n),
    lambda rng, n: HUGE * rng.uniform(-1, 1, n),
    lambda rng, n: np.exp(200 * rng.uniform(-3, 3, n)),
    lambda rng, n: np.where(rng.random(n) < 0.03, HUGE, rng.random(n)),
    lambda rng, n: 1 + np.finfo(float).eps * rng.integers(0, 4, n),
    lambda rng, n: rng.standard_normal(n) * (rng.random(n) < 0.1),
    lambda rng, n: np.where(rng.random(n) < 0.4, np.nan, rng.random(n)),
    lambda rng, n: np.repeat(rng.random(n), 7)[:n],
    lambda rng, n: rng.integers(-(2**63), 2**63 - 1, n),
    lambda rng, n: rng.choice(["a", "b", "c"], n),
    lambda rng, n: np.array([f"id {i}" for i in range(n)]),
]
ESTIMATORS = [
    *[None] * 8,
    ist.Tree(),
    ist.Tree(min_cell=1, corrected=False),
    ist.Tree(min_cell=1),
    ist.Gessaman(),
    ist.Gessaman(min_cell=2),
    ist.Gessaman(corrected=False),
    ist.Grid(),
    ist.Kernel(),
    ist.KSG(k=1),
    ist.KSG(algorithm=2, scale="std", theiler=2),
    ist.KSG(scale="none"),
    ist.NeighborGraph(),
    ist.NeighborGraph(corrected=False),
]


def odd_calls(rng):
    n = rng.choice([2, 8, 9, 17, 40, 130, 400])
    pool = [COLUMNS[kind](rng, n) for kind in rng.integers(len(COLUMNS), size=4)]
    x, y, z = (
        {str(i): pool[rng.integers(4)] for i in range(rng.choice([1, 1, 1, 2, 3]))}
        for _ in range(3)
    )
    options = {"estimator": ESTIMATORS[rng.integers(len(ESTIMATORS))]}
    order = options | {"alpha": rng.choice([1, 1, 0.5, 1.3])}
    details = {"interval": 0.9 if rng.random() < 0.3 else None, "local": rng.random() < 0.3}
    given = z if rng.random() < 0.4 else None
    other = {name: pool[rng.integers(4)] for name in x}
    memory = {"window": 100} if rng.random() < 0.5 else {"max_bytes": 30_000}

    def traced(stream, *data, **more):
        stream.trace(*data, **more, every=rng.choice([1, 13]) if n < 200 else 7)
        return ist.from_bytes(stream.to_bytes()).estimate()

    yield lambda: ist.mutual_information(x, y, given=given, **order, **details)
    yield lambda: ist.total_correlation(x, **order, **details)
    yield lambda: ist.entropy(x, **order, **details)
    yield lambda: ist.divergence(x, other, **order, **details)
    yield lambda: ist.transfer_entropy(x, y, given=given, **options, **details)
    yield lambda: ist.independence_test(x, y, given=given, resamples=5, **options).estimate
    yield lambda: ist.transfer_entropy_test(x, y, resamples=5, **options).estimate
    yield lambda: traced(ist.MutualInformation(**order, **memory), x, y, given=given)
    yield lambda: traced(ist.Entropy(**order, **memory), x)
    yield lambda: traced(ist.Divergence(other, **order, **memory), x)


@pytest.mark.parametrize("seed", range(300))
def test_odd_data(seed):
    for call in odd_calls(np.random.default_rng(seed)):
        with contextlib.suppress(ist.InputError):
            estimate = call()
            assert math.isfinite(estimate.value) or estimate.flags
            assert math.isnan(estimate.value) == ("not_ready" in estimate.flags)
