"""The default mutual information's error where the truth is known, and the tests' error rates.

python benches/accuracy.py [--seed N] [SECTION ...]     sections: information tree tests
"""

import argparse
import math

import infostream as ist
import numpy as np
import peers
from scipy import signal, stats
from scipy.ndimage import gaussian_filter1d


def normal(r, width=1, bend=lambda values: values):
    def draw(rng, n):
        x, noise = rng.standard_normal((2, n, width))
        return bend(x), bend(r * x + math.sqrt(1 - r**2) * noise)

    return draw, -width / 2 * math.log(1 - r**2)


def noisy(source, link, sigma):
    """y = link(x) + noise, whose information is the entropy of y less that of the noise."""

    def draw(rng, n):
        x = source(rng, n)
        return x, link(x) + sigma * rng.standard_normal(n)

    means = link(source(np.random.default_rng(0), 2 * 10**6))
    density, edges = np.histogram(means, 40_000, (means.min() - 6 * sigma, means.max() + 6 * sigma))
    step = edges[1] - edges[0]
    entropy = stats.entropy(
        gaussian_filter1d(density.astype(float), sigma / step, truncate=6)
    ) + math.log(step)
    return draw, entropy - stats.norm(scale=sigma).entropy()


def normals(*width):
    return lambda rng, n: rng.standard_normal((n, *width))


def zero_inflated(rng, n):
    is_on = rng.random((n, 1)) < 0.6
    return [values * is_on for values in normal(0.8)[0](rng, n)]


FAMILIES = {
    "independent": normal(0),
    "independent, 5+5": normal(0, 5),
    "normal 0.6": normal(0.6),
    "normal 0.99": normal(0.99),
    "normal 0.99999": normal(0.99999),
    "log-normal 0.9": normal(0.9, bend=np.exp),
    "log-normal 0.7, 3+3": normal(0.7, 3, np.exp),
    "normal 0.5, 10+10": normal(0.5, 10),
    "exponential noise": (
        lambda rng, n: rng.exponential(size=(2, n)).cumsum(axis=0),
        np.euler_gamma,
    ),
    "square": noisy(normals(), np.square, 0.7),
    "cube": noisy(normals(), lambda x: x**3, 0.3),
    "fast sine": noisy(lambda rng, n: rng.uniform(-1, 1, n), lambda x: np.sin(8 * x), 0.1),
    "saddle, 2+1": noisy(normals(2), lambda x: x.prod(axis=1), 0.3),
    "wave, 2+1": noisy(
        lambda rng, n: rng.uniform(-1, 1, (n, 2)), lambda x: np.sin(3 * x[:, 0]) + x[:, 1], 0.2
    ),
    "bowl, 3+1": noisy(normals(3), lambda x: (x**2).sum(axis=1), 1),
    "one of five, 5+1": noisy(normals(5), lambda x: np.abs(x[:, 0]), 0.3),
    "two classes": noisy(lambda rng, n: rng.integers(0, 2, n), lambda x: 1.0 * x, 0.7),
    "twenty classes": noisy(lambda rng, n: rng.integers(0, 20, n), lambda x: 7.0 * x % 20, 2),
    "zero-inflated": (zero_inflated, stats.entropy([0.6, 0.4]) + 0.6 * normal(0.8)[1]),
}


def rmse(values, truth):
    return math.sqrt(np.mean((np.array(values, float) - truth) ** 2))


def usual_ksg(rng, x, y):
    """As most libraries do it: unit variance, a little jitter, and k = 3."""
    x, y = (stats.zscore(side) + 1e-6 * rng.standard_normal(np.shape(side)) for side in (x, y))
    return peers.SciPy().information(x, y, None, 3)


def information(rng):
    print("\nRMSE in nats over 40 samples of 2,000 rows: truth, default, usual KSG")
    for name, (draw, truth) in FAMILIES.items():
        samples = [draw(rng, 2000) for _ in range(40)]
        ours, usual = (
            [estimate(*pair) for pair in samples]
            for estimate in (ist.mutual_information, lambda x, y: usual_ksg(rng, x, y))
        )
        print(
            f"{name:22}{abs(truth):7.3f}{rmse(ours, truth):7.3f}{rmse(usual, truth):7.3f}",
            flush=True,
        )


def tree(rng):
    sizes = {10**3: 100, 10**4: 40, 10**5: 10, 10**6: 3}
    print(f"\nRMSE in nats of the plain and the corrected tree, for {list(sizes)} rows")
    for name, (draw, truth) in {
        **{f"normal {r}": normal(r) for r in (0, 0.6, 0.99)},
        "exponential noise": FAMILIES["exponential noise"],
        "normal 0.6, 2+2": normal(0.6, 2),
    }.items():
        errors = [
            rmse(
                [
                    ist.mutual_information(*draw(rng, n), estimator=ist.Tree(corrected=on))
                    for _ in range(count)
                ],
                truth,
            )
            for n, count in sizes.items()
            for on in (False, True)
        ]
        print(f"{name:22}" + "".join(f"{error:7.3f}" for error in errors), flush=True)


def filtered(*poles):
    return lambda rng: signal.lfilter([1], np.poly(poles).real, rng.standard_normal(1600))[1000:]


SERIES = {
    "white": filtered(0),
    "AR 0.8": filtered(0.8),
    "AR 0.99": filtered(0.99),
    "resonant": filtered(0.95 + 0.28j, 0.95 - 0.28j),
    "random walk": filtered(1),
    "rounded AR 0.95": lambda rng: np.round(filtered(0.95)(rng) / 2),
    "held for 10 rows": lambda rng: np.repeat(rng.standard_normal(60), 10),
}


def tests(rng):
    def rate(test, draw, trials, **options):
        return np.mean([test(*draw(), **options).pvalue <= 0.05 for _ in range(trials)])

    print(
        "\nShare of 1,000 independent pairs of 600 rows rejected at 5%: "
        "independence, transfer entropy"
    )
    for name, series in SERIES.items():
        kinds = ist.independence_test, ist.transfer_entropy_test
        rates = (
            rate(test, lambda series=series: (series(rng), series(rng)), 1000, resamples=19)
            for test in kinds
        )
        print(f"{name:22}" + "".join(f"{share:7.3f}" for share in rates), flush=True)

    def square():
        x = 0.6 * filtered(0.8)(rng)
        return x, x**2 + 0.7 * rng.standard_normal(600)

    print(
        "Power for y = x² + 0.7 noise, with x AR 0.8: "
        f"{rate(ist.independence_test, square, 200):.3f}"
    )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (information, tree, tests)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("sections", nargs="*", default=list(sections))
    arguments = parser.parse_args()
    for name in arguments.sections:
        sections[name](np.random.default_rng(arguments.seed))
