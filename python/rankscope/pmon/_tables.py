"""A table of rows for each step and name."""

from __future__ import annotations

from collections import Counter
from typing import Any, Dict, Iterator

import numpy as np

from .. import _native
from ._metadata import extract_pmon_infos
from ._stream import IO, ROW, START, UNFINISHED, Array, Stream, opaque

Tables = Dict[str, Dict[str, Array]]

_STEPS = ("ini", "evt", "fin", "cbk", "usr", "preLoadProxy", "dso", "io")


def _group(rows: Array, labels: Array, chosen: Array) -> dict[int, Array]:
    """The chosen rows of each label, with the labels in order of first appearance."""
    order = chosen[np.argsort(labels[chosen], kind="stable")]
    distinct, firsts = np.unique(labels[order], return_index=True)
    groups = np.split(opaque(rows)[order].view(rows.dtype), firsts[1:])
    return {int(distinct[at]): groups[at] for at in np.argsort(order[firsts])}


def _tables_by_label(stream: Stream) -> dict[int, Array]:
    starts = stream.outline[stream.outline["type"] == START]
    io_labels = stream.outline["label"][stream.outline["type"] == IO]
    return {**_group(stream.spans, starts["label"], np.flatnonzero(starts["roles"] & ROW)),
            **_group(stream.io, io_labels, np.arange(len(io_labels)))}


def extract_pmon_data(fname: _native.Path) -> Tables:
    """The tables of a .pmon.gz or .stream file, as tables[step][name], with a row for each call.

    A span's row has (start, end, change) for each of row['cpu'][...], in ms, and row['mem'][...],
    in MiB or calls. A span that never stopped has NaN for the end and change of its times and
    sizes. Rows of the step 'io' are in microseconds.
    """
    stream = Stream(fname)
    tables: Tables = {step: {} for step in _STEPS}
    for label, rows in _tables_by_label(stream).items():
        step, name = stream.labels[label]
        tables.setdefault(step, {})[name] = rows
    return tables


def iextract_pmon_data(fname: _native.Path) -> Iterator[tuple[str, int | None, str, Tables]]:
    """Yields (step, idx, name, tables) for each record: idx is 0, 1, or None for I/O.

    The tables have a row for each call that has started so far.
    """
    stream = Stream(fname)
    whole = _tables_by_label(stream)
    tables: Tables = {step: {} for step in _STEPS}
    started: Counter[int] = Counter()
    for record in stream.outline:
        _, label, kind, roles, _ = record.item()
        if kind == UNFINISHED or not (kind == IO or roles & ROW):
            continue
        step, name = stream.labels[label]
        if kind in (START, IO):
            started[label] += 1
            tables.setdefault(step, {})[name] = whole[label][:started[label]]
        yield step, None if kind == IO else kind, name, tables


def pmon_load(fname: _native.Path) -> tuple[dict[str, Any] | None, Tables]:
    """The metadata and the tables of a .pmon.gz file."""
    return extract_pmon_infos(fname), extract_pmon_data(fname)
