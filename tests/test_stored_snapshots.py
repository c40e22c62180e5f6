"""Snapshots that a release wrote must open, whole, in every later one.

Rows, counts, options and named estimators' values must match exactly. The default estimator may
improve, so its stored value binds only to within sampling error.
"""

import json
import pickle

import infostream as ist
import numpy as np
import pytest
import stored_cases
from stored_cases import STORED, describe_monitor, describe_stream, estimates

VERSIONS = 1, 2
# Each is named as its file is: by its case, and then its format version.
EXPECTED = {
    f"{case}-{version}": expected
    for version in VERSIONS
    for path in stored_cases.expected_files(version)
    for case, expected in json.loads(path.read_text()).items()
}
STREAMS, MONITORS = (
    {name: cases[name[:-2]] for name in EXPECTED if name[:-2] in cases}
    for cases in (stored_cases.STREAMS, stored_cases.MONITORS)
)
FUNCTIONS = {
    ist.MutualInformation: ist.mutual_information,
    ist.TotalCorrelation: ist.total_correlation,
    ist.Entropy: ist.entropy,
    ist.Divergence: ist.divergence,
    ist.TransferEntropy: ist.transfer_entropy,
    ist.Pairwise: ist.pairwise,
}
# Streams that had outgrown max_bytes, and the rest.
FULL = [name for name in STREAMS if {"sampled", "truncated"} & set(EXPECTED[name]["flags"])]
WHOLE = [name for name in STREAMS if name not in FULL]
READY = [name for name in STREAMS if "not_ready" not in EXPECTED[name]["flags"]]
FORGETFUL = {"window", "half_life"}


def load(name):
    return ist.load(STORED / f"{name}.bin")


def values(stream, recompute=False):
    return [estimate.value for estimate in estimates(stream, recompute)]


def exactly(expected):
    return pytest.approx(expected, abs=1e-9, nan_ok=True)


def roughly(expected, rows):
    """Within about three standard errors."""
    return pytest.approx(expected, abs=3 / np.sqrt(rows))


def assert_same_rows(stream, fresh):
    found, expected = describe_stream(stream), describe_stream(fresh)
    assert found.pop("values") == exactly(expected.pop("values"))
    assert (stream.seen, found) == (fresh.seen, expected)


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_has_its_counts_and_estimator(name):
    stream, case = load(name), STREAMS[name]
    assert (type(stream), stream.seen) == (case.kind, case.rows)
    flags = [flag for flag in EXPECTED[name]["flags"] if flag != "truncated"]  # only 0.1.0 set it
    expected = EXPECTED[name] | {"flags": flags, "values": None}
    assert describe_stream(stream) | {"values": None} == expected
    assert [estimate.n for estimate in estimates(stream)] == EXPECTED[name]["n"]
    if "estimator" in case.options:
        assert estimates(stream)[0].estimator == case.options["estimator"]


@pytest.mark.parametrize("name", READY)
def test_a_stream_has_its_value(name):
    stream, stored = load(name), EXPECTED[name]["values"]
    assert values(stream) == roughly(stored, stream.retained)
    if "estimator" in STREAMS[name].options:
        assert values(stream, recompute=True) == exactly(stored)
    else:
        assert values(stream, recompute=True) == roughly(stored, stream.retained)


@pytest.mark.parametrize(
    "name", [name for name in WHOLE if name in READY and not FORGETFUL & set(STREAMS[name].options)]
)
def test_a_stream_agrees_with_the_function_on_its_rows(name):
    case = STREAMS[name]
    once = FUNCTIONS[case.kind](**case.data(0, case.rows), **case.options)
    found = once.pairs.values() if case.kind is ist.Pairwise else [once]
    assert values(load(name), recompute=True) == exactly([estimate.value for estimate in found])


