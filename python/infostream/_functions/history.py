"""Letting the data choose the history of a transfer entropy."""

from dataclasses import fields
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._inputs.rows import Argument
from .._options.checks import choice, count
from .._options.query import query
from .._results.estimates import DependenceEstimate, TransferEstimate

History: TypeAlias = int | Literal["auto"]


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


def report_history(estimate: DependenceEstimate, asked: History, used: int) -> DependenceEstimate:
    """The estimate, with its history if the data chose that."""
    if not isinstance(asked, str):
        return estimate
    known = {each.name: getattr(estimate, each.name) for each in fields(estimate)}
    return TransferEstimate(**known, history=used)
