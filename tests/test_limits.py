"""Going past a stated limit is refused before any large allocation."""

import subprocess
import sys

import pytest

SCRIPT = """
import resource, numpy as np, infostream as ist

x, wide = np.random.default_rng(0).random(200), np.broadcast_to(0.5, (10**6, 5000))
ist.mutual_information(x, x)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for call in [
    lambda: ist.entropy(wide),
    lambda: ist.entropy(wide[:, :300]),
    lambda: ist.mutual_information(wide[:, :200], wide[:, :200]),
    lambda: ist.MutualInformation().update(wide[:, :300], wide[:, 0]),
    lambda: ist.divergence(x, wide[:, :300]),
    lambda: ist.pairwise(wide),
    lambda: ist.entropy(np.broadcast_to(0.5, 10**11)),
    lambda: ist.mutual_information(x, x, estimator=ist.KSG(k=10**9)),
    lambda: ist.mutual_information(x, x, estimator=ist.KSG(theiler=10**9)),
    lambda: ist.mutual_information(np.c_[x, x], np.c_[x, x], estimator=ist.Grid(2000)),
    lambda: ist.entropy(x, estimator=ist.NeighborGraph(range(1, 10**12))),
    lambda: ist.transfer_entropy(x, x, history=10**9),
    lambda: ist.transfer_entropy(x, x, delay=10**12),
    lambda: ist.lag_scan(x, x, range(10**12)),
    lambda: ist.independence_test(x, x, resamples=10**12),
    lambda: ist.pairwise_test(np.c_[x, x], resamples=10**12),
    lambda: ist.Entropy(window=10**12),
    lambda: ist.Pairwise().update(wide[:1, :1000]),
]:
    try:
        call()
    except ist.InputError:
        continue
    raise SystemExit(f"line {call.__code__.co_firstlineno} was not refused")
ist.Entropy(window=10**8).update(x)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_limits_hold_under_a_memory_cap():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
