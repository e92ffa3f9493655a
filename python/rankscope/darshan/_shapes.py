"""Records in the shapes that PyDarshan gives them. pandas loads only if it is asked for."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any, Dict, Iterable

import numpy as np

from .._native import text
from . import _abi
from ._log import Rows
from ._raws import Raw

if TYPE_CHECKING:
    import pandas as pd

Record = Dict[str, Any]

_MEMORY_MODES = ("unknown", "flat", "equal", "split", "cache")
_CLUSTER_MODES = ("unknown", "all2all", "quad", "hemi", "snc4", "snc2")


def names_of(module: str, key: str) -> tuple[str, ...]:
    return _abi.int_names(module) if key == "counters" else _abi.float_names(module)


def with_leading(table: pd.DataFrame, columns: Iterable[str], leading: Record) -> pd.DataFrame:
    """Names a table's numbered columns, and puts others before them. Naming comes last because
    pandas extends a range of numbers many times faster than a list of texts."""
    import pandas as pd
    for number, values in enumerate(reversed(leading.values()), 1):
        table.insert(0, -number, values if isinstance(values, pd.Series) else np.array(values))
    table.columns = pd.Index([*leading, *columns])
    return table


def frame(cells: Any, columns: Iterable[str], leading: Record, index: Any = None) -> pd.DataFrame:
    """A copy of a matrix, with the `leading` columns before it."""
    import pandas as pd
    return with_leading(pd.DataFrame(np.array(cells), index=index, copy=False), columns, leading)


def narrow_ids(ids: Any) -> Any:
    """int64 if all fit, as pandas infers from Python's integers."""
    ids = np.asarray(ids, np.uint64)
    return ids if len(ids) and ids.max() >= np.uint64(2**63) else ids.astype(np.int64)


def row_frames(rows: Rows, module: str) -> Record:
    """The 'pandas' form of generic records, in which every index label is 0."""
    return {key: frame(rows[key], names_of(module, key),
                       {"id": rows["id"], "rank": rows["rank"].astype(rows[key].dtype)},
                       np.zeros(len(rows), np.int64))
            for key in ("counters", "fcounters")}


def generic(rows: Rows, module: str, dtype: str) -> list[Record]:
    records = [{"id": id_, "rank": rank}
               for id_, rank in zip(rows["id"].tolist(), rows["rank"].tolist())]
    if module in _abi.WITH_FILE_ID:
        for record, file_id in zip(records, rows["file_rec_id"].tolist()):
            record["file_rec_id"] = file_id
    if dtype == "pandas":
        for index, record in enumerate(records):
            record.update(row_frames(rows[index:index + 1], module))
    elif dtype in ("numpy", "dict"):
        for key in "counters", "fcounters":
            names = names_of(module, key)
            for record, cells in zip(records, rows[key]):
                record[key] = dict(zip(names, cells)) if dtype == "dict" else cells.copy()
    return records


def component_frame(records: list[Record], attach: Iterable[str] = ("id", "rank")) -> pd.DataFrame:
    """A row for each component of Lustre records in the 'numpy' or 'dict' form."""
    parts = [(record, part) for record in records for part in record["components"]]
    leading = {"rank": np.array([record["rank"] for record, _ in parts], np.int64),
               "id": narrow_ids([record["id"] for record, _ in parts])}
    names = _abi.int_names("LUSTRE")
    table = frame(matrix([part["counters"] for _, part in parts], len(names), np.int64), names,
                  {key: values for key, values in leading.items() if key in attach})
    table["LUSTRE_POOL_NAME"] = [part["pool_name"] for _, part in parts]
    osts = np.empty(len(parts), object)
    for index, (_, part) in enumerate(parts):
        osts[index] = np.array(part["ost_ids"], np.int64)
    table["LUSTRE_OST_IDS"] = osts
    return table


def matrix(counters: list[Any], width: int, kind: Any) -> Any:
    """Rows of counters, each an array or a dict."""
    rows = [list(row.values()) if isinstance(row, dict) else row for row in counters]
    return np.array(rows, kind).reshape(len(rows), width)


