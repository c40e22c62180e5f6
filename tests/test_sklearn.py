"""The score functions, against scikit-learn's own and inside its tools."""

import inspect
from functools import partial

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from infostream.sklearn import mutual_info_classif, mutual_info_regression
from scipy import sparse
from sklearn import feature_selection
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline

both = pytest.mark.parametrize(
    "function", [mutual_info_regression, mutual_info_classif], ids=lambda f: f.__name__
)


def problem(rng, function, n=600):
    """Features 1 and 3 decide the target, the second with no correlation.

    Features 4 and 5 are codes.
    """
    features = np.column_stack([rng.standard_normal((n, 4)), rng.integers(5, size=(n, 2))])
    signal = features[:, 1] + features[:, 3] ** 2 + 0.1 * rng.standard_normal(n)
    classes = np.array(["low", "middle", "high"])[np.digitize(signal, [0, 1.5])]
    return features, signal if function is mutual_info_regression else classes


def original(function):
    return getattr(feature_selection, function.__name__)


@both
def test_the_arguments_and_defaults_are_scikit_learns(function):
    def arguments(f):
        return [(p.name, p.kind, p.default) for p in inspect.signature(f).parameters.values()]

    assert arguments(function) == arguments(original(function))


@both
@pytest.mark.parametrize("k", [1, 3, 10])
def test_the_values_are_scikit_learns(rng, function, k):
    features, y = problem(rng, function)
    options = {"discrete_features": [4, 5], "n_neighbors": k, "random_state": 0}
    ours, theirs = (f(features, y, **options) for f in (function, original(function)))
    # Counts of two discrete variables differ by a correction for bias.
    exact = slice(None) if function is mutual_info_regression else slice(4)
    np.testing.assert_allclose(ours[exact], theirs[exact], atol=1e-3)
    np.testing.assert_allclose(ours, theirs, atol=0.02)
    assert ours.min() >= 0


def test_rounded_features_in_class_order_score_as_in_scikit_learn():
    data = load_iris(return_X_y=True)
    ours, theirs = (
        np.mean([f(*data, random_state=seed) for seed in range(10)], axis=0)
        for f in (mutual_info_classif, feature_selection.mutual_info_classif)
    )
    np.testing.assert_allclose(ours, theirs, atol=0.04)


def test_without_n_neighbors_the_scores_are_the_default_estimates(rng):
    features, y = problem(rng, mutual_info_regression)
    expected = [max(0, ist.mutual_information(x, y).value) for x in features.T[:4]]
    np.testing.assert_allclose(
        mutual_info_regression(features[:, :4], y, n_neighbors=None), expected
    )


@both
def test_a_parallel_search_over_a_pipeline_selects_the_features_that_matter(rng, function):
    model = KNeighborsRegressor() if function is mutual_info_regression else KNeighborsClassifier()
    select = feature_selection.SelectKBest(partial(function, n_jobs=2, random_state=0))
    search = GridSearchCV(
        Pipeline([("select", select), ("model", model)]), {"select__k": [1, 2, 6]}, cv=2, n_jobs=2
    )
    features, y = problem(rng, function)
    search.fit(pd.DataFrame(features, columns=list("abcdef")), y)
    assert list(search.best_estimator_["select"].get_feature_names_out()) == ["b", "d"]


@both
def test_scores_depend_on_the_seed_and_not_on_n_jobs_and_the_data_is_unchanged(rng, function):
    features, y = problem(rng, function)
    features = features.round(1)
    before = features.copy()
    scores = function(features, y, random_state=1, copy=False)
    np.testing.assert_array_equal(
        scores, function(features, y, random_state=np.random.RandomState(1), n_jobs=2)
    )
    assert not np.array_equal(scores, function(features, y, random_state=2))
    np.testing.assert_array_equal(features, before)


@both
def test_every_way_to_name_discrete_features_agrees(rng, function):
    features, y = problem(rng, function)
    codes, score = np.digitize(features, [-1, 0, 1]), partial(function, y=y, random_state=0)
    expected = score(codes, discrete_features=True)
    np.testing.assert_array_equal(score(codes, discrete_features=[True] * 6), expected)
    np.testing.assert_array_equal(score(codes, discrete_features=[0, 1, 2, 3, 4, -1]), expected)
    np.testing.assert_array_equal(score(sparse.csr_array(codes)), expected)
    np.testing.assert_array_equal(score(codes, discrete_features=[]), score(codes))


@both
def test_a_constant_and_a_row_number_tell_nothing(rng, function):
    _, y = problem(rng, function)
    features = np.column_stack([np.full(len(y), 0.1), np.ones(len(y)), np.arange(len(y))])
    np.testing.assert_allclose(
        function(features, y, discrete_features=[1, 2], random_state=0), 0, atol=0.05
    )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"discrete_features": "all"}, ist.InputError, "discrete_features is 'all'"),
        ({"discrete_features": [6]}, ist.InputError, "mask of the 6 features"),
        ({"discrete_features": [True, False]}, ist.InputError, "mask of the 6 features"),
        ({"n_neighbors": 0}, ist.InputError, "n_neighbors is 0"),
        ({"n_neighbors": 2.5}, TypeError, "n_neighbors must be an integer"),
        ({"y": np.zeros(5)}, ValueError, "inconsistent numbers of samples"),
        ({"y": np.full(600, np.nan)}, ValueError, "NaN"),
        ({"y": np.linspace(0, 1, 600)}, ValueError, "continuous"),
    ],
)
def test_bad_input_names_its_cause(rng, options, error, message):
    features, y = problem(rng, mutual_info_classif)
    with pytest.raises(error, match=message):
        mutual_info_classif(**{"X": features, "y": y, **options})
