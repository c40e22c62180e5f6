"""The example service, against a real Mosquitto broker on loopback."""

import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import infostream as ist
import numpy as np
import paho.mqtt.client as mqtt
import pytest
from faults import plant
from prometheus_client.parser import text_string_to_metric_families

SERVICE = Path(__file__).parents[1] / "examples" / "mqtt_service.py"
NAMES = ["flow", "pressure", "heat"]
KINDS = ["subscribed", "ready", "opened", "closed", "lost", "silent"]
EPOCH = 1_700_000_000.25
PATIENCE = 30


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Site:
    """A broker, a client that plays the sensors and hears the events, and the service between them."""

    def __init__(self, folder, data):
        self.folder, self.data, self.snapshot = folder, data, folder / "monitor.snapshot"
        self.port, self.processes, self.heard = (
            free_port(),
            [],
            {kind: queue.Queue() for kind in KINDS},
        )
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _client, _data, message: self.hear(
            json.loads(message.payload)
        )
        self.client.on_subscribe = lambda *_: self.hear({"type": "subscribed"})

    def hear(self, event):
        self.heard[event["type"]].put(event)

    def start_broker(self, program):
        settings = self.folder / "mosquitto.conf"
        settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
        )
        self.processes.append(subprocess.Popen([program, "-c", settings]))
        wait_until(lambda: is_listening(self.port))
        self.client.connect("127.0.0.1", self.port)
        self.client.loop_start()
        self.client.subscribe("sensors/events", qos=1)
        self.next_event("subscribed")

    def start_service(self, *options):
        self.metrics_port = free_port()
        ports = ["--port", str(self.port), "--metrics-port", str(self.metrics_port)]
        command = [
            sys.executable,
            SERVICE,
            self.snapshot,
            "--healthy",
            self.folder / "healthy.csv",
            *ports,
            *options,
        ]
        self.processes.append(subprocess.Popen(command))
        self.next_event("ready")
        return self.processes[-1]

    def publish(self, payloads):
        for sent in [
            self.client.publish("sensors/readings", payload, qos=1) for payload in payloads
        ]:
            sent.wait_for_publish(PATIENCE)

    def send(self, rows):
        values = (dict(zip(NAMES, self.data[row], strict=True)) for row in rows)
        self.publish(
            json.dumps({"time": EPOCH + row, "values": v})
            for row, v in zip(rows, values, strict=True)
        )

    def next_event(self, kind):
        return self.heard[kind].get(timeout=PATIENCE)

    def metric(self, name, **labels):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.metrics_port}/metrics", timeout=PATIENCE) as page:
            samples = [
                s
                for family in text_string_to_metric_families(page.read().decode())
                for s in family.samples
            ]
        return sum(
            s.value
            for s in samples
            if s.name == f"infostream_{name}" and labels.items() <= s.labels.items()
        )

    def wait_for_rows(self, count):
        wait_until(lambda: self.metric("rows_total") == count)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def site(tmp_path, rng):
    program = shutil.which(
        "mosquitto", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    )
    if program is None:
        (pytest.fail if "INFOSTREAM_REQUIRE_BROKER" in os.environ else pytest.skip)(
            "mosquitto is not installed"
        )
    healthy, data = np.split(plant(rng, 2400, 3, 0.5), [2000])
    data[100:160, 1] += 8
    np.savetxt(
        tmp_path / "healthy.csv", healthy, delimiter=",", header=",".join(NAMES), comments=""
    )
    site = Site(tmp_path, data)
    try:
        site.start_broker(program)
        yield site
    finally:
        site.close()


def test_events_are_published_and_bad_messages_are_counted(site):
    site.start_service()
    stamp = f'"time": {EPOCH + 50}'
    malformed = [b"\xff\xfe\x00", "", "{", "[1]", "[" * 100_000, '{"values": {"flow": 1}}']
    malformed += [
        f'{{{stamp}, "values": {{"flow": {value}}}}}'
        for value in ('"high"', "[1]", "Infinity", "9" * 400)
    ]
    malformed += [f'{{{stamp}, "values": {{"other": 1}}}}', '{"time": 9e9, "values": {"flow": 1}}']
    site.send(range(50))
    site.publish(malformed)
    site.send(range(48, 250))

    opened, closed = site.next_event("opened"), site.next_event("closed")
    assert (opened["start"], opened["start_time"], opened["end"]) == (100, EPOCH + 100, None)
    assert closed["number"] == opened["number"]
    assert 160 <= closed["end"] <= 180
    assert closed["channels"][0]["channel"] == "pressure"
    site.wait_for_rows(250)
    assert site.metric("skipped_messages_total", reason="malformed") == len(malformed)
    assert site.metric("skipped_messages_total", reason="late") == 2
    assert site.metric("state", state="ok") == 1


