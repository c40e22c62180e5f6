"""The default estimators on the faults of real sensor data, in functions and streams alike."""

import math

import infostream as ist
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from signals import autoregression, held, normal_information, normal_pair

G = normal_information(0.8)
NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
STREAMS = {
    ist.mutual_information: ist.MutualInformation,
    ist.total_correlation: ist.TotalCorrelation,
    ist.entropy: ist.Entropy,
    ist.transfer_entropy: ist.TransferEntropy,
}


@pytest.fixture(params=["function", "stream"])
def measure(request):
    def streamed(function, *data, given=None, **options):
        if function is ist.divergence:
            stream, data = ist.Divergence(data[1], **options), data[:1]
        else:
            stream = STREAMS[function](**options)
        stream.update(*data, **({} if given is None else {"given": given}))
        return stream.estimate()

    return (
        streamed
        if request.param == "stream"
        else lambda function, *data, **options: function(*data, **options)
    )


def glitch(values, size=1e6):
    values = values.copy()
    values[len(values) // 3] = size
    return values


def nanoseconds(values):
    return np.round(50 * values).astype(np.int64) + 1_800_000_000_000_000_000


# Increasing maps, or nearly: none changes a dependence or a divergence.
HARMLESS = {
    "glitch": glitch,
    "sentinel": lambda v: glitch(v, -np.finfo(float).max),
    "large units": lambda v: 1e4 * v,
    "small units": lambda v: 1e-12 * v,
    "offset": lambda v: 1e9 + 0.01 * v,
    "epoch nanoseconds": nanoseconds,
    "skew": lambda v: np.exp(3 * v),
    "Cauchy": lambda v: stats.cauchy.ppf(stats.norm.cdf(v)),
    "fine rounding": lambda v: np.round(v, 2),
    "float32": np.float32,
}


@pytest.mark.parametrize("fault", HARMLESS)
@pytest.mark.parametrize("n", [5000, 50_000])
def test_information_survives(rng, measure, fault, n):
    x, y = normal_pair(rng, n)
    bend, noise = HARMLESS[fault], 0.004 + 2.5 / math.sqrt(n)
    assert measure(ist.mutual_information, bend(x), y).value == pytest.approx(G, abs=noise)
    assert measure(ist.mutual_information, bend(x), bend(y)).value == pytest.approx(G, abs=noise)


@pytest.mark.parametrize("fault", HARMLESS)
def test_the_other_measures_survive(rng, measure, fault):
    (x, y), z, bend = normal_pair(rng, 5000), rng.standard_normal(5000), HARMLESS[fault]
    noisy = (x + z) / math.sqrt(2), (y + z) / math.sqrt(2)
    assert measure(ist.mutual_information, *map(bend, noisy), given=bend(z)).value == pytest.approx(
        G, abs=0.05
    )
    assert measure(ist.transfer_entropy, bend(x), bend(np.roll(y, 1))).value == pytest.approx(
        G, abs=0.05
    )
    assert measure(ist.total_correlation, np.c_[bend(x), bend(y), bend(z)]).value == pytest.approx(
        G, abs=0.05
    )
    assert measure(ist.mutual_information, bend(x), bend(y), alpha=0.9).value == pytest.approx(
        0.48, abs=0.06
    )
    assert measure(ist.divergence, bend(z / 2), bend(x)).value == pytest.approx(
        math.log(2) - 3 / 8, abs=0.06
    )


@pytest.mark.parametrize("n", [3000, 100_000])
def test_rounded_and_clipped(rng, measure, n):
    pair, noise = np.array(normal_pair(rng, n)), 0.004 + 2.5 / math.sqrt(n)
    assert measure(ist.mutual_information, *np.round(2 * pair)).value == pytest.approx(
        0.476, abs=noise
    )
    assert measure(
        ist.mutual_information, *np.minimum(pair, stats.norm.ppf(0.7))
    ).value == pytest.approx(0.429, abs=noise)
    for step in 1, 0.1, 0.01, 2**-21:
        independent = np.round(rng.standard_normal((2, n)) / step).astype(int)
        assert measure(ist.mutual_information, *independent).value == pytest.approx(
            0, abs=noise / 2
        )


@pytest.mark.parametrize("n", [500, 30_000])
@pytest.mark.parametrize("step", [1e-9, 0.01, 0.5])
def test_the_order_of_the_arguments_does_not_matter(rng, n, step):
    x, y = np.round(np.array(normal_pair(rng, n)) / step)
    assert (
        ist.mutual_information(x, y) == ist.mutual_information(y, x) == ist.mutual_information(x, y)
    )


@pytest.mark.parametrize("effect", [np.square, np.abs, lambda z: np.sin(2 * z)])
@pytest.mark.parametrize("r", [0, 0.8])
def test_conditioning_on_a_curved_common_cause(rng, measure, effect, r):
    z = rng.standard_normal(4000)
    x, y = effect(z) + 0.2 * np.array(normal_pair(rng, 4000, r))
    assert measure(ist.mutual_information, x, y, given=z).value == pytest.approx(
        normal_information(r), abs=0.05
    )


def test_a_stuck_sensor(rng, measure):
    (x, y), stuck = normal_pair(rng, 3000), np.full(3000, 1e7)
    for estimate in (
        measure(ist.mutual_information, stuck, y),
        measure(ist.transfer_entropy, x, stuck),
    ):
        assert (estimate.value, estimate.flags) == (0, {"constant"})
    for estimate in (
        measure(ist.mutual_information, x, y, given=stuck),
        measure(ist.mutual_information, np.c_[x, stuck, 2 * x], y),
        measure(ist.total_correlation, np.c_[x, stuck, y]),
    ):
        assert estimate.value == pytest.approx(G, abs=0.05)
        assert "constant" in estimate.flags
    assert ist.independence_test(stuck, y).pvalue == 1


@pytest.mark.parametrize("n", [300, 3000, 50_000])
def test_an_exact_relation_is_saturated(rng, measure, n):
    x, y = normal_pair(rng, n, 0.99)
    assert "saturated" in measure(ist.mutual_information, x, x).flags
    assert "saturated" in measure(ist.mutual_information, x, np.abs(x)).flags
    assert not measure(ist.mutual_information, x, y).flags


LABELS = {
    "integers": lambda codes: codes,
    "strings": lambda codes: np.array(["idle", "run", "fault"])[codes],
    "list": lambda codes: [f"state {code}" for code in codes],
    "pandas categorical": lambda codes: pd.Series(codes * 1.5, dtype="category"),
    "polars strings": lambda codes: pl.Series(codes).cast(pl.String),
    "polars categorical": lambda codes: pl.Series(codes).cast(pl.String).cast(pl.Categorical),
}


@pytest.mark.parametrize("form", LABELS)
def test_labels(rng, measure, form):
    codes, label = rng.integers(0, 3, 4000), LABELS[form]
    reading = codes + 2 * rng.random(4000)
    assert measure(ist.mutual_information, label(codes), reading).value == pytest.approx(
        math.log(3) - 2 / 3 * math.log(2), abs=0.03
    )
    assert measure(ist.mutual_information, codes == 0, label(codes)).value == pytest.approx(
        stats.entropy([1, 2]), abs=0.02
    )
    assert measure(
        ist.mutual_information, reading, codes + rng.random(4000), given=label(codes)
    ).value == pytest.approx(0, abs=0.02)
    assert measure(
        ist.transfer_entropy, label(codes), label(np.roll(codes, 1))
    ).value == pytest.approx(math.log(3), abs=0.01)
    assert measure(ist.entropy, label(codes)).value == pytest.approx(math.log(3), abs=0.01)
    assert measure(ist.divergence, label(codes % 2), label(codes)).value == pytest.approx(
        2 / 3 * math.log(2), abs=0.04
    )


def test_many_labels(rng, measure):
    codes = rng.integers(0, 200, 40_000)
    estimate = measure(
        ist.mutual_information, [f"unit {code}" for code in codes], codes % 8 + rng.random(40_000)
    )
    assert estimate.value == pytest.approx(math.log(8), abs=0.03)


SLOW = {
    "AR 0.9": lambda rng, n: autoregression(rng, n, 0.9),
    "AR 0.99": lambda rng, n: autoregression(rng, n, 0.99),
    "rounded AR 0.99": lambda rng, n: np.round(autoregression(rng, n, 0.99), 1),
    "smooth": lambda rng, n: np.convolve(rng.standard_normal(n + 59), np.hanning(60), "valid"),
    "held": lambda rng, n: held(rng.standard_normal(n), 10),
    "long held": lambda rng, n: held(rng.standard_normal(n), 50),
    "held levels": lambda rng, n: held(rng.integers(0, 8, n), 10),
}


@pytest.mark.parametrize("kind", SLOW)
def test_independent_slow_signals(rng, measure, kind):
    values = []
    for _ in range(3):
        x, y, z = (SLOW[kind](rng, 10_000) for _ in range(3))
        estimates = [
            measure(ist.mutual_information, x, y),
            measure(ist.mutual_information, x, y, given=z),
            measure(ist.transfer_entropy, x, y),
            measure(ist.mutual_information, x, y, alpha=0.8),
            measure(ist.divergence, x, y),
        ]
        assert all("autocorrelated" in estimate.flags for estimate in estimates)
        values.append([estimate.value for estimate in estimates])
    assert np.all(np.abs(np.mean(values, axis=0)) <= [0.03, 0.03, 0.03, 0.1, 0.1])


@pytest.mark.parametrize("n", [3000, 60_000])
@pytest.mark.parametrize("r", [0, 0.8])
def test_copied_rows(rng, measure, r, n):
    x, y = normal_pair(rng, n, r)
    resent = np.sort(np.r_[np.arange(n), rng.choice(n, n // 6)])
    for rows in rng.integers(0, n, n), np.tile(np.arange(n // 2), 2), resent:
        assert measure(ist.mutual_information, x[rows], y[rows]).value == pytest.approx(
            normal_information(r), abs=0.01 + 3 / n**0.5
        )
        assert measure(
            ist.mutual_information, x[rows] > 0, rng.permutation(y)[rows]
        ).value == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("n", [1500, 30_000])
@pytest.mark.parametrize("width", [1, 3])
def test_entropy_and_divergence_of_copied_rows(rng, measure, width, n):
    x, y = rng.standard_normal((2, n, width))
    noise = 0.02 + 6 / n**0.5

    def check(measure, rows):
        assert measure(ist.entropy, x[rows]).value == pytest.approx(
            width * NORMAL_ENTROPY, abs=noise
        )
        assert measure(ist.divergence, x[rows], y[rows] + 0.5).value == pytest.approx(
            width / 8, abs=noise
        )

    check(measure, np.sort(np.r_[:n, rng.choice(n, n // 6)]))
    # In these the share of copies changes along the rows, which a stream sees only at a refresh.
    for rows in rng.integers(0, n, n), np.tile(np.arange(n // 2), 2), np.r_[:n, : n // 5]:
        check(lambda function, *data: function(*data), rows)
        assert ist.divergence(x[rows], x).value == pytest.approx(0, abs=noise)


@pytest.mark.parametrize("step", [1e-4, 1e-3, 1e-2])
def test_rounding_on_a_curved_scale_is_not_taken_for_copies(rng, measure, step):
    counts = np.round(0.7 * rng.standard_normal(10_000) / step)
    assert measure(ist.entropy, np.exp(step * counts)).value == pytest.approx(
        NORMAL_ENTROPY + math.log(0.7), abs=0.06
    )


@pytest.mark.parametrize(("n", "ticks"), [(300, 10), (2000, 100)])
def test_few_readings_held_for_long(rng, n, ticks):
    values = [
        ist.mutual_information(*held(rng.standard_normal((n, 2)), ticks).T).value
        for _ in range(200)
    ]
    assert np.mean(values) == pytest.approx(0, abs=0.04)


def test_entropy_of_copied_and_held_rows(rng):
    resampled = ist.entropy(rng.choice(rng.standard_normal((3000, 2)), 3000))
    assert resampled.value == pytest.approx(2 * NORMAL_ENTROPY, abs=0.1)
    values = [ist.entropy(held(rng.standard_normal(300), 10)).value for _ in range(30)]
    assert np.mean(values) == pytest.approx(NORMAL_ENTROPY, abs=0.1)


@pytest.mark.parametrize("form", ["integers", "strings"])
def test_rows_grouped_by_class(rng, form):
    codes = np.repeat([1, 0, 2], 50)
    values = [
        ist.mutual_information(LABELS[form](codes), np.round(codes + 2 * rng.random(150), 1))
        for _ in range(30)
    ]
    assert {value.estimator.stride for value in values} == {1}
    assert np.mean([value.value for value in values]) == pytest.approx(
        math.log(3) - 2 / 3 * math.log(2), abs=0.06
    )


def test_a_held_sensor_beside_a_smooth_one(rng):
    pairs = [(held(rng.standard_normal(2000), 5), SLOW["smooth"](rng, 2000)) for _ in range(5)]
    assert np.mean([ist.mutual_information(*pair).value for pair in pairs]) == pytest.approx(
        0, abs=0.02
    )


@pytest.mark.parametrize("kind", ["AR 0.9", "AR 0.99", "held"])
def test_dependent_slow_signals(rng, measure, kind):
    x, noise = SLOW[kind](rng, 100_000), SLOW[kind](rng, 100_000)
    assert measure(ist.mutual_information, x, 0.8 * x + 0.6 * noise).value == pytest.approx(
        G, abs=0.07
    )
    assert measure(ist.mutual_information, x, x**2 + 0.7 * noise).value == pytest.approx(
        0.61, abs=0.1
    )
    assert measure(ist.entropy, x).value == pytest.approx(NORMAL_ENTROPY, abs=0.07)


@pytest.mark.parametrize("step", [1e-9, 0.1])
def test_sorted_rows(rng, step):
    x, y = np.round(np.array(normal_pair(rng, 5000)) / step) * step
    order = np.argsort(x)
    estimate = ist.mutual_information(x[order], y[order])
    assert estimate.value == pytest.approx(G, abs=0.035)
    assert "autocorrelated" in estimate.flags
    assert ist.mutual_information(*[np.repeat(np.arange(20), 50)] * 2).value == pytest.approx(
        math.log(20), abs=0.01
    )
    assert ist.entropy(x[order]).value == pytest.approx(NORMAL_ENTROPY, abs=0.035)


@pytest.mark.parametrize("n", [1000, 100_000])
@pytest.mark.parametrize(
    "form",
    [
        lambda z: np.round(z, 2),
        lambda z: np.round(z, 1),
        lambda z: np.round(z, 1).astype(np.float32) + 100,
        lambda z: np.round(z * 10) * 0.1 + np.round(z) - np.round(z),
        lambda z: 1e9 + np.round(z, 2),
        lambda z: glitch(np.round(z, 2), 0.005),
        lambda z: np.float16(z),
        glitch,
    ],
)
def test_entropy_of_rounded_values(rng, measure, form, n):
    z = form(rng.standard_normal(n))
    assert measure(ist.entropy, z).value == pytest.approx(
        NORMAL_ENTROPY, abs=0.005 + 3 / math.sqrt(n)
    )


def test_entropy_of_rounded_vectors_and_with_a_stated_resolution(rng, measure):
    x, y = normal_pair(rng, 5000)
    assert measure(ist.entropy, np.round(np.c_[x, y], 1)).value == pytest.approx(
        2 * NORMAL_ENTROPY - G, abs=0.06
    )
    assert measure(ist.entropy, np.c_[glitch(x, 1e9), y], alpha=0.7).value == pytest.approx(
        2.516, abs=0.08
    )
    assert measure(ist.entropy, np.round(x, 1), resolution=0.1).value == pytest.approx(
        NORMAL_ENTROPY, abs=0.05
    )
    assert measure(ist.entropy, np.ones(5000), resolution=0.1).value == pytest.approx(
        math.log(0.1), abs=0.05
    )


def test_entropy_of_atoms_is_minus_infinity(rng, measure):
    constant, railed = (
        measure(ist.entropy, np.full(1000, 1.5)),
        measure(ist.entropy, np.minimum(rng.standard_normal(1000), 0.5)),
    )
    assert (constant.value, constant.flags) == (-math.inf, {"constant"})
    assert (railed.value, railed.flags) == (-math.inf, {"ties"})


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("step", [1e-12, 0.01, 1])
def test_divergence_from_a_copy(rng, measure, width, step):
    x = np.round(rng.standard_normal((3000, width)) / step)
    assert ist.divergence(x, x).value == 0
    assert measure(ist.divergence, rng.permutation(x), x).value == pytest.approx(0, abs=0.06)
    assert measure(ist.divergence, x[:600], x).value == pytest.approx(0, abs=3 / math.sqrt(600))


def test_transfer_entropy_at_the_true_delay_only(rng, measure):
    x = rng.standard_normal(5000)
    y = np.roll(x, 2) + 0.5 * rng.standard_normal(5000)
    values = [measure(ist.transfer_entropy, x, y, delay=delay).value for delay in (1, 2, 3)]
    assert values == pytest.approx([0, 0.805, 0], abs=0.035)
    assert measure(ist.transfer_entropy, y, x, delay=2).value == pytest.approx(0, abs=0.02)
    assert ist.lag_scan(x, y, range(-4, 5)).best == 2


@pytest.mark.parametrize("n", [5000, 20_000, 70_000])
def test_a_common_cause_is_removed_beside_a_condition_that_is_mostly_zero(rng, n):
    cause, alarm, first, second = rng.standard_normal((4, n))
    given = np.c_[cause, alarm * (rng.random(n) < 0.05)]
    found = ist.mutual_information(cause + 0.01 * first, cause + 0.01 * second, given=given)
    assert found.value == pytest.approx(0, abs=0.05)


def test_transfer_entropy_into_a_slow_target(rng, measure):
    from scipy.signal import lfilter

    x, noise = rng.standard_normal((2, 5000))
    assert measure(
        ist.transfer_entropy, x, lfilter([1], [1, -0.99], np.roll(x, 1) + noise)
    ).value == pytest.approx(math.log(2) / 2, abs=0.04)


def test_embedding_never_bridges_a_gap(rng, measure):
    x = rng.standard_normal(6000)
    y = np.roll(x, 2) + 0.5 * rng.standard_normal(6000)
    x[10::10] = y[10::10] = np.nan
    estimate = measure(ist.transfer_entropy, x, y, delay=2)
    assert estimate.value == pytest.approx(0.805, abs=0.04)
    assert (estimate.dropped, estimate.n) == (3 * 599, 5998 - 3 * 599)


@pytest.mark.parametrize("levels", [1, 5])
def test_a_million_rows_of_few_values(rng, measure, levels):
    x = rng.integers(0, levels, 10**6)
    assert measure(ist.mutual_information, x, x).value == pytest.approx(math.log(levels), abs=1e-3)
