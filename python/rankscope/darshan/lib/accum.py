"""Tables of the `derived_metrics` that accumulate_records() gives."""

from __future__ import annotations

from typing import Any

import pandas as pd

from .._text import spelled_size
from ..experimental.plots.plot_common_access_table import DarshanReportTable


def _noun(mod_name: str) -> str:
    return "objects" if mod_name == "DAOS" else "files"


def _extent(count: float) -> str:
    return spelled_size(count) if count >= 1 else "0"


def log_file_count_summary_table(derived_metrics: Any, mod_name: str) -> DarshanReportTable:
    """How many files were read, written or both. A file's size is its highest offset plus one."""
    noun, rows = _noun(mod_name), {}
    for kind, files in zip(("total", "read-only", "write-only", "read/write"),
                           derived_metrics.category_counters):
        sizes = ((files.total_max_offset_bytes / files.count + 1, files.max_offset_bytes + 1)
                 if files.count else (0, 0))
        rows[f"{kind} {noun}"] = files.count, *map(_extent, sizes)
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="type"),
                         [f"number of {noun}", "avg. size", "max size"])
    return DarshanReportTable(table, border=0, index_names=False)


def log_module_overview_table(derived_metrics: Any, mod_name: str) -> DarshanReportTable:
    """A module's files, bytes and rate."""
    files = derived_metrics.category_counters[0]
    facts = {f"{_noun(mod_name)} accessed": str(files.count),
             "bytes read": spelled_size(files.total_read_volume_bytes),
             "bytes written": spelled_size(files.total_write_volume_bytes),
             "I/O performance estimate":
                 f"{derived_metrics.agg_perf_by_slowest:.2f} MiB/s (average)"}
    return DarshanReportTable(pd.Series(facts).to_frame(), border=0, header=False)
