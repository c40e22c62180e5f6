"""The example service, against a real Mosquitto broker on loopback."""

import getpass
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
    """A broker, a client that plays the sensors and hears the events, and the service."""

    def __init__(self, folder, data):
        self.folder, self.data, self.snapshot = folder, data, folder / "monitor.snapshot"
        self.log = folder / "service.log"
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

    def start_broker(self, program, extra=""):
        settings = self.folder / "mosquitto.conf"
        settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
            f"user {getpass.getuser()}\n{extra}"
        )
        self.processes.append(subprocess.Popen([program, "-c", settings]))
        wait_until(lambda: is_listening(self.port))
        self.client.connect("127.0.0.1", self.port)
        self.client.loop_start()
        self.client.subscribe("sensors/events", qos=1)
        self.next_event("subscribed")

    def command(self, *options, snapshot=None):
        self.metrics_port = free_port()
        files = [snapshot or self.snapshot, "--healthy", self.folder / "healthy.csv"]
        ports = ["--port", str(self.port), "--metrics-port", str(self.metrics_port)]
        return [sys.executable, SERVICE, *files, *ports, *options]

    def start_service(self, *options, snapshot=None):
        with self.log.open("a") as log:
            command = self.command(*options, snapshot=snapshot)
            self.processes.append(subprocess.Popen(command, stderr=log))
        self.next_event("ready")
        return self.processes[-1]

    def run_service(self, *options):
        """For a service that should stop by itself."""
        command = self.command(*options)
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    def publish(self, payloads, topic="sensors/readings", retain=False):
        for sent in [self.client.publish(topic, payload, 1, retain) for payload in payloads]:
            sent.wait_for_publish(PATIENCE)

    def send(self, rows, names=NAMES, jitter=lambda row: 0, **options):
        def payload(row):
            values = dict(zip(names, self.data[row], strict=True))
            return json.dumps({"time": EPOCH + row + jitter(row), "values": values})

        self.publish(map(payload, rows), **options)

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
        if self.log.exists():
            print(self.log.read_text())


@pytest.fixture
def site(tmp_path, rng, request):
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
        site.start_broker(program, request.param(tmp_path) if hasattr(request, "param") else "")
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


def stop(service):
    service.terminate()
    assert service.wait(PATIENCE) == 0


def test_two_services_score_only_their_own_readings(site):
    site.start_service()
    first_port = site.metrics_port
    # Even one that starts from a copy of the other's files.
    copy = shutil.copytree(site.folder, site.folder / "copy", ignore=lambda *_: ["copy"])
    site.start_service("--readings", "other/readings", snapshot=copy / site.snapshot.name)
    site.send(range(30))
    site.send(range(30, 50), topic="other/readings")

    site.wait_for_rows(20)
    assert site.metric("skipped_messages_total") == 0
    site.metrics_port = first_port
    site.wait_for_rows(30)
    assert site.heard["ready"].empty()


@pytest.mark.parametrize("name", [[], ["--name", "pump"]])
def test_a_change_of_topic_ends_the_old_subscription(site, name):
    stop(site.start_service(*name))
    site.send(range(50, 55))  # the broker keeps these
    site.start_service(*name, "--readings", "$share/group/new/+")
    site.send(range(10), topic="new/readings")
    site.wait_for_rows(10)

    site.send(range(55, 60))
    site.send(range(10, 20), topic="new/readings")
    site.wait_for_rows(20)
    assert site.metric("skipped_messages_total", reason="other_topic") == 5


def allow_only_events(folder):
    """Settings for Mosquitto's security plugin. An ACL file never refuses a subscription."""
    places = ["/usr/lib/*", "/usr/lib*", "/usr/local/lib", "/opt/homebrew/lib", f"{sys.prefix}/lib"]
    patterns = [f"{place}/mosquitto_dynamic_security.so".lstrip("/") for place in places]
    plugins = [plugin for pattern in patterns for plugin in Path("/").glob(pattern)]
    if not plugins:
        pytest.skip("Mosquitto's dynamic security plugin is not installed")
    rule = {"acltype": "subscribeLiteral", "topic": "sensors/events", "allow": True}
    access = {"publishClientSend": True, "publishClientReceive": True, "subscribe": False}
    rules = {
        "defaultACLAccess": access,
        "roles": [{"rolename": "listener", "acls": [rule]}],
        "groups": [{"groupname": "all", "roles": [{"rolename": "listener"}]}],
        "anonymousGroup": "all",
    }
    (folder / "rules.json").write_text(json.dumps(rules))
    return f"plugin {plugins[0]}\nplugin_opt_config_file {folder / 'rules.json'}\n"


