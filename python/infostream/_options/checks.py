"""The types of options. The core checks their ranges."""

from collections.abc import Iterable
from itertools import islice
from numbers import Integral, Real

import numpy as np

from .._native import InputError


def count(name: str, value: object) -> int:
    """A whole number that the core can hold."""
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not 0 <= int(value) < 2**64:
        raise InputError(f"{name} is {value}; it must not be negative or above 2**64 - 1")
    return int(value)


def counts(name: str, values: object) -> tuple[int, ...]:
    """A set of whole numbers, ascending.

    One so large that it is cut short here is past every limit anyway.
    """
    if not isinstance(values, Iterable):
        raise TypeError(
            f"{name} must be a collection of integers, such as (1, 2, 3), not {values!r}"
        )
    return tuple(sorted({count(name, value) for value in islice(values, 10**5)}))


def number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def optional_number(name: str, value: object) -> float | None:
    return None if value is None else number(name, value)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, *choices: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return value
