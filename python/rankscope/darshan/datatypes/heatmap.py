"""Bytes moved through one interface, by rank and time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Sequence

import numpy as np

from .._shapes import Record
from .._text import print_facts

if TYPE_CHECKING:
    import pandas as pd


class Heatmap:
    def __init__(self, mod: str | int | None = None) -> None:
        self._mod = mod
        self._nbins = self._num_recs = 0
        self._bin_width_seconds = 0.0
        self._data: dict[str, dict[int, Any]] = {"read": {}, "write": {}}

    def __repr__(self) -> str:
        return (f"<Heatmap (mod={self._mod}, nbins={self._nbins}, "
                f"bin_width={self._bin_width_seconds}s)>")

    def info(self, plot: bool = False) -> None:
        """Prints the heatmap's size, and with `plot` also draws its reads and writes."""
        ranks = set(self._data["read"])
        print(repr(self))
        listed: Record = {"Ranks": ranks} if len(ranks) < 10 else {"Ranks (len)": len(ranks)}
        print_facts({"Module": self._mod, **listed,
                     "Num. bins": self._nbins, "Bin width (s)": self._bin_width_seconds,
                     "Num. recs": self._num_recs}, 15)
        if plot:
            from ..experimental.plots._figures import pyplot
            for axes, operation in zip(pyplot().subplots(2, sharex=True)[1], self._data):
                table = self.to_df([operation]).reindex(range(max(ranks, default=0) + 1))
                image = axes.imshow(table, aspect="auto", origin="lower", interpolation="nearest")
                axes.figure.colorbar(image, ax=axes, label=f"Bytes ({operation})")
                axes.set_ylabel("Rank")
            axes.set_xlabel("Bin")
            pyplot().show()

    def add_record(self, rec: Record) -> None:
        bins = rec["nbins"], rec["bin_width_seconds"]
        if self._data["read"] and bins != (self._nbins, self._bin_width_seconds):
            raise ValueError(f"rank {rec['rank']} has other bins than the rest of its heatmap")
        self._nbins, self._bin_width_seconds = bins
        self._num_recs += 1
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
