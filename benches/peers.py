"""The alternatives that infostream is timed against.

A method returns None for a shape that its peer does not take.
"""

import itertools

import ennemi
import infomeasure
import numpy as np
from scipy import stats
from scipy.spatial import KDTree
from scipy.special import digamma
from sklearn import feature_selection

RESAMPLES = 199


def _table(*arrays):
    return np.column_stack([np.asarray(array, float) for array in arrays])


def _workers(points):
    """Starting threads costs more than a small search does."""
    return -1 if len(points) > 500 else 1


def _radii(points, k, others=None):
    tree = KDTree(points if others is None else others, balanced_tree=False)
    # Queries in a tree's order are several times quicker.
    order = tree.indices if others is None else KDTree(points, balanced_tree=False).indices
    radii = np.empty(len(points))
    radii[order] = tree.query(
        points[order], [k + (others is None)], p=np.inf, workers=_workers(points)
    )[0].ravel()
    return radii


def _log_counts(points, radii):
    # Short of the radius by more than the rounding of a sum, so that the count is strict.
    radii = radii * (1 - 1e-9)
    if points.shape[1] == 1:
        order = np.argsort(points[:, 0])
        line, radii = points[order, 0], radii[order]
        return digamma(
            line.searchsorted(line + radii, "right") - line.searchsorted(line - radii)
        ).mean()
    tree = KDTree(points, 32, balanced_tree=False)
    queries = points[tree.indices], radii[tree.indices]
    return digamma(
        tree.query_ball_point(*queries, np.inf, workers=_workers(points), return_length=True)
    ).mean()


def _embedded(source, target, history):
    past = _table(*(target[history - lag : -lag] for lag in range(1, history + 1)))
    return source[history - 1 : -1], target[history:], past


class SciPy:
    """What a careful user writes with numpy and scipy's kd-tree, on every core."""

    name = "scipy"

    def information(self, x, y, z, k):
        if z is None:
            return self._dependence([_table(x), _table(y)], k)
        radii = _radii(_table(x, y, z), k)
        return (
            digamma(k)
            + _log_counts(_table(z), radii)
            - sum(_log_counts(_table(side, z), radii) for side in (x, y))
        )

    def total_correlation(self, table, k):
        return self._dependence(np.hsplit(table, table.shape[1]), k)

    def _dependence(self, sides, k):
        radii = _radii(np.hstack(sides), k)
        return (
            digamma(k)
            + (len(sides) - 1) * digamma(len(radii))
            - sum(_log_counts(side, radii) for side in sides)
        )

    def entropy(self, x, k):
        if x.ndim == 1:
            # On a line, the k-th neighbor ends the shortest run of k + 1 sorted values that
            # holds the row.
            line = np.r_[[-np.inf] * k, np.sort(x), [np.inf] * k]
            runs = np.lib.stride_tricks.sliding_window_view(line, len(x))
            radii = np.min(
                [
                    np.maximum(runs[k] - runs[first], runs[first + k] - runs[k])
                    for first in range(k + 1)
                ],
                0,
            )
        else:
            radii = _radii(x, k)
        return digamma(len(x)) - digamma(k) + x[0].size * np.log(2 * radii).mean()

    def divergence(self, x, y, k):
        x, y = _table(x), _table(y)
        return x.shape[1] * np.log(_radii(x, k, y) / _radii(x, k)).mean() + np.log(
            len(y) / (len(x) - 1)
        )

    def transfer_entropy(self, x, y, history):
        return self.information(*_embedded(x, y, history), 4)

    def pairwise(self, table):
        return [self.information(x, y, None, 4) for x, y in itertools.combinations(table.T, 2)]

    def lag_scan(self, x, y, lags):
        return [
            self.information(x[lags - lag : len(x) - lag], y[lags:], None, 4) for lag in range(lags)
        ]

    def independence_test(self, x, y):
        return [self.information(np.roll(x, shift), y, None, 4) for shift in range(RESAMPLES + 1)]

    def transfer_entropy_test(self, x, y):
        return [self.transfer_entropy(np.roll(x, shift), y, 1) for shift in range(RESAMPLES + 1)]

    def copula(self, table):
        return stats.rankdata(table, "max", axis=0) / len(table)

    def copula_entropy(self, x, y):
        return self.entropy(self.copula(_table(x, y)), 4)

    def grid(self, x, y):
        bins = round(len(x) ** (1 / 3))
        row, column = (
            np.minimum((v - v.min()) * (bins / np.ptp(v)), bins - 1).astype(int) for v in (x, y)
        )
        joint = np.bincount(row * bins + column, minlength=bins**2).reshape(bins, bins) / len(x)
        row, column = np.nonzero(joint)
        return joint[row, column] @ np.log(
            joint[row, column] / (joint.sum(1)[row] * joint.sum(0)[column])
        )

    def kernel(self, x, y):
        x, y = (v / (v.std() * len(v) ** (-1 / 6)) for v in (x, y))
        total = 0.0
        for start in range(0, len(x), 32):
            near_x, near_y = (np.exp(-0.5 * (v[start : start + 32, None] - v) ** 2) for v in (x, y))
            total += np.log(
                np.vecdot(near_x, near_y) * len(x) / (near_x.sum(1) * near_y.sum(1))
            ).sum()
        return total / len(x)

    def tree(self, x, y):
        """Median cuts of a whole level at once, leaving out rows that do not divide evenly."""
        levels = int(np.log2(len(x) ** 0.3 / 0.075))
        cells = np.stack([x, y])[:, None, : len(x) >> levels << levels]
        for level in range(levels):
            half = cells.shape[2] // 2
            order = np.argpartition(cells[level % 2], half)
            cells = np.take_along_axis(cells, order[None], 2).reshape(2, -1, half)
        masses = (
            line.searchsorted(side.max(1), "right") - line.searchsorted(side.min(1))
            for line, side in zip(map(np.sort, (x, y)), cells, strict=True)
        )
        return np.log(cells.shape[2] * len(x) / np.multiply(*masses)).mean()


