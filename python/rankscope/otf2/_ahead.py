"""Lets the library work on another core while Python goes on."""

from __future__ import annotations

import contextlib
import os
import threading
from typing import Callable


class Ahead(threading.Thread):
    """A call that may begin before its result is needed."""

    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__(name="rankscope read-ahead")
        self._call = call
        self._begun = False
        self._failure: BaseException | None = None

    def begin(self) -> None:
        # Login nodes limit threads per user; finish() then makes the call itself.
        with contextlib.suppress(RuntimeError):
            self.start()
            self._begun = True

    def run(self) -> None:
        try:
            self._call()
        except BaseException as error:
            self._failure = error

    def finish(self) -> None:
        """Returns or raises as the call does."""
        if self._begun:
            self.join()
        else:
            self._call()
        if self._failure:
            raise self._failure


def _settle() -> None:
    """A child process must not inherit a call that is half done."""
    for thread in threading.enumerate():
        if isinstance(thread, Ahead) and thread.is_alive():
            thread.join()


os.register_at_fork(before=_settle)
