"""A whole module as one DataFrame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._native import Path
from . import _abi, _shapes
from ._log import Log, Rows
from ._raws import Raw

if TYPE_CHECKING:
    import pandas as pd


def _owners(raws: list[Raw], repeats: Any) -> dict[str, Any]:
    return {"id": np.repeat(np.array([raw.id for raw in raws], np.uint64), repeats),
            "rank": np.repeat(np.array([raw.rank for raw in raws], np.int64), repeats)}


def _names(ids: Any, names: dict[int, str]) -> Any:
    """As objects, since pandas 3's own texts may refuse a name that is not UTF-8."""
    import pandas as pd
    return pd.Series(np.array(list(map(names.get, ids.tolist())), object), dtype=object, copy=False)


def _counters(rows: Rows, module: str, names: dict[int, str]) -> pd.DataFrame:
    import pandas as pd
    # One block of each type, so that pandas uses the rows where they lie.
    blocks = [pd.DataFrame(rows[key], copy=False) for key in ("counters", "fcounters")]
    leading = {"id": rows["id"], "rank": rows["rank"], "name": _names(rows["id"], names)}
    if module in _abi.WITH_FILE_ID:
        leading["file_rec_id"] = rows["file_rec_id"]
    # pandas 3 copies only when it must, and warns of the argument.
    no_copy: dict[str, Any] = {"copy": False} if int(pd.__version__.split(".")[0]) < 3 else {}
    return _shapes.with_leading(pd.concat(blocks, axis=1, ignore_index=True, **no_copy),
                                _abi.int_names(module) + _abi.float_names(module), leading)


def _segments(raws: list[Raw], threads: bool) -> pd.DataFrame:
    import pandas as pd
    groups = [group for raw in raws for group in (raw.first, raw.second)]
    sizes = np.array([len(group) // _abi.SEGMENT.itemsize for group in groups], np.int64)
    repeats = sizes[::2] + sizes[1::2]
    cells = np.frombuffer(b"".join(groups), _abi.SEGMENT)
    return pd.DataFrame({
        **_owners(raws, repeats),
        "hostname": pd.Categorical([raw.detail for raw in raws]).repeat(repeats),
        "operation": pd.Categorical(["write", "read"] * len(raws)).repeat(sizes),
        **{name: cells[name].copy() for name in _shapes.segment_columns(threads)}})


def _bins(raws: list[Raw]) -> pd.DataFrame:
    import pandas as pd
    repeats = np.array([len(raw.first) // 8 for raw in raws], np.int64)
    width = np.repeat(np.array([raw.detail for raw in raws], float), repeats)
    bins = np.arange(repeats.sum()) - np.repeat(repeats.cumsum() - repeats, repeats)
    return pd.DataFrame({
        **_owners(raws, repeats), "start_time": bins * width, "end_time": (bins + 1) * width,
        "write_bytes": np.frombuffer(b"".join(raw.first for raw in raws), np.int64),
        "read_bytes": np.frombuffer(b"".join(raw.second for raw in raws), np.int64)}, copy=True)


def _autoperf(raws: list[Raw], module: str) -> pd.DataFrame:
    import pandas as pd
    raws = [raw for raw in raws if not raw.is_header]
    leading = _owners(raws, 1)
    if module == "APMPI":
        leading["hostname"] = np.array([raw.detail for raw in raws], object)
    names = _abi.int_names(module)
    others = _abi.float_names(module) or ("group", "chassis", "blade", "node")
    first = np.frombuffer(b"".join(raw.first for raw in raws), np.uint64)
    kind = "f8" if module == "APMPI" else "i8"
    second = np.frombuffer(b"".join(raw.second for raw in raws), kind)
    return pd.concat([_shapes.frame(first.reshape(-1, len(names)), names, leading),
                      _shapes.frame(second.reshape(-1, len(others)), others, {})], axis=1)


def _table(log: Log, module: str, allow_damage: bool) -> pd.DataFrame:
    raws = list(log.raws(module, allow_damage))
    if module in _abi.DXT:
        return _segments(raws, module in log.with_threads)
    if module == "LUSTRE":
        table = _shapes.component_frame([_shapes.lustre(raw, "numpy") for raw in raws])
        table.insert(0, "id", table.pop("id").astype(np.uint64))
        return table
    return _bins(raws) if module == "HEATMAP" else _autoperf(raws, module)


def read_module(path: Path, module: str, *, allow_damage: bool = False) -> pd.DataFrame:
    """All records of a module, with the columns `id`, `rank`, `name` and then its own.

    A row is a record; for DXT a read or write, for HEATMAP a bin, and for LUSTRE a component.
    A module that the log lacks gives no rows. A damaged one raises DamagedLogError, or with
    `allow_damage` gives what is intact.
    """
    import pandas as pd
    with Log(path) as log:
        names = log.names(allow_damage)
        if module not in _abi.NOT_GENERIC:
            return _counters(log.rows(module, allow_damage), module, names)
        table = _table(log, module, allow_damage)
    positions, ids = pd.factorize(table["id"].to_numpy())
    table.insert(2, "name", _names(ids, names).take(positions).set_axis(table.index))
    return table
