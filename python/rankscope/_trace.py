"""A whole trace as numpy columns."""

from __future__ import annotations

import ctypes
import functools
import operator
import threading
from typing import TYPE_CHECKING, Any, Dict, Iterable

import numpy

from . import _native
from ._handles import TraceHandle

if TYPE_CHECKING:
    import pandas

    from .otf2.registry import DefinitionRegistry

Table = Dict[str, Any]

_TABLES = ("intervals", "messages", "counters", "waits", "critical_path", "time_profile",
           "locations", "regions", "communicators", "metrics", "wait_kinds")
# For a column of row numbers: the column that table() adds, and its source's table and column.
_LOOKUPS = {"location": ("rank", "locations", "rank"),
            "region": ("name", "regions", "name"),
            "metric": ("name", "metrics", "name"),
            "kind": ("kind", "wait_kinds", "key"),
            "cause_location": ("cause_rank", "locations", "rank"),
            "cause_region": ("cause_name", "regions", "name")}

_native.library()  # As with rankscope.otf2, a missing library fails the import.


def _columns(table: dict[str, Any]) -> Table:
    """Indices become signed, so that "none" reads -1."""
    return {name: numpy.array(values, dtype=object) if isinstance(values, list)
            else numpy.frombuffer(values, "int32" if values.format == "I" else values.format)
            for name, values in table.items()}


def _looked_up(values: Any, rows: Any) -> Any:
    """values[rows], where the row -1 gives -1 for numbers and a missing value for texts."""
    missing: Any = None if values.dtype == object else -1
    return numpy.append(values, missing)[rows]


class Trace:
    """Each table is a dict of equally long numpy arrays, as pandas.DataFrame() takes it.

    Times are seconds from the trace's origin. `location`, `region`, `communicator` and `metric`
    columns hold row numbers of the tables with those names. The analyses are made when they
    are first used, so the input stays open until close(), or until the Trace is collected.
    """

    def __init__(self, handle: TraceHandle) -> None:
        tables = {**handle.tables("rks_trace_definitions"), **handle.tables("rks_trace_tables")}
        self._handle = handle
        self._lock = threading.RLock()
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

    def _analyse(self, function: str, *arguments: Any) -> dict[str, Table]:
        with self._lock:
            if not self._handle:
                raise _native.UsageError("the trace is closed; open it again")
            try:
                tables = self._handle.tables(function, *arguments)
            except KeyboardInterrupt:
                self.close()
                raise
            self.complete = not self._handle.context.damaged
        return {name: _columns(table) for name, table in tables.items()}

    @functools.cached_property
    def _waiting(self) -> dict[str, Table]:
        return self._analyse("rks_trace_waits")

    @property
    def waits(self) -> Table:
        """Every wait, with the location and the call that it waited for."""
        return self._waiting["waits"]

    @property
    def wait_kinds(self) -> Table:
        return self._waiting["wait_kinds"]

    @property
    def critical_path(self) -> Table:
        """The chain of work that decided the run's length, in order of time."""
        return self._waiting["critical_path"]

    def time_profile(self, bins: int = 100) -> Table:
        """The exclusive time of each region in each of `bins` equal parts of the run."""
        # The library refuses both ends, where ctypes would wrap around.
        count = min(max(operator.index(bins), 0), 0xFFFFFFFF)
        return self._analyse("rks_trace_time_profile", ctypes.c_uint32(count))["profile"]

    def table(self, name: str, **arguments: Any) -> pandas.DataFrame:
        """A table as a DataFrame, with the names and ranks that its row numbers stand for."""
        import pandas
        if name not in _TABLES:
            raise KeyError(f"a trace has no table {name!r}; it has {', '.join(_TABLES)}")
        source = getattr(self, name)
        columns = dict(source(**arguments) if callable(source) or arguments else source)
        for column, (added, table, field) in _LOOKUPS.items():
            if column in columns:
                columns[added] = _looked_up(getattr(self, table)[field], columns[column])
        return pandas.DataFrame(columns)

    def close(self) -> None:
        """Lets go of the input. The tables that were made stay valid."""
        with self._lock:
            self._handle.close()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (f"<Trace of {len(self.locations['id']):,} locations: "
                f"{len(self.intervals['start']):,} intervals, {len(self.messages['tag']):,} "
                f"messages, {len(self.counters['time']):,} counter samples>")


def open_trace(path: _native.Paths, *, begin: float | str | None = None,
               end: float | str | None = None, ranks: str | Iterable[int] | None = None,
               align_clocks: bool = False, raw_clocks: bool = False, workers: int | None = None,
               **options: Any) -> Trace:
    """Reads an OTF2 trace, a recording or any other input that has a timeline.

    `path` may be a list of the files of one run. `begin` and `end` are seconds, or texts such as
    "3ms". `ranks` is a list, or a text such as "0-15,32". Clocks that disagree are aligned, unless
    `raw_clocks` is set. A damaged input gives what can be read, with a DamageWarning.
    """
    options.update(begin=begin, end=end, ranks=ranks, workers=workers, align_clocks=align_clocks,
                   raw_clocks=raw_clocks)
    return Trace(TraceHandle(path, _native.keywords(options)))
