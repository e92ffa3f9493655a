"""Darshan logs: a module as one DataFrame, and the interface of PyDarshan 3.5.0."""

from __future__ import annotations

from typing import Any

from .._native import library
from . import backend, experimental
from ._frames import read_module
from ._log import DamagedLogError
from .backend.cffi_backend import (
    accumulate_records, counter_names, fcounter_names, get_lib_version, log_close,
    log_get_apmpi_record, log_get_apxc_record, log_get_dxt_record, log_get_exe,
    log_get_generic_record, log_get_job, log_get_modules, log_get_mounts, log_get_name_records,
    log_get_record, log_lookup_name_records, log_open, mod_name_to_idx)
from .report import DarshanReport

__all__ = [
    "DamagedLogError", "DarshanReport", "accumulate_records", "backend", "counter_names",
    "enable_experimental", "fcounter_names", "get_lib_version", "log_close",
    "log_get_apmpi_record", "log_get_apxc_record", "log_get_dxt_record", "log_get_exe",
    "log_get_generic_record", "log_get_job", "log_get_modules", "log_get_mounts",
    "log_get_name_records", "log_get_record", "log_lookup_name_records", "log_open",
    "mod_name_to_idx", "options", "read_module"]

__version__ = __darshanutil_version__ = get_lib_version()

options: dict[str, Any] = {}  # As in PyDarshan, callers may fill it and nothing reads it.

library()  # like PyDarshan, a missing library fails the import


def enable_experimental(verbose: bool = False) -> None:
    """A DarshanReport always has PyDarshan's experimental methods, so this only lists them."""
    for name in experimental.METHODS if verbose else ():
        print(f"DarshanReport has the method {name}.")
