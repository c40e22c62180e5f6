"""What real plants have: dirty references, modes, loads, days, delays and slow sensors."""

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from faults import REFERENCE, mixed, plant, split_fit

# Some of these references have their faults in the last fifth.
pytestmark = pytest.mark.filterwarnings("ignore::infostream.UnsteadyReferenceWarning")


def assert_finds(scan, fault, channel):
    """Most of the fault is in alarm and little else, and its main event blames the channel."""
    assert scan.alarm[fault].mean() > 0.8
    assert scan.alarm[: fault.start].mean() < 0.02
    during = [event for event in scan.events if (event.end or len(scan)) > fault.start]
    assert max(during, key=lambda event: event.score).channels[0].channel == channel


@pytest.mark.parametrize("length", [1, 3, 10])
def test_a_short_fault_within_a_channels_range_is_caught(rng, length):
    monitor, rows = split_fit(mixed(rng, 2400))
    rows[300 : 300 + length, 5] += 2.5 * rows[:, 5].std()
    scan = monitor.update(rows)
    assert scan.alarm[300 : 300 + length].any()
    assert scan.events[-1].channels[0].channel == 5
    assert scan.channel_scores[300 + length - 1].argmax() == 5


@pytest.mark.parametrize(
    ("rows", "columns", "value"),
    [
        (1234, 0, -9999),
        (1234, 0, np.inf),
        (1234, 0, 150),
        (slice(5, None, 400), 0, [1e3, -400, 3e4, 1e30, 170]),
        (slice(5, None, 20), 0, -9999),
        (slice(700, 1200), slice(None), 0),
        (slice(700, 1200), slice(None), 100.5),
        (slice(700, 1200), slice(None), np.nan),
    ],
)
def test_a_dirty_reference_neither_blinds_nor_inflames(rng, rows, columns, value):
    data = 100 + plant(rng, 4000, 4, 0.5)
    data[:REFERENCE][rows, columns] = value
    monitor, later = split_fit(data)
    later[1500:1700, 0] += 3
    assert_finds(monitor.update(later), slice(1500, 1700), 0)
    assert monitor.report.channels[0].limits == pytest.approx((98.5, 101.5), abs=0.6)
    assert monitor.report.channels[0].readings < REFERENCE


def test_a_habitual_sentinel_is_no_reading(rng):
    data = plant(rng, 2200, 2, 0)
    data[::20, 0] = -9999
    monitor, rows = split_fit(data)
    assert monitor.report.channels[0].set_aside == 100
    assert monitor.update(rows).state[99:102].tolist() == ["ok", "no_data", "ok"]


def test_a_reference_that_ends_in_a_fault_warns(rng):
    healthy = plant(rng, 2000, 4, 0.5)
    assert ist.Monitor.fit(healthy).report.held_out_rate < 0.05
    healthy[1800:, 0] += 5
    with pytest.warns(ist.UnsteadyReferenceWarning, match="last fifth"):
        report = ist.Monitor.fit(healthy).report
    assert report.held_out_rate == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2027-01-01", periods=4000, freq="s"),
        1.8e9 + np.cumsum(np.random.default_rng(0).exponential(size=4000)),
        np.arange(4000),
    ],
)
def test_a_time_column_is_not_a_sensor(rng, times):
    monitor, rows = split_fit(pd.DataFrame({"when": times, "flow": plant(rng, 4000, 1, 0)[:, 0]}))
    assert monitor.report.channels["when"].traits == ("time",)
    assert monitor.update(rows).alarm.mean() < 0.01


@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_an_infinite_reading_is_its_channels_fault(rng, value):
    monitor, rows = split_fit(mixed(rng, 2300))
    rows[100, 3] = value
    scan = monitor.update(rows)
    assert_finds(scan, slice(100, 101), 3)
    assert np.isfinite(scan.score).all()
    assert not scan.alarm[150:].any()


@pytest.mark.parametrize("names", [["idle", "low", "high"], [0, 1, 2]])
@pytest.mark.parametrize("stay", [90, 700])
def test_a_fault_within_one_of_three_modes(rng, names, stay):
    mode = np.arange(4000) // stay % 3
    spread = np.array([0.2, 1, 3])[mode, None]
    data = pd.DataFrame(40 * mode[:, None] + spread * plant(rng, 4000, 3, 0.5), columns=[*"abc"])
    data["mode"] = np.array(names)[mode]
    monitor, rows = split_fit(data, context="mode")

    start = 200 + np.flatnonzero(mode[REFERENCE + 200 :] == 0)[0]
    rows.iloc[start : start + 40, 1] += 8 * 0.2
    scan = monitor.update(rows)
    assert_finds(scan, slice(start, start + 40), "b")
    assert scan.expected[:, 0] == pytest.approx(40 * mode[REFERENCE:], abs=1.5)
    assert monitor.update(rows[:1].assign(mode=2 * names[2])).state[0] == "no_data"


def test_a_load_explains_a_curve(rng):
    wind = 8 + 3 * plant(rng, 4000, 1, 0.9)[:, 0]
    power = 2000 / (1 + np.exp(9 - wind))
    data = pd.DataFrame({"wind": wind, "power": power + 20 * rng.standard_normal(4000)})
    monitor, rows = split_fit(data, context=["wind"])
    assert monitor.report.unwatched == ("wind",)

    rows.iloc[1500:1700, 1] -= 80
    scan = monitor.update(rows)
    assert_finds(scan, slice(1500, 1700), "power")
    assert np.abs(scan.expected[:, 1] - power[REFERENCE:]).mean() < 10


