"""Bytes by rank and time, with the totals of each bin above and of each rank beside them."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from ...._native import UsageError
from ... import _abi
from ...report import DarshanReport
from .._loaded import collection, job_of
from ._figures import new_figure, pyplot
from .heatmap_handling import OPERATIONS, get_aggregate_data, get_heatmap_df

_MOST_ROWS = 256  # More would be thinner than a pixel, and a busy rank could vanish.


class JointGrid:
    """A figure with three axes, under the names that seaborn's class gives them."""

    def __init__(self) -> None:
        self.figure = self.fig = new_figure(figsize=(6.5, 4.5))
        cells = self.figure.add_gridspec(6, 6)
        self.ax_joint = self.figure.add_subplot(cells[1:, :-1])
        self.ax_marg_x = self.figure.add_subplot(cells[0, :-1], sharex=self.ax_joint)
        self.ax_marg_y = self.figure.add_subplot(cells[1:, -1], sharey=self.ax_joint)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        self.figure.savefig(*arguments, **options)


def determine_hmap_runtime(report: DarshanReport) -> tuple[float, float]:
    """The end of the last traced call, or the run time without a trace; and the run time."""
    run_time = job_of(report)["run_time"]
    tables = [collection(report, mod).segments(op) for mod in _abi.DXT for op in OPERATIONS]
    ends = [float(table["end_time"].max()) for table in tables if len(table)]
    return max(ends, default=run_time), run_time


def _spread(values: Any, most: int) -> Any:
    """At most `most` of the values, evenly spaced from the first to the last."""
    places = np.linspace(0, len(values) - 1, min(most, len(values)))
    return np.asarray(values)[places.round().astype(int)]


def get_x_axis_ticks(bin_max: float, n_xlabels: int = 4) -> Any:
    return np.linspace(0, bin_max, n_xlabels)


def get_x_axis_tick_labels(max_time: float, n_xlabels: int = 4) -> Any:
    if max_time > 10:
        return get_x_axis_ticks(np.ceil(max_time), n_xlabels).astype(int)
    return get_x_axis_ticks(max_time, n_xlabels).round(1 if max_time > 1 else 2)


def get_y_axis_ticks(ax: Any, n_ylabels: int = 6) -> Any:
    return _spread(ax.get_yticks(), n_ylabels)


def get_yticklabels(ax: Any) -> list[str]:
    return [label.get_text() for label in ax.get_yticklabels()]


def get_y_axis_tick_labels(ax: Any, n_ylabels: int = 6) -> Any:
    return _spread(get_yticklabels(ax), n_ylabels)


def set_x_axis_ticks_and_labels(jointgrid: Any, tmax: float, bin_max: float,
                                n_xlabels: int = 4) -> None:
    """Labels in seconds an axis that counts bins, on which `bin_max` stands for `tmax`."""
    jointgrid.ax_joint.set(xticks=get_x_axis_ticks(bin_max, n_xlabels),
                           xticklabels=get_x_axis_tick_labels(tmax, n_xlabels))


def set_y_axis_ticks_and_labels(jointgrid: Any, n_ylabels: int = 6) -> None:
    """Thins out the ticks of the ranks."""
    axes = jointgrid.ax_joint
    axes.set(yticks=get_y_axis_ticks(axes, n_ylabels),
             yticklabels=get_y_axis_tick_labels(axes, n_ylabels))


def remove_marginal_graph_ticks_and_labels(marg_x: Any, marg_y: Any) -> None:
    for axes in marg_x, marg_y:
        axes.set_axis_off()
        axes.tick_params(bottom=False, left=False, labelbottom=False, labelleft=False)


