"""AutoPerf's module for Cray XC routers."""

from __future__ import annotations

from .._shapes import Record
from ._autoperf import next_record
from ._handle import LogDict
from .api_def_c import declare


def get_apxc_defs() -> str:
    header = declare(
        "darshan_apxc_header_record", "int64_t magic; "
        "int64_t nblades, nchassis, ngroups, memory_mode, cluster_mode; uint64_t appid;")
    return header + declare(
        "darshan_apxc_perf_record",
        "int64_t group, chassis, blade, node; uint64_t counters[392];")


def log_get_apxc_record(log: LogDict, mod_name: str, structname: str,
                        dtype: str = "dict") -> Record | None:
    return next_record(log, mod_name, "APXC")
