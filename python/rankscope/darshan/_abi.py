"""The types and tables of <rankscope/darshan.h>."""

from __future__ import annotations

import functools
import itertools
from ctypes import (POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t,
                    c_uint, c_uint8, c_uint32, c_uint64, c_void_p)
from typing import Any

import numpy as np

from .._native import UsageError, function


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Mount(Structure):
    _fields_ = _fields(c_char_p, "path type")


class Job(Structure):
    _fields_ = [*_fields(c_int64, "uid start_s start_ns end_s end_ns nprocs jobid"),
                *_fields(c_char_p, "exe metadata"), ("mounts", POINTER(Mount)),
                ("mount_count", c_size_t), ("compression", c_int), ("format", c_char_p),
                ("run_time", c_double), ("damaged", c_bool)]


class Region(Structure):
    _fields_ = [("stored_bytes", c_uint64), ("version", c_uint32),
                *_fields(c_bool, "incomplete readable thread_ids")]


class Record(Structure):
    _fields_ = [("id", c_uint64), ("rank", c_int64), *_fields(c_void_p, "ints floats"),
                ("file_id", c_uint64), ("host", c_char_p),
                *_fields(c_uint64, "write_count read_count"), ("bin_seconds", c_double),
                ("bin_count", c_size_t), *_fields(c_void_p, "write_bins read_bins components"),
                ("component_count", c_size_t), ("list", c_void_p), ("list_count", c_size_t),
                *_fields(c_uint8 * 16, "pool container"),
                *_fields(c_uint64, "object_high object_low"), ("is_header", c_bool)]


class Files(Structure):
    """With PyDarshan's names, like Totals."""

    _fields_ = _fields(c_int64, "count total_read_volume_bytes total_write_volume_bytes "
                       "max_read_volume_bytes max_write_volume_bytes total_max_offset_bytes "
                       "max_offset_bytes nprocs")


class Totals(Structure):
    _fields_ = [("_summary", Record), *_fields(c_int64, "total_bytes unique_io_slowest_rank"),
                *_fields(c_double, "unique_io_total_time_by_slowest unique_md_only_time_by_slowest "
                         "unique_rw_only_time_by_slowest shared_io_total_time_by_slowest "
                         "agg_time_by_slowest agg_perf_by_slowest"),
                ("category_counters", Files * 7)]


class Conversion(Structure):
    SELECT_IDS = 1 << 6
    _fields_ = [("flags", c_uint), ("key", c_uint32), ("ids", POINTER(c_uint64)),
                ("id_count", c_size_t), ("annotation", c_char_p)]


SEGMENT = np.dtype([("offset", "i8"), ("length", "i8"), ("start_time", "f8"), ("end_time", "f8"),
                    ("pthread_id", "u8")])
HEAD = np.dtype([("id", "u8"), ("rank", "i8"), ("is_header", "u8"), ("first", "u8"),
                 ("second", "u8"), ("third", "u8"), ("end", "u8")])
COMPONENT = np.dtype([("counters", "i8", (7,)), ("pool", "S16")])

DXT = ("DXT_POSIX", "DXT_MPIIO")
AUTOPERF = ("APMPI", "APXC")
NOT_GENERIC = (*DXT, *AUTOPERF, "LUSTRE", "HEATMAP")
ACCUMULATED = ("POSIX", "MPI-IO", "STDIO", "DFS", "DAOS")
WITH_FILE_ID = ("H5D", "PNETCDF_VAR")


def _listed(name: str, types: tuple[Any, ...], *leading: int) -> tuple[str, ...]:
    entries = map(functools.partial(function(name, c_char_p, *types), *leading), itertools.count())
    return tuple(entry.decode() for entry in itertools.takewhile(bool, entries))


@functools.lru_cache(maxsize=None)
def module_names() -> tuple[str, ...]:
    return _listed("rks_darshan_module_name", (c_int,))


def module_index(module: str) -> int:
    if module not in module_names():
        raise UsageError(f"{module!r} is none of the modules {', '.join(module_names()[1:])}")
    return module_names().index(module)


@functools.lru_cache(maxsize=None)
def int_names(module: str) -> tuple[str, ...]:
    return _listed("rks_darshan_int_name", (c_int, c_size_t), module_index(module))


@functools.lru_cache(maxsize=None)
def float_names(module: str) -> tuple[str, ...]:
    return _listed("rks_darshan_float_name", (c_int, c_size_t), module_index(module))


@functools.lru_cache(maxsize=None)
def row_type(module: str) -> np.dtype[Any]:
    """A row of rks_darshan_next_rows()."""
    return np.dtype([("id", "u8"), ("rank", "i8"), ("counters", "i8", (len(int_names(module)),)),
                     ("fcounters", "f8", (len(float_names(module)),)), ("file_rec_id", "u8")])
