"""Times every public function and stream through Python, beside the alternatives that are installed.

python benches/speed.py [--max-rows 1e7] [SECTION ...]     sections: peers surface awkward scaling threads
"""

import argparse
import subprocess
import sys
from functools import partial

import infostream as ist
import numpy as np
import pandas as pd
import peers
from timing import best_seconds, normal_table

RNG = np.random.default_rng(8)
# A peer's time grows with the rows, so it is left out from the size after one that took it this long.
PEER_PATIENCE_SECONDS = 0.6


def sides(table, widths):
    x, y, z = np.split(table, np.cumsum(widths[:2]), axis=1)
    return x, y, z if widths[2] else None


def milliseconds(seconds):
    return f"{seconds * 1e3:10.3f}"


def against_peers(max_rows):
    print("\nMilliseconds by a named estimator and by the default, and how many times longer the quickest peer takes")
    shapes = [(1, 1, 0, 4), (1, 1, 0, 30), (2, 2, 0, 4), (1, 1, 1, 4), (1, 1, 3, 4), (3, 3, 0, 30), (12, 13, 0, 4)]
    for *widths, k in shapes:

        def information(table, widths=widths, k=k):
            x, y, z = sides(table, widths)
            return partial(ist.mutual_information, x, y, given=z), ist.KSG(k), "information", (x, y, z, k)

        compare("information {}+{}|{}".format(*widths) + f", k={k}", information, sum(widths), max_rows)
    graph = ist.NeighborGraph((4,), corrected=False)
    for width in 1, 3, 8, 25:
        compare(
            f"entropy, {width} columns", lambda x: (partial(ist.entropy, x), graph, "entropy", (x, 4)), width, max_rows
        )

    def divergence(table):
        x, y = np.split(table, 2)
        return partial(ist.divergence, x, y), graph, "divergence", (x, y, 4)

    for width in 1, 3:
        compare(f"divergence, {width} columns", divergence, width, max_rows)


def compare(name, task, width, max_rows):
    racing = peers.installed()
    for n in (n for n in (100, 10**3, 10**4, 10**5, 10**6) if n <= max_rows and racing):
        ours, estimator, method, arguments = task(normal_table(RNG, n, width))
        calls = {peer: partial(getattr(peer, method), *arguments) for peer in racing if hasattr(peer, method)}
        times = {peer: best_seconds(call, 0.02) for peer, call in calls.items() if n > 100 or call() is not None}
        named, default = best_seconds(partial(ours, estimator=estimator)), best_seconds(ours)
        best = min(times, key=times.get)
        racing = [peer for peer in times if times[peer] < PEER_PATIENCE_SECONDS]
        ratios = f"{times[best] / named:6.1f}x {times[best] / default:6.1f}x {best.name}"
        print(f"{name:28}{n:8}{milliseconds(named)}{milliseconds(default)} {ratios}", flush=True)


def streamed(kind, *data, window=None, **options):
    stream = kind(window=window, **options)
    for start in range(0, len(data[0]), 4096):
        stream.update(*(part[start : start + 4096] for part in data))
    return stream.estimate()


