"""A monitor that is left running: standing changes, dead sensors, and what an operator can do."""

import copy
from datetime import timedelta

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from faults import REFERENCE, mixed, plant, split_fit


def first_blamed(events):
    return [event.channels[0].channel for event in events]


def opened_in(scan, first, end):
    return [event for event in scan.events if first <= event.start < end]


def offset(rows):
    rows[:, 1] += 6


def noisy(rows):
    rows[:, 1] *= 4


def stuck(rows):
    rows[:, 1] = rows[0, 1]


def huge(rows):
    rows[:, 1] += 1000


@pytest.mark.parametrize("phi", [0, 0.9])
@pytest.mark.parametrize("fault", [offset, noisy, stuck, huge])
def test_a_steady_fault_alarms_settles_and_ends(rng, fault, phi):
    monitor, rows = split_fit(plant(rng, 7000, 3, phi))
    fault(rows[100:3000])
    scan = monitor.update(rows)

    assert scan.alarm[150:850].mean() > 0.99
    assert np.mean(scan.state[1100:3000] == "changed") > 0.97
    assert "ok" not in scan.state[900:3000]
    assert np.mean(scan.state[4500:] == "ok") > 0.9

    [event] = [event for event in opened_in(scan, 0, 150) if event.settled]
    assert (event.channels[0].channel, event.settled) == (1, pytest.approx(950, abs=100))
    assert event.end >= 3000


def test_a_fault_that_keeps_moving_stays_in_alarm(rng):
    monitor, rows = split_fit(plant(rng, 22_000, 3, 0.5))
    rows[:, 1] += np.arange(len(rows)) / 200
    assert monitor.update(rows).alarm[600:].all()


@pytest.mark.parametrize(
    ("settle", "step", "rows"),
    [
        ("auto", None, 800),
        ("auto", 1, 800),
        ("auto", 60, 480),
        ("auto", 3600, 100),
        (200, None, 200),
        (timedelta(hours=5), 60, 300),
        (None, 60, None),
    ],
)
def test_settle_is_how_long_the_alarm_lasts(rng, settle, step, rows):
    time = None if step is None else step * np.arange(REFERENCE)
    monitor, later = split_fit(plant(rng, 4000, 3, 0), time=time, settle=settle)
    assert monitor.report.settle == rows
    alarms = monitor.update(later + np.array([0, 8, 0])).alarm.sum()
    assert alarms == pytest.approx(rows or len(later), rel=0.1)


@pytest.mark.parametrize(("channel", "by"), [(0, 8), (1, 8), (1, -25), (1, -7)])
def test_a_new_fault_is_judged_against_the_new_level(rng, channel, by):
    monitor, rows = split_fit(plant(rng, 5200, 3, 0))
    rows[100:, 1] += 14
    rows[3000:, channel] += by
    scan = monitor.update(rows)

    assert first_blamed(opened_in(scan, 3000, 3010)) == [channel]
    assert scan.alarm[3010:3070].all()
    assert opened_in(scan, 100, 105)[0].end is None


def test_a_fault_during_an_alarm_opens_its_own_event(rng):
    monitor, rows = split_fit(plant(rng, 2700, 4, 0))
    rows[100:, 0] += 4
    rows[500:520, 3] += 10
    first, second = opened_in(monitor.update(rows), 100, 520)
    assert first_blamed([first, second]) == [0, 3]
    assert (first.end, second.start, second.end) == (None, 500, pytest.approx(535, abs=15))
    assert 3 not in [finding.channel for finding in first.channels]


