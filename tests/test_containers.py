"""The same columns give the same result in every container."""

import collections
import datetime
import decimal

import dask.array as da
import dask.dataframe as dd
import infostream as ist
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from infostream._inputs.rows import Rows

EPOCH = datetime.datetime(2027, 1, 1)
STORED = [7778734428909858, 7146103782637155]  # the codes of "idle" and "é" in release 0.1.0

# For each kind of column: its value for a small integer, and its dtype in pandas and in Arrow.
KINDS = {
    "float": (lambda k: k / 7, "Float64", pa.float64()),
    "integer": (lambda k: k - 3, "Int16", pa.int16()),
    "wide": (lambda k: 2**62 + k, "Int64", pa.int64()),
    "unsigned": (lambda k: 2**63 - 4 + k, "UInt64", pa.uint64()),
    "boolean": (lambda k: k > 4, "boolean", pa.bool_()),
    "time": (lambda k: EPOCH + datetime.timedelta(microseconds=k), "M8[us]", pa.timestamp("us")),
    "duration": (lambda k: datetime.timedelta(seconds=k), "m8[us]", pa.duration("us")),
    "text": (lambda k: "é" * k, "string", pa.string()),
}


def masked(values, dtype):
    present = next(value for value in values if value is not None)
    filled = [present if value is None else value for value in values]
    numpy_dtype = str if dtype == pa.string() else pa.array([], dtype).to_numpy(False).dtype
    array = np.array(filled, numpy_dtype)
    return np.ma.array(array, mask=[value is None for value in values]) if None in values else array


def chunked(values, dtype):
    return pa.chunked_array([values[:7], [], values[7:]], dtype)


class Foreign:
    """A dataframe or a series of some other library, which only exports Arrow."""

    def __init__(self, data):
        self.data = data

    def __arrow_c_stream__(self, requested_schema=None):
        return self.data.__arrow_c_stream__(requested_schema)


COLUMNS = {
    "list": lambda v, _, arrow: v,
    "list with NaN": lambda v, _, arrow: [np.nan if item is None else item for item in v],
    "objects": lambda v, _, arrow: np.array(v, object),
    "numpy": lambda v, _, arrow: masked(v, arrow),
    "pandas series": lambda v, dtype, _: pd.Series(v, dtype=dtype),
    "pandas objects": lambda v, dtype, _: pd.Series(v, dtype=dtype).astype(object),
    "pandas array": lambda v, dtype, _: pd.array(v, dtype),
    "pandas index": lambda v, dtype, _: pd.Index(v, dtype),
    "pandas on arrow": lambda v, _, arrow: pd.Series(
        pa.array(v, arrow), dtype=pd.ArrowDtype(arrow)
    ),
    "polars": lambda v, _, arrow: pl.Series(pa.array(v, arrow)),
    "arrow": lambda v, _, arrow: pa.array(v, arrow),
    "arrow slice": lambda v, _, arrow: pa.array([None, *v], arrow)[1:],
    "arrow chunks": lambda v, _, arrow: chunked(v, arrow),
    "narwhals": lambda v, _, arrow: nw.from_native(chunked(v, arrow), series_only=True),
    "foreign": lambda v, _, arrow: Foreign(chunked(v, arrow)),
    "xarray": lambda v, _, arrow: xr.DataArray(np.array(v, object)),
}


def in_container(container, columns):
    return {name: COLUMNS[container](values, *KINDS[name][1:]) for name, values in columns.items()}


def named_tuples(columns):
    row = collections.namedtuple("Row", columns)
    return list(map(row, *columns.values()))


