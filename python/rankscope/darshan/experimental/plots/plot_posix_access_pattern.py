"""How many POSIX calls went forward in a file, and how many left no gap."""

from __future__ import annotations

from typing import Any

from ..._shapes import Record
from ._figures import count_bars


def plot_posix_access_pattern(record: Record, ax: Any = None) -> Any:
    """`record` has the 'pandas' form, like the `summary_record` of accumulate_records().
    Returns a new figure, or draws on `ax` and returns None."""
    kinds = {"total": "", "sequential": "SEQ_", "consecutive": "CONSEC_"}
    series = {label: [int(record["counters"][f"POSIX_{kind}{calls}"].sum())
                      for calls in ("READS", "WRITES")] for label, kind in kinds.items()}
    return count_bars(ax, ("read", "write"), series, 0)