@pytest.mark.parametrize("site", [allow_only_events], indirect=True)
def test_a_refused_subscription_stops_the_service(site):
    run = site.run_service()
    assert run.returncode == 1
    assert "refused the subscription to 'sensors/readings'" in run.stderr
    assert '"ready"' not in run.stderr


@pytest.mark.parametrize(
    ("option", "topic"), [("--readings", "a/#/b"), ("--readings", "a\n"), ("--events", "a/+")]
)
def test_an_invalid_topic_stops_the_service(site, option, topic):
    run = site.run_service(option, topic)
    assert run.returncode == 2
    assert f"{option} cannot be {topic!r}" in run.stderr


def test_a_retained_reading_does_not_overtake_the_backlog(site):
    stop(site.start_service())
    site.send(range(300), retain=True)
    site.start_service()
    site.wait_for_rows(300)
    wait_until(lambda: site.metric("skipped_messages_total", reason="retained") == 1)
    assert site.metric("skipped_messages_total", reason="late") == 0
    assert site.metric("lost_seconds_total") == 0


def test_jitter_is_not_loss(site, rng):
    jitter = rng.uniform(-0.3, 0.3, 400)
    jitter[[0, 1, 40, 41, 349, 351]] = [-0.3, 0.3, -0.3, 0.3, 0, 0]
    site.start_service()
    site.send([row for row in range(400) if row != 350], jitter=jitter.__getitem__)
    site.wait_for_rows(399)
    assert site.next_event("lost") == {"type": "lost", "after": EPOCH + 349, "before": EPOCH + 351}
    assert site.metric("lost_seconds_total") == 2
    assert site.metric("gaps_total") == 1


def test_counters_never_step_back(site):
    def counts():
        names = ["rows", "events", "gaps", "lost_seconds", "skipped_messages"]
        return np.array([site.metric(f"{name}_total") for name in names])

    service = site.start_service("--snapshot-every", "1000")
    site.publish(["{"])
    site.send([*range(40), *range(50, 90)])
    site.wait_for_rows(80)
    before = counts()
    service.kill()
    service.wait()

    service = site.start_service()
    assert (counts() >= before).all()
    stop(service)
    site.snapshot.unlink()  # a refit
    site.start_service()
    assert (counts() >= before).all()


def test_channels_match_in_any_case_and_a_mismatch_is_logged(site):
    site.start_service()
    site.send(range(60), names=["Flow", "PRESSURE ", "Heat"])
    site.wait_for_rows(60)
    assert site.metric("state", state="ok") == 1

    site.send([60], names=["a", "b", "c"])
    site.send([60, 61], names=["flow", "pressure", "warmth"])
    site.wait_for_rows(62)
    log = site.log.read_text()
    assert "shares no channel with the reference: it has ['a', 'b', 'c']" in log
    assert log.count("lacks the reference's ['heat']") == 1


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
    rows = "".join(
        f"2027-01-01 08:00:{row:02}; {row % 7},5; {' ' if row == 9 else row % 5}\n"
        for row in range(60)
    )
    fit_on(tmp_path, f"Pump 7, north\nTimestamp ; flow ; heat\n;;\n{rows}  \n")
    report = ist.load(tmp_path / "snapshot").report
    assert (report.rows, {name: c.readings for name, c in report.channels.items()}) == (
        60,
        {"flow": 60, "heat": 59},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flow,heat\n1,5,2,5\n", "line 2 has 4 cells"),
        ("time,flow\n0,1\n60,2\n", "steps by 60, but --period is 1"),
        ("time,flow\n46401.00001,1\n46401.00002,2\n", "give seconds or ISO times"),
        ("time,flow\n1,1\n0,2\n", "oldest first"),
    ],
)
def test_a_doubtful_csv_stops_the_service(tmp_path, text, message):
    run = fit_on(tmp_path, text)
    assert run.returncode == 2
    assert message in run.stderr
