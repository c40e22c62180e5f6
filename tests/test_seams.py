"""Inputs that lie between two of the default's methods, or that two of its rules could claim."""

import math

import infostream as ist
import numpy as np
import pytest
from scipy import integrate, stats
from signals import normal_information, normal_pair

NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)


def near(value, tolerance):
    return pytest.approx(value, abs=tolerance)


def square_density(y, weight, noise):
    """That of weight * x**2 + noise * e, for standard normal x and e."""
    grid = np.linspace(-6, 6, 601)
    terms = stats.norm.pdf(np.asarray(y)[:, None], weight * grid**2, noise) * stats.norm.pdf(grid)
    return integrate.trapezoid(terms, grid)


def square_information(weight, noise):
    grid = np.linspace(-7 * noise, 7 * noise + 30 * weight, 2000)
    density = square_density(grid, weight, noise)
    entropy = -integrate.trapezoid(density * np.log(density + 1e-300), grid)
    return entropy - NORMAL_ENTROPY - math.log(noise)


@pytest.mark.parametrize(("classes", "rows"), [(2, 20_000), (3, 40_000), (4, 60_000)])
def test_classes_in_turn_in_a_long_wide_table(rng, classes, rows):
    label = np.arange(rows) % classes
    x = rng.standard_normal((rows, 6))
    x[:, 2] += 10 * label
    assert ist.mutual_information(x, label).value == near(math.log(classes), 0.03)


@pytest.mark.parametrize("idle", range(6))
def test_idle_columns_do_not_hide_a_fine_relation(rng, idle):
    x, noise = rng.random((2, 4000))
    y = (6 * x + 0.25 * noise) % 1
    others = rng.standard_normal((4000, idle))

    assert ist.mutual_information(np.c_[others, x], y).value == near(math.log(4), 0.1)
    assert ist.total_correlation(np.c_[y, others, x]).value == near(math.log(4), 0.1)
    if idle:
        assert ist.mutual_information(np.c_[x, others], np.c_[y, rng.random(4000)]).value > 1.2


@pytest.mark.parametrize(("rows", "weight"), [(400, 0.3), (2000, 0.12), (8000, 0.07)])
def test_a_weak_curve_is_kept_and_its_interval_covers(rng, rows, weight):
    def estimate():
        x, noise = rng.standard_normal((2, rows))
        return ist.mutual_information(x, weight * x**2 + noise, interval=0.95)

    truth = square_information(weight, 1)
    estimates = [estimate() for _ in range(60)]
    assert np.mean([found.value for found in estimates]) == pytest.approx(truth, rel=0.3)
    assert np.mean([found.interval[0] <= truth <= found.interval[1] for found in estimates]) >= 0.85


@pytest.mark.parametrize("ticks", [4, 12, 33])
@pytest.mark.parametrize("as_condition", [False, True])
def test_held_readings_with_a_little_noise(rng, ticks, as_condition):
    readings = np.c_[(*normal_pair(rng, 600, 0.8), rng.standard_normal(600))]
    x, y, other = (readings.repeat(ticks, 0) + 0.003 * rng.standard_normal((600 * ticks, 3))).T
    arguments = {"y": y, "given": other} if as_condition else {"y": np.c_[y, other]}
    assert ist.mutual_information(x, **arguments).value == near(normal_information(0.8), 0.15)


@pytest.mark.parametrize("idle", [0, 3])
def test_sorting_a_long_table_changes_nothing(rng, idle):
    root, noise = rng.standard_normal((2, 20_000))
    x = np.c_[root, np.cos(root), rng.standard_normal((len(root), idle))]
    y = np.c_[root**2 + noise, np.cos(root**2 + noise)]
    order = np.argsort(root)

    shuffled = ist.mutual_information(x, y).value
    assert ist.mutual_information(x[order], y[order]).value == near(shuffled, 0.04)


def test_three_squares_at_once(rng):
    x, noise = rng.standard_normal((2, 8000, 3))
    truth = 3 * square_information(1, 1)
    assert ist.mutual_information(x, x**2 + noise).value == pytest.approx(truth, rel=0.15)


def test_rows_that_are_sent_twice_in_a_long_table(rng):
    x, y = normal_pair(rng, 15_000, 0.8)
    assert ist.mutual_information(x.repeat(2), y.repeat(2)).value == near(
        normal_information(0.8), 0.03
    )


@pytest.mark.parametrize("copies", [2, 5])
@pytest.mark.parametrize("width", [3, 6])
def test_shares_that_repeat_do_not_diverge_from_their_law(rng, width, copies):
    sample, reference = (rng.dirichlet(np.full(width, 2.0), rows) for rows in (1500, 6000))
    assert ist.divergence(np.tile(sample, (copies, 1)), reference).value == near(0, 0.08)


