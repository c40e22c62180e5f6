"""What the monitor detects, whom it blames, and when it stays quiet."""

from datetime import timedelta

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from faults import (
    CULPRIT,
    FAULTS,
    ONSET,
    PARTNER,
    REFERENCE,
    diagnose,
    false_alarms,
    faulty_plant,
    mixed,
    plant,
    split_fit,
)
from signals import held

PLANTS = [(8, 0), (8, 0.9), (8, 0.99), (50, 0), (50, 0.9), (50, 0.99)]


def cycles(rng, periods, rows=8000):
    phases = 2 * np.pi * (np.arange(rows)[:, None] / periods + rng.random(len(periods)))
    return np.sin(phases) + 0.1 * rng.standard_normal(phases.shape)


@pytest.mark.parametrize(("width", "phi"), PLANTS)
def test_false_alarms_stay_under_the_rate(rng, width, phi):
    assert np.mean([false_alarms(rng, width, phi) for _ in range(4)]) <= 0.01


def test_a_higher_rate_gives_lower_thresholds():
    low, high = (
        false_alarms(np.random.default_rng(1), 8, 0.9, 40_000, rate) for rate in (0.005, 0.2)
    )
    assert low <= 0.005 < high <= 0.2


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: held(plant(rng, 8000, 8, 0.9), 10),
        lambda rng: np.round(plant(rng, 8000, 8, 0.9)),
        lambda rng: (rng.random((8000, 8)) < 0.02).astype(int),
        lambda rng: rng.standard_t(4, (8000, 8)),
        lambda rng: plant(rng, 8000, 3, 0.5)[:, [0, 1, 2, 0]],
        lambda rng: np.where(rng.random((8000, 8)) < 0.1, np.nan, mixed(rng, 8000)),
        lambda rng: cycles(rng, rng.uniform(20, 400, 8)),
        lambda rng: cycles(rng, np.full(8, 288)),
        lambda rng: (rng.random((8000, 8)) < 0.005) * rng.exponential(size=(8000, 8)),
        lambda rng: np.cumsum(rng.random((8000, 8)) < 0.02, axis=0) % 2,
    ],
    ids=[
        "held",
        "coarse",
        "rare",
        "heavy-tailed",
        "duplicated",
        "gappy",
        "cycles",
        "daily",
        "mostly-zero",
        "on-off",
    ],
)
@pytest.mark.filterwarnings("ignore::infostream.UnsteadyReferenceWarning")
def test_awkward_healthy_channels_stay_under_the_rate(rng, make):
    fits = [split_fit(make(rng)) for _ in range(5)]
    assert np.mean([monitor.update(rows).alarm.mean() for monitor, rows in fits]) <= 0.01


def test_cycles_that_slowly_part_are_not_related(rng):
    monitor, rows = split_fit(cycles(rng, np.array([100, 100.4, 50.1])))
    assert not monitor.report.links
    assert monitor.update(rows).alarm.mean() <= 0.01


def test_cycles_that_keep_in_step_check_each_other(rng):
    monitor, rows = split_fit(cycles(rng, np.full(6, 288), 2500))
    rows[100:, 2] += 0.7
    scan = monitor.update(rows)
    assert scan.alarm[150:].mean() > 0.9
    assert [event.channels[0].channel for event in scan.events if event.end is None] == [2]


def test_a_drift_that_goes_on_is_not_a_fault(rng):
    time = np.arange(10_000) / 2000
    trends = np.column_stack([20 * time, -10 * np.minimum(time, 1.5), 10 * np.sqrt(time + 1)])
    monitor, rows = split_fit(trends + 0.3 * plant(rng, 10_000, 3, 0.5))
    assert monitor.update(rows).alarm.mean() <= 0.01


def test_drifting_twins_still_check_each_other(rng):
    shared = np.arange(2500) / 200 + plant(rng, 2500, 1, 0.9)[:, 0]
    monitor, rows = split_fit(shared[:, None] + 0.1 * rng.standard_normal((2500, 3)))
    rows[:, 1] += np.linspace(0, 1, 500)
    finding = monitor.update(rows).events[-1].channels[0]
    assert (finding.channel, finding.symptom) == (1, "relation")


@pytest.mark.parametrize(("width", "phi"), PLANTS)
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_blamed_on_its_channel_or_pair(rng, fault, width, phi):
    delay, is_right = diagnose(rng, fault, width, phi)
    assert delay is not None
    assert is_right


@pytest.mark.parametrize("size", [3, 1e3, 1e300])
def test_an_event_ends_promptly_however_large_the_fault(rng, size):
    monitor, rows = split_fit(plant(rng, 2500, 4, 0))
    rows[100:200, 1] += size
    [event] = monitor.update(rows).events
    assert 100 <= event.start <= 115
    assert event.start <= event.peak < event.end
    assert 200 <= event.end <= 225


