"""Choosing features, alone and inside scikit-learn."""

import math

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from infostream.sklearn import InformationSelector
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks


def test_gains_follow_the_chain_rule_and_the_search_stops(rng):
    features = rng.standard_normal((5000, 40))
    target = features[:, [7, 2, 30]] @ [3, 2, 1] + rng.standard_normal(5000)
    chosen = ist.select_features(features, target)
    assert chosen.features == chosen.indices == [7, 2, 30]
    assert chosen.gains == pytest.approx(np.log([15 / 6, 6 / 2, 2 / 1]) / 2, abs=0.04)
    assert max(chosen.pvalues) < 1e-20


def test_the_gains_about_a_class_add_up_to_its_entropy(rng):
    bits = rng.integers(2, size=(4000, 6))
    chosen = ist.select_features(bits, bits[:, 1] + 2 * bits[:, 4])
    assert sorted(chosen) == [1, 4]
    assert chosen.gains == pytest.approx([math.log(2)] * 2, abs=0.01)


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("encode", [lambda x: x, lambda x: np.where(x > 0, "on", "off")])
def test_a_pair_that_matters_only_together(rng, encode, count):
    features = rng.standard_normal((1000, 200))
    target = (features[:, 150] > 0) ^ (features[:, 20] > 0)
    chosen = ist.select_features(encode(features), target, count)
    assert chosen.features[:2] == [20, 150]
    assert chosen.gains[0] < 0.05 < 0.4 < chosen.gains[1]


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: 3 - 2 * x, np.exp, lambda x: x.round(1)])
def test_one_of_two_copies(rng, copy):
    a, b, noise = rng.standard_normal((3, 2000))
    chosen = ist.select_features({"a": a, "copy": copy(a), "b": b}, 2 * a + b + noise > 0)
    assert chosen.features in (["a", "b"], ["copy", "b"])


def test_noise_is_seldom_chosen(rng):
    draws = rng.standard_normal, lambda n: rng.integers(3, size=n), lambda n: rng.lognormal(size=n)
    trials = [
        ist.select_features(rng.standard_t(3, (300, 30)), draw(300))
        for draw in draws
        for _ in range(60)
    ]
    assert np.mean([len(chosen) > 0 for chosen in trials]) <= 0.08


def test_labels_gaps_and_names(rng):
    size, noise, hidden = rng.standard_normal((3, 2000))
    color = rng.choice(["red", "green", "blue"], 2000)
    table = pd.DataFrame({
        "id": np.char.mod("row %d", np.arange(2000)),
        "size": np.where(rng.random(2000) < 0.3, np.nan, size),
        "color": color,
        "only its gaps": np.where(hidden > 0, np.nan, noise),
        "empty": np.nan,
        "stuck": 1,
    })  # fmt: skip
    target = pd.Series(size**2 + 2 * (color == "green") + (hidden > 0)).mask(noise > 2)
    chosen = ist.select_features(table, target)
    assert set(chosen) == {"size", "color", "only its gaps"}
    assert repr(chosen).splitlines()[2].split()[0] == chosen.features[0]

    kept = InformationSelector().set_output(transform="pandas").fit_transform(table, target)
    assert kept.equals(table[["size", "color", "only its gaps"]])


def test_a_count_is_filled_with_whatever_is_not_constant_or_a_copy(rng):
    features = rng.standard_normal((500, 4))
    target = features[:, 2] + rng.standard_normal(500)
    chosen = ist.select_features(np.c_[features, features[:, 2], np.ones(500)], target, 6)
    assert (chosen.features[0], sorted(chosen)) == (2, [0, 1, 2, 3])
    assert chosen.pvalues[-1] > 0.05
    assert len(ist.select_features(features, np.ones(500))) == 0


def test_eight_pixels_tell_most_digits():
    model = make_pipeline(InformationSelector(8), SVC())
    assert cross_val_score(model, *load_digits(return_X_y=True), cv=3).mean() > 0.82


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"count": 0}, ist.InputError, "count is 0"),
        ({"count": 4}, ist.InputError, "from 1 to the 3 columns"),
        ({"count": 0.5}, TypeError, "count must be an integer"),
        ({"y": np.zeros(5)}, ist.InputError, "X has 100 rows and y has 5"),
        ({"y": np.zeros((100, 2))}, ist.InputError, "y has 2 columns"),
        ({"y": np.full(100, np.nan)}, ist.InputError, "y has 0 values"),
        ({"X": np.full((100, 3), np.inf)}, ist.InputError, "is inf at row 0"),
        ({"X": np.zeros((100, 30_000))}, ist.InputError, "limit"),
    ],
)
def test_bad_input_names_its_cause(rng, change, error, message):
    with pytest.raises(error, match=message):
        ist.select_features(**{"X": rng.random((100, 3)), "y": rng.random(100), **change})


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([InformationSelector(), InformationSelector(1)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
