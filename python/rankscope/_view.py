"""Serves the viewer from this process, for a notebook."""

from __future__ import annotations

import atexit
import ctypes
import html
import os
import urllib.parse
from typing import Any, Sequence

from . import _native
from ._handles import Handle

# A notebook drops a cell's result while its frame is still on the screen, so these are kept here.
_serving: set[Viewer] = set()


class Viewer:
    """A server that runs until close(), or until Python ends. A notebook shows it in a frame."""

    def __init__(self, inputs: Sequence[_native.Paths], height: int,
                 options: dict[str, Any]) -> None:
        self._height = int(height)
        self._is_behind_proxy = bool(options.get("allow_host"))
        self._names = _native.paths(inputs)
        self._context = _native.Context({"embed": True, **_native.keywords(options)})
        self._server = Handle("rks_server_close", self._context)
        self._context.run("rks_server_start", self._context, self._names,
                          ctypes.c_size_t(len(self._names)), self._server.out)
        url_of = _native.function("rks_server_url", ctypes.c_char_p, ctypes.c_void_p)
        self.url: str = _native.text(url_of(self._server))
        _serving.add(self)

    def wait(self) -> None:
        """Returns once the inputs are converted, or raises why they could not be."""
        self._context.run("rks_server_wait", self._server)

    def close(self) -> None:
        _serving.discard(self)
        self._server.close()
        self._context.close()

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _address_for_browser(self) -> str:
        hub = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
        if not (hub and self._is_behind_proxy):
            return self.url
        parts = urllib.parse.urlsplit(self.url)
        return f"{hub.rstrip('/')}/proxy/{parts.port}{parts.path}"

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}>" if self._server else "<Viewer, closed>"

    def _repr_html_(self) -> str | None:
        if not self._server:
            return None
        address = html.escape(self._address_for_browser())
        return (f'<iframe src="{address}" title="rankscope viewer" allow="fullscreen" '
                f'style="width:100%;height:{self._height}px;border:0"></iframe>'
                f'<a href="{address}" target="_blank" rel="noreferrer">Open in a tab</a>')


def view(*inputs: _native.Paths, height: int = 720, **options: Any) -> Viewer:
    """Shows runs in the viewer. The options are those of `rankscope view`, with underscores.

    On JupyterHub, give the hub's name as `allow_host`: the frame then goes through its proxy.
    """
    return Viewer(inputs, height, options)


@atexit.register
def _close_all() -> None:
    for viewer in list(_serving):
        viewer.close()


def _disown() -> None:
    """A forked child has none of the servers' threads, and would wait for them for ever."""
    for viewer in _serving:
        viewer._server.forget()
    _serving.clear()


os.register_at_fork(after_in_child=_disown)
