"""The records of one module in a DarshanReport."""

from __future__ import annotations

import copy
import datetime
import itertools
import json
from typing import TYPE_CHECKING, Any, Collection, Iterable, MutableSequence

import numpy as np

from .._native import UsageError
from . import _abi, _shapes
from ._shapes import Record
from ._text import print_facts

if TYPE_CHECKING:
    import pandas as pd

_KINDS = {"id": np.uint64, "rank": np.int64, "counters": np.int64, "fcounters": np.float64}


class DarshanReportJSONEncoder(json.JSONEncoder):
    def default(self, o: Any) -> Any:
        if isinstance(o, (np.ndarray, np.generic)):
            return o.tolist()
        return o.isoformat() if isinstance(o, datetime.datetime) else super().default(o)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value


class DarshanRecordCollection(MutableSequence[Any]):
    """A list of records. An item is a collection of one, which also takes its record's keys.

    The records stay as the library gave them until someone looks at one, so that to_df() need not
    go through a dict for each.
    """

    def __init__(self, mod: str = "", report: object = None, *, stored: Any = (),
                 dtype: str = "numpy", threads: bool = False) -> None:
        self.mod = mod
        self._stored, self._dtype, self._threads = stored, dtype, threads
        self._built: list[Record] | None = None if len(stored) else []
        self._is_record = False

    def _shaped(self, dtype: str) -> list[Record]:
        if self.mod in _abi.NOT_GENERIC:
            return [_shapes.shaped(raw, self.mod, dtype, self._threads) for raw in self._stored]
        return _shapes.generic(self._stored, self.mod, dtype)

    @property
    def _records(self) -> list[Record]:
        if self._built is None:
            self._built, self._stored = self._shaped(self._dtype), ()
        return self._built

    def __len__(self) -> int:
        return len(self._stored if self._built is None else self._built)

    def __getitem__(self, key: Any) -> Any:
        if self._is_record and isinstance(key, str):
            return self._records[0][key]
        part = DarshanRecordCollection(self.mod)
        part._is_record = not isinstance(key, slice)
        part._built = [self._records[key]] if part._is_record else self._records[key]
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._is_record and isinstance(key, str):
            self._records[0][key] = value
        else:
            self._records[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._records[key]

    def insert(self, index: int, value: Any) -> None:
        is_item = isinstance(value, DarshanRecordCollection)
        self._records.insert(index, value._records[0] if is_item else value)

    def __repr__(self) -> str:
        return repr(self._records[0]) if self._is_record else f"<{len(self)} {self.mod} records>"

    def info(self, describe: bool = False, plot: bool = False) -> None:
        """Prints whose records these are. For a module with counters, `describe` adds the
        statistics of each counter, and `plot` a box plot of them."""
        facts: Record = {"Module": self.mod, "Records": len(self),
                         "Coll. Type": "record" if self._is_record else "collection",
                         "Ranks": set(self.column("rank").tolist()),
                         "Name Records": set(self.column("id").tolist())}
        if self.mod in _abi.DXT:
            facts["Hostnames"] = set(self.hostnames())
            facts["Read Events"] = len(self.segments("read"))
            facts["Write Events"] = len(self.segments("write"))
        print_facts(facts, 14)
        if (describe or plot) and len(self) and self.mod not in _abi.NOT_GENERIC:
            for table in self.to_df(attach=None).values():
                if plot:
                    table.plot.box(rot=90, figsize=(1 + table.shape[1] / 4, 5))
                if describe:
                    print(table.describe().T.to_string())

    def _like(self, *, stored: Any = (), built: list[Record] | None = None
              ) -> DarshanRecordCollection:
        other = DarshanRecordCollection(self.mod, stored=stored, dtype=self._dtype,
                                        threads=self._threads)
        if built is not None:
            other._built = copy.deepcopy(built)
        return other

    def selected(self, ids: Collection[int]) -> DarshanRecordCollection:
        """A copy of the records that have one of these ids."""
        chosen = np.array([id_ in ids for id_ in self.column("id").tolist()], bool)
        if self._built is None:
            return self._like(stored=self._stored[chosen])
        return self._like(built=list(itertools.compress(self._built, chosen)))

    def joined(self, other: DarshanRecordCollection) -> DarshanRecordCollection:
        """A copy of these records, followed by the other's."""
        if all(isinstance(part._stored, np.ndarray) for part in (self, other)):
            return self._like(stored=np.concatenate([self._stored, other._stored]))
        return self._like(built=self._records + other._records)

    def hostnames(self) -> list[str]:
        """The host of each DXT record."""
        if self._built is None:
            return [raw.detail for raw in self._stored]
        return [record["hostname"] for record in self._built]

    def segments(self, operation: str) -> pd.DataFrame:
        """Every "read" or "write" of DXT records. The index is the position of its record."""
        import pandas as pd
        if operation not in ("read", "write"):
            raise UsageError(f"an operation is 'read' or 'write', not {operation!r}")
        if self._built is None:
            parts = [raw.second if operation == "read" else raw.first for raw in self._stored]
            cells = np.frombuffer(b"".join(parts), _abi.SEGMENT)
            counts = [len(part) // _abi.SEGMENT.itemsize for part in parts]
            table = pd.DataFrame({name: cells[name]
                                  for name in _shapes.segment_columns(self._threads)})
        else:
            tables = [pd.DataFrame(record[f"{operation}_segments"]) for record in self._built]
            counts = [len(table) for table in tables]
            none = pd.DataFrame(np.zeros(0, _abi.SEGMENT))[list(_shapes.segment_columns(False))]
            table = pd.concat([table for table in tables if len(table)] or [none])
        table.index = pd.Index(np.repeat(np.arange(len(self)), np.array(counts, np.int64)))
        return table

    def to_numpy(self) -> list[Record]:
        return copy.deepcopy(self._records)

    def to_list(self) -> list[Record]:
        return [_plain(record) for record in self._records]

    def to_json(self) -> str:
        return json.dumps(self._records, cls=DarshanReportJSONEncoder)

    def to_dict(self) -> list[Record]:
        """The records with their counters by name."""
        records = self.to_numpy()
        for holder in [part for record in records for part in record.get("components", [record])]:
            for key in "counters", "fcounters":
                if isinstance(holder.get(key), np.ndarray):
                    holder[key] = dict(zip(_shapes.names_of(self.mod, key), holder[key]))
        return records

    def column(self, key: str) -> Any:
        """The "id" or "rank" of all records as an array, or their "counters" or "fcounters" as a
        matrix. It may be a view of the records, so leave it unchanged."""
        if self._built is None:
            return (self._stored.heads if self.mod in _abi.NOT_GENERIC else self._stored)[key]
        values = [record[key] for record in self._built]
        kind = _KINDS[key]
        if key in ("id", "rank"):
            is_reduced = any(isinstance(value, str) for value in values)  # to the id "*"
            return np.array(values, object if is_reduced else kind)
        return _shapes.matrix(values, len(_shapes.names_of(self.mod, key)), kind)

    def _dxt_frames(self) -> list[Record]:
        import pandas as pd
        if self._built is None:
            return self._shaped("pandas")
        return [{**record, **{key: pd.DataFrame(record[key], copy=True)
                              for key in ("write_segments", "read_segments")}}
                for record in self._built]

    def to_df(self, attach: Iterable[str] | None = "default") -> Any:
        """New DataFrames: of counters and fcounters, of components, or for each DXT record."""
        attached = ("id", "rank") if attach == "default" else tuple(attach or ())
        if self.mod in _abi.DXT:
            return self._dxt_frames()
        if self.mod == "LUSTRE":
            return {"components": _shapes.component_frame(self._records, attached)}
        if self.mod in _abi.AUTOPERF:
            raise NotImplementedError(f"use rankscope.darshan.read_module() for {self.mod}")
        ids = self.column("id")
        owners = {"rank": self.column("rank"),
                  "id": ids if ids.dtype == object else _shapes.narrow_ids(ids)}
        leading = {key: values for key, values in owners.items() if key in attached}
        return {key: _shapes.frame(self.column(key), _shapes.names_of(self.mod, key), leading)
                for key in ("counters", "fcounters")}
