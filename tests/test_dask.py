"""Dask collections on the threaded scheduler. A real cluster is in test_dask_cluster.py."""

from datetime import timedelta

import dask.array as da
import dask.dataframe as dd
import infostream as ist
import numpy as np
import pandas as pd
import pytest
from infostream.dask import accumulate


@pytest.fixture
def table(rng):
    x, noise, z = rng.standard_normal((3, 1500))
    y = np.roll(x, 2) + x + noise
    y[::97] = np.nan
    times = pd.date_range("2027-01-01", periods=len(x), freq="s")
    return pd.DataFrame(
        {"x": x, "y": y, "z": z, "mode": np.where(x > 0, "up", "down"), "time": times}
    )


def on_one_machine(stream, *data, **named):
    stream = ist.merge(stream)
    stream.update(*data, **named)
    return stream


def assert_same(found, expected):
    assert (type(found), found.seen) == (type(expected), expected.seen)
    ours, theirs = found.estimate(), expected.estimate()
    assert getattr(ours, "pairs", ours) == getattr(theirs, "pairs", theirs)


@pytest.mark.parametrize(
    ("stream", "columns", "named"),
    [
        (ist.MutualInformation(), ["x", "y"], {}),
        (ist.MutualInformation(), ["mode", "y"], {}),
        (ist.MutualInformation(), [["x", "z"], "y"], {}),
        (ist.MutualInformation(), ["x", "y"], {"given": "z"}),
        (ist.TransferEntropy(delay=2, history=2), ["x", "y"], {}),
        (ist.Entropy(), ["y"], {}),
        (ist.Divergence(np.linspace(-6, 6, 500)), ["y"], {}),
        (ist.TotalCorrelation(), [["x", "y", "z"]], {}),
        (ist.Pairwise(), [["x", "y", "mode"]], {}),
    ],
)
def test_a_dataframe_gives_one_machines_answer_to_the_bit(table, stream, columns, named):
    def apply(function, frame):
        return function(
            stream, *(frame[c] for c in columns), **{role: frame[c] for role, c in named.items()}
        )

    assert_same(
        apply(accumulate, dd.from_pandas(table, npartitions=9)), apply(on_one_machine, table)
    )
    assert stream.seen == 0


def test_arrays_may_be_chunked_anyhow_even_shorter_than_the_delay(table):
    stream, source, target = (
        ist.TransferEntropy(delay=5),
        table[["x", "z"]].to_numpy(),
        table.y.to_numpy(),
    )
    chunked = da.from_array(source, ((700, 2, 1, 797), 1)), da.from_array(target, 400)
    assert_same(accumulate(stream, *chunked), on_one_machine(stream, source, target))


def test_arrays_of_unknown_length_from_one_frame(table):
    values = dd.from_pandas(table[["x", "y"]], npartitions=3).values
    stream = ist.MutualInformation()
    assert_same(
        accumulate(stream, values[:, 0], values[:, 1]), on_one_machine(stream, table.x, table.y)
    )


REORDERINGS = {
    "merge": lambda frame: frame[["time", "x"]].merge(frame[["time", "y"]], on="time"),
    "shuffle": lambda frame: frame.shuffle("time"),
    "set_index": lambda frame: frame.assign(day=frame.time.dt.second).set_index("day"),
}


@pytest.mark.parametrize("reorder", REORDERINGS)
def test_rows_of_a_reordered_frame_are_paired_rightly_or_refused(table, reorder):
    frame = REORDERINGS[reorder](dd.from_pandas(table[["time", "x", "y"]], npartitions=6))
    stream = ist.MutualInformation(estimator=ist.Grid())
    expected = on_one_machine(stream, table.x, table.y).estimate(recompute=True).value

    both = frame[["x", "y"]].values
    for x, y in (frame.x, frame.y), (both[:, 0], both[:, 1]):
        assert accumulate(stream, x, y).estimate(recompute=True).value == pytest.approx(expected)
    for lengths in None, True:
        with pytest.raises(ist.InputError, match="pass the series themselves"):
            accumulate(stream, frame.x.to_dask_array(lengths), frame.y.to_dask_array(lengths))


def test_arrays_from_a_frame_that_keeps_its_order(table):
    frame, stream = dd.from_pandas(table, npartitions=3), ist.MutualInformation()
    assert_same(
        accumulate(stream, frame.x.values, frame.y.values), on_one_machine(stream, table.x, table.y)
    )


