"""The CSV file of healthy rows."""

import csv
import logging
import math
import re
from datetime import UTC, datetime
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

# The delimiter and the header are looked for in this many rows.
HEAD_ROWS = 50
MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
BOOLEANS = {"false": 0.0, "true": 1.0}
TIME_NAME = re.compile(
    r"[\W_]*(unix|utc)?[\W_]*(time|time[ _]?stamp|date[ _/]?time|date)"
    r"[\W_]*(s|sec|seconds|ms|utc)?\W*",
    re.IGNORECASE,
)
TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# 2001 to 2096, in seconds since 1970.
EARLIEST_TIME, LATEST_TIME = 1e9, 4e9

log = logging.getLogger("monitor")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Reference(NamedTuple):
    channels: dict[str, list[float]]
    times: list[float] | None


def read_reference(path: Path) -> Reference:
    """The file's channels and times. Raises ValueError, with the line, where it is in doubt."""
    header, *rows = from_header(read_rows(path))
    columns = named_columns(header, rows)
    has_decimal_commas = uses_decimal_commas(columns)

    def convert(name: str, is_time: bool) -> list[float]:
        values = []
        for row, text in zip(rows, columns[name], strict=True):
            value = number(text.replace(",", ".") if has_decimal_commas else text)
            if value is None and is_time:
                value = iso_seconds(text)
            if value is None or math.isinf(value):
                advice = (
                    "seconds, or an ISO time such as 2027-01-31T08:00:00Z"
                    if is_time
                    else "a plain number such as -1234.5, with one decimal mark throughout the "
                    "file and no mark for thousands"
                )
                raise ValueError(
                    f"line {row.line} has {text!r} under {name!r}; "
                    f"write {advice}, or leave the cell empty"
                )
            values.append(value)
        return values

    clocks = [name for name in columns if TIME_NAME.fullmatch(name)]
    clocks = clocks or [name for name in columns if holds_times(columns[name])][:1]
    others = [name for name in columns if name not in clocks]
    if words := [name for name in others if holds_words(columns[name])]:
        log.warning("%s: %s hold no numbers, and are not watched", path, words)
    channels = {name: convert(name, is_time=False) for name in others if name not in words}
    if not clocks:
        return Reference(channels, None)

    by_name = {name.lower(): name for name in clocks}
    clock = by_name.get("time", clocks[0])
    if by_name.keys() >= {"date", "time"}:
        # A time of day needs its date.
        pairs = zip(columns[by_name["date"]], columns[clock], strict=True)
        columns[clock] = [
            f"{day} {text}" if TIME_OF_DAY.match(text) else text for day, text in pairs
        ]
    log.info("%s: the times are in %r", path, clock)
    return Reference(channels, convert(clock, is_time=True))


def read_rows(path: Path) -> list[Row]:
    """The rows that are not blank."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise ValueError(f"save it as UTF-8 ({error})") from error

    # The comma comes last, since it may be a decimal mark.
    head = list(islice(filter(str.strip, lines), HEAD_ROWS))
    common = (mark for mark in ";\t" if 2 * sum(mark in line.strip() for line in head) > len(head))
    reader = csv.reader(lines, delimiter=next(common, ","), skipinitialspace=True)
    rows = (Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [row for row in rows if any(row.cells)]


def from_header(rows: list[Row]) -> list[Row]:
    """Drops any title. Of the rows above the numbers, the header is the one with the most names."""

    def names(row: Row) -> int:
        return sum(
            number(cell.replace(",", ".")) is None and iso_seconds(cell) is None
            for cell in row.cells
        )

    def is_above_numbers(row: Row) -> bool:
        return names(row) > 0 or all(iso_seconds(cell) for cell in row.cells if cell)

    head = [row for row in takewhile(is_above_numbers, rows[:HEAD_ROWS]) if names(row)]
    if not head:
        raise ValueError("it must start with a header that names each column once")
    return rows[rows.index(max(head, key=names)) :]


def named_columns(header: Row, rows: list[Row]) -> dict[str, list[str]]:
    places = {name: place for place, name in enumerate(header.cells) if name}
    if len(places) < sum(map(bool, header.cells)):
        raise ValueError(
            f"line {header.line} must be a header that names each column once, not {header.cells}"
        )

    last_named = max(places.values())
    for row in rows:
        if len(row.cells) <= last_named or any(row.cells[len(header.cells) :]):
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, "
                f"but the header on line {header.line} has {len(header.cells)}"
            )
    return {name: [row.cells[place] for row in rows] for name, place in places.items()}


def uses_decimal_commas(columns: dict[str, list[str]]) -> bool:
    """Whether some number must have a decimal comma, as 1,234 need not, and none has a point."""
    cells = [text for column in columns.values() for text in column]
    return any(
        "," in text
        and not GROUPED_THOUSANDS.fullmatch(text)
        and number(text.replace(",", ".")) is not None
        for text in cells
    ) and not any("." in text and number(text) is not None for text in cells)


def holds_times(column: list[str]) -> bool:
    """Whether a column is ISO times, or seconds since 1970 that rise on every row."""
    filled = [text for text in column if text]
    if not filled:
        return False
    if number(filled[0]) is None:
        return iso_seconds(filled[0]) is not None
    values = (number(text) or 0 for text in filled)
    return all(a < b for a, b in pairwise([EARLIEST_TIME, *values, LATEST_TIME]))


def holds_words(column: list[str]) -> bool:
    """Whether a column is remarks or labels, and not numbers in a form that is not known."""
    filled = [text.replace(",", ".") for text in column if text.lower() not in MISSING]
    return all(number(text) is None for text in filled) and any(
        not re.search(r"\d", text) for text in filled
    )


def number(text: str) -> float | None:
    """A cell's value, NaN if it is missing, or None if it is not a number."""
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if text.lower() in MISSING else BOOLEANS.get(text.lower())


def iso_seconds(text: str) -> float | None:
    """Seconds since 1970, or None. Only the steps matter, so a time with no zone is read as UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
