"""Iterates over a trace's events."""

from __future__ import annotations

import ctypes
import itertools
from array import array
from typing import TYPE_CHECKING, Any, Iterable, Iterator

from .. import _native
from .._ahead import Ahead
from .._handles import Handle
from ._rows import Pair
from .definitions import Location

if TYPE_CHECKING:
    from .reader import Reader


_ALL_BYTES = bytes(range(256))
_EVENTS_WORTH_A_THREAD = 8192
# One type for all sizes, since ctypes makes a class for each.
_Memory = ctypes.c_char * (1 << 48)


def _distinct(values: bytes) -> bytes:
    """Many times quicker than a set."""
    return _ALL_BYTES.translate(None, _ALL_BYTES.translate(None, values))


def _copy_words(address: int, count: int) -> array[int]:
    words = array("Q")
    words.frombytes(memoryview(_Memory.from_address(address))[:8 * count])
    return words


class BufferedEventReader:
    """Gives (location, event) pairs in order of time. Call it with one or more locations to get
    only theirs."""

    def __init__(self, reader: Reader, locations: list[Location] | None = None) -> None:
        self.reader = reader
        self._locations = locations

    def __call__(self, locations: Location | Iterable[Location]) -> BufferedEventReader:
        chosen = [locations] if isinstance(locations, Location) else list(dict.fromkeys(locations))
        for location in chosen:
            if location not in self.reader._index_of:
                raise ValueError(f"{location!r} is not a location of this trace")
        return BufferedEventReader(self.reader, chosen)

    def _chosen(self) -> Iterable[Location]:
        return self.reader._index_of if self._locations is None else self._locations

    def __len__(self) -> int:
        """The number of events that the locations declare, which some tracers get wrong."""
        return sum(location.number_of_events for location in self._chosen())

    def __iter__(self) -> Iterator[Pair]:
        return itertools.chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[Iterator[Pair]]:
        trace = self.reader._open_trace()
        indices = [self.reader._index_of[location] for location in self._chosen()]
        merge = Handle("rks_merge_close", trace)
        trace.context.call("rks_merge_open", trace, (ctypes.c_uint32 * len(indices))(*indices),
                           ctypes.c_size_t(len(indices)), merge.out)
        rows_of = _native.function("rks_merge_rows", ctypes.c_void_p, ctypes.c_void_p,
                                   ctypes.c_uint8, ctypes.c_void_p)
        start, size = ctypes.c_void_p(), ctypes.c_size_t()
        pairs: list[Any] = [None] * 256
        read = _native.prepare("rks_merge_next", merge, ctypes.byref(start), ctypes.byref(size))
        reading = Ahead(read)
        while True:
            self.reader._open_trace()
            try:
                reading.finish()
            finally:
                trace.context.warn()
            if not size.value:
                return
            groups = ctypes.string_at(start, size.value)
            for group in _distinct(groups):
                rows = _copy_words(rows_of(merge, group, ctypes.byref(size)), size.value)
                pairs[group] = self.reader._converters[group](iter(rows))
            # All is copied, so the library may overwrite it.
            reading = Ahead(read)
            if len(groups) >= _EVENTS_WORTH_A_THREAD:
                reading.begin()
            yield map(next, map(pairs.__getitem__, groups))
