"""What a long-running stream costs: repairs against recomputing, pauses, and memory.

python benches/streams.py [--soak ROWS]
"""

import argparse
from functools import partial
from pathlib import Path

import infostream as ist
import numpy as np
from timing import best_seconds, each_seconds, normal_table

HELD = 10**5
GRAPH = ist.NeighborGraph()
PLAIN = ist.NeighborGraph(corrected=False)


def resident_megabytes():
    """Linux only."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def repairs(rng):
    print(f"\nAn update and a read with {HELD} rows held, against the one-shot call")
    entropy, total = (ist.Entropy, ist.entropy), (ist.TotalCorrelation, ist.total_correlation)
    corrected = {"alpha": 0.8, "estimator": GRAPH}
    cases = [
        *((f"Rényi entropy, {d} columns", *entropy, d, corrected, 100) for d in (1, 2, 3)),
        ("Rényi entropy, 3 columns, plain", *entropy, 3, {"alpha": 0.8, "estimator": PLAIN}, 100),
        *((f"Rényi information, {d} columns", *total, d, corrected, 100) for d in (2, 3)),
        ("Rényi information, 3 columns, plain", *total, 3, {"alpha": 0.8, "estimator": PLAIN}, 100),
        *(("KSG, 2 columns", *total, 2, {"estimator": ist.KSG()}, step) for step in (1, 100)),
    ]
    for name, kind, function, width, options, step in cases:
        table = normal_table(rng, HELD + 50 * step, width)
        stream = kind(**options, max_bytes=None)
        stream.update(table[:HELD])
        stream.estimate()

        def advance(rows, stream=stream):
            stream.update(rows)
            stream.estimate()

        ours = np.median(
            each_seconds(partial(advance, rows) for rows in np.split(table[HELD:], 50))
        )
        once = best_seconds(partial(function, table[:HELD], **options))
        print(f"{name:38}{step:4} rows {ours * 1e6:8.0f} µs {once / ours:7.0f}x")


def pauses(rng):
    print("\nUpdate times of a default scalar pair, in µs: median, 99.9th percentile, worst")
    for batch, count in (1, 3 * 10**6), (100, 10**5), (10_000, 3000):
        stream, (x, y) = ist.MutualInformation(), normal_table(rng, batch * count, 2).T
        pairs = (
            zip(x.tolist(), y.tolist(), strict=True)
            if batch == 1
            else zip(np.split(x, count), np.split(y, count), strict=True)
        )
        times = each_seconds(partial(stream.update, *pair) for pair in pairs) * 1e6
        print(
            f"{count:8} updates of {batch:6} rows",
            *(f"{time:9.1f}" for time in np.quantile(times, [0.5, 0.999, 1])),
        )


def fleet(rng):
    before = resident_megabytes()
    streams = [ist.MutualInformation(window=100) for _ in range(10**4)]
    for stream in streams:
        x, y = normal_table(rng, 600, 2).T
        stream.update(x[:300], y[:300])
        for row in zip(x[300:].tolist(), y[300:].tolist(), strict=True):
            stream.update(*row)
        stream.estimate()
    print(f"Ten thousand streams with 100-row windows take {resident_megabytes() - before:.0f} MB")


def peak(rng):
    """Linux only. Memory that earlier work had freed would hide some, so this comes first."""
    x, y, z = normal_table(rng, 1_300_000, 3).T.copy()
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_megabytes()
    stream = ist.MutualInformation()
    for part in np.split(np.arange(len(x)), 130):
        stream.update(x[part], y[part], given=z[part])

    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    most = int(status["VmHWM"].split()[0]) * 1024 / 1e6 - before
    print(
        f"A full conditional stream holds {stream.nbytes / 1e6:.0f} MB, and peaks at {most:.0f} MB"
    )


def soak(rng, rows):
    print(
        f"\nA soak of {rows:.0e} rows: resident MB, whole-history error, "
        "and each window less a fresh computation"
    )
    raw, batch = ist.KSG(scale="none"), 10**6
    whole, window, exact = (
        ist.MutualInformation(),
        *(ist.MutualInformation(estimator=e, window=10**5) for e in (None, raw)),
    )
    for done in range(batch, rows + 1, batch):
        x, y = normal_table(rng, batch + 1234, 2).T
        for stream in whole, window, exact:
            stream.update(x, y)
        if done % (rows // 10) < batch:
            gaps = [
                s.estimate().value
                - ist.mutual_information(x[-(10**5) :], y[-(10**5) :], estimator=e).value
                for s, e in ((window, None), (exact, raw))
            ]
            error = whole.estimate().value + np.log(1 - 0.36**2) / 2
            print(
                f"{done:12} {resident_megabytes():6.0f} {error:+.5f} "
                f"default {gaps[0]:+.5f} exact {gaps[1]:+.0e}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soak", type=float, help="run only a soak of so many rows, such as 1e9")
    soak_rows, generator = parser.parse_args().soak, np.random.default_rng(0)
    if soak_rows:
        soak(generator, int(soak_rows))
    else:
        for part in peak, fleet, repairs, pauses:
            part(generator)
