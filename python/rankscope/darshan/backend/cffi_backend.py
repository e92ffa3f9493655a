"""The functions of PyDarshan's backend, with its arguments and results."""

from __future__ import annotations

import copy
import functools
import sys
from typing import Any, Iterable, NamedTuple, cast

import numpy as np

from ..._native import FileError, FormatError, Path, UsageError
from .. import _abi, _shapes
from .._log import DamagedLogError, Log, Rows, accumulate
from .._shapes import Record
from ._handle import Handle, LogDict, handle_of
from .api_def_c import STRUCTS, load_darshan_header
from .apmpi import get_apmpi_defs, log_get_apmpi_record
from .apxc import get_apxc_defs, log_get_apxc_record

__all__ = [
    "AccumulatedRecords", "accumulate_records", "counter_names", "fcounter_names",
    "get_apmpi_defs", "get_apxc_defs", "get_lib_version", "log_close", "log_get_apmpi_record",
    "log_get_apxc_record", "log_get_dxt_record", "log_get_exe", "log_get_generic_record",
    "log_get_job", "log_get_modules", "log_get_mounts", "log_get_name_records", "log_get_record",
    "log_lookup_name_records", "log_open", "mod_name_to_idx"]

_structdefs = {module: f"struct {name} **" for module, name in STRUCTS.items()}


def get_lib_version() -> str:
    """The Darshan release whose behaviour this package has."""
    return "3.5.0"


def log_open(filename: Path) -> LogDict:
    """If the file cannot be opened, a message goes to stderr and `log['handle']` is false."""
    try:
        handle = Handle(Log(filename))
    except (FileError, FormatError) as error:
        print(f"Error: {error}", file=sys.stderr)
        handle = Handle(None, str(error))
    return {"handle": handle, "modules": None, "name_records": None}


def log_close(log: LogDict) -> None:
    log["handle"].close()


def log_get_job(log: LogDict) -> Record:
    handle = handle_of(log)
    if handle.log is None:
        raise RuntimeError(handle.failure)
    if handle.log.head_damaged and not handle.log.job["nprocs"]:
        raise DamagedLogError(f"{handle.log.path}: the job data is damaged")
    return copy.deepcopy(handle.log.job)


def log_get_exe(log: LogDict) -> str:
    opened = handle_of(log).log
    return opened.exe if opened else ""


def log_get_mounts(log: LogDict) -> list[tuple[str, str]]:
    opened = handle_of(log).log
    return list(opened.mounts) if opened else []


def log_get_modules(log: LogDict) -> dict[str, Record]:
    opened = handle_of(log).log
    if log["modules"] is None:
        log["modules"] = copy.deepcopy(opened.modules) if opened else {}
    return cast("dict[str, Record]", log["modules"])


def log_get_name_records(log: LogDict) -> dict[int, str]:
    opened = handle_of(log).log
    if log["name_records"] is None:
        log["name_records"] = opened.names() if opened else {}
    return cast("dict[int, str]", log["name_records"])


def log_lookup_name_records(log: LogDict, ids: Iterable[int] = ()) -> dict[int, str]:
    opened, wanted = handle_of(log).log, set(map(int, ids))
    return {id_: name for id_, name in opened.names().items() if id_ in wanted} if opened else {}


def log_get_record(log: LogDict, mod: str, dtype: str = "numpy") -> Record | None:
    """The module's next record. After the last comes None, and then the first again."""
    if mod == "LUSTRE":
        return _log_get_lustre_record(log, dtype)
    if mod == "HEATMAP":
        return _log_get_heatmap_record(log)
    if mod in _abi.DXT:
        return log_get_dxt_record(log, mod, dtype=dtype)
    return log_get_generic_record(log, mod, dtype)


def log_get_generic_record(log: LogDict, mod_name: str, dtype: str = "numpy") -> Record | None:
    handle = handle_of(log)
    if handle.log and mod_name in handle.log.modules and mod_name in _abi.NOT_GENERIC:
        kind = KeyError if mod_name in _abi.AUTOPERF else AttributeError
        raise kind(f"{mod_name} records are not generic; they have a function of their own")
    row = handle.next(mod_name)
    return None if row is None else _shapes.generic(row, mod_name, dtype)[0]


def _make_generic_record(rbuf: Any, mod_name: str, dtype: str = "numpy") -> Record:
    """`rbuf` is a cffi pointer to a struct that load_darshan_header() declares."""
    stored = rbuf[0]
    row = (stored.base_rec.id, stored.base_rec.rank, list(stored.counters), list(stored.fcounters),
           getattr(stored, "file_rec_id", 0))
    return _shapes.generic(np.array([row], _abi.row_type(mod_name)), mod_name, dtype)[0]


