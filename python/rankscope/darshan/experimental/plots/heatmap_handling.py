"""A DXT trace as tables: its calls, and its bytes by rank and time."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import pandas as pd

from ...._native import UsageError
from ..._shapes import Record
from ...report import DarshanReport
from .._loaded import required

OPERATIONS = ("read", "write")


def _calls(segments: pd.DataFrame, ranks: Any) -> pd.DataFrame:
    if segments.empty:
        return pd.DataFrame()
    return segments.drop(columns="offset").assign(rank=ranks).reset_index(drop=True)


def get_rd_wr_dfs(dict_list: Sequence[Record],
                  ops: Sequence[str] = OPERATIONS) -> dict[str, pd.DataFrame]:
    """For each operation, the calls of some DXT records in the 'pandas' form."""
    tables = {op: [_calls(record[f"{op}_segments"], record["rank"]) for record in dict_list
                   if len(record[f"{op}_segments"])] for op in ops}
    return {op: pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
            for op, parts in tables.items()}


def get_single_df_dict(report: DarshanReport, mod: str = "DXT_POSIX",
                       ops: Sequence[str] = OPERATIONS) -> dict[str, pd.DataFrame]:
    """For each operation, its calls: `length`, `start_time`, `end_time` and `rank`."""
    records = required(report, mod)
    tables = {op: records.segments(op) for op in ops}
    return {op: _calls(table, records.column("rank")[table.index]) for op, table in tables.items()}


def get_aggregate_data(report: DarshanReport, mod: str = "DXT_POSIX",
                       ops: Sequence[str] = OPERATIONS) -> pd.DataFrame:
    """The calls of all `ops` in one table."""
    tables = [table for table in get_single_df_dict(report, mod, ops).values() if len(table)]
    if not tables:
        raise UsageError(f"No data available: {mod} traced no call of the kinds asked for")
    return pd.concat(tables, ignore_index=True)


def get_heatmap_df(agg_df: pd.DataFrame, xbins: int, nprocs: int,
                   max_time: float | None = None) -> pd.DataFrame:
    """The bytes of each rank in `xbins` equal bins from 0 to `max_time`, by default the last end.

    A call's bytes are spread evenly over its time. What lies outside the bins is left out.
    """
    if xbins < 1:
        raise UsageError(f"xbins must be at least 1, not {xbins}")
    starts, ends, lengths = (agg_df[key].to_numpy(float)
                             for key in ("start_time", "end_time", "length"))
    ranks = agg_df["rank"].to_numpy(np.int64)
    ends = np.maximum(starts, ends)
    edges = np.linspace(0, (ends.max(initial=0) if max_time is None else max_time) or 1, xbins + 1)
    inside = (ends >= 0) & (starts <= edges[-1]) & (ranks >= 0) & (ranks < nprocs)
    starts, ends, lengths, ranks = starts[inside], ends[inside], lengths[inside], ranks[inside]

    # Cut each call into one piece for each bin that it touches. A bin includes its right edge.
    first, last = (np.searchsorted(edges[1:-1], times) for times in (starts, ends))
    counts = last - first + 1
    call = np.repeat(np.arange(len(counts)), counts)
    bins = np.arange(len(call)) - (counts.cumsum() - counts - first)[call]
    overlap = np.minimum(ends[call], edges[bins + 1]) - np.maximum(starts[call], edges[bins])
    duration = (ends - starts)[call]
    share = np.divide(overlap, duration, out=np.ones(len(call)), where=duration > 0)
    cells = np.bincount(ranks[call] * xbins + bins, share * lengths[call], nprocs * xbins)
    return pd.DataFrame(cells.reshape(nprocs, xbins), pd.RangeIndex(nprocs, name="rank"),
                        pd.IntervalIndex.from_breaks(edges), dtype=float)
