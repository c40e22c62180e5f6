"""The monitor as a stream: only the rows matter, and bad input changes nothing."""

import contextlib
import copy
import os
import pickle
import signal
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from faults import REFERENCE, faulty_plant, plant
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from infostream.prometheus import MonitorCollector
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

STORED = Path(__file__).parent / "snapshots" / "monitor-1.bin"


@pytest.fixture
def eventful(rng):
    """Healthy rows, then rows with several events, missing readings and a gap, and their times."""
    healthy, rows = np.split(faulty_plant(rng, "cosine", 11, 0.5), [REFERENCE])
    rows[60:90, 7] += 6
    rows[rng.random(rows.shape) < 0.02] = np.nan
    return healthy, rows, np.arange(700) + 100 * (np.arange(700) > 150)


@pytest.fixture
def monitor(rng):
    return ist.Monitor.fit(pd.DataFrame(plant(rng, 1000, 3, 0.5), columns=["a", "b", "c"]))


@pytest.mark.parametrize(
    "revive", [lambda m: m, copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
@pytest.mark.parametrize("batches", [3, 41, 700])
def test_only_the_rows_matter(eventful, batches, revive):
    healthy, rows, time = eventful
    whole, pieces = ist.Monitor.fit(healthy), ist.Monitor.fit(healthy)
    expected, scans = whole.update(rows, time), []
    for part in np.array_split(np.arange(700), batches):
        scans.append(pieces.update(rows[part], time[part]))
        pieces = revive(pieces)
    assert np.concatenate([scan.score for scan in scans]).tobytes() == expected.score.tobytes()
    assert np.concatenate([scan.state for scan in scans]).tolist() == expected.state.tolist()
    assert len(expected.events) >= 2
    assert (
        tuple({event.number: event for scan in scans for event in scan.events}.values())
        == expected.events
    )
    assert pieces.to_bytes() == whole.to_bytes()


def test_the_thread_count_changes_nothing(eventful):
    healthy, rows, time = eventful
    snapshots = set()
    try:
        for threads in 1, 2, 5:
            ist.set_threads(threads)
            monitor = ist.Monitor.fit(healthy)
            monitor.update(np.tile(rows, (10, 1)), np.tile(time, 10))
            snapshots.add(monitor.to_bytes())
    finally:
        ist.set_threads(None)
    assert len(snapshots) == 1


def test_reset_keeps_only_what_was_learnt_and_memory_does_not_grow(eventful, tmp_path):
    healthy, rows, _ = eventful
    monitor = ist.Monitor.fit(healthy)
    fresh = monitor.to_bytes()
    monitor.update(rows)
    held = monitor.nbytes
    monitor.update(np.tile(rows, (50, 1)))
    assert (monitor.seen, monitor.nbytes) == (51 * 700, held)
    monitor.reset()
    monitor.save(tmp_path / "monitor")
    assert ist.load(tmp_path / "monitor").to_bytes() == fresh


def test_one_row_comes_in_many_forms(monitor):
    forms = [
        {"c": 3, "a": 1, "b": None},
        [[1, np.nan, 3]],
        np.array([[1, np.nan, 3]]),
        [{"a": 1, "b": None, "c": 3}],
    ]
    assert len({copy.copy(monitor).update(form).score.item() for form in forms}) == 1
    assert len(monitor.update(np.empty((0, 3)))) == monitor.seen == 0


def test_units_and_large_integers_change_nothing(rng):
    counts = np.round(100 * plant(rng, 1200, 2, 0.5)).astype(np.int64)
    tables = counts, counts + 2**62, counts * 1e300, counts * 1e-300
    plain, *others = (ist.Monitor.fit(table[:1000]).update(table[1000:]).score for table in tables)
    for score in others:
        assert score == pytest.approx(plain, abs=1e-5)


@pytest.mark.parametrize(
    ("rows", "time", "message"),
    [
        (np.zeros(3), None, "1-D"),
        ([1.0, 2.0, 3.0], None, "1-D"),
        (pd.Series({"a": 1, "b": 2, "c": 3}), None, "1-D"),
        (np.zeros((5, 4)), None, "4 columns"),
        ({"a": 1, "b": 2, "d": 3}, None, "has columns"),
        ({"a": 1, "b": "off", "c": 3}, None, "holds labels"),
        ({"a": 1, "d": 3}, None, "has columns"),
        (np.zeros((5, 3)), [1, 2], "5 rows and 2 times"),
    ],
)
def test_bad_rows_are_refused_and_change_nothing(monitor, rows, time, message):
    before = monitor.to_bytes()
    with pytest.raises(ist.InputError, match=message):
        monitor.update(rows, time)
    assert monitor.to_bytes() == before


@pytest.mark.parametrize(
    ("healthy", "options", "message"),
    [
        (np.zeros((20, 2)), {}, "20 rows.*at least 50"),
        (np.zeros((100, 0)), {}, "0 columns"),
        (np.zeros((100, 257)), {}, "limit is 256"),
        (np.broadcast_to(0.0, (100_001, 100)), {}, "limit of 10000000"),
        (np.full((100, 2), np.nan), {}, "nothing to watch"),
        (np.zeros((100, 2)), {"window": 1}, "window is 1"),
        (np.zeros((100, 2)), {"window": 2**63}, "5 to 1000000"),
        (np.zeros((100, 2)), {"false_alarm_rate": 0}, "false_alarm_rate is 0"),
        (np.zeros((100, 2)), {"false_alarm_rate": np.nan}, "false_alarm_rate is NaN"),
    ],
)
def test_bad_fits_are_refused(healthy, options, message):
    with pytest.raises(ist.InputError, match=message):
        ist.Monitor.fit(healthy, **options)


def test_wrong_types_name_the_remedy():
    with pytest.raises(TypeError, match=r"Monitor\.fit"):
        ist.Monitor(np.zeros((100, 2)))
    with pytest.raises(TypeError, match="timedelta"):
        ist.Monitor.fit(np.zeros((100, 2)), max_gap=5)


@pytest.mark.filterwarnings("ignore::infostream.ShortReferenceWarning")
@pytest.mark.filterwarnings("ignore::infostream.UnsteadyReferenceWarning")
@given(
    arrays(
        float,
        st.tuples(st.integers(40, 130), st.integers(1, 4)),
        elements=st.floats(allow_infinity=False),
    ),
    st.sampled_from([1e-9, 0.01, 0.5]),
)
def test_any_finite_table_gives_scores_and_a_snapshot(table, rate):
    table = np.column_stack([table, np.sin(np.arange(len(table)) ** 2)])
    monitor = ist.Monitor.fit(table[:-10], 5, rate)
    scan = ist.from_bytes(monitor.to_bytes()).update(table[::-1])
    assert np.isfinite(scan.score).all()
    assert (scan.alarm == (scan.score > 1)).all()


def test_threads_may_share_a_monitor(monitor, rng):
    rows = plant(rng, 500, 3, 0.5)
    with ThreadPoolExecutor(4) as pool:
        starts = [scan.start for scan in pool.map(monitor.update, [rows] * 40)]
    assert sorted(starts) == list(range(0, 20_000, 500))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupted_update_changes_nothing(rng):
    monitor = ist.Monitor.fit(rng.standard_normal((1000, 128)))
    rows = np.tile(np.where(rng.random((100, 128)) < 0.5, np.nan, 0.0), (400, 1))
    before, handler = monitor.to_bytes(), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            monitor.update(rows)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert monitor.to_bytes() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_carries_on():
    script = """
import os, numpy as np, infostream as ist
rows = np.random.default_rng(0).standard_normal((20_000, 4))
monitor = ist.Monitor.fit(rows)
if os.fork() == 0:
    os._exit(len(monitor.update(rows)) != ist.Monitor.fit(rows).report.rows)
raise SystemExit(os.wait()[1] != 0)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_the_stored_snapshot_opens_and_carries_on(rng):
    """It watches a normal x and y = x**2 + noise, and was saved 40 rows after x stuck at row 60."""
    monitor = ist.load(STORED)
    assert (monitor.names, monitor.seen, list(monitor.report.links)) == (
        ("x", "y"),
        100,
        [("x", "y")],
    )
    x = rng.standard_normal(100)
    scan = monitor.update({"x": x, "y": x**2 + 0.1 * rng.standard_normal(100)})
    event = scan.events[0]
    assert 60 <= event.start <= 70
    assert 100 <= event.end <= 125
    assert (event.channels[0].channel, event.channels[0].symptom, event.channels[0].observed) == (
        "x",
        "stuck",
        40,
    )
    assert scan.state[-1] == "ok"


def test_a_damaged_snapshot_is_refused_or_harmless(rng):
    stored, rows, refused = STORED.read_bytes(), 5 * rng.standard_normal((40, 2)), 0
    rows[::7, 0] = np.nan
    for _ in range(4000):
        payload = bytearray(stored[19:-4])
        for place in rng.integers(len(payload), size=rng.integers(1, 4)):
            fill = bytes([rng.choice([0, 1, 0x7F, 0xFF, rng.integers(256)])])
            length = rng.choice([1, 1, 8])
            payload[place : place + length] = fill * (length + rng.choice([0] * 8 + [-1, 1]))
        body = stored[:11] + len(payload).to_bytes(8, "little") + payload
        try:
            monitor = ist.from_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
        except ist.SnapshotError:
            refused += 1
            continue
        with contextlib.suppress(ist.InputError):  # a column may now be of labels
            assert len(monitor.update(rows, time=np.arange(40))) == 40
        assert len(monitor.status().channel_scores) == len(monitor.report.channels)
    assert 400 < refused < 3600


def test_metrics_keep_awkward_names_as_text(rng):
    name = 'a "b" \\ $c$\n} 1'
    monitor = ist.Monitor.fit({name: rng.standard_normal(1000), "plain": rng.standard_normal(1000)})
    registry = CollectorRegistry()
    registry.register(MonitorCollector({name: monitor}))
    monitor.update({name: 50, "plain": None}, time=12.5)
    families = text_string_to_metric_families(generate_latest(registry).decode())
    samples = [sample for family in families for sample in family.samples]
    assert {sample.labels.pop("monitor") for sample in samples} == {name}
    values = {
        (sample.name.removeprefix("infostream_"), *sample.labels.values()): sample.value
        for sample in samples
    }
    assert min(values["score",], values["channel_score", name]) > 1
    assert np.isnan(values["channel_score", "plain"])
    assert values["state", "alarm"] == values["rows_total", "alarm"] == values["events_total",] == 1
    assert (values["open_events",], values["state", "changed"]) == (1, 0)
    assert values["last_row_timestamp_seconds",] == 12.5
