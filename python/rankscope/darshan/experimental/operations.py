"""The methods of a DarshanReport that make a new report, or new records, from it."""

from __future__ import annotations

import copy
import datetime
import re
from typing import TYPE_CHECKING, Any, Iterable, Union

import numpy as np

from ..._native import UsageError
from .. import _abi
from .._collection import DarshanRecordCollection
from ._loaded import collections

if TYPE_CHECKING:
    from ..report import DarshanReport

Choice = Union[str, Iterable[Any], None]

_ALL = ("all", "*")
_EACH = ("distinct", "unique")


def _listed(choice: Choice) -> set[Any] | None:
    """The things that an argument names, or None if it stands for all of them."""
    if isinstance(choice, str):
        return None if choice in _ALL + _EACH else {choice}
    return None if choice is None else set(choice)


def _ids(report: DarshanReport, wanted: set[Any]) -> set[int]:
    """The ids of a mix of names and ids."""
    return {id_ for id_, name in report.name_records.items() if id_ in wanted or name in wanted}


def _with_records(report: DarshanReport,
                  records: dict[str, DarshanRecordCollection]) -> DarshanReport:
    """A copy of a report that has other records, and no summary of the former ones."""
    replaced: dict[int, Any] = {id(report.records): records, id(report.summary): {},
                                id(report.provenance_graph): list(report.provenance_graph)}
    result = copy.deepcopy(report, replaced)
    for mod in report.records:
        result.modules[mod]["num_records"] = len(records.get(mod, ()))
    return result


def _selected(report: DarshanReport, mods: Choice,
              ids: set[int]) -> dict[str, DarshanRecordCollection]:
    wanted = _listed(mods)
    chosen = {mod: records.selected(ids) for mod, records in collections(report).items()
              if wanted is None or mod in wanted}
    return {mod: records for mod, records in chosen.items() if len(records)}


def filter(self: DarshanReport, mods: Choice = None, name_records: Choice = None,
           pattern: str | None = None, regex: str | None = None) -> DarshanReport:
    """A report with the records of `mods` whose name or id is in `name_records`, or whose name
    begins with a match of `regex` or of `pattern`, in which `*` stands for any text."""
    expression = regex if pattern is None else pattern.replace("*", ".*")
    wanted = _listed(name_records)
    if expression is None and wanted is None:
        ids = set(self.name_records)
    else:
        ids = _ids(self, wanted or set())
    if expression is not None:
        matches = re.compile(expression).match
        ids.update(id_ for id_, name in self.name_records.items() if matches(name))
    return _with_records(self, _selected(self, mods, ids))


def _summed(records: DarshanRecordCollection, by_id: bool) -> DarshanRecordCollection:
    ids = records.column("id").tolist() if by_id else ["*"] * len(records)
    places = {id_: place for place, id_ in enumerate(dict.fromkeys(ids))}
    sums = [{"id": id_, "rank": -1} for id_ in places]
    for key in "counters", "fcounters":
        cells = records.column(key)
        table = np.zeros((len(places), cells.shape[1]), cells.dtype)
        np.add.at(table, [places[id_] for id_ in ids], cells)
        for record, row in zip(sums, table):
            record[key] = row
    result = DarshanRecordCollection(records.mod)
    result.extend(sums)
    return result


def reduce(self: DarshanReport, operation: str = "sum", mods: Choice = None,
           name_records: Choice = None, mode: str = "append",
           data_format: str = "numpy") -> DarshanReport:
    """A report in which the records of a module with counters are added up into one, with id "*".

    If `name_records` is "distinct" or lists names or ids, each file gets a record of its own.
    Every counter is added, even a timestamp or a maximum; accumulate_records() knows better.
    """
    if operation != "sum":
        raise UsageError(f"the only operation is 'sum', not {operation!r}")
    wanted = _listed(name_records)
    by_id = wanted is not None or name_records in _EACH
    chosen = _selected(self, mods, set(self.name_records) if wanted is None else _ids(self, wanted))
    return _with_records(self, {mod: _summed(records, by_id) for mod, records in chosen.items()
                                if mod not in _abi.NOT_GENERIC})


def merge(self: DarshanReport, other: DarshanReport, reduce_first: bool = False) -> DarshanReport:
    """A report with the records of both. It describes no one job, so it has no `metadata`.
    As in PyDarshan, `reduce_first` has no effect."""
    result = type(self)()
    opened = [report for report in (self, other) if report.modules or report.metadata]
    if opened:
        result.start_time = min(report.start_time for report in opened)
        result.end_time = max(report.end_time for report in opened)
    if len({report.timebase for report in opened}) == 1:
        result.timebase = opened[0].timebase
    for report in opened:
        for mod, facts in report.modules.items():
            result.modules.setdefault(mod, dict(facts))["partial_flag"] |= facts["partial_flag"]
        for mod, records in collections(report).items():
            earlier = result.records.get(mod)
            result.records[mod] = (copy.deepcopy(records) if earlier is None
                                   else earlier.joined(records))
            result.modules[mod]["num_records"] = len(result.records[mod])
        result.counters.update(copy.deepcopy(report.counters))
        result.name_records.update(report.name_records)
        result.mounts.extend(mount for mount in report.mounts if mount not in result.mounts)
    if self.provenance_enabled or other.provenance_enabled:
        result.provenance_reports = dict.fromkeys((self.filename, other.filename))
        result.provenance_graph.append(("add", self, other, datetime.datetime.now()))
    return result


def _shift(records: DarshanRecordCollection, seconds: float) -> None:
    if records.mod in _abi.DXT:
        for record in records._records:
            for segments in record["read_segments"], record["write_segments"]:
                if not len(segments):
                    continue
                for table in segments if isinstance(segments, list) else [segments]:
                    table["start_time"] += seconds
                    table["end_time"] += seconds
    elif records.mod not in _abi.NOT_GENERIC:
        stamps = {name: place for place, name in enumerate(_abi.float_names(records.mod))
                  if name.endswith("_TIMESTAMP")}
        for record in records._records:
            times = record["fcounters"]
            for name, place in stamps.items():
                key = name if isinstance(times, dict) else place
                if times[key] not in (0, -1):  # which stand for a call never made
                    times[key] += seconds


def rebase_timestamps(self: DarshanReport, records: Any = None, inplace: bool = False,
                      timebase: Any = False) -> Any:
    """Records whose timestamps count from the datetime `timebase`, not from the report's own.

    `records` is a collection, or a dict of them by module, and by default all of the report's.
    Rebasing several reports in place to one timebase puts them on one clock before a merge.
    """
    if self.timebase is None:
        raise UsageError("the report has no single timebase; rebase its jobs before merging them")
    target = timebase or self.timebase
    if records is None:
        records = self.records
    result = records if inplace else copy.deepcopy(records)
    parts = list(result.values()) if isinstance(result, dict) else [result]
    if not all(isinstance(part, DarshanRecordCollection) for part in parts):
        raise UsageError("records must be a collection or a dict of them, not of dtype 'pandas'")
    for part in parts:
        _shift(part, self.timebase.timestamp() - target.timestamp())
    if result is self.records:
        self.timebase = target
    return result
