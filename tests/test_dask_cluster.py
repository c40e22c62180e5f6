"""Accumulating Parquet files on a cluster of processes."""

import math
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import infostream as ist
import numpy as np
import pandas as pd
import pytest
from infostream.dask import accumulate
from opt_in import integration
from signals import normal_information, normal_pair, rmse

pytestmark = integration

FILES, ROWS = 96, 500_000
DATA_BYTES = FILES * ROWS * 16
MAX_BYTES = 2 * 2**20
CORRELATION = 0.6


def empty():
    return ist.MutualInformation(max_bytes=MAX_BYTES)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The folder, and the stream of one machine that reads all of it."""
    folder, stream = tmp_path_factory.mktemp("archive"), empty()
    for number in range(FILES):
        x, y = normal_pair(np.random.default_rng(number), ROWS, CORRELATION)
        part = pd.DataFrame({"x": x, "y": y})
        part.to_parquet(folder / f"{number:03}.parquet", compression=None, use_dictionary=False)
        stream.update(part.x, part.y)
    yield folder, stream
    for file in folder.iterdir():
        file.unlink()


@pytest.fixture
def client():
    from distributed import Client, LocalCluster

    # Even with no dashboard, the scheduler serves HTTP, by default on every interface.
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        dask.config.set(
            {"distributed.comm.timeouts.connect": "3s"}
        ),  # how long a peer waits for a dead worker
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_killed_worker_loses_no_row_and_memory_stays_bounded(archive, client, rng):
    folder, expected = archive
    frame = dd.read_parquet(folder)

    def resident_bytes(statistic):
        def read(dask_worker):
            return statistic(dask_worker.monitor.quantities["memory"])

        return client.run(read)

    def progress(dask_worker):
        return os.getpid(), dask_worker.state.executed_count, len(dask_worker.data)

    def kill_part_way():
        while not finished.wait(0.02):
            for pid, executed, results_held in client.run(progress).values():
                if executed >= FILES // 4 and results_held:
                    os.kill(pid, signal.SIGKILL)
                    return pid

    # A first run loads the libraries, whose memory is not the rows'.
    accumulate(empty(), frame.x.partitions[:2], frame.y.partitions[:2])
    idle = max(resident_bytes(lambda samples: samples[-1]).values())
    finished = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill_part_way)
        try:
            found = accumulate(empty(), frame.x, frame.y)
        finally:
            finished.set()
    assert killed.result() is not None

    estimate, truth = found.estimate(), normal_information(CORRELATION)
    error = rmse(
        [ist.mutual_information(*normal_pair(rng, found.retained, CORRELATION)) for _ in range(50)],
        truth,
    )
    growth = max(resident_bytes(max).values()) - idle
    print(
        f"\n{estimate}; one machine {expected.estimate()}; truth {truth:.4f}; "
        f"sampling error {error:.4f}"
    )
    print(f"{found.retained} rows retained; a worker grew by at most {growth / 1e6:.0f} MB")
    assert found.seen == estimate.n == FILES * ROWS
    assert estimate.value == pytest.approx(expected.estimate().value, abs=3 * math.sqrt(2) * error)
    assert estimate.value == pytest.approx(truth, abs=3 * error)
    assert found.nbytes <= MAX_BYTES
    assert growth < DATA_BYTES / 4
    assert found.to_bytes() == accumulate(empty(), frame.x, frame.y).to_bytes()


def test_the_columns_of_a_joined_frame_stay_paired(client, rng):
    x = rng.standard_normal(20_000)
    left = pd.DataFrame({"id": np.arange(len(x)), "x": x})
    right = pd.DataFrame({"id": left.id, "y": x + rng.standard_normal(len(x))}).sample(
        frac=1, random_state=0
    )
    with dask.config.set({"dataframe.shuffle.method": "p2p"}):
        joined = dd.from_pandas(left, 8).merge(
            dd.from_pandas(right, 8, sort=False), on="id", broadcast=False
        )
        found = accumulate(ist.MutualInformation(), joined.x, joined.y)
    assert found.seen == len(x)
    assert found.estimate().value == pytest.approx(0.5 * math.log(2), abs=0.03)


def test_a_join_between_workers_pairs_rows_rightly_or_is_refused(client, rng):
    x, y = normal_pair(rng, 6000, CORRELATION)
    frame = dd.from_pandas(pd.DataFrame({"key": rng.permutation(6000), "x": x, "y": y}), 6)
    joined = frame[["key", "x"]].merge(frame[["key", "y"]], on="key")
    for rows in joined, frame.shuffle("key"):
        found = accumulate(empty(), rows.x, rows.y).estimate().value
        assert found == pytest.approx(normal_information(CORRELATION), abs=0.03)
        with pytest.raises(ist.InputError, match="pass the series themselves"):
            accumulate(empty(), rows.x.values, rows.y.values)
