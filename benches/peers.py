"""The alternatives that infostream is timed against. Each returns None for a task that it does not do."""

import importlib.util

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma


def _table(*arrays):
    return np.column_stack([np.asarray(array, float) for array in arrays])


def _radii(points, k, others=None):
    tree = KDTree(points if others is None else others, balanced_tree=False)
    # Queries in the tree's own order are several times quicker.
    order = tree.indices if others is None else np.arange(len(points))
    radii = np.empty(len(points))
    radii[order] = tree.query(points[order], [k + (others is None)], p=np.inf, workers=-1)[0].ravel()
    return radii


def _log_counts(points, radii):
    order = np.argsort(points[:, 0])
    # Short of the radius by more than the rounding of a sum, so that the count is strict.
    points, radii = points[order], radii[order] * (1 - 1e-9)
    if points.shape[1] == 1:
        line = points.ravel()
        return digamma(line.searchsorted(line + radii, "right") - line.searchsorted(line - radii)).mean()
    tree = KDTree(points, 32, balanced_tree=False)
    inside = tree.query_ball_point(points[tree.indices], radii[tree.indices], np.inf, workers=-1, return_length=True)
    return digamma(inside).mean()


class SciPy:
    """What a careful user writes with scipy's kd-tree, on every core."""

    name, module = "scipy", "scipy"

    def information(self, x, y, z, k):
        radii = _radii(_table(x, y) if z is None else _table(x, y, z), k)
        if z is None:
            return digamma(k) + digamma(len(x)) - _log_counts(_table(x), radii) - _log_counts(_table(y), radii)
        return digamma(k) + _log_counts(_table(z), radii) - sum(_log_counts(_table(side, z), radii) for side in (x, y))

    def entropy(self, x, k):
        return digamma(len(x)) - digamma(k) + _table(x).shape[1] * np.log(2 * _radii(_table(x), k)).mean()

    def divergence(self, x, y, k):
        x, y = _table(x), _table(y)
        return x.shape[1] * np.log(_radii(x, k, y) / _radii(x, k)).mean() + np.log(len(y) / (len(x) - 1))


class ScikitLearn:
    name, module = "scikit-learn", "sklearn"

    def information(self, x, y, z, k):
        from sklearn.feature_selection import mutual_info_regression

        if z is None and np.size(x) == np.size(y) == len(x):
            return mutual_info_regression(_table(x), np.ravel(y), n_neighbors=k)[0]


class Ennemi:
    name = module = "ennemi"

    def information(self, x, y, z, k):
        from ennemi import estimate_mi

        if np.size(x) == np.size(y) == len(x):
            return estimate_mi(np.ravel(y), np.ravel(x), k=k, cond=z).item()

    def entropy(self, x, k):
        from ennemi import estimate_entropy

        return estimate_entropy(_table(x), k=k, multidim=True).item()


class InfoMeasure:
    name = module = "infomeasure"

    def information(self, x, y, z, k):
        import infomeasure

        return infomeasure.mutual_information(x, y, approach="ksg", k=k, **({} if z is None else {"cond": z}))

    def entropy(self, x, k):
        import infomeasure

        return infomeasure.entropy(x, approach="kl", k=k)


def installed():
    return [peer() for peer in (SciPy, ScikitLearn, Ennemi, InfoMeasure) if importlib.util.find_spec(peer.module)]
