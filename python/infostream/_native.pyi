import os
from collections.abc import Callable, Sequence
from typing import Any, Final, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_COLUMNS",
    "MAX_FEATURES",
    "MAX_LAGGED_SERIES",
    "MAX_LAGS",
    "MAX_PAIRWISE_COLUMNS",
    "VERSION",
    "Clock",
    "Estimate",
    "Feature",
    "InputError",
    "Link",
    "Monitor",
    "SnapshotError",
    "Stream",
    "Test",
    "check_estimator",
    "choose_history",
    "empirical_copula",
    "estimate",
    "from_bytes",
    "graph_sum",
    "lag_scan",
    "load",
    "merge",
    "network",
    "pairwise",
    "partition",
    "select_features",
    "set_threads",
    "test",
    "test_pairs",
]

_Progress: TypeAlias = Callable[[int, int], None]
_Options: TypeAlias = dict[str, Any]
_Block: TypeAlias = NDArray[np.float64] | tuple[NDArray[Any], NDArray[np.bool_]]
_Argument: TypeAlias = tuple[list[_Block], list[str], list[int]]
_Query: TypeAlias = tuple[_Options, _Argument | None]
_Groups: TypeAlias = NDArray[np.float64] | None
_Times: TypeAlias = NDArray[np.int64] | None

MAX_COLUMNS: int
MAX_FEATURES: int
MAX_LAGGED_SERIES: int
MAX_LAGS: int
MAX_PAIRWISE_COLUMNS: int
VERSION: str

class InputError(ValueError): ...
class SnapshotError(ValueError): ...

def set_threads(count: int | None) -> None: ...
def check_estimator(estimator: _Options) -> None: ...
def estimate(
    query: _Query, arguments: list[_Argument], groups: _Groups, interval: float | None, local: bool
) -> Estimate: ...
def pairwise(
    query: _Query, arguments: list[_Argument], groups: _Groups, progress: _Progress
) -> list[Estimate]: ...
def lag_scan(
    query: _Query, arguments: list[_Argument], groups: _Groups, lags: list[int], progress: _Progress
) -> list[Estimate]: ...
def test(
    query: _Query, arguments: list[_Argument], groups: _Groups, resamples: int, progress: _Progress
) -> Test: ...
def test_pairs(
    query: _Query,
    arguments: list[_Argument],
    groups: _Groups,
    resamples: int | None,
    progress: _Progress,
) -> list[Test]: ...
def choose_history(query: _Query, arguments: list[_Argument], groups: _Groups) -> int: ...
def network(
    arguments: list[_Argument], groups: _Groups, max_lag: int, rate: float, progress: _Progress
) -> list[Link]: ...
def select_features(arguments: list[_Argument], count: int | None) -> list[Feature]: ...
def partition(
    query: _Query, arguments: list[_Argument]
) -> tuple[list[float], list[float], list[int], list[float]]: ...
def graph_sum(
    arguments: list[_Argument], power: float, neighbors: Sequence[int]
) -> tuple[float, float, int]: ...
def empirical_copula(arguments: list[_Argument]) -> list[NDArray[np.float64]]: ...
def merge(streams: list[Stream]) -> Stream: ...
def from_bytes(bytes: bytes) -> Stream | Monitor: ...
def load(path: str | os.PathLike[str]) -> Stream | Monitor: ...

@final
class Estimate:
    value: Final[float]
    n: Final[int]
    dropped: Final[int]
    method: Final[str]
    stride: Final[int]
    effective_rows: Final[int]
    flags: Final[list[str]]
    interval: Final[tuple[float, float] | None]
    local: Final[NDArray[np.float64] | None]
    local_rows: Final[NDArray[np.int64] | None]

@final
class Test:
    pvalue: Final[float]
    qvalue: Final[float]
    resamples: Final[int]
    estimate: Final[Estimate]

@final
class Link:
    source: Final[int]
    target: Final[int]
    lag: Final[int]
    value: Final[float]
    pvalue: Final[float]

@final
class Feature:
    column: Final[int]
    gain: Final[float]
    pvalue: Final[float]

@final
class Monitor:
    def __new__(cls, healthy: _Argument, times: _Times, options: _Options) -> Self: ...
    def update(self, rows: _Argument, times: _Times) -> dict[str, Any]: ...
    def refit(self, healthy: _Argument, times: _Times) -> None: ...
    def accept(self) -> None: ...
    def set_muted(self, channels: list[str], is_muted: bool) -> None: ...
    @staticmethod
    def states() -> list[str]: ...
    def names(self) -> list[str]: ...
    def has_names(self) -> bool: ...
    def report(self) -> dict[str, Any]: ...
    def status(self) -> dict[str, Any]: ...
    def seen(self) -> int: ...
    def nbytes(self) -> int: ...
    def reset(self) -> None: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...

@final
class Clock:
    def __new__(cls, now: int | None, support: float, votes: int) -> Self: ...
    @property
    def now(self) -> int | None: ...
    @property
    def support(self) -> float: ...
    @property
    def votes(self) -> int: ...
    def hear(self, times: NDArray[np.int64], reach: int) -> bool: ...

@final
class Stream:
    def __new__(cls, query: _Query, retention: _Options) -> Self: ...
    def push_row(self, x: object, y: object = None, given: object = None, /) -> bool: ...
    def update(self, arguments: list[_Argument], times: _Times, groups: _Groups) -> None: ...
    def trace(
        self, arguments: list[_Argument], times: _Times, groups: _Groups, every: int
    ) -> tuple[int, NDArray[np.float64]]: ...
    def estimates(self) -> list[Estimate]: ...
    def recompute(self, interval: float | None, local: bool) -> list[Estimate]: ...
    def names(self) -> list[str]: ...
    def seen(self) -> int: ...
    def retained(self) -> int: ...
    def nbytes(self) -> int: ...
    def reset(self) -> None: ...
    def measure(self) -> _Options: ...
    def estimator(self) -> _Options | None: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...
