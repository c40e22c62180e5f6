"""Directed networks: the links, their values, the result and its picture."""

import json
import math

import infostream as ist
import infostream.plot
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import integrate, stats
from scipy.signal import lfilter
from signals import autoregression

ROWS = 2000


def between(found):
    return {(k.source, k.target, k.lag) for k in found.links if k.source != k.target}


def chain(rng, rows=ROWS):
    a = autoregression(rng, rows, 0.6)
    b = lfilter([1], [1, -0.5], np.roll(a, 2) + rng.standard_normal(rows))
    c = np.roll(b, 1) + rng.standard_normal(rows)
    return pd.DataFrame({"a": a, "b": b, "c": c, "apart": autoregression(rng, rows, 0.9)})


CHAIN = {("a", "b", 2), ("b", "c", 1)}


def test_a_chain_has_no_shortcut_and_own_lags_are_reported(rng):
    found = ist.network(chain(rng), 4, rate=0.001)
    assert between(found) == CHAIN
    own = {(k.target, k.lag) for k in found.links if k.source == k.target}
    assert own == {("a", 1), ("b", 1), ("apart", 1)}


EFFECTS = {
    "curve": lambda a, b, e: np.cos(2 * a) + e,
    "step": lambda a, b, e: 5.0 * (a > 0.5) + e,
    "spread": lambda a, b, e: np.exp(0.5 * a) * e,
    "spikes": lambda a, b, e: a + e > 2,
    "labels": lambda a, b, e: np.where(abs(a) + 0.5 * e > 1, "far", np.where(e > 0, "x", "y")),
    "product": lambda a, b, e: a * b + e,
    "exact": lambda a, b, e: 2 * a - b,
    "exclusive or": lambda a, b, e: (a > 0) ^ (b > 0),
}


@pytest.mark.parametrize("kind", EFFECTS)
def test_each_kind_of_link_is_found(rng, kind):
    a, b, noise, other = rng.standard_normal((4, ROWS))
    target = EFFECTS[kind](np.roll(a, 1), np.roll(b, 3), noise)
    found = ist.network({"a": a, "b": b, "other": other, "y": target}, 3, rate=0.001)
    needs_both = kind in ("product", "exact", "exclusive or")
    assert between(found) == {("a", "y", 1), *[("b", "y", 3)] * needs_both}
    assert all(0 < link.value < 20 for link in found.links)


def information(curve, noise):
    """I(x; curve(x) + noise) for a standard normal x, by quadrature."""
    centers = curve(stats.norm.ppf((np.arange(2000) + 0.5) / 2000))
    grid = np.linspace(centers.min() - 8, centers.max() + 8, 2000)
    density = noise.pdf(grid[:, None] - centers).mean(axis=1)
    return integrate.trapezoid(-density * np.log(density + 1e-300), grid) - noise.entropy()


@pytest.mark.parametrize("noise", [stats.norm(0, 0.5), stats.laplace(0, 0.4), stats.uniform(0, 2)])
@pytest.mark.parametrize("curve", [np.negative, np.square, np.sign, lambda x: np.sin(3 * x)])
def test_a_value_is_what_the_link_adds_to_the_other_parents(rng, curve, noise):
    a, b = rng.standard_normal((2, 4000))
    target = np.roll(curve(a) + 2 * np.tanh(b), 1) + noise.rvs(4000, random_state=rng)
    [link] = [k for k in ist.network(np.c_[a, b, target], 2).parents(2) if k.source == 0][:1]
    assert link.value == pytest.approx(information(curve, noise), rel=0.2)


def test_the_value_of_a_noisy_copy_of_a_coin(rng):
    coin, flip = rng.random((2, 20_000)) < [[0.5], [0.1]]
    found = ist.network({"coin": coin, "copy": np.roll(coin, 1) ^ flip}, 1)
    assert found.links[0].value == pytest.approx(math.log(2) - stats.entropy([1, 9]), rel=0.05)


