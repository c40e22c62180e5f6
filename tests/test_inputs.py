"""Data as users hold it gives the result of clean data, or a message that names the cause."""

import datetime
import decimal

import infostream as ist
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from signals import normal_pair


def streamed(x, y, **options):
    stream = ist.MutualInformation(**options)
    stream.update(x, y)
    return stream.estimate()


both_ways = pytest.mark.parametrize("estimate", [ist.mutual_information, streamed])


@pytest.fixture
def whole(rng):
    """A dependent pair whose values fit every dtype."""
    return np.clip(np.round(15 * np.array(normal_pair(rng, 500))) + 60, 0, 120)


def packed(values):
    records = np.zeros(len(values), [("flag", "u1"), ("value", "f8")])
    records["value"] = values
    return records["value"]


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


FORMS = {
    **{
        code: lambda v, code=code: v.astype(code)
        for code in ["f2", "f4", "g", "i1", "i2", "i4", "i8", "u1", "u4", "u8", ">f8", ">i8", "O"]
    },
    "datetime64": lambda v: v.astype("i8").astype("M8[ns]"),
    "timedelta64": lambda v: v.astype("i8").astype("m8[ns]"),
    "strided": lambda v: np.repeat(v, 3)[::3],
    "reversed": lambda v: v[::-1].copy()[::-1],
    "column": lambda v: np.asfortranarray(v[:, None]),
    "packed": packed,
    "record": lambda v: np.rec.fromarrays([v], names="a"),
    "read-only": read_only,
    "list": lambda v: v.tolist(),
    "tuple of rows": lambda v: tuple([value] for value in v),
    "list of mappings": lambda v: [{"a": value} for value in v],
    "mapping": lambda v: {"a": v},
    "decimals": lambda v: [decimal.Decimal(value) for value in v],
    "masked": np.ma.array,
    "pandas": pd.Series,
    "pandas nullable": lambda v: pd.Series(v).astype("Int64"),
    "pandas frame": lambda v: pd.DataFrame({"a": v}),
    "pandas index": pd.Index,
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"a": v.astype("i4")}),
    "arrow": pa.array,
    "arrow chunks": lambda v: pa.chunked_array([v[:100], v[100:]]),
    "arrow table": lambda v: pa.table({"a": v}),
}


@both_ways
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_value(whole, estimate, form):
    assert estimate(*map(FORMS[form], whole)) == estimate(*whole)


@both_ways
def test_memory_order_of_vectors(rng, estimate):
    x, y = normal_pair(rng, 3000, width=3)
    assert estimate(np.asfortranarray(x), pd.DataFrame(y)) == estimate(x, y)


def with_none(values, gaps):
    return [None if gap else value for value, gap in zip(values.tolist(), gaps, strict=True)]


GAPS = {
    "NaN": lambda v, gaps: np.where(gaps, np.nan, v),
    "masked": lambda v, gaps: np.ma.array(np.where(gaps, np.inf, v), mask=gaps),
    "masked integers": lambda v, gaps: np.ma.array(v.astype("i8"), mask=gaps),
    "None": with_none,
    "NaT": lambda v, gaps: np.where(
        gaps, np.datetime64("NaT", "ns"), v.astype("i8").astype("M8[ns]")
    ),
    "pandas NA": lambda v, gaps: pd.Series(with_none(v, gaps), dtype="Float64"),
    "pandas NA frame": lambda v, gaps: pd.DataFrame({"a": with_none(v, gaps)}, dtype="Float64"),
    "pandas objects": lambda v, gaps: pd.Series(v, dtype=object).mask(gaps, pd.NA),
    "polars null": lambda v, gaps: pl.Series(with_none(v.astype("i8"), gaps)),
    "arrow null": lambda v, gaps: pa.array(v, mask=gaps),
}


@pytest.mark.parametrize("form", GAPS)
def test_missing_values_are_dropped_and_counted(rng, whole, form):
    (x, y), gaps = whole, rng.random(500) < 0.1
    clean = ist.mutual_information(x[~gaps], y[~gaps], estimator=ist.Tree())
    estimate = ist.mutual_information(GAPS[form](x, gaps), y, estimator=ist.Tree())
    assert (estimate.value, estimate.n, estimate.dropped) == (clean.value, clean.n, gaps.sum())
    assert streamed(GAPS[form](x, gaps), y).dropped == gaps.sum()
    with pytest.raises(ist.InputError, match=f"x .* missing value at row {gaps.argmax()};"):
        streamed(GAPS[form](x, gaps), y, missing="raise")


@both_ways
@pytest.mark.parametrize(
    "form",
    [
        lambda v: v + 1_800_000_000_000_000_000,
        lambda v: v.astype("u8") + np.uint64(2**64 - 200),
        lambda v: (v + 1_800_000_000_000_000_000).astype("M8[ns]"),
        lambda v: pd.Series(pd.to_datetime(v + 1_800_000_000_000_000_000, utc=True)),
        lambda v: [int(value) + 2**62 for value in v],
    ],
)
def test_wide_integers_keep_their_last_digits(whole, estimate, form):
    x, y = whole.astype("i8")
    assert estimate(form(x), y).value == pytest.approx(estimate(x, y).value, abs=1e-6)


