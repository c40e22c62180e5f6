"""The monitor's speed, false alarms and diagnoses, as the tables of docs/monitoring.md.

python benches/monitor.py [speed] [false-alarms] [awkward] [faults] [rates] [public] [plants]

INFOSTREAM_DATA names a folder that holds tep/, skab/ and plants/. Without it, the timings use a
synthetic plant.
"""

import os
import sys
import timeit
import warnings
from pathlib import Path

import infostream as ist
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from faults import FAULTS, REFERENCE, diagnose, false_alarms, plant, split_fit
from signals import held

PLANTS = [(width, phi) for width in (8, 50) for phi in (0, 0.5, 0.9, 0.95, 0.99)]
SEEDS = range(20)


DATA = Path(os.environ["INFOSTREAM_DATA"]) if "INFOSTREAM_DATA" in os.environ else None


def fastest(job, number=1):
    return min(timeit.repeat(job, number=number, repeat=7)) / number


def speed():
    if DATA:
        healthy, good, bad = (
            np.loadtxt(DATA / f"tep/{name}.dat.gz") for name in ("d00", "d00_te", "d01_te")
        )
        healthy = healthy.T
    else:
        healthy, good = np.split(plant(np.random.default_rng(0), 1460, 52, 0.5), [500])
        bad = good + 5
    print(f"fit on {healthy.shape}: {fastest(lambda: ist.Monitor.fit(healthy)):.3f} s")
    monitor = ist.Monitor.fit(healthy, settle=None)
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


def awkward_table(rows=8000):
    shape, time = (rows, 8), np.arange(rows)[:, None]

    def cycles(rng, periods):
        return np.sin(2 * np.pi * (time / periods + rng.random(8)))

    kinds = {
        "Unrelated cycles, noise 0.1": lambda rng: (
            cycles(rng, rng.uniform(20, 400, 8)) + rng.normal(0, 0.1, shape)
        ),
        "Unrelated cycles, noise 0.3": lambda rng: (
            cycles(rng, rng.uniform(20, 200, 8)) + rng.normal(0, 0.3, shape)
        ),
        "A daily cycle of 288 rows": lambda rng: cycles(rng, 288) + 0.2 * plant(rng, *shape, 0.8),
        "Lognormal, AR 0.9": lambda rng: np.exp(plant(rng, *shape, 0.9)),
        "Student's t, 3 degrees": lambda rng: rng.standard_t(3, shape),
        "Student's t, 2 degrees": lambda rng: rng.standard_t(2, shape),
        "Rounded, AR 0.9": lambda rng: np.round(plant(rng, *shape, 0.9)),
        "Held for 10 rows": lambda rng: held(plant(rng, *shape, 0.9), 10),
        "Zero on 99.5% of rows": lambda rng: (
            (rng.random(shape) < 0.005) * rng.exponential(size=shape)
        ),
        "Zero between bursts": lambda rng: np.maximum(plant(rng, *shape, 0.9) - 1.3, 0),
        "On or off for about 200 rows": lambda rng: (
            np.cumsum(rng.random(shape) < 0.005, axis=0) % 2
        ),
    }
    print("| Channels | Mean | Worst run |\n|---|---|---|")
    for name, make in kinds.items():
        runs = (np.split(make(np.random.default_rng(seed)), [REFERENCE]) for seed in range(100))
        rates = [ist.Monitor.fit(healthy).update(later).alarm.mean() for healthy, later in runs]
        print(f"| {name} | {np.mean(rates):.2%} | {max(rates):.1%} |")


def fault_table():
    print("| Channels | AR |", " | ".join(FAULTS), "|\n|---|---|" + "---|" * len(FAULTS))
    for width, phi in PLANTS:
        cells = []
        for fault in FAULTS:
            runs = [diagnose(np.random.default_rng(seed), fault, width, phi) for seed in SEEDS]
            delays = [delay for delay, is_right in runs if is_right]
            cells.append(f"{len(delays)} ({np.median(delays):.0f})" if delays else "0")
        print(f"| {width} | {phi} |", " | ".join(cells), "|", flush=True)


