"""An open log and its readers. All that they return outlives them."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._handles import tables
from .._native import FormatError, Path, UsageError, function, text
from . import _abi
from ._raws import Raws

Rows = NDArray[Any]

_BATCH = 8192  # large enough for numpy to ask for huge pages


class DamagedLogError(FormatError, RuntimeError):
    """What was asked for lies in a cut or corrupt part of the log."""


class Log:
    """A Darshan log of any version. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self._handle = c_void_p()
        self._lock = threading.RLock()
        self._readers: set[Reader] = set()
        # Looked up now, as a finaliser may run at any moment.
        self._close = function("rks_darshan_close", None, c_void_p)
        self._close_reader = function("rks_darshan_reader_close", None, c_void_p)
        self._context = _native.Context()
        self.path = os.fsdecode(path)
        self._context.call("rks_darshan_open", self._context, _native.path(path),
                           byref(self._handle))

        job = function("rks_darshan_job_of", POINTER(_abi.Job), c_void_p)(self._handle)[0]
        notes = (line.split("=", 1) for line in text(job.metadata).split("\n") if "=" in line)
        self.job: dict[str, Any] = {
            "uid": job.uid, "start_time_sec": job.start_s, "start_time_nsec": job.start_ns,
            "end_time_sec": job.end_s, "end_time_nsec": job.end_ns, "nprocs": job.nprocs,
            "jobid": job.jobid, "run_time": job.run_time, "log_ver": text(job.format),
            "metadata": dict(notes)}
        self.exe = text(job.exe)
        self.mounts = [(text(job.mounts[i].path), text(job.mounts[i].type))
                       for i in range(job.mount_count)]
        self.head_damaged: bool = job.damaged

        self.modules: dict[str, dict[str, Any]] = {}
        self.with_threads: set[str] = set()
        region_of = function("rks_darshan_region_of", POINTER(_abi.Region), c_void_p, c_int)
        for index, module in enumerate(_abi.module_names()):
            region = region_of(self._handle, index)[0]
            if region.readable:
                self.modules[module] = {"len": region.stored_bytes, "ver": region.version,
                                        "idx": index, "partial_flag": region.incomplete}
            if region.thread_ids:
                self.with_threads.add(module)

    def check_open(self) -> None:
        if not self._handle:
            raise UsageError(f"{self.path} is closed")

    def names(self, allow_damage: bool = False) -> dict[int, str]:
        """Record id to name, in file order."""
        with self._lock:
            self.check_open()
            if self.head_damaged and not allow_damage:
                raise DamagedLogError(f"{self.path}: the job data or the file names are damaged")
            count = c_size_t()
            pairs = function("rks_darshan_names", c_void_p, c_void_p, c_void_p)(
                self._handle, byref(count))
            if not count.value:
                return {}
            # Two strided slices are several times faster than a struct for each name.
            ids = ctypes.cast(pairs, POINTER(c_uint64))[0:2 * count.value:2]
            texts: Any = ctypes.cast(pairs, POINTER(c_char_p))[1:2 * count.value:2]
            return dict(zip(ids, map(str, texts, repeat("utf-8"), repeat("surrogateescape"))))

    def rows(self, module: str, allow_damage: bool = False) -> Rows:
        """All records of a module with counters, as one structured array."""
        with Reader(self, module, allow_damage) as reader:
            rows, batches = reader.rows(_BATCH), []
            while len(batch := reader.rows(_BATCH)):
                batches.append(batch.view("u1"))
        if batches:  # Joining plain bytes is much faster than joining structured arrays.
            rows = np.concatenate([rows.view("u1"), *batches]).view(rows.dtype)
        return rows

    def raws(self, module: str, allow_damage: bool = False) -> Raws:
        """All records of any other module."""
        with Reader(self, module, allow_damage) as reader:
            return reader.raws()

    def close(self) -> None:
        with self._lock:
            for reader in list(self._readers):
                reader.close()
            self._close(self._handle)
            self._handle = c_void_p()

    def __enter__(self) -> Log:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._handle:
            self.close()


class Reader:
    """One pass over a module. Closing the log closes it too."""

    def __init__(self, log: Log, module: str, allow_damage: bool = False) -> None:
        self._log, self._module, self._allow_damage = log, module, allow_damage
        self._handle = c_void_p()
        with log._lock:
            log.check_open()
            log._context.call("rks_darshan_reader_open", log._handle,
                              c_int(_abi.module_index(module)), byref(self._handle))
            log._readers.add(self)

    def _check_open(self) -> None:
        if not self._handle:
            raise UsageError(f"{self._log.path} is closed")

    def _check_end(self) -> None:
        damage = function("rks_darshan_reader_damage", c_char_p, c_void_p)(self._handle)
        if damage and not self._allow_damage:
            raise DamagedLogError(
                f"{self._log.path}: the {self._module} module is damaged: {text(damage)}")

    def rows(self, most: int) -> Rows:
        """The next rows; none at the end."""
        rows, count = np.empty(most, _abi.row_type(self._module)), c_size_t()
        with self._log._lock:
            self._check_open()
            self._log._context.call("rks_darshan_next_rows", self._handle,
                                    c_void_p(rows.ctypes.data), c_size_t(most), byref(count))
            if not count.value:
                self._check_end()
        rows.resize(count.value, refcheck=False)
        return rows

    def raws(self, most: int = sys.maxsize) -> Raws:
        """The next records; none at the end."""
        with self._log._lock:
            self._check_open()
            found = tables(self._log._context, "rks_darshan_next_packed", self._handle,
                           c_size_t(most))["records"]
            raws = Raws(self._module, np.frombuffer(found["heads"], _abi.HEAD),
                        np.frombuffer(found["parts"], np.uint8))
            # Damage can lie inside the last DXT record.
            if not raws or most == sys.maxsize or self._module in _abi.DXT:
                self._check_end()
        return raws

    def close(self) -> None:
        with self._log._lock:
            self._log._readers.discard(self)
            self._log._close_reader(self._handle)
            self._handle = c_void_p()

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def accumulate(rows: Rows, module: str, nprocs: int) -> tuple[_abi.Totals, Rows]:
    """The derived metrics of some rows, and one row that sums them up."""
    rows = np.ascontiguousarray(rows, _abi.row_type(module))
    accumulator, totals, summary = c_void_p(), _abi.Totals(), np.zeros(1, rows.dtype)
    _native.call("rks_darshan_accumulator_open", c_int(_abi.module_index(module)), c_int64(nprocs),
                 byref(accumulator))
    try:
        _native.call("rks_darshan_accumulate_rows", accumulator, c_void_p(rows.ctypes.data),
                     c_size_t(len(rows)))
        function("rks_darshan_totals_of", None, c_void_p, c_void_p)(accumulator, byref(totals))
        record = totals._summary
        summary["id"], summary["rank"] = record.id, record.rank
        for key, address in ("counters", record.ints), ("fcounters", record.floats):
            ctypes.memmove(summary[key].ctypes.data, address, summary[key].nbytes)
    finally:
        function("rks_darshan_accumulator_close", None, c_void_p)(accumulator)
    return totals, summary
