import json

import brute_force
import infostream as ist
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from signals import normal_information, normal_pair


@st.composite
def tables(draw, least_columns):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, width = (
        draw(st.integers(30, 300)),
        draw(st.sampled_from([least_columns, least_columns, 4, 5, 9, 25])),
    )
    data = rng.standard_normal((n, width)) + rng.standard_normal((n, 1))
    step = draw(st.sampled_from([0, 0.1, 1]))
    return np.round(data / step) * step if step else data


options = st.fixed_dictionaries(
    {
        "k": st.integers(1, 12),
        "algorithm": st.sampled_from([1, 2]),
        "theiler": st.sampled_from([0, 0, 1, 7]),
    }
)


@given(tables(2), options, st.data())
def test_mutual_information_matches_brute_force(table, options, data):
    x, y = np.split(table, [data.draw(st.integers(1, table.shape[1] - 1))], axis=1)
    estimate = ist.mutual_information(x, y, estimator=ist.KSG(scale="none", **options))
    assert estimate.value == pytest.approx(brute_force.ksg([x, y], **options), abs=1e-9)


@given(tables(3), options)
def test_conditional_information_matches_brute_force(table, options):
    x, y, z = np.array_split(table, 3, axis=1)
    estimate = ist.mutual_information(x, y, given=z, estimator=ist.KSG(scale="none", **options))
    assert estimate.value == pytest.approx(brute_force.ksg([x, y], z, **options), abs=1e-9)


@given(tables(3), options)
def test_total_correlation_matches_brute_force(table, options):
    estimate = ist.total_correlation(table, estimator=ist.KSG(scale="none", **options))
    assert estimate.value == pytest.approx(brute_force.ksg(list(table.T), **options), abs=1e-9)


@given(tables(3), st.integers(1, 4), st.integers(1, 3), st.integers(1, 3), st.booleans())
def test_transfer_entropy_matches_brute_force(table, delay, history, source_history, conditioned):
    source, target, other = table.T[:3]
    now = np.arange(max(history, delay + source_history - 1), len(table))

    def past(series, first, count):
        return np.column_stack([series[now - lag] for lag in range(first, first + count)])

    known = np.hstack([past(series, 1, history) for series in [target, other][: 1 + conditioned]])
    lags = {"delay": delay, "history": history, "source_history": source_history}
    estimate = ist.transfer_entropy(
        source,
        target,
        given=other if conditioned else None,
        estimator=ist.KSG(scale="none"),
        **lags,
    )
    assert estimate.n == len(now)
    assert estimate.value == pytest.approx(
        brute_force.ksg([past(source, delay, source_history), target[now]], known), abs=1e-9
    )


@pytest.mark.parametrize("widths", [(1, 1, 0), (2, 2, 0), (1, 1, 1)])
@pytest.mark.parametrize("step", [1e-9, 0.05])
def test_thousands_of_rows_match_brute_force(rng, widths, step):
    table = (
        np.round((rng.standard_t(3, (2500, sum(widths))) + rng.standard_normal((2500, 1))) / step)
        * step
    )
    x, y, z = np.split(table, np.cumsum(widths[:2]), axis=1)
    z = z if widths[2] else None
    estimate = ist.mutual_information(x, y, given=z, estimator=ist.KSG(scale="none"))
    assert estimate.value == pytest.approx(brute_force.ksg([x, y], z), abs=1e-9)


def test_values_from_milca_and_trentool(public_data):
    for case in json.loads((public_data / "reference/cases.json").read_text()):
        data = np.loadtxt(public_data / "reference" / case["file"], comments="%")
        data = np.vstack([data, data[: case.get("append_first_rows", 0)]])
        estimator = ist.KSG(case["k"], case["algorithm"], "std", case.get("theiler", 0))
        if case["measure"] == "te":
            lags = {
                "delay": case["delay"],
                "history": case["target_history"],
                "source_history": case["source_history"],
            }
            series = data[:, case["source_col"]], data[:, case["target_col"]]
            estimate = ist.transfer_entropy(*series, estimator=estimator, **lags)
        elif case["measure"] == "mi":
            estimate = ist.mutual_information(
                *(data[:, group] for group in case["groups"]), estimator=estimator
            )
        else:
            estimate = ist.total_correlation(data[:, np.ravel(case["groups"])], estimator=estimator)
        assert estimate.value == pytest.approx(case["expected"], abs=1e-6), case


def test_robust_scale_ignores_units_tails_and_glitches(rng):
    x, y = normal_pair(rng, 5000)
    y[7] = 1e300
    estimate = ist.mutual_information(1e-12 * np.exp(3 * x), y, estimator=ist.KSG())
    assert estimate.value == pytest.approx(normal_information(0.8), abs=0.03)


@pytest.mark.parametrize("algorithm", [1, 2])
@pytest.mark.parametrize("width", [1, 2])
def test_many_duplicates_give_a_flagged_finite_value(rng, algorithm, width):
    x, y = rng.integers(0, 2, (2, 300_000, width))
    estimate = ist.mutual_information(x, y, estimator=ist.KSG(algorithm=algorithm))
    assert np.isfinite(estimate.value)
    assert "ties" in estimate.flags


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("k is 0; it must be from 1 to 256", lambda x: ist.KSG(k=0)),
        ("from 1 to 256", lambda x: ist.KSG(k=10**9)),
        ("1 or 2", lambda x: ist.KSG(algorithm=3)),
        ("'robust', 'std', 'none'", lambda x: ist.KSG(scale="z")),
        ("at least 51", lambda x: ist.mutual_information(x, x, estimator=ist.KSG(k=50))),
        ("at least 65", lambda x: ist.mutual_information(x, x, estimator=ist.KSG(theiler=30))),
        (
            "Tree does not .* use KSG",
            lambda x: ist.mutual_information(x, x, given=x, estimator=ist.Tree()),
        ),
        ("Grid does not .* use KSG", lambda x: ist.transfer_entropy(x, x, estimator=ist.Grid())),
        ("KSG does not .* use NeighborGraph", lambda x: ist.entropy(x, estimator=ist.KSG())),
        ("delay is 0", lambda x: ist.transfer_entropy(x, x, delay=0)),
        ("history is 1000000", lambda x: ist.transfer_entropy(x, x, history=10**6)),
        ("limit is 256", lambda x: ist.mutual_information(np.ones((50, 300)), x)),
    ],
)
def test_out_of_range(rng, message, call):
    with pytest.raises(ist.InputError, match=message):
        call(rng.random(50))
