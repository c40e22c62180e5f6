"""Streams and monitors for each key, on a local Spark that reads a folder of Parquet files."""

import os
import re
import sys
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from opt_in import integration

pytestmark = [
    integration,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas:FutureWarning"),
    # PySpark leaves its sockets and the JVM's pipes to the garbage collector.
    pytest.mark.filterwarnings(
        "ignore::pytest.PytestUnraisableExceptionWarning", "ignore::ResourceWarning"
    ),
]

SCHEMA = "sensor string, time timestamp, step long, x double, y double, z double, mode string"
CHANNELS = ["x", "y", "z"]
ROWS = 600


@contextmanager
def session():
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.streaming.stateStore.providerClass": (
            "org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider"
        ),
        # So that a key's rows reach Python in several pieces.
        "spark.sql.execution.arrow.maxRecordsPerBatch": "70",
        "spark.sql.session.timeZone": "Europe/Berlin",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.config(map=settings).getOrCreate() as spark:
            yield spark


@pytest.fixture
def spark():
    with session() as spark:
        yield spark


class Job:
    """A folder of input, with a checkpoint and a Parquet sink. Each file is a micro-batch."""

    def __init__(self, folder):
        self.folder, self.files = folder, 0
        (folder / "in").mkdir(parents=True)

    def add(self, *batches):
        for batch in batches:
            self.files += 1
            path = self.folder / "in" / f"{self.files}.parquet"
            batch.sample(frac=1).to_parquet(path, index=False, coerce_timestamps="us")
            os.utime(path, (1e9 + self.files,) * 2)  # Spark takes files in this order
        return self

    def rows(self, spark):
        return (
            spark.readStream.schema(SCHEMA)
            .option("maxFilesPerTrigger", 1)
            .parquet(str(self.folder / "in"))
        )

    def run(self, frame):
        """Runs until the input is used up, and returns all the output so far."""
        sink = frame.writeStream.option("checkpointLocation", str(self.folder / "checkpoint"))
        sink.trigger(availableNow=True).start(
            str(self.folder / "out"), format="parquet"
        ).awaitTermination()
        output = frame.sparkSession.read.parquet(str(self.folder / "out"))
        return output.sort(*output.columns[:3]).toArrow().to_pandas()


def readings(seed, sensor, n=ROWS):
    """One row a minute, across the night when Berlin's clocks go back."""
    x, noise, z = np.random.default_rng(seed).standard_normal((3, n))
    times = pd.date_range("2026-10-24 20:00", periods=n, freq="min", tz="UTC")
    data = {
        "x": x,
        "y": np.roll(x, 1) + 0.5 * noise,
        "z": z + 10 * seed,
        "mode": np.where(x > 0, "up", "down"),
    }
    return pd.DataFrame({"sensor": sensor, "time": times, "step": np.arange(n), **data})


def cut(table, *steps):
    return [part for _, part in table.groupby(np.digitize(table.step, steps))]


@pytest.fixture
def fleet():
    table = pd.concat(
        [readings(seed, sensor) for seed, sensor in enumerate("abc")], ignore_index=True
    )
    table.loc[(table.sensor == "b") & table.step.between(250, 349), "z"] += 6
    table.loc[table.step == 77, "y"] = np.nan
    return table


