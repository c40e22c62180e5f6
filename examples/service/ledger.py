"""What the service remembers besides the monitor, in a small file beside the snapshot."""

import hashlib
import json
import os
import secrets
import threading
from pathlib import Path


class Ledger:
    """Threads may share it.

    Attributes:
        token: Random, so that services on two machines differ though their options are the same.
        filters: The topic filters that the broker may hold for this service.
        counts: Each counter's value, as last shown.
    """

    def __init__(self, snapshot: Path) -> None:
        self.path = snapshot.with_name(snapshot.name + ".service.json").absolute()
        self.lock = threading.Lock()
        self.written = ""
        self.token = secrets.token_hex(16)
        self.filters: list[str] = []
        self.counts: dict[str, float] = {}
        if not self.path.exists():
            return

        try:
            stored = json.loads(self.path.read_bytes())
            self.token = str(stored["token"])
            self.filters = [str(text) for text in stored["filters"]]
            self.counts = {key: float(count) for key, count in dict(stored["counts"]).items()}
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{self.path} is damaged; remove it to start a new session") from error

    def client_id(self) -> str:
        """The same at each start, and another in a copy of the folder."""
        digest = hashlib.sha256(self.token.encode() + bytes(self.path.resolve())).hexdigest()
        # Every broker must accept 23 letters and digits.
        return f"infostream{digest}"[:23]

    def save(self) -> None:
        """After a crash the file holds the old entries or the new, whole."""
        with self.lock:
            text = json.dumps({"token": self.token, "filters": self.filters, "counts": self.counts})
            if text == self.written:
                return

            draft = self.path.with_suffix(".tmp")
            with draft.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
            self.written = text
