"""One stream or monitor for each key of a Spark Structured Streaming query. Needs PySpark 4.1.

Each key's state is a snapshot, which Spark keeps in its checkpoint. The session must use the
RocksDB state store.

Spark hands over a micro-batch in no order, so each key's rows are sorted by ``order_by`` first. A
row is *late* if that is null, or is before the key's clock: the newest row that the key took in an
earlier micro-batch, wild ones aside. Late rows are reported and not used. An infinite value is
reported, and read as missing.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, TypeAlias

from ._extras import require
from ._monitor.monitor import Monitor
from ._native import InputError
from ._options.checks import count
from ._snapshots import from_bytes
from ._spark_keys import (
    NO_ORDER,
    STATE_SCHEMA,
    Arrivals,
    KeyState,
    Step,
    scan_rows,
    trace_rows,
    visit,
)
from ._streams.base import Stream
from ._streams.measures import Pairwise

__all__ = ["scan", "trace"]

_sql, _functions, _streaming, _pandas, *_ = (
    require(module, package, "infostream.spark")
    for module, package in [
        ("pyspark.sql", "pyspark"),
        ("pyspark.sql.functions", "pyspark"),
        ("pyspark.sql.streaming", "pyspark"),
        ("pandas", "pandas"),
        # Spark imports these two only once the query runs.
        ("pyarrow", "pyarrow"),
        ("google.protobuf", "protobuf"),
    ]
)

SparkFrame: TypeAlias = Any
Names: TypeAlias = str | Sequence[str]

_KEY_FORMAT = {"timeZone": "UTC", "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"}


def trace(
    rows: SparkFrame,
    stream: Stream,
    *columns: Names,
    key: Names,
    order_by: str,
    given: Names | None = None,
    time: str | None = None,
    every: int = 1,
    ttl: timedelta | None = None,
) -> SparkFrame:
    """Keeps a stream for each key, and emits its value after every ``every`` rows.

    Args:
        rows: A streaming dataframe.
        stream: What each key starts from, usually an empty stream. It does not change.
        columns: The arguments of its ``update``, each the name of a column or a list of names.
        key: The column or columns that tell the streams apart.
        order_by: A timestamp or integer column that orders each key's rows.
        given: The columns of the conditions.
        time: For a time window, a column of timestamps or seconds. It may be ``order_by``.
        every: The rows between two values.
        ttl: A key that has had no rows for this long, by the wall clock, is forgotten, and starts
            again from ``stream``. By default keys are kept for ever.

    Returns:
        A streaming dataframe of the key, ``order_by``, ``seen``, ``value`` (null while there are
        too few rows, and a matrix for `Pairwise`), and ``late`` and ``infinite``, which count the
        key's rows so far that were late or held an infinite value.

    Examples:
        >>> import infostream as ist
        >>> def values(rows):
        ...     stream = ist.MutualInformation(window=500)
        ...     return trace(rows, stream, "x", "y", key="sensor", order_by="time", every=100)
    """
    if not isinstance(stream, Stream):
        raise TypeError(
            f"stream must be a stream, such as infostream.MutualInformation(), not {stream!r}"
        )
    if not columns:
        raise TypeError("trace needs the arguments of the stream's update, as names of columns")
    if not count("every", every):
        raise InputError("every is 0; it must be at least 1")
    arguments, conditions = [_names(names) for names in columns], _names(given or [])
    value = "array<array<double>>" if isinstance(stream, Pairwise) else "double"
    outputs = {"seen": "long", "value": value, "late": "long", "infinite": "long"}
    channels = [name for names in [*arguments, conditions] for name in names]
    layout = _Layout(_names(key), order_by, time, list(dict.fromkeys(channels)), outputs)
    step = partial(trace_rows, arguments, conditions, every)
    step(copy(stream), layout.no_rows())
    return _per_key(rows, layout, step, ttl, stream.to_bytes())


def scan(
    rows: SparkFrame,
    monitors: Monitor | SparkFrame,
    channels: Sequence[str],
    *,
    key: Names,
    order_by: str,
    time: str | None = None,
    ttl: timedelta | None = None,
) -> SparkFrame:
    """Keeps a monitor for each key, and emits its verdict on every row.

    Args:
        rows: A streaming dataframe.
        monitors: One fitted monitor that every key starts from. Or a batch dataframe of the key
            and a binary column ``snapshot``, with each key's ``Monitor.to_bytes()``, which Spark
            reads when the checkpoint is new.
        channels: The columns to watch.
        key: The column or columns that tell the monitors apart.
        order_by: A timestamp or integer column that orders each key's rows.
        time: A column of timestamps or seconds, from which the monitor sees gaps. It may be
            ``order_by``.
        ttl: A key that has had no rows for this long, by the wall clock, is forgotten, and starts
            again from the one monitor. By default keys are kept for ever.

    Returns:
        A streaming dataframe of the key, ``order_by``, ``score``, ``alarm`` and ``state``. The
        state is a `State`, or "late" or "no_monitor" for a row that was not scored. A row that is
        in alarm, is changed or has a dead sensor also has its newest ``event``'s number, and the
        ``channels`` that the event blames by the end of the micro-batch, likeliest first.
        ``infinite`` marks a row with an infinite value, which is its channel's fault.

    Examples:
        >>> def alarms(rows, monitor):
        ...     return scan(rows, monitor, ["x", "y"], key="sensor", order_by="time").where("alarm")
    """
    outputs = {
        "score": "double",
        "alarm": "boolean",
        "state": "string",
        "event": "long",
        "channels": "array<string>",
        "infinite": "boolean",
    }
    layout = _Layout(_names(key), order_by, time, _names(channels), outputs)
    if isinstance(monitors, Monitor):
        scan_rows(copy(monitors), layout.no_rows())
        return _per_key(rows, layout, scan_rows, ttl, monitors.to_bytes())
    if not isinstance(monitors, _sql.DataFrame):
        raise TypeError(
            f"monitors must be a Monitor or a Spark dataframe of snapshots, not {monitors!r}"
        )
    if ttl is not None:
        raise InputError(
            "ttl would lose a quiet key's monitor for good, since Spark reads the dataframe of "
            "monitors once; leave it out, as only the keys in that dataframe are stored"
        )
    return _per_key(rows, layout, scan_rows, None, None, monitors)


def _milliseconds(ttl: timedelta) -> int:
    if not isinstance(ttl, timedelta):
        raise TypeError(f"ttl must be a timedelta, not {ttl!r}")
    if ttl < timedelta(milliseconds=1):
        raise InputError(f"ttl is {ttl}; it must be at least a millisecond")
    return ttl // timedelta(milliseconds=1)


def _names(names: Names) -> list[str]:
    listed = [names] if isinstance(names, str) or not isinstance(names, Sequence) else list(names)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(
            f"columns are given by name, as a string or a list of strings, not {names!r}"
        )
    return listed


def _column(frame: SparkFrame, name: str, *types: str) -> Any:
    found = dict(frame.dtypes)
    if name not in found:
        raise InputError(f"there is no column {name!r}; the dataframe has {', '.join(found)}")
    if types and found[name] not in types:
        raise InputError(f"column {name!r} has type {found[name]}; cast it to {' or '.join(types)}")
    return frame["`" + name.replace("`", "``") + "`"]


@dataclass(frozen=True)
class _Layout:
    """The columns of a query. Inside it they have fixed names, so that none can clash."""

    keys: list[str]
    order_by: str
    time: str | None
    channels: list[str]
    outputs: dict[str, str]

    def no_rows(self) -> Arrivals:
        """For a rehearsal on the driver, where wrong arguments fail at once and not in a task."""
        return Arrivals.none(self.channels, timed=self.time is not None)

    def group(self, frame: SparkFrame, *columns: Any) -> Any:
        # Keys cross as text. PySpark compares them in pandas, where one null turns the integers
        # beside it to floats.
        key = _functions.to_json(
            _functions.struct(*(_column(frame, name) for name in self.keys)), _KEY_FORMAT
        )
        return frame.select(key.alias("key"), *columns).groupBy("key")

    def inputs(self, rows: SparkFrame) -> list[Any]:
        # Timestamps cross as microseconds. pandas would get local times, which repeat when the
        # clocks go back.
        def ticks(name: str, *types: str) -> Any:
            column = _column(rows, name, "timestamp", "bigint", "int", *types)
            return (
                _functions.unix_micros(column) if dict(rows.dtypes)[name] == "timestamp" else column
            )

        channels = [_column(rows, name) for name in self.channels]
        inputs = {
            "order": _functions.coalesce(
                ticks(self.order_by).cast("long"), _functions.lit(NO_ORDER)
            ),
            # Rows that tie get an order that a retry repeats, and that follows no column's values.
            "tie": _functions.xxhash64(*channels),
            **{f"channel{place}": column for place, column in enumerate(channels)},
        }
        if self.time is not None:
            name = "micros" if dict(rows.dtypes).get(self.time) == "timestamp" else "seconds"
            inputs[name] = ticks(self.time, "double")
        return [column.alias(name) for name, column in inputs.items()]


def _per_key(
    rows: SparkFrame,
    layout: _Layout,
    step: Step,
    ttl: timedelta | None,
    start: bytes | None,
    snapshots: SparkFrame = None,
) -> SparkFrame:
    if not isinstance(rows, _sql.DataFrame) or not rows.isStreaming:
        raise TypeError(
            f"rows must be a streaming Spark dataframe, as from spark.readStream, not {rows!r}"
        )
    if not layout.keys or not layout.channels:
        raise InputError("name at least one column for the key, and one of data")
    names = [*layout.keys, layout.order_by, *layout.outputs]
    if len(set(names)) < len(names):
        raise InputError(
            f"the output would have the columns {', '.join(names)}; rename the one that repeats"
        )
    grouped, types = layout.group(rows, *layout.inputs(rows)), dict(rows.dtypes)
    schema = ", ".join(
        f"`{name}` {kind}"
        for name, kind in {"key": "string", "order": "long", **layout.outputs}.items()
    )
    initial_state = None
    if snapshots is not None:
        snapshot = _column(snapshots, "snapshot", "binary")
        for name in layout.keys:  # keys of different types would never match
            _column(snapshots, name, types[name])
        initial_state = layout.group(snapshots, snapshot)

    ttl_ms = None if ttl is None else _milliseconds(ttl)
    processor = _Processor(layout.channels, step, start, ttl_ms)
    time_mode = "None" if ttl is None else "ProcessingTime"
    emitted = grouped.transformWithStateInPandas(
        processor, schema, "Append", time_mode, initial_state
    )

    order = _functions.nullif("order", _functions.lit(NO_ORDER))
    order = _functions.timestamp_micros(order) if types[layout.order_by] == "timestamp" else order
    key_type = _sql.types.StructType([rows.schema[name] for name in layout.keys])
    emitted = emitted.withColumn("key", _functions.from_json("key", key_type, _KEY_FORMAT))
    return emitted.select("key.*", order.cast(types[layout.order_by]), *layout.outputs).toDF(*names)


class _Processor(_streaming.StatefulProcessor):  # type: ignore[misc, name-defined]
    """Loads a key's state, gives it the rows, and stores it again."""

    def __init__(
        self, channels: list[str], step: Step, start: bytes | None, ttl_ms: int | None
    ) -> None:
        self._channels = channels
        self._step = step
        self._start = start
        self._ttl_ms = ttl_ms

    def init(self, handle: Any) -> None:
        self._state = handle.getValueState("infostream2", STATE_SCHEMA, self._ttl_ms)
        self._format_1 = handle.getValueState(
            "infostream", "snapshot binary, newest long, late long"
        )

    def handleInitialState(self, key: tuple[str], initialState: Any, timerValues: Any) -> None:
        if len(initialState) > 1 or self._state.exists():
            raise InputError(f"monitors has several rows for the key {key[0]}; give each key one")
        snapshot = initialState["snapshot"].iloc[0]
        if not isinstance(held := from_bytes(snapshot), Monitor):
            raise InputError(f"the snapshot for the key {key[0]} holds {held!r}, not a Monitor")
        self._state.update(tuple(KeyState(snapshot)))

    def handleInputRows(
        self, key: tuple[str], rows: Iterator[Any], timerValues: Any
    ) -> Iterator[Any]:
        frames = list(rows)
        frame = frames[0] if len(frames) == 1 else _pandas.concat(frames)
        state, emitted = visit(self._load(), frame, self._channels, self._step)
        if state.snapshot is not None:
            self._state.update(tuple(state))
        if len(emitted["order"]):
            yield _pandas.DataFrame({"key": key[0], **emitted}, copy=False)

    def _load(self) -> KeyState:
        if stored := self._state.get():
            return KeyState(*stored)
        if stored := self._format_1.get():  # from a checkpoint that release 0.1.0 wrote
            self._format_1.clear()
            return KeyState(*stored)
        return KeyState(self._start)
