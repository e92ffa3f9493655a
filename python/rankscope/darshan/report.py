"""PyDarshan's DarshanReport: a whole log in memory."""

from __future__ import annotations

import copy
import datetime
import json
import logging
import re
from typing import Any, Iterator, Optional, Sequence

import numpy as np

from .._native import Path
from . import _abi, _shapes
from ._collection import DarshanRecordCollection, DarshanReportJSONEncoder
from ._log import Log, Rows
from ._shapes import Record
from ._text import print_facts, printable
from .backend import cffi_backend as backend
from .backend._handle import LogDict, handle_of, records_of
from .datatypes.heatmap import Heatmap
from .experimental import aggregators, operations, timelines

__all__ = ["DarshanRecordCollection", "DarshanReport", "DarshanReportJSONEncoder",
           "ModuleNotInDarshanLog"]

Patterns = Optional[Sequence[str]]

HEATMAP_LAYERS = {16592106915301738621: "POSIX", 3668870418325792824: "MPIIO",
                  3989511027826779520: "STDIO", 1597927878319380788: "DFS",
                  4131494093108637317: "DAOS"}

_logger = logging.getLogger(__name__)


class ModuleNotInDarshanLog(ValueError):
    pass


def filter_names(names: dict[int, str], patterns: Patterns, mode: str) -> dict[int, str]:
    """The names that match some pattern ("include") or none ("exclude")."""
    if not patterns:
        return names
    if mode not in ("include", "exclude"):
        raise RuntimeError(f"filter_mode is 'include' or 'exclude', not {mode!r}")
    searches = [re.compile(pattern).search for pattern in patterns]
    return {id_: name for id_, name in names.items()
            if any(search(name) for search in searches) == (mode == "include")}


def named_rows(rows: Rows, names: dict[int, str]) -> Rows:
    named = list(map(names.__contains__, rows["id"].tolist()))
    return rows if all(named) else np.compress(named, rows)


def _counter_names(mod: str) -> Record:
    if mod in _abi.NOT_GENERIC:
        return {"counters": list(_abi.int_names(mod))} if mod == "LUSTRE" else {}
    return {key: list(_shapes.names_of(mod, key)) for key in ("counters", "fcounters")}