def test_findings_are_in_the_users_units(rng):
    data = pd.DataFrame(
        plant(rng, 2400, 3, 0) * [1, 5, 0.01] + [0, 300, 7], columns=["flow", "heat", "ph"]
    )
    monitor, rows = split_fit(data)

    def first_finding(**changed):
        monitor.reset()
        return monitor.update(rows.assign(**changed)).events[-1].channels[0]

    level = first_finding(heat=rows.heat + 50)
    assert (level.channel, level.symptom) == ("heat", "level")
    assert (level.expected, level.observed) == pytest.approx((300, 350), abs=2.5)
    noise = first_finding(ph=(rows.ph - 7) * 3 + 7)
    assert (noise.channel, noise.symptom) == ("ph", "noise")
    assert (noise.expected, noise.observed) == pytest.approx((0.008, 0.028), rel=0.25)
    stuck = first_finding(flow=0.1)
    assert (stuck.channel, stuck.symptom, stuck.expected, stuck.observed) == (
        "flow",
        "stuck",
        1,
        400,
    )
    assert str(stuck) == "flow: stuck (rows with one reading 400, expected 1)"


def test_a_broken_link_is_described_by_its_function(rng):
    monitor, rows = split_fit(faulty_plant(rng, "square", 4, 0))
    assert list(monitor.report.links) == [(PARTNER, CULPRIT)]
    scan = monitor.update(rows)
    [pair] = scan.events[-1].pairs
    assert (pair.source, pair.channel, pair.symptom) == (PARTNER, CULPRIT, "link")
    assert pair.observed > 4 * pair.expected
    assert scan.alarm[ONSET - REFERENCE + 50 :].mean() > 0.9


def test_a_sensor_that_goes_quiet_without_repeating_is_caught(rng):
    monitor, rows = split_fit(plant(rng, 2200, 4, 0))
    rows[:, 3] *= 0.01
    finding = monitor.update(rows).events[-1].channels[0]
    assert (finding.channel, finding.symptom) == (3, "noise")
    assert finding.observed < finding.expected / 2


def test_what_stuck_means_is_learnt(rng):
    data = plant(rng, 5000, 3, 0.5)
    data[:, 0] = held(data[:, 0], 100)
    data[3000:, 0] = data[3000, 0]
    monitor, rows = split_fit(data)
    event = monitor.update(rows).events[-1]
    assert (event.start, event.channels[0].channel, event.channels[0].symptom) == (
        1300,
        0,
        "stuck",
    )


def test_a_held_channel_is_not_blamed_for_anothers_fault(rng):
    data = mixed(rng, 2400)
    data[:, :3] = held(data[:, :3], 5)
    monitor, rows = split_fit(data)
    rows[100:, 5] += 2 * data[:, 5].std()
    assert monitor.update(rows).events[-1].channels[0].channel == 5


def test_a_constant_channel_alarms_while_it_differs(rng):
    monitor, rows = split_fit(np.column_stack([plant(rng, 2100, 2, 0), np.full(2100, 4.0)]))
    rows[60:70, 2] = 4.5
    [event] = monitor.update(rows).events
    assert (event.start, event.end) == (60, 70)
    assert (event.channels[0].expected, event.channels[0].observed) == pytest.approx((4, 4.5))


def test_a_fault_that_may_not_settle_is_never_learned(rng):
    monitor, rows = split_fit(plant(rng, 50_000, 3, 0.5), settle=None)
    assert monitor.update(rows + np.array([0, 3, 0])).alarm[50:].all()


def test_missing_readings_never_read_as_healthy(rng):
    monitor, rows = split_fit(plant(rng, 2100, 3, 0))
    rows[60:70], rows[80, 1] = np.nan, np.nan
    scan = monitor.update(rows)
    expected = (
        ["warming_up"] * 49
        + ["ok"] * 11
        + ["no_data"] * 10
        + ["ok"] * 10
        + ["no_data"]
        + ["ok"] * 19
    )
    assert scan.state.tolist() == expected
    assert np.flatnonzero(np.isnan(scan.score)).tolist() == list(range(60, 70))
    assert monitor.status().rows == {
        "ok": 40,
        "warming_up": 49,
        "changed": 0,
        "no_data": 11,
        "alarm": 0,
    }


def test_a_dead_channel_neither_alarms_nor_blinds_the_rest(rng):
    monitor, rows = split_fit(mixed(rng, 3000))
    rows[:, 0] = np.nan
    rows[700:, 4] = rows[:300, 4]
    scan = monitor.update(rows)
    assert scan.alarm[:700].mean() <= 0.01
    assert scan.alarm[730:].mean() > 0.9
    assert scan.events[-1].channels[0].channel == 4
    assert np.isnan(monitor.status().channel_scores[0])