def test_a_restart_from_the_checkpoint_gives_the_output_of_an_uninterrupted_run(tmp_path, fleet):
    from infostream.spark import scan, trace

    stream = ist.TransferEntropy(window=200)
    monitors = {
        name: ist.Monitor.fit(readings(seed, name, 5000)[CHANNELS], 20)
        for seed, name in enumerate("ab")
    }

    def run(spark, name, jobs):
        fitted = [(sensor, monitor.to_bytes()) for sensor, monitor in monitors.items()]
        fitted = spark.createDataFrame(fitted, "sensor string, snapshot binary")
        by = {"key": "sensor", "order_by": "time"}
        values, verdicts = jobs[name]
        return (
            values.run(trace(values.rows(spark), stream, "x", "y", **by, every=7)),
            verdicts.run(scan(verdicts.rows(spark), fitted, CHANNELS, **by)),
        )

    # The stop falls inside the fault, so an open event must survive it.
    batches = cut(fleet, 110, 300)
    jobs = {
        name: [Job(tmp_path / name / kind) for kind in ("trace", "scan")]
        for name in ("whole", "stopped")
    }
    for whole, stopped in zip(*jobs.values(), strict=True):
        whole.add(*batches), stopped.add(*batches[:2])
    with session() as spark:
        values, verdicts = run(spark, "whole", jobs)
        assert len(run(spark, "stopped", jobs)[1]) == 3 * 300
    for job in jobs["stopped"]:
        job.add(batches[2])
    with session() as spark:
        for resumed, uninterrupted in zip(
            run(spark, "stopped", jobs), (values, verdicts), strict=True
        ):
            pd.testing.assert_frame_equal(resumed, uninterrupted, check_exact=True)

    for sensor, rows in fleet.groupby("sensor"):
        found = values[values.sensor == sensor]
        np.testing.assert_array_equal(
            found.value, ist.from_bytes(stream.to_bytes()).trace(rows.x, rows.y, every=7)
        )
        assert list(found.seen) == list(range(7, ROWS + 1, 7))
        assert list(found.time) == list(rows.time[6::7])
    for sensor, monitor in monitors.items():
        found, expected = (
            verdicts[verdicts.sensor == sensor],
            monitor.update(fleet[fleet.sensor == sensor][CHANNELS]),
        )
        for column in "score", "alarm", "state":
            np.testing.assert_array_equal(found[column], getattr(expected, column))
        assert list(found.event.notna()) == list(expected.alarm)
    fault = verdicts[verdicts.sensor == "b"][270:350]
    assert fault.alarm.all()
    assert fault.event.nunique() == 1
    assert {channels[0] for channels in fault.channels} == {"z"}
    assert list(verdicts[verdicts.sensor == "c"].state) == ["no_monitor"] * ROWS


def test_late_rows_are_reported_and_not_used(spark, tmp_path):
    from infostream.spark import scan, trace

    rows, by = readings(0, "a"), {"key": "sensor", "order_by": "time"}
    late = pd.concat(
        [rows[10:13], rows[20:21].assign(time=rows.time[20:21].where(lambda t: t.isna()))]
    )
    batches = rows[:300], late[:1], pd.concat([late[1:], rows[300:]])
    monitor = ist.Monitor.fit(readings(0, "a", 5000)[CHANNELS], 20)

    job = Job(tmp_path / "trace").add(*batches)
    values = job.run(trace(job.rows(spark), ist.TransferEntropy(), "x", "y", **by, every=200))
    np.testing.assert_array_equal(
        values.value, ist.TransferEntropy().trace(rows.x, rows.y, every=200)
    )
    assert list(values.late) == [0, 4, 4]

    job = Job(tmp_path / "scan").add(*batches)
    verdicts = job.run(scan(job.rows(spark), monitor, CHANNELS, **by, time="time"))
    unused = verdicts[verdicts.state == "late"]
    assert (list(unused.time.dropna()), unused.time.isna().sum()) == (list(rows.time[10:13]), 1)
    np.testing.assert_array_equal(
        verdicts.score.drop(unused.index), monitor.update(rows[CHANNELS], rows.time).score
    )


def test_bad_readings_and_wild_times_stop_nothing(spark, tmp_path):
    from infostream.spark import scan, trace

    rows, by = readings(0, "a"), {"key": "sensor", "order_by": "time"}
    rows.loc[50, "x"] = np.inf
    rows.loc[299, "time"] = pd.Timestamp("2999-01-01", tz="UTC")
    clean = rows.replace(np.inf, np.nan)

    job = Job(tmp_path / "trace").add(*cut(rows, 300))
    values = job.run(trace(job.rows(spark), ist.MutualInformation(), "x", "y", **by, every=200))
    np.testing.assert_array_equal(
        values.value, ist.MutualInformation().trace(clean.x, clean.y, every=200)
    )
    assert (list(values.late), list(values.infinite)) == ([0, 0, 0], [1, 1, 1])

    monitor = ist.Monitor.fit(readings(0, "a", 5000)[CHANNELS], 20)
    job = Job(tmp_path / "scan").add(*cut(rows, 300))
    verdicts = job.run(scan(job.rows(spark), monitor, CHANNELS, **by, time="time"))
    assert list(np.flatnonzero(verdicts.infinite)) == [50]
    assert "late" not in set(verdicts.state)


