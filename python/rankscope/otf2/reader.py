"""Opens a trace for reading."""

from __future__ import annotations

import contextlib
from typing import Any

from .. import _native
from .._handles import TraceHandle
from ._records import read_definitions
from ._rows import Converters
from .error import TraceReaderError
from .event_reader import BufferedEventReader
from .registry import DefinitionRegistry


def open(*args: Any, **kwargs: Any) -> contextlib.closing[Reader]:
    """A Reader, for use in a `with` statement."""
    return contextlib.closing(Reader(*args, **kwargs))


class Reader:
    """`anchor_file_path` may also be the trace's folder. `batch_events` has no effect, and neither
    have the collective arguments, since reading needs no cooperation between processes."""

    def __init__(self, anchor_file_path: _native.Path, batch_events: int = 100,
                 collective_callbacks: Any = None, collective_data: Any = None,
                 global_comm_context: Any = None, local_comm_context: Any = None) -> None:
        self.batch_events = batch_events
        trace = TraceHandle(anchor_file_path)
        self._trace: TraceHandle | None = trace
        found = read_definitions(trace.tables("rks_trace_definitions")["records"])
        self.definitions: DefinitionRegistry = found.registry
        self._converters = Converters(found)
        self._index_of = {location: at for at, location in enumerate(found.registry.locations)}

    def _open_trace(self) -> TraceHandle:
        if self._trace is None:
            raise TraceReaderError("the trace is closed")
        return self._trace

    @property
    def events(self) -> BufferedEventReader:
        return BufferedEventReader(self)

    @property
    def timer_resolution(self) -> int:
        return int(self.definitions.clock_properties.timer_resolution)

    def close(self) -> None:
        """The library's trace goes once no iterator uses it."""
        self._trace = None
