"""Windows, traces, merges, and the forms of one row."""

import datetime
import math

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from signals import normal_information, normal_pair
from stream_cases import RAW, rows, summary

MINUTE = datetime.timedelta(minutes=1)


def test_trace_reads_when_seen_reaches_a_multiple(rng):
    x, y = normal_pair(rng, 1000)
    x[500:520] = np.nan
    traced, stepped = ist.MutualInformation(), ist.MutualInformation()
    values = np.r_[
        traced.trace(x[:130], y[:130], every=100), traced.trace(x[130:], y[130:], every=100)
    ]
    for end, expected in zip(range(100, 1001, 100), values, strict=True):
        stepped.update(x[end - 100 : end], y[end - 100 : end])
        assert stepped.estimate().value == expected
    assert ist.Pairwise().trace(rows(0, 50), every=20).shape == (2, 4, 4)
    assert ist.Pairwise().trace(rows(0, 50), every=99).shape == (0, 4, 4)
    with pytest.raises(ist.InputError, match="every"):
        traced.trace(x, y, every=0)


def test_a_row_window_counts_dropped_rows_so_a_dead_sensor_goes_stale(rng):
    stream = ist.MutualInformation(window=200)
    stream.update(*normal_pair(rng, 500))
    stream.update(np.full(150, np.nan), np.ones(150))
    assert (stream.estimate().n, stream.estimate().dropped, stream.seen) == (50, 150, 650)
    stream.update([None] * 50, np.ones(50))
    assert stream.estimate().flags == {"not_ready"}


TIMES = {
    "seconds": lambda t: t + 1.8e9,
    "integers": lambda t: t.astype(int) + 1_800_000_000,
    "datetime64": lambda t: t.astype(int).astype("M8[s]"),
    "index": lambda t: pd.to_datetime(t, unit="s"),
    "zoned series": lambda t: pd.Series(
        pd.to_datetime(t, unit="s", utc=True).tz_convert("Asia/Tokyo")
    ),
    "datetimes": lambda t: [
        datetime.datetime(2027, 1, 1) + datetime.timedelta(seconds=s) for s in t
    ],
}


@pytest.mark.parametrize("form", TIMES)
def test_a_time_window_holds_the_rows_younger_than_it(rng, form):
    (x, y), seconds = normal_pair(rng, 2000), np.sort(rng.integers(0, 500, 2000)).astype(float)
    stream = ist.MutualInformation(estimator=RAW, window=MINUTE)
    times = TIMES[form](seconds)
    stream.update(x[:-1], y[:-1], time=times[:-1])
    stream.update(x[-1], y[-1], time=list(times)[-1])
    young = seconds > seconds[-1] - 60
    assert stream.estimate().n == young.sum()
    assert stream.estimate().value == pytest.approx(
        ist.mutual_information(x[young], y[young], estimator=RAW).value, abs=1e-9
    )


def test_late_rows_are_kept_and_those_too_old_or_with_no_time_are_dropped():
    stream = ist.Entropy(window=MINUTE)
    stream.update(np.arange(7), time=[10, 10, 9, np.nan, 11, -50, 10.5])
    assert (stream.seen, stream.retained, stream.estimate().dropped) == (7, 5, 2)
    stream.update(np.nan, time=100)
    assert stream.retained == 0


def test_times_must_suit_the_window():
    for stream, time, message in [
        (ist.Entropy(window=MINUTE), None, "needs time="),
        (ist.Entropy(), [1, 2], "only used by a time window"),
        (ist.Entropy(window=MINUTE), [1], "2 rows and 1 times"),
        (ist.Entropy(window=MINUTE), [1.8e12, 1.8e12], "plain numbers are seconds"),
        (ist.Entropy(window=MINUTE), ["noon", "dusk"], "datetimes"),
        (
            ist.Entropy(window=MINUTE, missing="raise"),
            [1, np.nan],
            "time has a missing value at row 1",
        ),
    ]:
        with pytest.raises(ist.InputError, match=message):
            stream.update([1.0, 2.0], time=time)
        assert stream.seen == 0


@pytest.mark.parametrize("kind", [ist.Pairwise, ist.TotalCorrelation])
def test_one_row_of_a_table(kind):
    frame = pd.DataFrame(rows(0, 100), columns=list("abcd"))
    by_row, whole = kind(), kind()
    whole.update(frame)
    for record in frame[:99].to_dict("records"):
        by_row.update(record)
    by_row.update(frame.to_numpy()[99:])
    assert summary(by_row.estimate()) == summary(whole.estimate())
    with pytest.raises(ist.InputError, match=r"1-D.*\(1, d\)"):
        by_row.update(np.ones(4))


def test_a_gappy_channel_affects_only_its_own_pairs():
    table = rows(0, 3000)
    table[::2, 2], table[:, 3] = np.nan, np.nan
    stream, pair = ist.Pairwise(), ist.MutualInformation()
    stream.update(table)
    pair.update(table[:, 0], table[:, 1])
    matrix = stream.estimate()
    assert matrix[0, 1] == pair.estimate()
    assert (matrix[0, 2].n, matrix[0, 2].dropped, matrix[0, 3].flags) == (1500, 1500, {"not_ready"})
    assert matrix[0, 2].value == pytest.approx(normal_information(0.6), abs=0.06)


