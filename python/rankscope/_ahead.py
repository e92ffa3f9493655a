"""Lets the library work on another core while Python goes on."""

from __future__ import annotations

import contextlib
import os
import threading
from typing import Callable


class Ahead(threading.Thread):
    """A call that may begin before its result is needed."""

    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__(name="rankscope")
        self._call = call
        self._begun = False
        # An interrupted join() may take a running thread for finished.
        self._returned = threading.Event()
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
        self._returned.set()

    @property
    def is_running(self) -> bool:
        return self.ident is not None and not self._returned.is_set()

    def settle(self) -> None:
        """Waits for the call through any Ctrl-C, since it uses what the caller is about to free."""
        while self.is_running:
            with contextlib.suppress(KeyboardInterrupt):
                self._returned.wait()

    def finish(self) -> None:
        """Returns or raises as the call does."""
        if self._begun:
            self._returned.wait()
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