def test_a_time_window_goes_on_without_the_late_rows_that_it_had_dropped():
    case = STREAMS["time-window-1"]
    stream, fresh = load("time-window-1"), case.fed()
    assert stream.retained < fresh.retained
    for each in stream, fresh:
        case.feed(each, case.rows, case.rows + 300)
    assert stream.retained == fresh.retained
    assert values(stream, recompute=True) == exactly(values(fresh, recompute=True))


@pytest.mark.parametrize("name", [name for name in WHOLE if name != "time-window-1"])
def test_a_stream_goes_on_as_if_never_stored(name):
    stream, case = load(name), STREAMS[name]
    fresh = case.fed()
    assert_same_rows(stream, fresh)

    for start, stop in (0, 1), (1, 40), (40, 300):
        for each in stream, fresh:
            case.feed(each, case.rows + start, case.rows + stop)
        assert_same_rows(stream, fresh)

    # Its last pair lies on a lattice that more rows resolve, so the value depends on the row of the
    # last refresh by more than sampling error.
    pairs = slice(2 if name[:-2] == "pairwise" else None)
    assert values(stream)[pairs] == roughly(values(fresh)[pairs], stream.retained)


@pytest.mark.parametrize("name", FULL)
def test_a_full_stream_goes_on_within_its_memory(name):
    case = STREAMS[name]
    stream = case.feed(load(name), case.rows, 2 * case.rows)
    fresh = case.feed(case.new(), 0, 2 * case.rows)
    assert stream.seen == fresh.seen
    assert stream.nbytes <= case.options["max_bytes"]
    assert values(stream) == roughly(values(fresh), min(stream.retained, fresh.retained))
    if "window" not in case.options:
        assert describe_stream(stream)["n"] == describe_stream(fresh)["n"]


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in STREAMS
        if int not in {type(STREAMS[name].options.get(option)) for option in FORGETFUL}
    ],
)
def test_a_stream_has_its_options(name):
    # Streams merge only if every option agrees, and so does any reference.
    assert ist.merge(load(name), STREAMS[name].new()).seen == STREAMS[name].rows


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stream_merges_across_its_first_rows(version):
    name = f"transfer-entropy-conditional-{version}"
    case = STREAMS[name]
    assert_same_rows(ist.merge(case.fed(), load(name)), ist.merge(case.fed(), case.fed()))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stream_has_its_names_and_kinds(version):
    assert load(f"pairwise-gaps-{version}").estimate().names == ("flow", "débit", "heat")
    with pytest.raises(ist.InputError, match="débit"):
        load(f"mutual-information-names-{version}").update(
            {"flow": 1.0, "debit": 1.0}, {"heat": 1.0}
        )
    with pytest.raises(ist.InputError, match="labels"):
        load(f"entropy-labels-{version}").update([0.5, 1.5])


@pytest.mark.parametrize("version", VERSIONS)
def test_a_time_window_has_its_clock(version):
    stream = load(f"time-window-{version}")
    stream.update([1.0], [1.0], time=[-(10**6)])
    assert [stream.estimate().dropped - 1] == EXPECTED[f"time-window-{version}"]["dropped"]
    assert [stream.estimate().n] == EXPECTED[f"time-window-{version}"]["n"]


@pytest.mark.parametrize("name", [*STREAMS, *MONITORS])
def test_nothing_is_lost_by_saving_again(name):
    describe = describe_stream if name in STREAMS else describe_monitor
    opened = load(name)
    assert describe(ist.from_bytes(opened.to_bytes())) == describe(opened)


@pytest.mark.parametrize("name", MONITORS)
def test_a_monitor_has_its_fit_counts_and_event(name):
    monitor = load(name)
    assert monitor.seen == MONITORS[name].rows
    assert describe_monitor(monitor) == EXPECTED[name]


