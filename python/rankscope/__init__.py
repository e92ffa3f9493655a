"""Traces, I/O logs and PerfMon files in Python, and the reports on them.

Submodules load on first use, so importing the package costs neither numpy nor pandas.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ._native import DamageWarning, Error, FileError, FormatError, InputWarning, UsageError

if TYPE_CHECKING:
    from . import darshan, otf2, pmon
    from ._report import Report, diff, report
    from ._trace import Trace, open_trace
    from ._view import Viewer, view

__all__ = ["DamageWarning", "Error", "FileError", "FormatError", "InputWarning", "UsageError",
           "Report", "Trace", "Viewer", "darshan", "diff", "open_trace", "otf2", "pmon", "report",
           "view"]

_SUBMODULES = ("darshan", "otf2", "pmon")
_HOMES = {"Report": "._report", "diff": "._report", "report": "._report", "Trace": "._trace",
          "open_trace": "._trace", "Viewer": "._view", "view": "._view"}


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name], __name__), name)
    if name == "__version__":
        return importlib.import_module("._native", __name__).version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
