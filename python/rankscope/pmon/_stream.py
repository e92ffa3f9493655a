"""Reads a stream's records into arrays."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native

Array = NDArray[Any]

# The enumerations and the record of rankscope/pmon.h.
START, STOP, UNFINISHED, IO = range(4)
ROW, NODE = 1, 2
_RECORD = np.dtype([("step", np.uintp), ("name", np.uintp), ("span", "u8"), ("label", "u4"),
                    ("type", "u1"), ("roles", "u1"), ("phase", "u1"), ("values", "f8", 12)],
                   align=True)
_CLOCK_COLUMNS = {"user": 0, "sys": 1, "real": 2, "rt": 3}
_SIZE_COLUMNS = {"vmem": 4, "rss": 5, "mall": 6}
_COUNT_COLUMNS = {"nmall": 7, "nfree": 8}

_CLOCKS = ("user", "sys", "real", "cpu", "rt")
SPAN_ROW = np.dtype([("cpu", [(name, "f4", 3) for name in _CLOCKS]),
                     ("mem", [(name, "f4", 3) for name in _SIZE_COLUMNS]
                      + [(name, "i8", 3) for name in _COUNT_COLUMNS])])
IO_ROW = np.dtype([(group, [(name, "f4") for name in _CLOCKS]) for group in ("r", "rr", "w")])
_OUTLINE = np.dtype([(name, _RECORD[name]) for name in ("span", "label", "type", "roles", "phase")])


def _clocks(values: Array) -> dict[str, Array]:
    clocks = {name: values[:, column] for name, column in _CLOCK_COLUMNS.items()}
    return {**clocks, "cpu": clocks["user"] + clocks["sys"]}


def _span_rows(starts: Array, stops: Array) -> Array:
    """Rows from the values of starts and their stops, which are NaN for unfinished spans."""
    rows = np.zeros(len(starts), SPAN_ROW)
    durations = _clocks(stops)
    for name, start in _clocks(starts).items():
        rows["cpu"][name] = np.column_stack((start, start + durations[name], durations[name]))
    for name, column in {**_SIZE_COLUMNS, **_COUNT_COLUMNS}.items():
        start, stop = starts[:, column], stops[:, column]
        if name in _SIZE_COLUMNS:
            start, stop = start / 1024, stop / 1024
        else:
            stop = np.where(np.isnan(stop), start, stop)
        rows["mem"][name] = np.column_stack((start, stop, stop - start))
    return rows


def _io_rows(values: Array) -> Array:
    rows = np.zeros(len(values), IO_ROW)
    for position, group in enumerate(("r", "rr", "w")):
        for name, column in _clocks(values[:, position * len(_CLOCK_COLUMNS):]).items():
            rows[group][name] = column
    return rows


class Stream:
    """All records of a stream.

    labels:  the step and name of each label
    outline: every record in order, without its values
    spans:   a row for each span, by its number
    io:      a row for each I/O record, in order
    """

    def __init__(self, fname: _native.Path) -> None:
        self.labels: dict[int, tuple[str, str]] = {}
        self._open = np.zeros(0, _RECORD)
        self._outlines = [np.zeros(0, _OUTLINE)]
        self._io = [np.zeros(0, IO_ROW)]
        self._ended: list[tuple[Array, Array]] = []
        with _native.Context() as context:
            listener = context.listener(self._take, ctypes.c_void_p, ctypes.c_size_t)
            context.call("rks_pmon_read_stream", context, _native.path(fname), listener, None)
        self.outline: Array = np.concatenate(self._outlines)
        self.io: Array = np.concatenate(self._io)
        self.spans: Array = np.zeros(sum(len(numbers) for numbers, _ in self._ended), SPAN_ROW)
        while self._ended:
            numbers, rows = self._ended.pop()
            opaque(self.spans)[numbers] = opaque(rows)
        del self._outlines, self._io

    def _take(self, address: int, count: int) -> None:
        records = np.frombuffer(ctypes.string_at(address, count * _RECORD.itemsize), _RECORD)
        for label, first in zip(*np.unique(records["label"], return_index=True)):
            if label not in self.labels:
                step, name = (_native.text(ctypes.string_at(int(records[key][first])))
                              for key in ("step", "name"))
                self.labels[int(label)] = step, name
        self._outlines.append(records[list(_OUTLINE.names or ())].astype(_OUTLINE))
        kinds = records["type"]
        self._io.append(_io_rows(records["values"][kinds == IO]))

        starts = np.concatenate((opaque(self._open), opaque(records)[kinds == START])).view(_RECORD)
        ends = opaque(records)[(kinds == STOP) | (kinds == UNFINISHED)].view(_RECORD)
        paired = np.searchsorted(starts["span"], ends["span"])
        stops = np.where((ends["type"] == STOP)[:, None], ends["values"], np.nan)
        self._ended.append((ends["span"].copy(), _span_rows(starts["values"][paired], stops)))
        self._open = np.delete(starts, paired)


def opaque(rows: Array) -> Array:
    """A view that numpy copies a row at a time, where it would go field by field."""
    return rows.view(f"V{rows.dtype.itemsize}")
