"""Columns' names: the user's own labels, which the core and its snapshots know by their text."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral, Number
from typing import TypeAlias

Name: TypeAlias = Hashable
"""A column's label as it was given, or its place if the columns have no labels."""


def by_text(names: Iterable[Name]) -> dict[str, Name]:
    return {str(name): name for name in names}


def restore_names(texts: Iterable[str], known: Iterable[Name]) -> tuple[Name, ...]:
    """The ``known`` name for each text. Any other stays text."""
    names = by_text(known)
    return tuple(names.get(text, text) for text in texts)


class NameLookup:
    """Finds a column by its name or that name's text, or by its place where that is unambiguous."""

    def __init__(self, names: Sequence[Name], noun: str = "column") -> None:
        self._names = names
        self._noun = noun
        self._by_key: dict[Name, Name] = {key: name for name in names for key in (str(name), name)}
        self._takes_places = not any(
            isinstance(name, Number) or str(place) in self._by_key
            for place, name in enumerate(names)
        )

    def __getitem__(self, key: Name) -> Name:
        if key in self._by_key:
            return self._by_key[key]
        if str(key) in self._by_key:
            return self._by_key[str(key)]

        are_places = list(self._names) == list(range(len(self._names)))
        if isinstance(key, Integral) and (self._takes_places or are_places):
            return self._names[int(key)]
        raise KeyError(f"no {self._noun} is named {key!r}")
