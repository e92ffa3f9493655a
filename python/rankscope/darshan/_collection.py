"""The records of one module in a DarshanReport."""

from __future__ import annotations

import copy
import datetime
import json
from typing import Any, Iterable, MutableSequence

import numpy as np

from . import _abi, _shapes
from ._shapes import Record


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
        if self.mod in _abi.DXT:
            return [_shapes.dxt(raw, self._threads, dtype) for raw in self._stored]
        if self.mod in _abi.AUTOPERF:
            return [_shapes.autoperf(raw, self.mod) for raw in self._stored]
        if self.mod == "LUSTRE":
            return [_shapes.lustre(raw, dtype) for raw in self._stored]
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

    def info(self) -> None:
        print(f"Module:       {self.mod}\nRecords:      {len(self)}")
        for label, key in ("Ranks:       ", "rank"), ("Name Records:", "id"):
            print(label, {record[key] for record in self._records})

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

    def _column(self, key: str, kind: Any) -> Any:
        if self._built is None:
            return self._stored[key]
        values = [record[key] for record in self._built]
        if key in ("id", "rank"):
            return np.array(values, kind)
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
        owners = {"rank": self._column("rank", np.int64),
                  "id": _shapes.narrow_ids(self._column("id", np.uint64))}
        leading = {key: values for key, values in owners.items() if key in attached}
        return {key: _shapes.frame(self._column(key, kind), _shapes.names_of(self.mod, key),
                                   leading)
                for key, kind in (("counters", np.int64), ("fcounters", np.float64))}
