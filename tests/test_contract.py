"""The first six points of the stream contract, on every class and estimator.

The seventh is in test_in_service.
"""

import copy
import datetime
import pickle

import infostream as ist
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stream_cases import CASES, rows, summary, value

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
consistent_cases = {name: case for name, case in CASES.items() if case.truth is not None}

RETENTIONS = [
    {},
    {"max_bytes": 60_000},
    {"window": 250},
    {"window": datetime.timedelta(seconds=250)},
    {"window": datetime.timedelta(seconds=900), "max_bytes": 60_000},
    {"half_life": 150},
    {"half_life": datetime.timedelta(seconds=150)},
]
STEPS = [
    "read",
    "rows one by one",
    "trace",
    "snapshot",
    "pickle",
    "copy",
    "merge",
    "threads",
    "bad batch",
]


def spoiled(table, fault, seed):
    rng, table = np.random.default_rng(seed), table.copy()
    match fault:
        case "gaps":
            table[rng.random(table.shape) < 0.02] = np.nan
            table[300:340] = np.nan
        case "rounded":
            table = np.round(table, 1)
        case "jump":
            table[len(table) // 2 :] += 30
        case "stuck":
            table[100:500, :2] = 1.0
        case "held":
            table = np.repeat(table, 4, axis=0)[: len(table)]
    return table


def disordered_times(count, seed):
    """Seconds with late and wild rows, and a lasting jump in either direction."""
    rng = np.random.default_rng(seed)
    errors = rng.choice([0, -2, -100, 100, -(10**6), 10**6], count, p=[0.8, 0.1, *[0.025] * 4])
    jump = rng.choice([0, -5000, 5000]) * (np.arange(count) > rng.integers(count))
    return np.arange(count) + errors + jump


@every_case
@settings(max_examples=8)
@given(
    st.integers(0, 2**16),
    st.sampled_from(RETENTIONS),
    st.sampled_from(["none", "gaps", "rounded", "jump", "stuck", "held"]),
    st.lists(
        st.tuples(st.sampled_from([0, 1, 2, 5, 40, 130, 500]), st.sampled_from(STEPS)),
        min_size=8,
        max_size=16,
    ),
)
def test_only_the_rows_matter(case, seed, retention, fault, steps):
    table = spoiled(rows(seed, 1 + sum(count for count, _ in steps)), fault, seed)
    times = disordered_times(len(table), seed)
    groups = np.arange(len(table)) // 97 if seed % 2 else None

    def part(start, stop):
        timed = any(isinstance(length, datetime.timedelta) for length in retention.values())
        beside = {"time": times if timed else None, "groups": groups}
        beside = {name: column[start:stop] for name, column in beside.items() if column is not None}
        return case.data(table[start:stop]) | beside

    stream, start = case.stream(**retention), 1
    stream.update(**part(0, 1))
    try:
        for count, step in steps:
            batch = part(start, start + count)
            if step == "rows one by one":
                for row in range(count):
                    stream.update(
                        **{
                            k: v[row].item() if v.ndim == 1 else v[row : row + 1]
                            for k, v in batch.items()
                        }
                    )
            elif step == "trace":
                stream.trace(**batch, every=1 + count // 10)
            elif step == "merge" and not retention:
                other = case.stream()
                other.update(**batch)
                stream = ist.merge(stream, case.stream(), other)
            else:
                stream.update(**batch)
            start += count
            match step:
                case "read":
                    stream.estimate()
                case "snapshot":
                    stream = ist.from_bytes(stream.to_bytes())
                case "pickle":
                    stream = pickle.loads(pickle.dumps(stream))
                case "copy":
                    stream = copy.deepcopy(stream)
                case "threads":
                    ist.set_threads(1 + count % 4)
                case "bad batch":
                    with pytest.raises(ist.InputError, match="inf"):
                        stream.update(**(part(0, 1) | case.data(np.full((1, 4), np.inf))))
    finally:
        ist.set_threads(None)
    whole = case.stream(**retention)
    whole.update(**part(0, None))
    assert summary(stream.estimate()) == summary(whole.estimate())
    assert (stream.seen, stream.retained) == (len(table), whole.retained)


@every_case
@pytest.mark.parametrize("window", [None, 1000])
def test_it_tracks_the_one_shot_answer(case, window):
    table, ends = rows(1, 3700), range(700, 3701, 600)
    stream = case.stream(window=window)
    for start, end in zip([0, *ends], ends, strict=False):
        stream.update(**case.data(table[start:end]))
        held = table[:end][-(window or end) :]
        expected = value(case.once(held))
        # No case has a standard error above 1.2 over the root of the rows.
        assert value(stream.estimate()) == pytest.approx(
            expected, abs=1e-9 if case.exact else 2.5 / np.sqrt(len(held))
        )
        assert value(stream.estimate(recompute=True)) == pytest.approx(
            expected, abs=0.01 if window else 1e-3
        )


@pytest.mark.parametrize("case", [case for case in CASES.values() if case.exact])
@pytest.mark.parametrize("fault", ["none", "rounded", "jump", "stuck"])
def test_an_exact_window_agrees_after_every_row(case, fault):
    table = spoiled(rows(2, 900), fault, 2)
    values = case.stream(window=300).trace(**case.data(table))
    for end in range(30, 901, 29):
        expected = value(case.once(table[:end][-300:]))
        assert (values[end - 1] if values.ndim == 1 else values[end - 1, 0, 1]) == pytest.approx(
            expected, abs=1e-9
        )


@every_case
def test_it_follows_a_change(case):
    before, after = rows(3, 1200), rows(4, 1700)
    before[:, 1:] = np.random.default_rng(3).standard_normal((1200, 3))
    stream = case.fed(np.vstack([before / 2, after]), window=1000)
    assert value(stream.estimate()) == pytest.approx(value(case.once(after[-1000:])), abs=0.08)


@pytest.mark.parametrize("case", consistent_cases.values(), ids=consistent_cases)
@pytest.mark.parametrize("max_bytes", [None, 2**20])
def test_it_is_consistent_down_to_the_floor_of_its_sample(case, max_bytes):
    # A sample adds a second draw, and the noisiest estimator's error is nearly half the tolerance.
    seeds = (5,) if max_bytes is None else (5, 6)
    streams = [case.fed(rows(seed, 60_000), max_bytes=max_bytes) for seed in seeds]
    assert (streams[0].retained >= 59_999) == (max_bytes is None)
    mean = np.mean([value(stream.estimate()) for stream in streams])
    assert mean == pytest.approx(case.truth, abs=0.005 + 3 / np.sqrt(streams[0].retained))


@every_case
@pytest.mark.parametrize("timed", [False, True])
def test_memory_grows_from_little_to_a_bound(case, timed):
    table, bound = rows(6, 9000), 100_000
    window = datetime.timedelta(days=1) if timed else None
    stream = case.stream(max_bytes=bound, window=window)
    reference = 5 * case.options.get("reference", np.empty(0)).nbytes + 50_000 * (
        "reference" in case.options
    )
    assert stream.nbytes < 4096 + reference
    for start, end in [
        (0, 10),
        (10, 4000),
        *((row, row + 1) for row in range(4000, 4060)),
        (4060, 9000),
    ]:
        stream.update(**case.data(table[start:end]), time=np.arange(start, end) if timed else None)
        flags = summary(stream.estimate())[0][-1]
        assert stream.nbytes <= (bound if end > 10 else 8192) + reference
    assert "sampled" in flags


@every_case
def test_a_window_forgets(case):
    clean = rows(7, 900)
    glitched = clean.copy()
    glitched[299] = 1e9
    end = 600 if case.exact else 900
    values = [value(case.fed(table[:end], window=300).estimate()) for table in (clean, glitched)]
    assert values[0] == values[1]


@every_case
def test_an_update_applies_whole_or_not_at_all(case):
    stream, bad = case.fed(rows(8, 300)), rows(9, 5000)
    bad[-1] = np.inf
    before = stream.to_bytes()
    for method in stream.update, stream.trace:
        with pytest.raises(ist.InputError, match="row 4999"):
            method(**case.data(bad))
    assert (stream.seen, stream.to_bytes()) == (300, before)


@every_case
def test_reset_gives_a_new_stream(case):
    stream = case.fed(rows(8, 300))
    stream.reset()
    assert stream.to_bytes() == case.stream().to_bytes()
    assert (stream.seen, stream.retained) == (0, 0)
