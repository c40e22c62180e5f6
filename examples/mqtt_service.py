"""Runs a monitor as a service: readings in over MQTT, events out, and metrics for Prometheus on loopback.

    pip install paho-mqtt prometheus-client
    python examples/mqtt_service.py pump.snapshot --healthy healthy.csv

A reading is {"time": 1798761600.0, "values": {"flow": 31.9, "pressure": null}}. docs/monitoring.md has the rest.
"""

import argparse
import contextlib
import csv
import dataclasses
import json
import logging
import math
import queue
import signal
import time
from datetime import timedelta
from pathlib import Path

import infostream as ist
import numpy as np
import paho.mqtt.client as mqtt
from infostream.prometheus import MonitorCollector
from prometheus_client import REGISTRY, Counter, start_http_server

LARGEST_MESSAGE = 2**20
LARGEST_VALUE = 1e300
# Late readings are skipped, so one stamped far ahead would shut out all that follow.
CLOCK_SKEW_SECONDS = 60
# A longer step means that a reading is missing.
GAP_PERIODS = 1.5
# What is kept for the broker while it is away.
QUEUED_EVENTS = 1000

SKIPPED = Counter("infostream_skipped_messages", "Messages that were not scored", ["reason"])
LOST = Counter("infostream_lost_seconds", "Time between readings where some are missing")
FAILED_SNAPSHOTS = Counter("infostream_failed_snapshots", "Snapshots that could not be written")
log = logging.getLogger("monitor")


def parse(payload, names):
    """A message's time, and its row with NaN for absent channels. Raises ValueError if it is malformed."""
    if len(payload) > LARGEST_MESSAGE:
        raise ValueError(f"it is over {LARGEST_MESSAGE} bytes")
    match json.loads(payload, parse_int=float):
        case {"time": float(stamp), "values": dict(values)} if not values.keys().isdisjoint(names):
            row = [math.nan if (value := values.get(name)) is None else value for name in names]
        case _:
            raise ValueError('it needs "time" in seconds, and "values" with a known channel')
    if not 0 <= stamp <= time.time() + CLOCK_SKEW_SECONDS:
        raise ValueError(f"its time, {stamp}, is before 1970 or in the future")
    if not all(isinstance(value, float | bool) and not abs(value) > LARGEST_VALUE for value in row):
        raise ValueError("a value is not a finite number or null")
    return stamp, np.array([row], float)


def seconds(moment):
    return int(moment.astype(np.int64)) / 10**9


class Service:
    """Everything runs on the main thread, in `run`. The network thread only hands messages over."""

    def __init__(self, monitor, options):
        self.monitor, self.options = monitor, options
        status = monitor.status()
        self.latest = None if status.time is None else seconds(status.time)
        self.announced = status.events
        self.heard, self.is_silent, self.is_stopping = time.monotonic(), False, False
        # A full inbox holds up the network thread, which leaves the backlog with the broker.
        self.inbox = queue.Queue(100)
        # With a lasting session the broker keeps readings while the service is down.
        self.client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2, options.name, clean_session=False, manual_ack=True
        )
        self.client.max_queued_messages_set(QUEUED_EVENTS)
        self.client.reconnect_delay_set(1, 10)
        self.client.on_connect = self.on_connect
        self.client.on_connect_fail = lambda *_: log.warning(
            "cannot reach the broker; trying again"
        )
        self.client.on_subscribe = lambda *_: self.publish("ready", seen=monitor.seen)
        self.client.on_message = lambda _client, _data, message: self.hand_over(message)

    def on_connect(self, client, _data, _flags, reason, _properties):
        if reason.is_failure:
            log.error("the broker refused the connection: %s", reason)
        else:
            client.subscribe(self.options.readings, qos=1)

    def hand_over(self, message):
        while not self.is_stopping:
            with contextlib.suppress(queue.Full):
                return self.inbox.put(message, timeout=0.1)

    def stop(self, *_):
        self.is_stopping = True

    def run(self):
        self.client.connect_async(self.options.host, self.options.port)
        self.client.loop_start()
        due = time.monotonic() + self.options.snapshot_every
        while not self.is_stopping:
            try:
                message = self.inbox.get(timeout=0.1)
            except queue.Empty:
                pass
            else:
                self.receive(message.payload)
                # Only now, so that the broker sends again whatever a stop leaves in the inbox.
                self.client.ack(message.mid, message.qos)
            self.check_silence()
            if time.monotonic() >= due:
                self.save()
                due = time.monotonic() + self.options.snapshot_every
        is_saved = self.save()
        self.client.disconnect()
        self.client.loop_stop()
        return 0 if is_saved else 1

    def receive(self, payload):
        try:
            stamp, row = parse(payload, self.monitor.names)
        except (ValueError, RecursionError) as error:
            log.warning("skipped a malformed message: %s", error)
            SKIPPED.labels("malformed").inc()
            return
        if self.latest is not None:
            # The broker may deliver twice. The microsecond allows for a time that has been through a snapshot.
            if stamp <= self.latest + 1e-6:
                SKIPPED.labels("late").inc()
                return
            if stamp - self.latest > GAP_PERIODS * self.options.period:
                LOST.inc(stamp - self.latest)
                self.publish("lost", after=self.latest, before=stamp)
        self.latest, self.heard, self.is_silent = stamp, time.monotonic(), False
        self.score(row, stamp)

    def check_silence(self):
        if not self.is_silent and time.monotonic() - self.heard > self.options.silence:
            # An empty row turns the state to no_data, so that silence does not read as healthy.
            self.is_silent = True
            self.score(np.full((1, len(self.monitor.names)), np.nan), None)
            self.publish("silent", after=self.latest)

    def score(self, row, stamp):
        for event in self.monitor.update(row, time=stamp).events:
            if event.end is not None or event.number >= self.announced:
                self.announced = event.number + 1
                self.publish(
                    "opened" if event.end is None else "closed", **dataclasses.asdict(event)
                )
                # So that a restart does not give this number to another event.
                self.save()

    def publish(self, kind, **fields):
        text = json.dumps({"type": kind, **fields}, default=seconds)
        log.info("%s", text)
        self.client.publish(self.options.events, text, qos=1)

    def save(self):
        try:
            self.monitor.save(self.options.snapshot)
        except OSError as error:
            log.error("could not write the snapshot: %s", error)
            FAILED_SNAPSHOTS.inc()
            return False
        return True


