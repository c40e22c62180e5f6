import subprocess
import sys

import infostream as ist
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from faults import plant
from infostream import plot
from signals import normal_pair

AWKWARD = 'cost $\\bad{$ "net"\nrate'


@pytest.fixture(autouse=True)
def _offscreen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn(ax):
    """Drawing is what fails on text that is taken for a formula."""
    ax.figure.canvas.draw()
    return ax


def test_trace_is_placed_by_rows_or_by_time(rng):
    values = ist.MutualInformation().trace(*normal_pair(rng, 1000), every=100)
    [line] = drawn(plot.trace(values, every=100)).lines
    assert line.get_xdata().tolist() == list(range(100, 1001, 100))
    np.testing.assert_array_equal(line.get_ydata(), values)
    time = pd.date_range("2027-01-01", periods=10)
    _, ax = plt.subplots()
    assert drawn(plot.trace(values, time=time, ax=ax)) is ax
    assert (ax.lines[0].get_xdata() == time).all()


def test_the_cells_tile_the_data(rng):
    x, y = normal_pair(rng, 2000)
    cells = ist.partition(x, y)
    boxes = drawn(plot.partition(cells, pd.Series(x, name=AWKWARD), y)).collections[0]
    areas = [np.ptp(path.vertices, axis=0).prod() for path in boxes.get_paths()]
    assert sum(areas) == pytest.approx(np.ptp(x) * np.ptp(y))
    np.testing.assert_array_equal(boxes.get_array(), cells.contributions)


def test_the_matrix_shows_names_as_text(rng):
    x, y = normal_pair(rng, 500)
    matrix = ist.pairwise({AWKWARD: x, "y": y, "empty": np.full(500, np.nan)})
    ax = drawn(plot.pairwise(matrix))
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        AWKWARD.replace("\n", " "),
        "y",
        "empty",
    ]
    assert [text.get_text() for text in ax.texts] == [f"{matrix.values[0, 1]:.2f}"] * 2


def test_the_best_lag_is_marked(rng):
    x, y = normal_pair(rng, 500)
    curve, mark = drawn(plot.lag_scan(ist.lag_scan(x, np.roll(y, 3), [5, 1, 3]))).lines
    assert curve.get_xdata().tolist() == [1, 3, 5]
    assert list(mark.get_xdata()) == [3, 3]


def test_events_are_shaded_and_named(rng):
    data = pd.DataFrame(plant(rng, 2300, 2, 0), columns=[AWKWARD, "y"])
    data.iloc[2100:2200, 0] += 10
    data.iloc[2280:2290] = np.nan
    monitor = ist.Monitor.fit(data[:2000])
    monitor.update(data[2000:2150])
    scan = monitor.update(data[2150:])  # the event began in the batch before
    ax = drawn(plot.scores(scan))
    spans = {
        shade.get_label(): shade.get_paths()[0].get_extents().intervalx.tolist()
        for shade in ax.collections
    }
    assert spans == {"event": [150, scan.events[0].end], "no data": [280, 290]}
    assert [text.get_text() for text in ax.texts] == [AWKWARD.replace("\n", " ") + ": level"]
    assert not drawn(plot.scores(monitor.update(data[:0]))).collections


def test_an_event_shows_its_channels_against_what_was_expected(rng):
    data = pd.DataFrame(plant(rng, 2600, 50, 0)).add_prefix("c").rename(columns={"c7": AWKWARD})
    data.iloc[2300:2400, 5:12] += [5, 5, 30, 5, 15, 5, 5]
    rows = data[2000:][data.columns[::-1]]
    scan = ist.Monitor.fit(data[:2000]).update(rows)

    first, second = drawn(plot.event(scan, rows, channels=2)).child_axes
    assert [first.get_ylabel(), second.get_ylabel()] == [AWKWARD.replace("\n", " "), "c9"]
    reading, expected = second.lines
    shown = reading.get_xdata()
    assert shown[0] < 300 < 400 < shown[-1]
    assert reading.get_ydata().tolist() == rows.c9.iloc[shown].tolist()
    assert expected.get_ydata().tolist() == scan.expected[shown, 9].tolist()
    with pytest.raises(ist.InputError, match="the rows that were scanned"):
        plot.event(scan, data)


def test_bad_input_is_refused_before_a_figure_opens(rng):
    x, y = normal_pair(rng, 500, width=2)
    with pytest.raises(ist.InputError, match="4 columns"):
        plot.partition(ist.partition(x, y), x, y)
    with pytest.raises(ist.InputError, match="one time for each of 3"):
        plot.trace([1, 2, 3], time=[1, 2])
    with pytest.raises(ist.InputError, match="one column"):
        plot.trace(x)
    with pytest.raises(TypeError, match=r"infostream\.Matrix"):
        plot.pairwise(x)
    assert not plt.get_fignums()


def test_matplotlib_is_loaded_late_and_its_absence_names_the_command():
    script = """
import sys, infostream.plot, infostream.prometheus
assert not {"matplotlib", "prometheus_client"} & sys.modules.keys()
sys.modules["matplotlib"] = None
infostream.plot.trace([1.0])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stderr.endswith("infostream.plot needs matplotlib: pip install matplotlib\n")