# Each takes a table of four columns. The number is the most rows that it is run on.
SURFACE = {
    "mutual_information": (lambda t: ist.mutual_information(t[:, 0], t[:, 1]), 1e7),
    **{
        f"mutual_information, {type(e).__name__}": (
            lambda t, e=e: ist.mutual_information(t[:, 0], t[:, 1], estimator=e),
            most,
        )
        for e, most in [
            (ist.Tree(), 1e7),
            (ist.Gessaman(), 1e7),
            (ist.Grid(), 1e7),
            (ist.KSG(), 1e7),
            (ist.KSG(algorithm=2), 1e6),
            (ist.Kernel(), 1e4),
        ]
    },
    "mutual_information, 2+2": (lambda t: ist.mutual_information(t[:, :2], t[:, 2:]), 1e6),
    "mutual_information, Rényi": (lambda t: ist.mutual_information(t[:, 0], t[:, 1], alpha=0.8), 1e6),
    "mutual_information, interval": (lambda t: ist.mutual_information(t[:, 0], t[:, 1], interval=0.95), 1e6),
    "mutual_information, local": (lambda t: ist.mutual_information(t[:, 0], t[:, 1], local=True), 1e6),
    "total_correlation": (ist.total_correlation, 1e6),
    "entropy": (lambda t: ist.entropy(t[:, 0]), 1e7),
    "divergence": (lambda t: ist.divergence(t[:, 0], t[:, 1]), 1e6),
    "transfer_entropy": (lambda t: ist.transfer_entropy(t[:, 0], t[:, 1]), 1e6),
    "pairwise": (ist.pairwise, 1e6),
    "lag_scan, 20 lags": (lambda t: ist.lag_scan(t[:, 0], t[:, 1], range(20)), 1e6),
    "independence_test": (lambda t: ist.independence_test(t[:, 0], t[:, 1]), 1e5),
    "transfer_entropy_test": (lambda t: ist.transfer_entropy_test(t[:, 0], t[:, 1]), 1e4),
    "pairwise_test": (ist.pairwise_test, 1e4),
    "partition": (lambda t: ist.partition(t[:, 0], t[:, 1]), 1e7),
    "graph_sum": (lambda t: ist.graph_sum(t, 1), 1e6),
    "empirical_copula": (ist.empirical_copula, 1e6),
    "MutualInformation": (lambda t: streamed(ist.MutualInformation, t[:, 0], t[:, 1]), 1e7),
    "MutualInformation, window 1000": (lambda t: streamed(ist.MutualInformation, t[:, 0], t[:, 1], window=1000), 1e6),
    "MutualInformation, KSG": (lambda t: streamed(ist.MutualInformation, t[:, 0], t[:, 1], estimator=ist.KSG()), 1e7),
    "TotalCorrelation": (lambda t: streamed(ist.TotalCorrelation, t), 1e6),
    "Entropy": (lambda t: streamed(ist.Entropy, t[:, 0]), 1e7),
    "Divergence": (lambda t: streamed(partial(ist.Divergence, t[:10_000, 1]), t[:, 0]), 1e7),
    "TransferEntropy": (lambda t: streamed(ist.TransferEntropy, t[:, 0], t[:, 1]), 1e6),
    "Pairwise": (lambda t: streamed(ist.Pairwise, t), 1e7),
}


def surface(max_rows):
    tables = [normal_table(RNG, 10**power, 4) for power in range(2, 8) if 10**power <= max_rows]
    print("\n" + f"{'Milliseconds for rows:':34}" + "".join(f"{len(table):10}" for table in tables))
    for name, (call, most) in SURFACE.items():
        print(
            f"{name:34}"
            + "".join(milliseconds(best_seconds(partial(call, t), 0.02)) for t in tables if len(t) <= most),
            flush=True,
        )


AWKWARD = {
    "heavy tails": lambda t: t / RNG.standard_normal((len(t), 1)),
    "near-exact": lambda t: t[:, :1] + 1e-4 * t,
    "few levels": lambda t: np.round(t),
    "rounded": lambda t: np.round(t, 2),
    "mostly zeros": lambda t: t * (RNG.random(t.shape) < 0.1),
    "random walk": lambda t: t.cumsum(axis=0),
    "sorted": lambda t: t[np.argsort(t[:, 0])],
    "float32": np.float32,
    "strided": lambda t: np.repeat(t, 2, axis=1)[:, ::2],
    "dataframe": pd.DataFrame,
}


