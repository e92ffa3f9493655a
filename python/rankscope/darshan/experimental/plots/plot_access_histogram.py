"""Reads and writes by size."""

from __future__ import annotations

from typing import Any

from ...report import DarshanReport
from .._loaded import required
from ..aggregators import SIZE_BINS
from ._figures import count_bars

_LABELS = ("0-100", "101-1K", "1K-10K", "10K-100K", "100K-1M", "1M-4M", "4M-10M", "10M-100M",
           "100M-1G", "1G+")


def plot_access_histogram(report: DarshanReport, mod: str, ax: Any = None) -> Any:
    """Returns a new figure, or draws on `ax` and returns None."""
    required(report, mod)
    counts = report.mod_agg_iohist(mod) or {}
    series = {kind: [counts[f"{kind.upper()}_{size}"] for size in SIZE_BINS]
              for kind in ("Read", "Write")}
    return count_bars(ax, _LABELS, series, 45, "Access Sizes")
