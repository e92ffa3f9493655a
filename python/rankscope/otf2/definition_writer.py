"""Writes a trace's global definitions. A Writer does this by itself when it is closed."""

from __future__ import annotations

import ctypes
from array import array
from typing import TYPE_CHECKING, Any

from ._records import Encoder
from .definitions import ClockProperties, Location, String
from .error import TraceWriterError

if TYPE_CHECKING:
    from .writer import Writer


class DefinitionWriter:
    """Collects definitions, which close() writes together with the clock and all strings."""

    def __init__(self, archive: Writer) -> None:
        self._archive: Writer | None = archive
        self._encoder = Encoder(archive.definitions)
        self._clock: list[int] = []
        self._words = array("Q")
        self.number_of_definitions = 0
        self.number_of_locations = 0

    def _record(self, definition: Any) -> list[int]:
        if self._archive is None:
            raise TraceWriterError("the definition writer is closed")
        self.number_of_definitions += 1
        return self._encoder.record(definition)

    def write_clock_properties(self, timer_resolution: int, global_offset: int, trace_length: int,
                               realtime_timestamp: int) -> None:
        self._clock = self._record(ClockProperties(None, timer_resolution, global_offset,
                                                   trace_length, realtime_timestamp))

    def write(self, definition: Any) -> None:
        if not isinstance(definition, String):
            self._words.extend(self._record(definition))
            self.number_of_locations += isinstance(definition, Location)

    def close(self) -> None:
        archive = self._archive
        if archive is None:
            return
        # Strings stand first in the file, but only now are all of them known.
        words = array("Q", self._clock)
        for string in archive.definitions.strings:
            if "\0" in string.name:
                raise TraceWriterError(f"OTF2 cannot store the NUL in {string.name!r}")
            words.extend(self._record(string))
        words += self._words
        texts = "".join(string.name + "\0" for string in archive.definitions.strings)
        encoded = texts.encode(errors="surrogateescape")
        self._archive = None
        archive._call("rks_trace_write_definitions", words.tobytes(), ctypes.c_size_t(len(words)),
                      encoded, ctypes.c_size_t(len(encoded)))

    def __enter__(self) -> DefinitionWriter:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.close()
