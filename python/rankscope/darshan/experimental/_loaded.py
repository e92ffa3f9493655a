"""The records that a report has read, and their sums."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..._native import UsageError
from .. import _shapes
from .._collection import DarshanRecordCollection

if TYPE_CHECKING:
    from ..report import DarshanReport


def prefix(mod: str) -> str:
    """How the names of a module's counters begin."""
    return mod.replace("-", "")


def collection(report: DarshanReport, mod: str) -> DarshanRecordCollection:
    """A module's records; none if it was not read."""
    records = report.records.get(mod, DarshanRecordCollection(mod))
    if not isinstance(records, DarshanRecordCollection):
        raise UsageError(f"{mod} was read with dtype='pandas'; read it again with dtype='numpy'")
    return records


def collections(report: DarshanReport) -> dict[str, DarshanRecordCollection]:
    return {mod: collection(report, mod) for mod in report.records}


def required(report: DarshanReport, mod: str) -> DarshanRecordCollection:
    """A module's records, for a plot that would mislead if it drew a missing module as idle."""
    if mod not in report.records:
        raise UsageError(f"{mod} not found in this report, which has read "
                         f"{', '.join(report.records) or 'no module'}")
    return collection(report, mod)


def totals(report: DarshanReport, mod: str, key: str = "counters",
           known_only: bool = True) -> dict[str, Any]:
    """Each counter's sum. Darshan stores -1 for what it did not count, which is left out unless
    `known_only` is false."""
    cells = collection(report, mod).column(key)
    sums = np.sum(cells, axis=0, where=cells > 0) if known_only else cells.sum(axis=0)
    return dict(zip(_shapes.names_of(mod, key), sums.tolist()))


def labelled_totals(report: DarshanReport, mod: str, counters: dict[str, str]) -> dict[str, int]:
    """For each label, the sum of the counters that it lists without their prefix."""
    sums = totals(report, mod)
    return {label: sum(sums[f"{prefix(mod)}_{name}"] for name in names.split())
            for label, names in counters.items()}


def as_dicts(segments: Any) -> Any:
    """The segments of a DXT record as a list of dicts, also if they were read as a DataFrame."""
    return segments if isinstance(segments, list) else segments.to_dict("records")


def job_of(report: DarshanReport) -> Any:
    if "job" not in report.metadata:
        raise UsageError("this needs the report of one job, not an empty or merged one")
    return report.metadata["job"]