@pytest.mark.parametrize(("seconds", "seen"), [(1, [300, 300]), (90 * 86400, [300, 600])])
def test_a_quiet_key_is_forgotten_after_its_time_to_live(spark, tmp_path, seconds, seen):
    from infostream.spark import trace

    spark.conf.set("spark.sql.streaming.noDataMicroBatches.enabled", "false")
    options = {"key": "sensor", "order_by": "time", "every": 300, "ttl": timedelta(0, seconds)}
    job = Job(tmp_path)
    for batch in cut(readings(0, "a"), 300):
        time.sleep(1)
        values = job.add(batch).run(trace(job.rows(spark), ist.Entropy(), "x", **options))
    assert list(values.seen) == seen


def test_a_time_window_with_labels_conditions_and_a_key_of_two_columns(spark, tmp_path, fleet):
    from infostream.spark import trace

    def stream():
        return ist.MutualInformation(window=timedelta(hours=3))

    job = Job(tmp_path).add(*cut(fleet, 333))
    rows = job.rows(spark).selectExpr("*", "7 as `site.id`", "y as `flow rate`")
    options = {
        "key": ["site.id", "sensor"],
        "order_by": "step",
        "given": "z",
        "time": "time",
        "every": 50,
    }
    values = job.run(
        trace(rows, stream(), "mode", ["x", "flow rate"], **options).withColumnRenamed(
            "site.id", "site"
        )
    )
    assert set(values.site) == {7}
    for sensor, own in fleet.groupby("sensor"):
        expected = stream().trace(
            own["mode"], own[["x", "y"]], given=own.z, time=own.time, every=50
        )
        np.testing.assert_array_equal(values.value[values.sensor == sensor], expected)


