"""How often the default test rejects at 5%, where the sides are independent and where they are not.

python benches/significance.py [--trials 200] [--seed 0]

Each case has 600 rows. The last column is the F-test of a linear regression on the same columns.
"""

import argparse
import time

import infostream as ist
import numpy as np
from scipy import stats
from scipy.signal import lfilter

ROWS = 600


def noise(rng, *shape):
    return rng.standard_normal((*shape, ROWS))


def slow(shocks, memory=0.9):
    return lfilter([1], [1, -memory], shocks)


def confounded(rng, effect, given):
    return *(effect(given) + 0.7 * noise(rng, 2)), given.T


def transfer(source, target):
    return source[:-1], target[1:], target[:-1]


def driven(rng):
    source = slow(noise(rng), 0.5)
    return transfer(source, slow(0.12 * np.roll(source, 1) + noise(rng), 0.5))


def related(rng, effect):
    x = noise(rng)
    return x, effect(x, noise(rng)), None


def cycle(rng):
    return np.sin(np.arange(ROWS) * np.pi / 12 + rng.uniform(0, 7)) + 0.5 * noise(rng)


CASES = {
    "Null: noise": lambda rng: (*noise(rng, 2), None),
    "Null: slow series": lambda rng: (*slow(noise(rng, 2)), None),
    "Null: daily cycles": lambda rng: (cycle(rng), cycle(rng), None),
    "Null: transfer between random walks": lambda rng: transfer(*noise(rng, 2).cumsum(1)),
    "Null: given 40 sites": lambda rng: confounded(rng, np.sin, 9 * rng.integers(40, size=ROWS)),
    "Null: given one of eight": lambda rng: confounded(rng, lambda z: abs(z[7]), noise(rng, 8)),
    "Null: given a product": lambda rng: confounded(rng, lambda z: z[0] * z[1], noise(rng, 3)),
    "Null: given a sine of four columns' sum": lambda rng: confounded(
        rng, lambda z: np.sin(2 * z.sum(0)), noise(rng, 4)
    ),
    "A weak line": lambda rng: related(rng, lambda x, e: 0.13 * x + e),
    "A weak linear transfer": driven,
    "A parabola": lambda rng: related(rng, lambda x, e: 0.15 * x**2 + e),
    "A sine of eight cycles": lambda rng: related(rng, lambda x, e: 0.5 * np.sin(8 * x) + e),
    "A fan": lambda rng: related(rng, lambda x, e: np.exp(0.2 * x) * e),
    "A weak line under heavy tails": lambda rng: related(rng, lambda x, e: (0.15 * x + e) ** 5),
}


def f_test(x, y, given):
    design = np.column_stack([np.ones(len(x)), *([] if given is None else [given])])
    a, b = (side - design @ np.linalg.lstsq(design, side)[0] for side in (x, y))
    share = (a @ b) ** 2 / (a @ a) / (b @ b)
    free = len(x) - design.shape[1] - 1
    return stats.f.sf(free * share / (1 - share), 1, free)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    ist.set_threads(1)
    print("| Case | Rejected | Time | Linear F-test |\n|---|---|---|---|")
    for name, make in CASES.items():
        rng = np.random.default_rng(options.seed)
        trials = [make(rng) for _ in range(options.trials)]
        start = time.process_time()
        ours = np.mean([ist.independence_test(x, y, given=z).pvalue <= 0.05 for x, y, z in trials])
        millis = 1e3 * (time.process_time() - start) / len(trials)
        linear = np.mean([f_test(*trial) <= 0.05 for trial in trials])
        print(f"| {name} | {ours:.0%} | {millis:.0f} ms | {linear:.0%} |", flush=True)


if __name__ == "__main__":
    main()
