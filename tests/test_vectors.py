"""The default in many columns, against closed forms."""

import math

import infostream as ist
import numpy as np
import pytest
from scipy.special import digamma, gammaln

ROWS = 3000
NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)


def linked(rng, correlations, rows=ROWS):
    x, noise = rng.standard_normal((2, rows, len(correlations)))
    correlations = np.asarray(correlations)
    y = correlations * x + np.sqrt(1 - correlations**2) * noise
    return x, y, -0.5 * np.log1p(-(correlations**2)).sum()


def turned(rng, columns):
    return columns @ np.linalg.qr(rng.standard_normal((columns.shape[1],) * 2))[0]


def student_entropy(width, dof):
    half = (dof + width) / 2
    shape = gammaln(dof / 2) - gammaln(half) + half * (digamma(half) - digamma(dof / 2))
    return shape + width / 2 * math.log(dof * math.pi)


def embeddings(rng):
    x, y, truth = linked(rng, [0.8, 0.8])
    x, y = (np.tanh(z @ rng.standard_normal((2, 16)) + rng.standard_normal(16)) for z in (x, y))
    return x, y, truth


def rotated(rng):
    x, y, truth = linked(rng, [0.8, 0.7, 0.6, 0.5] + [0] * 16)
    return turned(rng, x), turned(rng, y), truth


def sharp(rng):
    x, y, truth = linked(rng, [0.9999, 0.5, 0, 0, 0])
    return turned(rng, x), turned(rng, y), truth


def folded(rng):
    """The sign of one column in 30 is random, and its size carries a normal value."""
    hidden, y, truth = linked(rng, [0.85])
    x = rng.standard_normal((ROWS, 30))
    sizes = np.sort(np.abs(x[:, 7]))[hidden[:, 0].argsort().argsort()]
    x[:, 7] = sizes * rng.choice([-1, 1], ROWS)
    return x, y, truth


def shared_scale(rng):
    x, y, truth = linked(rng, [0.5] * 6)
    scale = np.sqrt(rng.chisquare(3, (ROWS, 1)) / 3)
    return x / scale, y / scale, truth + 2 * student_entropy(6, 3) - student_entropy(12, 3)


def classes(rng):
    labels = rng.integers(0, 12, ROWS)
    x = 3 * rng.standard_normal((12, 24))[labels] + rng.standard_normal((ROWS, 24))
    return x, labels.astype(str), math.log(12)


FAMILIES = [embeddings, rotated, sharp, folded, shared_scale, classes]


@pytest.mark.parametrize("family", FAMILIES)
def test_wide_sides_come_close(rng, family):
    x, y, truth = family(rng)
    estimate = ist.mutual_information(x, y, local=True)

    assert estimate.value == pytest.approx(truth, rel=0.12)
    assert estimate.local.mean() == pytest.approx(estimate.value)
    assert estimate.estimator.method == ("SharedScale" if family is shared_scale else "Projection")
    assert ist.mutual_information(y, x[:, ::-1]).value == estimate.value


@pytest.mark.parametrize("family", FAMILIES)
def test_independent_sides_stay_at_zero(rng, family):
    x, y, _ = family(rng)
    assert abs(ist.mutual_information(x, rng.permutation(y)).value) < 0.015


def test_threads_change_no_bit(rng):
    x, y, _ = shared_scale(rng)

    def values():
        calls = ist.mutual_information(x, y), ist.entropy(x), ist.divergence(x, 1.3 * y)
        return [estimate.value for estimate in calls]

    together = values()
    ist.set_threads(1)
    try:
        assert values() == together
    finally:
        ist.set_threads(None)


@pytest.mark.parametrize("correlation", [0, 0.6])
@pytest.mark.parametrize(
    "drive",
    [
        lambda z, own: own + np.sin(2 * z).sum(axis=1, keepdims=True),
        lambda z, own: own + 2 * z[:, :1] * z[:, 5:6],
        lambda z, own: own * np.exp(z[:, 3:4]),
    ],
    ids=["curves", "product", "scale"],
)
def test_many_conditions_explain_a_common_cause(rng, drive, correlation):
    x, y, truth = linked(rng, [correlation])
    given = rng.standard_normal((ROWS, 8))
    value = ist.mutual_information(drive(given, x), drive(given, y), given=given).value
    assert value == pytest.approx(truth, abs=0.05)


def test_one_of_many_conditions_can_reveal_a_link(rng):
    x, y, truth = linked(rng, [0.7])
    given = rng.standard_normal((ROWS, 8))
    value = ist.mutual_information(x, y * np.sign(given[:, 2:3]), given=given).value
    assert value == pytest.approx(truth, abs=0.07)


def test_rare_labels_do_not_trace_the_conditions(rng):
    def side():
        rare = {name: rng.random(600) < 0.01 for name in "ab"}
        return {"label": rng.integers(0, 25, 600).astype(str), "value": rng.random(600), **rare}

    given = rng.standard_normal((600, 12))
    assert abs(ist.mutual_information(side(), side(), given=given).value) < 0.05


def test_entropy_of_mixed_sources(rng):
    value = ist.entropy(turned(rng, rng.laplace(size=(ROWS, 8)))).value
    assert value == pytest.approx(8 * (1 + math.log(2)), abs=0.2)


def test_entropy_of_a_shared_scale(rng):
    x = rng.standard_normal((ROWS, 10)) / np.sqrt(rng.chisquare(3, (ROWS, 1)) / 3)
    assert ist.entropy(x).value == pytest.approx(student_entropy(10, 3), abs=0.3)


def test_entropy_of_clusters(rng):
    x = 4 * rng.standard_normal((4, 10))[rng.integers(0, 4, ROWS)]
    value = ist.entropy(x + rng.standard_normal(x.shape)).value
    assert value == pytest.approx(10 * NORMAL_ENTROPY + math.log(4), abs=0.25)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1.5, 1), (0, 0.4)])
def test_divergence_in_one_direction_of_many(rng, shift, scale):
    pooled = rng.standard_normal((2 * ROWS, 30))
    pooled[:ROWS, 0] = shift + scale * pooled[:ROWS, 0]
    sample, reference = np.split(turned(rng, pooled), 2)
    truth = (shift**2 + scale**2 - 1) / 2 - math.log(scale)
    assert ist.divergence(sample, reference).value == pytest.approx(truth, rel=0.2, abs=0.01)


def test_an_interval_covers_with_few_rows_for_the_columns(rng):
    x, y, truth = linked(rng, [0.75] + [0] * 39, rows=700)
    estimate = ist.mutual_information(turned(rng, x), turned(rng, y), interval=0.95)
    assert estimate.interval[0] < truth < estimate.interval[1]


def test_a_relation_too_sharp_to_resolve_is_saturated(rng):
    x = rng.standard_normal((ROWS, 6))
    exact = ist.mutual_information(x, x[:, 0] ** 2, interval=0.95)
    assert "saturated" in exact.flags
    assert exact.interval[1] == math.inf
