"""Late, wild and missing times, windows that outgrow their memory, and half-lives."""

import math
from datetime import timedelta

import infostream as ist
import numpy as np
import pytest
from signals import normal_information, normal_pair
from stream_cases import RAW, summary

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


def fed(stream, x, y, seconds, batch):
    for start in range(0, len(x), batch):
        part = slice(start, start + batch)
        stream.update(x[part], y[part], time=seconds[part])
    return stream


def assert_holds(stream, x, y, held):
    found = stream.estimate()
    assert found.n == held.sum()
    expected = ist.mutual_information(x[held], y[held], estimator=RAW)
    assert found.value == pytest.approx(expected.value, abs=1e-9)


@pytest.mark.parametrize("batch", [1, 53, 3000])
@pytest.mark.parametrize("delay", [0.2, 5, 50])
def test_rows_within_the_window_are_kept_in_any_order(rng, delay, batch):
    x, y = normal_pair(rng, 3000)
    seconds = np.arange(3000) / 10 - delay * rng.random(3000)
    stream = fed(ist.MutualInformation(estimator=RAW, window=MINUTE), x, y, seconds, batch)
    assert_holds(stream, x, y, seconds > seconds.max() - 60)
    assert stream.estimate().dropped == 0


@pytest.mark.parametrize("order", ["reversed", "shuffled"])
def test_a_table_within_one_window_may_come_in_any_order(rng, order):
    x, y = normal_pair(rng, 1000)
    seconds = np.linspace(59, 0, 1000) if order == "reversed" else 59 * rng.random(1000)
    stream = fed(ist.MutualInformation(estimator=RAW, window=MINUTE), x, y, seconds, 100)
    assert_holds(stream, x, y, np.ones(1000, bool))


@pytest.mark.parametrize("offset", [-86_400, 86_400, 4e9])
@pytest.mark.parametrize("wild", [slice(2500, 2510), slice(105, None, 10)], ids=["run", "device"])
def test_wild_times_cost_only_their_own_rows(rng, wild, offset):
    x, y = normal_pair(rng, 3000)
    seconds, is_wild = np.arange(3000) / 8, np.zeros(3000, bool)
    is_wild[wild] = True
    stream = ist.MutualInformation(estimator=RAW, window=MINUTE)
    fed(stream, x, y, seconds + offset * is_wild, 77)
    assert_holds(stream, x, y, (seconds > seconds[-1] - 60) & ~is_wild)
    assert stream.estimate().dropped == is_wild.sum()


def test_a_device_that_is_nearly_a_window_fast_does_not_shorten_it(rng):
    seconds = np.arange(3000) / 10 + 55 * (np.arange(3000) % 50 == 25)
    stream = fed(ist.MutualInformation(window=MINUTE), *normal_pair(rng, 3000), seconds, 77)
    assert 600 <= stream.estimate().n <= 615
    assert stream.estimate().dropped == 0


@pytest.mark.parametrize("batch", [1, 7, 1100])
def test_after_an_outage_the_value_is_stale_and_then_rests_on_every_new_row(rng, batch):
    x, y = normal_pair(rng, 1100)
    is_new = np.arange(1100) >= 1000
    seconds = np.arange(1100) / 10 + 86_400 * is_new
    stream = ist.MutualInformation(estimator=RAW, window=MINUTE)

    fed(stream, x[:1001], y[:1001], seconds[:1001], batch)
    assert "stale" in stream.estimate().flags
    stream = fed(ist.from_bytes(stream.to_bytes()), x[1001:], y[1001:], seconds[1001:], batch)
    assert_holds(stream, x, y, is_new)
    assert (stream.estimate().dropped, stream.estimate().flags) == (0, frozenset())


@pytest.mark.parametrize("back", [70, 3600, 10**9])
def test_rows_keep_their_ages_when_the_clock_is_set_back(rng, back):
    x, y = normal_pair(rng, 2000)
    seconds = np.arange(2000) / 8 - back * (np.arange(2000) >= 1400)
    stream = ist.MutualInformation(estimator=RAW, window=MINUTE)

    fed(stream, x[:1500], y[:1500], seconds[:1500], 33)
    assert 460 <= stream.estimate().n <= 500
    fed(stream, x[1500:], y[1500:], seconds[1500:], 33)
    assert_holds(stream, x, y, np.arange(2000) >= 1520)


def test_a_short_backlog_does_not_set_the_clock_back(rng):
    x, y = normal_pair(rng, 4000)
    is_old = (np.arange(4000) >= 3800) & (np.arange(4000) < 3900)
    seconds = np.arange(4000) - 86_400.0 * is_old
    stream = fed(ist.MutualInformation(estimator=RAW, window=HOUR), x, y, seconds, 100)
    assert_holds(stream, x, y, (np.arange(4000) >= 400) & ~is_old)


