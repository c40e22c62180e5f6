"""The neighbor estimators from their definitions, with every pairwise distance."""

import numpy as np
from scipy.special import digamma, gammaln


def max_norm(points, theiler):
    distances = np.abs(points[:, None] - points[None]).max(axis=2)
    rows = np.arange(len(points))
    return np.where(np.abs(rows[:, None] - rows) <= theiler, np.inf, distances)


def ksg(groups, given=None, k=4, algorithm=1, theiler=0):
    n, m = len(groups[0]), len(groups)
    apart = [
        max_norm(np.reshape(group, (n, -1)), theiler)
        for group in [*groups, *([] if given is None else [given])]
    ]
    joint = np.max(apart, axis=0)
    radius = np.sort(joint, axis=1)[:, [k - 1]]
    if algorithm == 1:
        inside = [distances < radius for distances in apart]
    else:
        inside = [
            distances <= np.where(joint <= radius, distances, 0).max(axis=1, keepdims=True)
            for distances in apart
        ]
    itself = 2 - algorithm
    if given is None:
        margins = sum(digamma(within.sum(axis=1) + itself) for within in inside)
        return np.mean(digamma(k) - (algorithm - 1) * (m - 1) / k + (m - 1) * digamma(n) - margins)
    xz, yz, z = ((within & inside[2]).sum(axis=1) + itself for within in inside)
    return np.mean(
        digamma(k)
        + digamma(z)
        - digamma(xz)
        - digamma(yz)
        + (algorithm - 1) * (1 / xz + 1 / yz - 2 / k)
    )


def edges(points, neighbors, others=None):
    distances = np.sqrt(
        ((points[:, None] - (points if others is None else others)[None]) ** 2).sum(axis=2)
    )
    return np.sort(distances, axis=1)[:, np.array(neighbors) - (others is not None)]


def log_ball(d):
    return d / 2 * np.log(np.pi) - gammaln(d / 2 + 1)


def entropy(points, alpha, neighbors):
    (n, d), ks = points.shape, np.array(neighbors)
    if alpha == 1:
        return d * np.log(edges(points, ks)).mean() + log_ball(d) + digamma(n) - digamma(ks).mean()
    gamma = np.exp((alpha - 1) * log_ball(d) + gammaln(ks + 1 - alpha) - gammaln(ks)).sum()
    return np.log((edges(points, ks) ** (d * (1 - alpha))).sum() / (gamma * n**alpha)) / (1 - alpha)


def divergence(sample, reference, alpha, neighbors):
    (n, d), ks = sample.shape, np.array(neighbors)
    ratios = len(reference) / (n - 1) * (edges(sample, ks, reference) / edges(sample, ks)) ** d
    if alpha == 1:
        return np.log(ratios).mean()
    expected = np.exp(gammaln(ks + 1 - alpha) + gammaln(ks + alpha - 1) - 2 * gammaln(ks)).sum()
    return np.log((ratios ** (alpha - 1)).sum() / (n * expected)) / (alpha - 1)