def test_unrelated_series_seldom_have_any_link(rng):
    def table():
        walk, heavy = rng.standard_normal(500).cumsum(), rng.standard_t(2, 500)
        return np.c_[autoregression(rng, 500, 0.95), walk, heavy, rng.poisson(0.3, 500)]

    assert np.mean([bool(between(ist.network(table(), 3))) for _ in range(200)]) <= 0.09


def test_gaps_glitches_and_useless_columns_change_no_link(rng):
    table = chain(rng, 4000)
    table = table.mask(rng.random(table.shape) < 0.1)
    table.loc[100, "a"] = 1e30
    table = table.assign(empty=np.nan, stuck=4.0, site="north")
    assert between(ist.network(table, 3, rate=0.001)) == CHAIN


def test_no_lag_crosses_a_change_of_group(rng):
    x, y = rng.standard_normal((2, 300, 6))
    y[1:, 0] = 5 * x[:-1, -1]
    table = {"x": x.ravel(), "y": y.ravel()}
    assert ("x", "y", 1) in between(ist.network(table, 1))
    assert between(ist.network(table, 1, groups=np.repeat(np.arange(300), 6))) == set()


def test_units_and_threads_do_not_matter(rng):
    table = chain(rng)
    expected = ist.network(table, 3)
    assert between(ist.network(table * [1e-200, -1, 1e200, 3] + [0, 1e6, 0, 0], 3)) == between(
        expected
    )
    try:
        ist.set_threads(1)
        assert ist.network(table, 3) == expected
    finally:
        ist.set_threads(None)


def test_the_result_converts_and_prints(rng):
    found = ist.network(chain(rng), 3, rate=0.001)
    records = json.loads(json.dumps(found.to_records()))
    assert [ist.Link(**record) for record in records] == list(found.links)

    graph = found.to_networkx()
    [link] = found.parents("c")
    assert list(graph) == ["a", "b", "c", "apart"]
    assert graph["b"]["c"][1] == {"lag": 1, "value": link.value, "pvalue": link.pvalue}
    assert found.parents(2) == [link]
    assert repr(found).splitlines()[2].split()[:4] == ["b", "c", "1", f"{link.value:.3f}"]
    with pytest.raises(KeyError, match="no series is named 'd'"):
        found.parents("d")


def test_the_picture_has_lags_and_keeps_names_as_text(rng):
    names = [r"$\broken{$", "two\nlines", "c" * 100, "_hidden"]
    found = ist.network(chain(rng).set_axis(names, axis=1), 3, rate=0.001)
    ax = ist.plot.network(found, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert len(ax.patches) == 2
    expected = {names[0], "two lines", "c" * 29 + "…", "_hidden", "1", "2"}
    assert {text.get_text() for text in ax.texts} == expected

    fewer = ist.plot.network(found, strongest=1, ax=Figure().subplots())
    assert (len(fewer.patches), "1 of 2" in fewer.get_title()) == (1, True)
    empty = ist.plot.network(ist.network(np.ones((50, 1)), 1), ax=Figure().subplots())
    assert empty.get_title() == "no links between series"


@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        ((100, 3), {"max_lag": 0}, ist.InputError, "max_lag is 0"),
        ((100, 3), {"max_lag": 1.5}, TypeError, "max_lag must be an integer"),
        ((100, 3), {"max_lag": 95}, ist.InputError, "only 5 rows have 95 rows before them"),
        ((100, 3), {"max_lag": 2**63}, ist.InputError, "limit on their product is 2500"),
        ((100, 3), {"rate": 5}, ist.InputError, "rate is 5"),
        ((100, 3), {"groups": np.arange(100) % 2}, ist.InputError, "in their group"),
        ((200_000, 2), {"max_lag": 1000}, ist.InputError, "use fewer rows"),
        ((30, 3000), {}, ist.InputError, "transpose"),
        ((100,), {}, ist.InputError, "1-D"),
    ],
)
def test_bad_input_names_its_cause(rng, shape, options, error, message):
    with pytest.raises(error, match=message):
        ist.network(rng.random(shape), **{"max_lag": 1, **options})