class SciPySpacings:
    name = "scipy.stats"

    def entropy(self, x, k):
        if x.ndim == 1:
            return stats.differential_entropy(x)


class ScikitLearn:
    name = "scikit-learn"

    def information(self, x, y, z, k):
        if z is None and x.ndim == y.ndim == 1:
            return feature_selection.mutual_info_regression(_table(x), y, n_neighbors=k)

    def regression_scores(self, features, target):
        return feature_selection.mutual_info_regression(features, target)

    def class_scores(self, features, target):
        return feature_selection.mutual_info_classif(features, target)


class Ennemi:
    name = "ennemi"

    def information(self, x, y, z, k):
        if x.ndim == y.ndim == 1:
            return ennemi.estimate_mi(y, x, k=k, cond=z)

    def entropy(self, x, k):
        return ennemi.estimate_entropy(_table(x), k=k, multidim=True)

    def transfer_entropy(self, x, y, history):
        return self.information(*_embedded(x, y, history), 4)

    def pairwise(self, table):
        return ennemi.pairwise_mi(table, k=4)

    def lag_scan(self, x, y, lags):
        return ennemi.estimate_mi(y, x, range(lags), k=4)


class InfoMeasure:
    name = "infomeasure"

    def information(self, x, y, z, k):
        return infomeasure.mutual_information(
            x, y, approach="ksg", k=k, **({} if z is None else {"cond": z})
        )

    def total_correlation(self, table, k):
        return infomeasure.mutual_information(*table.T, approach="ksg", k=k)

    def entropy(self, x, k):
        return infomeasure.entropy(x, approach="kl", k=k)

    def transfer_entropy(self, x, y, history):
        return infomeasure.transfer_entropy(x, y, approach="ksg", k=4, dest_hist_len=history)


PEERS = [SciPy(), SciPySpacings(), ScikitLearn(), Ennemi(), InfoMeasure()]
