"""Precision and recall of `network` on random graphs, and its time on a large one.

python benches/networks.py [accuracy] [speed] [--graphs 20] [--seed 0]

A link is right only with its exact source, target and lag. If tigramite is installed, PCMCI with
its linear test runs on the first graph of each family. Times in the table are processor time.
"""

import argparse
import resource
import time
from importlib.util import find_spec

import infostream as ist
import numpy as np
from scipy.signal import lfilter
from scipy.stats import zscore

LAGS = 3
CURVES = np.abs, np.square, np.sign, lambda x: np.sin(2 * x)


def graph(rng, respond, series=10, rows=1000, lags=LAGS, memory=(0, 0.8)):
    """Each series has up to three parents among those before it. Returns the table and links."""
    table = np.zeros((rows + 200, series))
    links = set()
    for target in range(series):
        sources = rng.permutation(target)[: rng.integers(4)]
        parents = [(int(source), target, int(rng.integers(1, lags + 1))) for source in sources]
        values = [np.roll(zscore(table[:, source]), lag) for source, _, lag in parents]
        shocks = respond(rng, values, len(table))
        table[:, target] = lfilter([1], [1, -rng.uniform(*memory)], shocks)
        links.update(parents)
    return table[200:], links


def weighted(rng, terms):
    return sum(rng.choice([-1, 1]) * rng.uniform(0.2, 0.4) * term for term in terms)


def linear(rng, parents, rows):
    return weighted(rng, parents) + rng.normal(size=rows)


def curved(rng, parents, rows):
    return linear(rng, [zscore(rng.choice(CURVES)(parent)) for parent in parents], rows)


def products(rng, parents, rows):
    return linear(rng, [parents[0] * parents[1], *parents[2:]] if parents[1:] else parents, rows)


def spread(rng, parents, rows):
    return np.exp(weighted(rng, parents)) * rng.normal(size=rows)


def heavy(rng, parents, rows):
    return weighted(rng, parents) + rng.standard_t(3, rows)


def counts(rng, parents, rows):
    return rng.poisson(np.exp(np.tanh(weighted(rng, parents))), rows)


def observed(change):
    def make(rng):
        table, links = graph(rng, linear)
        return change(rng, table), links

    return make


def with_trends(rng, table):
    return table + np.linspace(0, 5, len(table))[:, None] * rng.normal(size=table.shape[1])


FAMILIES = {
    "Linear": lambda rng: graph(rng, linear),
    "Curves": lambda rng: graph(rng, curved),
    "Products": lambda rng: graph(rng, products),
    "Spread": lambda rng: graph(rng, spread),
    "Heavy tails": lambda rng: graph(rng, heavy),
    "Counts": lambda rng: graph(rng, counts, memory=(0, 0)),
    "Log-normal": observed(lambda _, table: np.exp(table)),
    "Trends": observed(with_trends),
    "A tenth missing": observed(lambda rng, x: np.where(rng.random(x.shape) < 0.1, np.nan, x)),
    "Autocorrelation of 0.9 to 0.97": lambda rng: graph(rng, linear, memory=(0.9, 0.97)),
}


def ours(table):
    return {(k.source, k.target, k.lag) for k in ist.network(table, LAGS).links}


def pcmci(table):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    search = PCMCI(DataFrame(np.nan_to_num(table, nan=1e9), missing_flag=1e9), ParCorr())
    found = search.run_pcmci(tau_min=1, tau_max=LAGS, pc_alpha=0.2, fdr_method="fdr_bh")
    return set(map(tuple, np.argwhere(found["p_matrix"] <= 0.05)))


def score(search, graphs):
    """Precision, recall and the time for one graph, as cells of a table."""
    start = time.process_time()
    results = [({k for k in search(table) if k[0] != k[1]}, true) for table, true in graphs]
    seconds = (time.process_time() - start) / len(graphs)
    right, found, true = np.sum([(len(a & b), len(a), len(b)) for a, b in results], axis=0)
    return f"{right / max(found, 1):.2f}, {right / true:.2f} | {1e3 * seconds:,.0f} ms"


def accuracy(options):
    ist.set_threads(1)
    print("| Family | Precision, recall | Time | PCMCI | Time |\n|---|---|---|---|---|")
    for name, make in FAMILIES.items():
        rng = np.random.default_rng(options.seed)
        graphs = [make(rng) for _ in range(options.graphs)]
        theirs = score(pcmci, graphs[:1]) if find_spec("tigramite") else "|"
        print(f"| {name} | {score(ours, graphs)} | {theirs} |", flush=True)
    ist.set_threads(None)


def speed(options):
    table, true = graph(np.random.default_rng(options.seed), curved, 100, 10_000, 5)
    start = time.perf_counter()
    links = ist.network(table, 5).links
    seconds = time.perf_counter() - start
    found = {(k.source, k.target, k.lag) for k in links if k.source != k.target}
    print(
        f"100 series, 10,000 rows, 5 lags: {seconds:.1f} s, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB in all; "
        f"{len(found & true)} of {len(true)} links, and {len(found - true)} false"
    )


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--graphs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)