class DarshanReport:
    """Records whose id has no name, or a name that the filter rejects, are left out."""

    log: LogDict | None = None

    agg_ioops = aggregators.agg_ioops
    create_sankey = aggregators.create_sankey
    create_time_summary = aggregators.create_time_summary
    mod_agg_iohist = aggregators.mod_agg_iohist
    name_records_summary = aggregators.name_records_summary
    print_module_records = aggregators.print_module_records
    records_as_dict = aggregators.records_as_dict
    summarize = aggregators.summarize
    create_dxttimeline = timelines.create_dxttimeline
    create_timeline = timelines.create_timeline
    filter = operations.filter
    merge = __add__ = operations.merge
    rebase_timestamps = operations.rebase_timestamps
    reduce = operations.reduce

    def __init__(self, filename: Path | None = None, dtype: str = "numpy", start_time: Any = None,
                 end_time: Any = None, automatic_summary: bool = False, read_all: bool = True,
                 filter_patterns: Patterns = None, filter_mode: str = "exclude") -> None:
        self.filename, self.dtype, self.automatic_summary = filename, dtype, automatic_summary
        self.start_time: Any = start_time or float("inf")  # a datetime once a log is open
        self.end_time: Any = end_time or float("-inf")
        self.timebase: datetime.datetime | None = None  # what the records' timestamps count from
        self.provenance_enabled = True
        self.provenance_graph: list[tuple[Any, ...]] = []
        self.provenance_reports: dict[Any, None] = {}
        self.metadata: Record = {}
        self.records: dict[str, Any] = {}
        self.summary: Record = {}
        self.modules: dict[str, Record] = {}
        self.counters: dict[str, Record] = {}
        self.name_records: dict[int, str] = {}
        self.name_records_read = False
        self.mounts: list[tuple[str, str]] = []
        self.heatmaps: dict[str | int, Heatmap] = {}
        self.data: Record = {"version": 1, "metadata": self.metadata, "records": self.records,
                             "summary": self.summary, "modules": self.modules,
                             "counters": self.counters, "name_records": self.name_records}
        if filename:
            self.open(filename, read_all, filter_patterns, filter_mode)

    def open(self, filename: Path, read_all: bool = False, filter_patterns: Patterns = None,
             filter_mode: str = "exclude") -> None:
        self.filename, self.log = filename, backend.log_open(filename)
        if not self.log["handle"]:
            raise RuntimeError(f"Failed to open file. {self.log['handle'].failure}")
        self.read_metadata()
        if read_all:
            self.read_all(filter_patterns=filter_patterns, filter_mode=filter_mode)

    def _open_log(self) -> tuple[LogDict, Log]:
        opened = handle_of(self.log).log if self.log else None
        if self.log is None or opened is None:
            raise ValueError("the report has no open log")
        return self.log, opened

    def read_metadata(self) -> None:
        log, _ = self._open_log()
        job = backend.log_get_job(log)
        self.metadata.update(job=job, exe=backend.log_get_exe(log))
        self.start_time = datetime.datetime.fromtimestamp(job["start_time_sec"])
        self.end_time = datetime.datetime.fromtimestamp(job["end_time_sec"])
        self.timebase = self.start_time + datetime.timedelta(seconds=job["start_time_nsec"] / 1e9)
        self.mounts = self.data["mounts"] = backend.log_get_mounts(log)
        self.modules = self.data["modules"] = backend.log_get_modules(log)

    def read_name_records(self, filter_patterns: Patterns = None,
                          filter_mode: str = "exclude") -> None:
        names = backend.log_get_name_records(self._open_log()[0])
        self.name_records = filter_names(names, filter_patterns, filter_mode)
        self.data["name_records"], self.name_records_read = self.name_records, True

    def _load(self, mod: str, dtype: str | None, patterns: Patterns, mode: str,
              refresh_names: bool) -> None:
        _, log = self._open_log()
        dtype = dtype or self.dtype
        if refresh_names or not self.name_records_read:
            self.read_name_records(patterns, mode)
        stored: Any
        if mod in _abi.NOT_GENERIC:
            stored = log.raws(mod)
            if mod not in _abi.AUTOPERF:
                stored.heads = named_rows(stored.heads, self.name_records)
        else:
            stored = named_rows(log.rows(mod), self.name_records)
        self.counters[mod] = _counter_names(mod)
        self.modules[mod]["num_records"] = len(stored)
        self.records[mod] = DarshanRecordCollection(mod, stored=stored, dtype=dtype,
                                                    threads=mod in log.with_threads)
        # With pandas, PyDarshan joins all records into one.
        if dtype == "pandas" and mod == "LUSTRE":
            table = _shapes.component_frame([_shapes.lustre(raw, "numpy") for raw in stored])
            self.records[mod] = [{"rank": -1, "id": -1,
                                  "components": table.set_axis([0] * len(table), axis=0)}]
        elif dtype == "pandas" and mod not in _abi.NOT_GENERIC:
            self.records[mod] = [{"rank": -1, "id": -1, **_shapes.row_frames(stored, mod)}]

    def _offers(self, mod: str, supported: Sequence[str], warnings: bool) -> bool:
        if warnings and mod not in self.modules:
            _logger.warning("The log has no module %s, so nothing is read", mod)
        elif warnings and mod not in supported:
            _logger.warning("Unsupported module: %s; this method reads %s", mod,
                            " and ".join(supported))
        return mod in supported and mod in self.modules

    def read_all(self, dtype: str | None = None, filter_patterns: Patterns = None,
                 filter_mode: str = "exclude") -> None:
        self.read_all_generic_records(True, True, dtype, filter_patterns, filter_mode)
        for mod in *_abi.DXT, "LUSTRE", *_abi.AUTOPERF:
            if mod in self.modules:
                self._load(mod, dtype, filter_patterns, filter_mode, False)
        if "HEATMAP" in self.modules:
            self.read_all_heatmap_records()

    def read_all_generic_records(self, counters: bool = True, fcounters: bool = True,
                                 dtype: str | None = None, filter_patterns: Patterns = None,
                                 filter_mode: str = "exclude") -> None:
        for mod in self.modules:
            self.mod_read_all_records(mod, dtype, False, filter_patterns, filter_mode)

    def read_all_dxt_records(self, reads: bool = True, writes: bool = True,
                             dtype: str | None = None, filter_patterns: Patterns = None,
                             filter_mode: str = "exclude") -> None:
        for mod in _abi.DXT:
            self.mod_read_all_dxt_records(mod, dtype, False, reads, writes, filter_patterns,
                                          filter_mode)

    def read_all_heatmap_records(self) -> None:
        if "HEATMAP" not in self.modules:
            raise ModuleNotInDarshanLog("HEATMAP")
        self.heatmaps = {}
        for raw in self._open_log()[1].raws("HEATMAP"):
            layer: str | int = HEATMAP_LAYERS.get(raw.id, raw.id)
            self.heatmaps.setdefault(layer, Heatmap(layer)).add_record(_shapes.heatmap(raw))

    def mod_read_all_records(self, mod: str, dtype: str | None = None, warnings: bool = True,
                             filter_patterns: Patterns = None, filter_mode: str = "exclude",
                             refresh_names: bool = False) -> None:
        if mod in _abi.NOT_GENERIC:
            if warnings:
                _logger.warning("Currently unsupported: %s has a method of its own", mod)
        elif mod in self.modules:
            self._load(mod, dtype, filter_patterns, filter_mode, refresh_names)
        else:
            raise ModuleNotInDarshanLog(f"mod {mod} is not available: the log has no such module")

    def mod_read_all_dxt_records(self, mod: str, dtype: str | None = None, warnings: bool = True,
                                 reads: bool = True, writes: bool = True,
                                 filter_patterns: Patterns = None, filter_mode: str = "exclude",
                                 refresh_names: bool = False) -> None:
        if self._offers(mod, _abi.DXT, warnings):
            self._load(mod, dtype, filter_patterns, filter_mode, refresh_names)

    def mod_read_all_lustre_records(self, dtype: str | None = None, warnings: bool = True,
                                    filter_patterns: Patterns = None, filter_mode: str = "exclude",
                                    refresh_names: bool = False) -> None:
        if self._offers("LUSTRE", ("LUSTRE",), warnings):
            self._load("LUSTRE", dtype, filter_patterns, filter_mode, refresh_names)

    def mod_read_all_apmpi_records(self, mod: str = "APMPI", dtype: str | None = None,
                                   warnings: bool = True, refresh_names: bool = False) -> None:
        if self._offers(mod, _abi.AUTOPERF, warnings):
            self._load(mod, dtype, None, "exclude", refresh_names)

    def mod_read_all_apxc_records(self, mod: str = "APXC", dtype: str | None = None,
                                  warnings: bool = True, refresh_names: bool = False) -> None:
        self.mod_read_all_apmpi_records(mod, dtype, warnings, refresh_names)

    def mod_records(self, mod: str, dtype: str = "numpy",
                    warnings: bool = True) -> Iterator[Record]:
        """A module's records one at a time, without keeping them."""
        _, log = self._open_log()
        if mod not in self.modules:
            return
        self.counters[mod] = _counter_names(mod)
        for stored in records_of(log, mod):
            yield _shapes.shaped(stored, mod, dtype, mod in log.with_threads)

    def info(self, metadata: bool = False) -> None:
        facts = {"Filename": self.filename, "Executable": self.metadata.get("exe"),
                 "Times": f"{self.start_time} to {self.end_time}"}
        job = self.metadata.get("job", {})
        if job:
            facts.update({"Run time": f"{job['run_time']:.4f} (s)", "Processes": job["nprocs"],
                          "JobID": job["jobid"], "UID": job["uid"],
                          "Modules in Log": list(self.modules)})
        facts.update({"Loaded Records": {mod: len(found) for mod, found in self.records.items()},
                      "Name Records": len(self.name_records), "Darshan/Hints": job.get("metadata"),
                      "DarshanReport": f"id({id(self)})"})
        print_facts(facts, 16)
        if metadata:
            for key, value in job.items():
                print(f"metadata['job']['{key}'] = {value}")
            if "exe" in self.metadata:
                print(f"metadata['exe'] = {printable(self.metadata['exe'])}")

    def to_dict(self) -> Record:
        """`data` with the records as plain lists. The report's dtype must not be 'pandas'."""
        plain: Record = copy.deepcopy({**self.data, "records": None})
        plain["records"] = {mod: found.to_list() for mod, found in self.records.items()}
        return plain

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), cls=DarshanReportJSONEncoder)

    def __getstate__(self) -> Record:
        """A copy or pickle holds what was read, but not the open file."""
        return {**self.__dict__, "log": None}

    def __enter__(self) -> DarshanReport:
        return self

    def __exit__(self, *_: object) -> None:
        if self.log is not None:
            backend.log_close(self.log)
        self.log = None

    def __del__(self) -> None:
        """Scripts call this to let go of the file, which closes when nothing else holds it."""
        self.log = None