def test_one_wide_glitch_does_not_flatten_small_integers(whole):
    x, y = whole.astype("i8")
    x[0] = 2**62 + 1
    assert ist.mutual_information(x, y).value == pytest.approx(
        ist.mutual_information(*whole).value, abs=0.05
    )


def test_batches_in_different_time_units_agree(whole):
    x, y = whole[0].astype("i8").astype("M8[s]"), whole[1]
    stream = ist.MutualInformation()
    stream.update(x[:250], y[:250])
    stream.update([value.replace(tzinfo=datetime.UTC) for value in x[250:].tolist()], y[250:])
    assert stream.estimate() == streamed(x.astype("M8[ms]"), y)


BAD = {
    "is inf at row 3": np.where(np.arange(50) == 3, np.inf, 1.0),
    r'column "b"\) is -inf at row 0': pd.DataFrame({"a": np.ones(50), "b": -np.inf}),
    "complex": np.ones(50, complex),
    "ragged": [[1, 2]] * 49 + [[1]],
    "has 49 rows and y has 50": np.arange(49),
    "3 dimensions": np.ones((50, 2, 2)),
    "no columns|first rows given": np.ones((50, 0)),
    "limit": np.ones((50, 3000)),
    "past the limit": np.broadcast_to(1.0, 10**12),
    "mixes float and str": [1.5] * 49 + ["error"],
    "numbers as text": [f"{value:.2f}" for value in range(50)],
    "same name": pd.DataFrame(np.ones((50, 2)), columns=["a", "a"]),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_names_its_cause_and_changes_nothing(rng, message):
    y = rng.random(50)
    with pytest.raises(ist.InputError, match=message):
        ist.mutual_information(BAD[message], y)
    stream = ist.MutualInformation()
    empty = stream.to_bytes()
    with pytest.raises(ist.InputError, match=message):
        stream.update(BAD[message], y)
    assert stream.to_bytes() == empty


@pytest.mark.parametrize("data", [{1, 2}, iter([1, 2]), object(), pl.LazyFrame({"a": [1]})])
def test_a_wrong_type_is_a_type_error(data):
    with pytest.raises(TypeError, match="x "):
        ist.mutual_information(data, [1, 2])


@both_ways
def test_pandas_objects_must_be_aligned(whole, estimate):
    x, y = map(pd.Series, whole)
    with pytest.raises(ist.InputError, match="align"):
        estimate(x, y.sample(frac=1, random_state=0))


def test_later_batches_are_matched_by_name(rng):
    x, y = normal_pair(rng, 1000, width=2)
    x = pd.DataFrame(x, columns=["a", "b"])
    stream = ist.MutualInformation()
    stream.update(x[:500], y[:500])
    stream.update(x[500:999][["b", "a"]], y[500:999])
    stream.update({"b": x.b[999], "a": x.a[999]}, y[999:])
    assert stream.estimate() == streamed(x, y)
    with pytest.raises(ist.InputError, match=r'\["a", "c"\].*\["a", "b"\]'):
        stream.update(x.rename(columns={"b": "c"}), y)
    with pytest.raises(ist.InputError, match="y has 1 columns"):
        stream.update(x, y[:, 0])


@both_ways
@pytest.mark.parametrize(
    "estimator", [None, ist.Tree(), ist.Gessaman(corrected=False), ist.Grid(), ist.Kernel()]
)
def test_a_stuck_sensor_gives_exactly_zero(rng, estimate, estimator):
    result = estimate(np.full(300, 1e7), rng.random(300), estimator=estimator)
    assert (result.value, result.flags) == (0, {"constant"})


def test_too_few_rows():
    with pytest.raises(ist.InputError, match="2 usable rows after 1 with missing"):
        ist.mutual_information([1, 2, np.nan], [1, 2, 3])
    for estimate in ist.MutualInformation().estimate(), streamed([1, 2], [1, 2]):
        assert np.isnan(estimate.value)
        assert estimate.flags == {"not_ready"}


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("min_cell", lambda: ist.Tree(min_cell=0)),
        ("min_cell", lambda: ist.Gessaman(min_cell=-3)),
        ("between 1/3 and 1", lambda: ist.Tree(tau=0.2)),
        ("factor", lambda: ist.Tree(factor=np.nan)),
        ("from 2 to 2048", lambda: ist.Grid(bins=10**9)),
        ("bandwidth", lambda: ist.Kernel(0)),
        (
            "at most 100000",
            lambda: ist.mutual_information(*np.ones((2, 10**6)), estimator=ist.Kernel()),
        ),
        ("window", lambda: ist.MutualInformation(window=0)),
        ("window", lambda: ist.MutualInformation(window=10**15)),
        ("window", lambda: ist.MutualInformation(window=datetime.timedelta(0))),
        ("max_bytes", lambda: ist.MutualInformation(max_bytes=10)),
        ("'drop', 'raise'", lambda: ist.MutualInformation(missing="ignore")),
        ("threads", lambda: ist.set_threads(0)),
    ],
)
def test_options_out_of_range(message, call):
    with pytest.raises(ist.InputError, match=message):
        call()
