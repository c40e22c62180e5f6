"""Snapshots that a release wrote must open, whole, in every later one. Add files here; never rewrite them."""

import datetime
import json
from pathlib import Path

import infostream as ist
import numpy as np
import pytest
from stream_cases import value

STORED = Path(__file__).parent / "snapshots"


def series(start, stop):
    """Rows that depend on no random generator, whose output may change between versions."""
    steps = np.arange(start, stop)[:, None]
    noise = steps * steps * np.array([7919, 104_729, 1_299_709]) % 1009 / 1009 + steps % 997 / 997e3
    return noise + noise[:, :1]


def pair(start, stop):
    return series(start, stop).T[:2]


def labels_and_wide_integers(start, stop):
    x, y = pair(start, stop)
    return np.where(x > 1, "high", "low"), (1000 * y).astype(np.int64) + 2**62


# For each file: the stream, its arguments for a range of rows, and how many rows it was given.
STREAMS = {
    "mutual-information": (ist.MutualInformation, labels_and_wide_integers, 150),
    "mutual-information-sampled": (
        lambda: ist.MutualInformation(estimator=ist.Tree(), max_bytes=2**14),
        pair,
        900,
    ),
    "total-correlation": (
        lambda: ist.TotalCorrelation(estimator=ist.KSG(), window=100),
        lambda *rows: [series(*rows)],
        170,
    ),
    "entropy": (
        lambda: ist.Entropy(alpha=0.8, window=datetime.timedelta(seconds=100)),
        lambda *rows: [series(*rows)[:, :2]],
        170,
    ),
    "divergence": (
        lambda: ist.Divergence(1.2 * series(500, 600)[:, 0]),
        lambda *rows: pair(*rows)[:1],
        110,
    ),
    "transfer-entropy": (lambda: ist.TransferEntropy(delay=2), pair, 110),
    "pairwise": (ist.Pairwise, lambda *rows: [dict(zip("abc", series(*rows).T, strict=True))], 110),
}


def feed(name, stream, start, stop):
    stream.update(
        *STREAMS[name][1](start, stop), time=np.arange(start, stop) if name == "entropy" else None
    )
    return stream


@pytest.mark.parametrize("name", STREAMS)
def test_format_1_opens_and_carries_on(name):
    stream, expected = (
        ist.load(STORED / f"{name}-1.bin"),
        json.loads((STORED / "expected-1.json").read_text())[name],
    )
    new, _, rows = STREAMS[name]
    assert (type(stream), stream.seen, stream.retained) == (type(new()), rows, expected["retained"])
    assert value(stream.estimate()) == pytest.approx(expected["value"], abs=1e-9)
    carried_on, fresh = feed(name, stream, rows, 3 * rows), feed(name, new(), 0, 3 * rows)
    assert value(carried_on.estimate()) == pytest.approx(value(fresh.estimate()), abs=0.1)
