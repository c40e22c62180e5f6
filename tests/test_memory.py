"""Under a limit on its memory, a call either finishes or raises MemoryError and changes nothing."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads its size from /proc")

# Raises the limit a little at a time, so the call first runs with the least room that it accepts.
SCRIPT = """
import resource, warnings
import numpy as np, infostream as ist
warnings.simplefilter("ignore")

table = np.random.default_rng(0).normal(size=({rows}, {width}))
table[:, 1:] += table[:, :1]
x, y = table[:, 0], table[:, -1]
stream = {stream}
before = stream.to_bytes()
if {has_threads}:
    ist.entropy(np.random.default_rng(1).random((20_000, 2)))

unlimited = resource.getrlimit(resource.RLIMIT_AS)
room, refusals = 16 << 20, 0
while True:
    with open("/proc/self/statm") as sizes:
        size = int(sizes.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + room, unlimited[1]))
    try:
        {call}
        break
    except MemoryError:
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
        assert stream.to_bytes() == before
        room, refusals = room + room // 8, refusals + 1
print(refusals, room >> 20)
"""

EMPTY = "ist.MutualInformation(max_bytes=None)"
FED = "ist.MutualInformation(max_bytes=None); stream.update(x, y)"
LABELED = f"{EMPTY}; labels = (10 * table).round().astype(int).astype(str)"
CALLS = {
    "information": (2_000_000, 2, EMPTY, "ist.mutual_information(x, y)"),
    "details": (500_000, 2, EMPTY, "ist.mutual_information(x, y, local=True, interval=0.9)"),
    "conditional": (150_000, 3, EMPTY, "ist.mutual_information(x, y, given=table[:, 1])"),
    "conditions": (20_000, 8, EMPTY, "ist.mutual_information(x, y, given=table[:, 1:7])"),
    "test": (100_000, 2, EMPTY, "ist.independence_test(x, y, resamples=19, progress=False)"),
    "transfer": (100_000, 2, EMPTY, "ist.transfer_entropy(x, y, history=2)"),
    "entropy": (500_000, 3, EMPTY, "ist.entropy(table)"),
    "divergence": (400_000, 2, EMPTY, "ist.divergence(table[1::2], table[::2])"),
    "pairwise": (250_000, 4, EMPTY, "ist.pairwise(table, progress=False)"),
    "many pairs": (12, 300, EMPTY, "ist.pairwise(table, progress=False)"),
    "lags": (500_000, 2, EMPTY, "ist.lag_scan(x, y, range(4), progress=False)"),
    "update": (2_000_000, 2, EMPTY, "stream.update(x, y)"),
    "second update": (1_000_000, 2, FED, "stream.update(x, y)"),
    "recompute": (1_000_000, 2, FED, "stream.estimate(recompute=True)"),
    "snapshot": (1_000_000, 2, FED, "ist.from_bytes(stream.to_bytes())"),
    "merge": (500_000, 2, FED, "ist.merge(stream, stream)"),
    "pairwise update": (250_000, 4, "ist.Pairwise(max_bytes=None)", "stream.update(table)"),
    "curves": (60_000, 6, EMPTY, "ist.mutual_information(table[:, :3], np.sin(2 * table[:, 3:]))"),
    "chain": (30_000, 6, EMPTY, "ist.total_correlation(np.c_[table[:, :3], table[:, 3:] ** 2])"),
    "labels": (60_000, 8, LABELED, "ist.select_features(labels, y)"),
    "monitor": (30_000, 10, EMPTY, "ist.Monitor.fit(table)"),
}


@pytest.mark.parametrize("has_threads", [False, True], ids=["first call", "later call"])
@pytest.mark.parametrize(("rows", "width", "stream", "call"), CALLS.values(), ids=CALLS)
def test_a_call_is_refused_until_it_has_room(rows, width, stream, call, has_threads):
    script = SCRIPT.format(
        rows=rows, width=width, stream=stream, call=call, has_threads=has_threads
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"RAYON_NUM_THREADS": "2", "RUST_BACKTRACE": "0"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    refusals, mebibytes = map(int, done.stdout.split())
    assert refusals > 0
    assert mebibytes < 1024
