"""AutoPerf's Slingshot module. No Darshan release has a slot for it, so no log holds it."""

from __future__ import annotations

from .._shapes import Record
from ._autoperf import next_record
from ._handle import LogDict
from .api_def_c import declare


def get_apss_defs() -> str:
    header = declare(
        "darshan_apss_header_record", "int64_t magic; "
        "int64_t nblades, nchassis, ngroups; uint64_t appid;")
    return header + declare(
        "darshan_apss_perf_record",
        "int64_t group, chassis, blade, node; uint64_t counters[10];")


def log_get_apss_record(log: LogDict, mod_name: str, structname: str,
                        dtype: str = "dict") -> Record | None:
    return next_record(log, mod_name, "APSS")
