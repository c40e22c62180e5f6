"""The default's error in many columns, on families whose true values are known.

    python benches/vectors.py [--rows N] [--seed N] [--only REGEX]

A value is close if it is within a tenth of the truth, or 2 / sqrt(rows) nats. An entropy is judged
by the part of it that is dependence.
"""

import argparse
import math
import re
import time

import infostream as ist
import numpy as np
from scipy.signal import lfilter
from scipy.special import digamma, gammaln, logsumexp, ndtr
from scipy.stats import entropy as shannon

NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
FAMILIES = {}


def family(**variants):
    """Registers a function of (rng, rows, *arguments) that gives a call and its true value."""

    def register(draw):
        for name, arguments in variants.items():
            FAMILIES[f"{draw.__name__} {name}"] = draw, arguments
        return draw

    return register


def information(x, y, **options):
    return lambda: ist.mutual_information(x, y, **options)


def rotation(rng, width):
    return np.linalg.qr(rng.standard_normal((width, width)))[0]


def linked(rng, rows, correlations):
    x, noise = rng.standard_normal((2, rows, len(correlations)))
    correlations = np.asarray(correlations)
    y = correlations * x + np.sqrt(1 - correlations**2) * noise
    return x, y, -0.5 * np.log1p(-(correlations**2)).sum()


def student_entropy(width, dof):
    half = (dof + width) / 2
    shape = gammaln(dof / 2) - gammaln(half) + half * (digamma(half) - digamma(dof / 2))
    return shape + width / 2 * math.log(dof * math.pi)


def normal_mixture_information(means, scales):
    """I(M, S; M + S * normal), from a large sample of both."""
    means, scales = np.broadcast_arrays(means, scales)
    values = means + scales * np.random.default_rng(0).standard_normal(len(means))
    counts, edges = np.histogram(values, 2000)
    return shannon(counts) + math.log(edges[1] - edges[0]) - NORMAL_ENTROPY - np.log(scales).mean()


@family(narrow=(4, 4), wide=(100, 100), scalar=(200, 1))
def independent(rng, rows, first, second):
    x = rng.standard_normal((rows, first)) / np.sqrt(rng.chisquare(3, (rows, 1)))
    return information(x, np.exp(rng.standard_normal((rows, second)))), 0


@family(
    weak=([0.1] * 40,),
    graded=(np.linspace(0.9, 0, 12),),
    sharp=([0.9999, 0.5, 0, 0, 0, 0],),
    widest=([0.8, 0.6, 0.4] + [0] * 125,),
)
def rotated(rng, rows, correlations):
    x, y, truth = linked(rng, rows, correlations)
    return information(x @ rotation(rng, x.shape[1]), y @ rotation(rng, x.shape[1])), truth


def relu(values):
    return np.maximum(values, 0)


@family(
    tanh=(3, 32, np.tanh),
    deep=(8, 64, np.tanh),
    relu=(4, 48, relu),
    relu16=(16, 96, relu),
    cosine=(2, 24, np.cos),
    independent=(3, 32, np.tanh, 0.0),
)
def embeddings(rng, rows, latent, width, activation, correlation=0.7):
    def embed(z):
        weights = rng.standard_normal((latent, width)) / math.sqrt(latent)
        return activation(z @ weights + 0.5 * rng.standard_normal(width))

    x, y, truth = linked(rng, rows, [correlation] * latent)
    return information(embed(x), embed(y)), truth


def friedman(x):
    u = ndtr(x)
    return 2 * np.sin(np.pi * u[:, 0] * u[:, 1]) + 4 * (u[:, 2] - 0.5) ** 2 + 2 * u[:, 3] + u[:, 4]


def index(x):
    return x.sum(axis=1) / math.sqrt(x.shape[1])


@family(
    one_in_50=(50, lambda x: (np.cos(4 * x[:, 9]), 0.4)),
    curves=(20, lambda x: (np.sin(2 * x[:, :3]).sum(1) + np.abs(x[:, 3:6]).sum(1), 0.5)),
    products=(30, lambda x: ((x[:, :4] * x[:, 4:8]).sum(1), 1.0)),
    friedman=(10, lambda x: (friedman(x), 0.3)),
    checkers=(12, lambda x: (np.sign(x[:, 0] * x[:, 5]), 0.5)),
    triple=(8, lambda x: (x[:, 0] * x[:, 1] * x[:, 2], 0.5)),
    squared_index=(25, lambda x: (index(x) ** 2, 0.5)),
    sine_of_index=(25, lambda x: (np.sin(2 * index(x)), 0.3)),
    norm=(10, lambda x: (np.linalg.norm(x[:, :5], axis=1), 0.3)),
    greatest=(10, lambda x: (x.max(axis=1), 0.3)),
    spread=(30, lambda x: (0, np.exp(0.7 * index(x)))),
    mean_and_spread=(15, lambda x: (x[:, 0], np.exp(0.5 * x[:, 1] - 0.5))),
)
def response(rng, rows, width, law):
    x = rng.standard_normal((rows, width))
    mean, scale = law(x)
    truth = normal_mixture_information(*law(rng.standard_normal((400_000, width))))
    return information(x, mean + scale * rng.standard_normal(rows)), truth


