"""Results come back under the user's own labels, and as dataframes that line up with the input."""

import copy
import datetime
import enum
import pickle
from zoneinfo import ZoneInfo

import infostream as ist
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from infostream import plot
from infostream.prometheus import MonitorCollector
from matplotlib.figure import Figure
from prometheus_client import CollectorRegistry, generate_latest

ROWS = 2000
Sensor = enum.Enum("Sensor", "FLOW HEAT LOAD")
LABELS = {
    "numbers": [1, 2, 3],
    "shuffled places": [2, 0, 1],
    "digits as text": ["1", "2", "0"],
    "floats": [0.5, 1.0, 2.5],
    "mixed": ["a", 0, "1"],
    "tuples": [("pump", 1), ("pump", 2), ("fan", 1)],
    "dates": list(pd.date_range("2027-01-01", periods=3)),
    "enums": list(Sensor),
}
labels = pytest.mark.parametrize("names", LABELS.values(), ids=LABELS)


@pytest.fixture
def values(rng):
    """The second column follows the first, at once and a row later. The third is idle."""
    table = rng.standard_normal((ROWS, 3))
    table[:, 1] += table[:, 0] + np.roll(table[:, 0], 1)
    return table


def frame(values, names):
    return pd.DataFrame(values, 10 * np.arange(len(values))[::-1], pd.Index(names))


def assert_names(found, names):
    assert [(type(name), name) for name in found] == [(type(name), name) for name in names]


@labels
def test_a_matrix_is_read_by_its_labels(values, names):
    first, second, third = names
    expected = ist.pairwise(values)
    for table in frame(values, names), dict(zip(names, values.T, strict=True)):
        matrix = ist.pairwise(table)
        assert_names(matrix.names, names)
        assert (matrix[second, first], matrix[first, third]) == (expected[0, 1], expected[0, 2])

        pairs = matrix.to_frame()
        assert list(zip(pairs["first"], pairs["second"], strict=True)) == list(matrix.pairs)
        assert pairs.value.tolist() == expected.to_frame().value.tolist()


def test_places_serve_only_where_no_label_could_be_taken_for_one(values):
    expected = ist.pairwise(values)
    assert expected.names == (0, 1, 2)
    assert expected[0, -1] == ist.pairwise(frame(values, ["a", "b", "2019"]))[0, np.int64(2)]
    for names in [1, 2, 3], ["1", "2", "3"], [10, 20, 30]:
        with pytest.raises(KeyError, match="no column is named 0"):
            ist.pairwise(frame(values, names))[0, names[1]]


def test_a_coordinate_labels_the_columns(values):
    array = xr.DataArray(values, {"depth": [30, 20, 10]}, ("time", "depth"))
    assert ist.pairwise(array).strongest(1)[0][:2] == (30, 20)


@labels
def test_searches_and_tests_name_the_columns_by_their_labels(values, names):
    table = frame(values, names)
    first, second, _ = names

    tested = ist.pairwise_test(table)
    assert tested.discoveries(1e-6) == [(first, second)]
    assert (tested.to_frame().qvalue < 1e-6).tolist() == [True, False, False]

    found = ist.network(table, 2, rate=1e-4)
    assert (first, 1) in [(link.source, link.lag) for link in found.parents(second)]
    assert found.to_frame().to_dict("records") == found.to_records()

    chosen = ist.select_features(table, values[:, 2] > 0, 1)
    assert_names(chosen.features, names[2:])
    assert table[chosen.features].equals(table.iloc[:, [2]])
    assert chosen.to_frame()[["feature", "place"]].values.tolist() == [[names[2], 2]]


