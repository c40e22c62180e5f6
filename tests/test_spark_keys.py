"""What one key does with its micro-batches, with no Spark. The queries are in test_spark.py."""

from datetime import timedelta
from functools import partial

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from infostream._spark_keys import NO_ORDER, KeyState, scan_rows, trace_rows, visit

TRACE = partial(trace_rows, [["x"]], [], 1)
START = 1_800_000_000_000_000


def rows(order, **columns):
    x = np.random.default_rng(0).standard_normal(len(order))
    return pd.DataFrame({"order": np.array(order, np.int64), "tie": 0, "channel0": x, **columns})


def late_rows(*batches, state=None):
    state = state or KeyState(ist.Entropy().to_bytes())
    for order in batches:
        state, _ = visit(state, rows(order), ["x"], TRACE)
    return state.late


def in_batches(order, size):
    return np.split(order, range(size, len(order), size))


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("places", [[0], [1], [150], [150, 151, 152], range(5, 300, 10)])
@pytest.mark.parametrize("ahead", [10**9, 10**15, 2**62])
def test_wild_times_make_no_other_row_late(size, places, ahead):
    order = START + 10**6 * np.arange(300)
    order[places] += ahead
    assert late_rows(*in_batches(order, size)) == 0


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("spacing", ["even", "random", "bursts", "outage"])
def test_stragglers_are_late(rng, size, spacing):
    steps = {
        "even": np.ones(300, int),
        "random": 1 + rng.exponential(1000, 300).astype(int),
        "bursts": np.where(np.arange(300) % 10, 1, 10**6),
        "outage": np.where(np.arange(300) == 200, 10**12, 1),
    }[spacing]
    order = START + steps.cumsum()
    stragglers = [order[-2]], [0, order[5], NO_ORDER], order[210:290], [order[-2]]
    assert late_rows(*in_batches(order, size), *stragglers, [order[-1]]) == 85


@pytest.mark.parametrize("size", [1, 7, 100])
def test_a_clock_that_is_set_back_is_followed(size):
    before, after = 10**9 + np.arange(200), np.arange(500)
    assert late_rows(before, *in_batches(after, size)) < 16


def test_a_state_with_only_a_wild_clock_recovers():
    stuck = KeyState(ist.Entropy().to_bytes(), 2**62, 0)
    assert late_rows(np.arange(10), np.arange(10, 100), state=stuck) == 10


def test_infinite_values_are_counted_and_stop_nothing(rng):
    x = rng.standard_normal(200)
    x[[3, 150]] = np.inf, -np.inf
    clean = np.where(np.isinf(x), np.nan, x)

    state = KeyState(ist.Entropy().to_bytes())
    for part in np.split(np.arange(200), 2):
        state, emitted = visit(state, rows(part, channel0=x[part]), ["x"], TRACE)
    assert set(emitted["infinite"]) == {2}
    np.testing.assert_array_equal(emitted["value"], ist.Entropy().trace(clean)[100:])

    monitor = ist.Monitor.fit({"x": rng.standard_normal(3000)}, 20)
    _, emitted = visit(KeyState(monitor.to_bytes()), rows(range(200), channel0=x), ["x"], scan_rows)
    assert list(np.flatnonzero(emitted["infinite"])) == [3, 150]
    np.testing.assert_array_equal(emitted["score"], monitor.update({"x": x}).score)
    assert emitted["alarm"][[3, 150]].all()


@pytest.mark.parametrize(
    ("unit", "wild"),
    [("seconds", np.inf), ("seconds", 1e13), ("micros", 2**60), ("micros", np.nan)],
)
def test_a_time_out_of_range_is_read_as_missing(rng, unit, wild):
    frame = rows(range(100), **{unit: [wild if row == 50 else row for row in range(100)]})
    state, _ = visit(KeyState(ist.Entropy(window=timedelta(1)).to_bytes()), frame, ["x"], TRACE)
    estimate = ist.from_bytes(state.snapshot).estimate()
    assert (estimate.n, estimate.dropped) == (99, 1)

    monitor = ist.Monitor.fit({"x": rng.standard_normal(3000)}, 20)
    state, _ = visit(KeyState(monitor.to_bytes()), frame, ["x"], scan_rows)
    assert ist.from_bytes(state.snapshot).seen == 100


def test_changed_rows_and_dead_sensors_carry_their_events(rng):
    healthy, x, y = rng.standard_normal((3, 1000))
    monitor = ist.Monitor.fit({"x": healthy, "y": healthy[::-1]}, 20, settle=100)
    x[100:] += 9
    y[800:] = np.nan
    frame = rows(range(1000), channel0=x, channel1=y)
    _, emitted = visit(KeyState(monitor.to_bytes()), frame, ["x", "y"], scan_rows)

    picked = [150, 700, 999]
    assert list(emitted["state"][picked]) == ["alarm", "changed", "no_data"]
    assert [channels[0] for channels in emitted["channels"][picked]] == ["x", "x", "y"]
    assert emitted["event"][150] == emitted["event"][700] < emitted["event"][999]