@family(narrow=(5, 0.1), wide=(8, 0.75))
def uniform_noise(rng, rows, width, reach):
    x = rng.random((rows, width))
    each = 0.25 / reach if reach > 0.5 else reach - math.log(2 * reach)
    return information(x, x + rng.uniform(-reach, reach, x.shape)), width * each


@family(few=(4, 4, 0.6), many=(12, 3, 0.4), unlinked=(20, 4, 0.0))
def student(rng, rows, width, dof, correlation):
    x, y, truth = linked(rng, rows, [correlation] * width)
    scale = np.sqrt(rng.chisquare(dof, (rows, 1)) / dof)
    truth += 2 * student_entropy(width, dof) - student_entropy(2 * width, dof)
    return information(x / scale, y / scale), truth


def classes(rng, rows, count, width, distance):
    """Labels, normal rows around a center for each, and each row's log likelihoods."""
    centers = distance * rng.standard_normal((count, width)) / math.sqrt(width)
    labels = rng.integers(0, count, rows)
    x = centers[labels] + rng.standard_normal((rows, width))
    return labels, x, x @ centers.T - 0.5 * (centers**2).sum(axis=1)


def pointwise(labels, likelihoods):
    own = likelihoods[np.arange(len(labels)), labels]
    return own - logsumexp(likelihoods, axis=1) + math.log(likelihoods.shape[1])


@family(two=(2, 100, 1.5), ten=(10, 64, 2), apart=(10, 32, 8), fifty=(50, 32, 3), none=(10, 64, 0))
def labels(rng, rows, count, width, distance):
    names, x, likelihoods = classes(rng, rows, count, width, distance)
    return information(x, names.astype(str)), pointwise(names, likelihoods).mean()


@family(three=(3, 10), twelve=(12, 20))
def shared_cluster(rng, rows, count, width):
    names = rng.integers(0, count, rows)
    x, y = (
        4 * rng.standard_normal((count, width))[names] + rng.standard_normal((rows, width))
        for _ in range(2)
    )
    return information(x, y), math.log(count)


@family(rounded=("rounded",), resampled=("resampled",), slow=("slow",), skewed=("skewed",))
def recorded(rng, rows, how):
    x, y, truth = linked(rng, rows, [0.8, 0.6] + [0] * 10)
    both = np.hstack([x @ rotation(rng, 12), y @ rotation(rng, 12)])
    both = {
        "rounded": np.round(both, 1),
        "resampled": both[rng.integers(0, rows, rows)],
        "slow": lfilter([1], [1, -0.9], both, axis=0),
        "skewed": np.exp(2 * both),
    }[how]
    return information(both[:, :12], both[:, 12:]), truth


@family(
    linear=(20, 0.6, lambda z: (index(z), 1)),
    curves=(10, 0.0, lambda z: (np.sin(2 * z).sum(1), 1)),
    linked_curves=(10, 0.6, lambda z: (np.sin(2 * z).sum(1), 1)),
    product=(12, 0.0, lambda z: (2 * z[:, 0] * z[:, 7], 1)),
    bent_index=(30, 0.0, lambda z: (3 * np.abs(index(z)), 1)),
    scale=(10, 0.0, lambda z: (0, np.exp(z[:, 3]))),
    linked_scale=(10, 0.6, lambda z: (z[:, 0], np.exp(0.7 * index(z)))),
    widest=(200, 0.5, lambda z: (z[:, 0] ** 2, 1)),
)
def conditions(rng, rows, width, correlation, law):
    x, y, truth = linked(rng, rows, [correlation])
    given = rng.standard_normal((rows, width))
    mean, scale = law(given)
    return information(mean + scale * x[:, 0], mean + scale * y[:, 0], given=given), truth


@family(sign=(8, 1), vectors=(8, 6))
def switched(rng, rows, width, own):
    x, y, truth = linked(rng, rows, [0.7] + [0] * (own - 1))
    given = rng.standard_normal((rows, width))
    y *= np.sign(given[:, 2:3]) if own == 1 else 1
    return information(x + given[:, :1] ** 2, y + given[:, :1] ** 2, given=given), truth


