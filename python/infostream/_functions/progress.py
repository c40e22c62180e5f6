"""A progress bar for long runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

_PATIENCE_SECONDS = 1.0


@contextmanager
def progress_bar(wanted: bool, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a callback for (done, total).

    After a second it shows a bar, if tqdm is installed and a person watches.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    bar: Any = None

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and wanted and time.monotonic() > deadline and find_spec("tqdm"):
            from tqdm.auto import tqdm

            bar = bars.enter_context(
                tqdm(total=total, initial=done, unit=unit, leave=False, disable=None)
            )
        if bar is not None:
            bar.update(done - bar.n)

    with ExitStack() as bars:
        yield report
