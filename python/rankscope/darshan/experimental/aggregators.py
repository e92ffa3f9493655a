"""The methods of a DarshanReport that sum up its records.

With `mode="append"` a result is also kept in the report's `summary`.
"""

from __future__ import annotations

import collections as containers
from typing import TYPE_CHECKING, Any

from ..._native import UsageError
from .. import _abi
from .._shapes import Record
from .._text import printable
from ._loaded import collection, collections, labelled_totals, prefix, totals

if TYPE_CHECKING:
    from ..report import DarshanReport

HISTOGRAM_MODULES = ("POSIX", "MPI-IO", "H5D", "PNETCDF_VAR", "DFS", "DAOS")
SIZE_BINS = ("0_100", "100_1K", "1K_10K", "10K_100K", "100K_1M", "1M_4M", "4M_10M", "10M_100M",
             "100M_1G", "1G_PLUS")

POSIX_CALLS = {"Read": "READS", "Write": "WRITES", "Open": "OPENS", "Stat": "STATS",
               "Seek": "SEEKS", "Mmap": "MMAPS", "Fsync": "FSYNCS FDSYNCS"}
DAOS_CALLS = ("OBJ_FETCHES OBJ_UPDATES OBJ_OPENS OBJ_PUNCHES OBJ_DKEY_PUNCHES OBJ_AKEY_PUNCHES "
              "OBJ_DKEY_LISTS OBJ_AKEY_LISTS OBJ_RECX_LISTS ARRAY_READS ARRAY_WRITES ARRAY_OPENS "
              "ARRAY_GET_SIZES ARRAY_SET_SIZES ARRAY_STATS ARRAY_PUNCHES ARRAY_DESTROYS KV_GETS "
              "KV_PUTS KV_OPENS KV_REMOVES KV_LISTS KV_DESTROYS").split()
DFS_CALLS = {"Read": "READS", "Readx": "READXS", "Write": "WRITES", "Writex": "WRITEXS",
             "Open": "OPENS", "GlobalOpen": "GLOBAL_OPENS", "Lookup": "LOOKUPS",
             "Get Size": "GET_SIZES", "Punch": "PUNCHES", "Remove": "REMOVES", "Stat": "STATS"}


def _like_posix(**counters: str) -> dict[str, str]:
    return {label: counters.get(label, "") for label in POSIX_CALLS}


# For each module, its short tables: a label, and the counters that add up to it.
_CALLS = {
    "MPI-IO": {
        "indep_simple": _like_posix(Read="INDEP_READS", Write="INDEP_WRITES", Open="INDEP_OPENS"),
        "coll_simple": _like_posix(Read="COLL_READS", Write="COLL_WRITES", Open="COLL_OPENS",
                                   Fsync="SYNCS")},
    "POSIX": {"simple": POSIX_CALLS},
    "STDIO": {"simple": _like_posix(Read="READS", Write="WRITES", Open="OPENS", Seek="SEEKS")},
    "H5F": {"simple": {"Open": "OPENS", "Flush": "FLUSHES"}},
    "H5D": {"simple": {"Read": "READS", "Write": "WRITES", "Open": "OPENS", "Flush": "FLUSHES"}},
    "PNETCDF_VAR": {"simple": {"Read": "INDEP_READS", "Write": "INDEP_WRITES", "Open": "OPENS",
                               "Coll Read": "COLL_READS", "Coll Write": "COLL_WRITES",
                               "NB Read": "NB_READS", "NB Write": "NB_WRITES"}},
    "PNETCDF_FILE": {"simple": {"Open": "OPENS", "Sync": "SYNCS", "Ind Wait": "INDEP_WAITS",
                                "Coll Wait": "COLL_WAITS"}},
    "DFS": {"simple": DFS_CALLS},
    "DAOS": {"simple": {name.replace("_", " ").title().replace("Kv", "KV"): name
                        for name in DAOS_CALLS}}}


def kept(report: DarshanReport, mode: str, name: str, result: Record) -> Record:
    if mode == "append":
        report.summary[name] = result
    return result


def agg_ioops(self: DarshanReport, mode: str = "append") -> Record:
    """For each module the plain sum of every counter, and short tables of its calls."""
    result: Record = {}
    for mod, tables in _CALLS.items():
        if len(collection(self, mod)):
            result[mod] = totals(self, mod, known_only=False)
            for name, counters in tables.items():
                result[f"{mod}_{name}"] = labelled_totals(self, mod, counters)
    return kept(self, mode, "agg_ioops", result)


