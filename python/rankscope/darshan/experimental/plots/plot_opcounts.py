"""A module's calls by kind."""

from __future__ import annotations

from typing import Any

from ...._native import UsageError
from ...report import DarshanReport
from .._loaded import labelled_totals, required
from ..aggregators import DAOS_CALLS, DFS_CALLS, POSIX_CALLS
from ._figures import count_bars

_DAOS_LABELS = ("ObjFetch ObjUpdate ObjOpen ObjPunch ObjDkeyPunch ObjAkeyPunch ObjDkeyList "
                "ObjAkeyList ObjRecxList ArrRead ArrWrite ArrOpen ArrGetSize ArrSetSize ArrStat "
                "ArrPunch ArrDestroy KVGet KVPut KVOpen KVRemove KVList KVDestroy").split()

# For each module, the label of a bar and the counters that add up to it.
_BARS = {
    "POSIX": POSIX_CALLS,
    "MPI-IO": {"Ind. Read": "INDEP_READS", "Ind. Write": "INDEP_WRITES", "Ind. Open": "INDEP_OPENS",
               "Col. Read": "COLL_READS", "Col. Write": "COLL_WRITES", "Col. Open": "COLL_OPENS",
               "Sync": "SYNCS"},
    "STDIO": {"Read": "READS", "Write": "WRITES", "Open": "OPENS", "Seek": "SEEKS",
              "Flush": "FLUSHES"},
    "H5D": {"H5D Read": "READS", "H5D Write": "WRITES", "H5D Open": "OPENS",
            "H5D Flush": "FLUSHES"},
    "H5F": {"H5F Open": "OPENS", "H5F Flush": "FLUSHES"},
    "PNETCDF_VAR": {"Var Ind Read": "INDEP_READS", "Var Ind Write": "INDEP_WRITES",
                    "Var Open": "OPENS", "Var Coll Read": "COLL_READS",
                    "Var Coll Write": "COLL_WRITES", "Var NB Read": "NB_READS",
                    "Var NB Write": "NB_WRITES"},
    "PNETCDF_FILE": {"File Open": "OPENS CREATES", "File Sync": "SYNCS",
                     "File Ind Waits": "INDEP_WAITS", "File Coll Waits": "COLL_WAITS"},
    "DFS": {label.replace(" ", ""): names for label, names in DFS_CALLS.items()},
    "DAOS": dict(zip(_DAOS_LABELS, DAOS_CALLS))}
MODULES = tuple(_BARS)

# A library's module for data and its module for files share one plot.
FILE_MODULES = {"H5D": "H5F", "PNETCDF_VAR": "PNETCDF_FILE"}


def gather_count_data(report: DarshanReport, mod: str) -> tuple[list[str], list[int]]:
    """The labels and heights of the bars. For a module of files, the bars of its data are 0."""
    if mod not in _BARS:
        raise UsageError(f"{mod} counts no calls; {', '.join(_BARS)} do")
    required(report, mod)
    report.agg_ioops()  # Scripts look into `summary` after plotting.
    counts = labelled_totals(report, mod, _BARS[mod])
    for data, files in FILE_MODULES.items():
        if mod == data:
            counts.update(labelled_totals(report, files, _BARS[files]))
        elif mod == files:
            counts = {**dict.fromkeys(_BARS[data], 0), **counts}
    return list(counts), list(counts.values())


def plot_opcounts(report: DarshanReport, mod: str, ax: Any = None) -> Any:
    """Returns a new figure, or draws on `ax` and returns None."""
    labels, counts = gather_count_data(report, mod)
    return count_bars(ax, labels, {mod: counts}, 90)
