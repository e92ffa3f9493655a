"""The time that an average rank spent in each layer of I/O."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...report import DarshanReport
from .._loaded import collection, job_of, prefix
from ._figures import new_figure
from .plot_opcounts import MODULES

_KINDS = ("Read", "Write", "Meta", "Wait")


def get_by_avg_series(df: pd.DataFrame, mod_key: str, nprocs: int) -> pd.Series:
    """The seconds per rank of each kind of call, from a module's fcounters."""
    names = {kind: f"{mod_key}_F_{kind.upper()}_TIME" for kind in _KINDS}
    return pd.Series({kind: df[name].sum() / nprocs if name in df else 0.0
                      for kind, name in names.items()})


def _combined(df: pd.DataFrame, library: str, *modules: str) -> pd.DataFrame:
    return df.rename(index=dict.fromkeys(modules, library)).groupby(level=0, sort=False).sum()


def combine_hdf5_modules(df: pd.DataFrame) -> pd.DataFrame:
    return _combined(df, "HDF5", "H5F", "H5D")


def combine_pnetcdf_modules(df: pd.DataFrame) -> pd.DataFrame:
    return _combined(df, "PNETCDF", "PNETCDF_FILE", "PNETCDF_VAR")


def get_io_cost_df(report: DarshanReport) -> pd.DataFrame:
    """A row for each layer that has records, and a column for each kind of call."""
    nprocs = job_of(report)["nprocs"]
    rows = {prefix(mod): get_by_avg_series(report.records[mod].to_df(attach=None)["fcounters"],
                                           prefix(mod), nprocs)
            for mod in report.modules if mod in MODULES and len(collection(report, mod))}
    table = pd.DataFrame(list(rows.values()), list(rows), list(_KINDS), dtype=float)
    return combine_pnetcdf_modules(combine_hdf5_modules(table))


def plot_io_cost(report: DarshanReport) -> Any:
    """A figure with a stacked bar for each layer, against the run time; None without records."""
    table = get_io_cost_df(report)
    if table.empty:
        return None
    figure = new_figure(figsize=(5.5, 4))
    seconds = figure.add_subplot()
    places, below = np.arange(len(table)), np.zeros(len(table))
    for kind in _KINDS:
        seconds.bar(places, table[kind], 0.6, below, label=kind, zorder=2)
        below = below + table[kind].to_numpy()
    seconds.set_ylabel("Runtime (s)")
    run_time = job_of(report)["run_time"]
    if run_time > 0:  # A log without an end time has none.
        percents = np.arange(0, 101, 20)
        seconds.set(yticks=percents * run_time / 100, ylim=(0, run_time))
        seconds.twinx().set(yticks=percents, yticklabels=[f"{percent}%" for percent in percents],
                            ylim=(0, 100), ylabel="Runtime (%)")
    for axes in figure.axes:
        axes.set_xticks(places)
        axes.set_xticklabels(table.index, rotation=90)
    seconds.grid(axis="y", alpha=0.5)
    seconds.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=len(_KINDS), frameon=False)
    figure.tight_layout()
    return figure