@labels
def test_a_stream_keeps_its_labels(values, names):
    table, stream = frame(values, names), ist.Pairwise()
    stream.update(table)
    stream.update(table.iloc[:5, ::-1])
    stream.update(values[:5])
    copies = copy.copy(stream), pickle.loads(pickle.dumps(stream)), ist.merge(stream, stream)
    for each in stream, *copies:
        assert_names(each.estimate().names, names)

    # A snapshot holds text, by which the labels still find their pair.
    loaded = ist.from_bytes(stream.to_bytes())
    assert loaded.estimate().names == tuple(map(str, names))
    assert loaded.estimate()[names[0], names[1]] == stream.estimate()[names[0], names[1]]
    loaded.update(dict(zip(names, values[0].tolist(), strict=True)))
    assert_names(loaded.estimate().names, names)


@labels
def test_a_monitor_keeps_its_labels(values, names):
    table = frame(values, names)
    first, _, third = names
    monitor = ist.Monitor.fit(table, context=first, limits={third: (None, 50)})
    assert monitor.report.unwatched == (first,)
    assert_names(monitor.report.to_frame().channel, names)

    later = frame(values[:100] + np.array([0, 0, 99]), names)
    for each in copy.copy(monitor), ist.from_bytes(monitor.to_bytes()), monitor:
        scan = each.update(later)
        assert_names(each.names, names)
        assert scan.events[0].to_frame().channel[0] == third
        assert scan.to_frame("channel_scores")[third].min() > 1
        assert scan.to_frame("expected").columns.equals(table.columns)

    monitor.mute(third)
    assert monitor.status().muted == (third,)
    assert str(third) in str(monitor.report)
    assert plot.event(scan, later, ax=Figure().subplots()).child_axes[0].get_ylabel() == str(third)

    registry = CollectorRegistry()
    registry.register(MonitorCollector(monitor))
    assert f'channel="{third}"' in generate_latest(registry).decode()


def test_columns_without_labels_are_known_by_their_places(values):
    monitor = ist.Monitor.fit(values)
    monitor.update(frame(values[:5], ["2", "1", "0"]))
    assert monitor.names == ist.from_bytes(monitor.to_bytes()).names == (0, 1, 2)
    assert ist.network(values, 1).names == (0, 1, 2)


def test_local_values_line_up_with_the_input(values):
    table = frame(values, ["x", "y", "z"])
    table.iloc[[0, 7], 0] = np.nan
    found = ist.mutual_information(table.x, table.y, local=True)
    assert found.local_rows.tolist() == np.flatnonzero(table.x.notna()).tolist()
    assert found.to_frame().local.equals(pd.Series(found.local, table.dropna().index))

    transfer = ist.transfer_entropy(table.x.to_numpy(), table.y.to_numpy(), delay=2, local=True)
    assert transfer.to_frame().index[:8].tolist() == [3, 4, 5, 6, 7, 8, 10, 11]

    stream = ist.Entropy(window=100)
    stream.update(table.y)
    assert stream.estimate(True, local=True).local_rows.tolist() == list(range(ROWS - 100, ROWS))

    assert ist.entropy(table.y).local_rows is None
    with pytest.raises(ist.InputError, match="local=True"):
        ist.entropy(table.y).to_frame()


STREAMS = {
    ist.MutualInformation: lambda table: (table.x, table.y),
    ist.TransferEntropy: lambda table: (table.x, table.y),
    ist.Entropy: lambda table: (table.x,),
    ist.TotalCorrelation: lambda table: (table,),
    lambda: ist.Divergence(np.linspace(-4, 4, 200)): lambda table: (table.x,),
}


@pytest.mark.parametrize("new", STREAMS)
def test_a_trace_is_on_the_rows_at_which_it_was_read(values, new):
    table = frame(values[:500], ["x", "y", "z"])
    stream, arguments = new(), STREAMS[new]
    parts = table.iloc[:130], table.iloc[130:140], table.iloc[140:]
    traced = pd.concat(stream.trace(*arguments(part), every=100, as_frame=True) for part in parts)

    expected = pd.Series(new().trace(*arguments(table), every=100), table.index[99::100])
    assert traced.value.equals(expected)


