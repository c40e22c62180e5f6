"""Sweeps an input across each threshold of the default, and shows that the value does not jump.

python benches/thresholds.py [--draws 20] [--only TEXT]

Each line gives the mean error at each point of a sweep, and how the rows were treated there. The
jump is the largest change in mean error between two points, beside the standard error of one
estimate. Exits 1 if a jump passes two of those and 0.02 nats.
"""

import argparse
import math
import sys

import infostream as ist
import numpy as np
from scipy import stats
from scipy.signal import lfilter

ROWS = 3000
LINKED = -0.5 * math.log(1 - 0.8**2)
NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
SWEEPS = {}


def sweep(name, points):
    def register(case):
        SWEEPS[name] = case, points

    return register


def pair(rng, rows=ROWS, r=0.8):
    x, noise = rng.standard_normal((2, rows))
    return np.array([x, r * x + math.sqrt(1 - r * r) * noise])


def rounded_information(step):
    """The mutual information of the rounded pair, by quadrature."""
    edges = (np.arange(-6 // step, 6 // step + 2) - 0.5) * step
    fine = np.linspace(edges[0], edges[-1], 8 * (len(edges) - 1), endpoint=False) + step / 16
    columns = np.diff(stats.norm.cdf(edges, 0.8 * fine[:, None], 0.6))
    joint = (stats.norm.pdf(fine)[:, None] * columns).reshape(len(edges) - 1, 8, -1).sum(axis=1)
    margins = stats.entropy(joint.sum(axis=0)) + stats.entropy(joint.sum(axis=1))
    return margins - stats.entropy(joint.ravel())


@sweep("float noise: its size in steps", [1e-9, 1e-6, 1e-4, 1e-3, 1e-2])
def _(rng, size):
    x, y = np.round(pair(rng) / 0.1) + size * rng.integers(-1, 2, (2, ROWS))
    return ist.mutual_information(x, y), LINKED


@sweep("copies: the share of rows", [0, 0.002, 0.004, 0.006, 0.01, 0.02, 0.1])
def _(rng, share):
    rows = np.r_[:ROWS, : int(share * ROWS)]
    return ist.mutual_information(*pair(rng)[:, rows]), LINKED


@sweep("copies of rounded rows: the step", [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1])
def _(rng, step):
    x = np.round(rng.standard_normal(ROWS) / step) * step
    return ist.entropy(rng.choice(x, 3 * ROWS)), NORMAL_ENTROPY


@sweep("atoms: the share of rows", [0.002, 0.005, 0.008, 0.012, 0.02, 0.05])
def _(rng, share):
    x, y = np.where(rng.random(ROWS) < share, 9, pair(rng))
    return ist.mutual_information(x, y), (1 - share) * LINKED + stats.entropy([share, 1 - share])


@sweep("time: the autocorrelation", [0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.98])
def _(rng, phi):
    x, y = lfilter([1], [1, -phi], pair(rng))
    return ist.mutual_information(x, y), LINKED


@sweep("sorting: the noise in the key", [0, 0.1, 0.3, 1, 2, 4])
def _(rng, noise):
    x, e = rng.standard_normal((2, 1000))
    y = x**2 + 0.7 * e
    rows = np.argsort(x + y + noise * rng.standard_normal(1000))
    return ist.mutual_information(x[rows], y[rows]), 0.61


@sweep("strata: the number of codes", [4, 8, 9, 16, 17, 100, 300])
def _(rng, count):
    code = rng.integers(0, count, ROWS)
    is_high = rng.permutation(count) < count // 2
    share = is_high[code].mean()
    found = ist.mutual_information(code, is_high[code] + rng.random(ROWS))
    return found, stats.entropy([share, 1 - share])


@sweep("strata: the offsets of subjects", [0, 0.1, 0.15, 0.2, 0.3, 0.5, 1])
def _(rng, size):
    subject = rng.integers(0, 100, ROWS)
    x, y = size * rng.standard_normal(100)[subject] + rng.standard_normal((2, ROWS))
    return ist.mutual_information(x, y, given=subject), 0


@sweep("counts, dependence: the step", [0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.5])
def _(rng, step):
    return ist.mutual_information(*np.round(pair(rng) / step)), rounded_information(step)


@sweep("counts, entropy: the spread of integers", [50, 200, 350, 500, 700, 1500])
def _(rng, spread):
    x = np.round(spread * rng.standard_normal(ROWS))
    return ist.entropy(x), NORMAL_ENTROPY + math.log(spread)


@sweep("counts, divergence: the step", [0.003, 0.01, 0.02, 0.03, 0.05, 0.1])
def _(rng, step):
    sample, reference = np.round((rng.standard_normal((2, ROWS)) + np.c_[[1, 0]]) / step)
    return ist.divergence(sample, reference), 0.5


@sweep("tree: the rows", [15_000, 19_999, 20_000, 25_000])
def _(rng, rows):
    x, noise = rng.standard_normal((2, rows))
    return ist.mutual_information(x, x**2 + 0.7 * noise), 0.61


@sweep("regression: the correlation", [0.85, 0.9, 0.92, 0.94, 0.96])
def _(rng, r):
    return ist.mutual_information(*pair(rng, r=r)), -0.5 * math.log(1 - r * r)


@sweep("copula entropy: the columns", [2, 3, 4, 5])
def _(rng, width):
    return ist.entropy(rng.random((ROWS, width))), 0


@sweep("copula entropy: the skew", [0.02, 0.05, 0.1, 0.2, 0.4])
def _(rng, skew):
    x = np.exp(skew * pair(rng).T)
    return ist.entropy(x), 2 * (NORMAL_ENTROPY + math.log(skew)) - LINKED


def run(name, case, points, draws):
    """Prints one sweep, and says whether it is smooth."""
    means = []
    deviations = []
    cells = []
    for point in points:
        found = [case(np.random.default_rng(draw), point) for draw in range(draws)]
        errors = [estimate.value - truth for estimate, truth in found]
        means.append(np.mean(errors))
        deviations.append(np.std(errors))
        choice = found[0][0].estimator
        cells.append(f"{point:g}: {means[-1]:+.3f} {choice.method}/{choice.stride}")

    jumps = np.abs(np.diff(means))
    noise = np.maximum(deviations[:-1], deviations[1:])
    is_smooth = bool(np.all(jumps <= np.maximum(2 * noise, 0.02)))
    verdict = f"jump {jumps.max():.3f}, noise {noise[jumps.argmax()]:.3f}"
    print(f"{' ' if is_smooth else '*'} {name}; {verdict}\n    {', '.join(cells)}", flush=True)
    return is_smooth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--only", default="")
    options = parser.parse_args()

    chosen = {name: found for name, found in SWEEPS.items() if options.only in name}
    smooth = [run(name, *found, options.draws) for name, found in chosen.items()]
    sys.exit(not all(smooth))


if __name__ == "__main__":
    main()
