"""Reprints Tables I and II of Silva and Narayanan beside our figures for the same four methods.

    python benches/paper_tables.py [--trials 1000]

The paper's "bias" is the squared bias, in nats. It states none of its settings: those for the two
adaptive partitions were found by matching Table I, and the two baselines run with their defaults.
"""

import argparse
import math

import infostream as ist
import numpy as np

SIZES = (33, 179, 564, 3164, 5626)
TREE_CELLS = dict(zip(SIZES, (2, 5, 8, 24, 43), strict=True))
GESSAMAN_CELLS = dict(zip(SIZES, (2, 4, 7, 26, 33), strict=True))
METHODS = {
    "TSVQ": lambda n: ist.Tree(min_cell=TREE_CELLS[n], corrected=False),
    "GESS": lambda n: ist.Gessaman(min_cell=GESSAMAN_CELLS[n], corrected=False),
    "KERN": lambda n: ist.Kernel(),
    "PROD": lambda n: ist.Grid(),
}

# For each (columns a side, correlation), the squared bias that the paper prints for each
# method and size.
PRINTED = {
    (1, 0.0): [
        (1.3e-2, 3.0e-3, 1.7e-3, 2.7e-4, 8.5e-5),
        (2.5e-2, 7.7e-3, 2.8e-3, 2.4e-4, 1.6e-4),
        (3.5e-2, 9.7e-3, 3.2e-3, 3.1e-4, 9.0e-5),
        (4.5e-1, 3.9e-2, 1.1e-2, 5.3e-3, 5.7e-3),
    ],
    (1, 0.3): [
        (8.6e-3, 1.8e-3, 1.2e-3, 1.4e-4, 2.4e-5),
        (1.9e-2, 5.5e-3, 2.0e-3, 1.3e-4, 8.2e-5),
        (4.5e-2, 1.4e-2, 5.3e-3, 9.1e-4, 4.4e-4),
        (4.8e-1, 4.4e-2, 1.2e-2, 6.2e-3, 6.7e-3),
    ],
    (1, 0.8): [
        (3.2e-2, 2.1e-2, 7.3e-3, 5.8e-3, 6.7e-3),
        (1.8e-2, 1.4e-2, 1.0e-2, 5.9e-3, 4.4e-3),
        (2.0e-1, 8.6e-2, 4.6e-2, 1.8e-2, 1.4e-2),
        (8.0e-1, 1.3e-1, 4.6e-2, 3.0e-2, 3.3e-2),
    ],
    (2, 0.4 / 1.04): [
        (4.4e-3, 1.2e-3, 1.1e-3, 9.5e-4, 6.0e-4),
        (4.4e-3, 2.1e-5, 3.3e-3, 4.5e-4, 3.0e-4),
        (2.1e-2, 3.2e-4, 2.6e-3, 1.5e-2, 1.9e-2),
        (6.9e-1, 1.1e0, 2.3e-3, 4.1e0, 4.8e0),
    ],
    (3, 0.4 / 1.04): [
        (4.4e-4, 3.5e-4, 1.6e-6, 6.3e-5, 2.0e-4),
        (1.8e-2, 4.0e-3, 1.6e-6, 7.6e-4, 9.2e-4),
        (1.3e-4, 1.2e-2, 3.4e-2, 7.4e-2, 8.7e-2),
        (1.1e-1, 1.0e0, 2.4e0, 6.3e0, 7.2e0),
    ],
}


def errors(estimator, width, correlation, n, trials, rng):
    truth = -width / 2 * math.log(1 - correlation**2)
    draws = (rng.standard_normal((2, n, width)) for _ in range(trials))
    pairs = ((x, correlation * x + math.sqrt(1 - correlation**2) * noise) for x, noise in draws)
    return (
        np.array([ist.mutual_information(x, y, estimator=estimator).value for x, y in pairs])
        - truth
    )


def main(trials):
    rng = np.random.default_rng(0)
    print("Each entry: the paper's squared bias | ours (our variance)")
    for (width, correlation), rows in PRINTED.items():
        print(
            f"\nTable {'I' if width == 1 else 'II'}: {width}+{width} columns, r = {correlation:.2f}"
        )
        print("    " + "".join(f"{f'n = {n}':>30}" for n in SIZES))
        for (name, estimator), printed in zip(METHODS.items(), rows, strict=True):
            entries = []
            for n, paper in zip(SIZES, printed, strict=True):
                # The kernel's time is quadratic, and its variance is small where n is large.
                count = min(trials, 10**8 // n**2 + 5) if name == "KERN" else trials
                error = errors(estimator(n), width, correlation, n, count, rng)
                entries.append(f"{paper:.1e} | {error.mean() ** 2:.1e} ({error.var():.1e})")
            print(name + "".join(f"{entry:>30}" for entry in entries), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    main(parser.parse_args().trials)