TABLES = {
    **{f"mapping of {name}": lambda c, name=name: in_container(name, c) for name in COLUMNS},
    "named tuples": named_tuples,
    "named tuple of columns": lambda c: collections.namedtuple("Columns", c)(**c),
    "mappings": lambda c: [row._asdict() for row in named_tuples(c)],
    "pandas": lambda c: pd.DataFrame(in_container("pandas array", c)),
    "polars": lambda c: pl.DataFrame(in_container("polars", c)),
    "arrow table": lambda c: pa.table(in_container("arrow chunks", c)),
    "arrow batch": lambda c: pa.record_batch(in_container("arrow", c)),
    "narwhals": lambda c: nw.from_native(pl.DataFrame(in_container("polars", c))),
    "foreign": lambda c: Foreign(pa.table(in_container("arrow chunks", c))),
    "xarray dataset": lambda c: xr.Dataset(in_container("xarray", c)),
    "xarray 2-D": lambda c: xr.DataArray(
        np.array(list(c.values()), object).T, {"name": list(c)}, ("row", "name")
    ),
}


def random_columns(rng, rows, gaps):
    """Every kind of column, in a random order, all tied to one cause."""
    cause = rng.integers(0, 6, rows)
    return {
        name: [
            None if rng.random() < gaps else KINDS[name][0](k)
            for k in (cause + rng.integers(0, 4, rows)).tolist()
        ]
        for name in rng.permutation(list(KINDS)).tolist()
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_container_gives_the_same_stream(seed):
    rng = np.random.default_rng(seed)
    first = random_columns(rng, 30, 0)
    second = random_columns(rng, [120, 300, 300, 4200][seed], [0.3, 0, 0.1, 0.02][seed])

    def stream_after(batch):
        stream = ist.Pairwise(estimator=ist.Grid())
        stream.update(first)
        stream.update(batch)
        return stream

    expected = stream_after(second)
    for pair in expected.estimate().pairs.values():
        assert pair.value > 0.03
    for name, table in TABLES.items():
        assert stream_after(table(second)).to_bytes() == expected.to_bytes(), name


CATEGORICALS = {
    "series": lambda v: pd.Series(v, dtype="category"),
    "bare": pd.Categorical,
    "index": pd.CategoricalIndex,
    "arrow": lambda v: pa.array(v).dictionary_encode(),
    "arrow chunks": lambda v: pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (v[:2], v[2:])]
    ),
    "arrow with a null entry": lambda v: pa.array(v).dictionary_encode("encode"),
    "xarray": lambda v: pd.DataFrame({"a": pd.Categorical(v)}).to_xarray().a,
}


def codes(labels):
    [block], _, places = Rows().argument("x", labels)
    assert places == [0]
    return block


@pytest.mark.parametrize("form", CATEGORICALS)
@pytest.mark.parametrize("labels", [["b", "a"], [False, True], [7, 0], [0.5, 2.25], [EPOCH] * 2])
def test_a_category_is_known_by_its_text(form, labels):
    values = [*labels, None, *labels]
    expected = codes(pd.Categorical([None if v is None else str(v) for v in values]))
    assert np.isnan(expected).tolist() == [False, False, True, False, False]
    np.testing.assert_array_equal(codes(CATEGORICALS[form](values)), expected)
    np.testing.assert_array_equal(codes(CATEGORICALS[form](values)[:1]), expected[:1])


@pytest.mark.parametrize("repeats", [1, 3000])
def test_codes_are_those_that_stored_streams_hold(repeats):
    text = ["idle", "é"] * repeats
    for labels in [
        text,
        np.array(text),
        np.array(text, ">U9")[::-1].copy()[::-1],
        np.char.encode(text),
        np.array(text, np.dtypes.StringDType()),
        pd.Series(text, dtype="string[python]"),
        pa.array(text, pa.string_view()),
        pl.Series(text).cast(pl.Binary),
        pl.Series(text, dtype=pl.Categorical),
        pl.Series(text, dtype=pl.Enum(["unused", "é", "idle"])),
    ]:
        assert codes(labels).tolist() == STORED * repeats


def test_false_is_not_missing(rng):
    x = rng.standard_normal(2000)
    for on in [None, *(x[1:] > 0)], [None, *(x[1:] > 0).tolist()], pd.Categorical(x > 0):
        assert ist.mutual_information(on, x).value == pytest.approx(np.log(2), abs=0.03)


