"""The streams and monitors in ``snapshots/``, and the rows that each was given.

Run this file with a release installed to store the cases in that release's format. It adds
only the cases that are missing, and never rewrites a file.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import infostream as ist
import numpy as np

STORED = Path(__file__).parent / "snapshots"
EPOCH = np.datetime64("2024-03-01T00:00:00", "ns")


def noise(start, stop):
    """Four uniform columns, from a hash: a random generator's output may change with numpy."""
    words = np.frombuffer(hashlib.shake_128(b"infostream").digest(16 * stop), "<u4")
    return words.reshape(-1, 4)[start:] / 2**32


def linked(start, stop):
    """Three columns with a common part."""
    values = noise(start, stop)
    return values[:, :3] + values[:, 3:]


def residues(start, stop):
    steps = np.arange(start, stop)[:, None]
    values = steps * steps * np.array([7919, 104_729, 1_299_709]) % 1009 / 1009
    values += steps % 997 / 997e3
    return values + values[:, :1]


def named(table):
    return dict(zip(["flow", "débit", "heat"], table.T, strict=True))


def with_gaps(start, stop):
    table = linked(start, stop)
    steps = np.arange(start, stop)
    table[steps % 11 == 3, 0] = np.nan
    table[steps % 17 == 5, 1] = np.nan
    table[steps % 50 == 7] = np.nan
    return table


def columns(table, **places):
    """The arguments that are these columns of a table."""
    return lambda *rows: {role: table(*rows)[:, place] for role, place in places.items()}


def labels_and_wide_integers(start, stop):
    x, y, _ = residues(start, stop).T
    return {"x": np.where(x > 1, "high", "low"), "y": (1000 * y).astype(np.int64) + 2**62}


def wide_integers(start, stop):
    """They differ only in digits that a float would lose."""
    x, y, _ = (250 * linked(start, stop)).T
    return {"x": x.astype(np.uint64) + np.uint64(2**63), "y": y.astype(np.int64) - 2**62}


def labels(start, stop):
    return {
        "x": np.array(["idle", "run", "stop", "arrêt"])[(4 * noise(start, stop)[:, 0]).astype(int)]
    }


def labeled_condition(start, stop):
    x, y, z = linked(start, stop).T
    return {"x": x, "y": y, "given": np.where(z > 1, "day", "night")}


def named_vectors(start, stop):
    x, y, z = linked(start, stop).T
    return {"x": {"flow": x, "débit": y}, "y": {"heat": z}}


def five_columns(start, stop):
    values = noise(start, stop)
    y = np.c_[values[:, 0] + values[:, 3], residues(start, stop)[:, 1]]
    return {"x": values[:, :3], "y": y}


def driven(start, stop):
    """A target that follows its source by two rows, and a condition."""
    values = noise(start, stop + 2)
    return np.c_[values[2:, 0], values[:-2, 0] + values[2:, 1], values[2:, 2]]


def seconds(start, stop):
    return np.arange(start, stop)


def datetimes(start, stop):
    return EPOCH + np.arange(start, stop) * np.timedelta64(1_000_000_007, "ns")


def some_late(start, stop):
    steps = np.arange(start, stop)
    return steps - 5 * (steps % 20 == 10)


@dataclass(frozen=True)
class StreamCase:
    kind: type
    data: Callable
    rows: int = 120
    options: dict = field(default_factory=dict)
    times: Callable | None = None

    def new(self):
        return self.kind(**self.options)

    def feed(self, stream, start, stop):
        if stop > start:
            stream.update(**self.data(start, stop), time=self.times and self.times(start, stop))
        return stream

    def fed(self):
        return self.feed(self.new(), 0, self.rows)


def information(data, rows=120, times=None, **options):
    return StreamCase(ist.MutualInformation, data, rows, options, times)


PAIR = columns(linked, x=0, y=1)
CONDITIONAL = columns(linked, x=0, y=1, given=2)
TRANSFER = columns(driven, source=0, target=1)
RAW = ist.KSG(scale="none")
PLAIN_GRAPH = ist.NeighborGraph((2, 4), corrected=False)
MINUTES = timedelta(seconds=90)
SMALLEST = 2**14

