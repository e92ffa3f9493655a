"""AutoPerf's MPI module."""

from __future__ import annotations

from .._shapes import Record
from ._autoperf import next_record
from ._handle import LogDict
from .api_def_c import declare


def get_apmpi_defs() -> str:
    header = declare(
        "darshan_apmpi_header_record", "int64_t magic; "
        "uint32_t sync_flag; double apmpi_f_variance_total_mpitime, "
        "apmpi_f_variance_total_mpisynctime;")
    return header + declare(
        "darshan_apmpi_perf_record",
        "uint64_t counters[396]; double fcounters[222], fsynccounters[16], fglobalcounters[2]; "
        "char node_name[128];")


def log_get_apmpi_record(log: LogDict, mod_name: str, structname: str,
                         dtype: str = "dict") -> Record | None:
    return next_record(log, mod_name, "APMPI")
