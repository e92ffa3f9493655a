"""Writes the events of one location."""

from __future__ import annotations

import ctypes
import operator
from array import array
from typing import TYPE_CHECKING, Any, Callable

from . import _schema, _values, events
from .attribute_list import AttributeList
from .definitions import Location
from .error import TraceWriterError

if TYPE_CHECKING:
    from .writer import Writer

_BUFFERED_WORDS = 1 << 16


def _words_of(event: events._Event, registry: Any) -> list[int]:
    layout, strings = event._layout, registry.strings
    words = [layout.kind, operator.index(event.time)]
    for name, field in zip(event._names, layout.fields):
        words.append(_values.encode(field.type, getattr(event, name), strings))
    if layout.items:
        items = getattr(event, event._names[-1])
        words.append(len(items))
        if layout.name != "Metric":
            words += [_values.encode(layout.items[0].type, item, strings) for item in items]
        elif len(items) != len(event.metric.members):
            raise TraceWriterError(f"{event.metric!r} takes {len(event.metric.members)} values")
        else:
            for member, value in zip(event.metric.members, items):
                words += _values.encode_typed(member.value_type, value, strings)
    return words + (AttributeList(registry, event.attributes)._words if event.attributes else [0])


class EventWriter:
    """It has a method for each kind of event, such as `enter(time, region)`."""

    def __init__(self, archive: Writer, location: Location) -> None:
        self._archive = archive
        self._location = location
        self._words = array("Q")
        self._count = 0
        self._first_time: int | None = None
        self._last_time = 0
        self._is_closed = False

    def write(self, event: events._Event) -> None:
        if self._is_closed:
            raise TraceWriterError(f"the writer of {self._location!r} is closed")
        words = _words_of(event, self._archive.definitions)
        if not self._last_time <= words[1] < 1 << 64:
            raise TraceWriterError(f"the time {words[1]} cannot follow {self._last_time} on "
                                   f"{self._location!r}")
        self._words.extend(words)
        self._count += 1
        self._last_time = words[1]
        if self._first_time is None:
            self._first_time = words[1]
            self._archive._note_start()
        if len(self._words) >= _BUFFERED_WORDS:
            self._flush(is_last=False)

    __call__ = write

    def _flush(self, is_last: bool) -> None:
        words, self._words = self._words, array("Q")
        self._archive._call("rks_trace_write_events", ctypes.c_uint64(self._location._ref),
                            words.tobytes(), ctypes.c_size_t(len(words)), ctypes.c_bool(is_last))

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._flush(is_last=True)

    if TYPE_CHECKING:
        def __getattr__(self, name: str) -> Callable[..., None]: ...


def _method(kind: type[events._Event]) -> Callable[..., None]:
    def write(self: EventWriter, *args: Any, **kwargs: Any) -> None:
        self.write(kind(*args, **kwargs))
    write.__doc__ = f"Writes {kind.__name__}{kind.__signature__}."
    return write


for _kind in events._BY_KIND.values():
    setattr(EventWriter, _schema.snake(_kind.__name__), _method(_kind))
