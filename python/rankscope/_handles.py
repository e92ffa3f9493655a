"""The library's handles, and the arrays that it hands over."""

from __future__ import annotations

import ctypes
from typing import Any, Iterator, Mapping

from . import _native


class Handle:
    """A pointer that the library fills. It keeps `owner` alive, and is closed at the latest when it
    is collected."""

    def __init__(self, closer: str, owner: object = None) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self._owner = owner
        self._close = _native.function(closer, None, ctypes.c_void_p)

    @property
    def out(self) -> Any:
        return ctypes.byref(self._as_parameter_)

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def close(self) -> None:
        if self:
            self._close(self)
            self.forget()

    def forget(self) -> None:
        self._as_parameter_ = ctypes.c_void_p()

    __del__ = close


class _Vector(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("format", ctypes.c_char), ("size", ctypes.c_size_t),
                ("items", ctypes.c_void_p)]


def _each_vector(vectors: Handle) -> Iterator[_Vector]:
    vector_at = _native.function("rks_vectors_at", ctypes.POINTER(_Vector), ctypes.c_void_p,
                                 ctypes.c_size_t)
    index = 0
    while vector := vector_at(vectors, index):
        yield vector.contents
        index += 1


def tables(context: _native.Context, function: str, *arguments: Any,
           is_long: bool = False) -> dict[str, dict[str, Any]]:
    """The rks_vectors that a function makes. Each column is a list of texts, or a memoryview that
    owns the library's memory."""
    vectors = Handle("rks_vectors_close")
    (context.run if is_long else context.call)(function, *arguments, vectors.out)
    found: dict[str, dict[str, Any]] = {}
    for vector in _each_vector(vectors):
        table, column = vector.name.decode().split(".")
        holder = ctypes.c_ubyte * vector.size
        memory: Any = holder.from_address(vector.items) if vector.size else holder()
        memory.owner = vectors
        found.setdefault(table, {})[column] = (
            _native.text(bytes(memory)).split("\0")[:-1] if vector.format == b"s"
            else memoryview(memory).cast("B").cast(vector.format.decode()))
    return found


class TraceHandle(Handle):
    """An open rks_trace with its context."""

    def __init__(self, path: _native.Paths, options: Mapping[str, object] | None = None) -> None:
        super().__init__("rks_trace_close")
        self.context = _native.Context(options)
        names = _native.paths([path])
        self.context.run("rks_trace_open_run", self.context, names, ctypes.c_size_t(len(names)),
                         self.out)

    def tables(self, function: str, *arguments: Any) -> dict[str, dict[str, Any]]:
        return tables(self.context, function, self, *arguments, is_long=True)