def test_bins_from_qcut_are_labels(rng):
    x = rng.standard_normal(2000)
    assert ist.entropy(pd.qcut(x, 4)).value == pytest.approx(np.log(4), abs=0.01)


def test_xarray_coordinates_must_be_aligned(rng):
    x = xr.DataArray(rng.random(100), {"time": np.arange(100)})
    for other in x[::-1], x[::-1].to_series(), x[::-1].to_dataset(name="a"):
        with pytest.raises(ist.InputError, match=r"x and y.* have different indexes"):
            ist.mutual_information(x, other)
    assert ist.mutual_information(x, x.to_series()) == ist.mutual_information(x.data, x.data)


@pytest.mark.parametrize("form", ["list", "pandas series", "polars", "arrow", "numpy"])
def test_text_that_is_decimal_numbers_is_refused(form):
    text = COLUMNS[form]([f"{k / 7:.2f}" for k in range(5000)], *KINDS["text"][1:])
    with pytest.raises(ist.InputError, match=r"x \(column 'a'\) holds numbers as text"):
        ist.entropy({"a": text})


def test_rows_with_and_without_names_do_not_mix():
    with pytest.raises(ist.InputError, match="mixes rows"):
        ist.entropy([{"a": 1.0}, [2.0]])


def test_columns_of_a_dask_dataframe_are_not_computed_one_by_one(rng):
    x = rng.random(100)
    frame = dd.from_pandas(pd.DataFrame({"x": x}), 2)
    for lazy in frame, frame.x, frame.x.values:
        with pytest.raises(TypeError, match="x is lazy"):
            ist.entropy(lazy)
    assert ist.entropy(da.from_array(x)) == ist.entropy(x)


@pytest.mark.parametrize("kind", KINDS)
def test_group_codes_depend_on_the_label_alone(rng, kind):
    value, *dtypes = KINDS[kind]
    labels = [value(k) for k in rng.integers(0, 9, 300).tolist()]
    alone = {label: Rows().groups([label])[0] for label in set(labels)}
    assert len(set(alone.values())) == len(alone)
    for container in COLUMNS.values():
        found = Rows().groups(container(labels, *dtypes))
        assert (found.dtype, found.tolist()) == (np.float64, [alone[label] for label in labels])
        with pytest.raises(ist.InputError, match="groups has a missing label at row 300"):
            Rows().groups(container([*labels, None], *dtypes))


def test_groups_of_other_kinds():
    assert Rows().groups(None) is None
    assert Rows().groups([5, 2**62])[0] == Rows().groups(5.0) == Rows().groups(pd.Categorical([5]))
    months = pd.PeriodIndex(["2027-01", "2027-02", "2027-01"], freq="M")
    for labels in ["1.1", "1.10", "1.1"], months:
        first, second, third = Rows().groups(labels)
        assert first == third != second

    with pytest.raises(ist.InputError, match="one column"):
        Rows().groups(np.ones((5, 2)))
    with pytest.raises(ist.InputError, match="cannot tell labels apart"):
        Rows().groups([2**70, 2**71])
    rows = Rows()
    rows.argument("x", pd.Series([1.0, 2.0]))
    with pytest.raises(ist.InputError, match="x and groups have different indexes"):
        rows.groups(pd.Series(["a", "b"], index=[1, 0]))


def test_lazy_frames_are_refused():
    lazy = pl.LazyFrame({"a": np.arange(100.0)})
    for frame in lazy, nw.from_native(lazy):
        with pytest.raises(TypeError, match="x is lazy"):
            ist.entropy(frame)


def test_whole_decimals_keep_their_digits(rng):
    ids = (2**62 + rng.integers(0, 9, 500)).tolist()
    column = pa.array([None, *map(decimal.Decimal, ids)], pa.decimal128(38, 0))
    for form in column, pl.Series(column):
        assert ist.entropy(form) == ist.entropy([None, *ids])


def test_integers_that_floats_would_merge_are_refused():
    with pytest.raises(ist.InputError, match="past 64 bits that floats cannot tell apart"):
        ist.entropy([2**70 + k % 5 for k in range(100)])
