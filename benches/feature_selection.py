"""Times the score functions beside scikit-learn's own, and compares their values.

python benches/feature_selection.py [--rows 100000] [--features 50] [--jobs N]
    [--task regression|classif]
"""

import argparse
import time

import infostream.sklearn
import numpy as np
import sklearn.feature_selection


def timed(function, *data, **options):
    start = time.perf_counter()
    scores = function(*data, random_state=0, **options)
    return scores, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=50)
    parser.add_argument("--jobs", type=int, help="n_jobs, for both libraries")
    parser.add_argument("--task", choices=["regression", "classif"], action="append")
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    signal = rng.standard_normal(options.rows)
    noise = rng.standard_normal((options.rows, options.features))
    features = np.outer(signal, np.linspace(0, 2, options.features)) + noise
    targets = {"regression": signal, "classif": np.digitize(signal, [-0.5, 0.5])}

    print("| Function | `n_neighbors` | scikit-learn | infostream | Speedup | Largest difference |")
    print("|---|---|---|---|---|---|")
    for task in options.task or targets:
        name, data = f"mutual_info_{task}", (features, targets[task])
        expected, theirs = timed(
            getattr(sklearn.feature_selection, name), *data, n_jobs=options.jobs
        )
        for k in 3, None:
            scores, ours = timed(
                getattr(infostream.sklearn, name), *data, n_neighbors=k, n_jobs=options.jobs
            )
            gap = np.abs(scores - expected).max()
            print(
                f"| `{name}` | {k} | {theirs:.1f} s | {ours:.2f} s "
                f"| {theirs / ours:.0f}x | {gap:.1g} nats |"
            )


if __name__ == "__main__":
    main()
