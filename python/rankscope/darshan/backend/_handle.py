"""The `handle` of a log from log_open(): the open file, and a read position for each module."""

from __future__ import annotations

from typing import Any, Dict, Generator

from .. import _abi
from .._log import Log, Reader

LogDict = Dict[str, Any]


class Handle:
    def __init__(self, log: Log | None, failure: str = "") -> None:
        self.log = log
        self.failure = failure
        self._positions: dict[str, Generator[Any, None, None]] = {}

    def __bool__(self) -> bool:
        return self.log is not None

    def __repr__(self) -> str:
        return "<Darshan log NULL>" if self.log is None else f"<Darshan log at {id(self):#x}>"

    def next(self, module: str) -> Any:
        """One row or raw record. At the end it is None, and the next call starts again."""
        if self.log is None or module not in self.log.modules:
            return None
        position = self._positions.pop(module, None) or records_of(self.log, module)
        record = next(position, None)
        if record is not None:
            self._positions[module] = position
        return record

    def close(self) -> None:
        if self.log is not None:
            self.log.close()


def records_of(log: Log, module: str) -> Generator[Any, None, None]:
    with Reader(log, module) as reader:
        if module in _abi.NOT_GENERIC:
            while raws := reader.raws(1 if module in _abi.DXT else 64):
                yield from raws
            return
        while len(rows := reader.rows(64)):
            yield from (rows[index:index + 1] for index in range(len(rows)))


def handle_of(log: LogDict) -> Handle:
    """Raises ValueError if the log was closed."""
    handle: Handle = log["handle"]
    if handle.log is not None:
        handle.log.check_open()
    return handle