def test_labels_arrive_one_at_a_time_and_cannot_turn_into_numbers(rng):
    stream = ist.MutualInformation()
    stream.update(None, 0.0)
    for code in rng.integers(0, 2, 400):
        stream.update(["off", "on"][code], code + rng.random())
    assert stream.estimate().value == pytest.approx(math.log(2), abs=0.05)
    with pytest.raises(ist.InputError, match="holds numbers, but it held labels"):
        stream.update(1.0, 1.0)


def test_a_sensor_that_comes_unstuck_is_noticed(rng):
    stream = ist.MutualInformation(window=2000)
    stream.update(np.ones(5000), rng.random(5000))
    stream.update(*normal_pair(rng, 2000))
    assert stream.estimate().value == pytest.approx(normal_information(0.8), abs=0.07)


@pytest.mark.parametrize("sizes", [(300_000, 100_000), (200_000, 3000, 50_000), (9000,) * 20])
def test_merged_samples_weigh_each_stream_by_its_rows(rng, sizes):
    streams = [ist.MutualInformation(max_bytes=2**20) for _ in sizes]
    for level, (stream, n) in enumerate(zip(streams, sizes, strict=True)):
        stream.update(*np.add(normal_pair(rng, n, 0.6), 20 * (level % 3)))
    before = [stream.to_bytes() for stream in streams]
    merged = ist.merge(ist.merge(*streams[:2]), *streams[2:])
    shares = np.bincount(np.arange(len(sizes)) % 3, sizes) / sum(sizes)
    estimate = merged.estimate()
    assert estimate.value == pytest.approx(
        normal_information(0.6) - shares @ np.log(shares), abs=0.025
    )
    assert (merged.seen, estimate.n) == (sum(sizes), sum(sizes))
    assert "sampled" in estimate.flags
    assert 2**20 / 2 < merged.nbytes <= 2**20
    assert [stream.to_bytes() for stream in streams] == before
    merged.update(*normal_pair(rng, 1000))
    assert summary(ist.from_bytes(merged.to_bytes()).estimate()) == summary(merged.estimate())


def test_time_windows_merge_by_time(rng):
    (x, y), seconds = normal_pair(rng, 900), np.linspace(0, 100, 900)
    streams = [ist.MutualInformation(estimator=RAW, window=MINUTE) for _ in range(3)]
    for stream, part in zip(
        streams, (slice(0, 700, 2), slice(1, 700, 2), slice(700, None)), strict=True
    ):
        stream.update(x[part], y[part], time=seconds[part])
    merged, young = ist.merge(*streams), seconds > 40
    assert (merged.seen, merged.retained) == (900, young.sum())
    assert merged.estimate().value == pytest.approx(
        ist.mutual_information(x[young], y[young], estimator=RAW).value, abs=1e-9
    )


def test_a_stream_merges_with_itself(rng):
    stream = ist.Entropy()
    stream.update(rng.random(100))
    assert ist.merge(stream, stream).seen == 200


def test_merges_that_have_no_meaning(rng):
    narrow, wide = ist.Entropy(), ist.Entropy()
    narrow.update(rng.random(9))
    wide.update(rng.random((9, 2)))
    for streams, message in [
        ((), "no streams"),
        ((ist.Entropy(window=50),) * 2, "row windows"),
        ((ist.Entropy(), ist.MutualInformation()), "measure"),
        ((ist.Entropy(), ist.Entropy(seed=1)), "must agree"),
        ((narrow, wide), "columns"),
    ]:
        with pytest.raises(ist.InputError, match=message):
            ist.merge(*streams)


@pytest.mark.parametrize("wild_row", [0, 700])
@pytest.mark.parametrize("batch", [1, 7, 2000])
def test_a_wild_timestamp_does_not_make_later_rows_late(rng, wild_row, batch):
    (x, y), seconds = normal_pair(rng, 2000), np.arange(2000) / 10
    seconds[wild_row] = 4e9
    stream = ist.MutualInformation(estimator=RAW, window=MINUTE)
    for start in range(0, 2000, batch):
        stream.update(
            x[start : start + batch], y[start : start + batch], time=seconds[start : start + batch]
        )
        stream = ist.from_bytes(stream.to_bytes()) if start == wild_row else stream
    found = stream.estimate()
    assert (found.n, found.dropped) == (600, 1)
    assert found.value == pytest.approx(
        ist.mutual_information(x[-600:], y[-600:], estimator=RAW).value, abs=1e-9
    )


def test_disordered_times_give_one_answer_however_they_are_batched(rng):
    x = rng.standard_normal(3000)
    seconds = np.arange(3000) / 5 + rng.choice(
        [0, -3, -100, 500, np.nan], 3000, p=[0.9, 0.04, 0.04, 0.002, 0.018]
    )
    whole, by_row = ist.Entropy(window=MINUTE), ist.Entropy(window=MINUTE)
    values = [by_row.trace(value, time=time)[0] for value, time in zip(x, seconds, strict=True)]
    assert np.array_equal(whole.trace(x, time=seconds), values, equal_nan=True)
    assert whole.to_bytes() == by_row.to_bytes()
    assert np.isfinite(values).mean() > 0.9