def mod_agg_iohist(self: DarshanReport, mod: str, mode: str = "append") -> Record | None:
    """A module's reads and writes by size, as `READ_0_100` and so on; None if it was not read."""
    if mod not in HISTOGRAM_MODULES:
        raise UsageError(f"{mod} has no histogram of sizes; {', '.join(HISTOGRAM_MODULES)} have")
    if mod not in self.records:
        return None
    sums = {name.replace("_AGG", ""): count for name, count in totals(self, mod).items()}
    result = {f"{kind}_{size}": sums[f"{prefix(mod)}_SIZE_{kind}_{size}"]
              for kind in ("READ", "WRITE") for size in SIZE_BINS}
    if mode == "append":
        self.summary.setdefault("agg_iohist", {})[mod] = result
    return result


def summarize(self: DarshanReport) -> None:
    """Fills `summary` with the calls of all modules, and the sizes of POSIX and MPI-IO."""
    for mod in "MPI-IO", "POSIX":
        mod_agg_iohist(self, mod)
    agg_ioops(self)


def name_records_summary(self: DarshanReport) -> dict[int, Record]:
    """For each id, its name and how many records each module has of it."""
    result: dict[int, Record] = {}
    for mod, records in collections(self).items():
        for id_, count in containers.Counter(records.column("id").tolist()).items():
            entry = result.setdefault(id_, {"name": self.name_records.get(id_), "counts": {}})
            entry["counts"][mod] = count
    return result


def records_as_dict(self: DarshanReport, mode: str = "append",
                    recs: dict[str, Any] | None = None) -> dict[str, list[Record]]:
    """The records of each module that has counters, with the counters by name."""
    result = {}
    for mod, records in (collections(self) if recs is None else recs).items():
        if mod not in _abi.NOT_GENERIC:
            columns = [records.column(key).tolist()
                       for key in ("id", "rank", "counters", "fcounters")]
            result[mod] = [{"id": id_, "rank": rank,
                            "counters": dict(zip(_abi.int_names(mod), ints)),
                            "fcounters": dict(zip(_abi.float_names(mod), floats)),
                            "name_record": self.name_records.get(id_)}
                           for id_, rank, ints, floats in zip(*columns)]
    return result


def print_module_records(self: DarshanReport, mode: str = "append") -> None:
    """Prints a line for each counter: module, rank, id, counter, value and name."""
    for mod, records in records_as_dict(self).items():
        for record in records:
            name = printable(record["name_record"] or "")
            for counter, value in {**record["counters"], **record["fcounters"]}.items():
                print(mod, record["rank"], record["id"], counter, value, name, sep="\t")


def create_time_summary(self: DarshanReport, mode: str = "append") -> Record:
    """The percentage of all ranks' time that went to reads, writes, metadata and the rest."""
    job = self.metadata.get("job")
    if not job or job["run_time"] <= 0:
        raise UsageError("shares of the run time need the report of one job that has a run time")
    result = {}
    for mod in "POSIX", "MPI-IO", "STDIO":
        if len(collection(self, mod)):
            seconds = totals(self, mod, "fcounters")
            shares = {kind: 100 * seconds[f"{prefix(mod)}_F_{kind.upper()}_TIME"]
                      / (job["run_time"] * job["nprocs"]) for kind in ("read", "write", "meta")}
            result[prefix(mod)] = {"type": prefix(mod), "app_time": 100 - sum(shares.values()),
                                   **shares}
    return kept(self, mode, "time_summary", result)


def create_sankey(self: DarshanReport, mode: str = "append") -> Record | None:
    """The `nodes` and `links` from ranks to files to mounts, weighted by POSIX records."""
    if "POSIX" not in self.records:
        return None
    mounts = sorted((path for path, _ in self.mounts), key=len, reverse=True)
    records = collection(self, "POSIX")
    links: containers.Counter[tuple[str, str]] = containers.Counter()
    for id_, rank in zip(records.column("id").tolist(), records.column("rank").tolist()):
        name = self.name_records.get(id_, str(id_))
        mount = next((path for path in mounts if name.startswith(path.rstrip("/") + "/")), None)
        links.update([(f"r_{rank}", name), (name, f"m_{mount}")])
    nodes = dict.fromkeys(node for link in links for node in link)
    return kept(self, mode, "sankey", {
        "nodes": [{"name": node} for node in nodes],
        "links": [{"value": count, "source": source, "target": target}
                  for (source, target), count in links.items()]})
