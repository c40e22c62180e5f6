"""Runs a monitor as a service: readings in and events out over MQTT, and metrics for Prometheus.

    pip install paho-mqtt prometheus-client
    python examples/mqtt_service.py pump.snapshot --healthy healthy.csv

A reading is {"time": 1798761600.0, "values": {"flow": 31.9, "pressure": null}}. docs/service.md
has the rest. This file reads the options and starts the parts, which are in service/.
"""

import argparse
import csv
import logging
import math
import signal
from datetime import timedelta
from functools import partial
from pathlib import Path

import infostream as ist
import numpy as np
from prometheus_client import REGISTRY, start_http_server
from service.broker import Broker
from service.ledger import Ledger
from service.loop import Service
from service.metrics import Metrics
from service.reference import read_reference
from service.schedule import LIKELY_GAP, LONGEST_SAFE_STEP

# In periods. Times that step by less are in some other unit, such as a spreadsheet's days.
SHORTEST_STEP = 1e-4

log = logging.getLogger("monitor")


def open_monitor(options: argparse.Namespace) -> ist.Monitor:
    if options.snapshot.exists():
        monitor = ist.load(options.snapshot)
        if not isinstance(monitor, ist.Monitor):
            raise ValueError(f"{options.snapshot} holds a stream, not a monitor")
        return monitor
    if options.healthy is None:
        raise ValueError(f"{options.snapshot} does not exist; pass --healthy to fit a monitor")

    try:
        monitor = fit_monitor(options)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{options.healthy}: {error}") from error
    log.info("fitted a monitor\n%s", monitor.report)
    monitor.save(options.snapshot)
    return monitor


def fit_monitor(options: argparse.Namespace) -> ist.Monitor:
    channels, times = read_reference(options.healthy)
    steps = np.diff(times or [])
    if not np.isnan(steps).all():
        step = np.nanmedian(steps)
        # With longer steps every row follows a gap, and the fit cannot learn how a channel moves.
        if not SHORTEST_STEP < step / options.period <= LONGEST_SAFE_STEP:
            raise ValueError(
                f"time usually steps by {step:g}, but --period is {options.period:g}; "
                "give seconds or ISO times, oldest first, and a period to match"
            )

    max_gap = timedelta(seconds=LIKELY_GAP * options.period)
    return ist.Monitor.fit(
        channels,
        options.window,
        options.false_alarm_rate,
        time=times,
        max_gap=max_gap,
        context=options.context,
        limits={channel: (float(low), float(high)) for channel, low, high in options.limit},
        settle="auto" if options.settle is None else math.ceil(options.settle / options.period),
    )


def duration(text: str) -> float:
    if not 0 < float(text) <= 1e9:
        raise argparse.ArgumentTypeError("it must be a number of seconds above 0 and at most 1e9")
    return float(text)


def port(text: str) -> int:
    if not 0 <= int(text) < 2**16:
        raise argparse.ArgumentTypeError("it must be from 0 to 65535")
    return int(text)


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0], formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("snapshot", type=Path, help="read at the start if it exists, and kept up to date")
    add("--healthy", type=Path, help="a CSV file with a header, to fit on if there is no snapshot")
    add("--window", type=int, default=50, help="for the fit")
    add("--false-alarm-rate", type=float, default=0.01, help="for the fit")
    add("--settle", type=duration, help="for the fit: seconds that a steady change stays in alarm")
    repeated = partial(add, action="append", default=[])
    repeated("--context", metavar="NAME", help="for the fit: a column that explains the others")
    repeated("--limit", nargs=3, metavar=("NAME", "LOW", "HIGH"), help="for the fit: fixed limits")
    repeated("--mute", metavar="NAME", help="a channel to ignore in this run")
    add("--host", default="127.0.0.1", help="the broker's")
    add("--port", type=port, default=1883, help="the broker's")
    add("--name", help="the MQTT client id and the metrics' monitor label; else the id is unique")
    add("--readings", default="sensors/readings", help="the topic to read")
    add("--events", default="sensors/events", help="the topic to write")
    add("--metrics-port", type=port, default=9464, help="on 127.0.0.1")
    add("--period", type=duration, default=1, help="seconds between readings")
    add("--silence", type=duration, default=30, help="seconds without a reading before no_data")
    add("--snapshot-every", type=duration, default=10, help="seconds")
    return parser


def main() -> int:
    parser = command_line()
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    try:
        monitor = open_monitor(options)
        monitor.unmute(monitor.names)
        monitor.mute(options.mute)
        ledger = Ledger(options.snapshot)
        metrics = Metrics(options.name or "infostream", monitor, ledger)
        # First, so that a service started twice stops here, before it writes to the ledger.
        start_http_server(options.metrics_port, addr="127.0.0.1")

        client_id = options.name or ledger.client_id()
        broker = Broker(client_id, options.readings, options.events, ledger)
        REGISTRY.register(metrics)
        service = Service(monitor, broker, metrics, options)
        for request in signal.SIGTERM, signal.SIGINT:
            signal.signal(request, service.stop)
        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, service.request_accept)
        log.info("connecting to %s:%d as %s", options.host, options.port, client_id)
        broker.connect(options.host, options.port, service.announce_ready)
    except (OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")
    return service.run()


if __name__ == "__main__":
    raise SystemExit(main())