def test_a_merge_is_not_emptied_by_a_stream_with_only_a_wild_time(rng):
    tame, wild = ist.Entropy(window=MINUTE), ist.Entropy(window=MINUTE)
    tame.update(rng.random(500), time=np.arange(500) / 10)
    wild.update(0.5, time=4e9)
    found = ist.merge(wild, tame).estimate()
    assert (found.n, found.dropped) == (500, 1)


def test_lags_do_not_cross_a_step_back_in_time(rng):
    seconds = np.arange(200.0)
    seconds[[100, 101]] = 101, 100
    stream = fed(ist.TransferEntropy(window=HOUR), *normal_pair(rng, 200), seconds, 101)
    assert (stream.estimate().n, stream.estimate().dropped) == (197, 2)


def shares(stream):
    """Of rows that are 0 or 1, the lesser share, from their entropy."""
    grid = np.linspace(1e-6, 0.5, 5001)
    entropies = -grid * np.log(grid) - (1 - grid) * np.log1p(-grid)
    return np.interp(stream.estimate().value, entropies, grid)


def test_a_full_window_samples_its_whole_span():
    stream = ist.Entropy(window=HOUR, max_bytes=200_000)
    seconds = np.arange(540_000) / 100
    stream.update(seconds < 2520, time=seconds)
    assert "sampled" in stream.estimate().flags
    assert stream.nbytes <= 200_000
    assert stream.estimate().n == pytest.approx(360_000, rel=0.06)
    assert shares(stream) == pytest.approx(0.2, abs=0.025)


def test_a_window_holds_every_row_again_after_a_burst(rng):
    stream = ist.Entropy(window=MINUTE, max_bytes=200_000)
    stream.update(rng.random(500_000), time=np.linspace(0, 10, 500_000))
    stream.update(rng.random(2400), time=10 + np.arange(2400) / 8)
    assert (stream.retained, stream.estimate().n) == (480, 480)
    assert "sampled" not in stream.estimate().flags


@pytest.mark.parametrize("max_bytes", [None, 200_000])
@pytest.mark.parametrize("timed", [False, True])
def test_rows_of_two_half_lives_count_a_quarter(timed, max_bytes):
    half_life = timedelta(seconds=20_000) if timed else 20_000
    stream = ist.Entropy(half_life=half_life, max_bytes=max_bytes)
    numbers = np.arange(240_000)
    stream.update(numbers < 200_000, time=numbers if timed else None)
    assert stream.estimate().n == pytest.approx(20_000 / math.log(2), rel=0.1)
    assert shares(stream) == pytest.approx(0.25, abs=0.03)


def test_a_late_row_has_faded_as_much_as_one_of_its_age():
    stream = ist.Entropy(half_life=HOUR)
    is_late = np.arange(20_000) % 2
    stream.update(is_late, time=36_001 - 7200.0 * is_late)
    assert shares(stream) == pytest.approx(0.2, abs=0.015)


def test_a_half_life_follows_a_change_and_forgets_a_dead_sensor(rng):
    stream = ist.MutualInformation(half_life=2000)
    stream.update(*normal_pair(rng, 20_000, 0.1))
    stream.update(*normal_pair(rng, 20_000, 0.8))
    assert stream.estimate().value == pytest.approx(normal_information(0.8), abs=0.06)
    stream.update(np.full(40_000, np.nan), np.ones(40_000))
    assert stream.estimate().flags == {"not_ready"}


def test_half_lives_merge_as_of_the_newest():
    old, new = ist.Entropy(half_life=HOUR), ist.Entropy(half_life=HOUR)
    old.update(np.zeros(10_000), time=np.zeros(10_000))
    new.update(np.ones(10_000), time=np.full(10_000, 7200))
    merged = ist.merge(new, old)
    assert shares(merged) == pytest.approx(0.2, abs=0.015)
    assert summary(ist.from_bytes(merged.to_bytes()).estimate()) == summary(merged.estimate())


def test_a_half_life_must_make_sense():
    for options, message in [
        ({"half_life": 100, "window": 100}, "choose one"),
        ({"half_life": 0}, "half_life is 0"),
        ({"half_life": timedelta(0)}, "half_life is 0:00:00"),
    ]:
        with pytest.raises(ist.InputError, match=message):
            ist.Entropy(**options)
    with pytest.raises(ist.InputError, match="no common order"):
        ist.merge(ist.Entropy(half_life=100))
