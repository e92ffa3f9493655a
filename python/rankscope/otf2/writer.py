"""Writes a trace. Its files appear when the writer is closed."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import time
from typing import Any

from .. import _native
from .._handles import Handle
from . import enums
from ._records import in_writing_order
from .definition_writer import DefinitionWriter
from .definitions import ClockProperties, Location
from .error import TraceWriterError
from .event_writer import EventWriter
from .registry import DefinitionRegistry

# The anchor comes last, so that a trace that can be opened is whole.
_ENDINGS = ("", ".def", ".otf2")


def open(*args: Any, **kwargs: Any) -> contextlib.closing[Writer]:
    """A Writer, for use in a `with` statement."""
    return contextlib.closing(Writer(*args, **kwargs))


class Writer:
    """Writes ARCHIVE_PATH/ARCHIVE_NAME.otf2 as ordinary files, from one process.

    `definitions` may be those of a reader. The chunk sizes and the flush and memory callbacks have
    no effect: events go to disk as they come, and no BufferFlush events are added.
    """

    is_primary = is_master = True
    file_mode = enums.FileMode.WRITE
    file_substrate = enums.FileSubstrate.POSIX
    compression = enums.Compression.NONE
    _handle: Handle | None = None

    def __init__(self, archive_path: _native.Path, archive_name: str = "traces",
                 file_mode: Any = file_mode, chunk_size_events: int = 1 << 20,
                 chunk_size_definitions: int = 4 << 20, file_substrate: Any = file_substrate,
                 compression: Any = compression, pre_flush: Any = None, post_flush: Any = None,
                 flush_data: Any = None, collective_callbacks: Any = None,
                 collective_data: Any = None, global_comm_context: Any = None,
                 local_comm_context: Any = None, memory_callbacks: Any = None,
                 memory_data: Any = None, timer_resolution: int | None = None,
                 definitions: DefinitionRegistry | None = None) -> None:
        if (collective_callbacks is not None or (file_mode, file_substrate, compression)
                != (self.file_mode, self.file_substrate, self.compression)):
            raise TraceWriterError("only new, uncompressed POSIX traces from one process can be "
                                   "written")
        self.chunk_size = (chunk_size_events, chunk_size_definitions)
        self.creator = self.description = self.machine_name = ""
        if definitions is None:
            definitions = DefinitionRegistry()
            definitions.strings.create("")
        if definitions.clock_properties is None:
            definitions.clock_properties = ClockProperties(None, 1)
        if timer_resolution is not None:
            definitions.clock_properties.timer_resolution = timer_resolution
        self.definitions = definitions
        self._event_writers: dict[Location, EventWriter] = {}
        self._started_ns: int | None = None
        self._open(os.path.abspath(os.fsdecode(archive_path)), archive_name)

    def _open(self, folder: str, name: str) -> None:
        self._target = os.path.join(folder, name)
        for ending in _ENDINGS:
            if os.path.lexists(self._target + ending):
                raise _native.FileError(f"{self._target}{ending} exists; remove that trace, or "
                                        "choose another folder or archive_name")
        os.makedirs(folder, exist_ok=True)
        self._staging = tempfile.mkdtemp(prefix=".writing-", dir=folder)
        self._handle = Handle("rks_trace_writer_close")
        try:
            _native.call("rks_trace_writer_open", _native.path(self._staging), _native.path(name),
                         self._handle.out)
        except BaseException:
            self._abandon()
            raise

    @property
    def timer_resolution(self) -> int:
        return int(self.definitions.clock_properties.timer_resolution)

    def event_writer_from_location(self, location: Location) -> EventWriter:
        if not isinstance(location, Location):
            raise TypeError(f"{location!r} is not a Location")
        if location._registry is not self.definitions.locations:
            raise TraceWriterError(f"{location!r} is not among this writer's definitions")
        if location not in self._event_writers:
            self._event_writers[location] = EventWriter(self, location)
        return self._event_writers[location]

    def event_writer(self, *args: Any, **kwargs: Any) -> EventWriter:
        """The writer of the location with these values, which is made if there is none."""
        return self.event_writer_from_location(self.definitions.location(*args, **kwargs))

    def _note_start(self) -> None:
        self._started_ns = self._started_ns or time.time_ns()

    def _call(self, function: str, *arguments: Any) -> None:
        if self._handle is None:
            raise TraceWriterError("the writer is closed")
        try:
            _native.call(function, self._handle, *arguments)
        except BaseException:
            self._abandon()
            raise

    def _write_definitions(self) -> None:
        used = [writer for writer in self._event_writers.values() if writer._count]
        first = min((writer._first_time or 0 for writer in used), default=0)
        last = max((writer._last_time for writer in used), default=0)
        with DefinitionWriter(self) as definitions:
            definitions.write_clock_properties(self.timer_resolution, first, last - first,
                                               self._started_ns or enums.Undefined.TIMESTAMP.value)
            for definition in in_writing_order(self.definitions):
                definitions.write(definition)

    def _finish(self) -> None:
        for location in self.definitions.locations:
            writer = self.event_writer_from_location(location)
            writer.close()
            location.number_of_events = writer._count
        self._write_definitions()
        for key, value in ((b"creator", self.creator), (b"description", self.description),
                           (b"machine", self.machine_name)):
            self._call("rks_trace_write_property", key, _native.path(value))
        self._call("rks_trace_writer_finish")
        staged = os.path.join(self._staging, os.path.basename(self._target))
        for ending in _ENDINGS:
            os.rename(staged + ending, self._target + ending)

    def _abandon(self) -> None:
        if self._handle is not None:
            self._handle.close()
            self._handle = None
            shutil.rmtree(self._staging, ignore_errors=True)

    def close(self) -> None:
        if self._handle is not None:
            try:
                self._finish()
            finally:
                self._abandon()

    __del__ = close