@labels
def test_a_trace_of_pairs_has_a_column_for_each(values, names):
    table = frame(values, names)
    traced = ist.Pairwise().trace(table, every=500, as_frame=True)
    matrices = ist.Pairwise().trace(table, every=500)
    assert traced.columns.tolist() == list(ist.pairwise(table).pairs)
    assert traced.iloc[:, 2].tolist() == matrices[:, 1, 2].tolist()


def test_rows_with_no_index_are_known_by_their_times_or_numbers(values):
    def index(time, **options):
        stream = ist.Entropy(**options)
        return stream.trace(values[:4, 0], time=time, every=2, as_frame=True).index.tolist()

    hour = {"window": datetime.timedelta(hours=1)}
    assert index([0.1, 0.2, 0.3, 1.7], **hour) == [0.2, 1.7]
    assert index(np.arange(4).astype("m8[s]"), **hour) == list(pd.to_timedelta([1, 3], "s"))
    assert index(None) == [1, 3]
    assert ist.Entropy().trace([1.0], every=2**64 - 1, as_frame=True).empty

    monitor = ist.Monitor.fit(values)
    monitor.update(values[:10])
    scan = monitor.update(values[:3])
    rows = scan.to_frame()
    assert rows.index.tolist() == [10, 11, 12]
    assert (rows.score.tolist(), rows.state.tolist()) == (scan.score.tolist(), scan.state.tolist())


TIMES = pd.date_range("2027-06-01 09:00", periods=7, freq="h", tz="Asia/Kolkata")
ZONED = {
    "pandas": TIMES,
    "polars": pl.Series(TIMES),
    "arrow": pa.array(TIMES),
    "arrow with an offset": pa.array(TIMES, pa.timestamp("s", "+05:30")),
    "objects": [time.astimezone(ZoneInfo("Asia/Kolkata")) for time in TIMES.to_pydatetime()],
}


@pytest.mark.parametrize("form", ZONED)
def test_times_keep_their_zone(values, form):
    scan = ist.Monitor.fit(values).update(values[:7], ZONED[form])
    assert scan.to_frame().index.strftime("%H:%M").tolist() == TIMES.strftime("%H:%M").tolist()

    for draw, drawn in (plot.scores, scan), (plot.trace, np.ones(7)):
        ax = draw(drawn, time=ZONED[form], ax=Figure().subplots())
        ax.figure.draw_without_rendering()
        ticks = [label.get_text() for label in ax.get_xticklabels()]
        assert (ticks[0], ticks[-1]) == ("09:00", "15:00")


def test_scans_and_partitions_have_a_row_for_each_lag_and_cell(values):
    x, y, _ = values.T
    scan = ist.lag_scan(x, y, [3, 1, -2])
    assert scan.to_frame().set_index("lag").value.idxmax() == scan.best == 1

    cells = ist.partition(x, y).to_frame()
    first = cells.iloc[0]
    inside = (first.lower_0 < x) & (x <= first.upper_0) & (first.lower_1 < y) & (y <= first.upper_1)
    assert (inside.sum(), cells["count"].sum()) == (first["count"], ROWS)


def test_a_frame_has_any_intervals_and_keeps_its_columns_when_empty(values):
    stream = ist.Pairwise()
    assert stream.estimate().to_frame().columns.equals(ist.pairwise(values).to_frame().columns)
    stream.update(values)
    matrix = stream.estimate(True, interval=0.9)
    assert tuple(matrix.to_frame().loc[0, ["low", "high"]]) == matrix[0, 1].interval


def test_values_take_the_formats_of_floats(values):
    x, y, _ = values.T
    for result in ist.entropy(x), ist.partition(x, y), ist.graph_sum(x, 0.5):
        assert f"{result:8.2f}|{result}" == f"{result.value:8.2f}|{result!r}"


def test_a_result_has_only_what_its_measure_gives_meaning_to(values):
    x, y, _ = values.T
    for estimate in ist.entropy(x), ist.divergence(x, y), ist.Entropy().estimate():
        assert not hasattr(estimate, "correlation")
    assert ist.transfer_entropy(x, y, history="auto").correlation > 0.3
    assert not hasattr(ist.independence_test(x, y), "history")