def rate_table():
    print("| Rate asked | Normal, AR 0.9 | Student's t, 3 degrees |\n|---|---|---|")
    kinds = (lambda rng: plant(rng, 12_000, 8, 0.9)), (lambda rng: rng.standard_t(3, (12_000, 8)))
    for rate in 1e-1, 1e-2, 1e-3, 1e-6:
        cells = []
        for make in kinds:
            tables = (make(np.random.default_rng(seed)) for seed in SEEDS)
            fits = (split_fit(table, false_alarm_rate=rate) for table in tables)
            cells.append(np.mean([monitor.update(rows).alarm.mean() for monitor, rows in fits]))
        print(f"| {rate:g} |", " | ".join(f"{cell:.3%}" for cell in cells), "|")


def plant_table():
    if not DATA:
        return print("the plants need INFOSTREAM_DATA")

    print("| Set | Alarm | Worst | Changed | False events | Faults with an alarm |")
    print("|---|---|---|---|---|---|")
    for name in "SMD", "ASD", "BATADAL", "NAB":
        states, false_events, caught = [], 0, []
        for path in sorted(DATA.glob(f"plants/{name.lower()}/*.npz")):
            with np.load(path) as file:
                healthy, rows = np.split(file["values"], [int(file["reference"])])
                before, after = np.split(file["time"], [len(healthy)])
                fault = file["fault"]
            scan = ist.Monitor.fit(healthy, time=before).update(rows, after)

            is_healthy = np.convolve(fault, np.ones(51))[: len(fault)] == 0
            states.append(scan.state[is_healthy])
            false_events += sum(is_healthy[event.start] for event in scan.events)
            spans = np.flatnonzero(np.diff(fault, prepend=False, append=False)).reshape(-1, 2)
            caught += [scan.alarm[start:end].any() for start, end in spans]

        alarm = [np.mean(series == "alarm") for series in states]
        changed = np.mean([np.mean(series == "changed") for series in states])
        print(
            f"| {name} | {np.mean(alarm):.1%} | {max(alarm):.1%} | {changed:.0%} "
            f"| {1e4 * false_events / sum(map(len, states)):.0f} | {sum(caught)} of {len(caught)} |"
        )


def public_table():
    if not DATA:
        return print("the public benchmarks need INFOSTREAM_DATA")

    def alarms(rows, reference):
        return ist.Monitor.fit(reference).update(rows).alarm

    healthy = np.loadtxt(DATA / "tep/d00.dat.gz").T
    good, *bad = (
        alarms(np.loadtxt(path), healthy) for path in sorted(DATA.glob("tep/d*_te.dat.gz"))
    )
    before, after = np.hsplit(np.array(bad), [160])
    delay = np.median(np.column_stack([after, np.ones(len(after))]).argmax(axis=1))
    print(
        f"TEP: detected {after.mean():.1%}, false {np.append(good, before).mean():.1%}, "
        f"median delay {delay}"
    )

    def read(path, columns):
        return np.loadtxt(path, delimiter=";", skiprows=1, usecols=columns)

    runs = [read(path, range(1, 10)) for path in DATA.glob("skab/*-[0-9]*.csv")]
    for start, end in (0, 400), (50, 450), (100, 500), (0, 300), (100, 400), (0, 500):
        raised = np.concatenate([alarms(run[end:, :8], run[start:end, :8]) for run in runs])
        faulty = np.concatenate([run[end:, 8] == 1 for run in runs])
        f1, false, missed = (
            2 * raised[faulty].sum() / (raised.sum() + faulty.sum()),
            raised[~faulty],
            ~raised[faulty],
        )
        print(
            f"SKAB, rows {start} to {end}: F1 {f1:.3f}, "
            f"false {false.mean():.1%}, missed {missed.mean():.1%}"
        )
    drifting = read(DATA / "skab/anomaly-free.csv", range(1, 9))
    for rows in 400, 1000, 2000, 4000:
        print(
            f"SKAB's healthy run after {rows} rows: "
            f"{alarms(drifting[rows:], drifting[:rows]).mean():.0%} in alarm"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ist.ShortReferenceWarning)
    warnings.simplefilter("ignore", ist.UnsteadyReferenceWarning)
    parts = {
        "speed": speed,
        "false-alarms": false_alarm_table,
        "awkward": awkward_table,
        "faults": fault_table,
        "rates": rate_table,
        "public": public_table,
        "plants": plant_table,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