def number(text):
    """A cell's value, NaN if it is empty, or None if it is not a number."""
    try:
        return float(text.strip() or "nan")
    except ValueError:
        return None


def read_columns(path):
    """The named columns of a CSV file. Raises ValueError, with the line, for anything but a header and numbers."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    first = next(filter(str.strip, lines), "")
    reader = csv.reader(lines, delimiter=max(",;\t", key=first.count), skipinitialspace=True)
    rows = (row for row in reader if any(map(str.strip, row)))
    names = ["time" if name.lower() == "time" else name for name in map(str.strip, next(rows, []))]
    columns = {name: [] for name in names if name}
    if len(columns) < len(names) - names.count("") or all(
        number(name) is not None for name in columns
    ):
        raise ValueError(f"it must start with a header that names each column once, not {first!r}")
    for row in rows:
        if len(row) != len(names):
            raise ValueError(
                f"line {reader.line_num} has {len(row)} cells, but the header {first!r} has {len(names)}"
            )
        for name, text in zip(names, row, strict=True):
            if not name:
                continue
            if (value := number(text)) is None:
                raise ValueError(
                    f"line {reader.line_num} has {text!r} under {name!r}; "
                    "write a plain number such as -1234.5 (seconds, for time), or leave the cell empty"
                )
            columns[name].append(value)
    return columns


def open_monitor(options):
    if options.snapshot.exists():
        monitor = ist.load(options.snapshot)
        if not isinstance(monitor, ist.Monitor):
            raise ValueError(f"{options.snapshot} holds a stream, not a monitor")
        return monitor
    if options.healthy is None:
        raise ValueError(f"{options.snapshot} does not exist; pass --healthy to fit a monitor")
    try:
        columns = read_columns(options.healthy)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{options.healthy}: {error}") from error
    stamps, max_gap = columns.pop("time", None), timedelta(seconds=GAP_PERIODS * options.period)
    if stamps and len(stamps) > 1:
        step = np.nanmedian(np.diff(stamps))
        # Otherwise every row would follow a gap, and the fit would learn nothing of how a channel moves.
        if not 0 < step <= max_gap.total_seconds():
            raise ValueError(
                f"{options.healthy}: time usually steps by {step:g}, but --period is {options.period:g}; "
                "give times in seconds, oldest first, and a period to match"
            )
    monitor = ist.Monitor.fit(
        columns, options.window, options.false_alarm_rate, time=stamps, max_gap=max_gap
    )
    log.info("fitted a monitor\n%s", monitor.report)
    monitor.save(options.snapshot)
    return monitor


def duration(text):
    if not 0 < float(text) <= 1e9:
        raise argparse.ArgumentTypeError("it must be a number of seconds above 0 and at most 1e9")
    return float(text)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0], formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "snapshot", type=Path, help="read at the start if it exists, and kept up to date"
    )
    parser.add_argument(
        "--healthy", type=Path, help="a CSV file with a header, to fit on if there is no snapshot"
    )
    parser.add_argument("--window", type=int, default=50, help="for the fit")
    parser.add_argument("--false-alarm-rate", type=float, default=0.01, help="for the fit")
    parser.add_argument("--host", default="127.0.0.1", help="the broker's")
    parser.add_argument("--port", type=int, default=1883, help="the broker's")
    parser.add_argument(
        "--name", default="infostream", help="the MQTT client id, and the metrics' monitor label"
    )
    parser.add_argument("--readings", default="sensors/readings", help="the topic to read")
    parser.add_argument("--events", default="sensors/events", help="the topic to write")
    parser.add_argument("--metrics-port", type=int, default=9464, help="on 127.0.0.1")
    parser.add_argument("--period", type=duration, default=1, help="seconds between readings")
    parser.add_argument(
        "--silence", type=duration, default=30, help="seconds without a reading before no_data"
    )
    parser.add_argument("--snapshot-every", type=duration, default=10, help="seconds")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    try:
        monitor = open_monitor(options)
        REGISTRY.register(MonitorCollector({options.name: monitor}))
        start_http_server(options.metrics_port, addr="127.0.0.1")
    except (OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")
    for reason in "malformed", "late":
        SKIPPED.labels(reason)
    service = Service(monitor, options)
    for request in signal.SIGTERM, signal.SIGINT:
        signal.signal(request, service.stop)
    return service.run()


if __name__ == "__main__":
    raise SystemExit(main())