@pytest.mark.parametrize("kind", [int, bool, str])
@pytest.mark.parametrize("flipped", [0, 0.1])
def test_copies_among_many_switches(rng, kind, flipped):
    switches = rng.integers(0, 2, (4000, 14))
    table = np.c_[switches, switches[:, :5] ^ (rng.random((4000, 5)) < flipped)].astype(kind)
    shared = 5 * (math.log(2) - stats.entropy([flipped, 1 - flipped]))

    assert ist.total_correlation(table).value == near(shared, 0.15)
    assert ist.entropy(table).value == near(19 * math.log(2) - shared, 0.15)


def test_idle_columns_with_sharp_edges_take_nothing_away(rng):
    table = np.c_[(*normal_pair(rng, 2000, 0.8), rng.random((2000, 25)))]
    assert ist.total_correlation(table).value == near(normal_information(0.8), 0.08)


@pytest.mark.parametrize("width", [2, 4, 9])
@pytest.mark.parametrize("recorded", [np.asarray, np.exp, lambda values: values.round(1)])
def test_a_side_that_is_among_the_conditions_shares_nothing(rng, width, recorded):
    table = recorded(rng.standard_normal((1500, width)) + rng.standard_normal((1500, 1)))
    assert ist.mutual_information(table[:, 0], table[:, 1], given=table).value == near(0, 0.03)
    assert ist.mutual_information(table[:, 0], rng.random(1500), given=table).value == near(0, 0.03)


@pytest.mark.parametrize("law", [stats.norm, stats.expon, stats.logistic])
def test_the_entropy_of_even_quantiles_is_their_law_s(rng, law):
    quantiles = law.ppf((rng.permutation(1000) + 0.5) / 1000)
    assert ist.entropy(quantiles).value == near(law.entropy(), 0.06)


@pytest.mark.parametrize("span", [10**6, 10**9, 2**52])
def test_the_entropy_of_sparse_ids_is_that_of_their_names(rng, span):
    ids = rng.choice(span, 2000, replace=False)[rng.integers(0, 2000, 2000)]
    assert ist.entropy(ids).value == near(ist.entropy(ids.astype(str)).value, 0.01)


@pytest.mark.parametrize("shifts", [[0, 3], [2, 0, 4], [0, 5, 2.5, 7.5]])
def test_a_table_in_order_of_a_class_that_is_left_out(rng, shifts):
    centers = np.c_[shifts, rng.permutation(shifts)]
    x, y = (centers.repeat(150, axis=0) + rng.standard_normal((150 * len(shifts), 2))).T
    order = rng.permutation(len(x))
    shuffled = ist.mutual_information(x[order], y[order]).value
    assert ist.mutual_information(x, y).value == near(shuffled, 0.1)


@pytest.mark.parametrize(
    "scale",
    [
        lambda rng, rows: np.exp(0.7 * rng.standard_normal(rows)),
        lambda rng, rows: np.sqrt(rng.exponential(size=rows)),
        lambda rng, rows: rng.choice([1.0, 3.0], rows),
    ],
    ids=["log-normal", "Laplace", "two regimes"],
)
def test_a_shared_scale_of_any_law(rng, scale):
    log_scales = np.log(scale(rng, 200_000))

    def entropy(width):
        radii = log_scales + 0.5 * np.log(rng.chisquare(width, 200_000))
        area = math.log(2 * math.pi ** (width / 2) / math.gamma(width / 2))
        return stats.differential_entropy(radii) + width * radii.mean() + area

    truth = 6 * normal_information(0.5) + 2 * entropy(6) - entropy(12)
    x, noise = rng.standard_normal((2, 6000, 6)) * scale(rng, (6000, 1))
    found = ist.mutual_information(np.exp(x / 4), 0.5 * x + math.sqrt(0.75) * noise)
    assert found.value == pytest.approx(truth, rel=0.05)
    assert found.estimator.method == "SharedScale"


@pytest.mark.parametrize("idle", [0, 1, 6])
@pytest.mark.parametrize("rows", [3000, 25_000])
def test_local_values_follow_each_row_s_log_ratio(rng, rows, idle):
    x, noise = rng.standard_normal((2, rows))
    y = x**2 + 0.6 * noise
    others = rng.standard_normal((rows, idle))
    truth = (stats.norm.logpdf(noise) - np.log(square_density(y, 1, 0.6)))[:3000]

    for found in (
        ist.total_correlation(np.c_[x, others, y], local=True),
        ist.mutual_information(np.c_[x, others], y, local=True),
    ):
        assert np.corrcoef(found.local[:3000], truth)[0, 1] > 0.7


def test_local_values_of_a_wide_divergence_follow_the_log_ratio(rng):
    sample, reference = rng.standard_normal((2, 4000, 20))
    sample[:, 3] += 1
    local = ist.divergence(sample, reference, local=True).local
    assert np.corrcoef(local, sample[:, 3])[0, 1] > 0.9


def test_local_values_of_mixed_sources_follow_the_log_density(rng):
    sources = rng.laplace(size=(5000, 6))
    mixed = sources @ np.linalg.qr(rng.standard_normal((6, 6)))[0]
    local = ist.entropy(mixed, local=True).local
    assert np.corrcoef(local, np.abs(sources).sum(axis=1))[0, 1] > 0.8