STREAMS = {
    "empty": information(PAIR, 0, estimator=ist.KSG(3), missing="raise", seed=7, max_bytes=None),
    "not-ready": information(PAIR, 3),
    "mutual-information": information(labels_and_wide_integers, 150),
    "mutual-information-default": information(PAIR, 400),
    "mutual-information-renyi": information(PAIR, 200, alpha=0.8, seed=2**40),
    "mutual-information-gaps": information(columns(with_gaps, x=0, y=1), estimator=RAW),
    "mutual-information-names": information(named_vectors, estimator=ist.KSG(5, 2, "std", 2)),
    "mutual-information-wide": information(wide_integers, estimator=ist.Grid(4)),
    "mutual-information-tree": information(PAIR, estimator=ist.Tree(10, corrected=False)),
    "mutual-information-gessaman": information(PAIR, estimator=ist.Gessaman(tau=0.5, factor=0.2)),
    "mutual-information-graph": information(PAIR, estimator=ist.NeighborGraph()),
    "mutual-information-kernel": information(PAIR, estimator=ist.Kernel(0.4)),
    "mutual-information-sampled": information(
        columns(residues, x=0, y=1), 900, estimator=ist.Tree(), max_bytes=SMALLEST
    ),
    "mutual-information-sampled-default": information(PAIR, 2000, max_bytes=SMALLEST),
    "conditional": information(CONDITIONAL, 200),
    "conditional-labels": information(labeled_condition, 200),
    "conditional-ksg": information(CONDITIONAL, estimator=ist.KSG()),
    "row-window": information(PAIR, 330, window=200),
    "time-window": information(PAIR, 200, some_late, estimator=RAW, window=MINUTES),
    "time-window-truncated": information(
        PAIR, 600, datetimes, estimator=ist.Grid(4), window=timedelta(hours=1), max_bytes=SMALLEST
    ),
    "total-correlation": StreamCase(
        ist.TotalCorrelation,
        columns(residues, data=[0, 1, 2]),
        170,
        {"estimator": ist.KSG(), "window": 100},
    ),
    "total-correlation-default": StreamCase(
        ist.TotalCorrelation, lambda *rows: {"data": named(linked(*rows))}, 200
    ),
    "entropy": StreamCase(
        ist.Entropy,
        columns(residues, x=[0, 1]),
        170,
        {"alpha": 0.8, "window": timedelta(seconds=100)},
        seconds,
    ),
    "entropy-labels": StreamCase(ist.Entropy, labels),
    "entropy-resolution": StreamCase(
        ist.Entropy, lambda *rows: {"x": linked(*rows)[:, 0].round(1)}, 200, {"resolution": 0.1}
    ),
    "entropy-graph": StreamCase(
        ist.Entropy, columns(linked, x=[0, 1]), options={"estimator": PLAIN_GRAPH, "alpha": 0.7}
    ),
    "divergence": StreamCase(
        ist.Divergence,
        columns(residues, sample=0),
        110,
        {"reference": 1.2 * residues(500, 600)[:, 0]},
    ),
    "divergence-names": StreamCase(
        ist.Divergence,
        lambda *rows: {"sample": named(linked(*rows))},
        80,
        {"reference": named(1.2 * with_gaps(1000, 1100)), "estimator": PLAIN_GRAPH},
    ),
    "divergence-empty": StreamCase(
        ist.Divergence,
        columns(linked, sample=0),
        0,
        {"reference": 1.2 * linked(1000, 1100)[:, 0], "estimator": ist.Tree()},
    ),
    "transfer-entropy": StreamCase(
        ist.TransferEntropy, columns(residues, source=0, target=1), 110, {"delay": 2}
    ),
    "transfer-entropy-conditional": StreamCase(
        ist.TransferEntropy,
        columns(driven, source=0, target=1, given=2),
        80,
        {"delay": 2, "history": 3, "source_history": 2, "estimator": RAW},
    ),
    "transfer-entropy-carried-only": StreamCase(
        ist.TransferEntropy, TRANSFER, 2, {"delay": 2, "history": 4, "estimator": RAW}
    ),
    "transfer-entropy-time-window": StreamCase(
        ist.TransferEntropy,
        TRANSFER,
        150,
        {"delay": 2, "estimator": RAW, "window": MINUTES},
        datetimes,
    ),
    "pairwise": StreamCase(
        ist.Pairwise,
        lambda *rows: {"data": dict(zip("abc", residues(*rows).T, strict=True))},
        110,
    ),
    "pairwise-gaps": StreamCase(
        ist.Pairwise, lambda *rows: {"data": named(with_gaps(*rows))}, options={"estimator": RAW}
    ),
    "pairwise-sampled": StreamCase(
        ist.Pairwise,
        columns(with_gaps, data=[0, 1, 2]),
        1500,
        {"estimator": ist.Grid(3), "max_bytes": 2 * SMALLEST},
    ),
    # From format 2.
    "half-life": StreamCase(
        ist.MutualInformation, PAIR, 500, {"half_life": 150, "rows": "independent"}
    ),
    "half-life-times": information(PAIR, 400, some_late, half_life=MINUTES),
    "transfer-entropy-groups": StreamCase(
        ist.TransferEntropy, lambda *rows: TRANSFER(*rows) | {"groups": seconds(*rows) // 25}, 210
    ),
    "pending-refresh": information(five_columns, 350),
    "pending-refresh-ksg": information(PAIR, 1760, estimator=ist.KSG(200)),
    "time-window-sampled": information(
        PAIR, 3000, some_late, window=timedelta(seconds=1000), max_bytes=2 * SMALLEST
    ),
}


def estimates(stream, recompute=False):
    found = stream.estimate(recompute)
    return list(found.pairs.values()) if isinstance(stream, ist.Pairwise) else [found]


def describe_stream(stream):
    recomputed = estimates(stream, recompute=True)
    return {
        "retained": stream.retained,
        "n": [estimate.n for estimate in recomputed],
        "dropped": [estimate.dropped for estimate in recomputed],
        "flags": sorted(recomputed[0].flags & {"sampled", "not_ready"}),
        "values": [None if np.isnan(each.value) else each.value for each in recomputed],
    }


@dataclass(frozen=True)
class MonitorCase:
    """Fitted to healthy rows, then given ``rows`` more, faulty in each range of ``faults``."""

    rows: int
    faults: tuple = ()
    has_names: bool = True
    has_times: bool = False
    options: dict = field(default_factory=dict)
    muted: tuple = ()

    def table(self, start, stop, faults):
        a, b, c, d = (noise(start + 3000, stop + 3000) - 0.5).T
        steps = np.arange(start, stop)
        for first, last in faults:
            c = c + 3 * ((first <= steps) & (steps < last))

        table = {"flow": a, "débit": 4 * a * a + 0.1 * b, "heat": 20 + c}
        if not self.has_names:
            return np.column_stack(list(table.values()))
        return table | {"valve": np.ones(len(a)), "mode": np.where(d > 0, "auto", "manual")}

    def times(self, start, stop):
        """With a gap before row 30."""
        gap = np.timedelta64(1, "h") * (np.arange(start, stop) >= 30)
        return datetimes(start, stop) + gap if self.has_times else None

    def feed(self, monitor, start, stop, faults=()):
        return monitor.update(self.table(start, stop, faults), self.times(start, stop))

    def fed(self):
        monitor = ist.Monitor.fit(
            self.table(-3000, 0, ()),
            window=10,
            false_alarm_rate=0.04,
            time=self.times(-3000, 0),
            **{"max_gap": MINUTES if self.has_times else None} | self.options,
        )
        monitor.mute(self.muted)
        if self.rows:
            self.feed(monitor, 0, self.rows, self.faults)
        return monitor


class SeasonalCase(MonitorCase):
    """A row every ten minutes, and a heat that follows the time of day."""

    def table(self, start, stop, faults):
        table = super().table(start, stop, faults)
        return table | {"heat": table["heat"] + daily_cycle(start, stop)}

    def times(self, start, stop):
        return EPOCH + np.arange(start, stop) * np.timedelta64(10, "m")


def daily_cycle(start, stop):
    return 4 * np.sin(2 * np.pi * np.arange(start, stop) / 144)


class ContextCase(MonitorCase):
    """A heat that follows a load and a mode."""

    def table(self, start, stop, faults):
        table = super().table(start, stop, faults)
        load = 100 * noise(start + 9000, stop + 9000)[:, 0]
        return table | {"heat": table["heat"] + work(load, table["mode"]), "load": load}


def work(load, mode):
    return load / 10 + 5 * (mode == "auto")


MONITORS = {
    "monitor-unused": MonitorCase(0, has_names=False),
    "monitor-closed-event": MonitorCase(200, ((60, 80),)),
    "monitor-open-event": MonitorCase(200, ((60, 80), (180, 200)), has_names=False),
    "monitor-times": MonitorCase(200, ((180, 200),), has_times=True),
    # From format 2.
    "monitor-standing-change": MonitorCase(
        200,
        ((60, 200),),
        options={"context": ["mode"], "limits": {"flow": (None, 5)}, "settle": 40},
    ),
    "monitor-seasons": SeasonalCase(200, ((180, 200),), options={"max_gap": timedelta(hours=1)}),
    "monitor-context": ContextCase(200, ((60, 80),), options={"context": ["load", "mode"]}),
    "monitor-muted": MonitorCase(200, ((60, 80),), muted=("flow",)),
}


def describe_monitor(monitor):
    """Channels are described by their text, as the stored descriptions have them."""
    report = monitor.report
    status = monitor.status()
    event = status.open_events[-1] if status.open_events else None
    return {
        "names": list(map(str, monitor.names)),
        "options": [report.window, report.false_alarm_rate],
        "reference_rows": report.rows,
        "readings": [channel.readings for channel in report.channels.values()],
        "unwatched": list(map(str, report.unwatched)),
        "links": sorted(list(map(str, link)) for link in report.links),
        "state": status.state.value,
        "time": str(status.time),
        "rows": {state.value: rows for state, rows in status.rows.items() if rows},
        "events": status.events,
        "gaps": status.gaps,
        "event": event
        and {
            "number": event.number,
            "rows": [event.start, event.peak, event.end],
            "times": [str(event.start_time), str(event.peak_time)],
            "score": round(event.score, 6),
            "blamed": str(event.channels[0].channel),
        },
    }


def expected_files(version):
    return sorted(STORED.glob(f"expected-{version}.*json"))


def store():
    version = int.from_bytes(ist.Entropy().to_bytes()[8:10], "little")
    lines = []
    for cases, describe in (STREAMS, describe_stream), (MONITORS, describe_monitor):
        for name, case in cases.items():
            path = STORED / f"{name}-{version}.bin"
            if not path.exists():
                case.fed().save(path)
                lines.append(f'  "{name}": {json.dumps(describe(ist.load(path)))}')

    if lines:
        path = STORED / f"expected-{version}.{len(expected_files(version))}.json"
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    store()