def _log_get_lustre_record(log: LogDict, dtype: str = "numpy") -> Record | None:
    raw = handle_of(log).next("LUSTRE")
    return None if raw is None else _shapes.lustre(raw, dtype)


def _log_get_heatmap_record(log: LogDict) -> Record | None:
    raw = handle_of(log).next("HEATMAP")
    return None if raw is None else _shapes.heatmap(raw)


def log_get_dxt_record(log: LogDict, mod_name: str, reads: bool = True, writes: bool = True,
                       dtype: str = "dict") -> Record | None:
    """As in PyDarshan, `reads` and `writes` have no effect."""
    handle = handle_of(log)
    raw = handle.next(mod_name) if mod_name in _abi.DXT else None
    if raw is None or handle.log is None:
        return None
    return _shapes.dxt(raw, mod_name in handle.log.with_threads, dtype)


def counter_names(mod_name: str, fcnts: bool = False, special: str = "") -> list[str] | None:
    spelled = mod_name.upper()
    if spelled == "APMPI" and fcnts:
        part = {"mpiop_totaltime_": slice(222), "mpiop_synctime_": slice(222, 238),
                "mpi_global_": slice(238, None)}.get(special)
        return None if part is None else list(_abi.float_names(spelled)[part])
    module = {"MPIIO": "MPI-IO", "BGQ": "BG/Q", "LUSTRE_COMP": "LUSTRE"}.get(spelled, spelled)
    if special or spelled in ("LUSTRE", "MDHIM") or module not in _abi.module_names():
        return None
    return list(_abi.float_names(module) if fcnts else _abi.int_names(module)) or None


def fcounter_names(mod_name: str) -> list[str] | None:
    return counter_names(mod_name, fcnts=True)


def mod_name_to_idx(mod_name: str) -> int:
    return _abi.module_index(mod_name)


def _rows_of(rec_dict: Record, mod_name: str) -> Rows:
    ints = rec_dict["counters"]
    rows = np.zeros(len(ints), _abi.row_type(mod_name))
    rows["id"], rows["rank"] = ints["id"].to_numpy(), ints["rank"].to_numpy()
    for key in "counters", "fcounters":
        cells = rec_dict[key].iloc[:, 2:]
        if cells.shape != rows[key].shape:
            raise UsageError(f"the {key} of {len(rows)} {mod_name} records must be id, rank and "
                             f"{rows[key].shape[1]} more columns")
        rows[key] = cells.to_numpy(rows[key].dtype)
    return rows


def _df_to_rec(rec_dict: Record, mod_name: str, rec_index_of_interest: int | None = None) -> bytes:
    rows = _rows_of(rec_dict, mod_name)
    if rec_index_of_interest is not None:
        rows = rows[[rec_index_of_interest]]
    cells = rows.view(np.uint8).reshape(len(rows), rows.itemsize)[:, :-8]
    return np.pad(cells, ((0, 0), (0, {"DFS": 32, "DAOS": 48}.get(mod_name, 0)))).tobytes()


class AccumulatedRecords(NamedTuple):
    derived_metrics: Any
    summary_record: Record


def accumulate_records(rec_dict: Record, mod_name: str, nprocs: int) -> AccumulatedRecords:
    if mod_name not in _abi.ACCUMULATED:
        raise RuntimeError(f"the {mod_name} module does not support derived metrics; "
                           f"{', '.join(_abi.ACCUMULATED)} do")
    rows = _rows_of(rec_dict, mod_name)
    if len(rows) and rows["rank"].max() >= nprocs:
        raise UsageError(f"a record has rank {rows['rank'].max()}, but nprocs is {nprocs}")
    totals, summary = accumulate(rows, mod_name, int(nprocs))
    return AccumulatedRecords(totals, _shapes.generic(summary, mod_name, "pandas")[0])


class _NoLibrary:
    """Lets a script that imports `libdutil` load, and tells one that calls it what to do."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"libdutil.{name}: rankscope does not load Darshan's C library; use "
                             "the log_* functions or accumulate_records()")


libdutil = _NoLibrary()


@functools.lru_cache(maxsize=None)
def _ffi() -> Any:
    import cffi
    ffi = cffi.FFI()
    ffi.cdef(load_darshan_header(get_apmpi_defs() + get_apxc_defs()))
    return ffi


def __getattr__(name: str) -> Any:
    """`ffi` is made on first use, since nothing else here needs cffi."""
    if name == "ffi":
        return _ffi()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