@pytest.mark.parametrize(
    ("leap", "max_gap"), [(3600, None), (-3600, None), (1, timedelta(seconds=1.5))]
)
def test_a_gap_in_time_resets_the_lags(rng, leap, max_gap):
    monitor, rows = split_fit(plant(rng, 2200, 3, 0.99), max_gap=max_gap)
    rows[100:, 0] -= 1.5 * np.sign(
        rows[100, 0]
    )  # a plain move in an hour, and a huge one in a second
    time = np.arange(200) + leap * (np.arange(200) >= 100)
    assert monitor.update(rows, time=time).state[99:104].tolist() == [
        "ok",
        *["warming_up"] * 3,
        "ok",
    ]
    assert monitor.status().gaps == 1
    monitor.reset()
    assert monitor.update(rows).alarm[100]


def test_the_fit_does_not_bridge_gaps(rng):
    pieces = np.concatenate([plant(rng, 100, 3, 0.99) for _ in range(20)])
    time, rows = np.arange(2000) + np.arange(2000) // 100 * 1000, plant(rng, 100, 3, 0.99)
    rows[80:, 0] += 1.5
    assert ist.Monitor.fit(pieces, time=time).update(rows).alarm[80]
    assert not ist.Monitor.fit(pieces).update(rows).alarm[80]


def test_events_carry_times(rng):
    monitor, rows = split_fit(plant(rng, 2200, 3, 0))
    rows[100, 0] = 9
    time = pd.date_range("2027-01-01", periods=200, freq="min")
    [event] = monitor.update(rows, time=time).events
    assert (event.start_time, event.peak_time, event.end_time) == (
        time[100],
        time[100],
        time[event.end - 1],
    )


def test_the_report_says_what_is_watched(rng):
    white = rng.standard_normal((4, 2000))
    columns = {
        "plain": white[0],
        "held": held(white[1], 4),
        "tied": np.round(2 * white[2]),
        "wandering": np.arange(2000) + white[3],
        "constant": np.ones(2000),
        "empty": np.full(2000, np.nan),
        "labels": rng.choice(["on", "off"], 2000),
    }
    monitor = ist.Monitor.fit(columns)
    channels = monitor.report.channels
    assert {name: c.traits for name, c in channels.items()} == {
        **{name: (name,) for name in columns},
        "plain": (),
    }
    assert channels["plain"].effective_rows > 1500
    assert channels["held"].effective_rows == pytest.approx(500, rel=0.3)
    assert channels["constant"].watched == ("level",)
    assert monitor.report.unwatched == ("empty", "labels")
    assert "nothing" in str(monitor.report)
    assert (
        monitor.update({name: values[-100:] for name, values in columns.items()}).state[-1] == "ok"
    )


def test_a_short_reference_warns_and_still_works(rng):
    data = plant(rng, 600, 4, 0)
    with pytest.warns(ist.ShortReferenceWarning, match="400 rows.*calls for 1000"):
        monitor = ist.Monitor.fit(data[:400])
    assert monitor.update(data[400:] + np.array([0, 0, 4, 0])).events[-1].channels[0].channel == 2


@pytest.mark.filterwarnings("ignore::infostream.ShortReferenceWarning")
def test_tennessee_eastman(public_data):
    monitor = ist.Monitor.fit(np.loadtxt(public_data / "tep/d00.dat.gz").T)
    assert sum("held" in channel.traits for channel in monitor.report.channels.values()) == 19
    assert monitor.update(np.loadtxt(public_data / "tep/d00_te.dat.gz")).alarm.mean() <= 0.01
    for fault in "01", "05", "07", "11", "13", "17", "19", "21":
        monitor.reset()
        assert (
            monitor.update(np.loadtxt(public_data / f"tep/d{fault}_te.dat.gz")).alarm[160:].mean()
            > 0.9
        )


@pytest.mark.filterwarnings("ignore::infostream.ShortReferenceWarning")
def test_closing_a_pumps_valve_is_blamed_on_the_flow(public_data):
    paths = sorted(public_data.glob("skab/valve*.csv"))
    assert paths
    for path in paths:
        rows = pd.read_csv(path, sep=";").drop(columns=["datetime", "anomaly", "changepoint"])
        scan = ist.Monitor.fit(rows[:400]).update(rows[400:])
        longest = max(scan.events, key=lambda event: (event.end or len(scan)) - event.start)
        assert longest.channels[0].channel == "Volume Flow RateRMS"