def adjust_for_colorbar(jointgrid: Any, fig_right: float, cbar_x0: float) -> None:
    """Ends the three axes at `fig_right`, and starts the last one, the colour bar, at `cbar_x0`."""
    figure = jointgrid.figure
    figure.subplots_adjust(0.1, 0.15, fig_right, 0.9, wspace=0.04, hspace=0.03)
    box, bar = jointgrid.ax_joint.get_position(), figure.axes[-1]
    bar.set_position([cbar_x0, box.y0, 0.9, box.height])
    bar.set(box_aspect=20, anchor="W")


def _bytes(report: DarshanReport, mod: str, ops: Sequence[str], xbins: int,
           submodule: str | None) -> tuple[Any, float]:
    """A matrix of ranks by bins, and the time at which its last bin ends."""
    if mod not in (*_abi.DXT, "HEATMAP"):
        raise NotImplementedError(f"{mod} has no times to draw; name HEATMAP or a DXT module")
    if mod not in report.modules:
        raise UsageError(f"{mod} not found in this log")
    job = job_of(report)
    if mod == "HEATMAP":
        if submodule is None or submodule not in report.heatmaps:
            raise UsageError(f"submodule must be one of the heatmaps read: {list(report.heatmaps)}")
        table = report.heatmaps[submodule].to_df(ops).reindex(range(job["nprocs"]), fill_value=0)
    else:
        calls = get_aggregate_data(report, mod, ops)
        table = get_heatmap_df(calls, xbins, job["nprocs"],
                               max(job["run_time"], calls["end_time"].max()))
    return table.to_numpy(float), float(table.columns[-1].right)


def plot_heatmap(report: DarshanReport, mod: str = "DXT_POSIX", ops: Sequence[str] = OPERATIONS,
                 xbins: int = 200, submodule: str | None = None) -> JointGrid:
    """Draws a DXT module in `xbins` bins, or the layer `submodule` of HEATMAP in its own bins."""
    cells, end = _bytes(report, mod, ops, xbins, submodule)
    nprocs, xbins = cells.shape
    per_row = -(-nprocs // _MOST_ROWS)
    firsts = np.arange(0, nprocs, per_row)
    times, ranks = np.linspace(0, end, xbins + 1), np.append(firsts, nprocs)
    rows = np.maximum.reduceat(cells, firsts)
    moved = rows[rows > 0] if (rows > 0).any() else np.ones(1)

    grid = JointGrid()
    scale = pyplot().matplotlib.colors.LogNorm(moved.min(), max(moved.max(), 10 * moved.min()))
    mesh = grid.ax_joint.pcolormesh(times, ranks, np.where(rows > 0, rows, np.nan), norm=scale,
                                    cmap=_colours())
    grid.ax_marg_x.stairs(cells.sum(axis=0), times, fill=True, color="0.2")
    if nprocs > 1:
        grid.ax_marg_y.stairs(np.maximum.reduceat(cells.sum(axis=1), firsts), ranks, fill=True,
                              color="0.2", orientation="horizontal")
    labelled = _spread(np.arange(nprocs), 6)
    grid.ax_joint.set(xlabel="Time (s)", ylabel="Rank", xlim=(0, end), ylim=(0, nprocs),
                      yticks=labelled + 0.5, yticklabels=labelled)
    note = f"; a row shows the busiest of {per_row} ranks" if per_row > 1 else ""
    grid.figure.text(0.1, 0.015, f"Time bins: {xbins}{note}", fontsize="small")
    remove_marginal_graph_ticks_and_labels(grid.ax_marg_x, grid.ax_marg_y)
    grid.figure.colorbar(mesh, cax=grid.figure.add_axes([0, 0, 1, 1]),
                         label=f"Data (B): {', '.join(ops)}")
    adjust_for_colorbar(grid, *((0.84, 0.85) if nprocs > 1 else (0.92, 0.82)))
    return grid


def _colours() -> Any:
    """Yellow to red, without the palest yellows, which would look like no I/O at all."""
    plt = pyplot()
    return plt.matplotlib.colors.ListedColormap(plt.get_cmap("YlOrRd")(np.linspace(0.2, 1, 256)))
