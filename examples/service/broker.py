"""The session with the MQTT broker."""

import contextlib
import logging
import queue
import re
import threading
from collections.abc import Callable
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from .ledger import Ledger

# What is kept for the broker while it is away.
QUEUED_EVENTS = 1000
SHARED_PREFIX = re.compile(r"^\$(share/[^/]+|queue)/")

log = logging.getLogger("monitor")


class Broker:
    """Subscribes to one topic filter and publishes on one topic, from a network thread.

    Attributes:
        inbox: The messages received. A full one leaves the backlog with the broker.
        failure: Why no more messages can come, or None.
    """

    def __init__(self, client_id: str, readings: str, events: str, ledger: Ledger) -> None:
        self.readings = readings
        self.events = events
        self.ledger = ledger
        self.inbox: queue.Queue[mqtt.MQTTMessage] = queue.Queue(100)
        self.failure: str | None = None
        self.is_closing = False

        # With a lasting session the broker keeps readings while the service is down.
        self.client = mqtt.Client(
            CallbackAPIVersion.VERSION2, client_id, clean_session=False, manual_ack=True
        )
        self.client.max_queued_messages_set(QUEUED_EVENTS)
        self.client.reconnect_delay_set(1, 10)
        self.client.on_connect = self.on_connect
        self.client.on_connect_fail = lambda *_: log.warning("cannot reach the broker; retrying")
        self.client.on_disconnect = self.on_disconnect
        self.client.on_subscribe = self.on_subscribe
        self.client.on_unsubscribe = self.on_unsubscribe
        self.client.on_message = self.on_message

        # With no connection, paho checks a topic and sends nothing.
        check_topic("--readings", readings, self.client.subscribe)
        check_topic("--events", events, self.client.publish)
        ledger.filters = sorted({*ledger.filters, readings})
        ledger.save()

    def connect(self, host: str, port: int, on_ready: Callable[[], None]) -> None:
        self.on_ready = on_ready
        threading.excepthook = self.on_thread_error
        self.client.connect_async(host, port)
        self.client.loop_start()

    def close(self) -> None:
        self.is_closing = True
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, text: str) -> None:
        self.client.publish(self.events, text, qos=1)

    def acknowledge(self, message: mqtt.MQTTMessage) -> None:
        self.client.ack(message.mid, message.qos)

    def is_subscribed(self, topic: str) -> bool:
        """A session's backlog may hold messages for a filter that it had before."""
        return mqtt.topic_matches_sub(SHARED_PREFIX.sub("", self.readings), topic)

    def on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, _: Any) -> None:
        if reason.is_failure:
            log.error("the broker refused the connection: %s", reason)
            return

        # In this order, so that a topic in both the old filter and the new is never left out.
        self.client.subscribe(self.readings, qos=1)
        if stale := [text for text in self.ledger.filters if text != self.readings]:
            self.client.unsubscribe(stale)

    def on_disconnect(self, *_: Any) -> None:
        if not self.is_closing:
            log.warning("lost the broker; if this repeats, see if another client has this --name")

    def on_subscribe(
        self, _client: Any, _data: Any, _id: int, reasons: list[ReasonCode], _: Any
    ) -> None:
        [granted] = reasons
        if granted.is_failure:
            self.failure = f"the broker refused the subscription to {self.readings!r}"
            return
        if granted.value == 0:
            log.warning("the broker granted only QoS 0, so a restart will lose readings")
        self.on_ready()

    def on_unsubscribe(self, *_: Any) -> None:
        self.ledger.filters = [self.readings]

    def on_message(self, _client: Any, _data: Any, message: mqtt.MQTTMessage) -> None:
        while not self.is_closing:
            with contextlib.suppress(queue.Full):
                self.inbox.put(message, timeout=0.1)
                return

    def on_thread_error(self, error: threading.ExceptHookArgs) -> None:
        self.failure = f"the network thread stopped: {error.exc_value!r}"


def check_topic(option: str, topic: str, use: Callable[[str], object]) -> None:
    try:
        # A broker drops the connection at a control character, and paho lets those through.
        if not topic.isprintable():
            raise ValueError("it has a character that cannot be printed")
        use(topic)
    except ValueError as error:
        raise ValueError(f"{option} cannot be {topic!r}: {error}") from error
