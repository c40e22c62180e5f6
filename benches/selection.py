"""Held-out accuracy of the feature selector beside three filters, and its time on a wide table.

python benches/selection.py [accuracy] [speed]

Every method selects inside each training fold. A support vector machine then learns from the
chosen features. JMI and mRMR count features cut into five bins of equal width.
"""

import argparse
import time

import infostream as ist
import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.feature_selection import mutual_info_classif
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

BINS = 5


def information(a, b):
    """The plug-in mutual information of two columns of codes."""

    def entropy(codes):
        shares = np.bincount(codes) / len(codes)
        return -np.sum(shares * np.log(shares, where=shares > 0, out=np.zeros(len(shares))))

    return entropy(a) + entropy(b) - entropy(a * (b.max() + 1) + b)


def greedy(features, classes, count, merit):
    """Starts from the most relevant feature, and adds the one of most merit beside those chosen."""
    columns = [np.digitize(x, np.linspace(x.min(), x.max(), BINS + 1)[1:-1]) for x in features.T]
    chosen = [int(np.argmax([information(column, classes) for column in columns]))]
    totals = np.zeros(len(columns))
    while len(chosen) < count:
        totals += [merit(column, columns[chosen[-1]], classes) for column in columns]
        totals[chosen] = -np.inf
        chosen.append(int(totals.argmax()))
    return chosen


def jmi(*problem):
    return greedy(*problem, lambda new, old, y: information(new * BINS + old, y))


def mrmr(*problem):
    return greedy(*problem, lambda new, old, y: information(new, y) - information(new, old))


def top(features, classes, count):
    return np.argsort(-mutual_info_classif(features, classes, random_state=0))[:count]


METHODS = {
    "`select_features`": lambda *problem: ist.select_features(*problem).indices,
    "JMI": jmi,
    "mRMR": mrmr,
    "Top by mutual information": top,
}


def held_out_accuracy(select, features, classes, count):
    scores = []
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    for train, test in folds.split(features, classes):
        kept = features[:, select(features[train], classes[train], count)]
        model = make_pipeline(StandardScaler(), SVC()).fit(kept[train], classes[train])
        scores.append(model.score(kept[test], classes[test]))
    return np.mean(scores)


def accuracy():
    tasks = [(*load_digits(return_X_y=True), 8), (*load_breast_cancer(return_X_y=True), 3)]
    print("| Method | Digits, 8 of 64 | Breast cancer, 3 of 30 |\n|---|---|---|")
    for name, select in METHODS.items():
        scores = [f"{held_out_accuracy(select, *task):.3f}" for task in tasks]
        print(f"| {name} | {' | '.join(scores)} |", flush=True)


def speed():
    rng = np.random.default_rng(0)
    features = rng.standard_normal((10_000, 1000))
    drive = features[:, :10].sum(1) + np.abs(features[:, 10:20]).sum(1) + rng.normal(size=10_000)
    classes = np.digitize(drive, np.quantile(drive, np.arange(1, 10) / 10))
    for name, target in ("a number", drive), ("ten classes", classes):
        start = time.perf_counter()
        chosen = ist.select_features(features, target, 20)
        seconds = time.perf_counter() - start
        right = sum(feature < 20 for feature in chosen)
        print(f"20 of 1,000 features, 10,000 rows, {name}: {seconds:.1f} s, {right} right")


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()
