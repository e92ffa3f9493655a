"""The number of traced calls by time, and by rank or host."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from ... import _abi
from ...report import DarshanReport
from .._loaded import job_of, required
from ._figures import literal, new_figure
from .heatmap_handling import OPERATIONS
from .plot_dxt_heatmap import determine_hmap_runtime


def plot_dxt_heatmap2(report: DarshanReport, xbins: int = 10, ybins: int | None = None,
                      group_by: str = "rank", mods: Sequence[str] | None = None,
                      ops: Sequence[str] | None = None, display_values: bool = False,
                      cmap: Any = None, figsize: Any = None, ax: Any = None,
                      amplify: int = 0) -> Any:
    """Counts each call in the bin where it starts. Returns a new figure, or draws on `ax`.

    `group_by` is "rank", in `ybins` rows, or "hostname". `amplify` draws a row that many rows
    thick, so that one rank among thousands stays visible.
    """
    mods = mods or [mod for mod in _abi.DXT if mod in report.records] or _abi.DXT
    ops = ops or OPERATIONS
    traces = [required(report, mod) for mod in mods]
    nprocs, end = job_of(report)["nprocs"], max(determine_hmap_runtime(report))
    by_host = group_by in ("hostname", "node")
    hosts = {host: row for row, host in enumerate(
        dict.fromkeys(host for trace in traces for host in trace.hostnames()))}
    height = len(hosts) if by_host else ybins or nprocs

    counts = np.zeros((height, xbins))
    for trace in traces:
        rows = (np.array([hosts[host] for host in trace.hostnames()], int) if by_host
                else trace.column("rank") * height // nprocs)
        for calls in map(trace.segments, ops):
            counts += np.histogram2d(rows[calls.index], calls["start_time"].clip(0, end),
                                     counts.shape, [(0, height), (0, end)])[0]
    drawn = counts.copy()
    for step in range(1, min(amplify // 2 + 1, height)):
        drawn[step:] = np.maximum(drawn[step:], counts[:-step])
        drawn[:-step] = np.maximum(drawn[:-step], counts[step:])

    axes = new_figure(figsize=figsize).add_subplot() if ax is None else ax
    image = axes.imshow(drawn, cmap=cmap, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="Calls")
    axes.locator_params(integer=True)
    axes.set(title=f"{', '.join(mods)}: {', '.join(ops)}",
             xlabel=f"Time (bins of {end / xbins:.3g} s)",
             ylabel="Rank" if height == nprocs else f"Ranks (bins of {nprocs / height:.3g})")
    if by_host:
        axes.set(ylabel="Hostname", yticks=range(height), yticklabels=list(map(literal, hosts)))
    if display_values:
        for (row, column), count in np.ndenumerate(counts):
            axes.text(column, row, f"{count:.0f}", ha="center", va="center",
                      bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1})
    if ax is not None:
        return None
    axes.figure.tight_layout()
    return axes.figure
