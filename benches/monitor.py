"""The monitor's speed, false alarms and diagnoses, as the tables of docs/monitoring.md.

python benches/monitor.py [speed] [false-alarms] [faults]

The timings use the Tennessee Eastman files if INFOSTREAM_DATA names their folder, and a synthetic plant otherwise.
"""

import os
import sys
import timeit
import warnings
from pathlib import Path

import infostream as ist
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from faults import FAULTS, diagnose, false_alarms, plant

PLANTS = [(width, phi) for width in (8, 50) for phi in (0, 0.5, 0.9, 0.95, 0.99)]
SEEDS = range(20)


def fastest(job, number=1):
    return min(timeit.repeat(job, number=number, repeat=7)) / number


def speed():
    if folder := os.environ.get("INFOSTREAM_DATA"):
        healthy, good, bad = (np.loadtxt(Path(folder, "tep", f"{name}.dat.gz")) for name in ("d00", "d00_te", "d01_te"))
        healthy = healthy.T
    else:
        healthy, good = np.split(plant(np.random.default_rng(0), 1460, 52, 0.5), [500])
        bad = good + 5
    warnings.simplefilter("ignore", ist.ShortReferenceWarning)
    print(f"fit on {healthy.shape}: {fastest(lambda: ist.Monitor.fit(healthy)):.3f} s")
    monitor = ist.Monitor.fit(healthy)
    dead = np.where(np.arange(52) == 3, np.nan, good)
    for name, rows in ("healthy", good), ("in alarm", bad), ("one dead channel", dead):
        for size in 1000, 10_000, 100_000:
            batch = np.resize(rows, (size, 52))
            seconds = fastest(lambda batch=batch: monitor.update(batch), 100_000 // size)
            print(f"{name}, batches of {size}: {size / seconds / 1e6:.2f} million rows/s")
    monitor.reset()
    print(f"one row a call: {fastest(lambda: monitor.update(good[:1]), 5) * 1e6:.0f} us")
    print(f"memory: {monitor.nbytes} bytes; snapshot: {len(monitor.to_bytes())} bytes")


def false_alarm_table():
    print("| Channels | AR | Mean | Worst run |\n|---|---|---|---|")
    for width, phi in PLANTS:
        rates = [false_alarms(np.random.default_rng(seed), width, phi) for seed in SEEDS]
        print(f"| {width} | {phi} | {np.mean(rates):.2%} | {max(rates):.2%} |")


def fault_table():
    print("| Channels | AR |", " | ".join(FAULTS), "|\n|---|---|" + "---|" * len(FAULTS))
    for width, phi in PLANTS:
        cells = []
        for fault in FAULTS:
            runs = [diagnose(np.random.default_rng(seed), fault, width, phi) for seed in SEEDS]
            delays = [delay for delay, is_right in runs if is_right]
            cells.append(f"{len(delays)} ({np.median(delays):.0f})" if delays else "0")
        print(f"| {width} | {phi} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parts = {"speed": speed, "false-alarms": false_alarm_table, "faults": fault_table}
    for name in sys.argv[1:] or parts:
        parts[name]()
