"""The seventh point of the stream contract: threads, signals, forks and crashes."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import infostream as ist
import numpy as np
import pytest
from stream_cases import CASES, rows, summary

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")


def script(source):
    preamble = "import os, signal, numpy as np, infostream as ist\nfrom stream_cases import *\n"
    return [sys.executable, "-W", "ignore", "-c", preamble + textwrap.dedent(source)]


def run(source):
    done = subprocess.run(
        script(source), cwd=Path(__file__).parent, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_eight_threads_share_a_stream(case):
    # Every batch is the same, so the rows are the same in whatever order the threads run.
    batch, stream, expected = case.data(rows(0, 40)), case.stream(), case.stream()

    def work(_):
        for _ in range(3):
            stream.update(**batch)
            stream.estimate()
            assert ist.from_bytes(stream.to_bytes()).seen % 40 == 0

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    for _ in range(24):
        expected.update(**batch)
    assert summary(stream.estimate()) == summary(expected.estimate())


def test_other_threads_run_during_a_long_call():
    table, ticks = rows(0, 100_000), 0
    worker = threading.Thread(target=ist.total_correlation, args=(table,))
    worker.start()
    while worker.is_alive():
        time.sleep(0)
        ticks += 1
    assert ticks > 100


@posix_only
def test_short_calls_do_not_wait_for_a_long_one_in_another_thread():
    assert run("""
        import threading, time
        wide, table = np.random.default_rng(0).random((400_000, 30)), rows(0, 300_000)
        long = threading.Thread(target=ist.entropy, args=(wide,), daemon=True)
        long.start()
        time.sleep(1)
        stream = ist.MutualInformation()
        stream.update(table[:2000, 0], table[:2000, 1])
        ist.mutual_information(table[:, 0], table[:, 1])
        print(long.is_alive(), flush=True)
        os._exit(0)
    """) == ["True"]


@posix_only
def test_a_forked_child_works_after_heavy_parallel_work():
    child, status, parent = run("""
        table = rows(0, 4000)
        ist.total_correlation(rows(1, 100_000))
        streams = [case.fed(table[:2000]) for case in CASES.values()]
        def finish():
            for case, stream in zip(CASES.values(), streams):
                stream.update(**case.data(table[2000:]))
            total = sum(value(stream.estimate()) for stream in streams)
            return total + ist.entropy(rows(2, 50_000)).value
        if child := os.fork():
            print(os.waitpid(child, 0)[1])
        print(finish().hex(), flush=True)
    """)
    assert (child, status) == (parent, "0")


THREADS = """
        from pathlib import Path
        def threads():
            return len(list(Path("/proc/self/task").iterdir()))
        before = threads()
