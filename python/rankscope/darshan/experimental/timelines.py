"""The methods of a DarshanReport that give the `groups` and `items` of a vis.js timeline."""

from __future__ import annotations

import datetime
import html
import operator
from typing import TYPE_CHECKING

import numpy as np

from .. import _abi
from .._collection import DarshanRecordCollection
from .._shapes import Record
from .._text import printable
from ._loaded import as_dicts, collection, prefix
from .aggregators import kept

if TYPE_CHECKING:
    from ..report import DarshanReport

_LAYERS = ("H5F", "H5D", "MPIIO", "DXT_MPIIO", "STDIO", "POSIX", "DXT_POSIX", "LUSTRE")


def _label(name: str) -> str:
    """vis.js takes its labels as HTML."""
    return html.escape(printable(name))


def _spans(records: DarshanRecordCollection) -> dict[int, tuple[float, float]]:
    """Each file's first and last timestamp. One of 0 or -1 stands for a call never made."""
    if records.mod in _abi.NOT_GENERIC or not len(records):
        return {}
    is_stamp = [name.endswith("_TIMESTAMP") for name in _abi.float_names(records.mod)]
    stamps = records.column("fcounters")[:, is_stamp]
    happened = (stamps != 0) & (stamps != -1)
    starts = stamps.min(axis=1, where=happened, initial=np.inf).tolist()
    ends = stamps.max(axis=1, where=happened, initial=-np.inf).tolist()
    spans: dict[int, tuple[float, float]] = {}
    for id_, start, end in zip(records.column("id").tolist(), starts, ends):
        if start <= end:
            first, last = spans.get(id_, (start, end))
            spans[id_] = min(first, start), max(last, end)
    return spans


def _item(group: str, start: float, end: float) -> Record:
    return {"id": group, "group": group, "content": "", "start": start, "end": end}


def create_timeline(self: DarshanReport, group_by: str = "mod,file,rank",
                    action: str = "attach,overwrite", summary_name: str = "timeline") -> Record:
    """A group for each module and one inside it for each file. An item is the time, in seconds,
    from a group's first call to its last. As in PyDarshan, `group_by` has no effect."""
    layers, files, items = [], [], []
    for mod in self.modules:
        layer, spans = prefix(mod), _spans(collection(self, mod))
        order = _LAYERS.index(layer) if layer in _LAYERS else len(_LAYERS)
        layers.append({"id": layer, "content": layer, "order": float(order)})
        for id_, (start, end) in spans.items():
            name = _label(self.name_records.get(id_, str(id_)))
            files.append({"id": f"{layer}:{id_}", "content": name, "order": start, "title": name})
            items.append(_item(f"{layer}:{id_}", start, end))
        if spans:
            layers[-1].update(nestedGroups=[f"{layer}:{id_}" for id_ in spans], showNested=False)
            starts, ends = zip(*spans.values())
            items.append(_item(layer, min(starts), max(ends)))
    return kept(self, "append" if action == "attach,overwrite" else "", summary_name,
                {"groups": layers + files, "items": items})


def create_dxttimeline(self: DarshanReport, group_by: str = "rank", mode: str = "append") -> Record:
    """A group and an item for each DXT record. The item's `trace` is a flat list with the kind
    ("r" or "w"), offset, length, start and end of each call. `group_by` has no effect."""
    if self.log is not None:
        for mod in set(_abi.DXT) - set(self.records):
            self.mod_read_all_dxt_records(mod, warnings=False)
    origin = self.timebase or self.start_time
    fields = operator.itemgetter("offset", "length", "start_time", "end_time")
    groups, items = [], []
    for mod in _abi.DXT:
        for record in collection(self, mod):
            calls = [(kind[0], *fields(segment)) for kind in ("write", "read")
                     for segment in as_dicts(record[f"{kind}_segments"])]
            if not calls:
                continue
            calls.sort(key=operator.itemgetter(3))
            start, end = calls[0][3], max(call[4] for call in calls)
            key = f"{mod}:{record['id']}:{record['rank']}"
            name = self.name_records.get(record["id"], "")
            groups.append({"id": key, "content": f"[{mod}] {_label(name)}", "order": start})
            items.append({
                "id": key, "rank": record["rank"], "hostname": record["hostname"],
                "filename": name, "group": key, "limitSize": False,
                "start": (origin + datetime.timedelta(seconds=start)).isoformat(),
                "end": (origin + datetime.timedelta(seconds=end)).isoformat(),
                "data": {"duration": end - start, "start": start,
                         "size": max(call[1] + call[2] for call in calls),
                         "trace": [field for call in calls for field in call]}})
    return kept(self, mode, "timeline", {"groups": groups, "items": items})
