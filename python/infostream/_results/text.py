"""Results as text."""

from collections.abc import Sequence

_LONGEST_NAME = 30
_MOST_ROWS = 60


def short_name(name: object) -> str:
    """On one line, and short enough to leave room for what is beside it."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def text_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], names: int) -> str:
    """A title, and a table whose first columns hold so many ``names`` and the rest numbers."""
    if not rows:
        return title
    shown = [header, *rows[:_MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    formats = [f"{'<' if place < names else '>'}{width}" for place, width in enumerate(widths)]

    lines = [title, *("  ".join(map(format, row, formats)) for row in shown)]
    if len(rows) > _MOST_ROWS:
        lines.append(f"and {len(rows) - _MOST_ROWS} more")
    return "\n".join(lines)
