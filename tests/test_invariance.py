"""What must not change the default's value, on seeded problems of every kind."""

import math

import infostream as ist
import numpy as np
import pandas as pd
import polars as pl
import pytest

ROWS = 1500
SEEDS = range(3)


def linked(rng):
    x, noise = rng.standard_normal((2, ROWS, 1))
    return ist.mutual_information, {"x": x, "y": x + rng.uniform(0.5, 2) * noise}


def curved(rng):
    x, noise = rng.standard_normal((2, ROWS, 1))
    return ist.mutual_information, {"x": x, "y": x**2 + rng.uniform(0.7, 1.5) * noise}


def vectors(rng):
    x, noise = rng.standard_normal((2, ROWS, 2))
    return ist.mutual_information, {"x": x, "y": x + rng.uniform(1, 2) * noise}


def sites(rng):
    count = rng.integers(3, 30)
    site = rng.integers(0, count, (ROWS, 1))
    reading = 1.5 * rng.standard_normal(count)[site] + rng.standard_normal((ROWS, 1))
    return ist.mutual_information, {"x": site, "y": reading}


def conditioned(rng):
    given = rng.standard_normal((ROWS, 3))
    x, noise = rng.standard_normal((2, ROWS, 1))
    cause = given[:, [rng.integers(3)]] ** 2
    return ist.mutual_information, {"x": cause + x, "y": cause + x + 2 * noise, "given": given}


def together(rng):
    data = rng.standard_normal((ROWS, 3)) + rng.standard_normal((ROWS, 1))
    return ist.total_correlation, {"data": data}


def spread(rng):
    return ist.entropy, {"x": rng.standard_normal((ROWS, rng.integers(1, 6)))}


def shifted(rng):
    sample, reference = rng.standard_normal((2, ROWS, rng.integers(1, 4)))
    sample[:, 0] += rng.uniform(0, 1)
    return ist.divergence, {"sample": sample, "reference": reference}


DEPENDENCES = [linked, curved, vectors, sites, conditioned, together]
PROBLEMS = [*DEPENDENCES, spread, shifted]


def draw(problem, seed):
    rng = np.random.default_rng([seed, *problem.__name__.encode()])
    return rng, *problem(rng)


def on_rows(arguments, rows):
    return {name: data if name == "reference" else data[rows] for name, data in arguments.items()}


def on_numbers(arguments, change):
    return {
        name: change(data) if data.dtype.kind == "f" else data for name, data in arguments.items()
    }


def about(value, errors):
    return pytest.approx(value, abs=errors / math.sqrt(ROWS))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_order_of_independent_rows(problem, seed):
    rng, measure, arguments = draw(problem, seed)
    table = np.hstack([data for name, data in arguments.items() if name != "reference"])
    noisy = table[:, 0] + 0.3 * rng.standard_normal(ROWS)
    orders = [
        rng.permutation(ROWS),
        *np.argsort(table, axis=0, kind="stable").T,
        np.lexsort(table.T[::-1]),
        np.argsort(table.sum(axis=1)),
        np.argsort(noisy),
        np.lexsort([table[:, 0], np.arange(ROWS) // 200]),
    ]

    value = measure(**arguments).value
    for rows in orders:
        assert measure(**on_rows(arguments, rows)).value == about(value, 2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_copies_and_holds(problem, seed):
    rng, measure, arguments = draw(problem, seed)
    rows = np.arange(ROWS)
    times = rng.integers(2, 30)
    value = measure(**arguments).value

    for copied in np.tile(rows, times), np.repeat(rows, times):
        assert measure(**on_rows(arguments, copied)).value == about(value, 1)
    for copied in rng.choice(rows, times * ROWS), np.repeat(rows, rng.integers(5, 15, ROWS)):
        assert measure(**on_rows(arguments, copied)).value == about(value, 4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_units(problem, seed):
    rng, measure, arguments = draw(problem, seed)
    scale = 10 ** rng.uniform(-9, 9)
    volume = arguments["x"].shape[1] * math.log(scale) if measure is ist.entropy else 0

    found = measure(**on_numbers(arguments, lambda data: scale * (data + 1000)))
    assert found.value == pytest.approx(measure(**arguments).value + volume, abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("problem", [*DEPENDENCES, shifted])
@pytest.mark.parametrize("bend", [np.exp, np.sinh, np.cbrt, np.negative, np.float32])
def test_monotone_maps(problem, seed, bend):
    _, measure, arguments = draw(problem, seed)
    assert measure(**on_numbers(arguments, bend)).value == about(measure(**arguments).value, 3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("problem", [linked, curved, vectors, conditioned, shifted])
@pytest.mark.parametrize("derive", [lambda v: 1.8 * v + 32, np.exp, np.square, np.zeros_like])
def test_redundant_columns(problem, seed, derive):
    _, measure, arguments = draw(problem, seed)
    wider = on_numbers(arguments, lambda data: np.c_[data, derive(data[:, 0])])
    assert measure(**wider).value == about(measure(**arguments).value, 4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_order_of_columns(problem, seed):
    _, measure, arguments = draw(problem, seed)
    rounded = on_numbers(arguments, lambda data: np.round(data, 1))
    for given in arguments, rounded:
        reverse = {name: data[:, ::-1] for name, data in given.items()}
        if "y" in given:
            reverse["x"], reverse["y"] = reverse["y"], reverse["x"]
        value = measure(**given).value
        expected = value if problem in DEPENDENCES else about(value, 2)
        assert measure(**reverse).value == expected


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_containers(problem, container):
    _, measure, arguments = draw(problem, 0)
    wrapped = {name: container(data) for name, data in arguments.items()}
    assert measure(**wrapped) == measure(**arguments)
