"""Bytes moved through one interface, by rank and time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Sequence

import numpy as np

from .._shapes import Record

if TYPE_CHECKING:
    import pandas as pd


class Heatmap:
    def __init__(self, mod: str | int | None = None) -> None:
        self._mod = mod
        self._nbins = 0
        self._bin_width_seconds = 0.0
        self._data: dict[str, dict[int, Any]] = {"read": {}, "write": {}}

    def __repr__(self) -> str:
        return (f"<Heatmap (mod={self._mod}, nbins={self._nbins}, "
                f"bin_width={self._bin_width_seconds}s)>")

    def info(self) -> None:
        print(f"{self!r} of {len(self._data['read'])} ranks")

    def add_record(self, rec: Record) -> None:
        bins = rec["nbins"], rec["bin_width_seconds"]
        if self._data["read"] and bins != (self._nbins, self._bin_width_seconds):
            raise ValueError(f"rank {rec['rank']} has other bins than the rest of its heatmap")
        self._nbins, self._bin_width_seconds = bins
        for operation, ranks in self._data.items():
            ranks[rec["rank"]] = ranks.get(rec["rank"], 0) + rec[f"{operation}_bins"]

    def to_df(self, ops: Sequence[str], interval_index: bool = True) -> pd.DataFrame:
        """A row per rank and a column per bin, summed over `ops`: "read", "write" or both."""
        import pandas as pd
        ranks = pd.Index(list(self._data["read"]), name="rank")
        total = np.zeros((len(ranks), self._nbins), np.int64)
        for operation in ops:
            if operation not in self._data:
                raise ValueError(f"{operation} not in heatmap.")
            total += np.array(list(self._data[operation].values()), np.int64).reshape(total.shape)
        edges = np.linspace(0, self._nbins * self._bin_width_seconds, self._nbins + 1)
        columns = pd.IntervalIndex.from_breaks(edges) if interval_index else np.arange(self._nbins)
        return pd.DataFrame(total, index=ranks, columns=columns)
