"""The parts of the example service that need no broker."""

import json
import math
import sys
from pathlib import Path

import infostream as ist
import numpy as np
import pytest
from infostream.prometheus import MonitorCollector

sys.path.append(str(Path(__file__).parents[1] / "examples"))

from service.ledger import Ledger
from service.readings import Parser
from service.reference import read_reference
from service.schedule import Schedule

NEW_YEAR = 1_798_761_600


def read(folder, text):
    (folder / "healthy.csv").write_bytes(text.encode())
    return read_reference(folder / "healthy.csv")


@pytest.mark.parametrize(
    "text",
    [
        "time,flow,heat\n1798761600,1.5,-2\n1798761601,,1234\n",
        "timestamp,flow,heat\n1798761600,1.5,-2\n1798761601,NA,1234\n",
        "time,flow,heat,remarks\n1798761600,1.5,-2,checked\n1798761601,,1234,valve 2\n",
        "t,flow,heat\n1798761600,1.5,-2\n1798761601,nan,1234\n",
        "flow,heat,Time (s)\n1.5,-2,1798761600,\n,1234,1798761601,\n",
        "when,flow,heat\n2027-01-01T00:00:00Z,1.5,-2\n2027-01-01T01:00:01+01:00,,1234\n",
        "Date,Time,flow,heat\n2027-01-01,00:00:00,1.5,-2\n2027-01-01,00:00:01,,1234\n",
        "\ufeffPump;;\r\n2027-01-05\r\n\r\ntime;flow;heat\r\n1798761600;1,5;-2\r\n1798761601;;1234",
        "Exported,2027-01-05\ntime\tflow\theat\n1798761600\t1,500\t-2,0\n1798761601\t\t1234\n",
        ',time,flow,heat,\n0,1798761600,"1,5",-2,a note\n1,1798761601,,1234,\n',
    ],
)
def test_a_reference_reads_the_same_however_it_is_written(tmp_path, text):
    channels, times = read(tmp_path, text)
    np.testing.assert_equal(channels, {"flow": [1.5, math.nan], "heat": [-2, 1234]})
    assert times == [NEW_YEAR, NEW_YEAR + 1]


def test_a_channel_is_not_taken_for_the_time(tmp_path):
    channels, times = read(tmp_path, "cycle time,t,on\n1,20,true\n2,21,FALSE\n")
    assert channels == {"cycle time": [1, 2], "t": [20, 21], "on": [1, 0]}
    assert times is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must start with a header"),
        ("1.5,2.5\n1,2\n", "must start with a header"),
        ("flow,flow\n1,2\n", "names each column once"),
        ("flow,heat\n1,2\n3\n", "line 3 has 1 cells"),
        ("flow;heat\n1;2\n1,234;2\n", "line 3 has '1,234' under 'flow'"),
        ("flow;heat\n1.234;2\n1,5;2\n", "line 3 has '1,5' under 'flow'"),
        ("flow,heat\nl/s,K\n1,2\n", "line 2 has 'l/s' under 'flow'"),
        ("flow,heat\n1,2\nbad,worse\n1,2\n", "line 3 has 'bad' under 'flow'"),
        ("flow,heat\n1,inf\n", "line 2 has 'inf' under 'heat'"),
        ("time,flow\n01/02/2027 08:00,1\n", "line 2 has '01/02/2027 08:00' under 'time'"),
    ],
)
def test_a_doubtful_reference_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_channels_that_differ_only_in_case_stay_apart():
    payload = json.dumps({"time": 1, "values": {"t": 1, "HEAT": 2, "heat": 3}}).encode()
    np.testing.assert_equal(Parser(["T", "t", "heat"]).parse(payload), (1, [math.nan, 1, 3]))


def gaps(stamps):
    schedule = Schedule(1, None)
    return np.array([schedule.advance(NEW_YEAR + stamp) for stamp in stamps])


@pytest.mark.parametrize("pace", [0.98, 1, 1.02])
@pytest.mark.parametrize(("jitter", "share_found"), [(0, 1), (0.1, 1), (0.3, 0.85)])
def test_missing_readings_are_told_from_jitter(rng, pace, jitter, share_found):
    slots = np.flatnonzero(rng.random(20_000) > 0.01)
    found = gaps(pace * slots + rng.uniform(-jitter, jitter, len(slots)))
    missing = np.diff(slots, prepend=slots[0] - 1) > 1
    assert not found[~missing].any()
    assert found[missing].mean() >= share_found


def test_missing_readings_are_found_when_jitter_adds_up(rng):
    missing = rng.random(20_000) < 0.01
    missing[0] = False
    found = gaps(np.cumsum(1 + missing + rng.uniform(-0.3, 0.3, len(missing))))
    assert not found[~missing].any()
    assert found[missing].mean() >= 0.95


def test_a_long_gap_is_found_among_irregular_readings(rng):
    steps = np.r_[rng.uniform(0.01, 1.5, 200), 3.01]
    assert np.flatnonzero(gaps(np.cumsum(steps))).tolist() == [200]


def test_a_collector_does_not_count_a_snapshots_rows_again(rng):
    def rows():
        samples = (sample for family in collector.collect() for sample in family.samples)
        return sum(sample.value for sample in samples if sample.name == "infostream_rows_total")

    data = rng.standard_normal((1000, 2))
    saved = ist.Monitor.fit(data)
    saved.update(data[:40])
    monitors = {"pump": ist.from_bytes(saved.to_bytes())}
    collector = MonitorCollector(monitors)
    assert rows() == 0
    monitors["pump"].update(data[40:45])
    assert rows() == 5

    monitors["pump"].reset()
    assert rows() == 0
    monitors["pump"] = ist.Monitor.fit(data)
    monitors["pump"].update(data[:70])
    assert rows() == 70


@pytest.mark.parametrize("text", ["", "[]", '{"token": "a", "filters": [], "counts": {"a": "b"}}'])
def test_a_damaged_ledger_is_refused(tmp_path, text):
    (tmp_path / "pump.service.json").write_text(text)
    with pytest.raises(ValueError, match="is damaged"):
        Ledger(tmp_path / "pump")
