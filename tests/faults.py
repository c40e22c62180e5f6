"""Stationary plants, and faults whose culprit is known."""

import infostream as ist
import numpy as np
from signals import autoregression

REFERENCE, ONSET, ROWS = 2000, 2200, 2700
CULPRIT, PARTNER = 2, 0
FAULTS = ("stuck", "offset", "ramp", "noise", "replay", "flip", "square", "cosine")
LINKS = {"square": np.square, "cosine": lambda x: np.cos(3 * x)}


def plant(rng, rows, width, phi):
    """Independent channels of unit variance."""
    return np.column_stack([autoregression(rng, rows, phi) for _ in range(width)])


def mixed(rng, rows, width=8):
    """Channels that are all driven by three slow causes."""
    causes = plant(rng, rows, 3, 0.9)
    return causes @ rng.standard_normal((3, width)) + 0.2 * rng.standard_normal((rows, width))


def split_fit(data, **options):
    return ist.Monitor.fit(data[:REFERENCE], **options), data[REFERENCE:].copy()


def faulty_plant(rng, fault, width, phi):
    """A plant whose channel CULPRIT goes wrong at row ONSET."""
    data = plant(rng, ROWS, width, phi)
    own, noise, after = data[:, CULPRIT], rng.standard_normal(ROWS), slice(ONSET, None)
    if fault in LINKS:
        driver = np.concatenate([data[:ONSET, PARTNER], own[after]])
        own[:] = LINKS[fault](driver) + 0.1 * noise
    elif fault in ("replay", "flip"):
        own[:] = (data[:, 0] + data[:, 1]) * 0.67 + 0.3 * own
        own[after] = -own[after] if fault == "flip" else own[500 : 500 + ROWS - ONSET]
    elif fault == "stuck":
        own[after] = own[ONSET]
    elif fault == "noise":
        own[after] *= 2
    else:
        own[after] += 2 if fault == "offset" else np.linspace(0, 10, ROWS - ONSET)
    return data


def diagnose(rng, fault, width, phi):
    """The rows until the first alarm or None, and whether the main event blames the culprit first.

    The main event is the one with the most alarms.
    """
    data = faulty_plant(rng, fault, width, phi)
    scan = ist.Monitor.fit(data[:REFERENCE]).update(data[REFERENCE:])
    onset = ONSET - REFERENCE
    if not scan.alarm[onset:].any():
        return None, False
    event = max(
        scan.events,
        key=lambda event: (scan.alarm[max(event.start, onset) : event.end].sum(), event.score),
    )
    if fault in LINKS:
        is_right = [{pair.source, pair.channel} for pair in event.pairs[:1]] == [{PARTNER, CULPRIT}]
    else:
        is_right = event.channels[0].channel == CULPRIT
    return int(scan.alarm[onset:].argmax()), is_right


def false_alarms(rng, width, phi, rows=10_000, rate=0.01):
    data = plant(rng, REFERENCE + rows, width, phi)
    return (
        ist.Monitor.fit(data[:REFERENCE], false_alarm_rate=rate)
        .update(data[REFERENCE:])
        .alarm.mean()
    )
