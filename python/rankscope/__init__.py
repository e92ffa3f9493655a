"""Traces, I/O logs and PerfMon files in Python.

Submodules load on first use, so importing the package costs neither numpy nor pandas.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ._native import DamageWarning, Error, FileError, FormatError, InputWarning, UsageError

if TYPE_CHECKING:
    from . import darshan, pmon

__all__ = ["DamageWarning", "Error", "FileError", "FormatError", "InputWarning", "UsageError",
           "darshan", "pmon"]

_SUBMODULES = ("darshan", "pmon")


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f".{name}", __name__)
    if name == "__version__":
        return importlib.import_module("._native", __name__).version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
