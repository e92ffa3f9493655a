"""What the AutoPerf modules share."""

from __future__ import annotations

from .. import _shapes
from ._handle import LogDict, handle_of


def next_record(log: LogDict, mod_name: str, module: str) -> _shapes.Record | None:
    """The first record is always the header, whichever kind the caller expected."""
    handle = handle_of(log)
    if mod_name != module or handle.log is None or module not in handle.log.modules:
        raise KeyError(mod_name)
    raw = handle.next(module)
    return None if raw is None else _shapes.autoperf(raw, module)
