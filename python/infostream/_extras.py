"""Importing optional packages only when they are used."""

import importlib
from typing import Any


def require(module: str, package: str, purpose: str) -> Any:
    """The module, or an ImportError that gives the command to install the package that holds it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != module.partition(".")[0]:
            raise  # the package is there, and something that it needs is not
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: pip install {package}", name=error.name
        ) from error


def import_pandas() -> Any:
    return require("pandas", "pandas", "a result as a dataframe")
