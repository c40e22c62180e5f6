"""The cost of a row and of a key, for sizing a fleet.

    python benches/fleet.py process    # on one thread, with no engine
    python benches/fleet.py spark      # on a local Spark with one core; needs Java 17

A visit is what a key costs in each micro-batch, however few its rows: loading its snapshot and
storing it again.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import infostream as ist
import numpy as np
import pandas as pd
from timing import best_seconds, normal_table

CHANNELS = [f"channel{place}" for place in range(10)]
EVERY = 60


def subjects(rng):
    """Each one's name, and itself once it has reached its full size."""
    healthy = pd.DataFrame(normal_table(rng, 5000, len(CHANNELS)), columns=CHANNELS)
    stream = ist.MutualInformation(window=1000)
    stream.update(healthy[CHANNELS[:1]], healthy[CHANNELS[1:2]])
    return {
        "Monitor, 10 channels": ist.Monitor.fit(healthy),
        "MutualInformation(window=1000)": stream,
    }


def in_process(rng):
    ist.set_threads(1)
    rows = normal_table(rng, 60_000, len(CHANNELS))

    def feed(held, rows):
        if isinstance(held, ist.Monitor):
            return held.update(rows)
        return held.trace(rows[:, 0], rows[:, 1], every=EVERY)

    print(
        "| For each key | Row | Row given alone | Visit | Snapshot | Memory |\n"
        "|---|---|---|---|---|---|"
    )
    for name, held in subjects(rng).items():
        row = best_seconds(lambda held=held: feed(held, rows)) / len(rows)
        alone = (
            best_seconds(lambda held=held: [feed(held, row) for row in rows[:6000, None]]) / 6000
        )
        snapshot = held.to_bytes()
        visit = best_seconds(lambda snapshot=snapshot: ist.from_bytes(snapshot).to_bytes())
        sizes = f"{len(snapshot) / 1e3:.1f} kB | {held.nbytes / 1e3:.1f} kB"
        print(
            f"| {name} | {1e6 * row:.2f} µs | {1e6 * alone:.1f} µs | "
            f"{1e6 * visit:.0f} µs | {sizes} |"
        )


def micro_batch_seconds(spark, held, batches):
    """Spark's own time for each of these micro-batches."""
    from infostream.spark import scan, trace

    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "rows")).mkdir()
        for number, batch in enumerate(batches):
            batch.to_parquet(path := source / f"{number}.parquet")
            os.utime(path, (time.time() + number,) * 2)
        schema = ", ".join(["sensor long", "step long", *(f"{name} double" for name in CHANNELS)])
        rows = spark.readStream.schema(schema).option("maxFilesPerTrigger", 1).parquet(str(source))
        if isinstance(held, ist.Monitor):
            output = scan(rows, held, CHANNELS, key="sensor", order_by="step")
        else:
            output = trace(rows, held, *CHANNELS[:2], key="sensor", order_by="step", every=EVERY)
        sink = output.writeStream.format("noop").option(
            "checkpointLocation", str(Path(folder, "checkpoint"))
        )
        query = sink.trigger(availableNow=True).start()
        query.awaitTermination()
        return [progress.durationMs["triggerExecution"] / 1e3 for progress in query.recentProgress]


def on_spark(rng):
    from pyspark.sql import SparkSession

    # Keys, and rows for each. The first two warm up the JVM and create the state, and are not
    # counted.
    shapes = [(1500, 60), (100, 2000), *[(10, 60), (1500, 60), (100, 3000)] * 2]
    batches = []
    for number, (keys, rows) in enumerate(shapes):
        sensor, step = np.divmod(np.arange(keys * rows), rows)
        table = pd.DataFrame(normal_table(rng, keys * rows, len(CHANNELS)), columns=CHANNELS)
        batches.append(table.assign(sensor=sensor, step=step + number * 10**6))
    work = np.array([(1, keys, keys * rows) for keys, rows in shapes[2:]])

    os.environ.update(
        PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", RAYON_NUM_THREADS="1"
    )
    store = "org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider"
    builder = SparkSession.builder.master("local[1]").config(
        "spark.sql.streaming.stateStore.providerClass", store
    )
    builder.config(map={"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"})
    with builder.config("spark.sql.shuffle.partitions", 1).getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")  # Spark warns of every new key
        print("| For each key | Row | Visit | Micro-batch |\n|---|---|---|---|")
        for name, held in subjects(rng).items():
            seconds = micro_batch_seconds(spark, held, batches)[2:]
            batch, visit, row = np.linalg.lstsq(work, seconds)[0]
            print(f"| {name} | {1e6 * row:.1f} µs | {1e3 * visit:.2f} ms | {batch:.2f} s |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("where", choices=["process", "spark"])
    {"process": in_process, "spark": on_spark}[parser.parse_args().where](np.random.default_rng(0))