def joint(rng, rows, kind, width):
    """Some rows, and their entropy."""
    normal = rng.standard_normal((rows, width))
    mixing = np.eye(width) + rng.standard_normal((width, width)) / math.sqrt(2 * width)
    log_volume = np.linalg.slogdet(mixing)[1]
    entropy = width * NORMAL_ENTROPY
    if kind == "lognormal":
        return np.exp(normal @ mixing), entropy + log_volume + (normal @ mixing).sum(1).mean()
    if kind == "uniform":
        return rng.random((rows, width)) @ mixing, log_volume
    if kind == "laplace":
        return rng.laplace(size=(rows, width)) @ mixing, log_volume + width * (1 + math.log(2))
    if kind == "student":
        scale = np.sqrt(rng.chisquare(4, (rows, 1)) / 4)
        return normal @ mixing / scale, log_volume + student_entropy(width, 4)
    if kind == "curved":
        normal[:, 1::2] += normal[:, ::2] ** 2
    if kind == "clusters":
        names, normal, likelihoods = classes(rng, rows, 5, width, 6)
        entropy += pointwise(names, likelihoods).mean()
    if kind == "normal":
        return normal @ mixing, entropy + log_volume
    return normal, entropy


@family(
    normal=("normal", 256),
    lognormal=("lognormal", 50),
    uniform5=("uniform", 5),
    uniform=("uniform", 20),
    laplace=("laplace", 20),
    student=("student", 20),
    curved=("curved", 16),
    clusters=("clusters", 16),
    unlinked=("unlinked", 30),
)
def entropy(rng, rows, kind, width):
    x, truth = joint(rng, rows, kind, width)
    apart = sum(ist.entropy(column).value for column in x.T)
    return lambda: ist.entropy(x), truth, apart - truth


@family(
    same=(100, 0, 1, 0),
    shift=(50, 1.5, 1, 0),
    far=(20, 4, 1, 0),
    widest=(256, 1, 1, 0),
    one_spread=(50, 0, 0.4, 1),
    all_spreads=(30, 0, 1.25, 30),
    narrower=(12, 1, 0.6, 12),
)
def divergence(rng, rows, width, shift, scale, scaled):
    sample, reference = rng.standard_normal((2, rows, width))
    sample[:, :scaled] *= scale
    sample[:, -1] += shift
    truth = shift**2 / 2 + scaled * ((scale**2 - 1) / 2 - math.log(scale))
    turn = rotation(rng, width)
    return lambda: ist.divergence(sample @ turn, reference @ turn), truth


@family(correlated=("correlated",), two_modes=("two_modes",), skewed=("skewed",))
def reshaped(rng, rows, how):
    sample, reference = rng.standard_normal((2, rows, 24))
    if how == "correlated":
        sample[:, 1] = 0.8 * sample[:, 0] + 0.6 * sample[:, 1]
        truth = -math.log(0.6)
    elif how == "two_modes":
        signs = rng.choice([-1, 1], 400_000)
        sample[:, 5] = math.sqrt(0.91) * signs[:rows] + 0.3 * sample[:, 5]
        truth = -math.log(0.3) - normal_mixture_information(math.sqrt(0.91) * signs, 0.3)
    else:
        sample, reference, truth = np.exp(sample + 0.25), np.exp(reference), 24 * 0.25**2 / 2
    return lambda: ist.divergence(sample, reference), truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="")
    args = parser.parse_args()

    verdicts, errors = [], []
    for number, (name, (draw, arguments)) in enumerate(FAMILIES.items()):
        if not re.search(args.only, name):
            continue
        call, truth, *size = draw(np.random.default_rng([args.seed, number]), args.rows, *arguments)
        start = time.process_time()
        estimate = call()
        seconds = time.process_time() - start

        tolerance = max(0.1 * (size or [truth])[0], 2 / math.sqrt(args.rows))
        errors.append(abs(estimate.value - truth) / tolerance)
        is_close = errors[-1] <= 1
        is_flagged = "saturated" in estimate.flags
        verdicts.append((is_close, is_flagged))
        notes = "FAR " * (not is_close) + "saturated" * is_flagged
        print(
            f"{name:28} {estimate.value:8.3f} for {truth:8.3f} {seconds:6.2f} CPU s "
            f"{estimate.estimator.method:14} {notes}",
            flush=True,
        )

    close, flagged = np.array(verdicts).T
    print(
        f"close {close.sum()} of {len(close)}, by a mean of {np.mean(errors):.3f} tolerances; "
        f"flagged {(flagged & ~close).sum()} of the far and {(flagged & close).sum()} of the close"
    )


if __name__ == "__main__":
    main()
