"""Letting the data choose the history of a transfer entropy."""

from dataclasses import dataclass, field, fields
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import choice, count
from ._inputs import Argument
from ._query import query
from ._results import Estimate

History: TypeAlias = int | Literal["auto"]


@dataclass(frozen=True, repr=False)
class TransferEstimate(Estimate):
    """A transfer entropy whose history was chosen by ``history="auto"``.

    Attributes:
        history: The rows of the past of the target, and of any conditions, that it is given.
    """

    history: int = field(kw_only=True)

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}, history={self.history})"


def resolve_history(
    history: History,
    arguments: list[Argument],
    groups: NDArray[np.float64] | None,
    missing: str,
    source_history: int,
) -> int:
    """The history as a number of rows."""
    if not isinstance(history, str):
        return count("history", history)
    choice("history", history, "auto")
    lags = {"delay": 1, "history": 1, "source_history": source_history}
    asked = query("TransferEntropy", None, missing, 0, None, "auto", **lags)
    return _native.choose_history(asked, arguments, groups)


def report_history(estimate: Estimate, asked: History, used: int) -> Estimate:
    """The estimate, with its history if the data chose that."""
    if not isinstance(asked, str):
        return estimate
    known = {each.name: getattr(estimate, each.name) for each in fields(estimate)}
    return TransferEstimate(**known, history=used)