@pytest.mark.parametrize(("weekend", "hour"), [(1, "2027-03-03 01:00"), (0, "2027-03-06 10:00")])
def test_a_working_level_outside_working_hours_is_a_fault(rng, weekend, hour):
    time = pd.date_range("2027-01-04", periods=9000, freq="10min")
    is_busy = (time.hour >= 8) & (time.hour < 18) & ((time.day_of_week < 5) | bool(weekend))
    data = plant(rng, 9000, 2, 0) + np.outer(is_busy, [12, 0])
    monitor = ist.Monitor.fit(data[:8000], time=time[:8000])
    assert [channel.traits for channel in monitor.report.channels.values()] == [("seasonal",), ()]

    start = time.get_loc(hour) - 8000
    rows = data[8000:]
    rows[start : start + 30, 0] += 12
    assert_finds(monitor.update(rows, time[8000:]), slice(start, start + 30), 0)
    with pytest.raises(ist.InputError, match="pass time="):
        monitor.update(rows)


@pytest.mark.parametrize("phi", [0, 0.9, 0.97])
@pytest.mark.parametrize("shape", [np.negative, np.square])
def test_a_broken_relation_with_a_delay(rng, phi, shape):
    data = plant(rng, 3000, 5, phi)
    driver = np.concatenate([np.roll(data[:, 3], 5)[:2500], data[2500:, 1]])
    data[:, 1] = shape(driver) + 0.1 * rng.standard_normal(3000)
    monitor, rows = split_fit(data)
    assert monitor.report.delays[3, 1] == 5

    scan = monitor.update(rows)
    assert_finds(scan, slice(500, 1000), 1)
    assert (3, 1) in [(pair.source, pair.channel) for e in scan.events for pair in e.pairs]


def test_a_slow_sensor_is_watched_between_its_readings(rng):
    data = plant(rng, 4000, 3, 0.5)
    data[np.arange(4000) % 10 > 0, 2] = np.nan
    monitor, rows = split_fit(data)
    assert monitor.report.channels[2].traits == ("slow",)

    rows[1000:1200, 2] += 6
    rows[1700:, 2] = np.nan
    scan = monitor.update(rows)
    assert_finds(scan, slice(1000, 1200), 2)
    assert "no_data" not in scan.state[:1700]
    assert scan.events[-1].channels[0].symptom == "missing"


def test_a_row_may_name_only_some_channels(rng):
    healthy = dict(zip("abc", plant(rng, 1000, 3, 0).T, strict=True))
    some = ist.Monitor.fit(healthy).update({"c": 9.0})
    whole = ist.Monitor.fit(healthy).update({"a": None, "b": None, "c": 9.0})
    np.testing.assert_array_equal(some.channel_scores, whole.channel_scores)


def test_a_fixed_limit_holds_where_the_learned_one_is_wide(rng):
    heat = 50 + np.cumsum(0.3 * rng.standard_normal(REFERENCE))
    heat += 58 - heat.max()
    monitor = ist.Monitor.fit({"heat": heat}, limits={"heat": (None, 62)})
    assert monitor.report.channels["heat"].limits[1] == pytest.approx(62)

    ramp = np.minimum(heat[-1] + np.arange(4000) / 100, 63) + 0.1 * rng.standard_normal(4000)
    assert monitor.update({"heat": ramp}).alarm[ramp > 62].all()
    monitor.accept()
    finding = monitor.update({"heat": 63.0}).events[-1].channels[0]
    assert str(finding) == "heat: limit (reading 63, limit 62)"


def test_the_reported_limits_are_where_the_alarm_starts(rng):
    monitor, rows = split_fit(300 + 5 * plant(rng, 2400, 1, 0))
    _, high = monitor.report.channels[0].limits
    for share, is_alarm in (0.5, False), (1.5, True):
        monitor.reset()
        assert monitor.update(rows + share * (high - 300)).alarm[-1] == is_alarm


def test_expected_values_follow_the_other_channels(rng):
    monitor, rows = split_fit(mixed(rng, 2500))
    truth = rows[:, 2].copy()
    rows[:250, 2] += 9
    rows[250:, 2] = np.nan
    scan = monitor.update(rows)
    assert np.std(scan.expected[:, 2] - truth) < 0.4
    assert scan.channel_scores[-1] == pytest.approx(
        list(monitor.status().channel_scores.values()), nan_ok=True
    )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"context": "c"}, ist.InputError, 'context names "c"'),
        ({"context": ["a", "b"]}, ist.InputError, "nothing to watch"),
        ({"context": 1.5}, TypeError, "must name columns"),
        ({"limits": {"c": (0, 1)}}, ist.InputError, 'limits names "c"'),
        ({"limits": {"a": (1, 0)}}, ist.InputError, "must be the lower"),
        ({"limits": {"a": 5}}, TypeError, r"\(low, high\)"),
        ({"limits": {"a": (0, 1)}, "context": "a"}, ist.InputError, "not watched"),
        ({"settle": 0}, ist.InputError, "must be positive"),
        ({"settle": "8h"}, ist.InputError, "settle is '8h'"),
        ({"settle": np.timedelta64(8, "h")}, ist.InputError, "pass time="),
    ],
)
def test_bad_options_are_refused(rng, options, error, message):
    with pytest.raises(error, match=message):
        ist.Monitor.fit({"a": rng.random(1000), "b": rng.random(1000)}, **options)
