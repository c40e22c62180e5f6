"""The service's metrics, with counters that carry on across restarts."""

import json
import logging
import threading

from infostream import Monitor
from infostream.prometheus import MonitorCollector
from prometheus_client import CollectorRegistry, Counter, Metric, disable_created_metrics
from prometheus_client.samples import Sample

from .ledger import Ledger

log = logging.getLogger("monitor")


class Metrics:
    """A collector that adds the counts of earlier runs, and writes each sum before it shows it."""

    def __init__(self, name: str, monitor: Monitor, ledger: Ledger) -> None:
        # A time of creation would tell Prometheus that the counter had started again.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.sources = CollectorRegistry()
        self.sources.register(MonitorCollector({name: monitor}))
        self.skipped = self.counter("skipped_messages", "Messages that were not scored", "reason")
        self.lost = self.counter("lost_seconds", "Time between readings where some are missing")
        self.failed_snapshots = self.counter("failed_snapshots", "Snapshots that were not written")
        for reason in "malformed", "late", "retained", "other_topic":
            self.skipped.labels(reason)

        self.ledger = ledger
        self.lock = threading.Lock()
        self.earlier = dict(ledger.counts)

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"infostream_{name}", meaning, labels, registry=self.sources)

    def collect(self) -> list[Metric]:
        with self.lock:
            families = list(self.sources.collect())
            counts = {}
            for family in families:
                if family.type == "counter":
                    family.samples = [self.carry_on(sample) for sample in family.samples]
                    counts.update({key(sample): sample.value for sample in family.samples})

            self.ledger.counts = counts
            try:
                self.ledger.save()
            except OSError as error:
                # An alarm must show even when the disk is full.
                log.error("could not write the counts: %s", error)
            return families

    def carry_on(self, sample: Sample) -> Sample:
        return sample._replace(value=sample.value + self.earlier.get(key(sample), 0))


def key(sample: Sample) -> str:
    return json.dumps([sample.name, sample.labels], sort_keys=True)