def test_sigterm_in_an_event_loses_nothing(site):
    service = site.start_service("--snapshot-every", "1000")
    uninterrupted = ist.load(site.snapshot)
    site.send(range(130))
    site.next_event("opened")
    service.terminate()
    assert service.wait(PATIENCE) == 0

    site.send(range(130, 250))  # the broker keeps these
    service = site.start_service()
    site.wait_for_rows(250)
    assert site.metric("lost_seconds_total") == 0
    service.terminate()
    assert service.wait(PATIENCE) == 0
    uninterrupted.update(site.data[:250], time=EPOCH + np.arange(250))
    assert site.snapshot.read_bytes() == uninterrupted.to_bytes()


def test_after_kill_9_it_resumes_from_the_snapshot_and_reports_the_lost_span(site):
    service = site.start_service("--snapshot-every", "0.1")
    site.send(range(40))
    wait_until(lambda: ist.load(site.snapshot).seen == 40)
    service.kill()
    service.wait()

    service = site.start_service("--snapshot-every", "1000")
    site.send(range(40, 80))
    site.wait_for_rows(80)
    service.kill()
    service.wait()

    site.start_service()
    site.send(range(80, 130))
    wait_until(lambda: site.metric("events_total") == 1)
    # The broker sends again any reading whose acknowledgment died with the process.
    lost = site.metric("lost_seconds_total")
    assert 1 < lost <= 41
    event = site.next_event("lost")
    assert (event["after"], event["before"]) == (EPOCH + 39, EPOCH + 39 + lost)
    assert site.next_event("opened")["start_time"] == EPOCH + 100


def test_silence_does_not_read_as_healthy(site):
    site.start_service("--silence", "0.5")
    site.send(range(60))
    while site.next_event("silent")["after"] != EPOCH + 59:
        pass
    assert site.metric("state", state="no_data") == 1


def test_a_damaged_snapshot_stops_the_service_and_is_kept(tmp_path):
    snapshot = tmp_path / "monitor.snapshot"
    snapshot.write_bytes(b"not a snapshot, but long enough")
    ports = ["--port", str(free_port()), "--metrics-port", str(free_port())]
    run = subprocess.run(
        [sys.executable, SERVICE, snapshot, *ports],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert (run.returncode, run.stderr) == (2, "error: this is not an infostream snapshot\n")
    assert snapshot.read_bytes() == b"not a snapshot, but long enough"


def fit_on(folder, text):
    """Runs the service up to its metrics port, which is taken, so that it stops after the fit."""
    (folder / "healthy.csv").write_text(text)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ports = ["--port", str(free_port()), "--metrics-port", str(taken.getsockname()[1])]
        command = [
            sys.executable,
            SERVICE,
            folder / "snapshot",
            "--healthy",
            folder / "healthy.csv",
            *ports,
        ]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def test_a_spreadsheets_csv_is_read(tmp_path):
    rows = "".join(f"{row}; {row % 7}.5; {' ' if row == 9 else row % 5}\n" for row in range(60))
    fit_on(tmp_path, f"Time ; flow ; heat\n;;\n{rows}  \n")
    report = ist.load(tmp_path / "snapshot").report
    assert (report.rows, {name: c.readings for name, c in report.channels.items()}) == (
        60,
        {"flow": 60, "heat": 59},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flow,heat\n1,5,2,5\n", "line 2 has 4 cells"),
        ("flow;heat\n1;2\n1,5;2\n", "line 3 has '1,5' under 'flow'"),
        ("flow,flow\n1,2\n", "names each column once"),
        ("1.5,2.5\n1,2\n", "names each column once"),
        ("time,flow\n0,1\n60,2\n", "steps by 60, but --period is 1"),
        ("time,flow\n1,1\n0,2\n", "oldest first"),
    ],
)
def test_a_doubtful_csv_stops_the_service(tmp_path, text, message):
    run = fit_on(tmp_path, text)
    assert run.returncode == 2
    assert message in run.stderr