def test_endless_changes_keep_few_events_open(rng):
    monitor, rows = split_fit(plant(rng, 14_000, 2, 0), settle=100)
    rows[:, 0] += 10 * 1.5 ** (np.arange(len(rows)) // 300)
    assert monitor.update(rows).state[-1] == "changed"
    assert monitor.status().events >= 40
    assert len(monitor.status().open_events) == 16


@pytest.mark.parametrize("seen", [300, 1500])
@pytest.mark.parametrize("fault", [offset, noisy, stuck])
def test_accept_makes_a_departure_normal(rng, fault, seen):
    monitor, rows = split_fit(mixed(rng, 6000))
    fault(rows[100:])
    monitor.update(rows[:seen])
    standing = monitor.status().open_events
    monitor.accept()
    assert monitor.status().open_events == ()

    scan = monitor.update(rows[seen:])
    closed = [event.number for event in scan.events if event.start < seen and event.end]
    assert closed == [event.number for event in standing]
    assert np.mean(scan.state == "ok") > 0.9


def test_an_accepted_level_is_watched_as_closely_as_the_old(rng):
    monitor, rows = split_fit(mixed(rng, 4500))
    before = monitor.report.channels[1].limits
    rows[:, 1] += 30
    monitor.update(rows[:1500])
    monitor.accept()
    assert monitor.report.channels[1].limits == pytest.approx(np.add(before, 30), abs=0.7)

    rows[2200:, 4] += 1.5
    scan = monitor.update(rows[1500:])
    assert scan.alarm[750:].all()
    assert scan.events[-1].channels[0].channel == 4


def test_nothing_is_learned_until_accept(rng):
    monitor, rows = split_fit(plant(rng, 9000, 3, 0))
    rows[100:1500, 0] += 6
    rows[6000:, 0] += 6
    assert monitor.update(rows).alarm[6020:6700].all()


@pytest.mark.parametrize("lost", [slice(None), 0])
@pytest.mark.parametrize("seen", [200, 1200])
def test_losing_data_does_not_close_an_event(rng, lost, seen):
    monitor, rows = split_fit(plant(rng, 5000, 3, 0))
    rows[100:, 0] += 10
    rows[seen:, lost] = np.nan
    scan = monitor.update(rows)
    assert opened_in(scan, 100, 105)[0].end is None
    assert scan.state[-1] == "no_data"


def test_a_sensor_that_dies_opens_an_event(rng):
    monitor, rows = split_fit(plant(rng, 2600, 3, 0))
    rows[100:110, 0] = np.nan
    rows[200:500, 2] = np.nan
    [event] = monitor.update(rows).events
    assert (event.start, event.end) == (249, 500)
    assert str(event.channels[0]) == "2: missing (rows without a reading 300, expected 0)"


@pytest.mark.parametrize("value", [50, np.nan])
@pytest.mark.parametrize("seen", [300, 1200])
def test_a_muted_channel_is_ignored_until_unmuted(rng, value, seen):
    monitor, rows = split_fit(mixed(rng, 4000))
    rows[100:, 2] += value
    monitor.update(rows[:seen])
    monitor.mute(2)
    monitor = copy.copy(monitor)
    assert monitor.status().muted == (2,)

    scan = monitor.update(rows[seen:1800])
    assert np.mean(scan.state[250:] == "ok") > 0.95
    assert all(event.end for event in scan.events if event.start < seen)

    monitor.unmute("2")
    assert 2 in first_blamed(monitor.update(rows[1800:]).events)


def test_refit_keeps_the_events_and_their_numbers(rng):
    data = pd.DataFrame(plant(rng, 6000, 3, 0), columns=["a", "b", "c"])
    data.loc[REFERENCE:, "b"] += 6
    monitor = ist.Monitor.fit(data[:REFERENCE], limits={"a": (-9, 9)})
    monitor.update(data[REFERENCE:4000])
    before = monitor.status()

    monitor.refit(data[REFERENCE:4000][["c", "b", "a"]])
    assert np.mean(monitor.report.channels["b"].limits) == pytest.approx(6, abs=0.2)
    data.loc[4100, "a"] = 10
    *old, new = monitor.update(data[4000:4200]).events
    assert [event.number for event in old] == [event.number for event in before.open_events]
    assert all(event.end for event in old)
    assert (new.number, new.start, new.channels[0].symptom) == (before.events, 2100, "limit")


def test_a_refused_call_changes_nothing(rng):
    monitor, rows = split_fit(plant(rng, 2200, 3, 0))
    monitor.update(rows + 5)
    before = monitor.to_bytes()
    with pytest.raises(ist.InputError, match='channels names "7"'):
        monitor.mute(0, 7)
    with pytest.raises(ist.InputError, match="2 columns"):
        monitor.refit(rows[:, :2])
    assert monitor.to_bytes() == before
