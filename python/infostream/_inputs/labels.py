"""Labels as codes: a 53-bit hash of each label's text, the same in every process.

Snapshots hold these codes, so a label's code must never change.
"""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_missing(value: object) -> bool:
    """True of None, and of what is not plainly equal to itself: NaN, NaT, NA, a masked entry."""
    equal: object = value == value
    return value is None or not (equal is True or equal is np.True_)


def label_codes(labels: Collection[object]) -> NDArray[np.float64]:
    """Each label's code, or NaN for a missing one. Hashing is slow, so pass each label once."""
    from hashlib import blake2b  # it loads OpenSSL, which only labels need

    def code(label: object) -> float:
        if is_missing(label):
            return math.nan
        if isinstance(label, float) and label.is_integer():
            label = int(label)
        text = label if isinstance(label, bytes) else str(label).encode(errors="surrogatepass")
        return int.from_bytes(blake2b(text, digest_size=8).digest()) >> 11

    return np.fromiter(map(code, labels), np.float64, len(labels))


def indexed_codes(labels: list[Any], places: NDArray[np.integer]) -> NDArray[np.float64]:
    """The code of ``labels[place]`` for each place, where -1 is a missing label."""
    return label_codes([*labels, None]).take(places)


def object_codes(labels: list[Any]) -> NDArray[np.float64]:
    """The codes of Python objects, which may repeat."""
    distinct = set(labels)
    codes = dict(zip(distinct, label_codes(distinct).tolist(), strict=True))
    return np.fromiter(map(codes.__getitem__, labels), np.float64, len(labels))


def array_codes(labels: NDArray[Any]) -> NDArray[np.float64]:
    """The codes of numbers or of fixed-width text, which may repeat."""
    if len(labels) < 256:  # too few to repay numpy's calls
        return object_codes(labels.tolist())

    keys = _fingerprints(labels) if labels.dtype.kind in "US" else labels
    ordered = np.sort(keys)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    places = distinct.searchsorted(keys)

    examples = np.zeros(len(distinct), np.intp)
    examples[places] = np.arange(len(labels))
    return indexed_codes(labels[examples].tolist(), places)


def _fingerprints(text: NDArray[Any]) -> NDArray[np.uint64]:
    """A random linear hash of each string to 64 bits, since integers sort far faster than text."""
    letters = np.ascontiguousarray(text)[:, None].view("u4" if text.dtype.kind == "U" else "u1")
    weights = np.random.PCG64(0).random_raw(letters.shape[1])
    fingerprints: NDArray[np.uint64] = np.einsum("ij,j->i", letters, weights)
    return fingerprints
