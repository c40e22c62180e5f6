"""The main loop: scores readings, publishes events and writes snapshots."""

import argparse
import contextlib
import dataclasses
import json
import logging
import math
import queue
import time
from typing import Any

import numpy as np
from infostream import Event, Monitor
from paho.mqtt.client import MQTTMessage

from .broker import Broker
from .metrics import Metrics
from .readings import Parser
from .schedule import Schedule

log = logging.getLogger("monitor")


class Service:
    """The monitor changes only on the main thread, in `run`."""

    def __init__(
        self, monitor: Monitor, broker: Broker, metrics: Metrics, options: argparse.Namespace
    ) -> None:
        self.monitor = monitor
        self.broker = broker
        self.metrics = metrics
        self.options = options
        self.parser = Parser(monitor.names)

        status = monitor.status()
        latest = None if status.time is None else seconds(status.time)
        self.schedule = Schedule(options.period, latest)
        self.announced = status.events
        self.heard = time.monotonic()
        self.is_silent = False
        self.is_stopping = False
        self.should_accept = False

    def announce_ready(self) -> None:
        self.publish("ready", seen=self.monitor.seen)

    def stop(self, *_: object) -> None:
        self.is_stopping = True

    def request_accept(self, *_: object) -> None:
        self.should_accept = True

    def run(self) -> int:
        """Runs until `stop` or a failure, and returns the exit status."""
        due = time.monotonic() + self.options.snapshot_every
        while not (self.is_stopping or self.broker.failure):
            with contextlib.suppress(queue.Empty):
                message = self.broker.inbox.get(timeout=0.1)
                self.receive(message)
                # Only now, so that the broker sends again whatever a stop leaves in the inbox.
                self.broker.acknowledge(message)
            self.check_silence()
            if self.should_accept:
                self.accept()
            if time.monotonic() >= due:
                self.save()
                due = time.monotonic() + self.options.snapshot_every

        is_saved = self.save()
        self.broker.close()
        if self.broker.failure:
            log.error("%s", self.broker.failure)
            return 1
        return 0 if is_saved else 1

    def receive(self, message: MQTTMessage) -> None:
        if not self.broker.is_subscribed(message.topic):
            return self.skip("other_topic")
        # The flag marks only the stored copy that answers a subscription. It may be of any age,
        # and may overtake the backlog.
        if message.retain:
            return self.skip("retained")
        try:
            stamp, row = self.parser.parse(message.payload)
        except (ValueError, RecursionError) as error:
            log.warning("skipped a message: %s", error)
            return self.skip("malformed")
        # The broker may deliver twice.
        if self.schedule.is_late(stamp):
            return self.skip("late")

        previous = self.schedule.latest
        if self.schedule.advance(stamp) and previous is not None:
            self.metrics.lost.inc(stamp - previous)
            self.publish("lost", after=previous, before=stamp)
        self.heard = time.monotonic()
        self.is_silent = False
        self.score(row, stamp)

    def accept(self) -> None:
        self.should_accept = False
        self.monitor.accept()
        self.publish("accepted", seen=self.monitor.seen)
        self.save()

    def skip(self, reason: str) -> None:
        self.metrics.skipped.labels(reason).inc()

    def check_silence(self) -> None:
        if not self.is_silent and time.monotonic() - self.heard > self.options.silence:
            # An empty row turns the state to no_data, so that silence does not read as healthy.
            self.is_silent = True
            self.score([math.nan] * len(self.monitor.names), None)
            self.publish("silent", after=self.schedule.latest)

    def score(self, row: list[float], stamp: float | None) -> None:
        scan = self.monitor.update(np.array([row], float), time=stamp)
        news = [(kind, event) for event in scan.events for kind in self.news(event)]
        for kind, event in news:
            self.publish(kind, **dataclasses.asdict(event))
        if news:
            # So that a restart does not give these numbers to other events.
            self.save()

    def news(self, event: Event) -> list[str]:
        """What the latest row has done to an event."""
        kinds = []
        if event.number >= self.announced:
            self.announced = event.number + 1
            kinds.append("opened")
        if event.end is not None:
            kinds.append("closed")
        elif event.settled == self.monitor.seen:
            kinds.append("changed")
        return kinds

    def publish(self, kind: str, **fields: Any) -> None:
        text = json.dumps({"type": kind, **fields}, default=seconds)
        log.info("%s", text)
        self.broker.publish(text)

    def save(self) -> bool:
        self.metrics.collect()  # writes the counts
        try:
            self.monitor.save(self.options.snapshot)
        except OSError as error:
            log.error("could not write the snapshot: %s", error)
            self.metrics.failed_snapshots.inc()
            return False
        return True


def seconds(moment: np.datetime64) -> float:
    return int(moment.astype(np.int64)) / 10**9