def test_pairwise_emits_matrices_and_tied_rows_take_a_fixed_order(spark, tmp_path):
    from infostream.spark import trace

    rows = readings(0, "a").assign(step=lambda table: table.step // 150)
    outputs = []
    for job in Job(tmp_path / "first").add(rows), Job(tmp_path / "second").add(rows):
        output = job.run(
            trace(
                job.rows(spark), ist.Pairwise(), CHANNELS, key="sensor", order_by="step", every=100
            )
        )
        outputs.append(np.array([np.stack(matrix) for matrix in output.value]))
    np.testing.assert_array_equal(*outputs)
    assert outputs[0].shape == (6, 3, 3)
    np.testing.assert_allclose(outputs[0][-1], ist.pairwise(rows[CHANNELS]).values, atol=0.05)


def test_a_null_is_a_key_and_a_reference_may_hold_labels(spark, tmp_path, fleet):
    from infostream.spark import trace

    reference = ["up", "down", "down"] * 100
    job = Job(tmp_path).add(*cut(fleet, 333))
    rows = job.rows(spark).selectExpr("*", "nullif(ascii(sensor), 97) as unit")
    values = job.run(
        trace(rows, ist.Divergence(reference), "mode", key="unit", order_by="step", every=ROWS)
    )
    np.testing.assert_array_equal(values.unit, [np.nan, 98, 99])
    expected = [
        ist.Divergence(reference).trace(own["mode"], every=ROWS)[0]
        for _, own in fleet.groupby("sensor")
    ]
    np.testing.assert_array_equal(values.value, expected)


def test_the_documented_queries_run(spark, tmp_path, fleet):
    page = (Path(__file__).parents[1] / "docs/deployment.md").read_text("utf-8")
    exec(re.search(r"needs: pyspark -->\n```python\n(.*?)```", page, re.DOTALL)[1], example := {})
    Job(tmp_path).add(fleet.assign(x=fleet.x + 9 * (fleet.sensor == "c")))
    monitor = ist.Monitor.fit(readings(0, "a", 5000)[["x", "y"]], 20)
    for query in example["start_queries"](spark, tmp_path, monitor):
        query.processAllAvailable()
        query.stop()
    assert spark.read.parquet(str(tmp_path / "values")).count() == len(fleet) // 100
    # The shift alarms until it has been steady for 16 windows.
    assert spark.read.parquet(str(tmp_path / "alarms")).where("sensor = 'c'").count() == 16 * 20


def test_a_wrong_table_of_monitors_stops_the_query_and_names_the_key(spark, tmp_path, fleet):
    from infostream.spark import scan
    from pyspark.errors import StreamingQueryException

    monitor = ist.Monitor.fit(readings(0, "a", 5000)[CHANNELS], 20)
    for message, held in [
        ("several rows for the key", [monitor, monitor]),
        ("not a Monitor", [ist.Entropy()]),
    ]:
        job = Job(tmp_path / str(len(held))).add(fleet)
        monitors = spark.createDataFrame(
            [("a", one.to_bytes()) for one in held], "sensor string, snapshot binary"
        )
        with pytest.raises(StreamingQueryException, match=message) as raised:
            job.run(scan(job.rows(spark), monitors, CHANNELS, key="sensor", order_by="time"))
        assert '{"sensor":"a"}' in str(raised.value)


def test_bad_input_names_its_cause_before_the_query_starts(spark, tmp_path):
    from infostream.spark import scan, trace

    rows, stream, by = (
        Job(tmp_path).rows(spark),
        ist.MutualInformation(),
        {"key": "sensor", "order_by": "time"},
    )
    numbered = spark.createDataFrame([], "sensor long, snapshot binary")
    for error, message, call in [
        (ist.InputError, "no column 'w'", lambda: trace(rows, stream, "x", "w", **by)),
        (
            ist.InputError,
            "cast it to timestamp",
            lambda: trace(rows, stream, "x", "y", key="sensor", order_by="z"),
        ),
        (ist.InputError, "every is 0", lambda: trace(rows, stream, "x", "y", **by, every=0)),
        (
            ist.InputError,
            "rename the one",
            lambda: trace(rows, stream, "x", "y", key="value", order_by="time"),
        ),
        (
            ist.InputError,
            "needs time=",
            lambda: trace(rows, ist.Entropy(window=timedelta(1)), "x", **by),
        ),
        (
            ist.InputError,
            "only used by a time window",
            lambda: trace(rows, stream, "x", "y", **by, time="time"),
        ),
        (
            ist.InputError,
            "no column 'snapshot'",
            lambda: scan(rows, spark.range(1), CHANNELS, **by),
        ),
        (ist.InputError, "'sensor' has type bigint", lambda: scan(rows, numbered, CHANNELS, **by)),
        (ist.InputError, "ttl is", lambda: trace(rows, stream, "x", "y", **by, ttl=timedelta(0))),
        (ist.InputError, "for good", lambda: scan(rows, numbered, "x", **by, ttl=timedelta(1))),
        (TypeError, "a timedelta", lambda: trace(rows, stream, "x", "y", **by, ttl=60)),
        (TypeError, "argument: 'y'", lambda: trace(rows, stream, "x", **by)),
        (TypeError, "given by name", lambda: trace(rows, stream, rows.x, rows.y, **by)),
        (TypeError, "must be a streaming", lambda: trace(spark.range(1), stream, "x", "y", **by)),
        (TypeError, "must be a stream", lambda: trace(rows, ist.MutualInformation, "x", "y", **by)),
        (TypeError, "must be a Monitor", lambda: scan(rows, stream, CHANNELS, **by)),
    ]:
        with pytest.raises(error, match=message):
            call()
