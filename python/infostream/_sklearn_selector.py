"""`select_features` as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._extras import require
from ._functions.selection import select_features
from ._inputs.rows import Data

_base, _feature_selection, _validation = (
    require(f"sklearn.{module}", "scikit-learn", "infostream.sklearn")
    for module in ("base", "feature_selection", "utils.validation")
)

_Bases: Any = _feature_selection.SelectorMixin, _base.BaseEstimator


class InformationSelector(*_Bases):  # type: ignore[misc]
    """Keeps the features that `infostream.select_features` chooses.

    A dataframe may hold labels and missing values. Any other ``X`` is converted to numbers, as in
    the rest of scikit-learn.

    Args:
        count: How many features to keep. None keeps those that add significant information.

    Attributes:
        selection_: The `infostream.Selection`: the features in order, with each one's gain.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from infostream.sklearn import InformationSelector
        >>> InformationSelector(2).fit_transform(*load_iris(return_X_y=True)).shape
        (150, 2)
    """

    def __init__(self, count: int | None = None) -> None:
        self.count = count

    def fit(self, X: Data, y: Data) -> Self:
        """Chooses among the columns of ``X`` those that tell of the target ``y``."""
        if hasattr(X, "columns"):
            _validation.validate_data(self, X, y, skip_check_array=True)
        else:
            X, y = _validation.validate_data(
                self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=2
            )
        self.selection_ = select_features(X, y, self.count)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        _validation.check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.indices)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
