"""A whole trace as numpy columns."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Dict, Iterable

import numpy

from . import _native
from ._handles import TraceHandle

if TYPE_CHECKING:
    from .otf2.registry import DefinitionRegistry

Table = Dict[str, Any]

_native.library()  # As with rankscope.otf2, a missing library fails the import.


def _columns(table: dict[str, Any]) -> Table:
    """Indices become signed, so that "none" reads -1."""
    return {name: numpy.array(values, dtype=object) if isinstance(values, list)
            else numpy.frombuffer(values, "int32" if values.format == "I" else values.format)
            for name, values in table.items()}


class Trace:
    """Each table is a dict of equally long numpy arrays, as pandas.DataFrame() takes it.

    Times are seconds from the trace's origin. `location`, `region`, `communicator` and `metric`
    columns hold row numbers of the tables with those names.
    """

    def __init__(self, handle: TraceHandle) -> None:
        tables = {**handle.tables("rks_trace_definitions"), **handle.tables("rks_trace_tables")}
        self._records = tables["records"]
        self.complete: bool = not handle.context.damaged
        self.ticks_per_second: int = tables["clock"]["ticks_per_second"][0]
        self.origin: int = tables["clock"]["origin"][0]
        self.locations = _columns(tables["locations"])
        self.regions = _columns(tables["regions"])
        self.communicators = _columns(tables["communicators"])
        self.metrics = _columns(tables["metrics"])
        self.intervals = _columns(tables["intervals"])
        self.messages = _columns(tables["messages"])
        self.counters = _columns(tables["counters"])

    @functools.cached_property
    def definitions(self) -> DefinitionRegistry:
        """Every definition, as the objects of rankscope.otf2."""
        from .otf2._records import read_definitions
        return read_definitions(self._records).registry

    def __repr__(self) -> str:
        return (f"<Trace of {len(self.locations['id']):,} locations: "
                f"{len(self.intervals['start']):,} intervals, {len(self.messages['tag']):,} "
                f"messages, {len(self.counters['time']):,} counter samples>")


def open_trace(path: _native.Path, *, begin: float | str | None = None,
               end: float | str | None = None, ranks: str | Iterable[int] | None = None,
               align_clocks: bool = False, workers: int | None = None) -> Trace:
    """Reads an OTF2 trace, a PV3D file or any other input that has a timeline.

    `begin` and `end` are seconds, or texts such as "3ms". `ranks` is a list, or a text such as
    "0-15,32". A damaged input gives what can be read, with a DamageWarning.
    """
    if ranks is not None and not isinstance(ranks, str):
        ranks = ",".join(map(str, ranks))
    handle = TraceHandle(path, {"begin": begin, "end": end, "ranks": ranks, "workers": workers,
                                "align-clocks": align_clocks})
    try:
        return Trace(handle)
    finally:
        handle.close()