def test_empty_partitions_add_nothing(table):
    frame, stream = dd.from_pandas(table, npartitions=6), ist.MutualInformation()
    late, kept = frame[frame.time >= table.time[800]], table[800:]
    assert_same(
        accumulate(stream, late["mode"], late.y), on_one_machine(stream, kept["mode"], kept.y)
    )
    none = frame[frame.x > 99]
    assert accumulate(stream, none.x, none.y).seen == 0


def test_a_time_window_keeps_the_newest_rows_whatever_the_order_of_partitions(table):
    frame = dd.from_pandas(table, npartitions=5).partitions[[4, 0, 3, 1, 2]]
    found = accumulate(
        ist.MutualInformation(window=timedelta(seconds=500)), frame.x, frame.z, time=frame.time
    )
    assert found.seen == len(table)
    assert found.estimate().value == ist.mutual_information(table.x[-500:], table.z[-500:]).value


def test_the_result_carries_on_as_a_stream(table):
    stream, frame = ist.TransferEntropy(delay=2), dd.from_pandas(table[:1000], npartitions=3)
    found = accumulate(stream, frame.x, frame.y)
    found.update(table.x[1000:], table.y[1000:])
    assert_same(found, on_one_machine(stream, table.x, table.y))


def test_bad_input_names_its_cause(table):
    frame, empty = dd.from_pandas(table, npartitions=3), ist.MutualInformation()
    with pytest.raises(ist.InputError, match="row windows and half-lives cannot be merged"):
        accumulate(ist.MutualInformation(window=100), frame.x, frame.y)
    with pytest.raises(ist.InputError, match="has seen 1500 rows"):
        accumulate(on_one_machine(empty, table.x, table.y), frame.x, frame.y)
    with pytest.raises(TypeError, match="must be an empty stream"):
        accumulate(ist.MutualInformation, frame.x, frame.y)
    with pytest.raises(TypeError, match="needs the arguments"):
        accumulate(empty)
    with pytest.raises(TypeError, match="not dask Series, pandas Series"):
        accumulate(empty, frame.x, table.y)
    with pytest.raises(ist.InputError, match=r"\[3, 1\] partitions"):
        accumulate(empty, frame.x, frame.y.repartition(npartitions=1))
    with pytest.raises(ist.InputError, match="different indexes"):
        accumulate(empty, frame.x, frame.y.partitions[[2, 1, 0]])
    with pytest.raises(ist.InputError, match="equal rows"):
        accumulate(empty, da.zeros(10), da.zeros(1))
    with pytest.raises(ist.InputError, match="1-D or 2-D"):
        accumulate(ist.Entropy(), da.zeros((10, 2, 2)))


DERIVED = {
    "eval": lambda frame: frame.eval("2 * y"),
    "map_partitions": lambda frame: frame.map_partitions(lambda part: 2 * part.y),
}


@pytest.mark.parametrize("derive", DERIVED)
@pytest.mark.parametrize("method", [None, "disk", "tasks"])
def test_a_derived_column_stays_paired_after_a_join(table, method, derive):
    left = dd.from_pandas(table[["time", "x", "z"]], npartitions=6)
    right = dd.from_pandas(table[["time", "y"]], npartitions=5)
    joined = left.merge(right, on="time", shuffle_method=method)

    stream = ist.MutualInformation(estimator=ist.Grid())
    found = accumulate(stream, joined.x, DERIVED[derive](joined)).estimate(recompute=True)
    expected = on_one_machine(stream, table.x, table.y).estimate(recompute=True)
    assert found.value == pytest.approx(expected.value)


def test_a_derived_column_of_a_file_stays_paired(table, tmp_path):
    dd.from_pandas(table, npartitions=8).to_parquet(tmp_path)
    frame, stream = dd.read_parquet(tmp_path), ist.MutualInformation()
    assert_same(
        accumulate(stream, frame.x, frame.eval("2 * y")),
        on_one_machine(stream, table.x, 2 * table.y),
    )


def test_series_from_separate_shuffles_are_refused(table):
    frame = dd.from_pandas(table, npartitions=4)
    x, y = (frame[["time", name]].shuffle("time", ignore_index=True)[name] for name in "xy")
    with pytest.raises(ist.InputError, match="separate runs of a join or a shuffle"):
        accumulate(ist.MutualInformation(), x, y)


def test_columns_keep_their_labels(table):
    frame = dd.from_pandas(table[["x", "y", "z"]].set_axis([3, 1, 2], axis=1), npartitions=3)
    assert accumulate(ist.Pairwise(), frame).estimate().names == (3, 1, 2)
