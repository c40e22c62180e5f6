"""Between refreshes, a default stream stays near the one-shot value of the rows that it holds."""

import infostream as ist
import numpy as np
import pytest
from signals import normal_information, normal_pair
from stream_cases import rows

WINDOW = 1500


def stepping(rng, width=1):
    """Columns whose relation is weak, then sharp, and then strong."""
    r = np.repeat([0.1, 0.999, 0.8], 2 * WINDOW)[:, None]
    x, noise = rng.standard_normal((2, len(r), width))
    return x, r * x + np.sqrt(1 - r * r) * noise


def conditional(rng):
    x, y = stepping(rng)
    z = rng.standard_normal(x.shape)
    return {"x": x + z, "y": y + z, "given": z}


def curved(rng):
    x, y = stepping(rng)
    return {"x": x, "y": np.abs(y)}


def skewed(rng):
    x, y = stepping(rng)
    return {"x": np.exp(x), "y": y**3}


def new_labels(rng):
    codes = rng.integers(0, 4, 6 * WINDOW) + 3 * (np.arange(6 * WINDOW) // (2 * WINDOW))
    return {"x": codes.astype(str).astype(object) + "th", "y": codes + 0.1 * rng.random(len(codes))}


def vectors(rng):
    return dict(zip("xy", stepping(rng, 2), strict=True))


@pytest.mark.parametrize("make", [conditional, curved, skewed, new_labels, vectors])
def test_a_window_follows_steps_in_the_relation(rng, make):
    data = make(rng)
    ends = np.arange(1530, 6 * WINDOW + 1, 170)
    rolling = ist.MutualInformation(window=WINDOW).trace(**data, every=170)[-len(ends) :]
    windows = ({name: part[end - WINDOW : end] for name, part in data.items()} for end in ends)
    once = np.array([ist.mutual_information(**window).value for window in windows])

    excess = np.abs(rolling - once) - 0.05 * once
    assert np.mean(excess < 0.07) > 0.9
    assert excess.max() < 0.3


def test_a_dear_stream_follows_a_change_before_its_refresh_takes_effect(rng):
    z = rng.standard_normal(44_000)
    x, y = np.c_[normal_pair(rng, 40_000, 0.3), normal_pair(rng, 4000, 0.9)] + z
    stream = ist.MutualInformation(window=40_000)
    before, after = stream.trace(x, y, given=z, every=4000)[-2:]
    once = stream.estimate(recompute=True).value
    assert once - before > 0.015
    assert abs(after - once) < 0.06
    assert after > before + 0.01


def test_flags_describe_the_rows_held_now(rng):
    stream = ist.MutualInformation(window=1000)
    x, y = normal_pair(rng, 3000, width=2)
    x[1100:2200, 0] = 0
    found = []
    for part in np.split(np.arange(3000), [1000, 2150, 2201]):
        stream.update(x[part], y[part])
        found.append("constant" in stream.estimate().flags)
    assert found == [False, True, False, False]


def test_rows_says_what_the_order_means_and_effective_rows_shows_it(rng):
    slow = np.convolve(rng.standard_normal(4099), np.ones(100), "valid")
    x, y = slow + rng.standard_normal((2, 4000))
    found = {}
    for order in "series", "independent":
        stream = ist.MutualInformation(rows=order)
        stream.update(x, y)
        found[order] = ist.from_bytes(stream.to_bytes()).estimate(recompute=True)
        assert found[order] == ist.mutual_information(x, y, rows=order)
        assert (stream.estimate().estimator.effective_rows < 1000) == (order == "series")


def test_a_sample_is_worth_only_its_own_rows(rng):
    stream = ist.MutualInformation(max_bytes=200_000)
    stream.update(*normal_pair(rng, 100_000))
    assert stream.estimate().estimator.effective_rows == stream.retained


@pytest.mark.parametrize("lags", [{}, {"delay": 3, "history": 2}])
def test_lags_never_cross_a_change_of_group(rng, lags):
    x, y = rows(0, 900)[:, [0, 3]].T
    groups = np.cumsum(rng.random(900) < 0.08) % 3
    options = {"estimator": ist.KSG(scale="none"), **lags}
    expected = ist.transfer_entropy(x, y, groups=groups, **options)

    running, parts = ist.TransferEntropy(**options), []
    for part in np.split(np.arange(900), np.sort(rng.integers(0, 900, 150))):
        parts.append(ist.TransferEntropy(**options))
        for stream in running, parts[-1]:
            stream.update(x[part], y[part], groups=groups[part])
        running = ist.from_bytes(running.to_bytes())

    nested = ist.merge(*(ist.merge(*parts[first : first + 3]) for first in range(0, 151, 3)))
    for stream in running, ist.merge(*parts), nested:
        found = stream.estimate()
        assert (found.n, found.dropped) == (expected.n, expected.dropped)
        assert found.value == pytest.approx(expected.value, abs=1e-9)


def test_groups_must_match_the_rows():
    stream = ist.TransferEntropy()
    with pytest.raises(ist.InputError, match="2 rows and 1 labels"):
        stream.update([1.0, 2.0], [1.0, 2.0], groups=["a"])
    assert stream.seen == 0


def test_a_pairwise_stream_of_hundreds_of_columns_fits_the_default_memory(rng):
    table = rng.standard_normal((70, 350))
    table[:, 349] = 0.95 * table[:, 0] + np.sqrt(1 - 0.95**2) * table[:, 349]
    stream = ist.Pairwise()
    stream.update(table)
    assert stream.nbytes <= 16 * 2**20
    assert stream.estimate()[0, 349].value == pytest.approx(normal_information(0.95), abs=0.4)
