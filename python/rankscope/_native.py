"""The bridge to librankscope: its errors become exceptions and its warnings Python's.

    with Context({"workers": 2}) as context:
        context.call("rks_export", context, path(source), b"csv", path(output))

Arguments are ctypes values, bytes, None or a Context. A bare Python int would be passed as a C
int, so wrap each integer in its ctypes type.
"""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import warnings
from typing import Any, Callable, Iterable, Mapping, Union

from ._ahead import Ahead

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Paths = Union[Path, Iterable[Path]]

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


class Error(Exception):
    """The base of all that the library raises, apart from MemoryError."""


class UsageError(Error, ValueError):
    """An argument or option is wrong."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class FormatError(Error, ValueError):
    """An input is not what it should be, or is past a stated limit."""


class InputWarning(UserWarning):
    """Something in an input deserves a look."""


class DamageWarning(InputWarning):
    """An input is damaged, so the result is incomplete."""


# By rks_status.
_EXCEPTIONS: dict[int, type[Exception]] = {
    1: UsageError, 2: FileError, 3: FormatError, 4: FormatError, 5: MemoryError}


class _Failure(ctypes.Structure):
    _fields_ = [("status", ctypes.c_int), ("message", ctypes.c_char * 1020)]


_WarningListener = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    """The library named by RANKSCOPE_LIBRARY, else the package's, else the checkout's."""
    chosen = os.environ.get("RANKSCOPE_LIBRARY")
    if chosen:
        return ctypes.CDLL(chosen)
    build = os.path.join(os.path.dirname(os.path.dirname(_PACKAGE)), "build")
    for folder in (_PACKAGE, build):
        candidate = os.path.join(folder, "librankscope.so")
        if os.path.exists(candidate):
            return ctypes.CDLL(candidate)
    raise ImportError(f"librankscope.so is in neither {_PACKAGE} nor {build}; install the package "
                      "with pip, or set RANKSCOPE_LIBRARY to the library's path")


@functools.lru_cache(maxsize=None)
def function(name: str, result: Any, *arguments: Any) -> Any:
    """A function of the library with this ctypes signature, for those that cannot fail."""
    found = library()[name]
    found.restype, found.argtypes = result, arguments
    return found


def prepare(name: str, *arguments: Any) -> Callable[[], None]:
    """What call() does, ready to be done many times."""
    failure = _Failure()
    target, arguments = getattr(library(), name), (*arguments, ctypes.byref(failure))

    def prepared() -> None:
        if status := target(*arguments):
            raise _EXCEPTIONS.get(status, Error)(failure.message.decode(errors="replace"))

    return prepared


def call(name: str, *arguments: Any) -> None:
    """Calls a function that returns rks_status and takes an rks_error last, which is added."""
    prepare(name, *arguments)()


def path(value: Path) -> bytes:
    """A path as the library takes it."""
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise UsageError(f"the path {value!r} holds a NUL")
    return encoded


def paths(inputs: Iterable[Paths]) -> ctypes.Array[ctypes.c_char_p]:
    """A C array of paths. Each input is one path or several."""
    names = [path(name) for given in inputs
             for name in ([given] if isinstance(given, (str, bytes, os.PathLike)) else given)]
    return (ctypes.c_char_p * len(names))(*names)


def keywords(given: Mapping[str, Any]) -> dict[str, object]:
    """Keyword arguments as the options of a Context."""
    options = {name.replace("_", "-"): value for name, value in given.items()}
    ranks = options.get("ranks")
    if isinstance(ranks, Iterable) and not isinstance(ranks, str):
        options["ranks"] = ",".join(map(str, ranks))
    return options


def text(value: bytes) -> str:
    """A name from an input. Bytes that are not UTF-8 survive, as they do in file names."""
    return value.decode(errors="surrogateescape")


def version() -> str:
    return text(function("rks_version", ctypes.c_char_p)())


def _levels_to_user() -> int:
    """The stack level at which a warning points to the user's code, not to this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE + os.sep):
        level, frame = level + 1, frame.f_back
    return level


class Context:
    """An rks_context, for one job at a time. Close it after every handle that was opened with it.

    Options are named as on the command line; True turns a switch on, None leaves one out, and a
    list gives an option several times.
    """

    def __init__(self, options: Mapping[str, object] | None = None) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self._close = function("rks_context_close", None, ctypes.c_void_p)
        self._raised: list[BaseException] = []
        # Warnings wait for the call to return, since a filter may turn them into exceptions.
        messages: list[bytes] = []
        self._messages = messages
        self._on_warning = _WarningListener(lambda _, message: messages.append(message))
        call("rks_context_open", ctypes.byref(self._as_parameter_))
        function("rks_context_on_warning", None, ctypes.c_void_p, _WarningListener,
                 ctypes.c_void_p)(self, self._on_warning, None)
        for name, values in (options or {}).items():
            for value in values if isinstance(values, (list, tuple)) else [values]:
                self._set(name, value)

    def _set(self, name: str, value: object) -> None:
        if value is not None and value is not False:
            given = value if isinstance(value, (bytes, os.PathLike)) else str(value)
            call("rks_context_set", self, name.encode(), None if value is True else path(given))

    @property
    def damaged(self) -> bool:
        """Whether a job met damaged input."""
        return bool(function("rks_context_damaged", ctypes.c_bool, ctypes.c_void_p)(self))

    def call(self, name: str, *arguments: Any) -> None:
        """Like call(), and then issues the library's warnings."""
        self._perform(prepare(name, *arguments))

    def run(self, name: str, *arguments: Any) -> None:
        """The same for a long job. Ctrl-C ends it, and leaves the context of no further use."""
        self._perform(functools.partial(self._interruptibly, prepare(name, *arguments)))

    def _interruptibly(self, job: Callable[[], None]) -> None:
        # Python handles signals only between calls of C, so another thread makes the call.
        ahead = Ahead(job)
        try:
            ahead.begin()
            ahead.finish()
        except BaseException:
            if ahead.is_running:
                function("rks_context_cancel", None, ctypes.c_void_p)(self)
                ahead.settle()
            raise

    def _perform(self, job: Callable[[], None]) -> None:
        if not self._as_parameter_:
            raise UsageError("the file is closed")
        try:
            job()
        except Error:
            if not self._raised:
                raise
        finally:
            self.warn()
        if self._raised:
            raise self._raised.pop()

    def listener(self, receive: Callable[..., None], *arguments: Any) -> Any:
        """A C listener `bool (*)(void *user, arguments...)` that hands on to `receive`.

        If that raises, the listener returns false and call() raises the same exception.
        """
        raised = self._raised

        def guarded(_: object, *values: object) -> bool:
            try:
                receive(*values)
            except BaseException as error:
                raised.append(error)
            return not raised

        return ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, *arguments)(guarded)

    def warn(self) -> None:
        """Issues the library's warnings so far. Another thread may be adding more."""
        messages = self._messages[:]
        del self._messages[:len(messages)]
        for message in messages:
            warnings.warn(message.decode(errors="replace"),
                          DamageWarning if self.damaged else InputWarning, _levels_to_user())

    def close(self) -> None:
        if self._as_parameter_:
            self._close(self)
            self._as_parameter_ = ctypes.c_void_p()

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()