"""


@linux_only
@pytest.mark.parametrize(
    ("variables", "requested", "expected"),
    [
        ({"OMP_NUM_THREADS": "1"}, None, 1),
        ({"OMP_NUM_THREADS": "1,4"}, None, 1),
        ({"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "3"}, None, 3),
        ({"OMP_NUM_THREADS": "1"}, 2, 2),
    ],
)
def test_the_environment_limits_threads(monkeypatch, variables, requested, expected):
    monkeypatch.delenv("RAYON_NUM_THREADS", raising=False)
    for name, setting in variables.items():
        monkeypatch.setenv(name, setting)
    assert run(f"""{THREADS}
        ist.set_threads({requested})
        ist.entropy(rows(0, 20_000))
        print(threads() - before)
    """) == [str(expected)]


@linux_only
def test_a_large_reference_keeps_to_the_thread_limit_and_survives_a_fork():
    assert run(f"""{THREADS}
        ist.set_threads(1)
        table = np.random.default_rng(0).random((272_000, 2))
        def follow():
            stream = ist.Divergence(table[2000:], estimator=PLAIN_GRAPH)
            stream.update(table[:1990])
            for row in range(1990, 2000):
                stream.update(table[row : row + 1])
                stream.estimate()
        follow()
        print(threads() - before, flush=True)
        if os.fork():
            print(os.wait()[1])
        else:
            signal.alarm(60)
            follow()
    """) == ["1", "0"]


@posix_only
def test_ctrl_c_abandons_a_long_call_and_changes_nothing():
    assert run("""
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        def interrupted(call):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                call()
            except KeyboardInterrupt:
                return True
        table, wide = rows(0, 300_000), np.random.default_rng(0).random((100_000, 30))
        print(interrupted(lambda: ist.entropy(wide)), interrupted(lambda: ist.pairwise_test(wide)))
        for case in CASES.values():
            stream = case.fed(table[:200], window=5000)
            before, data = stream.to_bytes(), case.data(table)
            assert interrupted(lambda: stream.trace(**data)), case
            assert stream.to_bytes() == before, case
            stream.update(**case.data(table[:10]))
            assert stream.seen == 210
    """) == ["True", "True"]


@posix_only
def test_ctrl_c_does_not_visit_each_pair_that_is_left():
    # Work is counted in processor time, which a busy machine does not inflate.
    [share] = run("""
        import time
        table = np.random.default_rng(0).random((300, 1024))
        def stop(*_):
            global stopped
            stopped = time.process_time()
            raise KeyboardInterrupt
        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, 0.3)
        started = time.process_time()
        try:
            ist.pairwise(table, progress=False)
        except KeyboardInterrupt:
            print((time.process_time() - stopped) / (stopped - started))
    """)
    assert float(share) < 2


@posix_only
def test_a_signal_handler_can_save_during_a_long_update():
    assert run("""
        stream, wide = ist.Entropy(), np.random.default_rng(0).random((100_000, 30))
        stream.update(wide[:100])
        def stop(*_):
            print(ist.from_bytes(stream.to_bytes()).seen)
            raise SystemExit
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        stream.update(wide)
    """) == ["100"]


# A snapshot during a long refresh holds its rows too, and so is nearly twice the size.
REFRESHING = """
        table = np.random.default_rng(0).random((21_000, 14))
        def refreshing():
            stream = ist.Entropy(estimator=ist.NeighborGraph())
            stream.update(table[:64])
            while len(stream.to_bytes()) < 1.7 * table[: stream.seen].nbytes or stream.seen < 9000:
                stream.update(table[stream.seen : stream.seen + 1000])
            return stream
        def finish(stream):
            stream.update(table[stream.seen :])
            return stream.estimate().value.hex()
"""


@posix_only
def test_a_save_and_a_fork_during_a_refresh_start_it_again():
    child, status, parent, resumed, whole = run(f"""{REFRESHING}
        stream = refreshing()
        snapshot = stream.to_bytes()
        if not os.fork():
            signal.alarm(200)
            print(finish(stream), flush=True)
            os._exit(0)
        print(os.wait()[1], finish(stream), finish(ist.from_bytes(snapshot)))
        print(finish(ist.Entropy(estimator=ist.NeighborGraph())))
    """)
    assert (child, status, parent, resumed) == (whole, "0", whole, whole)


@posix_only
def test_ctrl_c_while_waiting_for_a_refresh_changes_nothing():
    interrupted, resumed, whole = run(f"""{REFRESHING}
        stream = refreshing()
        seen = stream.seen
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            stream.update(table[seen:])
        except KeyboardInterrupt:
            print(stream.seen == seen)
        print(finish(stream), finish(ist.Entropy(estimator=ist.NeighborGraph())))
    """)
    assert (interrupted, resumed) == ("True", whole)


def test_sizes_do_not_wait_for_another_threads_update():
    stream, wide = ist.Entropy(), np.random.default_rng(0).random((30_000, 12))
    stream.update(wide[:100])
    worker, answers = threading.Thread(target=stream.update, args=(wide,)), 0
    worker.start()
    while worker.is_alive():
        answers += (stream.seen, stream.retained) == (100, 100) and stream.nbytes > 0
        time.sleep(0.001)
    assert answers > 10
    assert stream.seen == 30_100


@posix_only
def test_a_process_killed_during_save_leaves_a_whole_snapshot(tmp_path):
    path = tmp_path / "stream.ist"
    source = f"""
        stream, table = ist.MutualInformation(), rows(0, 200_000)
        stream.update(table[:, 0], table[:, 1])
        while True:
            stream.save({str(path)!r})
            print(flush=True)
            stream.update(0.5, 0.5)
    """
    for pause in 0, 0.003, 0.007, 0.013:
        with subprocess.Popen(
            script(source), cwd=Path(__file__).parent, stdout=subprocess.PIPE
        ) as saver:
            saver.stdout.readline()
            time.sleep(pause)
            saver.send_signal(signal.SIGKILL)
        assert ist.load(path).seen >= 200_000
