"""The tables of `job_stats` and `file_stats`."""

from __future__ import annotations

import argparse
import codecs
import csv
import os
import sys
from typing import Any, Iterable, NamedTuple, Sequence

import numpy as np

from ..._native import Error, UsageError
from .. import _abi
from .._log import Log, Rows, accumulate
from .._shapes import Record
from .._text import printable, size
from ..report import Patterns, filter_names, named_rows
from ._arguments import DAMAGED, DONE, FAILED, add_filters, name_filter, say

JOB_FIGURES = ("perf_by_slowest", "time_by_slowest", "total_bytes", "total_files")
JOB_COLUMNS = ("log_file", "job_id", "uid", "nprocs", "start_time", "end_time", "run_time",
               *JOB_FIGURES, "partial_flag")
FILE_FIGURES = ("perf_by_slowest", "time_by_slowest", "total_bytes", "bytes_read", "bytes_written",
                "reads", "writes", "total_jobs")
FILE_COLUMNS = ("file", *FILE_FIGURES)


class Selection(NamedTuple):
    module: str
    patterns: Patterns
    mode: str

    def of(self, log: Log) -> tuple[Rows, dict[int, str]]:
        names = filter_names(log.names(), self.patterns, self.mode)
        return named_rows(log.rows(self.module), names), names


def _rate(row: Record) -> float:
    return float(row["total_bytes"] / row["time_by_slowest"]) if row["time_by_slowest"] else 0.0


def add_job(table: dict[Any, Record], log: Log, selection: Selection) -> None:
    rows, _ = selection.of(log)
    if not len(rows):
        return
    job = log.job
    totals, _ = accumulate(rows, selection.module, job["nprocs"])
    table[len(table)] = {
        "log_file": os.path.basename(log.path), "exe": log.exe, "job_id": job["jobid"],
        "uid": job["uid"], "nprocs": job["nprocs"], "start_time": job["start_time_sec"],
        "end_time": job["end_time_sec"], "run_time": job["run_time"],
        "perf_by_slowest": totals.agg_perf_by_slowest * 2**20,
        "time_by_slowest": totals.agg_time_by_slowest, "total_bytes": totals.total_bytes,
        "total_files": totals.category_counters[0].count,
        "partial_flag": log.modules[selection.module]["partial_flag"]}


def _count_positions(module: str) -> dict[str, list[int]]:
    """The counters that add up to each column."""
    prefix, names = module.replace("-", ""), _abi.int_names(module)
    calls = ("INDEP_", "COLL_") if module == "MPI-IO" else ("",)
    return {column: [names.index(f"{prefix}_{kind}{column.upper()}")
                     for kind in (("",) if column.startswith("bytes") else calls)]
            for column in ("bytes_read", "bytes_written", "reads", "writes")}


def add_files(table: dict[Any, Record], log: Log, selection: Selection) -> None:
    rows, names = selection.of(log)
    rows = rows[np.argsort(rows["id"], kind="stable")]
    ids, starts = np.unique(rows["id"], return_index=True)
    positions = _count_positions(selection.module)
    for id_, records in zip(ids.tolist(), np.split(rows, starts[1:])):
        totals, _ = accumulate(records, selection.module, log.job["nprocs"])
        row = table.setdefault(names[id_], {"file": names[id_], "logs": set(),
                                            **dict.fromkeys(FILE_FIGURES, 0)})
        row["time_by_slowest"] += totals.agg_time_by_slowest
        row["total_bytes"] += totals.total_bytes
        for column, counters in positions.items():
            row[column] += int(records["counters"][:, counters].sum())
        row["logs"].add(os.path.basename(log.path))
        row.update(total_jobs=len(row["logs"]), perf_by_slowest=_rate(row))


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell


def print_csv(rows: Iterable[Record], columns: tuple[str, ...]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_inert(row[column]) for column in columns] for row in rows)


def _figure(column: str, value: float) -> str:
    if column == "perf_by_slowest":
        return f"{size(value)}/s"
    if column == "time_by_slowest":
        return f"{value:.2f} s"
    return size(value) if "bytes" in column else f"{value:,}"


def _label(row: Record) -> str:
    if "file" in row:
        return str(row["file"])
    return (f"{row['log_file']}: job {row['job_id']}, uid {row['uid']}, {row['nprocs']} ranks, "
            f"{row['run_time']:.2f} s{', incomplete' * row['partial_flag']}: {row['exe']}")


def print_table(rows: list[Record], figures: tuple[str, ...], noun: str) -> None:
    total = {column: sum(row[column] for row in rows) for column in figures}
    total["perf_by_slowest"] = _rate(total)
    lines = [figures, *([_figure(column, row[column]) for column in figures]
                        for row in [*rows, total])]
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    for cells, label in zip(lines, [noun, *map(_label, rows), f"TOTAL ({len(rows)} {noun}s)"]):
        print(*map(str.rjust, cells, widths), printable(label), sep="  ")


def _log_paths(args: argparse.Namespace) -> list[str]:
    paths = list(args.log_paths)
    if args.log_paths_file:
        with open(args.log_paths_file, "rb") as listing:
            lines = listing.read().removeprefix(codecs.BOM_UTF8).splitlines()
        paths += [os.fsdecode(line.strip()) for line in lines if line.strip()]
    if any("\0" in path for path in paths):
        raise UsageError(f"{args.log_paths_file} is not UTF-8 text; save it as that")
    if not paths:
        raise UsageError("name some logs, or a file that lists them with --log_paths_file")
    return paths


def run(args: argparse.Namespace, jobs: bool) -> int:
    """Prints a row for each job, or else for each file."""
    selection = Selection(args.module, *name_filter(args))
    table: dict[Any, Any] = {}
    paths, unread = _log_paths(args), 0
    for path in paths:
        try:
            with Log(path) as log:
                (add_job if jobs else add_files)(table, log, selection)
        except Error as error:
            say("skipping a log", error)
            unread += 1
    rows = sorted(table.values(), key=lambda row: (-row[args.order_by], row.get("file", "")))
    rows = rows[:args.limit] if args.limit >= 0 else rows
    if table and args.csv:
        print_csv(rows, JOB_COLUMNS if jobs else FILE_COLUMNS)
    elif table:
        print_table(rows, JOB_FIGURES if jobs else FILE_FIGURES, "job" if jobs else "file")
    return FAILED if unread == len(paths) else DAMAGED if unread else DONE


def add_arguments(parser: argparse.ArgumentParser, modules: Sequence[str],
                  figures: Sequence[str]) -> None:
    parser.add_argument("log_paths", nargs="*", metavar="LOG")
    parser.add_argument("--log_paths_file", metavar="FILE", help="a file with a log on each line")
    parser.add_argument("--module", "-m", default="POSIX", choices=modules)
    parser.add_argument("--order_by", "-o", default="total_bytes", choices=figures)
    parser.add_argument("--limit", "-l", type=int, default=-1, help="print only so many rows")
    parser.add_argument("--csv", "-c", action="store_true", help="print CSV")
    add_filters(parser)