def lustre(raw: Raw, dtype: str) -> Record:
    parts, first = [], 0
    osts = np.frombuffer(raw.second, np.int64)
    for counters, pool in np.frombuffer(raw.first, _abi.COMPONENT).tolist():
        ids = osts[first:first + counters[1]]
        first += len(ids)
        plain = dtype == "dict"
        parts.append({
            "counters": dict(zip(_abi.int_names("LUSTRE"), counters)) if plain else counters.copy(),
            "pool_name": text(pool.split(b"\0")[0]),
            "ost_ids": ids.tolist() if plain else ids.copy()})
    record: Record = {"id": raw.id, "rank": raw.rank, "components": parts}
    if dtype == "pandas":
        record["components"] = component_frame([record]).set_axis([0] * len(parts), axis=0)
    return record


def segment_columns(threads: bool) -> tuple[str, ...]:
    return tuple(_abi.SEGMENT.names or ())[:5 if threads else 4]


def _segments(stored: bytes, threads: bool, dtype: str) -> Any:
    if dtype == "pandas":
        import pandas as pd
        cells = np.frombuffer(stored, _abi.SEGMENT)
        columns = {name: cells[name].copy() for name in segment_columns(threads)}
        if threads:
            columns["pthread_id"] = narrow_ids(columns["pthread_id"])
        return pd.DataFrame(columns if stored else [])
    rows = struct.iter_unpack("<qqddQ", stored)
    if threads:
        return [dict(zip(segment_columns(True), row)) for row in rows]
    return [{"offset": offset, "length": length, "start_time": start, "end_time": end}
            for offset, length, start, end, _ in rows]


def dxt(raw: Raw, threads: bool, dtype: str) -> Record:
    return {"id": raw.id, "rank": raw.rank, "hostname": raw.detail,
            "write_count": len(raw.first) // _abi.SEGMENT.itemsize,
            "read_count": len(raw.second) // _abi.SEGMENT.itemsize,
            "write_segments": _segments(raw.first, threads, dtype),
            "read_segments": _segments(raw.second, threads, dtype)}


def heatmap(raw: Raw) -> Record:
    return {"id": raw.id, "rank": raw.rank, "bin_width_seconds": raw.detail,
            "nbins": len(raw.first) // 8, "write_bins": np.frombuffer(raw.first, np.int64).copy(),
            "read_bins": np.frombuffer(raw.second, np.int64).copy()}


def shaped(stored: Any, module: str, dtype: str, threads: bool) -> Record:
    """One record of any module, from its row or its Raw."""
    if module in _abi.DXT:
        return dxt(stored, threads, dtype)
    if module in _abi.AUTOPERF:
        return autoperf(stored, module)
    if module == "LUSTRE":
        return lustre(stored, dtype)
    return heatmap(stored) if module == "HEATMAP" else generic(stored, module, dtype)[0]


def _mode(names: tuple[str, ...], stored: int) -> str:
    index = stored & 0x7FFFFFFF
    return names[index if index < len(names) else 0]


def autoperf(raw: Raw, module: str) -> Record:
    record: Record = {"id": raw.id, "rank": raw.rank}
    ints = np.frombuffer(raw.first, np.uint64)
    if module == "APMPI" and raw.is_header:
        keys = "magic", "sync_flag", "variance_total_mpitime", "variance_total_mpisynctime"
        record.update(zip(keys, struct.unpack("<qqdd", raw.first + raw.second)))
    elif module == "APMPI":
        record["node_name"] = raw.detail
        record["all_counters"] = dict(zip(_abi.int_names(module), ints))
        record["all_counters"].update(zip(_abi.float_names(module), np.frombuffer(raw.second)))
    elif raw.is_header:
        _, blades, chassis, groups, memory, cluster, application = ints.tolist()
        record.update(nblades=blades, nchassis=chassis, ngroups=groups,
                      memory_mode=_mode(_MEMORY_MODES, memory),
                      cluster_mode=_mode(_CLUSTER_MODES, cluster), appid=application)
    else:
        record.update(zip(("group", "chassis", "blade", "node"), struct.unpack("<4q", raw.second)))
        record["counters"] = dict(zip(_abi.int_names(module), ints))
    return record
