"""Dates, durations and ids are whole numbers, however large, so their entropy is discrete."""

import datetime

import infostream as ist
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

DAY = np.datetime64("2020-01-01")
HASHES = np.random.default_rng(0).integers(0, 2**64, 500, np.uint64)

# Each gives a distinct value for each small code.
COLUMNS = {
    "days": lambda k: DAY + k,
    "days over decades": lambda k: DAY + 37 * k * k,
    "months": lambda k: np.datetime64("1999-05") + k,
    "days before 1677": lambda k: np.datetime64("1492-10-12") + k,
    "an open end": lambda k: np.where(k == 0, np.datetime64("9999-12-31"), DAY + k),
    "date objects": lambda k: (DAY + k).astype(datetime.date).tolist(),
    "zoned midnights": lambda k: pd.DatetimeIndex(DAY + 30 * k).tz_localize("Europe/Paris"),
    "polars dates": lambda k: pl.Series(DAY + k),
    "arrow dates": lambda k: pa.array(DAY + k),
    "nanoseconds": lambda k: DAY.astype("M8[ns]") + k,
    "long durations": lambda k: (200 * k).astype("m8[D]"),
    "serial ids": lambda k: 2**62 + k,
    "ids that floats hold exactly": lambda k: 2**60 + 4096 * k,
    "ids up to 2^53": lambda k: 2**53 - k,
    "ids from two ranges": lambda k: np.where(k % 2, 2**62, -(2**62)) + k,
    "hashes": lambda k: HASHES[k],
    "128-bit ids": lambda k: [int(word) ** 2 for word in HASHES[k]],
}


@pytest.mark.parametrize("levels", [1, 7, 60])
@pytest.mark.parametrize("kind", COLUMNS)
def test_the_entropy_is_that_of_the_codes(rng, kind, levels):
    codes = rng.integers(0, levels, 5000)
    expected = pytest.approx(ist.entropy(codes).value, abs=0.01)
    assert ist.entropy(COLUMNS[kind](codes)).value == expected

    stream = ist.Entropy()
    for part in np.array_split(codes, 7):
        stream.update(COLUMNS[kind](part))
    assert ist.from_bytes(stream.to_bytes()).estimate(recompute=True).value == expected
    assert stream.estimate().value == pytest.approx(expected.expected, abs=0.03)


def test_a_date_beside_a_reading_adds_its_discrete_entropy(rng):
    days, reading = rng.integers(0, 7, 5000), rng.standard_normal(5000)
    found = ist.entropy({"day": DAY + 50 * days, "reading": reading})
    assert found.value == pytest.approx(np.log(7) + 1.419, abs=0.05)


def test_dates_that_seldom_repeat_are_counted_in_days(rng):
    found = ist.entropy(DAY + rng.integers(0, 20_000, 3000))
    assert found.value == pytest.approx(np.log(20_000), abs=0.1)


def test_a_resolution_is_still_in_nanoseconds(rng):
    day = 86_400e9
    found = ist.entropy(DAY + rng.integers(0, 1000, 5000), resolution=day)
    assert found.value == pytest.approx(np.log(1000 * day), abs=0.05)


def test_large_floats_are_still_continuous(rng):
    found = ist.entropy(1e20 * rng.standard_normal(5000))
    assert found.value == pytest.approx(1.419 + np.log(1e20), abs=0.05)