def awkward(max_rows):
    def on(*picks, call):
        return lambda t: call(*((t.iloc if isinstance(t, pd.DataFrame) else t)[:, pick] for pick in picks))

    tasks = {
        "information": on(0, 1, call=ist.mutual_information),
        "information, KSG": on(0, 1, call=partial(ist.mutual_information, estimator=ist.KSG())),
        "information, Tree": on(0, 1, call=partial(ist.mutual_information, estimator=ist.Tree())),
        "information 2+2": on(slice(2), slice(2, 4), call=ist.mutual_information),
        "information 2+2, KSG": on(slice(2), slice(2, 4), call=partial(ist.mutual_information, estimator=ist.KSG())),
        "transfer entropy": on(0, 1, call=ist.transfer_entropy),
        "entropy, 3 columns": on(slice(3), call=ist.entropy),
        "divergence": on(0, 1, call=ist.divergence),
        "information stream": on(0, 1, call=partial(streamed, ist.MutualInformation)),
    }
    print("\n" + f"{'Time over that on normal data':30}" + "".join(f"{name:>13}" for name in AWKWARD))
    for n in (n for n in (5000, 100_000) if n <= max_rows):
        normal = normal_table(RNG, n, 4)
        tables = [spoil(normal) for spoil in AWKWARD.values()]
        for name, task in tasks.items():
            base, *others = (best_seconds(partial(task, table), 0.02) for table in [normal, *tables])
            print(f"{name:22}{n:8}" + "".join(f"{seconds / base:13.1f}" for seconds in others), flush=True)


# Each takes a table of so many columns.
LARGE = {
    "information": (2, "ist.mutual_information(t[:, 0], t[:, 1])"),
    "information, KSG": (2, "ist.mutual_information(t[:, 0], t[:, 1], estimator=ist.KSG())"),
    "conditional, KSG": (3, "ist.mutual_information(t[:, 0], t[:, 1], given=t[:, 2], estimator=ist.KSG())"),
    "information 2+2, KSG": (4, "ist.mutual_information(t[:, :2], t[:, 2:], estimator=ist.KSG())"),
    "information 2+2": (4, "ist.mutual_information(t[:, :2], t[:, 2:])"),
    "entropy": (1, "ist.entropy(t)"),
    "entropy, 3 columns": (3, "ist.entropy(t)"),
    "entropy, 3 columns, plain": (3, "ist.entropy(t, estimator=ist.NeighborGraph((4,), corrected=False))"),
}


def large_call(name, n):
    width, source = LARGE[name]
    return partial(eval, source, {"ist": ist, "t": normal_table(RNG, n, width)})


def peak_over_input(name, n):
    """In a new process, since a peak never falls. Linux only."""
    width, source = LARGE[name]
    script = f"""
import numpy as np, infostream as ist
def kilobytes(field): return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line)
t = np.random.default_rng(0).standard_normal(({n}, {width}))
t[:, -1] += t[:, 0]
before = kilobytes("VmRSS")
{source}
print((kilobytes("VmHWM") - before) * 1024 / t.nbytes)"""
    return float(subprocess.check_output([sys.executable, "-c", script]))


def scaling(max_rows):
    n = min(max_rows, 10**6)
    print(f"\nFrom {n // 10} to {n} rows: the growth of the time, and the peak memory over the input's size at each")
    for name in LARGE:
        small, large = (best_seconds(large_call(name, rows)) for rows in (n // 10, n))
        print(
            f"{name:28}{large / small:6.1f}x{peak_over_input(name, n // 10):6.1f}{peak_over_input(name, n):6.1f}",
            flush=True,
        )


def threads(max_rows):
    n = min(max_rows, 10**6)
    print(f"\nOne thread's time over two threads', on {n} rows")
    for name in LARGE:
        call, times = large_call(name, n), []
        for count in 1, 2:
            ist.set_threads(count)
            times.append(best_seconds(call, 0.3))
        print(f"{name:28}{times[0] / times[1]:6.2f}x", flush=True)
    ist.set_threads(None)


if __name__ == "__main__":
    sections = {"peers": against_peers, "surface": surface, "awkward": awkward, "scaling": scaling, "threads": threads}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-rows", type=float, default=1e7)
    parser.add_argument("sections", nargs="*", default=list(sections))
    arguments = parser.parse_args()
    for section in arguments.sections:
        sections[section](int(arguments.max_rows))