@pytest.mark.parametrize("name", [name for name in MONITORS if EXPECTED[name]["state"] == "alarm"])
def test_an_open_event_goes_on_and_closes(name):
    monitor, case = load(name), MONITORS[name]
    stored = monitor.status().open_events[-1]
    recovery = case.rows + 10

    scan = case.feed(monitor, case.rows, recovery, faults=[(0, recovery)])
    assert scan.alarm.all()
    assert [(event.number, event.end) for event in scan.events] == [(stored.number, None)]

    closed = case.feed(monitor, recovery, recovery + 200).events[0]
    assert (closed.number, closed.start) == (stored.number, stored.start)
    assert closed.start_time == stored.start_time
    assert recovery <= closed.end < recovery + 100
    assert monitor.status().gaps == EXPECTED[name]["gaps"]


@pytest.mark.parametrize("name", MONITORS)
def test_a_monitor_still_tells_healthy_from_faulty(name):
    monitor, case = load(name), MONITORS[name]
    onset = case.rows + 1000
    assert case.feed(monitor, case.rows, onset).alarm[100:].mean() < 0.08

    scan = case.feed(monitor, onset, onset + 30, faults=[(onset, onset + 30)])
    assert scan.alarm[10:].all()
    assert scan.events[-1].number >= EXPECTED[name]["events"]
    assert scan.events[-1].channels[0].channel == monitor.names[2]


def test_a_standing_change_goes_on_with_its_context_and_limits():
    name = "monitor-standing-change-2"
    monitor, case = load(name), MONITORS[name]
    scan = case.feed(monitor, case.rows, case.rows + 30, faults=[(0, case.rows + 30)])
    assert set(scan.state) == {"changed"}
    assert [event.number for event in scan.events] == [EXPECTED[name]["event"]["number"]]

    row = case.table(case.rows + 30, case.rows + 31, ()) | {"flow": [6.0]}
    assert monitor.update(row).alarm.all()
    assert "context" in monitor.report.channels["mode"].traits


def test_a_sampled_time_window_goes_on_forgetting():
    name = "time-window-sampled-2"
    stream, case = load(name), STREAMS[name]
    assert "sampled" in stream.estimate().flags
    assert stream.retained < stream.estimate().n < stream.seen / 2

    x, y, *_ = stored_cases.noise(5000, 6100).T
    stream.update(x, y, time=case.rows + np.arange(len(x)))
    assert stream.estimate(recompute=True).value == pytest.approx(0, abs=0.04)


def test_a_monitor_has_its_seasons():
    name = "monitor-seasons-2"
    monitor, case = load(name), MONITORS[name]
    assert "seasonal" in monitor.report.channels["heat"].traits

    day = case.rows, case.rows + 144
    expected = case.feed(monitor, *day).expected[:, 2]
    assert expected == pytest.approx(20 + stored_cases.daily_cycle(*day), abs=0.5)


def test_a_monitor_has_its_context():
    name = "monitor-context-2"
    monitor, case = load(name), MONITORS[name]
    assert monitor.report.unwatched == ("mode", "load")

    table = case.table(case.rows, case.rows + 100, ())
    work = stored_cases.work(table["load"], table["mode"])
    assert monitor.update(table).expected[:, 2] == pytest.approx(20 + work, abs=0.5)


def test_a_muted_channel_is_still_muted():
    name = "monitor-muted-2"
    monitor, case = load(name), MONITORS[name]
    assert monitor.status().muted == ("flow",)

    row = case.table(case.rows, case.rows + 1, ()) | {"flow": [99.0]}
    assert not monitor.update(row).alarm.any()
    monitor.unmute("flow")
    assert monitor.update(row).alarm.all()


@pytest.mark.parametrize("name", ["entropy-1", "pairwise-2", "monitor-times-2"])
def test_a_stored_pickle_opens(name):
    """Release 0.2.0 pickles a call of this function on the snapshot."""
    snapshot = (STORED / f"{name}.bin").read_bytes()
    argument = pickle.BINBYTES + len(snapshot).to_bytes(4, "little") + snapshot
    stored = b"\x80\x03cinfostream._snapshots\nfrom_bytes\n" + argument + b"\x85R."
    assert pickle.loads(stored).to_bytes() == load(name).to_bytes()
