"""A feature selector for scikit-learn, and score functions with the arguments of its own.

Needs scikit-learn.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._extras import require
from ._functions.measures import mutual_information
from ._inputs.rows import Data
from ._native import InputError
from ._options.checks import choice, count, switch
from ._options.estimators import KSG
from ._sklearn_selector import InformationSelector

__all__ = ["InformationSelector", "mutual_info_classif", "mutual_info_regression"]

_utils, _parallel, _multiclass = (
    require(f"sklearn.{module}", "scikit-learn", "infostream.sklearn")
    for module in ("utils", "utils.parallel", "utils.multiclass")
)

Discrete: TypeAlias = Literal["auto"] | bool | ArrayLike
RandomState: TypeAlias = int | np.random.RandomState | None


def mutual_info_regression(
    X: Data,
    y: Data,
    *,
    discrete_features: Discrete = "auto",
    n_neighbors: int | None = 3,
    copy: bool = True,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The mutual information of each feature with a continuous target, in nats and clipped at zero.

    Args:
        X: Rows by features, dense or sparse, with no missing values.
        y: The target.
        discrete_features: Which features are labels: all or none, a mask, or positions. "auto"
            means all of a sparse matrix and none of a dense one.
        n_neighbors: The k of `KSG`, which gives scikit-learn's values. None leaves the method to
            `mutual_information`, which also allows for time series. So does a pair of two discrete
            variables, or one with a label that has no more than k rows.
        copy: Has no effect, since the data is never changed.
        random_state: Decides how ties are broken.
        n_jobs: How many features to score at once, in threads. A large feature uses every core
            anyway.
    """
    X, y = _utils.check_X_y(X, y, accept_sparse="csc", y_numeric=True)
    return _scores(X, y, False, discrete_features, n_neighbors, copy, random_state, n_jobs)


def mutual_info_classif(
    X: Data,
    y: Data,
    *,
    discrete_features: Discrete = "auto",
    n_neighbors: int | None = 3,
    copy: bool = True,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The mutual information of each feature with a class.

    The arguments are those of `mutual_info_regression`.
    """
    X, y = _utils.check_X_y(X, y, accept_sparse="csc")
    _multiclass.check_classification_targets(y)
    return _scores(X, y, True, discrete_features, n_neighbors, copy, random_state, n_jobs)


@dataclass
class _Variable:
    """A feature or the target, in the form that each estimator reads."""

    values: NDArray[Any]
    discrete: bool
    seed: int

    @cached_property
    def _codes(self) -> NDArray[np.intp]:
        return np.unique(self.values, return_inverse=True)[1]

    def has_neighbors(self, k: int) -> bool:
        """Whether every row has k others of its own label."""
        return not self.discrete or bool(np.bincount(self._codes).min() > k)

    @cached_property
    def for_default(self) -> NDArray[Any]:
        """Labels as text, since integers would be read as numbers with an order."""
        if not self.discrete:
            return self.values
        return np.array([str(code) for code in range(self._codes.max() + 1)], object)[self._codes]

    @cached_property
    def for_ksg(self) -> NDArray[np.float64]:
        """Numbers with scikit-learn's scale and noise, since KSG breaks no ties.

        Labels are put too far apart to mix.
        """
        if self.discrete:
            return 1e6 * self._codes.astype(np.float64)
        centered = self.values - self.values.mean(dtype=np.float64)
        noise = 1e-10 * np.random.default_rng(self.seed).standard_normal(len(centered))
        scaled: NDArray[np.float64] = (
            centered / spread + noise if (spread := centered.std()) else centered
        )
        return scaled


def _scores(
    features: Any,
    y: NDArray[Any],
    discrete_target: bool,
    discrete_features: Discrete,
    n_neighbors: int | None,
    copy: bool,
    random_state: RandomState,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    switch("copy", copy)
    if n_neighbors is not None and not count("n_neighbors", n_neighbors):
        raise InputError("n_neighbors is 0; it must be at least 1, or None")
    ksg = None if n_neighbors is None else KSG(k=n_neighbors, scale="none")
    sparse = not isinstance(features, np.ndarray)
    discrete = _discrete_mask(discrete_features, features.shape[1], sparse)
    *seeds, target_seed = (
        _utils.check_random_state(random_state).randint(2**31 - 1, size=len(discrete) + 1).tolist()
    )
    target = _Variable(y, discrete_target, target_seed)

    def score(place: int) -> float:
        values = (
            features[:, [place]].toarray().ravel()
            if sparse
            else np.ascontiguousarray(features[:, place])
        )
        feature = _Variable(values, discrete[place], seeds[place])
        both_discrete = feature.discrete and target.discrete
        if (
            ksg
            and not both_discrete
            and feature.has_neighbors(ksg.k)
            and target.has_neighbors(ksg.k)
        ):
            return mutual_information(feature.for_ksg, target.for_ksg, estimator=ksg).value
        return mutual_information(feature.for_default, target.for_default, seed=feature.seed).value

    scores = _parallel.Parallel(n_jobs, require="sharedmem")(
        map(_parallel.delayed(score), range(len(discrete)))
    )
    return np.array(scores).clip(min=0)


def _discrete_mask(chosen: Discrete, width: int, sparse: bool) -> list[bool]:
    if isinstance(chosen, str):
        choice("discrete_features", chosen, "auto")
        chosen = sparse
    if isinstance(chosen, bool | np.bool_):
        return [bool(chosen)] * width
    mask, places = np.zeros(width, bool), np.asarray(chosen)
    try:
        mask[places if places.size else []] = True
    except IndexError as error:
        raise InputError(
            f"discrete_features is {chosen!r}; "
            f"it must be a mask of the {width} features, or positions among them"
        ) from error
    return [bool(flag) for flag in mask]
